// Case conversion. One flat pass converts every character that keeps its width, and counts the
// others. Only if there are any does a gather follow, which puts their new forms in.
//
// The tables come from Rust's std; ../build.rs describes them.
#include "scan.cuh"

// A warp converts a segment at a time, and has the loads of several under way.
constexpr u32 SEGMENT = 512, SEGMENTS = 4;
constexpr u32 CASE_PAGES = 2048;
constexpr u32 RESIZES = 0x80, IS_SIGMA = 0x40;
// The bytes of Σ, and the difference between the second ones of σ and ς.
constexpr u32 SIGMA = 0xA3CE, FINAL_SIGMA = 1;
constexpr u32 IGNORABLE = 1, CASED = 2;
// A thread looks no further for a sigma's context; the CPU takes such a row.
constexpr u32 MAX_IGNORABLE = 1024;

struct Case {
    const u8* table;
    const u32* contexts;
    u32 context_count;
    // A letter flips if its byte, ORed with `fold`, lies between `first` and 25 more.
    u32 fold, first;

    DEVICE u32 ascii(u32 word) const {
        u32 low = (word & ~HIGH_BITS) | fold * 0x01010101;
        u32 in_range = (low + (0x80 - first) * 0x01010101) & ~(low + (0x80 - first - 26) * 0x01010101);
        return word ^ (in_range & ~word & HIGH_BITS) >> 2;
    }

    DEVICE Words ascii(Words bytes) const {
        return {{ascii(bytes.w[0]), ascii(bytes.w[1]), ascii(bytes.w[2]), ascii(bytes.w[3])}};
    }

    DEVICE u32 entry_of(u32 c) const {
        return __ldg((const u32*)(table + 2 * CASE_PAGES) + __ldg((const u16*)table + c / 64) * 64 + c % 64);
    }

    // For a character of two or three bytes at the low end of `word`. Anything else gives 0, so
    // that junk under a null never reaches into the row after it.
    DEVICE u32 basic_entry(u32 word) const {
        return entry_of((word ^ 0x8080C0) & (word & 0x20 ? 0xC0C0D0 : 0xC0C0) ? 0 : decode_basic(word));
    }

    // As above, for one of four bytes.
    DEVICE u32 long_entry(u32 word) const {
        return entry_of((word ^ 0x808080F0) & 0xC0C0C0F8 ? 0 : min(decode(word), CASE_PAGES * 64 - 1));
    }

    DEVICE u32 context(const u8* text, u32 at) const {
        u32 word = load_word(text, at), c = word & 0x80 ? decode(word) : word & 0x7F;
        return __ldg(contexts + last_value_at_most(contexts, 0, context_count - 1, c << 2 | 3)) & 3;
    }
};

// Whether the Σ at `at` follows a cased letter and none follows it, skipping what is ignorable.
__device__ __noinline__ bool is_final_sigma(Case mapping, Column column, u32 at, Undecided undecided) {
    u32 row = last_value_at_most(column.offsets, 0, column.rows - 1, at);
    u32 start = column.offsets[row], end = column.offsets[row + 1], skipped = 0;
    u32 before = IGNORABLE, after = IGNORABLE;
    for (u32 back = at; back > start && before == IGNORABLE && skipped < MAX_IGNORABLE; skipped++) {
        back = character_start(column.text, back - 1, start);
        before = mapping.context(column.text, back);
    }
    for (u32 on = at + 2; before == CASED && on < end && after == IGNORABLE && skipped < MAX_IGNORABLE; skipped++) {
        after = mapping.context(column.text, on);
        on += character_bytes(column.text[on]);
    }
    if (skipped == MAX_IGNORABLE && is_valid(column.validity, row)) undecided.add(row);
    return before == CASED && after != CASED;
}

// Calls `found(i, shift, entry)` for each character that starts `shift` bits into word i of the
// sixteen bytes at `at`, and, with i = -1, for one that starts before them and reaches in.
template <class Found>
DEVICE void for_each_wide(const Case& mapping, const u8* text, u32 at, Words bytes, Found found) {
    u32 before = (bytes.w[0] & 0xC0) == 0x80 && at > 0 ? __ldg((const u32*)(text + at) - 1) : 0;
    u32 after = bytes.w[3] >> 31 ? __ldg((const u32*)(text + at + 16)) : 0;
    u32 w[6] = {before, bytes.w[0], bytes.w[1], bytes.w[2], bytes.w[3], after};
    auto word = [&](int i, u32 shift) { return __funnelshift_r(w[i], w[i + 1], shift); };
    auto visit = [&](int i, u32 shift) { found(i - 1, shift, mapping.basic_entry(word(i, shift))); };
    visit(0, lead_bytes(before) >> 31 ? 24 : 16);
    // Two bytes hold one lead at most, so every lane takes the same steps.
    u32 any_long = long_lead_bytes(before);
#pragma unroll
    for (int i = 1; i < 5; i++) {
        visit(i, lead_bytes(w[i]) & 0x8000 ? 8 : 0);
        visit(i, lead_bytes(w[i]) >> 31 ? 24 : 16);
        any_long |= long_lead_bytes(w[i]);
    }
    if (!any_long) return;
#pragma unroll
    for (int i = 0; i < 5; i++) {
        u32 shift = highest_bit(long_lead_bytes(w[i]) | 0x80) - 7;
        found(i - 1, shift, mapping.long_entry(word(i, shift)));
    }
}

