// Where each match of a pattern ends, by a leftmost-first DFA, as in RE2. The `count` kernels write
// MatchCounts, and the `store` kernels then write Matches. Launch as rows.cuh says, with
// Dfa::shared_bytes.
//
// Most ends are certain as soon as the next character is read, and the table then carries on with
// the next search by itself. Otherwise the end is tentative until the DFA halts, and the scan goes
// back to it. Going back can make a row quadratic, so each run has a budget.
#include "dfa.cuh"

// The flags of forward.rs, for sixteen moves.
constexpr u32 TENTATIVE = 0x55555555, CERTAIN = 0xAAAAAAAA;

struct EndScanner : Machine<2> {
    using Machine::Machine;

    DEVICE Cursor begin(Row row) const { return {row.start, dfa.start}; }
    DEVICE Cursor idle(u32 at) const { return {at, dfa.idle}; }

    template <class Sink>
    DEVICE Cursor run(Row row, Cursor cursor, u32 until, Sink& sink) const {
        u32 at = cursor.at, state = cursor.state, pending = NONE;
        // In steps of up to sixteen bytes: enough to go back after a match at every byte.
        u32 budget = 2 * (until - min(at, until)) + 64;
        Reader reader{text};
        reader.seek(at);
        while (state != DONE && !sink.is_full()) {
            // Past `until`, only the match in hand is finished.
            bool overtime = at >= until && until < row.end;
            if (overtime && pending == NONE) return {at, state};
            if (budget-- == 0) return {0, GAVE_UP};

            u32 count = min((overtime ? row.end : until) - at, 16u), flags = 0;
            if (count) flags = advance(state, symbols(row, reader.next(at), at, count));
            if (at + count == row.end && count < 16) {
                u32 last = move(state, EDGE);
                flags |= (last & FLAGS) << 2 * count;
                state = last & ~FLAGS;
            }

            u32 certain = flags & CERTAIN, tentative = flags & TENTATIVE;
            if (overtime && certain) {
                pending = at + lowest_bit(certain) / 2;
                state = HALT;
            } else {
                sink.template add<1>(certain, at);
                if (flags) pending = tentative > certain ? at + highest_bit(tentative) / 2 : NONE;
            }
            at += count;
            if (state == HALT) {
                sink.add(1, pending);
                at = pending, pending = NONE;
                state = enter(symbol_before(row, at));
                reader.seek(at);
            } else if (count < 16 && state != DONE) {
                reader.seek(at);
            }
        }
        return {0, DONE};
    }
};

KERNEL regex_ends_count_rows(Dfa dfa, TextColumn column, MatchCounts totals, LongRows long_rows) {
    count_sorted_rows(EndScanner(dfa, column.text), column, totals, long_rows);
}

KERNEL regex_ends_count_chunks(Dfa dfa, TextColumn column, MatchCounts totals, LongRows long_rows, Chunks chunks, Round round) {
    count_chunks(EndScanner(dfa, column.text), column, totals, long_rows, chunks, round);
}

KERNEL regex_ends_store_rows(Dfa dfa, TextColumn column, Matches matches, LongRows long_rows) {
    store_rows(EndScanner(dfa, column.text), column, matches, long_rows);
}

KERNEL regex_ends_store_chunks(Dfa dfa, TextColumn column, Matches matches, LongRows long_rows, Chunks chunks) {
    store_chunks(EndScanner(dfa, column.text), column, matches, long_rows, chunks);
}
