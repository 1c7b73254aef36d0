// starts_with, ends_with, and whole rows.
#include "needle.cuh"

constexpr u32 AT_START = 1, AT_END = 2, BEFORE_FINAL_NEWLINE = 4;

// Bit i of `bits` says whether row i has the needle at the ends that `anchors` names. It reads only
// the bytes that it compares, for ROWS rows at once.
template <u32 ROWS>
DEVICE void compare_ends(const TextColumn& column, Needle needle, u32 anchors, u32* bits) {
    u32 first = blockIdx.x * BLOCK * ROWS + threadIdx.x, wanted = __ldg(needle.words);
    u32 starts[ROWS], ends[ROWS], heads[ROWS];
    auto place = [&](u32 start, u32 end) { return anchors & AT_END ? end - min(needle.length, end - start) : start; };
#pragma unroll
    for (u32 i = 0; i < ROWS; i++) {
        u32 row = min(first + i * BLOCK, column.rows - 1);
        starts[i] = __ldg(column.offsets + row), ends[i] = __ldg(column.offsets + row + 1);
        heads[i] = load_word(column.text, place(starts[i], ends[i]));
    }
#pragma unroll
    for (u32 i = 0; i < ROWS; i++) {
        u32 start = starts[i], end = ends[i];
        auto fits = [&](u32 end, u32 known) {
            u32 at = place(start, end);
            if (end - start < needle.length || (anchors & AT_START && at != start)) return false;
            return needle.length <= known || needle.is_at(column.text, at, known);
        };
        bool found = !((heads[i] ^ wanted) & low_bytes(min(needle.length, 4u))) && fits(end, 4);
        if (anchors & BEFORE_FINAL_NEWLINE && !found && end > start && __ldg(column.text + end - 1) == '\n')
            found = fits(end - 1, 0);
        store_bit(bits, first + i * BLOCK, column.rows, found);
    }
}

// Launch: a thread a row.
KERNEL anchored_rows(TextColumn column, Needle needle, u32 anchors, u32* bits) { compare_ends<1>(column, needle, anchors, bits); }

// Short rows share cache lines, so it takes more of them to keep the memory busy. Launch: a thread
// for four.
KERNEL anchored_short_rows(TextColumn column, Needle needle, u32 anchors, u32* bits) { compare_ends<4>(column, needle, anchors, bits); }
