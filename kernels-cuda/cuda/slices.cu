// Which bytes make up a row that is cut, padded or joined. Each `_ranges` kernel writes a source
// and a length for each piece, and gather.cu sums and copies them.
//
// No thread walks along a row. One flat pass marks the characters that matter, and a row finds its
// ends by rank and select on those bits (Jacobson, 1989), so a huge row costs what its bytes do.
#include "needle.cuh"
#include "ranked.cuh"
#include "scan.cuh"

// The characters to take off.
struct Trimmed {
    const u32* first_bytes;  // 256 bits: those with which one of them starts
    const u32* wide;         // those that are not ASCII, ascending
    u32 wide_count;
};

// Marks the bytes that start a character which stays. Reads the text and its padding.
// Launch: a thread for each 32 bytes up to the text's end, inclusive.
KERNEL slices_mark_kept(TextColumn column, Trimmed set, u32* bits) {
    u32 at = thread_index() * 32, dropped = 0;
    if (at > column.bytes) return;
    Stretch stretch = Stretch::load(column.text, at);
#pragma unroll
    for (u32 i = 0; i < 32; i++) dropped |= u32(bit_at(set.first_bytes, stretch.w[i / 4] >> i % 4 * 8 & 0xFF)) << i;
    for (u32 open = stretch.is_ascii() ? 0 : dropped; open; open &= open - 1) {
        u32 word = load_word(column.text, at + lowest_bit(open)), c = decode(word);
        if (word & 0x80 && __ldg(set.wide + last_value_at_most(set.wide, 0, set.wide_count - 1, c)) != c) dropped ^= open & -open;
    }
    bits[thread_index()] = ~(dropped | stretch.continuations());
}

// From the first kept character of each row, or to its last, or both. Launch: a thread a row.
KERNEL slices_trim_ranges(Ranges out, TextColumn column, Ranked kept, u32 at_start, u32 at_end) {
    u32 row = thread_index();
    if (row >= column.rows) return;
    u32 from = __ldg(column.offsets + row), to = __ldg(column.offsets + row + 1);
    u32 first = kept.before(from), end = kept.before(to);
    if (first == end || !is_valid(column.validity, row)) return out.set(row, {from, 0});
    u32 last = at_end ? kept.select(end - 1, from, to) : 0;
    out.set(row, Piece::between(at_start ? kept.select(first, from, to) : from, at_end ? last + character_bytes(__ldg(column.text + last)) : to));
}

// Each row that has a bit in `found` loses `head` bytes at its start and `tail` at its end.
// Launch: a thread a row.
KERNEL slices_strip_ranges(Ranges out, TextColumn column, const u32* found, u32 head, u32 tail) {
    u32 row = thread_index();
    if (row >= column.rows) return;
    u32 from = __ldg(column.offsets + row), to = __ldg(column.offsets + row + 1), is_cut = bit_at(found, row);
    if (!is_valid(column.validity, row)) return out.set(row, {from, 0});
    out.set(row, Piece::between(from + is_cut * head, to - is_cut * tail));
}

// Up to `length` characters of each row from `start`, which counts from the end if it is negative.
// Launch: a thread a row.
KERNEL slices_substring_ranges(Ranges out, TextColumn column, Ranked characters, long long start, u32 length) {
    u32 row = thread_index();
    if (row >= column.rows) return;
    u32 from = __ldg(column.offsets + row), to = __ldg(column.offsets + row + 1);
    if (!is_valid(column.validity, row)) return out.set(row, {from, 0});
    u32 first = characters.before(from), count = characters.before(to) - first;
    u32 skipped = u32(start < 0 ? max(count + start, 0ll) : min(start, (long long)count));
    auto place = [&](u32 index) { return count == to - from ? from + index : index < count ? characters.select(first + index, from, to) : to; };
    out.set(row, Piece::between(place(skipped), place(skipped + min(length, count - skipped))));
}

// Two pieces a row: its text, and the fill that brings its `lengths` characters up to `width`. The
// fill is number `fill_piece`, and is cut from the constants. Launch: a thread a row.
KERNEL slices_pad_ranges(Ranges out, TextColumn column, const u32* lengths, u32 width, u32 fill_bytes, u32 fill_piece) {
    u32 row = thread_index();
    if (row >= column.rows) return;
    u32 from = __ldg(column.offsets + row), to = __ldg(column.offsets + row + 1), valid = is_valid(column.validity, row);
    out.set(2 * row + fill_piece, {FROM_CONSTANTS, valid * (width - min(__ldg(lengths + row), width)) * fill_bytes});
    out.set(2 * row + 1 - fill_piece, {from, valid * (to - from)});
}

// Three pieces a row: its sign, the zeros that bring its `lengths` characters up to `width`, and the
// rest. The zeros are cut from the constants. Launch: a thread a row.
KERNEL slices_zfill_ranges(Ranges out, TextColumn column, const u32* lengths, u32 width) {
    u32 row = thread_index();
    if (row >= column.rows) return;
    u32 valid = is_valid(column.validity, row), from = __ldg(column.offsets + row), to = __ldg(column.offsets + row + valid);
    u32 first = from < to ? __ldg(column.text + from) : 0, sign = first == '+' || first == '-';
    out.set(3 * row, {from, sign});
    out.set(3 * row + 1, {FROM_CONSTANTS, valid * (width - min(__ldg(lengths + row), width))});
    out.set(3 * row + 2, Piece::between(from + sign, to));
}

struct Joined {
    const u32* offsets;
    u32 base;  // what to add to an offset to get a piece's source
    u32 step;  // 0 for a constant, else 1
};

// A piece for each of `count` operands of each row; they are empty where `validity` says null.
// Launch: a thread a piece.
KERNEL slices_concat_ranges(Ranges out, const Joined* operands, u32 count, const u32* validity) {
    u32 piece = thread_index(), row = piece / count;
    if (piece >= out.count) return;
    Joined operand = operands[piece - row * count];
    u32 from = __ldg(operand.offsets + row * operand.step), to = __ldg(operand.offsets + row * operand.step + 1);
    out.set(piece, {operand.base + from, is_valid(validity, row) ? to - from : 0});
}

// The bytes or the items of each row, from its offsets. Launch: a thread for OFFSETS rows.
KERNEL slices_lengths(const u32* offsets, u32 rows, u32* out) {
    u32 first = blockIdx.x * BLOCK * OFFSETS + threadIdx.x, lengths[OFFSETS];
#pragma unroll
    for (u32 i = 0; i < OFFSETS; i++) {
        u32 row = min(first + i * BLOCK, rows - 1);
        lengths[i] = __ldg(offsets + row + 1) - __ldg(offsets + row);
    }
#pragma unroll
    for (u32 i = 0; i < OFFSETS; i++)
        if (first + i * BLOCK < rows) out[first + i * BLOCK] = lengths[i];
}
