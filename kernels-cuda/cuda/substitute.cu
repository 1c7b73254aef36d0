// Replacing or splitting straight from marks, as at a short needle that cannot overlap itself.
//
// All such occurrences count, and all change the length alike. So the marks of `occurrences_mark`
// and their running sums say where each byte goes, with no list of matches or of pieces. The matches
// of runs.cu go the same way, with a second set of marks for the bytes that they cover.
#include "ranked.cuh"

// The input bytes of one warp of `substitute_copy`, a word of marks for each lane; and of each
// step of a lane, which is one load.
constexpr u32 STRETCH = 1024, STEP = 8;
// A block of `substitute_items` takes a share of a line on which bytes and rows are laid, as in
// search.cu. It then has at most a word of marks for each thread.
constexpr u32 SHARE = 32 * (BLOCK - 2), ROW_WORK = 4;

struct Substitution {
    Ranked hits;
    Ranked runs;  // null for a needle; otherwise `removed` is 0
    const u8* replacement;
    u32 removed, added;  // for each hit; at most 32, and under 256

    // Where the byte at `at` goes, if no occurrence spans that place.
    DEVICE u32 moved(u32 at, u32 hits_before) const { return at + hits_before * (added - removed) - (runs.bits ? runs.before(at) : 0); }

    // Subtracting a bit from itself, shifted, fills those between the two.
    DEVICE u64 covered(u64 starts) const { return (starts << removed) - starts; }

    // A bit for each byte of this word of the marks that an occurrence in the word before covers.
    DEVICE u32 overhang(u32 word) const { return word ? u32(covered(__ldg(hits.bits + word - 1)) >> 32) : 0; }
};

// Clears the hits that run past a row's end, and sets `flag` if a null row holds bytes.
// Launch: a thread a row.
KERNEL substitute_clip(TextColumn column, u32* hits, u32 length, Flag flag) {
    u32 row = thread_index();
    if (row >= column.rows) return;
    u32 start = __ldg(column.offsets + row), end = __ldg(column.offsets + row + 1);
    if (start < end && !is_valid(column.validity, row)) flag.set();
    for (u32 at = end - min(length - 1, end - start); at < end; at = (at | 31) + 1) {
        u32 crossing = hits[at / 32] & low_bits(end - at) << at % 32;
        if (crossing) atomicAnd(hits + at / 32, ~crossing);
    }
}

// What becomes of 32 bytes of input.
struct Fate {
    u32 hits, kept;
    u32 place;  // the shared address of its first byte of output

    DEVICE Fate of_lane(u32 lane) const {
        return {__shfl_sync(ALL_LANES, hits, lane), __shfl_sync(ALL_LANES, kept, lane), __shfl_sync(ALL_LANES, place, lane)};
    }

    // Writes those that are kept of the STEP `bytes` after the first `skipped`.
    DEVICE void stage_kept(u32 added, u32 skipped, uint2 bytes) const {
        u32 to = place + __popc(kept & low_bits(skipped)) + added * __popc(hits & low_bits(skipped));
#pragma unroll
        for (u32 i = 0; i < STEP; i += 4) {
            // For each of four bytes, how many it becomes.
            u32 sizes = spread_bits(kept >> skipped >> i) + added * spread_bits(hits >> skipped >> i);
#pragma unroll
            for (u32 k = 0; k < 4; k++)
                STORE_SHARED_BYTE_IF(kept >> skipped & 1 << (i + k), __dp4a(sizes, 0x00010101u >> 8 * (3 - k), to), (i ? bytes.y : bytes.x) >> 8 * k);
            to = __dp4a(sizes, 0x01010101u, to);
        }
    }

    DEVICE void stage_replacements(const Substitution& job) const {
        u32 head = __ldg((const u32*)job.replacement);
        for (u32 open = job.added ? hits : 0, from = place; open; open &= open - 1, from += job.added) {
            u32 gap = from + __popc(kept & ~open & (open - 1));
#pragma unroll
            for (u32 i = 0; i < 4; i++) STORE_SHARED_BYTE_IF(i < job.added, gap + i, head >> 8 * i);
#pragma unroll 1
            for (u32 i = 4; i < job.added; i++) STORE_SHARED_BYTE_IF(true, gap + i, __ldg(job.replacement + i));
        }
    }
};

