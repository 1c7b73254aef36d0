// From a match's end to its start and its groups, with the backward DFA. A thread takes a match.
// Launch: any grid, with Dfa::shared_bytes.
#include "dfa.cuh"
#include "spans.cuh"

// The flags of backward.rs.
constexpr u32 CAN_START = 1, CAN_START_AFTER_MATCH = 2;
// One thread reads a match, so a longer one is left to the CPU.
constexpr u32 MAX_MATCH_BYTES = 1 << 16;

// Writes `starts[0..spans.count)`. An anchored pattern's matches start where their rows do.
KERNEL regex_groups_starts(Dfa dfa, TextColumn column, Spans spans, u32 anchored, u32* starts, Undecided undecided) {
    Machine<2> machine(dfa, column.text);
    for (u32 match = thread_index(); match < spans.count; match += gridDim.x * BLOCK) {
        u32 owner = __ldg(spans.rows + match), end = spans.end(match);
        if (owner & ROW_END) {
            starts[match] = end;
            continue;
        }
        Row row = Row::of(column, owner);
        bool follows_match = match > 0 && __ldg(spans.rows + match - 1) == owner;
        u32 floor = follows_match ? spans.end(match - 1) : row.start;
        if (anchored && end - floor <= MAX_MATCH_BYTES) {
            starts[match] = floor;
            continue;
        }

        u32 state = machine.enter(machine.symbol_at(row, end)), at = end, before_start = NONE;
        while (at > floor && state != DONE && end - at <= MAX_MATCH_BYTES) {
            u32 count = min(at - floor, 16u);
            at -= count;
            u32 flags = machine.advance<true>(state, machine.symbols(row, at, count)) & CAN_START * 0x55555555;
            if (flags) before_start = at + lowest_bit(flags) / 2;
        }
        u32 start = end;
        if (before_start != NONE) start = before_start + character_bytes(__ldg(column.text + before_start));
        if (state != DONE && at > floor) {
            undecided.add(owner);
            start = end;
        } else if (state != DONE) {
            u32 wanted = follows_match ? CAN_START_AFTER_MATCH : CAN_START;
            if (machine.move(state, machine.symbol_before(row, floor)) & wanted) start = floor;
        }
        starts[match] = start;
    }
}

// See groups.rs.
struct GroupTable {
    const u16* words;
    const u32* places;  // for each slot of the pattern, its place among those wanted, or NONE
    u32 columns, saves_at;
};

constexpr u32 END_OF_SAVES = 0xFFFF;

// Writes `spans.group_count` ranges for each match to `groups`. The backward DFA runs twice: once
// to leave its state at every sixteenth byte in `trail` (bytes / 16 + matches + 1 of them), and
// again sixteen bytes at a time, ahead of the walk that needs a state for each.
KERNEL regex_groups_walk(Dfa dfa, TextColumn column, Spans spans, GroupTable table, u16* trail, u32* groups) {
    Machine<2> machine(dfa, column.text);
    const u32* cells = (const u32*)(table.words + 256);
    for (u32 match = thread_index(); match < spans.count; match += gridDim.x * BLOCK) {
        Row row = Row::of(column, __ldg(spans.rows + match));
        u32 start = spans.start(match), end = spans.end(match), steps = (end - start + 15) / 16;
        u32* slots = groups + u64(match) * spans.group_count * 2;
        for (u32 slot = 0; slot < spans.group_count * 2; slot++) slots[slot] = NONE;

        u16* states_after = trail + start / 16 + match;
        u32 last_state = machine.enter(machine.symbol_at(row, end)), state = last_state;
        for (u32 step = steps; step-- > 1;) {
            u32 at = start + 16 * step;
            machine.advance<true>(state, machine.symbols(row, at, min(end - at, 16u)));
            states_after[step - 1] = state;
        }

        u32 walker = __ldg(table.words + machine.symbol_before(row, start));
        auto take = [&](u32 state, u32 at) {
            u32 cell = __ldg(cells + walker * table.columns + state / 4);
            walker = cell & 0xFFFF;
            if (cell >> 16 == 0) return;
#pragma unroll 1
            for (const u16* slot = table.words + table.saves_at + (cell >> 16); *slot != END_OF_SAVES; slot++) {
                u32 place = __ldg(table.places + *slot);
                if (place != NONE) slots[place] = at;
            }
        };
        for (u32 step = 0; step < steps; step++) {
            u32 at = start + 16 * step, states[16];
            Words symbols = machine.symbols(row, at, min(end - at, 16u));
            state = step + 1 < steps ? states_after[step] : last_state;
            machine.walk<true>(state, symbols, [&](int index, u32 next) { states[index] = next; });
#pragma unroll
            for (int index = 0; index < 16; index++)
                if (!machine.is_skipped(symbols.byte(index))) take(states[index], at + index);
        }
        take(last_state, end);
    }
}
