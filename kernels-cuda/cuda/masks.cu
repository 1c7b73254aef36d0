// any and all, logic on masks, and listing the rows of one.
#include "scan.cuh"

// Booleans: a value counts where it is valid. `invert` is 0, or all ones to look for false.
struct Mask {
    const u32* values;
    const u32* validity;
    u32 rows, invert;

    DEVICE u32 word(u32 index) const {
        u32 bits = (__ldg(values + index) ^ invert) & low_bits(rows - 32 * index);
        return validity ? bits & __ldg(validity + index) : bits;
    }
};

// Tests LOADS indexes in each thread, from `base`, and sets `flag` if one passes. Returns whether it
// is set. The whole block calls it.
template <u32 LOADS, class Load, class Test>
DEVICE bool find_in_tile(u32 base, u32 count, Flag flag, Load load, Test test) {
    bool stop = threadIdx.x == 0 && flag.is_set(), found = false;
    decltype(load(0)) loaded[LOADS];
#pragma unroll
    for (u32 i = 0; i < LOADS; i++) loaded[i] = load(min(base + i * BLOCK + threadIdx.x, count - 1));
#pragma unroll
    for (u32 i = 0; i < LOADS; i++) found |= test(min(base + i * BLOCK + threadIdx.x, count - 1), loaded[i]);
    if (!__syncthreads_or(stop || found)) return false;
    if (threadIdx.x == 0 && !stop) flag.set_now();
    return true;
}

// Sets `flag` if `test` holds for some index below `count`, and then stops every block.
// Launch: any grid.
template <class Load, class Test>
DEVICE void find_any(u32 count, Flag flag, Load load, Test test) {
    // Most columns are decided by their first values, so the first tiles are small.
    if (find_in_tile<1>(blockIdx.x * BLOCK, count, flag, load, test)) return;
    // Enough under way to keep the memory busy with few blocks, which can then all stop soon.
    constexpr u32 LOADS = 4;
    for (u32 base = (gridDim.x + blockIdx.x * LOADS) * BLOCK; base < count; base += gridDim.x * BLOCK * LOADS)
        if (find_in_tile<LOADS>(base, count, flag, load, test)) return;
}

// Sets `flag` if the mask has a bit.
KERNEL masks_find_bit(Mask mask, Flag flag) {
    find_any((mask.rows + 31) / 32, flag, [&](u32 index) { return mask.word(index); },
             [](u32, u32 bits) { return bits != 0; });
}

// Numbers of 1, 2, 4 or 8 bytes.
struct Numbers {
    const u8* values;
    const u32* validity;
    u64 top_bits;  // of each number in eight bytes
    u64 counted;   // the bits that make a number true: all but a float's sign
    u32 rows, width_log2;

    DEVICE u64 bytes() const { return u64(rows) << width_log2; }

    // The last sixteen bytes may be short, and nothing pads them.
    DEVICE Words load(u32 index) const {
        u64 at = u64(index) * 16;
        if (at + 16 <= bytes()) return load_aligned(values + at);
        Words words = {};
#pragma unroll
        for (u32 i = 0; i < 16; i++)
            if (at + i < bytes()) words.w[i / 4] |= u32(values[at + i]) << i % 4 * 8;
        return words;
    }
};

// Sets `flag` if a valid number is not zero, or if one is when `wanted` is 0.
KERNEL masks_find_number(Numbers numbers, u32 wanted, Flag flag) {
    auto load = [&](u32 index) { return numbers.load(index); };
    find_any(u32((numbers.bytes() + 15) / 16), flag, load, [&](u32 index, Words words) {
#pragma unroll
        for (u32 half = 0; half < 2; half++) {
            u64 bits = (u64(words.w[2 * half + 1]) << 32 | words.w[2 * half]) & numbers.counted;
            u64 nonzero = ((bits & ~numbers.top_bits) + ~numbers.top_bits) | bits;
            for (u64 open = (wanted ? nonzero : ~nonzero) & numbers.top_bits; open; open &= open - 1) {
                u32 row = u32((u64(index) * 16 + half * 8 + (__ffsll(open) - 1) / 8) >> numbers.width_log2);
                if (row < numbers.rows && is_valid(numbers.validity, row)) return true;
            }
        }
        return false;
    });
}

enum Logic { AND, OR, NOT };

// Writes `words` words; NOT reads only `left`. Launch: a thread a word.
KERNEL masks_combine(Logic logic, const u32* left, const u32* right, u32 words, u32* out) {
    u32 i = thread_index();
    if (i < words) out[i] = logic == AND ? left[i] & right[i] : logic == OR ? left[i] | right[i] : ~left[i];
}

// SQL's AND, or its OR if `is_or`. Writes the values and the validity. Launch: a thread a word.
KERNEL masks_kleene(Mask left, Mask right, u32 is_or, u32* values, u32* validity) {
    u32 i = thread_index();
    if (32 * i >= left.rows) return;
    // The masks are inverted so that their words have the bits that settle the result.
    u32 settled = left.word(i) | right.word(i);
    values[i] = is_or ? settled : ~settled;
    validity[i] = settled | ((left.validity ? left.validity[i] : ~0u) & (right.validity ? right.validity[i] : ~0u));
}

// Counts the true values before each word. Launch as scan.cuh says.
KERNEL masks_rank(Scan job, Mask mask) {
    scan(job, [&](u32 index, bool) { return __popc(mask.word(index)); });
}

// Lists the rows that are true. Launch: a thread a row.
KERNEL masks_list(Mask mask, const u32* ranks, u32* picked) {
    u32 row = thread_index(), bits = row < mask.rows ? mask.word(row / 32) : 0;
    if (bits >> row % 32 & 1) picked[ranks[row / 32] + __popc(bits & low_bits(row % 32))] = row;
}

// Copies `count` bits, from bit `skip` of `from` to bit `shift` of `out`, which is zero from there
// on. Both places are under 32. No `from` means ones. Launch: a thread for each 32 bits.
KERNEL masks_copy(const u32* from, u32 skip, u32 count, u32 shift, u32* out) {
    u32 i = thread_index();
    if (32 * i >= count) return;
    u32 left = count - 32 * i, bits = low_bits(left);
    if (from) bits &= __funnelshift_r(from[i], skip + left > 32 ? from[i + 1] : 0, skip);
    atomicOr(out + i, bits << shift);
    if (u32 rest = __funnelshift_l(bits, 0, shift)) atomicOr(out + i + 1, rest);
}