// Converts the sixteen bytes at `at`, and returns how many characters there change width.
DEVICE u32 convert_wide(const Case& mapping, const Column& column, u32 at, u8* out, Undecided undecided) {
    Words bytes = load_aligned(column.text + at), result = mapping.ascii(bytes);
    u32 count = 0, flags = 0;
    if (!bytes.is_ascii()) {
        for_each_wide(mapping, column.text, at, bytes, [&](int i, u32 shift, u32 entry) {
            count += i >= 0 && entry & RESIZES;
            flags |= entry;
            entry = entry & RESIZES ? 0 : entry & ~IS_SIGMA;
            if (i >= 0) result.w[i & 3] ^= entry << shift;
            if (i < 3) result.w[(i + 1) & 3] ^= __funnelshift_l(entry, 0, shift);
        });
    }
    // Only a sigma's second byte depends on its context.
    u32 seconds = 0;
    if (flags & IS_SIGMA) {
#pragma unroll
        for (int i = 3; i >= 0; i--) seconds = push_flags(seconds, zero_bytes(bytes.w[i] ^ (SIGMA >> 8) * 0x01010101));
    }
    for (; seconds; seconds &= seconds - 1) {
        u32 second = lowest_bit(seconds), first = at + second - 1;
        if (at + second > 0 && __ldg(column.text + first) == (SIGMA & 0xFF) && is_final_sigma(mapping, column, first, undecided))
            result.flip(second, FINAL_SIGMA);
    }
    store_aligned(out + at, result);
    return count;
}

// Writes padded(column.bytes) bytes to `out`, and each segment's number of characters that change
// width to `resized`, raising `signal` if there are any. Launch: a thread for 16 * SEGMENTS bytes.
KERNEL case_convert(Case mapping, Column column, u8* out, u32* resized, Signal signal, Undecided undecided) {
    u32 first = thread_index() / 32 * SEGMENTS, start = first * SEGMENT + lane_index() * 16;
    u32 size = padded(column.bytes), wide = 0, own_count = 0;
    Words loaded[SEGMENTS];
#pragma unroll
    for (u32 i = 0; i < SEGMENTS; i++) loaded[i] = load_aligned(column.text + min(start + i * SEGMENT, size - 16));
#pragma unroll
    for (u32 i = 0; i < SEGMENTS; i++) {
        if (__any_sync(ALL_LANES, !loaded[i].is_ascii())) wide |= 1 << i;
        else if (start + i * SEGMENT < size) store_aligned(out + start + i * SEGMENT, mapping.ascii(loaded[i]));
    }
    for (; wide; wide &= wide - 1) {
        u32 at = start + lowest_bit(wide) * SEGMENT;
        u32 count = at < size ? convert_wide(mapping, column, at, out, undecided) : 0;
        if (!__any_sync(ALL_LANES, count != 0)) continue;
        count = __shfl_sync(ALL_LANES, warp_running_sum(count), 31);
        if (lane_index() == lowest_bit(wide)) own_count = count;
    }
    if (lane_index() >= SEGMENTS || (first + lane_index()) * SEGMENT >= column.bytes) return;
    resized[first + lane_index()] = own_count;
    if (own_count) signal.raise();
}

// The characters that change width.
struct Resized {
    const u32* first;  // for each segment, the running sum of `resized`
    u32* positions;
    u32 count;

    DEVICE u32 end(const u8* text, u32 index) const {
        u32 at = positions[index];
        return at + character_bytes(__ldg(text + at));
    }
};

// Writes their positions. Launch: a lane for each segment; its warp reads those that hold any.
KERNEL case_locate(Case mapping, Column column, Resized resized) {
    u32 own = thread_index(), segments = (column.bytes + SEGMENT - 1) / SEGMENT;
    bool has_any = own < segments && __ldg(resized.first + own) < __ldg(resized.first + own + 1);
    for (u32 lanes = __ballot_sync(ALL_LANES, has_any); lanes; lanes &= lanes - 1) {
        u32 segment = own - lane_index() + lowest_bit(lanes), at = segment * SEGMENT + lane_index() * 16, found = 0;
        if (at < column.bytes) {
            for_each_wide(mapping, column.text, at, load_aligned(column.text + at), [&](int i, u32 shift, u32 entry) {
                if (i >= 0 && entry & RESIZES) found |= 1u << (4 * i + shift / 8);
            });
        }
        u32 index = __ldg(resized.first + segment) + warp_running_sum(__popc(found)) - __popc(found);
        for (; found; found &= found - 1) resized.positions[index++] = at + lowest_bit(found);
    }
}

// Two pieces for each: the converted text before it, and its new form, which the table holds.
// The text after the last is one more. Launch as scan.cuh says.
KERNEL case_pieces(Scan job, u32* sources, Case mapping, Column column, Resized resized) {
    lay_out(job, sources, [&](u32 piece, bool) -> Piece {
        u32 index = piece / 2, at = index < resized.count ? resized.positions[index] : column.bytes;
        if (piece % 2 == 0) return Piece::between(index ? resized.end(column.text, index - 1) : 0, at);
        u32 word = load_word(column.text, at), entry = mapping.basic_entry(word) | mapping.long_entry(word);
        return {FROM_CONSTANTS | entry >> 16, entry >> 8 & 0xFF};
    });
}

// Moves each offset by what the characters before it gained. Launch: a thread an offset.
KERNEL case_offsets(Column column, Resized resized, const u32* sources, const u32* targets, u32* offsets) {
    if (thread_index() > column.rows) return;
    u32 at = __ldg(column.offsets + thread_index()), index = __ldg(resized.first + at / SEGMENT);
    if (at % SEGMENT) {
        u32 high = __ldg(resized.first + at / SEGMENT + 1);
        index = last_at_most(index, high, at, [&](u32 passed) { return resized.positions[passed - 1] + 1; });
    }
    // Junk under nulls can put an offset inside a character.
    offsets[thread_index()] = __ldg(targets + 2 * index) + max(int(at - __ldg(sources + 2 * index)), 0);
}
