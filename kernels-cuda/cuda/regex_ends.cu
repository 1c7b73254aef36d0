// Where each match of a pattern ends, by a leftmost-first DFA, as in RE2. The `count` kernels write
// MatchCounts, and the `store` kernels then write Matches. Launch as rows.cuh says, with
// Dfa::shared_bytes. Counting leaves a mark at each end in a short row, so only the chunks of long
// rows are scanned twice.
//
// Most ends are certain as soon as the next character is read, and the table then carries on with
// the next search by itself. Otherwise the end is tentative until the DFA halts, and the scan goes
// back to it. Going back can make a row quadratic, so each run has a budget.
#include "dfa.cuh"

// The flags of forward.rs, for sixteen moves.
constexpr u32 TENTATIVE = 0x55555555, CERTAIN = 0xAAAAAAAA;

// How many steps a scan goes past its limit, at most, to finish a match.
constexpr u32 MAX_PATIENCE = 1024;

struct Ends {
    Dfa dfa;
    u32* marks;  // a bit is set for each end; null if the ends are only counted
    u32 row_gap; // the bits between two rows' marks: 1 for a MarkReader, and 0 for a bit at each byte
};

struct EndScanner : Machine<2> {
    u32* marks;
    u32 row_gap;

    DEVICE EndScanner(const Dfa& dfa, const u8* text, u32* marks = nullptr, u32 row_gap = 0) : Machine(dfa, text), marks(marks), row_gap(row_gap) {}

    DEVICE void mark(Row row, u32 bits, u32 base) const { set_bits(marks, bits, base + row.index * row_gap); }

    DEVICE Cursor begin(Row row) const { return {row.start, dfa.start}; }
    DEVICE Cursor idle(u32 at) const { return {at, dfa.idle}; }

    template <class Sink>
    DEVICE Cursor run(Row row, Cursor cursor, u32 until, Sink& sink) const {
        u32 at = cursor.at, state = cursor.state, pending = NONE;
        // In steps of up to sixteen bytes: enough to go back after a match at every byte.
        u32 budget = 2 * (until - min(at, until)) + 64;
        // Each chunk inside a long match would follow it to its end. A warp does that once, but
        // slowly, so the longer the row, the further a chunk goes.
        u32 patience = min(max((row.end - row.start) / 4096, 32u), MAX_PATIENCE);
        Reader reader{text};
        reader.seek(at);
        // Reports the ends among the flags of `count` bytes, and moves on.
        auto take = [&](u32 flags, u32 count) {
            u32 certain = flags & CERTAIN, tentative = flags & TENTATIVE;
            sink.template add<1>(certain, at);
            if (marks && certain) mark(row, odd_bits(certain), at);
            if (flags) pending = tentative > certain ? at + highest_bit(tentative) / 2 : NONE;
            at += count;
            if (state != HALT) return;
            sink.add(1, pending);
            if (marks) mark(row, 1, pending);
            at = pending, pending = NONE;
            state = enter(symbol_before(row, at));
            reader.seek(at);
        };
        auto is_open = [&] { return state != DONE && !sink.is_full(); };
        while (is_open()) {
            // Steps that meet no limit have a loop of their own, with fewer instructions. The
            // lanes of a warp then take their last steps together.
            for (; at + 16 < until && budget && is_open(); budget--) take(advance(state, inner_symbols(reader.next(at), at)), 16);
            if (!is_open()) break;

            // Past `until`, only the match in hand is finished.
            bool overtime = at >= until && until < row.end;
            if (overtime && pending == NONE) return {at, state};
            if (budget-- == 0 || (overtime && patience-- == 0)) return {0, GAVE_UP};

            u32 count = min((overtime ? row.end : until) - at, 16u), flags = 0;
            if (count) flags = advance(state, symbols(row, reader.next(at), at, count));
            if (at + count == row.end && count < 16) {
                u32 last = move(state, EDGE);
                flags |= (last & FLAGS) << 2 * count;
                state = last & ~FLAGS;
            }
            if (overtime && flags & CERTAIN) pending = at + lowest_bit(flags & CERTAIN) / 2, state = HALT, flags = 0;
            if (count < 16 && state != DONE) reader.seek(at + count);
            take(flags, count);
        }
        return {0, DONE};
    }
};

