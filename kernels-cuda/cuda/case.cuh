// Converting the case of sixteen bytes in registers. The tables come from Rust's std; ../build/tables.rs
// describes them.
//
// ASCII is converted by arithmetic, four bytes at a time. A wide character's first two bytes are
// looked up in shared memory, which settles nearly all. The others are decoded, one by one.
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

// Sixteen bytes, converted but for the characters that change width, and with every Σ as σ.
struct Unit {
    Words bytes;
    u32 resizers = 0;  // a bit where each of those starts
    u32 removed = 0;   // a bit for each of their bytes, also of one that starts before these
    u32 added = 0;     // the bytes of their new forms
    u32 sigmas = 0;    // a bit for the second byte of each Σ

    // `at` is a multiple of 16, and `pairs` is what the mapping shared.
    template <class Mapping>
    DEVICE Unit(const Mapping& mapping, const u8* pairs, const TextColumn& column, u32 at) {
        Words own = load_aligned(column.text + at);
        const u32* around = (const u32*)(column.text + at);
        // A character may start in the word before.
        u32 words[6] = {at ? __ldg(around - 1) : 0, own.w[0], own.w[1], own.w[2], own.w[3], __ldg(around + 4)};
        u32 flips[5], spilled = 0;
#pragma unroll
        for (int i = 0; i < 5; i++) {
            // Each half of a word holds one start at most. Without one, it reads entry 0, which is 0.
            u32 next = __funnelshift_r(words[i], words[i + 1], 8);
            u32 starts = (lead_bytes(words[i]) & continuation_bytes(next)) >> 7, seconds = next & starts * 0x3F;
            u32 firsts = (words[i] & starts * 0x3F) | (mapping.second_table(max(at + 4 * i, 4u) - 4) & starts) << 6;
            u32 low = *(const u16*)(pairs + __dp4a(firsts, 0x00008080u, __dp4a(seconds, 0x00000202u, 0u)));
            u32 high = *(const u16*)(pairs + __dp4a(firsts, 0x80800000u, __dp4a(seconds, 0x02020000u, 0u)));
            // Multiplying by the start's bit moves an entry to that byte.
            u64 both = u64(high) * (starts & 0xFFFF0000) + (low * (starts & 0xFFFF) + spilled);
            flips[i] = u32(both), spilled = u32(both >> 32);
        }
        if (!(continuation_bytes(own.w[0]) & 0x80)) flips[0] = 0;
        bytes = convert_ascii(mapping, own, at);
#pragma unroll
        for (int i = 0; i < 4; i++) bytes.w[i] ^= flips[i + 1] & ~HIGH_BITS;
        if (!((flips[0] | flips[1] | flips[2] | flips[3] | flips[4]) & HIGH_BITS)) return;

        u32 open = 0;
#pragma unroll
        for (int i = 4; i >= 0; i--) open = push_flags(open, flips[i] & HIGH_BITS);
        for (; open; open &= open - 1) convert_one(mapping, column, at, lowest_bit(open));
    }

    // `place` counts from the word before.
    template <class Mapping>
    DEVICE void convert_one(const Mapping& mapping, const TextColumn& column, u32 at, u32 place) {
        u32 start = at + place - 4, word = load_word(column.text, start), entry = mapping.at(start).entry(word);
        if (entry & RESIZES) {
            resizers |= 1u << place >> 4;
            removed |= low_bits(character_bytes(word & 0xFF)) << place >> 4 & 0xFFFF;
            added += place < 4 ? 0 : entry >> 8 & 0xFF;
            return;
        }
        if (entry & IS_SIGMA) entry ^= IS_SIGMA, sigmas |= 2u << place >> 4 & 0xFFFF;
        u32 low = entry << place % 4 * 8, high = __funnelshift_l(entry, 0, place * 8);
#pragma unroll
        for (u32 i = 0; i < 4; i++) bytes.w[i] ^= place / 4 == i + 1 ? low : place / 4 == i ? high : 0;
    }
};
