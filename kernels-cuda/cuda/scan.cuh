// Running sums in one pass, by decoupled look-back (Merrill and Garland, 2016): each block
// publishes its tile's sum, and looks back over those of the tiles before.
#pragma once
#include "common.cuh"

// Sixteen loads a thread hide the latency of memory, and the tile still fits in 17 KiB.
constexpr u32 SCAN_ITEMS = 16, SCAN_TILE = BLOCK * SCAN_ITEMS;
// Sums stop here instead of wrapping, which tells the host that the result is too large.
constexpr u32 SATURATED = 0x7FFFFFFF;
constexpr u64 TILE_SUM = 1ull << 32, RUNNING_SUM = 2ull << 32;

struct Scan {
    u32* sums;   // count + 1: the sum of the items before each, and then of all
    u64* tiles;  // zeroed, one for each block; then the counter that hands out their numbers
    Report* report;
    u32 count;
};

DEVICE u32 add_saturating(u32 left, u32 right) { return min(left + right, SATURATED); }

DEVICE u32 warp_running_sum_saturating(u32 value) {
#pragma unroll
    for (u32 distance = 1; distance < 32; distance *= 2) {
        u32 below = __shfl_up_sync(ALL_LANES, value, distance);
        if (lane_index() >= distance) value = add_saturating(value, below);
    }
    return value;
}

// The sum of the tiles before tile `own`. One warp calls it. A block takes its tile's number once
// it runs, so those that it waits for are running too.
DEVICE u32 look_back(volatile u64* tiles, u32 own, u32 tile_sum) {
    if (lane_index() == 0) tiles[own] = TILE_SUM | tile_sum;
    u32 before = 0;
    for (int tile = int(own) - 1 - int(lane_index());; tile -= 32) {
        u64 status;
        do status = tile < 0 ? u64(RUNNING_SUM) : u64(tiles[tile]);
        while (__any_sync(ALL_LANES, status == 0));
        u32 complete = __ballot_sync(ALL_LANES, status >= RUNNING_SUM);
        u32 sums = warp_running_sum_saturating(u32(status));
        before = add_saturating(before, __shfl_sync(ALL_LANES, sums, complete ? lowest_bit(complete) : 31));
        if (complete) break;
    }
    if (lane_index() == 0) tiles[own] = RUNNING_SUM | add_saturating(before, tile_sum);
    return before;
}

// `item(index, exists)` gives a value below 2^31. Whole warps call it, with consecutive indexes;
// past the end they repeat the last. If it has no branch, all its loads are under way at once.
// Launch: count / SCAN_TILE + 1 blocks. Sets the report's total.
template <class Item>
DEVICE void scan(const Scan& job, Item item) {
    __shared__ u32 warp_sums[WARPS], tile[SCAN_TILE + SCAN_TILE / 32], ticket;
    if (threadIdx.x == 0) ticket = u32(atomicAdd(job.tiles + gridDim.x, 1ull));
    __syncthreads();
    u32 number = ticket;
    // A warp reads and writes its items 32 at a time, but each lane sums a run of them.
    u32 warp = warp_index(), base = number * SCAN_TILE + warp * 32 * SCAN_ITEMS + lane_index();
    u32* across = tile + warp * 33 * SCAN_ITEMS + lane_index();
    u32* run = tile + threadIdx.x * SCAN_ITEMS + threadIdx.x * SCAN_ITEMS / 32;
    u32 values[SCAN_ITEMS] = {}, sum = 0;
    if (job.count) {
#pragma unroll
        for (u32 i = 0; i < SCAN_ITEMS; i++) values[i] = item(min(base + 32 * i, job.count - 1), base + 32 * i < job.count);
    }
#pragma unroll
    for (u32 i = 0; i < SCAN_ITEMS; i++) across[33 * i] = base + 32 * i < job.count ? values[i] : 0;
    __syncwarp();
#pragma unroll
    for (u32 i = 0; i < SCAN_ITEMS; i++) values[i] = sum, sum = add_saturating(sum, run[i]);
    u32 through = warp_running_sum_saturating(sum);
#pragma unroll
    for (u32 i = 0; i < SCAN_ITEMS; i++) run[i] = values[i] + through - sum;
    if (lane_index() == 31) warp_sums[warp] = through;
    __syncthreads();
    if (warp == 0) {
        u32 own = lane_index() < WARPS ? warp_sums[lane_index()] : 0;
        through = warp_running_sum_saturating(own);
        u32 before = look_back(job.tiles, number, __shfl_sync(ALL_LANES, through, 31));
        if (lane_index() < WARPS) warp_sums[lane_index()] = add_saturating(before, through - own);
        if (lane_index() == 31 && number == gridDim.x - 1) job.report->total = add_saturating(before, through);
    }
    __syncthreads();
#pragma unroll
    for (u32 i = 0; i < SCAN_ITEMS; i++)
        if (base + 32 * i <= job.count) job.sums[base + 32 * i] = warp_sums[warp] + across[33 * i];
}

// Stores a bit for each item, from within `item`.
DEVICE void store_item_bit(u32* bits, u32 index, bool exists, bool bit) { store_bit(bits, index, exists ? NONE : 0, bit); }

// In a piece's source: it lies in the call's constants, not in the column's text.
constexpr u32 FROM_CONSTANTS = 1u << 31;

struct Piece {
    u32 source, length;

    DEVICE static Piece between(u32 start, u32 end) { return {start, end - start}; }
};

// Lays out the pieces that `piece(index, exists)` describes, for `gather_copy`.
template <class Describe>
DEVICE void lay_out(const Scan& job, u32* sources, Describe describe) {
    scan(job, [&](u32 index, bool exists) {
        Piece piece = describe(index, exists);
        if (exists) sources[index] = piece.source;
        return piece.length;
    });
}

// For pieces that take branches or searches to find. A kernel of its own lists them, a thread each,
// and `gather_scan` then sums their lengths.
struct Ranges {
    u32 *sources, *lengths;
    u32 count;

    DEVICE void set(u32 index, Piece piece) const { sources[index] = piece.source, lengths[index] = piece.length; }
};
