// Rank and select (Jacobson, 1989) on bits, with the number of set ones before each word,
// as `masks_rank` counts them.
#pragma once
#include "common.cuh"

struct Ranked {
    const u32 *bits, *ranks;

    // The word of `at` must exist, also where `at` is the end.
    DEVICE u32 before(u32 at) const { return __ldg(ranks + at / 32) + __popc(__ldg(bits + at / 32) & low_bits(at % 32)); }

    // As `before`, where the end may have no word.
    DEVICE u32 up_to(u32 at) const { return at % 32 ? before(at) : __ldg(ranks + at / 32); }

    // The set bit that has `rank` others before it, which must lie in `from..to`.
    DEVICE u32 select(u32 rank, u32 from, u32 to) const {
        u32 index = last_value_at_most(ranks, from / 32, to / 32, rank), word = __ldg(bits + index);
        u32 within = rank - __ldg(ranks + index);
        return 32 * index + last_at_most(0, 31, within, [=](u32 bit) { return u32(__popc(word & low_bits(bit))); });
    }
};
