// Which pieces of text replace, split and extract put together. Launch the `_pieces` kernels as
// scan.cuh says, and the others with a thread for each row and one more.
#include "scan.cuh"
#include "spans.cuh"

// A template's piece with this length is a group; its source is a place in Spans::groups, or NONE
// for the whole match.
constexpr u32 GROUP = NONE;

DEVICE Piece group_piece(const Spans& spans, u32 match, u32 place) {
    if (place == NONE) return Piece::between(spans.start(match), spans.end(match));
    uint2 range = __ldg(spans.groups + u64(match) * spans.group_count + place);
    return Piece::between(range.x, range.y);
}

// Each match gives `stride` pieces: the text before it, and then the template's. The text after
// the last match is one more. Rows play no part, and there is at least one match.
KERNEL edit_replace_pieces(Scan job, u32* sources, Spans spans, u32 bytes, const uint2* pieces, u32 stride) {
    lay_out(job, sources, [&](u32 index, bool) -> Piece {
        u32 match = index / stride, place = index - match * stride, known = min(match, spans.count - 1);
        const uint2* listed = pieces + max(place, 1u) - 1;
        uint2 piece = __ldg(listed);
        bool is_group = piece.y == GROUP, is_whole = is_group && piece.x == NONE;
        uint2 range = __ldg(is_group && !is_whole ? spans.groups + u64(known) * spans.group_count + piece.x : listed);
        u32 start = spans.start(known), end = spans.end(place ? known : max(match, 1u) - 1);
        Piece gap = Piece::between(match ? end : 0, match < spans.count ? start : bytes);
        Piece group = is_whole ? Piece::between(start, end) : Piece::between(range.x, range.y);
        return {place == 0 ? gap.source : is_group ? group.source : piece.x,
                place == 0 ? gap.length : is_group ? group.length : piece.y};
    });
}

// A row starts inside the text before its first match, or before the next row's.
KERNEL edit_replace_offsets(TextColumn column, Spans spans, const u32* targets, u32 stride, u32* offsets) {
    u32 row = thread_index();
    if (row > column.rows) return;
    u32 match = __ldg(spans.first + row);
    offsets[row] = __ldg(targets + match * stride) + __ldg(column.offsets + row) - spans.gap_start(match);
}

// The text before a match in its row; the match may be ROW_END.
DEVICE Piece split_piece(const Spans& spans, const TextColumn& column, u32 match) {
    u32 owner = __ldg(spans.rows + match), before = spans.end(max(match, 1u) - 1);
    // Null rows may lie between this row and the match before.
    u32 floor = __ldg(column.offsets + (column.validity ? owner & ~ROW_END : 0));
    u32 end = spans.start(match) + (owner & ROW_END ? spans.length : 0);
    return Piece::between(max(match ? before : 0, floor), end);
}

// That piece for each match.
KERNEL edit_split_pieces(Scan job, u32* sources, Spans spans, TextColumn column) {
    lay_out(job, sources, [&](u32 match, bool) { return split_piece(spans, column, match); });
}

// That piece for the match at `index` of each row, from the end if it is negative, and a validity
// bit that says whether there is one.
KERNEL edit_part_ranges(Ranges out, Spans spans, TextColumn column, long long index, u32* validity) {
    u32 row = min(thread_index(), column.rows - 1), first = __ldg(spans.first + row);
    long long count = __ldg(spans.first + row + 1) - first, at = index < 0 ? count + index : index;
    bool exists = at >= 0 && at < count;
    if (thread_index() < column.rows) out.set(row, exists ? split_piece(spans, column, first + u32(at)) : Piece{0, 0});
    store_bit(validity, thread_index(), column.rows, exists);
}

// A piece and a validity bit for each match: its group at `place`.
KERNEL edit_group_pieces(Scan job, u32* sources, Spans spans, u32 place, u32* validity) {
    lay_out(job, sources, [&](u32 match, bool exists) {
        Piece piece = group_piece(spans, match, place);
        store_item_bit(validity, match, exists, piece.source != NONE);
        return piece;
    });
}

// A piece and a validity bit for each row: the group at `place` of its one match.
KERNEL edit_extract_pieces(Scan job, u32* sources, Spans spans, u32 place, u32* validity) {
    lay_out(job, sources, [&](u32 row, bool exists) {
        Piece piece = {NONE, 0};
        if (__ldg(spans.first + row) < __ldg(spans.first + row + 1))
            piece = group_piece(spans, __ldg(spans.first + row), place);
        store_item_bit(validity, row, exists, piece.source != NONE);
        return piece;
    });
}

// A piece and a validity bit for each group of each match.
KERNEL edit_captures_pieces(Scan job, u32* sources, Spans spans, u32* validity) {
    lay_out(job, sources, [&](u32 index, bool exists) {
        Piece piece = group_piece(spans, 0, index);
        store_item_bit(validity, index, exists, piece.source != NONE);
        return piece;
    });
}

// The offsets and validity of the lists that hold those groups.
KERNEL edit_captures_lists(Spans spans, u32 rows, u32* offsets, u32* validity) {
    u32 row = thread_index();
    if (row <= rows) offsets[row] = __ldg(spans.first + row) * spans.group_count;
    store_bit(validity, row, rows, row < rows && __ldg(spans.first + row) < __ldg(spans.first + row + 1));
}
