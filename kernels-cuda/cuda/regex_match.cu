// Whether a pattern matches anywhere in a row, by one pass of a DFA that halts at the first match.
// Reads the rows and the table, and writes the bits of MatchCounts. Launch as rows.cuh says, with
// Dfa::shared_bytes.
#include "dfa.cuh"

struct MatchScanner : Machine<0> {
    using Machine::Machine;

    DEVICE Cursor begin(Row row) const { return {row.start, dfa.start}; }
    DEVICE Cursor idle(u32 at) const { return {at, dfa.idle}; }

    DEVICE Cursor run(Row row, Cursor cursor, u32 until, Sink<false>& sink) const {
        u32 state = state_at(row, cursor, until);
        sink.count = state == HALT;
        return state > HALT ? Cursor{until, state} : Cursor{0, DONE};
    }
};

KERNEL regex_match_count_rows(Dfa dfa, TextColumn column, MatchCounts totals, LongRows long_rows) {
    count_sorted_rows(MatchScanner(dfa, column.text), column, totals, long_rows);
}

KERNEL regex_match_count_chunks(Dfa dfa, TextColumn column, MatchCounts totals, LongRows long_rows, Chunks chunks, Round round) {
    count_chunks(MatchScanner(dfa, column.text), column, totals, long_rows, chunks, round);
}

// Decides the long rows that the rounds left open. Launch: a warp a long row.
KERNEL regex_match_by_warp(Dfa dfa, TextColumn column, MatchCounts totals, LongRows long_rows, Chunks chunks) {
    Machine<0> machine(dfa, column.text);
    UnsettledRow open(column, totals, long_rows, chunks);
    if (!open.exists()) return;
    bool accepts = machine.accepts_by_warp(open.row);
    if (lane_index() == 0) chunks.counts[open.first_chunk] = accepts;
    open.set_decided(totals);
}
