// From a match's end to its start and its groups, with the backward DFA. A thread takes a match,
// and lists it for a warp (warp.cuh) if it is long. Launch: any grid, with Dfa::shared_bytes.
#include "dfa.cuh"
#include "spans.cuh"

// The flags of backward.rs.
constexpr u32 CAN_START = 1, CAN_START_AFTER_MATCH = 2;
// A thread reads this much in about 100 microseconds.
constexpr u32 MAX_THREAD_BYTES = 2048;

struct LongMatches {
    u32* count;  // zeroed
    u32* list;   // with room for bytes / MAX_THREAD_BYTES; null if no row is long

    DEVICE u32 thread_bytes() const { return list ? MAX_THREAD_BYTES : NONE; }
    DEVICE void add(u32 match) const { list[atomicAdd(count, 1u)] = match; }

    template <class Take>
    DEVICE void share_among_warps(Take take) const {
        for (u32 index = thread_index() / 32; index < *count; index += gridDim.x * WARPS) take(list[index]);
    }
};

// The search for one match's start, which lies between the match before and its own end.
struct StartSearch {
    const Machine<2>& machine;
    Row row;
    bool follows_match;
    u32 floor, end;
    u32 at, state, before_start = NONE;

    DEVICE StartSearch(const Machine<2>& machine, const TextColumn& column, const Spans& spans, u32 match)
        : machine(machine), row(Row::of(column, __ldg(spans.rows + match))) {
        follows_match = match > 0 && __ldg(spans.rows + match - 1) == row.index;
        floor = follows_match ? spans.end(match - 1) : row.start;
        at = end = spans.end(match);
    }

    DEVICE void begin() { state = machine.enter(machine.symbol_at(row, end)); }
    DEVICE bool is_over() const { return at == floor || state == DONE; }

    // Once it is over.
    DEVICE u32 start() const {
        u32 wanted = follows_match ? CAN_START_AFTER_MATCH : CAN_START;
        if (state != DONE && machine.move(state, machine.symbol_before(row, floor)) & wanted) return floor;
        return before_start == NONE ? end : before_start + character_bytes(__ldg(machine.text + before_start));
    }
};

// Writes `starts[0..spans.count)`, but for the long matches. An anchored pattern's matches start
// where their rows do.
KERNEL regex_groups_starts(Dfa dfa, TextColumn column, Spans spans, u32 anchored, u32* starts, LongMatches long_matches) {
    Machine<2> machine(dfa, column.text);
    for (u32 match = thread_index(); match < spans.count; match += gridDim.x * BLOCK) {
        if (__ldg(spans.rows + match) & ROW_END) {
            starts[match] = spans.end(match);
            continue;
        }
        StartSearch search(machine, column, spans, match);
        if (anchored && search.end - search.floor <= MAX_WARP_BYTES) {
            starts[match] = search.floor;
            continue;
        }
        for (search.begin(); !search.is_over() && search.end - search.at <= long_matches.thread_bytes();) {
            u32 count = min(search.at - search.floor, 16u), at = search.at -= count;
            u32 flags = machine.advance<true>(search.state, machine.symbols(search.row, at, count)) & CAN_START * 0x55555555;
            if (flags) search.before_start = at + lowest_bit(flags) / 2;
        }
        if (search.is_over()) starts[match] = search.start();
        else long_matches.add(match);
    }
}

// Writes the starts of the long matches. One that is too long is left empty, and its row undecided.
KERNEL regex_groups_long_starts(Dfa dfa, TextColumn column, Spans spans, u32* starts, LongMatches long_matches, Undecided undecided) {
    Machine<2> machine(dfa, column.text);
    long_matches.share_among_warps([&](u32 match) {
        StartSearch search(machine, column, spans, match);
        u32 rounds = 0;
        for (search.begin(); !search.is_over() && search.end - search.at <= MAX_WARP_BYTES;) {
            u32 left = search.at - search.floor, top = left - min(16 * lane_index(), left);
            u32 count = min(top, 16u), at = search.floor + top - count, flags = 0;
            PREFETCH(column.text + at - min(at, 2 * WINDOW));
            Words symbols = machine.symbols_or_skips(search.row, at, count);
            search.state = machine.settle_over(symbols, search.state, rounds, [&](u32 state) {
                flags = machine.advance_alone<true>(state, symbols) & CAN_START * 0x55555555;
                return state;
            });
            if (u32 lanes = __ballot_sync(ALL_LANES, flags != 0))
                search.before_start = __shfl_sync(ALL_LANES, at + lowest_bit(flags) / 2, highest_bit(lanes));
            search.at -= min(left, WINDOW);
        }
        if (lane_index() > 0) return;
        starts[match] = search.is_over() ? search.start() : search.end;
        if (!search.is_over()) undecided.add(search.row.index);
    });
}