// Writes the text and its padding. Launch: a warp for each STRETCH up to the text's end, inclusive,
// and `room` shared bytes a warp: a multiple of 16, and 16 more than a stretch can grow to.
EAGER_KERNEL substitute_copy(TextColumn column, Substitution job, u32 room, u8* out) {
    DYNAMIC_SHARED(shared);
    constexpr u32 STEPS = STRETCH / 32 / STEP;
    u32 from = thread_index() / 32 * STRETCH, to = min(from + STRETCH, column.bytes);
    if (from > column.bytes) return;
    // From one address, so that all are loaded at once.
    const uint2* steps = (const uint2*)column.text + from / STEP + lane_index();
    uint2 bytes[STEPS] = {};
#pragma unroll
    for (u32 i = 0; i < STEPS; i++)
        if ((32 * i + lane_index()) * STEP < to - from) bytes[i] = __ldg(steps + 32 * i);
    u32 own = min(from + 32 * lane_index(), to);
    u32 hits = own < to ? __ldg(job.hits.bits + own / 32) : 0, overhang = job.overhang(own / 32);
    u32 covered = job.runs.bits ? __ldg(job.runs.bits + own / 32) : overhang | u32(job.covered(hits));
    u32 kept = ~covered & low_bits(to - own), size = __popc(kept) + job.added * __popc(hits);
    u32 start = job.moved(from, __ldg(job.hits.ranks + from / 32)) + __popc(__shfl_sync(ALL_LANES, overhang, 0));
    u32 through = warp_running_sum(size), end = start + __shfl_sync(ALL_LANES, through, 31), origin = start / 16 * 16;
    u8* staged = (u8*)shared + warp_index() * room;
    Fate fate = {hits, kept, SHARED_ADDRESS(staged) + start - origin + through - size};
    // Neighbouring lanes take neighbouring steps, so that their stores mostly go to different banks.
#pragma unroll
    for (u32 i = 0; i < STEPS; i++)
        fate.of_lane((32 * i + lane_index()) * STEP / 32).stage_kept(job.added, lane_index() * STEP % 32, bytes[i]);
    fate.stage_replacements(job);
    __syncwarp();
    // The sixteen bytes at either end are shared with other warps.
    u32 whole_start = min((start + 15) / 16 * 16, end), whole_end = max(end / 16 * 16, whole_start);
#pragma unroll 1
    for (u32 at = whole_start + 16 * lane_index(); at < whole_end; at += 16 * 32)
        *(uint4*)(out + at) = *(const uint4*)(staged + (at - origin));
    u32 at = lane_index() < 16 ? start + lane_index() : whole_end + lane_index() - 16;
    if (at < (lane_index() < 16 ? whole_start : end)) out[at] = staged[at - origin];
    if (from + STRETCH <= column.bytes) return;
#pragma unroll 1
    for (at = end + lane_index(); at < padded(end); at += 32) out[at] = 0;
}

// Launch: a thread for OFFSETS.
KERNEL substitute_offsets(TextColumn column, Substitution job, u32* offsets) {
    u32 first = blockIdx.x * BLOCK * OFFSETS + threadIdx.x, moved[OFFSETS];
#pragma unroll
    for (u32 i = 0; i < OFFSETS; i++) {
        u32 offset = __ldg(column.offsets + min(first + i * BLOCK, column.rows));
        moved[i] = job.moved(offset, job.hits.before(offset));
    }
#pragma unroll
    for (u32 i = 0; i < OFFSETS; i++)
        if (first + i * BLOCK <= column.rows) offsets[first + i * BLOCK] = moved[i];
}

// A split has an item for each valid row and each hit. Null rows are empty here.
struct Lists {
    Ranked valid;  // null if all rows are
    u32 *offsets, *item_offsets;

    DEVICE u32 valid_before(u32 row) const {
        return !valid.bits ? row : row ? valid.before(row - 1) + bit_at(valid.bits, row - 1) : 0;
    }
};

// Writes the row and the byte at which each of `count` shares starts. Launch: a thread a share.
KERNEL substitute_shares(TextColumn column, uint2* shares, u32 count) {
    u32 place = thread_index() * SHARE;
    if (thread_index() >= count) return;
    u32 row = last_at_most(0, column.rows, place, [&](u32 other) { return __ldg(column.offsets + other) + other * ROW_WORK; });
    shares[thread_index()] = make_uint2(row, min(place - row * ROW_WORK, __ldg(column.offsets + min(row + 1, column.rows))));
}

// Writes the offsets of the lists, and of the item at each row's start and after each hit. The two
// kinds of item alternate, and memory takes them much faster from one block than from two kernels.
// Launch: a block a share; `shares` has one more.
KERNEL substitute_items(TextColumn column, Substitution job, Lists lists, const uint2* shares) {
    __shared__ u32 starts[SHARE / ROW_WORK + 1];
    uint2 from = __ldg(shares + blockIdx.x), to = __ldg(shares + blockIdx.x + 1);
    u32 word = from.y / 32 + threadIdx.x, last = to.x - from.x, hits = 0, match = 0;
    if (32 * word < to.y) {
        u32 all = __ldg(job.hits.bits + word) & low_bits(to.y - 32 * word), earlier = all & low_bits(from.y - min(32 * word, from.y));
        hits = all ^ earlier, match = __ldg(job.hits.ranks + word) + __popc(earlier);
    }
    for (u32 place = threadIdx.x; place <= last; place += BLOCK) {
        u32 row = from.x + place, offset = starts[place] = __ldg(column.offsets + row);
        // The share before has started that row.
        if (place == 0 && blockIdx.x > 0) continue;
        u32 before = job.hits.before(offset), item = lists.offsets[row] = before + lists.valid_before(row);
        if (row == column.rows || is_valid(column.validity, row)) lists.item_offsets[item] = job.moved(offset, before);
    }
    __syncthreads();
    if (!hits) return;
    u32 place = last_at_most(0, last, 32 * word + lowest_bit(hits), [&](u32 other) { return starts[other]; });
    for (; hits; hits &= hits - 1, match++) {
        u32 at = 32 * word + lowest_bit(hits);
        while (place < last && starts[place + 1] <= at) place++;
        lists.item_offsets[match + lists.valid_before(from.x + place) + 1] = job.moved(at, match);
    }
}

// The offsets of the matches of a class, once the text between them is gone: that is what
// `job.runs` covers here. Launch: a thread for each 32 bytes up to the text's end, inclusive.
KERNEL substitute_matches(TextColumn column, Substitution job, u32* item_offsets) {
    u32 word = thread_index(), at = 32 * word;
    if (at > column.bytes) return;
    u32 item = __ldg(job.hits.ranks + word), before = at - __ldg(job.runs.ranks + word), kept = ~__ldg(job.runs.bits + word);
    u32 starts = __ldg(job.hits.bits + word) | (column.bytes - at < 32 ? 1u << (column.bytes - at) : 0);
    for (; starts; starts &= starts - 1) item_offsets[item++] = before + __popc(kept & low_bits(lowest_bit(starts)));
}
