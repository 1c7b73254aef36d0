// Converting the case of a warp's bytes. The tables come from Rust's std; ../build/tables.rs
// describes them.
//
// ASCII is converted by arithmetic, four bytes at a time. A wide character's first two bytes are
// looked up in shared memory, which settles nearly all. The others are decoded, a lane each.
#pragma once
#include "common.cuh"

// The table by first two bytes, and the pages of 64 characters; no later character has a case.
constexpr u32 PAIRS_BYTES = 64 * 64 * 2, CASE_PAGES = 2048;
constexpr u32 RESIZES = 0x80, IS_SIGMA = 0x40;
// The second byte of ς, where it differs from σ.
constexpr u8 FINAL_SIGMA = 0x82;
constexpr u32 IGNORABLE = 1, CASED = 2;
// A thread looks no further for a sigma's context; the CPU takes such a row.
constexpr u32 MAX_IGNORABLE = 1024;

// The high bit of each byte that is one of the `count` ASCII ones from `first`.
DEVICE u32 in_range(u32 word, u32 first, u32 count) {
    u32 low = word & ~HIGH_BITS;
    return (low + (0x80 - first) * 0x01010101) & ~(low + (0x80 - first - count) * 0x01010101) & ~word & HIGH_BITS;
}

// As `decode`, but junk under a null gives 0, so that it never reaches into the row after it.
DEVICE u32 wide_character(u32 word) {
    u32 shape = starts_four_bytes(word) ? 0xC0C0C0C0 : word & 0x20 ? 0xC0C0C0 : 0xC0C0;
    return (word ^ 0x808080C0) & shape ? 0 : decode(word);
}

struct Case {
    const u8* table;
    const u32* contexts;
    u32 context_count;
    // A letter flips if its byte, ORed with `fold`, lies between `first` and 25 more.
    u32 fold, first;

    // These four are what `Mixed` varies. The first gives the mapping of the character at a position.
    DEVICE Case at(u32) const { return *this; }
    DEVICE u32 ascii(u32 word, u32) const { return word ^ in_range(word | fold * 0x01010101, first, 26) >> 2; }
    // A 1 in each of the four bytes from a position on that take the second table of pairs.
    DEVICE u32 second_table(u32) const { return 0; }

    // The whole block calls it, and then needs a barrier.
    DEVICE void share_pairs(uint4* shared) const {
#pragma unroll
        for (u32 i = 0; i < PAIRS_BYTES / 16; i += BLOCK) shared[i + threadIdx.x] = __ldg((const uint4*)table + i + threadIdx.x);
    }

    // For the wide character at the low end of `word`.
    DEVICE u32 entry(u32 word) const {
        const u16* pages = (const u16*)(table + PAIRS_BYTES);
        u32 c = min(wide_character(word), CASE_PAGES * 64 - 1);
        return __ldg((const u32*)(pages + CASE_PAGES) + __ldg(pages + c / 64) * 64 + c % 64);
    }

    DEVICE u32 context(const u8* text, u32 at) const {
        u32 word = load_word(text, at), c = word & 0x80 ? decode(word) : word & 0x7F;
        return __ldg(contexts + last_value_at_most(contexts, 0, context_count - 1, c << 2 | 3)) & 3;
    }
};

// One mapping, but for the characters that `raised` marks, which go to title case.
struct Mixed {
    Case usual;
    const u32* raised;  // a bit for each byte of the padded text; null if only `at` is called
    u32 upper_at;       // where that table starts, within the usual one

    DEVICE Case upper() const { return {usual.table + upper_at, nullptr, 0, 0, 'a'}; }
    DEVICE Case at(u32 position) const { return raised && bit_at(raised, position) ? upper() : usual; }
    DEVICE u32 second_table(u32 position) const { return spread_bits(__ldg(raised + position / 32) >> position % 32); }

    DEVICE u32 ascii(u32 word, u32 position) const {
        u32 marked = second_table(position) * 0xFF;
        return (upper().ascii(word, position) & marked) | (usual.ascii(word, position) & ~marked);
    }

    DEVICE void share_pairs(uint4* shared) const { usual.share_pairs(shared), upper().share_pairs(shared + PAIRS_BYTES / 16); }
};