// See groups.rs.
struct GroupTable {
    const u16* words;
    const u32* places;  // for each slot of the pattern, its place among those wanted, or NONE
    u32 columns, saves_at;

    // The next walker, which is DONE once no save can follow, and in the high half the index of the
    // move's saves.
    DEVICE u32 cell(u32 walker, u32 state) const { return __ldg((const u32*)(words + 256) + walker * columns + state / 4); }

    // Calls `save(place)` for each wanted slot on the way of a move.
    template <class Save>
    DEVICE void for_saves(u32 move, Save save) const {
#pragma unroll 1
        for (const u16* slot = words + saves_at + (move >> 16); *slot != END_OF_SAVES; slot++) {
            u32 place = __ldg(places + *slot);
            if (place != NONE) save(place);
        }
    }

    // Moves the walker, and saves as above.
    template <class Save>
    DEVICE void take(u32& walker, u32 state, Save save) const {
        u32 move = cell(walker, state);
        walker = move & 0xFFFF;
        if (move >> 16) for_saves(move, save);
    }
};

// The value at `index` modulo COUNT, without a variable index.
template <u32 COUNT>
DEVICE u32 pick(const u32* values, u32 index) {
    if constexpr (COUNT == 1) return values[0];
    else {
        u32 low = pick<COUNT / 2>(values, index), high = pick<COUNT / 2>(values + COUNT / 2, index);
        return index & COUNT / 2 ? high : low;
    }
}

// The walk through one match, in steps of sixteen bytes. The backward DFA runs twice: once to leave
// its state after every step in `trail` (bytes / 16 + matches + 1 of them), and again a step at a
// time, ahead of the walk that needs a state for each byte.
struct Walk {
    const Machine<2>& machine;
    Row row;
    u32 start, end, steps, last_state;
    u16* states_after;
    u32* slots;

    DEVICE Walk(const Machine<2>& machine, const TextColumn& column, const Spans& spans, u32 match, u16* trail, u32* groups)
        : machine(machine), row(Row::of(column, __ldg(spans.rows + match))), start(spans.start(match)), end(spans.end(match)) {
        steps = (end - start + 15) / 16, last_state = machine.enter(machine.symbol_at(row, end));
        states_after = trail + start / 16 + match, slots = groups + u64(match) * spans.group_count * 2;
    }

    DEVICE u32 first_walker(const GroupTable& table) const { return __ldg(table.words + machine.symbol_before(row, start)); }
    DEVICE u32 state_after(u32 step) const { return step + 1 < steps ? states_after[step] : last_state; }

    DEVICE Words symbols(u32 step) const {
        return machine.symbols_or_skips(row, start + 16 * step, step < steps ? min(end - start - 16 * step, 16u) : 0);
    }
};

