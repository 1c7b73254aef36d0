// MinHash signatures (Broder, 1997). A warp takes a run of items. Its lanes hash 32 n-grams, one
// each, and then every lane puts all 32 through a few permutations of its own.
#include "hashes.cuh"
#include "ngrams.cuh"
#include "scan.cuh"

constexpr u32 LANE_PERMUTATIONS = 4, WARP_PERMUTATIONS = 32 * LANE_PERMUTATIONS;
constexpr u32 RUN_ITEMS = 256;
constexpr u64 MERSENNE_PRIME = (1ull << 61) - 1;

struct Signatures {
    const u64 *factors, *addends;
    const u32* offsets;
    u64* values;  // all ones at first
    u32 length;
};

// The offsets of signatures of `length`. A list with no n-gram is null. Launch as scan.cuh says.
KERNEL minhash_offsets(Scan job, Ngrams grams, u32 length, u32* validity) {
    scan(job, [&](u32 row, bool exists) {
        bool has_any = grams.list(row).size() >= grams.n;
        store_item_bit(validity, row, exists, has_any);
        return has_any ? length : 0;
    });
}

DEVICE u64 modulo_prime(u64 value) {
    u64 folded = (value & MERSENNE_PRIME) + (value >> 61);
    return folded >= MERSENNE_PRIME ? folded - MERSENNE_PRIME : folded;
}

// One lane's permutations, and their least values in the list that the warp is reading.
struct Minima {
    u64 factors[LANE_PERMUTATIONS], addends[LANE_PERMUTATIONS], least[LANE_PERMUTATIONS];

    DEVICE void add(u64 hash) {
#pragma unroll
        for (u32 i = 0; i < LANE_PERMUTATIONS; i++) least[i] = min(least[i], modulo_prime(hash * factors[i] + addends[i]));
    }

    // Lowers the signature of `row`, if there is one, and starts afresh.
    DEVICE void submit(const Signatures& out, u32 row, u32 first) {
#pragma unroll
        for (u32 i = 0; i < LANE_PERMUTATIONS; i++) {
            if (row != NONE && first + 32 * i < out.length) atomicMin(out.values + __ldg(out.offsets + row) + first + 32 * i, least[i]);
            least[i] = ~0ull;
        }
    }
};

// An n-gram of over MAX_HASHED_BYTES leaves its list undecided.
// Launch: a warp for each run of items and each WARP_PERMUTATIONS.
template <class Hash>
DEVICE void sign(const Ngrams& grams, const Signatures& out, const Undecided& undecided, Hash hash) {
    __shared__ u64 all_hashes[WARPS][32];
    u64* hashes = all_hashes[warp_index()];
    u32 warp = blockIdx.x * WARPS + warp_index(), shares = (out.length - 1) / WARP_PERMUTATIONS + 1;
    u32 start = warp / shares * RUN_ITEMS, end = min(start + RUN_ITEMS, grams.items);
    u32 first = warp % shares * WARP_PERMUTATIONS + lane_index(), current = NONE;
    Minima minima;
#pragma unroll
    for (u32 i = 0; i < LANE_PERMUTATIONS; i++) {
        u32 permutation = min(first + 32 * i, out.length - 1);
        minima.factors[i] = __ldg(out.factors + permutation), minima.addends[i] = __ldg(out.addends + permutation);
        minima.least[i] = ~0ull;
    }
    for (u32 item = start + lane_index(); item - lane_index() < end; item += 32) {
        ItemList list = grams.list_of(min(item, end - 1));
        bool exists = item + grams.n <= list.end;
        ByteRange range = exists ? grams.at(item) : ByteRange{0, 0};
        if (range.length > MAX_HASHED_BYTES) undecided.add(list.row), range.length = 0;
        __syncwarp();
        hashes[lane_index()] = hash(range.start, range.length);
        __syncwarp();
        for (u32 left = __ballot_sync(ALL_LANES, exists); left;) {
            u32 from = lowest_bit(left), row = __shfl_sync(ALL_LANES, list.row, from);
            u32 of_row = __ballot_sync(ALL_LANES, exists && list.row == row), to = from + __popc(of_row);
            if (row != current) minima.submit(out, current, first), current = row;
#pragma unroll 4
            for (u32 lane = from; lane < to; lane++) minima.add(hashes[lane]);
            left &= ~of_row;
        }
    }
    minima.submit(out, current, first);
}

KERNEL minhash_xxh64(Ngrams grams, Signatures out, Undecided undecided) {
    sign(grams, out, undecided, [&](u32 start, u32 length) { return xxh64<1>(grams.text, start, length, 0); });
}

KERNEL minhash_sha1(Ngrams grams, Signatures out, Undecided undecided) {
    sign(grams, out, undecided, [&](u32 start, u32 length) { return sha1_prefix(grams.text, start, length); });
}
