// Replacing or splitting at every occurrence of a short needle that cannot overlap itself.
//
// All such occurrences count, and all change the length alike. So the marks of `occurrences_mark`
// and their running sums say where each byte goes, with no list of matches or of pieces.
#include "ranked.cuh"

// The input bytes of one warp of `substitute_copy`, a word of marks for each lane; and of each
// step of a lane, which is one load.
constexpr u32 STRETCH = 1024, STEP = 8;
// The spacing of `substitute_items`' index, which leaves a short search among the rows between.
constexpr u32 INDEXED_BYTES = 4096;

struct Substitution {
    Ranked hits;
    const u8* replacement;
    u32 removed, added;  // for each hit; `removed` is at most 32

    // Where the byte at `at` goes, if no occurrence spans that place.
    DEVICE u32 moved(u32 at, u32 hits_before) const { return at + hits_before * (added - removed); }

    // A bit for each byte from `at` on that an earlier occurrence covers.
    DEVICE u32 overhang(u32 at) const {
        u64 recent = __funnelshift_r(at >= 32 ? __ldg(hits.bits + at / 32 - 1) : 0, __ldg(hits.bits + at / 32), at);
        return u32(covered(recent) >> 32);
    }

    // Subtracting a bit from itself, shifted, fills those between the two.
    DEVICE u64 covered(u64 starts) const { return (starts << removed) - starts; }

    // Where what is made of the bytes from `at` on begins.
    DEVICE u32 target(u32 at) const { return moved(at, hits.before(at)) + __popc(overhang(at)); }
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

// Writes what is made of the `count` bytes at `at` to `staged`, whose first byte is output `origin`.
DEVICE void stage(const Substitution& job, u32 at, u32 count, uint2 bytes, u8* staged, u32 origin) {
    u32 hits = __ldg(job.hits.bits + at / 32) >> at % 32 & low_bits(STEP);
    u32 kept = ~(job.overhang(at) | u32(job.covered(hits))) & low_bits(count);
    u8 *first = staged + (job.target(at) - origin), *to = first;
#pragma unroll
    for (u32 i = 0; i < STEP; i++) {
        if (hits >> i & 1) to += job.added;
        if (kept >> i & 1) *to++ = (i < 4 ? bytes.x : bytes.y) >> i % 4 * 8;
    }
    for (u32 open = job.added ? hits : 0, passed = 0; open; open &= open - 1, passed += job.added) {
        u8* gap = first + passed + __popc(kept & ~open & (open - 1));
#pragma unroll 1
        for (u32 i = 0; i < job.added; i++) gap[i] = __ldg(job.replacement + i);
    }
}

// Writes the text and its padding. Launch: a warp for each STRETCH up to the text's end, inclusive,
// and `room` shared bytes a warp: a multiple of 16, and 16 more than a stretch can grow to.
KERNEL substitute_copy(TextColumn column, Substitution job, u32 room, u8* out) {
    DYNAMIC_SHARED(shared);
    constexpr u32 STEPS = STRETCH / 32 / STEP;
    u32 from = thread_index() / 32 * STRETCH, to = min(from + STRETCH, column.bytes);
    if (from > column.bytes) return;
    uint2 bytes[STEPS];
#pragma unroll
    for (u32 i = 0; i < STEPS; i++) bytes[i] = __ldg((const uint2*)column.text + min(from / STEP + 32 * i + lane_index(), to / STEP));
    u32 start = job.target(from), end = job.target(to), origin = start / 16 * 16;
    u8* staged = (u8*)shared + warp_index() * room;
#pragma unroll
    for (u32 i = 0; i < STEPS; i++) {
        u32 at = from + (32 * i + lane_index()) * STEP;
        if (at < to) stage(job, at, min(to - at, STEP), bytes[i], staged, origin);
    }
    __syncwarp();
    // The sixteen bytes at either end are shared with other warps.
    u32 whole_start = min((start + 15) / 16 * 16, end), whole_end = max(end / 16 * 16, whole_start);
    for (u32 at = whole_start + 16 * lane_index(); at < whole_end; at += 16 * 32)
        *(uint4*)(out + at) = *(const uint4*)(staged + (at - origin));
    u32 at = lane_index() < 16 ? start + lane_index() : whole_end + lane_index() - 16;
    if (at < (lane_index() < 16 ? whole_start : end)) out[at] = staged[at - origin];
    if (from + STRETCH > column.bytes)
        for (at = end + lane_index(); at < padded(end); at += 32) out[at] = 0;
}

// Calls `visit(row, new offset, hits before it)` for each offset, with the loads of several under way.
// Launch: a thread for OFFSETS.
template <class Visit>
DEVICE void for_each_offset(const TextColumn& column, const Substitution& job, Visit visit) {
    u32 first = blockIdx.x * BLOCK * OFFSETS + threadIdx.x, offsets[OFFSETS], hits[OFFSETS];
#pragma unroll
    for (u32 i = 0; i < OFFSETS; i++) {
        offsets[i] = __ldg(column.offsets + min(first + i * BLOCK, column.rows));
        hits[i] = job.hits.before(offsets[i]);
    }
#pragma unroll
    for (u32 i = 0; i < OFFSETS; i++)
        if (first + i * BLOCK <= column.rows) visit(first + i * BLOCK, job.moved(offsets[i], hits[i]), hits[i]);
}

KERNEL substitute_offsets(TextColumn column, Substitution job, u32* offsets) {
    for_each_offset(column, job, [&](u32 row, u32 offset, u32) { offsets[row] = offset; });
}

// A split has an item for each valid row and each hit. Null rows are empty here.
struct Lists {
    Ranked valid;  // null if all rows are
    u32 *offsets, *item_offsets;

    DEVICE u32 valid_before(u32 row) const {
        return !valid.bits ? row : row ? valid.before(row - 1) + bit_at(valid.bits, row - 1) : 0;
    }
};

// Writes each list's offset, and that of its first item.
KERNEL substitute_lists(TextColumn column, Substitution job, Lists lists) {
    for_each_offset(column, job, [&](u32 row, u32 offset, u32 hits) {
        u32 item = lists.offsets[row] = hits + lists.valid_before(row);
        if (row == column.rows || is_valid(column.validity, row)) lists.item_offsets[item] = offset;
    });
}

// Writes the offset of the item after each hit. `index` has the row at every INDEXED_BYTES, and one
// more. Launch: a thread for 32 bytes.
KERNEL substitute_items(TextColumn column, Substitution job, Lists lists, const u32* index) {
    u32 start = thread_index() * 32, hits = start < column.bytes ? __ldg(job.hits.bits + thread_index()) : 0;
    if (!hits) return;
    u32 last = __ldg(index + start / INDEXED_BYTES + 1), match = __ldg(job.hits.ranks + thread_index());
    u32 row = last_value_at_most(column.offsets, __ldg(index + start / INDEXED_BYTES), last, start);
    for (; hits; hits &= hits - 1, match++) {
        u32 at = start + lowest_bit(hits);
        // Only a run of empty rows takes more steps than this.
        for (u32 steps = 0; __ldg(column.offsets + row + 1) <= at; steps++)
            row = steps < 32 ? row + 1 : last_value_at_most(column.offsets, row, last, at);
        lists.item_offsets[match + lists.valid_before(row) + 1] = job.moved(at, match);
    }
}
