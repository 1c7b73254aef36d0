// The first match of each row, with its groups, in one forward pass of a tagged DFA. The host's
// `pattern/automaton/tagged.rs` makes and explains the table. Long rows are not taken.
#include "dfa.cuh"
#include "ranked.cuh"

// A register has a word of shared memory for each thread, after the table.
constexpr u32 REGISTER_BYTES = 4 * BLOCK;

// A match and `group_count` ranges for each row, or for each row that has a match.
struct FirstMatches {
    u32 *starts, *ends;
    uint2* groups;
    u32 group_count;
};

struct Tagged {
    Dfa dfa;
    u32 first_open;     // the rows of the table before this place are never left
    u32 outcome_at;     // where such a row says which registers hold the slots
    const u32* wanted;  // the number of each group to be written
    FirstMatches out;
};

struct TaggedScanner : Machine<0> {
    const Tagged& job;

    DEVICE TaggedScanner(const Tagged& job, const u8* text) : Machine(job.dfa, text), job(job) {}

    DEVICE static u32& shared_word(u32 place) { return *(u32*)(shared_table() + place); }
    DEVICE Cursor begin(Row row) const { return {row.start, dfa.start}; }

    // Dot products pick the halves of a move, which spares the integer unit.
    DEVICE static u32 follow(u32 move, u32 symbol) { return shared_word(__dp2a_lo(move, 1u, u32(shared_table()[symbol]))); }
    DEVICE static void save(u32 move, u32 registers, u32 at) { shared_word(__dp2a_lo(move, 0x100u, registers)) = at; }

    DEVICE Cursor run(Row row, Cursor cursor, u32 until, Sink<false>& sink) const {
        u32 move = cursor.state, at = row.start, registers = dfa.shared_bytes + REGISTER_BYTES / BLOCK * threadIdx.x;
        auto is_open = [&] { return (move & 0xFFFF) >= job.first_open; };
        auto step = [&](Words symbols) {
            // No load may pass a store, so the stores wait for a run of loads.
            constexpr int RUN = 8;
#pragma unroll
            for (int first = 0; first < 16; first += RUN) {
                u32 moves[RUN];
#pragma unroll
                for (int i = 0; i < RUN; i++) moves[i] = move = follow(move, symbols.byte(first + i));
#pragma unroll
                for (int i = 0; i < RUN; i++) save(moves[i], registers, at + first + i);
            }
        };
        Reader reader{text};
        reader.seek(at);
        for (; at + 16 < until && is_open(); at += 16) step(inner_symbols(reader.next(at), at));
        if (at < until && is_open()) step(symbols(row, reader.next(at), at, until - at));
        if (until == row.end) save(move = follow(move, EDGE), registers, row.end);
        if (is_open()) return {0, GAVE_UP};

        u32 outcome = shared_word((move & 0xFFFF) + job.outcome_at);
        if (!outcome) return {0, DONE};
        auto range = [&](u32 group) {
            auto value = [&](u32 slot) { return shared_word(registers + (slot >> 16)) - (slot & 0xFFFF); };
            u32 start = shared_word(outcome + 8 * group), end = shared_word(outcome + 8 * group + 4);
            return start ? make_uint2(value(start), value(end)) : make_uint2(NONE, NONE);
        };
        uint2 whole = range(0), *groups = job.out.groups + row.index * job.out.group_count;
        job.out.starts[row.index] = whole.x, job.out.ends[row.index] = whole.y;
#pragma unroll 1
        for (u32 place = 0; place < job.out.group_count; place++) groups[place] = range(__ldg(job.wanted + place));
        sink.add(1, 0);
        return {0, DONE};
    }
};

// Writes the totals' bits, and the match of each row that has one, at that row. The report's flag
// says that a long row was left out. Launch: any grid, with shared memory for the table and its
// registers.
EAGER_KERNEL regex_first_rows(Tagged job, TextColumn column, MatchCounts totals, LongRows long_rows) {
    count_sorted_rows(TaggedScanner(job, column.text), column, totals, long_rows);
}

// Writes the number of matches before each row, and closes the gaps of the rows that have none.
// `packed` may be `by_row` if there are no gaps. Launch: a thread for each row and one more.
KERNEL regex_first_pack(Ranked matched, u32 rows, FirstMatches by_row, FirstMatches packed, u32* first) {
    u32 row = thread_index();
    if (row > rows) return;
    u32 match = first[row] = matched.up_to(row), count = packed.group_count;
    if (row == rows || packed.ends == by_row.ends || !bit_at(matched.bits, row)) return;
    packed.starts[match] = __ldg(by_row.starts + row), packed.ends[match] = __ldg(by_row.ends + row);
    for (u32 place = 0; place < count; place++) packed.groups[match * count + place] = __ldg(by_row.groups + row * count + place);
}
