// Running a sequential scanner over every row: a thread for a short row, many for a long one.
//
// This is speculative matching (Luchaup, Smith, Estan and Jha, 2009). A long row is cut into
// chunks, and each chunk guesses the cursor with which the scan enters it by scanning the few bytes
// before. A check then finds the frontier, up to which every guess was the true exit of the chunk
// before, and the chunks past it try again. The frontier moves by at least a chunk a round; rows
// that take too many are left undecided, for a warp (warp.cuh) or else the CPU.
//
// A Scanner has:
//   Cursor begin(Row)                           at the row's start
//   Cursor idle(u32 at)                         a first guess in mid-row
//   Cursor run(Row, Cursor, u32 until, Sink&)   reports match ends; returns the first cursor at or
//                                               past `until` from which another thread can go on
#pragma once
#include "order.cuh"

constexpr u32 DONE = 0, GAVE_UP = NONE;
// In place of a chunk's entry state: a warp has scanned its row, and left a bit for each match's
// end in Chunks::marks. Each chunk stores this many words of those.
constexpr u32 MARKED = NONE - 1, MARK_WORDS = 16;
// Ends a list of the slots that a move saves.
constexpr u32 END_OF_SAVES = 0xFFFF;
// Most long rows are decided early or not for a long time, so this much is tried before cutting.
constexpr u32 PROBE_BYTES = 128;
// In Matches::rows: this is no match, but the empty one that closes a row for `split`.
constexpr u32 ROW_END = 1u << 31;

// With this many matches in its rows, a warp collects them in shared memory and stores them side
// by side, which is much faster than each lane storing its own. Fewer do not repay the detour, and
// more would take over 16 KiB a block from the table.
constexpr u32 MIN_STAGED = 48, MAX_STAGED = 512;

struct Row {
    u32 index, start, end;

    DEVICE static Row of(const TextColumn& column, u32 index) {
        return {index, __ldg(column.offsets + index), __ldg(column.offsets + index + 1)};
    }
};

struct alignas(8) Cursor {
    u32 at, state;

    DEVICE bool is_final() const { return state == DONE || state == GAVE_UP; }
    DEVICE bool operator!=(Cursor other) const { return at != other.at || state != other.state; }
};

// Counts up to `room` matches, and stores them too if STORES.
template <bool STORES>
struct Sink {
    u32 room;
    u32* ends = nullptr;
    u32* rows = nullptr;
    u32 row = 0;
    u32 count = 0;

    DEVICE bool is_full() const { return count == room; }

    // A match ends at `base + (i >> SHIFT)` for each set bit i.
    template <int SHIFT = 0>
    DEVICE void add(u32 bits, u32 base) {
        if (!STORES) count = min(count + __popc(bits), room);
        for (; STORES && bits && count < room; bits &= bits - 1, count++) {
            ends[count] = base + (lowest_bit(bits) >> SHIFT);
            if (rows) rows[count] = row;
        }
    }
};

// Where the first pass leaves each row's number of matches.
struct MatchCounts {
    u32* bits;  // whether there is any; if null, `counts` is written
    u32* counts;
    Undecided undecided;
    u32 max;
    u32 extra;  // added for each valid row: 1 makes room for its ROW_END

    // The whole warp calls it, with consecutive indexes.
    DEVICE void enter(u32 index, u32 rows, u32 count) const {
        bool gave_up = count == GAVE_UP;
        if (bits) store_bit(bits, index, rows, count != 0 && !gave_up);
        else if (index < rows) counts[index] = gave_up ? extra : count;
        store_bit(undecided.bits, index, rows, gave_up);
        if (gave_up) undecided.report->undecided = 1;
    }
};

// Where the second pass stores them.
struct Matches {
    const u32* first;  // the running sum of MatchCounts::counts
    u32* ends;
    u32* rows;  // null if nothing reads it
    u32 extra;

