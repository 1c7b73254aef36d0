// Finding a literal at 32 positions at once, without regard to rows. Each word compares four positions
// in its four bytes (SIMD within a register).
#pragma once
#include "common.cuh"

struct Needle {
    const u32* words;
    u32 length;

    // Compares all but the first `skipped` bytes, a multiple of 4. The needle must fit in the text.
    DEVICE bool is_at(const u8* text, u32 at, u32 skipped = 0) const {
        const u32* from = (const u32*)text + (at + skipped) / 4;
        u32 low = __ldg(from);
        for (u32 done = skipped; done < length; done += 4) {
            u32 high = __ldg(++from);
            u32 differences = __funnelshift_r(low, high, at * 8) ^ __ldg(words + done / 4);
            if (differences & low_bytes(min(length - done, 4u))) return false;
            low = high;
        }
        return true;
    }
};

// Thirty-two bytes of text from a multiple of 32, and the word after them.
struct Stretch {
    u32 w[9];

    DEVICE static Stretch load(const u8* text, u32 at) {
        Words low = load_aligned(text + at), high = load_aligned(text + at + 16);
        u32 next = __ldg((const u32*)(text + at + 32));
        return {{low.w[0], low.w[1], low.w[2], low.w[3], high.w[0], high.w[1], high.w[2], high.w[3], next}};
    }

    DEVICE bool is_ascii() const {
        return ((w[0] | w[1] | w[2] | w[3] | w[4] | w[5] | w[6] | w[7]) & HIGH_BITS) == 0;
    }

    DEVICE u32 continuations() const {
        u32 bits = 0;
#pragma unroll
        for (int i = 7; i >= 0; i--) bits = push_flags(bits, continuation_bytes(w[i]));
        return bits;
    }
};

// Tests a needle's first four bytes at four positions a step, and the rest only where they fit.
// A shorter needle has its last byte tested again.
struct NeedleFilter {
    Needle needle;
    u32 repeated[4];
    u32 shift[4];

    DEVICE explicit NeedleFilter(Needle needle) : needle(needle) {
        u32 head = needle.length ? __ldg(needle.words) : 0;
#pragma unroll
        for (u32 i = 0; i < 4; i++) {
            shift[i] = 8 * min(i, needle.length - 1);
            repeated[i] = (head >> shift[i] & 0xFF) * 0x01010101;
        }
    }

    // A bit for each position of the stretch at which the needle starts. Hits that run into the
    // padding are the caller's to drop, as are those that run into the next row.
    DEVICE u32 hits(const Stretch& stretch, const TextColumn& column, u32 at) const {
        u32 bits = 0;
#pragma unroll
        for (int i = 7; i >= 0; i--) {
            u32 differences = stretch.w[i] ^ repeated[0];
#pragma unroll
            for (int k = 1; k < 4; k++)
                differences |= __funnelshift_r(stretch.w[i], stretch.w[i + 1], shift[k]) ^ repeated[k];
            bits = push_flags(bits, zero_bytes(differences));
        }
        if (needle.length <= 4) return bits;
        for (u32 open = bits; open; open &= open - 1) {
            u32 start = at + lowest_bit(open);
            if (start + needle.length > column.bytes || !needle.is_at(column.text, start, 4))
                bits ^= open & -open;
        }
        return bits;
    }
};