EAGER_KERNEL regex_ends_count_rows(Ends ends, TextColumn column, MatchCounts totals, LongRows long_rows) {
    count_sorted_rows(EndScanner(ends.dfa, column.text, ends.marks, ends.row_gap), column, totals, long_rows);
}

KERNEL regex_ends_count_chunks(Ends ends, TextColumn column, MatchCounts totals, LongRows long_rows, Chunks chunks, Round round) {
    count_chunks(EndScanner(ends.dfa, column.text), column, totals, long_rows, chunks, round);
}

KERNEL regex_ends_store_rows(Ends ends, TextColumn column, Matches matches, LongRows long_rows) {
    store_rows(MarkReader{ends.marks, 16 * (MAX_PATIENCE + 1)}, column, matches, long_rows);
}

KERNEL regex_ends_store_chunks(Ends ends, TextColumn column, Matches matches, LongRows long_rows, Chunks chunks) {
    store_chunks(EndScanner(ends.dfa, column.text), column, matches, long_rows, chunks);
}

// In place of the `store` kernels, where the marks are the result: adds those of the long rows.
// Launch: any grid.
KERNEL regex_ends_mark_chunks(Ends ends, TextColumn column, LongRows long_rows, Chunks chunks) {
    EndScanner scanner(ends.dfa, column.text, ends.marks);
    for (u32 index = thread_index(); index < chunks.count; index += gridDim.x * BLOCK) {
        if (chunks.counts[index] == 0) continue;
        Chunk chunk(column, long_rows, chunks, index);
        Sink<false> sink{NONE};
        if (chunks.entries[index].state != MARKED) {
            scanner.run(chunk.row, chunks.entries[index], chunk.end, sink);
            continue;
        }
#pragma unroll 1
        for (u32 word = index * MARK_WORDS; word < (index + 1) * MARK_WORDS; word++)
            if (u32 bits = chunks.marks[word]) scanner.mark(chunk.row, bits, chunk.row.start + 32 * (word - chunk.first * MARK_WORDS));
    }
}

// Marks and counts the ends in the long rows that the rounds left open. Launch: a warp a long row.
KERNEL regex_ends_by_warp(Ends ends, TextColumn column, MatchCounts totals, LongRows long_rows, Chunks chunks) {
    Machine<2> machine(ends.dfa, column.text);
    UnsettledRow open(column, totals, long_rows, chunks);
    if (!open.exists()) return;
    Row row = open.row;
    auto mark = [&](u32 end) {
        u32 word = open.first_chunk * MARK_WORDS + (end - row.start) / 32;
        atomicOr(chunks.marks + word, 1u << (end - row.start) % 32);
        atomicAdd(chunks.counts + word / MARK_WORDS, 1u);
    };
    // `found` may be too low, which costs only time. The budget is four times what one pass can take.
    u32 window = row.start, state = ends.dfa.start, pending = NONE, found = 0, rounds = 0;
    while (state != DONE && found < totals.max) {
        if (rounds > (row.end - row.start) / 4 + 4096) return;
        auto share = machine.share(row, window);
        u32 flags = 0;
        state = machine.settle_over(share.symbols, state, rounds, [&](u32 own) {
            flags = machine.advance_alone(own, share.symbols);
            if (!share.ends_row) return own;
            u32 last = machine.move(own, EDGE);
            flags |= (last & machine.FLAGS) << 2 * share.count;
            return last & ~machine.FLAGS;
        });
        u32 certain = flags & CERTAIN, tentative = flags & TENTATIVE;
        for (u32 bits = certain; bits; bits &= bits - 1) mark(share.at + lowest_bit(bits) / 2);
        found += __popc(__ballot_sync(ALL_LANES, certain != 0));
        if (u32 lanes = __ballot_sync(ALL_LANES, flags != 0))
            pending = __shfl_sync(ALL_LANES, tentative > certain ? share.at + highest_bit(tentative) / 2 : NONE, highest_bit(lanes));
        window += WINDOW;
        if (state == machine.HALT) {
            if (lane_index() == 0) mark(pending);
            found++, window = pending, pending = NONE;
            state = machine.enter(machine.symbol_before(row, window));
        }
    }
    open.set_decided(totals);
}
