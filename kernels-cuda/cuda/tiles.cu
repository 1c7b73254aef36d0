// contains, find, rfind and char_length on rows of up to a few hundred bytes, where search.cu spends
// most of its instructions on sharing out the work. A block marks the hits and the characters of a
// tile of rows in shared memory, a bit for each byte, and then a thread reads each row's bits.
#include "search.cuh"

// The marks of 64 KiB of text leave room for eight blocks a multiprocessor.
constexpr u32 TILE_WORDS = 2048;

struct Tiles {
    Needle needle;
    u32* results;    // CONTAINS: bits; otherwise a number for each row
    Report* report;  // its flag is set if some tile has too much text, and search.cu must do the work
    u32 rows;        // of a tile: a multiple of 32
};

// Writes every result, but as if nothing were found in a tile that overflows.
template <Mode MODE>
DEVICE void search_tile(const TextColumn& column, const Tiles& job) {
    __shared__ uint2 marks[TILE_WORDS + 1];
    u32 first = blockIdx.x * job.rows, last = min(first + job.rows, column.rows);
    u32 from = __ldg(column.offsets + first) / 32 * 32, words = (__ldg(column.offsets + last) - from) / 32 + 1;
    if (first + 32 * threadIdx.x < last) PREFETCH(column.offsets + first + 32 * threadIdx.x);
    bool fits = words <= TILE_WORDS;
    if (!fits && threadIdx.x == 0) job.report->flag = 1;
    NeedleFilter filter(job.needle);
    u32 found = MODE == LENGTH && fits;
    for (u32 word = threadIdx.x; fits && word < words; word += BLOCK) {
        Stretch stretch = Stretch::load(column.text, from + 32 * word);
        found |= marks[word].x = MODE == LENGTH ? 0 : filter.hits(stretch, column, from + 32 * word);
        if (MODE != CONTAINS) marks[word].y = stretch.is_ascii() ? ~0u : ~stretch.continuations();
    }
    bool is_open = __syncthreads_or(found);

    for (u32 row = first + threadIdx.x; row - lane_index() < last; row += BLOCK) {
        u32 at = 0, chars = 0;
        int left = 0, hit = -1;
        if (is_open && row < last) at = __ldg(column.offsets + row) - from, left = __ldg(column.offsets + row + 1) - from - at;
#pragma unroll 1
        for (const uint2* mark = marks + at / 32; left > 0 && (hit < 0 || MODE == LAST); mark++, left -= 32) {
            u32 hits = __funnelshift_r(mark[0].x, mark[1].x, at) & low_bits(max(left - int(job.needle.length) + 1, 0));
            u32 starts = MODE == CONTAINS ? 0 : __funnelshift_r(mark[0].y, mark[1].y, at) & low_bits(left);
            if (MODE != LENGTH && hits) hit = chars + __popc(starts & low_bits(MODE == LAST ? highest_bit(hits) : lowest_bit(hits)));
            chars += __popc(starts);
        }
        if (MODE == CONTAINS) store_bit(job.results, row, last, hit >= 0);
        else if (row < last) job.results[row] = MODE == LENGTH ? chars : hit;
    }
}

// Launch: a block a tile. The needle is not empty.
KERNEL tiles_contains(TextColumn column, Tiles job) { search_tile<CONTAINS>(column, job); }
KERNEL tiles_first(TextColumn column, Tiles job) { search_tile<FIRST>(column, job); }
KERNEL tiles_last(TextColumn column, Tiles job) { search_tile<LAST>(column, job); }
KERNEL tiles_length(TextColumn column, Tiles job) { search_tile<LENGTH>(column, job); }