// Whether the Σ at `at` follows a cased letter and none follows it, skipping what is ignorable.
DEVICE bool is_final_sigma(const Case& mapping, const TextColumn& column, u32 at, Undecided undecided) {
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

template <class Mapping>
DEVICE Words convert_ascii(const Mapping& mapping, Words bytes, u32 at) {
#pragma unroll
    for (u32 i = 0; i < 4; i++) bytes.w[i] = mapping.ascii(bytes.w[i], at + 4 * i);
    return bytes;
}

// A character that changes width.
struct Resizer {
    u32 old_bytes, new_bytes;
    const u8* new_form;

    template <class Mapping>
    DEVICE Resizer(const Mapping& mapping, const u8* text, u32 at) {
        Case own = mapping.at(at);
        u32 word = load_word(text, at), entry = own.entry(word);
        old_bytes = character_bytes(word & 0xFF), new_bytes = entry >> 8 & 0xFF, new_form = own.table + (entry >> 16);
    }
};

// What to XOR the wide characters that start in `word` with, whose bytes lie at `at`. A high bit marks
// one that the pairs do not settle. The result's high half is for the word `after`.
template <class Mapping>
DEVICE u64 flips_of(const Mapping& mapping, const u8* pairs, u32 word, u32 after, u32 at, u32 spilled) {
    // Each half of a word holds one start at most. Without one, it reads entry 0, which is 0.
    u32 next = __funnelshift_r(word, after, 8);
    u32 starts = (lead_bytes(word) & continuation_bytes(next)) >> 7, seconds = next & starts * 0x3F;
    u32 firsts = (word & starts * 0x3F) | (mapping.second_table(at) & starts) << 6;
    u32 low = *(const u16*)(pairs + __dp4a(firsts, 0x00008080u, __dp4a(seconds, 0x00000202u, 0u)));
    u32 high = *(const u16*)(pairs + __dp4a(firsts, 0x80800000u, __dp4a(seconds, 0x02020000u, 0u)));
    // Multiplying by the start's bit moves an entry to that byte.
    return u64(high) * (starts & 0xFFFF0000) + (low * (starts & 0xFFFF) + spilled);
}

// A warp converts a segment at a time, sixteen bytes a lane. With the loads of four under way, the
// pass over ASCII runs at the speed of a copy.
constexpr u32 SEGMENT = 512, SEGMENTS = 4, WARP_BYTES = SEGMENTS * SEGMENT;

// The characters in a warp's bytes that the pairs do not settle. They come in clusters, so the lanes
// share them out evenly. The whole warp calls each method. `converted` is where its bytes are, and
// one that starts before those or ends after them is written only as far as it lies within.
struct Irregular {
    const TextColumn& column;
    u32 origin;
    u32 earlier = NONE;  // one that starts before `origin`
    WarpBits<2> starts;  // sixteen bits for each segment
    bool has_sigma = false;

    DEVICE Irregular(const TextColumn& column, u32 origin) : column(column), origin(origin) {}

    template <class Visit>
    DEVICE void for_each(Visit visit) const {
        u32 count = starts.total + (earlier != NONE);
#pragma unroll 1
        for (u32 rank = lane_index(); rank - lane_index() < count; rank += 32) {
            u32 bit = starts.select(rank), at = rank < starts.total ? origin + bit / 16 % 4 * SEGMENT + bit / 64 * 16 + bit % 16 : earlier;
            if (rank < count) visit(at, load_word(column.text, at));
        }
    }

    // Writes those that keep their width, with every Σ as σ. For the others it calls
    // `resizer(place, old_bytes, new_bytes)`, with a place from `origin`, and returns true.
    template <class Mapping, class Resizes>
    DEVICE bool convert(const Mapping& mapping, u8* converted, Resizes resizer) {
        if (!starts.total && earlier == NONE) return false;
        __syncwarp();
        bool resizes = false;
        for_each([&](u32 at, u32 word) {
            u32 entry = mapping.at(at).entry(word), place = at - origin;
            if (entry & RESIZES) {
                resizer(int(place), character_bytes(word & 0xFF), entry >> 8 & 0xFF);
                resizes = true;
                return;
            }
            has_sigma |= entry & IS_SIGMA, entry &= ~IS_SIGMA;
#pragma unroll
            for (u32 i = 0; i < 4; i++)
                if (entry >> 8 * i & 0xFF && place + i < WARP_BYTES) converted[place + i] = (word ^ entry) >> 8 * i;
        });
        has_sigma = __any_sync(ALL_LANES, has_sigma);
        __syncwarp();
        return __any_sync(ALL_LANES, resizes);
    }

    // Makes ς of those that end a word. Finding a sigma's row takes long, so this should come last,
    // when no other block waits for this one.
    template <class Mapping>
    DEVICE void mend_sigmas(const Mapping& mapping, u8* converted, Undecided undecided) const {
        if (!has_sigma) return;
        for_each([&](u32 at, u32 word) {
            Case own = mapping.at(at);
            u32 place = at + 1 - origin;
            if (place < WARP_BYTES && (own.entry(word) & (RESIZES | IS_SIGMA)) == IS_SIGMA && is_final_sigma(own, column, at, undecided))
                converted[place] = FINAL_SIGMA;
        });
    }
};

// A warp's bytes, from `origin` on. The whole warp calls each method.
struct Segments {
    const TextColumn& column;
    u32 origin;
    Words loaded[SEGMENTS];

    // Of the lane's bytes. Past the text there are only zeros, and any of them will do.
    DEVICE u32 place(u32 segment) const { return min(origin + 16 * lane_index() + segment * SEGMENT, padded(column.bytes) - 32); }
    DEVICE bool is_ascii(u32 segment) const { return !__any_sync(ALL_LANES, !loaded[segment].is_ascii()); }

    DEVICE Segments(const TextColumn& column, u32 origin) : column(column), origin(origin) {
#pragma unroll
        for (u32 i = 0; i < SEGMENTS; i++) loaded[i] = load_aligned(column.text + place(i));
    }

    // Converts all but the irregular characters. Calls `ascii(segment, bytes)` for each segment that
    // is all ASCII, and `wide` for the others. `pairs` is what the mapping shared.
    template <class Mapping, class Ascii, class Wide>
    DEVICE Irregular convert(const Mapping& mapping, const u8* pairs, Ascii ascii, Wide wide) const {
        Irregular irregular(column, origin);
        u32 first = __shfl_sync(ALL_LANES, loaded[0].w[0], 0), starts[2] = {};
        // The XOR for the second byte of a character that starts at the end of the lane's last unit. The
        // first lane takes it from the last, a segment later.
        u32 spilled = 0;
        if (origin && continuation_bytes(first) & 0x80) {
            u64 flips = flips_of(mapping, pairs, __ldg((const u32*)(column.text + origin) - 1), first, origin - 4, 0);
            if (u32 marks = u32(flips) & HIGH_BITS) irregular.earlier = origin - 4 + highest_bit(marks) / 8;
            spilled = u32(flips >> 32);
        }
#pragma unroll
        for (u32 segment = 0; segment < SEGMENTS; segment++) {
            u32 at = place(segment);
            Words own = loaded[segment], bytes = convert_ascii(mapping, own, at);
            if (is_ascii(segment)) {
                ascii(segment, bytes);
                spilled = 0;
                continue;
            }
            u32 words[5] = {own.w[0], own.w[1], own.w[2], own.w[3], __ldg((const u32*)(column.text + at) + 4)}, flips[4], over = 0;
#pragma unroll
            for (int i = 0; i < 4; i++) {
                u64 both = flips_of(mapping, pairs, words[i], words[i + 1], at + 4 * i, over);
                flips[i] = u32(both), over = u32(both >> 32), bytes.w[i] ^= flips[i] & ~HIGH_BITS;
            }
            bytes.w[0] ^= __shfl_sync(ALL_LANES, lane_index() == 31 ? spilled : over, lane_index() + 31);
            spilled = over;
            wide(segment, bytes);
            if (!((flips[0] | flips[1] | flips[2] | flips[3]) & HIGH_BITS)) continue;
            u32 marks = 0;
#pragma unroll
            for (int i = 3; i >= 0; i--) marks = push_flags(marks, flips[i] & HIGH_BITS);
            starts[segment / 2] |= marks << segment % 2 * 16;
        }
        if (__any_sync(ALL_LANES, starts[0] | starts[1])) irregular.starts = WarpBits<2>::of([&](u32 i) { return starts[i]; });
        return irregular;
    }
};