    // For row `row`'s matches after the first `skipped`.
    DEVICE Sink<true> sink(u32 row, u32 skipped) const {
        u32 at = first[row] + skipped, end = first[row + 1] - extra;
        return {end - min(at, end), ends + at, rows ? rows + at : nullptr, row};
    }
};

// A row of more than `threshold` bytes is cut into chunks, which guess from `warm_up` bytes.
struct Cut {
    u32 threshold, chunk, warm_up;
};

struct LongRows {
    u64* counter;  // zeroed; rows in the high half, chunks in the low
    uint2* list;   // each long row and its first chunk, in the order of those
    Report* report;
    Cut cut;

    DEVICE u32 chunks_of(Row row) const { return (row.end - row.start + cut.chunk - 1) / cut.chunk; }

    DEVICE void add(Row row) const {
        u64 before = atomicAdd(counter, 1ull << 32 | chunks_of(row));
        list[before >> 32] = make_uint2(row.index, u32(before));
        if (before == 0) report->flag = 1;
    }

    // How far the row's own thread goes.
    DEVICE u32 reach(Row row) const { return row.end - row.start > cut.threshold ? row.start + PROBE_BYTES : row.end; }
};

struct Chunks {
    Cursor *entries, *exits, *earlier_exits;
    u32* counts;
    u32* first;     // the running sum of `counts`, once they are settled
    u32* frontier;  // for each long row, its last chunk that is known to be right
    u32* marks;     // zeroed, if a warp is to find ends
    u32 long_rows, count;
    u32 give_up_bytes;  // a row of up to this size gets no further round
};

struct Chunk {
    u32 long_row, first;
    Row row;
    u32 start, end;

    DEVICE Chunk(const TextColumn& column, const LongRows& rows, const Chunks& chunks, u32 index) {
        long_row = last_at_most(0, chunks.long_rows - 1, index, [&](u32 i) { return rows.list[i].y; });
        first = rows.list[long_row].y;
        row = Row::of(column, rows.list[long_row].x);
        start = row.start + (index - first) * rows.cut.chunk;
        end = min(start + rows.cut.chunk, row.end);
    }
};

enum Round {
    GUESS,   // from the scanner's idle cursor
    FOLLOW,  // enter as the chunk before left: mends guesses that were wrong here and there
    RESEED,  // guess from the frontier's cursor: mends a state that lasts, as after `foo` in `foo.*bar`
};

// What the totals are to hold for a row, or GAVE_UP.
template <class Scanner>
DEVICE u32 count_row(const Scanner& scanner, const TextColumn& column, const MatchCounts& totals, const LongRows& long_rows, u32 index) {
    if (index >= column.rows || !is_valid(column.validity, index)) return 0;
    Row row = Row::of(column, index);
    Sink<false> sink{totals.max};
    u32 until = long_rows.reach(row);
    if (scanner.run(row, scanner.begin(row), until, sink).state == DONE) return sink.count + totals.extra;
    if (until == row.end) return GAVE_UP;
    long_rows.add(row);
    return totals.extra;
}

// Launch: any grid. Writes every word of the totals' bits or counts, and of its undecided bits.
template <class Scanner>
DEVICE void count_rows(const Scanner& scanner, const TextColumn& column, const MatchCounts& totals, const LongRows& long_rows) {
    for (u32 index = thread_index(); index - lane_index() < column.rows; index += gridDim.x * BLOCK)
        totals.enter(index, column.rows, count_row(scanner, column, totals, long_rows, index));
}

