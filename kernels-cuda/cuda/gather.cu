// Copying pieces of text end to end, balanced by the bytes written: a load-balancing search (Baxter,
// moderngpu). An index gives each segment of the output its first piece.
#include "scan.cuh"

// A warp writes a segment at a time, sixteen bytes a lane. It takes several, so that inside a long
// piece their loads overlap.
constexpr u32 SEGMENT = 512, SEGMENTS = 4;
// A segment with more pieces than this has mostly empty ones, of which there may be any number.
constexpr u32 MAX_LISTED = 2 * SEGMENT;

struct Pieces {
    const u32* sources;
    const u32* targets;  // count + 1, ascending
    u32 count, bytes;
};

// The running sums of plain numbers.
KERNEL gather_scan(Scan job, const u32* values) {
    scan(job, [=](u32 index, bool) { return __ldg(values + index); });
}

// For every `spacing` bytes, the last of `starts[0..=count]` that is not past that place.
// Launch: a thread an entry.
KERNEL gather_index(const u32* starts, u32 count, u32 spacing, u32* index, u32 entries) {
    if (thread_index() < entries) index[thread_index()] = last_value_at_most(starts, 0, count, thread_index() * spacing);
}

// The offsets of rows that have `stride` pieces for each of their units: one a row, or as many as
// `units` says. Writes `count`. Launch: a thread an offset.
KERNEL gather_offsets(const u32* targets, const u32* units, u32 stride, u32 count, u32* offsets) {
    u32 row = thread_index();
    if (row < count) offsets[row] = __ldg(targets + (units ? __ldg(units + row) : row) * stride);
}

// The whole warp calls each method, for the segment at `start` and its pieces `first..=last`.
struct Gather {
    Pieces pieces;
    const u8 *text, *constants;
    u8* out;

    DEVICE u32 target(u32 piece) const { return __ldg(pieces.targets + piece); }
    // What to add to a position in the piece to get that of its source.
    DEVICE u32 shift(u32 piece) const { return __ldg(pieces.sources + piece) - target(piece); }
    DEVICE const u8* base(u32 source) const { return source & FROM_CONSTANTS ? constants - FROM_CONSTANTS : text; }
    DEVICE u32 byte(u32 source) const { return __ldg(base(source) + source); }

    // COUNT segments that lie within one piece.
    template <u32 COUNT>
    DEVICE void copy_whole(u32 start, u32 piece) const {
        u32 at = start + 16 * lane_index(), source = at + shift(piece);
        Words loaded[COUNT];
#pragma unroll
        for (u32 i = 0; i < COUNT; i++) loaded[i] = load_unaligned(base(source), source + i * SEGMENT);
#pragma unroll
        for (u32 i = 0; i < COUNT; i++) store_aligned(out + at + i * SEGMENT, loaded[i]);
    }

    // Lists the shift of each piece that is not empty, and marks where it starts. A byte then
    // finds its piece by counting marks, so that every lane takes the same steps.
    DEVICE void copy_listed(u32 start, u32 first, u32 last) const {
        __shared__ u32 all_marks[WARPS][32], all_shifts[WARPS][SEGMENT];
        u32 *marks = all_marks[warp_index()], *shifts = all_shifts[warp_index()], listed = 0;
        marks[lane_index()] = 0;
        __syncwarp();
        for (u32 next = first + lane_index(); next - lane_index() <= last; next += 32) {
            u32 piece = min(next, last), at = max(target(piece), start) - start, own_shift = shift(piece);
            bool counts = (target(piece) < target(piece + 1)) & (next <= last) & (at < SEGMENT);
            u32 lanes = __ballot_sync(ALL_LANES, counts);
            if (counts) {
                shifts[listed + __popc(lanes & low_bits(lane_index()))] = own_shift;
                atomicOr(marks + at / 32, 1u << at % 32);
            }
            listed += __popc(lanes);
        }
        __syncwarp();
        u32 own_marks = marks[lane_index()], own_before = warp_running_sum(__popc(own_marks)) - __popc(own_marks);
        u32 words[4];
#pragma unroll
        for (u32 i = 0; i < 4; i++) {
            u32 holder = 4 * i + lane_index() / 8, place = lane_index() % 8 * 4;
            u32 bits = __shfl_sync(ALL_LANES, own_marks, holder);
            const u32* own_shift = shifts + __shfl_sync(ALL_LANES, own_before, holder) + __popc(bits & low_bits(place)) - 1;
            u32 at = min(start + 128 * i + 4 * lane_index(), pieces.bytes - 1);
            words[i] = 0;
#pragma unroll
            for (u32 k = 0; k < 4; k++) {
                own_shift += bits >> place >> k & 1;
                words[i] |= byte(at + k + *own_shift) << 8 * k;
            }
        }
#pragma unroll
        for (u32 i = 0; i < 4; i++) {
            u32 at = start + 128 * i + 4 * lane_index();
            if (at < padded(pieces.bytes)) *(u32*)(out + at) = words[i] & low_bytes(min(int(pieces.bytes - at), 4));
        }
        __syncwarp();
    }

    // Each lane searches for the pieces of its sixteen bytes. Also writes the padding.
    DEVICE void copy_searching(u32 start, u32 piece, u32 last) const {
        u32 from = start + 16 * lane_index();
#pragma unroll 1
        for (u32 at = from; at < min(from + 16, padded(pieces.bytes)); at++) {
            if (at < pieces.bytes && target(piece + 1) <= at) piece = last_value_at_most(pieces.targets, piece, last, at);
            out[at] = at < pieces.bytes ? byte(at + shift(piece)) : 0;
        }
    }
};

// Writes padded(pieces.bytes) bytes. Launch: a warp for SEGMENTS; `index` reaches a segment further.
KERNEL gather_copy(Gather gather, const u32* index) {
    u32 segment = thread_index() / 32 * SEGMENTS, size = padded(gather.pieces.bytes);
    if (segment * SEGMENT >= size) return;
    u32 own = __ldg(index + min(segment + min(lane_index(), SEGMENTS), (size + SEGMENT - 1) / SEGMENT));
    u32 first = __shfl_sync(ALL_LANES, own, 0), count = gather.pieces.count;
    if (first == __shfl_sync(ALL_LANES, own, SEGMENTS) && first < count)
        return gather.copy_whole<SEGMENTS>(segment * SEGMENT, first);
#pragma unroll 1
    for (u32 i = 0, start = segment * SEGMENT; i < SEGMENTS && start < size; i++, start += SEGMENT) {
        u32 last = __shfl_sync(ALL_LANES, own, i + 1);
        if (first == count || last - first > MAX_LISTED) gather.copy_searching(start, first, last);
        else if (first == last) gather.copy_whole<1>(start, first);
        else gather.copy_listed(start, first, min(last, count - 1));
        first = last;
    }
}
