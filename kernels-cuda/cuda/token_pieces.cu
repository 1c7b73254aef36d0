// Cuts text into the pieces within which a tokenizer merges. A piece is known by a bit at its first
// byte, and the text's end has a bit too.
#include "spans.cuh"

// Sets the bits at ascending places, with one atomic for each word. The whole warp calls it, with NONE
// in the lanes that have no place.
DEVICE void mark_ascending(u32* marks, u32 place) {
    u32 word = place / 32, bits = 1u << place % 32;
#pragma unroll
    for (u32 distance = 1; distance < 32; distance *= 2) {
        u32 later = __shfl_down_sync(ALL_LANES, bits, distance);
        if (__shfl_down_sync(ALL_LANES, word, distance) == word) bits |= later;
    }
    bool is_first = __shfl_up_sync(ALL_LANES, word, 1) != word || lane_index() == 0;
    if (is_first && place != NONE) atomicOr(marks + word, bits);
}

// Launch: a thread an offset.
KERNEL token_pieces_of_rows(TextColumn column, u32* marks) {
    mark_ascending(marks, thread_index() <= column.rows ? __ldg(column.offsets + thread_index()) : NONE);
}

// Marks the end of each match, and perhaps its start. Launch: a thread a match.
KERNEL token_pieces_of_matches(Spans spans, u32 has_starts, u32* marks) {
    u32 match = thread_index();
    mark_ascending(marks, match < spans.count ? spans.end(match) : NONE);
    if (has_starts) mark_ascending(marks, match < spans.count ? spans.start(match) : NONE);
}

constexpr u32 JOINABLE_WORDS = 2048;

// Cuts between any two bytes that stand together in no token, since no merge can cross there. That
// makes short pieces of a script that the vocabulary hardly knows. `joinable` has bit `first % 32` of
// word `first / 32 * 256 + second`. Launch: any grid, for a thread to each word of `marks`.
KERNEL token_pieces_cut(TextColumn column, const u32* joinable, u32* marks) {
    __shared__ u32 table[JOINABLE_WORDS];
    for (u32 i = threadIdx.x; i < JOINABLE_WORDS; i += BLOCK) table[i] = __ldg(joinable + i);
    __syncthreads();
    for (u32 word = thread_index(); word < (column.bytes + 31) / 32; word += gridDim.x * BLOCK) {
        const u8* text = column.text + 32 * word;
        Words low = load_aligned(text), high = load_aligned(text + 16);
        u32 first = word ? __ldg(text - 1) : 0, joined = 0;
#pragma unroll
        for (int i = 0; i < 32; i++) {
            u32 second = i < 16 ? low.byte(i % 16) : high.byte(i % 16);
            joined = __funnelshift_r(joined, table[first / 32 * 256 + second] >> first % 32, 1), first = second;
        }
        marks[word] |= ~joined & low_bits(column.bytes - 32 * word);
    }
}

// Leaves each row of `column` to the CPU that holds one of the `segments` with a bit. Both lie in the
// same text. Launch: a thread a segment.
KERNEL token_pieces_give_up(TextColumn column, TextColumn segments, const u32* bits, Undecided undecided) {
    u32 segment = thread_index();
    if (segment < segments.rows && bit_at(bits, segment))
        undecided.add(last_value_at_most(column.offsets, 0, column.rows - 1, __ldg(segments.offsets + segment)));
}

// Normalizing may make or break an added token. So the CPU gets each row that it changed, and that has
// one before or after. Launch: a thread a row.
KERNEL token_pieces_give_up_changed(TextColumn raw, const u32* raw_has_token, TextColumn normal, Spans tokens, Undecided undecided) {
    u32 row = thread_index();
    if (row >= raw.rows || (!bit_at(raw_has_token, row) && __ldg(tokens.first + row) == __ldg(tokens.first + row + 1))) return;
    u32 from = __ldg(raw.offsets + row), to = __ldg(normal.offsets + row), bytes = __ldg(raw.offsets + row + 1) - from;
    u32 differences = bytes ^ (__ldg(normal.offsets + row + 1) - to);
    for (u32 at = 0; at < bytes && !differences; at += 4)
        differences = (load_word(raw.text, from + at) ^ load_word(normal.text, to + at)) & low_bytes(min(bytes - at, 4u));
    if (differences) undecided.add(row);
}
