// Unicode's normal forms (UAX #15).
//
// The text is cut into pieces, at each row and at equal distances. Every cut then moves on to
// the next character that nothing before it can change, so a thread can normalize a piece alone. Most
// pieces stay as they are, and gather.cu copies them. The others are written to a scratch buffer first.
#include "new_text.cuh"
#include "scan.cuh"

// A row is undecided if a piece would reach this much further, over marks that all belong together.
constexpr u32 MAX_OVERHANG = 4096;

// In a character's entry, beside the length and the place of its decomposition. An entry of 0 is
// that of a character which is its own, and which nothing before it can change.
constexpr u32 JOINS = 1u << 31, CHANGES = 1u << 30;
// In a decomposed character, between its combining class and its code point.
constexpr u32 COMBINES = 1u << 22, DROPPED = 1u << 21, CODE_POINT = DROPPED - 1;

struct NormalForm {
    const u16* page_numbers;  // one for each 64 code points
    const u32* pages;
    const u32* decompositions;
    const u64* compositions;  // ascending; the first, the second and their composite, 21 bits each
    u32 composition_count;

    DEVICE u32 entry(u32 c) const { return c < 0x80 ? 0 : __ldg(pages + 64 * __ldg(page_numbers + c / 64) + c % 64); }

    // NONE if there is no composite.
    DEVICE u32 compose(u32 first, u32 second) const {
        if (first == NONE || !(second & COMBINES)) return NONE;
        u64 pair = u64(first & CODE_POINT) << 21 | (second & CODE_POINT);
        auto is_later = [&](u32 index) { return u32(__ldg(compositions + index) >> 21 > pair); };
        u64 found = __ldg(compositions + last_at_most(0, composition_count - 1, 0, is_later));
        return found >> 21 == pair ? found & CODE_POINT : NONE;
    }
};

DEVICE u32 code_point(u32 word) { return word & 0x80 ? decode(word) : word & 0x7F; }
DEVICE u32 combining_class(u32 decomposed) { return decomposed >> 24; }

// A place in the decomposition of some text.
struct Decomposer {
    u32 at, part;

    DEVICE u32 next(const NormalForm& form, const u8* text) {
        u32 word = load_word(text, at), entry = form.entry(code_point(word)), length = entry >> 24 & 31;
        u32 decomposed = entry ? __ldg(form.decompositions + (entry & 0xFFFFFF) + part) : code_point(word);
        if (++part >= length) at += character_bytes(word & 0xFF), part = 0;
        return decomposed;
    }
};

// Writes nothing for NONE, which has the bit DROPPED.
DEVICE void put_character(Pen& pen, u32 decomposed) {
    u32 c = decomposed & CODE_POINT, more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
    if (decomposed & DROPPED) return;
    pen.put(more ? (0xFF80 >> more | c >> 6 * more) & 0xFF : c);
#pragma unroll 1
    while (more--) pen.put(0x80 | (c >> 6 * more & 0x3F));
}

// Visits the marks from `first` on in canonical order, and returns the place after them. It reads
// them once for each class that they have, which needs no memory.
template <class Visit>
DEVICE Decomposer visit_marks(const NormalForm& form, const u8* text, Decomposer first, u32 end, Visit visit) {
    Decomposer after = first;
    for (u32 wanted = 0, following = NONE; wanted != NONE; wanted = following, following = NONE) {
        for (Decomposer reader = after = first; reader.at < end; after = reader) {
            u32 mark = reader.next(form, text), own = combining_class(mark);
            if (own == 0) break;
            if (own == wanted) visit(mark);
            if (own > wanted) following = min(following, own);
        }
    }
    return after;
}

DEVICE void normalize(const NormalForm& form, const u8* text, u32 start, u32 end, Pen& pen) {
    // The last character of class 0, while nothing has come between it and the reader.
    u32 starter = NONE;
    for (Decomposer reader = {start, 0}; reader.at < end;) {
        Decomposer first = reader;
        u32 next = reader.next(form, text);
        if (combining_class(next) == 0) {
            u32 composite = form.compose(starter, next);
            if (composite == NONE) put_character(pen, starter);
            starter = composite == NONE ? next : composite;
            continue;
        }
        // The marks that are left follow the composite, so a first pass finds that.
#pragma unroll 1
        for (u32 writes = form.composition_count == 0, base = starter; writes < 2; writes++) {
            if (writes) put_character(pen, starter);
            u32 blocked_class = 0;
            starter = base;
            reader = visit_marks(form, text, first, end, [&](u32 mark) {
                u32 composite = combining_class(mark) > blocked_class ? form.compose(starter, mark) : NONE;
                if (composite != NONE) starter = composite;
                else blocked_class = combining_class(mark);
                if (composite == NONE && writes) put_character(pen, mark);
            });
            if (blocked_class == 0) break;
            if (writes) starter = NONE;
        }
    }
    put_character(pen, starter);
}

