// Sorting a block's tile of rows by length, roughly, by a counting sort in shared memory.
#pragma once
#include "common.cuh"

// Four rows a thread let the warps even out, and fit in 7 KiB beside the table.
constexpr u32 MAX_TILE = 4 * BLOCK;

// Whether sorting would cost more than it saves, by a sample that is the same for every warp.
DEVICE bool are_rows_alike(const TextColumn& column) {
    u32 row = column.rows / 32 * lane_index();
    u32 steps = (__ldg(column.offsets + row + 1) - __ldg(column.offsets + row) + 15) / 16;
    u32 sum = __shfl_sync(ALL_LANES, warp_running_sum(steps), 31);
    // No row of the 32 is over 1.6 times their mean.
    return !__any_sync(ALL_LANES, steps * 20 > sum);
}

struct TileOrder {
    static constexpr u32 BUCKETS = 64;

    u16 places[MAX_TILE];  // the longest first
    u32 sizes[BUCKETS];

    // By steps of sixteen bytes: one bucket for each of the first sixteen, then eight a doubling.
    DEVICE static u32 bucket(u32 bytes) {
        u32 steps = (bytes + 15) / 16, scale = highest_bit(steps | 8) - 3;
        return BUCKETS - 1 - min(8 * scale + (steps >> scale), BUCKETS - 1);
    }

    // The whole block calls it, with a multiple of 32. It starts and ends with a barrier.
    template <class Length>
    DEVICE void sort(u32 count, Length length) {
        constexpr u32 EACH = MAX_TILE / BLOCK;
        u32 buckets[EACH], ranks[EACH];
#pragma unroll
        for (u32 i = 0; i < EACH; i++) buckets[i] = bucket(length(min(threadIdx.x + i * BLOCK, count - 1)));
        if (threadIdx.x < BUCKETS) sizes[threadIdx.x] = 0;
        __syncthreads();
#pragma unroll
        for (u32 i = 0; i < EACH; i++) ranks[i] = threadIdx.x + i * BLOCK < count ? atomicAdd(sizes + buckets[i], 1u) : 0;
        __syncthreads();
        u32 even = sizes[2 * lane_index()], both = even + sizes[2 * lane_index() + 1];
        u32 starts = (warp_running_sum(both) - both) * 0x10001 + (even << 16);
#pragma unroll
        for (u32 i = 0; i < EACH; i++) {
            u32 start = __shfl_sync(ALL_LANES, starts, buckets[i] / 2) >> buckets[i] % 2 * 16 & 0xFFFF;
            if (threadIdx.x + i * BLOCK < count) places[start + ranks[i]] = threadIdx.x + i * BLOCK;
        }
        __syncthreads();
    }
};
