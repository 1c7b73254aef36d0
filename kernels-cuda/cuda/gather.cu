// Copying pieces of text end to end, balanced by the bytes written: a thread makes sixteen.
#include "scan.cuh"

// The bytes that one warp writes.
constexpr u32 SEGMENT = 512;

struct Pieces {
    const u32* sources;
    const u32* targets;  // count + 1, ascending
    u32 count, bytes;
};

// The running sums of plain numbers.
KERNEL gather_scan(Scan job, const u32* values) {
    scan(job, [=](u32 index, bool exists) { return exists ? __ldg(values + index) : 0; });
}

// Finds the piece that holds the first byte of each segment. Launch: a thread for each of them.
KERNEL gather_index(Pieces pieces, u32* index, u32 segments) {
    if (thread_index() < segments)
        index[thread_index()] = last_value_at_most(pieces.targets, 0, pieces.count, thread_index() * SEGMENT);
}

// Writes padded(pieces.bytes) bytes. Launch: a thread for sixteen; `index` reaches a segment further.
KERNEL gather_copy(Pieces pieces, const u32* index, const u8* text, const u8* constants, u8* out) {
    u32 start = thread_index() * 16;
    if (start >= padded(pieces.bytes)) return;
    u32 last = __ldg(index + start / SEGMENT + 1), piece = __ldg(index + start / SEGMENT);
    int wanted = min(int(pieces.bytes - start), 16), done = 0;
    if (wanted > 0) piece = last_value_at_most(pieces.targets, piece, last, start);
    int piece_start = __ldg(pieces.targets + piece) - start;

    Words result = {};
    while (done < wanted) {
        int piece_end = __ldg(pieces.targets + piece + 1) - start;
        if (piece_end == piece_start) {
            // There may be any number of empty pieces, but mostly there is one.
            bool more = int(__ldg(pieces.targets + piece + 2) - start) == piece_start;
            piece = more ? last_value_at_most(pieces.targets, piece, last, start + done) : piece + 1;
            continue;
        }
        // Read as if the piece filled all sixteen bytes, but only the words that it has.
        u32 source = __ldg(pieces.sources + piece);
        int at = int(source & ~FROM_CONSTANTS) - piece_start, shift = at & 3;
        const u32* from = (const u32*)(source & FROM_CONSTANTS ? constants : text) + (at >> 2);
        u32 words[5];
#pragma unroll
        for (int i = 0; i < 5; i++)
            words[i] = 4 * i + 4 > done + shift && 4 * i < piece_end + shift ? __ldg(from + i) : 0;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            u32 kept = low_bytes(done - 4 * i);
            result.w[i] = (result.w[i] & kept) | (__funnelshift_r(words[i], words[i + 1], shift * 8) & ~kept);
        }
        done = piece_start = piece_end;
        piece++;
    }
    if (wanted < 16) {
#pragma unroll
        for (int i = 0; i < 4; i++) result.w[i] &= low_bytes(wanted - 4 * i);
    }
    store_aligned(out + start, result);
}