struct Cuts {
    TextColumn column;
    u32* first_pieces;  // of each row, and then the number of all
    u32 distance;

    // The first place in `at..limit` at which the text may be cut, or a later one if there is none.
    DEVICE u32 next_boundary(const NormalForm& form, u32 at, u32 limit) const {
        for (; at < limit; at++) {
            u32 word = load_word(column.text, at);
            if ((word & 0xC0) != 0x80 && !(form.entry(code_point(word)) & JOINS)) break;
        }
        return at;
    }

    // It is empty if the piece before it covers its place, and has the length NONE if it is too long.
    DEVICE Piece piece(const NormalForm& form, u32 index, u32 row) const {
        u32 row_start = __ldg(column.offsets + row), row_end = __ldg(column.offsets + row + 1);
        u32 cut = (index - row) * distance, next_cut = min(cut + distance, row_end);
        u32 start = cut <= row_start ? row_start : next_boundary(form, cut, next_cut);
        if (start >= next_cut || !is_valid(column.validity, row)) return {0, 0};
        u32 end = next_boundary(form, next_cut, min(next_cut + MAX_OVERHANG, row_end));
        return {start, end == next_cut + MAX_OVERHANG ? NONE : end - start};
    }

    DEVICE u32 row_of(u32 index) const { return last_value_at_most(first_pieces, 0, column.rows - 1, index); }
};

DEVICE bool is_normal(const NormalForm& form, const u8* text, Piece piece) {
    u32 end = piece.source + piece.length, flags = 0;
    for (u32 unit = piece.source / 16 * 16; unit < end; unit += 16) {
        Words bytes = load_aligned(text + unit);
        u32 leads = 0;
#pragma unroll
        for (int i = 3; i >= 0; i--) leads = push_flags(leads, lead_bytes(bytes.w[i]));
        leads &= low_bits(end - unit) & ~low_bits(piece.source - min(piece.source, unit));
        for (; leads; leads &= leads - 1) flags |= form.entry(decode(load_word(text, unit + lowest_bit(leads))));
    }
    return !(flags & (JOINS | CHANGES));
}

// Writes `Cuts::first_pieces`. Launch: a thread for each of the `count` offsets.
KERNEL normalize_cuts(Cuts cuts, u32 count) {
    u32 row = thread_index();
    if (row < count) cuts.first_pieces[row] = __ldg(cuts.column.offsets + row) / cuts.distance + row;
}

// Describes each piece of the result. One that may change gets a place in the scratch buffer, from
// the zeroed counter `taken`. Launch: a thread a piece.
KERNEL normalize_measure(Ranges out, Cuts cuts, NormalForm form, u32* taken, Undecided undecided) {
    u32 index = thread_index();
    if (index >= out.count) return;
    u32 row = cuts.row_of(index);
    Piece piece = cuts.piece(form, index, row);
    if (piece.length == NONE) undecided.add(row), piece = {0, 0};
    if (!is_normal(form, cuts.column.text, piece)) {
        Pen pen{nullptr};
        normalize(form, cuts.column.text, piece.source, piece.source + piece.length, pen);
        piece = {FROM_CONSTANTS | atomicAdd(taken, pen.length), pen.length};
    }
    out.set(index, piece);
}

// Writes those pieces. Launch: a thread for each of the `count` pieces.
KERNEL normalize_write(const u32* sources, u32 count, Cuts cuts, NormalForm form, u8* scratch) {
    u32 index = thread_index(), source = index < count ? __ldg(sources + index) : 0;
    if (!(source & FROM_CONSTANTS)) return;
    Piece piece = cuts.piece(form, index, cuts.row_of(index));
    Pen pen{scratch + (source & ~FROM_CONSTANTS)};
    normalize(form, cuts.column.text, piece.source, piece.source + piece.length, pen);
}
