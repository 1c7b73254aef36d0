// Getting lists of text ready to be read as n-grams. No item is null.
#include "ngrams.cuh"

// What one warp writes of the joined text.
constexpr u32 JOINED_STRETCH = 32 * 16;

// Writes the `tiles` entries of `tile_lists`. For each of `stretches` of the joined text, it also
// writes the last item that starts no later. Launch: a thread for each entry of the longer table.
KERNEL ngrams_index(Ngrams grams, u32* tile_lists, u32 tiles, u32* stretch_items, u32 stretches) {
    u32 entry = thread_index();
    if (entry < tiles) tile_lists[entry] = last_value_at_most(grams.list_offsets, 0, grams.rows - 1, entry * NGRAM_TILE);
    if (entry < stretches)
        stretch_items[entry] = last_at_most(0, grams.items - 1, entry * JOINED_STRETCH, [&](u32 item) { return grams.start_of(item); });
}

// Copies `grams.text` to `out` with a separator, which is not empty, after each item. That makes
// `bytes`, and the padding follows. Launch: a thread for each sixteen bytes of both.
KERNEL ngrams_join(Ngrams grams, const u8* separator, const u32* stretch_items, u8* out, u32 bytes) {
    u32 start = 16 * thread_index();
    if (start >= padded(bytes)) return;
    Words written = {};
    if (start < bytes) {
        const u32* stretch = stretch_items + start / JOINED_STRETCH;
        u32 item = last_at_most(__ldg(stretch), __ldg(stretch + 1), start, [&](u32 item) { return grams.start_of(item); });
        u32 next = grams.start_of(item + 1), added = item * grams.separator_bytes;
#pragma unroll
        for (u32 i = 0; i < 16; i++) {
            u32 at = min(start + i, bytes - 1);
            if (at == next) next = grams.start_of(++item + 1), added += grams.separator_bytes;
            u32 item_end = next - grams.separator_bytes;
            u32 byte = __ldg(at < item_end ? grams.text + (at - added) : separator + (at - item_end));
            written.w[i / 4] |= byte << i % 4 * 8;
        }
#pragma unroll
        for (int i = 0; i < 4; i++) written.w[i] &= low_bytes(int(min(bytes - start, 16u)) - 4 * i);
    }
    store_aligned(out + start, written);
}
