// The matches of a pattern that has no DFA. The scanner reports where they start, not where they
// end; `regex_paths_spans` then follows each again. Launch with any grid, and SCRATCH_BYTES for
// each of its threads.
#include "backtrack.cuh"
#include "spans.cuh"

struct PathSearch {
    const u32* table;
    const u32* candidates;  // the rows that may hold a match; null if all may
    u8* scratch;
    u32* marks;  // zeroed, for a MarkReader; null if the matches are only counted
};

struct PathScanner {
    // A probe goes this far past the last start, at most.
    static constexpr u32 MAX_HEAD = 1024;

    const PathSearch& search;
    const u8* text;
    u32* marks;

    DEVICE PathScanner(const PathSearch& search, const TextColumn& column, u32* marks = nullptr) : search(search), text(column.text), marks(marks) {}

    DEVICE Cursor begin(Row row) const { return {row.start, is_valid(search.candidates, row.index) ? Backtracker::SEARCHING : DONE}; }

    DEVICE Cursor idle(u32 at) const { return {at, Backtracker::SEARCHING}; }

    // With a probe, it takes turns: it finds where the rare part matches next, and then tries only
    // the starts whose head can reach that place. Both share one call, to keep the code small.
    // A row's first start goes before any probe, since a pattern that parses a line matches there.
    template <class Sink>
    DEVICE Cursor run(Row row, Cursor cursor, u32 until, Sink& sink) const {
        if (cursor.is_final() || sink.is_full()) return {0, DONE};
        if (cursor.at < row.end) cursor.at = character_start(text, cursor.at, row.start);
        Probe probe(search.table);
        u32 budget = Paths(search.table).budget(until - min(cursor.at, until)), reach = probe.table ? min(row.start + 1, until) : until;
        u32 horizon = min(until + 4 * min(probe.longest_head, MAX_HEAD), row.end);
        for (bool probes = probe.table && cursor.at > row.start; cursor.at < until || until == row.end; probes = !probes) {
            u32 place = NONE;
            Backtracker backtracker(probes ? probe.table : search.table, text, search.scratch);
            Cursor exit = backtracker.search<false>(row, cursor, probes ? horizon : reach, budget, {}, [&](u32 start, u32) {
                if (probes) return place = start, false;
                sink.add(1, start);
                if (marks) atomicOr(marks + (start + row.index) / 32, 1u << (start + row.index) % 32);
                return !sink.is_full();
            });
            if (!probe.table || (exit.is_final() && place == NONE)) return exit;
            if (!probes) {
                cursor = exit;
                continue;
            }
            if (place == NONE) place = exit.at;
            reach = min(place + 1, until);
            cursor = {first_start(row, cursor.at, place, until, probe.longest_head), Backtracker::SEARCHING};
        }
        return cursor;
    }

    // Where the longest head that ends at `at` starts, from `floor` up to about `until`.
    DEVICE u32 first_start(Row row, u32 floor, u32 at, u32 until, u32 longest_head) const {
        Backtracker whole(search.table, text, search.scratch);
#pragma unroll 1
        for (; longest_head && at > floor && whole.paths.cell(HEAD, whole.class_before(row, at)); longest_head--)
            at = character_start(text, at - 1, floor);
        return min(at, whole.boundary_from(row, until));
    }
};

// Reads the marks, unless two matches can have one start, for which one bit cannot stand.
struct StartReader : PathScanner {
    DEVICE void run(Row row, Cursor cursor, u32 until, Sink<true>& sink) const {
        if (Paths(search.table).flags & COUNTS_EVERY_EMPTY_MATCH) PathScanner::run(row, cursor, until, sink);
        else MarkReader{search.marks, 0}.run(row, cursor, until, sink);
    }
};

KERNEL regex_paths_count_rows(PathSearch search, TextColumn column, MatchCounts totals, LongRows long_rows) {
    count_rows(PathScanner(search, column, search.marks), column, totals, long_rows);
}

KERNEL regex_paths_count_chunks(PathSearch search, TextColumn column, MatchCounts totals, LongRows long_rows, Chunks chunks, Round round) {
    count_chunks(PathScanner(search, column), column, totals, long_rows, chunks, round);
}

KERNEL regex_paths_store_rows(PathSearch search, TextColumn column, Matches matches, LongRows long_rows) {
    store_rows(StartReader{{search, column}}, column, matches, long_rows);
}

KERNEL regex_paths_store_chunks(PathSearch search, TextColumn column, Matches matches, LongRows long_rows, Chunks chunks) {
    store_chunks(PathScanner(search, column), column, matches, long_rows, chunks);
}

// Where `regex_paths_spans` writes.
struct SpanParts {
    const u32* places;  // as in Slots
    u32 *ends, *groups;
};

// Reads the starts in `spans`, and writes an end and `spans.group_count` ranges for each match.
KERNEL regex_paths_spans(PathSearch search, TextColumn column, Spans spans, SpanParts out, Undecided undecided) {
    Backtracker backtracker(search.table, column.text, search.scratch);
    for (u32 match = thread_index(); match < spans.count; match += gridDim.x * BLOCK) {
        u32 owner = __ldg(spans.rows + match), start = spans.start(match), end = start;
        Slots slots = {out.places, out.groups + u64(match) * spans.group_count * 2};
        auto clear = [&] {
            for (u32 slot = 0; slot < spans.group_count * 2; slot++) slots.values[slot] = NONE;
        };
        clear();
        if (!(owner & ROW_END)) {
            Row row = Row::of(column, owner);
            auto found = [&](u32, u32 at) { return end = at, false; };
            // Two matches share a start only where an empty one comes first.
            bool is_second = match > 0 && __ldg(spans.rows + match - 1) == owner && spans.start(match - 1) == start;
            u32 budget = backtracker.paths.budget(NONE), state = is_second ? Backtracker::RESUMING : Backtracker::SEARCHING;
            Cursor exit = backtracker.search<true>(row, {start, state}, row.end, budget, slots, found);
            if (exit.state == GAVE_UP) undecided.add(owner), clear();
        }
        out.ends[match] = end;
    }
}
