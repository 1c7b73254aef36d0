// The matches of a pattern that is one class of characters, such as `[,;]`, or runs of one, such as
// `\s+`. Each character decides for itself whether a match covers it, so no automaton is needed, and
// the matches follow from those bits by shifts, as in Parabix (Cameron and others, 2014).
#include "needle.cuh"

struct Class {
    const u32* members;  // a bit for each character up to `last`, which stands for all later ones
    u32 last;
    u32 has_wide, repeats;

    DEVICE bool has(u32 c) const { return bit_at(members, min(c, last)); }

    // A bit for each byte of the character at `start`, if it is a member.
    DEVICE u32 bytes_at(const u8* text, u32 start) const {
        u32 word = load_word(text, start);
        return has(word & 0x80 ? decode(word) : word & 0x7F) ? low_bits(character_bytes(word & 0xFF)) : 0;
    }
};

// Writes a bit for each byte at which a match starts, and for each that one covers, without regard
// to rows. Launch: a thread for each 32 bytes up to the text's end, inclusive.
KERNEL runs_mark(TextColumn column, Class wanted, u32* starts, u32* covered) {
    __shared__ u8 ascii_members[256];
    u32 at = min(thread_index(), column.bytes / 32) * 32, bits = 0;
    Stretch stretch = Stretch::load(column.text, at);
    u32 before = at ? __ldg(column.text + at - 1) : 0x80;
    ascii_members[threadIdx.x] = threadIdx.x < 0x80 && wanted.has(threadIdx.x);
    __syncthreads();
    if (thread_index() > column.bytes / 32) return;
#pragma unroll
    for (int i = 31; i >= 0; i--) bits = 2 * bits + ascii_members[__byte_perm(stretch.w[i / 4], 0, 0x4440 + i % 4)];
    u32 follows = ascii_members[before], continuations = 0;
    if (wanted.has_wide && (before & 0x80 || !stretch.is_ascii())) {
        if (at && before & 0x80) {
            u32 start = character_start(column.text, at - 1, 0), reaching = wanted.bytes_at(column.text, start) >> (at - 1 - start);
            follows = reaching & 1, bits |= reaching >> 1;
        }
        u32 leads = 0;
#pragma unroll
        for (int i = 7; i >= 0; i--) leads = push_flags(leads, lead_bytes(stretch.w[i]));
        for (; leads; leads &= leads - 1) bits |= wanted.bytes_at(column.text, at + lowest_bit(leads)) << lowest_bit(leads);
        continuations = stretch.continuations();
    }
    bits &= low_bits(column.bytes - at);
    covered[thread_index()] = bits;
    starts[thread_index()] = bits & ~(wanted.repeats ? bits << 1 | follows : continuations);
}

// Starts a match where a run goes on into a row, and sets `flag` if a null row holds bytes.
// Launch: a thread a row.
KERNEL runs_break(TextColumn column, u32* starts, const u32* covered, Flag flag) {
    u32 row = thread_index();
    if (row >= column.rows) return;
    u32 start = __ldg(column.offsets + row);
    if (start == __ldg(column.offsets + row + 1)) return;
    if (!is_valid(column.validity, row)) flag.set();
    if (bit_at(covered, start)) atomicOr(starts + start / 32, 1u << start % 32);
}
