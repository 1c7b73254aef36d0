// Copying pieces of text end to end, balanced by the bytes written: a load-balancing search (Baxter,
// moderngpu). An index gives each stretch of the output its first piece.
#include "scan.cuh"

// A warp writes a stretch, in units of sixteen bytes. In a long one each lane takes several, so that
// their loads overlap. Short ones give the card more warps, where short pieces make a small result.
constexpr u32 LONG_STRETCH = 2048, SHORT_STRETCH = 512;
// A stretch with more pieces than this has mostly empty ones, of which there may be any number.
constexpr u32 MAX_LISTED = 2 * LONG_STRETCH;

struct Pieces {
    const u32* sources;
    const u32* targets;  // count + 1, ascending
    u32 count, bytes;
};

// The running sums of plain numbers.
KERNEL gather_scan(Scan job, const u32* values) {
    scan(job, [=](u32 index, bool) { return __ldg(values + index); });
}

// For each stretch, the last piece that starts no later. Launch: a thread an entry.
KERNEL gather_index(Pieces pieces, u32 stretch, u32* index, u32 entries) {
    if (thread_index() >= entries) return;
    u32 low = 0, high = pieces.count, start = thread_index() * stretch;
    // Each load waits for the one before, so three at a time take half as long as a binary search.
    while (low < high) {
        u32 step = (high - low + 3) / 4, passed = 0;
#pragma unroll
        for (u32 i = 1; i < 4; i++) passed += (low + i * step <= high) & (__ldg(pieces.targets + min(low + i * step, high)) <= start);
        low += passed * step;
        if (passed < 3) high = min(high, low + step - 1);
    }
    index[thread_index()] = low;
}

// The offsets of rows that have `stride` pieces for each of their units: one a row, or as many as
// `units` says. Writes `count`. Launch: a thread an offset.
KERNEL gather_offsets(const u32* targets, const u32* units, u32 stride, u32 count, u32* offsets) {
    u32 row = thread_index();
    if (row < count) offsets[row] = __ldg(targets + (units ? __ldg(units + row) : row) * stride);
}

struct Gather {
    Pieces pieces;
    const u8 *text, *constants;
    u8* out;
};

// The whole warp calls each method, for the stretch at `start`. `first` is the piece at that place.
template <u32 STRETCH>
struct Copier : Gather {
    static constexpr u32 UNITS = STRETCH / 16, UNITS_PER_LANE = UNITS / 32;

    DEVICE u32 target(u32 piece) const { return __ldg(pieces.targets + piece); }
    // What to add to a position in the piece to get that of its source.
    DEVICE u32 shift(u32 piece) const { return __ldg(pieces.sources + piece) - target(piece); }
    DEVICE const u8* base(u32 source) const { return source & FROM_CONSTANTS ? constants - FROM_CONSTANTS : text; }
    DEVICE u32 byte(u32 source) const { return __ldg(base(source) + source); }

    // A stretch that lies within one piece.
    DEVICE void copy_whole(u32 start, u32 piece) const {
        u32 at = start + 16 * lane_index(), source = at + shift(piece);
        Words loaded[UNITS_PER_LANE];
#pragma unroll
        for (u32 i = 0; i < UNITS_PER_LANE; i++) loaded[i] = load_unaligned(base(source), source + 512 * i);
#pragma unroll
        for (u32 i = 0; i < UNITS_PER_LANE; i++) store_aligned(out + at + 512 * i, loaded[i]);
    }

    // ORs the bytes from `source` on into the bytes `from..to` of a unit.
    DEVICE void add_head(u32* unit, u32 source, int from, int to) const {
        const u8* first = base(source) + source / 16 * 16;
        // What lies before `source` is not wanted, and may not exist.
        Words bytes = shifted(load_aligned(first), load_aligned(first + (int(source % 16) < from ? 0 : 16)), source - from);
#pragma unroll
        for (int i = 0; i < 4; i++) atomicOr(unit + i, bytes.w[i] & low_bytes(to - 4 * i) & ~low_bytes(from - 4 * i));
    }

