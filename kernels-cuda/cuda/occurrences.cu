// All occurrences of a literal: one pass marks where it starts, and a scanner reads the marks.
// The `count` kernels write MatchCounts, and the `store` kernels Matches; launch them as rows.cuh says.
#include "needle.cuh"
#include "ranked.cuh"
#include "rows.cuh"

// Bit i of `hits` says whether the needle starts at byte i. Launch: a thread for each 32 bytes up
// to the text's end, inclusive.
KERNEL occurrences_mark(TextColumn column, Needle needle, u32* hits) {
    u32 at = thread_index() * 32;
    if (at > column.bytes) return;
    hits[thread_index()] = NeedleFilter(needle).hits(Stretch::load(column.text, at), column, at) & low_bits(column.bytes - at);
}

// Copies to the zeroed `kept` the last `max` hits of each row that do not overlap. A thread steps from
// hit to hit by rank and select, so a long row costs no more than a short one with as many.
// Launch: a thread a row.
KERNEL occurrences_keep_last(TextColumn column, Ranked hits, u32 length, u32 max, u32* kept, Undecided undecided) {
    constexpr u32 MAX_STEPS = 4096;
    if (thread_index() >= column.rows || !is_valid(column.validity, thread_index())) return;
    Row row = Row::of(column, thread_index());
    u32 first = hits.before(row.start);
    for (u32 taken = 0, end = row.end; taken < max && end - row.start >= length; taken++) {
        u32 through = hits.before(end - length + 1);
        if (through == first) return;
        if (taken == MAX_STEPS) return undecided.add(row.index);
        end = hits.select(through - 1, row.start, end - length);
        atomicOr(kept + end / 32, 1u << end % 32);
    }
}

// Its cursor is the first byte at which the next occurrence may start.
struct HitScanner {
    static constexpr u32 SCANNING = 1;

    const u32* hits;
    u32 length;
    u32 can_overlap;  // the needle ends as it starts, so one hit may rule out the next

    DEVICE Cursor begin(Row row) const { return {row.start, SCANNING}; }
    DEVICE Cursor idle(u32 at) const { return {at, SCANNING}; }

    template <class Sink>
    DEVICE Cursor run(Row row, Cursor cursor, u32 until, Sink& sink) const {
        u32 limit = row.end < length ? 0 : min(until, row.end - length + 1), taken = cursor.at;
        for (u32 at = cursor.at; at < limit && !sink.is_full();) {
            u32 bits = __ldg(hits + at / 32) >> at % 32 & low_bits(limit - at);
            if (can_overlap && bits) {
                taken = at += lowest_bit(bits) + length;
                sink.add(1, taken);
            } else {
                sink.add(bits, at + length);
                at = (at | 31) + 1;
            }
        }
        if (until == row.end || sink.is_full()) return {0, DONE};
        return {max(taken, until), SCANNING};
    }
};

KERNEL occurrences_count_rows(HitScanner scanner, TextColumn column, MatchCounts totals, LongRows long_rows) {
    count_rows(scanner, column, totals, long_rows);
}

KERNEL occurrences_count_chunks(HitScanner scanner, TextColumn column, MatchCounts totals, LongRows long_rows, Chunks chunks, Round round) {
    count_chunks(scanner, column, totals, long_rows, chunks, round);
}

KERNEL occurrences_store_rows(HitScanner scanner, TextColumn column, Matches matches, LongRows long_rows) {
    store_rows(scanner, column, matches, long_rows);
}

KERNEL occurrences_store_chunks(HitScanner scanner, TextColumn column, Matches matches, LongRows long_rows, Chunks chunks) {
    store_chunks(scanner, column, matches, long_rows, chunks);
}