// As `count_rows`, for a scanner whose time goes by a row's length. A warp takes as long as its
// longest row, so each block sorts a tile of rows, and its warps take like ones, the longest first.
template <class Scanner>
DEVICE void count_sorted_rows(const Scanner& scanner, const TextColumn& column, const MatchCounts& totals, const LongRows& long_rows) {
    if (column.rows <= gridDim.x * BLOCK || are_rows_alike(column)) return count_rows(scanner, column, totals, long_rows);
    __shared__ TileOrder order;
    __shared__ u32 counts[MAX_TILE], next_group;
    u32 rounds = (column.rows - 1) / (gridDim.x * MAX_TILE) + 1;
    u32 tile = ((column.rows - 1) / (gridDim.x * rounds * 32) + 1) * 32;
    for (u32 first = blockIdx.x * tile; first < column.rows; first += gridDim.x * tile) {
        if (threadIdx.x == 0) next_group = WARPS;
        order.sort(tile, [&](u32 place) {
            Row row = Row::of(column, min(first + place, column.rows - 1));
            return long_rows.reach(row) - row.start;
        });
        for (u32 group = warp_index(); group * 32 < tile;) {
            u32 place = order.places[group * 32 + lane_index()];
            counts[place] = count_row(scanner, column, totals, long_rows, first + place);
            group = __shfl_sync(ALL_LANES, lane_index() == 0 ? atomicAdd(&next_group, 1u) : 0, 0);
        }
        __syncthreads();
        for (u32 place = threadIdx.x; place < tile; place += BLOCK) totals.enter(first + place, column.rows, counts[place]);
    }
}

template <class Scanner>
DEVICE void count_chunk(const Scanner& scanner, const TextColumn& column, const MatchCounts& totals,
                        const LongRows& long_rows, const Chunks& chunks, Round round, u32 index) {
    Chunk chunk(column, long_rows, chunks, index);
    u32 warm_up = chunk.start - long_rows.cut.warm_up;
    Cursor entry = index == chunk.first ? scanner.begin(chunk.row) : scanner.idle(warm_up);
    bool warms_up = index != chunk.first;
    if (round != GUESS) {
        u32 frontier = chunks.frontier[chunk.long_row];
        Cursor known = chunks.earlier_exits[frontier];
        bool settled = known.is_final() || chunk.row.end - chunk.row.start <= chunks.give_up_bytes;
        if (index == frontier && !settled) long_rows.report->flag = 1;
        if (index == frontier && settled && known.state != DONE) totals.undecided.add(chunk.row.index);
        if (index > frontier && settled) chunks.counts[index] = 0;
        if (index <= frontier || settled) return;

        warms_up = round == RESEED && index > frontier + 1;
        // Keeping the overshoot keeps the phase of a periodic text, such as `aaa` in a run of `a`.
        u32 overshoot = known.at - (chunk.start - (index - frontier - 1) * long_rows.cut.chunk);
        if (warms_up) entry = {warm_up + min(overshoot, long_rows.cut.warm_up), known.state};
        else entry = chunks.earlier_exits[index - 1];
        if (!warms_up && entry.is_final()) return;
    }
    // One call site for both scans keeps the code small.
    for (int pass = warms_up ? 0 : 1; pass < 2; pass++) {
        if (pass == 1 && round != GUESS && !(entry != chunks.entries[index])) return;
        Sink<false> sink{pass == 0 ? NONE : totals.max};
        Cursor exit = entry.is_final() ? entry : scanner.run(chunk.row, entry, pass == 0 ? chunk.start : chunk.end, sink);
        if (pass == 1) chunks.entries[index] = entry, chunks.exits[index] = exit, chunks.counts[index] = sink.count;
        entry = exit;
    }
}

// Launch: any grid. Sets the report's flag if some row needs another round.
template <class Scanner>
DEVICE void count_chunks(const Scanner& scanner, const TextColumn& column, const MatchCounts& totals,
                         const LongRows& long_rows, const Chunks& chunks, Round round) {
    for (u32 index = thread_index(); index < chunks.count; index += gridDim.x * BLOCK)
        count_chunk(scanner, column, totals, long_rows, chunks, round, index);
}