    // For each of this lane's units, the shift and the end of the piece that covers its first byte.
    // `listed` has room for one a unit.
    DEVICE void find_covers(u32 start, u32 first, u32 end_piece, uint2* listed, uint2 (&covers)[UNITS_PER_LANE]) const {
#pragma unroll
        for (u32 i = 0; i < UNITS; i += 32) listed[i + lane_index()] = {};
        __syncwarp();
        // Each piece is listed at the first unit that it covers, with the loads of four under way.
        for (u32 next = first + lane_index(); next < end_piece; next += 4 * 32) {
            u32 froms[4], ends[4], sources[4];
#pragma unroll
            for (u32 i = 0; i < 4; i++) {
                u32 piece = min(next + 32 * i, end_piece - 1);
                froms[i] = target(piece), ends[i] = target(piece + 1), sources[i] = __ldg(pieces.sources + piece);
            }
#pragma unroll
            for (u32 i = 0; i < 4; i++) {
                u32 unit = (max(froms[i], start) - start + 15) / 16;
                if (next + 32 * i < end_piece && unit < UNITS && start + 16 * unit < ends[i]) listed[unit] = make_uint2(sources[i] - froms[i], ends[i]);
            }
        }
        __syncwarp();
        u32 latest = 0;
#pragma unroll
        for (u32 i = 0; i < UNITS_PER_LANE; i++) {
            u32 lanes = __ballot_sync(ALL_LANES, listed[32 * i + lane_index()].y != 0), up_to_own = lanes & low_bits(lane_index() + 1);
            covers[i] = listed[up_to_own ? 32 * i + highest_bit(up_to_own) : latest];
            if (lanes) latest = 32 * i + highest_bit(lanes);
        }
        __syncwarp();
    }

    // A unit is made of the piece that covers its first byte, and the heads of those that start
    // inside it. A lane for each unit stages the first, which brings most of the text into the
    // cache, and then a lane for each piece adds its head. Also writes the padding.
    DEVICE void copy_listed(u32 start, u32 first, u32 end_piece) const {
        __shared__ uint4 all_staged[WARPS][UNITS];
        uint4* staged = all_staged[warp_index()];
        uint2 covers[UNITS_PER_LANE];
        find_covers(start, first, end_piece, (uint2*)staged, covers);
        u32 counts[UNITS_PER_LANE], sources[UNITS_PER_LANE];
#pragma unroll
        for (u32 i = 0; i < UNITS_PER_LANE; i++) {
            u32 at = start + 16 * (32 * i + lane_index());
            counts[i] = min(covers[i].y - min(at, covers[i].y), 16u), sources[i] = counts[i] ? at + covers[i].x : 0;
        }
#pragma unroll
        for (u32 i = 0; i < UNITS_PER_LANE; i++) {
            Words bytes = load_unaligned(base(sources[i]), sources[i]);
#pragma unroll
            for (int k = 0; k < 4; k++) bytes.w[k] &= low_bytes(int(counts[i]) - 4 * k);
            store_aligned((u8*)(staged + 32 * i + lane_index()), bytes);
        }
        __syncwarp();
        for (u32 piece = first + 1 + lane_index(); piece < end_piece; piece += 32) {
            u32 from = target(piece), end = target(piece + 1), source = __ldg(pieces.sources + piece);
            if (from % 16 && from < end) add_head((u32*)(staged + (from - start) / 16), source, from % 16, min(end - from / 16 * 16, 16u));
        }
        __syncwarp();
#pragma unroll
        for (u32 i = 0; i < UNITS; i += 32) {
            u32 at = start + 16 * (i + lane_index());
            if (at < padded(pieces.bytes)) *(uint4*)(out + at) = staged[i + lane_index()];
        }
    }

    // Each lane searches for the pieces of its bytes. Also writes the padding.
    DEVICE void copy_searching(u32 start, u32 piece, u32 last) const {
        u32 from = start + STRETCH / 32 * lane_index();
#pragma unroll 1
        for (u32 at = from; at < min(from + STRETCH / 32, padded(pieces.bytes)); at++) {
            if (at < pieces.bytes && target(piece + 1) <= at) piece = last_value_at_most(pieces.targets, piece, last, at);
            out[at] = at < pieces.bytes ? byte(at + shift(piece)) : 0;
        }
    }

    DEVICE void copy(const u32* index) const {
        u32 stretch = thread_index() / 32, start = stretch * STRETCH;
        if (start >= padded(pieces.bytes)) return;
        u32 first = __ldg(index + stretch), last = __ldg(index + stretch + 1);
        if (first == last && first < pieces.count) copy_whole(start, first);
        else if (last - first > MAX_LISTED) copy_searching(start, first, last);
        else copy_listed(start, first, min(last + 1, pieces.count));
    }
};

// These two write padded(pieces.bytes) bytes. Launch: a warp a stretch; `index` reaches one further.
EAGER_KERNEL gather_copy_long(Gather gather, const u32* index) { Copier<LONG_STRETCH>{gather}.copy(index); }
KERNEL gather_copy_short(Gather gather, const u32* index) { Copier<SHORT_STRETCH>{gather}.copy(index); }