// Writes `spans.group_count` ranges for each match to `groups`; those of long matches as NONE.
KERNEL regex_groups_walk(Dfa dfa, TextColumn column, Spans spans, GroupTable table, u16* trail, u32* groups, LongMatches long_matches) {
    Machine<2> machine(dfa, column.text);
    for (u32 match = thread_index(); match < spans.count; match += gridDim.x * BLOCK) {
        Walk walk(machine, column, spans, match, trail, groups);
        for (u32 slot = 0; slot < spans.group_count * 2; slot++) walk.slots[slot] = NONE;
        if (walk.end - walk.start > long_matches.thread_bytes()) {
            long_matches.add(match);
            continue;
        }
        u32 state = walk.last_state, walker = walk.first_walker(table);
        for (u32 step = walk.steps; step-- > 1;) {
            machine.advance<true>(state, walk.symbols(step));
            walk.states_after[step - 1] = state;
        }
        for (u32 step = 0; step < walk.steps && walker != DONE; step++) {
            u32 cells[16], saving = 0;
            Words symbols = walk.symbols(step);
            state = walk.state_after(step);
            machine.walk<true>(state, symbols, [&](int index, u32 next) { cells[index] = next; });
            // Each state gives way to its move. Some lane saves at nearly every byte, so all wait
            // until they can save together.
#pragma unroll
            for (int index = 0; index < 16; index++) {
                cells[index] = machine.is_skipped(symbols, index) ? walker : table.cell(walker, cells[index]);
                walker = cells[index] & 0xFFFF;
                if (cells[index] >> 16) saving |= 1 << index;
            }
            for (; saving; saving &= saving - 1)
                table.for_saves(pick<16>(cells, lowest_bit(saving)), [&](u32 place) { walk.slots[place] = walk.start + 16 * step + lowest_bit(saving); });
        }
        table.take(walker, walk.last_state, [&](u32 place) { walk.slots[place] = walk.end; });
    }
}

// Writes the ranges of the long matches. A lane takes a step, in both directions.
KERNEL regex_groups_long_walk(Dfa dfa, TextColumn column, Spans spans, GroupTable table, u16* trail, u32* groups, LongMatches long_matches) {
    Machine<2> machine(dfa, column.text);
    long_matches.share_among_warps([&](u32 match) {
        Walk walk(machine, column, spans, match, trail, groups);
        u32 rounds = 0, state = walk.last_state, walker = walk.first_walker(table);
        for (u32 done = 0; done < walk.steps; done += 32) {
            // Before the match's start it wraps around, and has no symbols.
            u32 step = walk.steps - 1 - done - lane_index(), after = 0;
            if (step - 64 < walk.steps) PREFETCH(column.text + walk.start + 16 * (step - 64));
            Words symbols = walk.symbols(step);
            state = machine.settle_over(symbols, state, rounds, [&](u32 entry) {
                after = entry;
                machine.advance_alone<true>(entry, symbols);
                return entry;
            });
            if (step < walk.steps) walk.states_after[step] = after;
        }
        __syncwarp();

        // The latest save of a slot counts, and NONE is -1.
        auto save = [&](u32 place, u32 at) { atomicMax((int*)walk.slots + place, int(at)); };
        for (u32 step = lane_index(); step - lane_index() < walk.steps && walker != DONE; step += 32) {
            u32 states[16], entered = 0, moves = 0;
            if (step + 64 < walk.steps) {
                PREFETCH(column.text + walk.start + 16 * (step + 64));
                PREFETCH(walk.states_after + step + 64);
            }
            Words symbols = walk.symbols(step);
            state = walk.state_after(step);
            machine.walk<true>(state, symbols, [&](int index, u32 next) { states[index] = machine.is_skipped(symbols, index) ? NONE : next; });
            walker = settle(walker, 0, rounds, [](u32 same, u32) { return same; }, [&](u32 own) {
                entered = own, moves = 0;
#pragma unroll
                for (int index = 0; index < 16; index++)
                    if (states[index] != NONE) own = table.cell(own, states[index]), moves |= own, own &= 0xFFFF;
                return own;
            });
#pragma unroll
            for (int index = 0; index < 16; index++)
                if (moves >> 16 && states[index] != NONE)
                    table.take(entered, states[index], [&](u32 place) { save(place, walk.start + 16 * step + index); });
        }
        if (lane_index() == 0) table.take(walker, walk.last_state, [&](u32 place) { save(place, walk.end); });
    });
}

// Writes `count` ranges for each match to `groups`. Range i is the first that took part among the
// match's own at `places[starts[i]..starts[i + 1]]`. Launch: a thread a match.
KERNEL regex_groups_first_of(Spans spans, const u32* starts, const u32* places, u32 count, uint2* groups) {
    u64 match = thread_index();
    for (u32 group = 0; group < count && match < spans.count; group++) {
        uint2 range = make_uint2(NONE, NONE);
        for (u32 at = starts[group]; at < starts[group + 1] && range.x == NONE; at++) range = spans.groups[match * spans.group_count + places[at]];
        groups[match * count + group] = range;
    }
}