// Writes the ends that a warp staged for its rows, and their owners. Each lane passes its row's
// range of matches.
DEVICE void store_staged(const Matches& matches, const u32* staged, u32 first_row, u32 first, u32 end) {
    u32 base = __shfl_sync(ALL_LANES, first, 0), limit = __shfl_sync(ALL_LANES, end, 31);
    for (u32 match = base + lane_index(); match - lane_index() < limit; match += 32) {
        if (match < limit) matches.ends[match] = staged[match - base];
        if (!matches.rows) continue;
        u32 lane = 0;
#pragma unroll
        for (u32 step = 16; step; step /= 2) lane += __shfl_sync(ALL_LANES, first, lane + step) <= match ? step : 0;
        bool closes = __shfl_sync(ALL_LANES, end, lane) == match + 1 && matches.extra;
        if (match < limit) matches.rows[match] = (first_row + lane) | (closes ? ROW_END : 0);
    }
}

// For `store_rows`, in place of a scanner that left a bit for each match while it counted them. That
// bit is at the match's position plus its row's index, since one row ends where the next starts.
struct MarkReader {
    const u32* marks;
    u32 overshoot;  // how far past `until` the scanner may have marked

    DEVICE Cursor begin(Row row) const { return {row.start, 0}; }

    DEVICE void run(Row row, Cursor, u32 until, Sink<true>& sink) const {
        u32 limit = min(until + overshoot, row.end) + 1 + row.index;
        for (u32 at = row.start + row.index; at < limit && !sink.is_full(); at = (at | 31) + 1)
            sink.add(__ldg(marks + at / 32) >> at % 32 & low_bits(limit - at), at - row.index);
    }
};

// Launch: any grid. A long row's matches may get any value here; its chunks store them later.
template <class Scanner>
DEVICE void store_rows(const Scanner& scanner, const TextColumn& column, const Matches& matches, const LongRows& long_rows) {
    __shared__ u32 all_staged[WARPS][MAX_STAGED];
    u32* staged = all_staged[warp_index()];
    for (u32 index = thread_index(); index - lane_index() < column.rows; index += gridDim.x * BLOCK) {
        u32 first = matches.first[min(index, column.rows)], end = matches.first[min(index + 1, column.rows)];
        u32 base = __shfl_sync(ALL_LANES, first, 0), count = __shfl_sync(ALL_LANES, end, 31) - base;
        bool stages = count >= MIN_STAGED && count <= MAX_STAGED;
        if (first != end) {
            Row row = Row::of(column, index);
            Sink<true> sink = matches.sink(index, 0);
            if (stages) sink.ends = staged + first - base, sink.rows = nullptr;
            if (matches.extra) sink.ends[sink.room] = row.end;
            if (matches.extra && !stages) sink.rows[sink.room] = index | ROW_END;
            scanner.run(row, scanner.begin(row), long_rows.reach(row), sink);
        }
        if (!stages) continue;
        __syncwarp();
        store_staged(matches, staged, index - lane_index(), first, end);
        __syncwarp();
    }
}

// Launch: any grid.
template <class Scanner>
DEVICE void store_chunks(const Scanner& scanner, const TextColumn& column, const Matches& matches,
                         const LongRows& long_rows, const Chunks& chunks) {
    for (u32 index = thread_index(); index < chunks.count; index += gridDim.x * BLOCK) {
        if (chunks.counts[index] == 0) continue;
        Chunk chunk(column, long_rows, chunks, index);
        Sink<true> sink = matches.sink(chunk.row.index, chunks.first[index] - chunks.first[chunk.first]);
        sink.room = min(sink.room, chunks.counts[index]);
        if (chunks.entries[index].state != MARKED) {
            scanner.run(chunk.row, chunks.entries[index], chunk.end, sink);
            continue;
        }
#pragma unroll 1
        for (u32 word = index * MARK_WORDS; word < (index + 1) * MARK_WORDS; word++)
            sink.add(chunks.marks[word], chunk.row.start + 32 * (word - chunk.first * MARK_WORDS));
    }
}
