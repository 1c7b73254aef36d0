// Which of many regexes match in each row. As in RE2's FilteredRE2, a rule is tried only on the rows
// that hold the literals that it requires. The host's `pattern/rules/` makes and explains the tables.
//
// The candidates are a matrix with a line of bits for each rule. So they take bounded memory, and
// come sorted by rule, so that the lanes of a warp mostly share one DFA.
#include "backtrack.cuh"
#include "dfa.cuh"

// A thread looks for literals in a piece of a row, and in as much more as the longest of them has.
constexpr u32 PIECE_BYTES = 80, MAX_LITERAL_BYTES = 16;
// In a move of the literals' automaton: a literal ends here.
constexpr u32 HIT = 0x8000;

// The rules that one pass takes, and the rows.
struct RuleGroup {
    const u8* columns;  // for each byte, its column in `moves`
    const u16* moves;
    const u32* hit_starts;  // for each state, its first clause in `hit_clauses`
    const u16* hit_clauses;
    const uint4* rules;
    const u8* tables;
    u32 width, clauses, first_rule, count;
};

struct Matrix {
    u32* bits;
    u32* firsts;  // for each row of the column, the lowest rule found; null if all are wanted
    u32 first_row, rows;
    u32 stride;  // the words in a rule's line

    // Whether no rule up to this one is known to match in that row of the matrix.
    DEVICE bool wants(u32 row, u32 rule) const { return !firsts || ((volatile u32*)firsts)[first_row + row] > rule; }
};

struct Rule {
    Dfa dfa;  // its table is null if it has none
    u32 clauses;
    u32 exact_below;  // the DFA's yes is certain for a row of less than this
    const u32* paths;

    DEVICE Rule(const RuleGroup& group, u32 index) {
        uint4 places = __ldg(group.rules + 2 * index), rest = __ldg(group.rules + 2 * index + 1);
        auto table = [&](u32 place) { return place == NONE ? nullptr : group.tables + u64(place) * 16; };
        clauses = places.x, paths = (const u32*)table(places.w), exact_below = rest.w;
        dfa = {table(places.y), table(places.z), 0, rest.z & 1, rest.x, rest.y, 0, rest.z >> 2, rest.z >> 1 & 1, 0};
    }
};

// Writes the matrix: a rule's bit is set if the row holds a literal of each of its two clauses. An
// Aho-Corasick automaton finds those. Launch: a thread a row, with WARPS words of shared memory for
// each clause.
KERNEL rules_candidates(RuleGroup group, TextColumn column, Matrix matrix) {
    DYNAMIC_SHARED(clause_bits);
    __shared__ u16 hits[16][BLOCK];
    __shared__ u8 columns[256];
    __shared__ u32 first_pieces[BLOCK + 1], warp_pieces[WARPS];
    u32* found = (u32*)clause_bits;
    for (u32 word = threadIdx.x; word < group.clauses * WARPS; word += BLOCK) found[word] = 0;
    columns[threadIdx.x] = __ldg(group.columns + threadIdx.x);
    __syncthreads();

    auto scan = [&](u32 place, u32 from, u32 to) {
        Reader reader{column.text};
        reader.seek(from);
        for (u32 at = from, state = 0; at < to; at += 16) {
            Words bytes = reader.next(at);
            // Some lane has a hit at nearly every byte, so they wait until all can handle theirs.
            u32 count = 0;
#pragma unroll
            for (int i = 0; i < 16; i++) {
                u32 move = __ldg(group.moves + state * group.width + columns[bytes.byte(i)]);
                state = move & ~HIT;
                if (move & HIT && at + i < to) hits[count++][threadIdx.x] = state;
            }
            for (u32 next = 0, end = 0; count || next < end; next++) {
                if (next == end) {
                    const u32* starts = group.hit_starts + hits[--count][threadIdx.x];
                    next = __ldg(starts), end = __ldg(starts + 1);
                }
                atomicOr(found + __ldg(group.hit_clauses + next) * WARPS + place / 32, 1u << place % 32);
            }
        }
    };
    u32 first = matrix.first_row + blockIdx.x * BLOCK, index = first + threadIdx.x;
    bool is_open = thread_index() < matrix.rows && is_valid(column.validity, index) && (!matrix.firsts || matrix.firsts[index] == NONE);
    // Every row holds clause 0.
    u32 open = __ballot_sync(ALL_LANES, is_open);
    if (lane_index() == 0) found[warp_index()] = open;
    Row own = Row::of(column, min(index, column.rows - 1));
    u32 pieces = is_open ? (max(own.end - own.start, MAX_LITERAL_BYTES + 1) - MAX_LITERAL_BYTES - 1) / PIECE_BYTES + 1 : 0;
    u32 through = warp_running_sum(pieces);
    if (lane_index() == 31) warp_pieces[warp_index()] = through;
    __syncthreads();
    for (u32 warp = 0; warp < warp_index(); warp++) through += warp_pieces[warp];
    first_pieces[threadIdx.x] = through - pieces;
    if (threadIdx.x == BLOCK - 1) first_pieces[BLOCK] = through;
    __syncthreads();
    for (u32 piece = threadIdx.x; piece < first_pieces[BLOCK]; piece += BLOCK) {
        u32 place = last_at_most(0, BLOCK - 1, piece, [&](u32 other) { return first_pieces[other]; });
        Row row = Row::of(column, first + place);
        u32 from = row.start + (piece - first_pieces[place]) * PIECE_BYTES;
        scan(place, from, min(from + PIECE_BYTES + MAX_LITERAL_BYTES, row.end));
    }
    __syncthreads();
    for (u32 item = threadIdx.x; item < group.count * WARPS; item += BLOCK) {
        u32 rule = item / WARPS, word = item % WARPS, clauses = Rule(group, rule).clauses;
        matrix.bits[u64(rule) * matrix.stride + blockIdx.x * WARPS + word] = found[(clauses & 0xFFFF) * WARPS + word] & found[(clauses >> 16) * WARPS + word];
    }
}

enum Verdict { REFUTED, CONFIRMED, STILL_OPEN, UNDECIDED };

// The rules of a group that one kernel judges, in order.
struct RuleList {
    const u16* numbers;
    u32 count;
};

// A candidate is its rule, above this many bits for its row in the matrix.
constexpr u32 ROW_BITS = 22;

// Judges one candidate in each lane that `is_own`.
template <class Judge>
DEVICE void judge_candidates(const RuleGroup& group, const TextColumn& column, const Matrix& matrix, Undecided undecided, Judge judge,
                             u32 candidate, bool is_own) {
    u32 index = candidate >> ROW_BITS, place = candidate & low_bits(ROW_BITS);
    Rule rule(group, index);
    Row row = Row::of(column, matrix.first_row + place);
    is_own = is_own && matrix.wants(place, group.first_rule + index);
    bool is_long = is_own && Judge::needs_warp(rule, row.end - row.start);
    Verdict verdict = is_own && !is_long ? judge.by_thread(rule, row) : STILL_OPEN;
    for (u32 lanes = __ballot_sync(ALL_LANES, is_long); lanes; lanes &= lanes - 1) {
        Row other = Row::of(column, __shfl_sync(ALL_LANES, row.index, lowest_bit(lanes)));
        Rule its_rule(group, __shfl_sync(ALL_LANES, index, lowest_bit(lanes)));
        Verdict shared = other.end - other.start > MAX_WARP_BYTES ? UNDECIDED : judge.by_warp(its_rule, other);
        if (lane_index() == lowest_bit(lanes)) verdict = shared;
    }
    if (verdict == UNDECIDED) undecided.add(row.index);
    if (verdict == CONFIRMED && matrix.firsts) atomicMin(matrix.firsts + row.index, group.first_rule + index);
    if (verdict == REFUTED && (!matrix.firsts || rule.exact_below != NONE))
        atomicAnd(matrix.bits + u64(index) * matrix.stride + place / 32, ~(1u << place % 32));
}

// A warp reads `tile` words of a rule's line at a time, up to 32, and judges the candidates 32 at
// once. The lower rules come first, so that most rows need not try the higher ones. A Judge has:
//   QUEUES                         up to 4; the candidates of one queue are judged together
//   u32 queue_for(u32 bytes)
//   bool needs_warp(Rule, u32 bytes)
//   Verdict by_thread(Rule, Row)
//   Verdict by_warp(Rule, Row)     the same in every lane
template <class Judge>
DEVICE void verify(const RuleGroup& group, RuleList list, const TextColumn& column, const Matrix& matrix, u32 tile, Undecided undecided,
                   Judge judge) {
    __shared__ u32 all_queues[WARPS][Judge::QUEUES][64];
    auto& queues = all_queues[warp_index()];
    u32 words = (matrix.rows + 31) / 32, tiles = (words + tile - 1) / tile, items = tiles * list.count;
    auto rule_of = [&](u32 item) -> u32 { return __ldg(list.numbers + item / tiles); };
    auto load = [&](u32 item) {
        u32 word = item % tiles * tile + lane_index();
        return item < items && lane_index() < tile && word < words ? matrix.bits[u64(rule_of(item)) * matrix.stride + word] : 0;
    };
    // Each tile is loaded while the one before is at work.
    u32 item = thread_index() / 32, ahead = load(item);
    WarpBits<> in_hand;
    u32 first_candidate = 0, taken = 0;
    u32 lengths = 0;  // of the queues, a byte each
    while (taken < in_hand.total || item < items || lengths) {
        u32 full = lengths & 0x20202020;
        if (!full && taken < in_hand.total) {
            u32 candidate = first_candidate + in_hand.select(taken + lane_index()), place = candidate & low_bits(ROW_BITS), own = NONE;
            if (taken + lane_index() < in_hand.total && matrix.wants(place, group.first_rule + (candidate >> ROW_BITS))) {
                Row row = Row::of(column, matrix.first_row + place);
                own = Judge::queue_for(row.end - row.start);
            }
#pragma unroll
            for (u32 queue = 0; queue < Judge::QUEUES; queue++) {
                u32 lanes = __ballot_sync(ALL_LANES, own == queue);
                if (own == queue) queues[queue][(lengths >> 8 * queue & 0xFF) + __popc(lanes & low_bits(lane_index()))] = candidate;
                lengths += __popc(lanes) << 8 * queue;
            }
            taken += 32;
        } else if (!full && item < items) {
            in_hand = __any_sync(ALL_LANES, ahead != 0) ? WarpBits<>::of([&](u32) { return ahead; }) : WarpBits<>{};
            first_candidate = rule_of(item) << ROW_BITS | item % tiles * tile * 32, taken = 0;
            ahead = load(item += gridDim.x * WARPS);
        } else {
            u32 queue = highest_bit(full ? full : lengths) / 8, length = lengths >> 8 * queue & 0xFF, count = min(length, 32u);
            lengths -= count << 8 * queue;
            __syncwarp();
            u32 candidate = queues[queue][length - count + min(lane_index(), count - 1)];
            __syncwarp();
            judge_candidates(group, column, matrix, undecided, judge, candidate, lane_index() < count);
        }
    }
}

struct DfaJudge {
    static constexpr u32 MAX_THREAD_BYTES = 2048, QUEUES = 4;

    const u8* text;

    // A warp is as slow as its longest row, so it takes rows of like lengths.
    DEVICE static u32 queue_for(u32 bytes) { return (bytes > 112) + (bytes > 256) + (bytes > 640); }
    DEVICE static bool needs_warp(const Rule&, u32 bytes) { return bytes > MAX_THREAD_BYTES; }

    // A yes is also certain if the match is shorter than `exact_below`. So in a longer row the DFA runs
    // a second time, on just so many bytes before the place where it halted.
    DEVICE Verdict by_thread(const Rule& rule, Row row) const {
        Machine<0, false> machine(rule.dfa, text);
        Cursor entry = {row.start, rule.dfa.start};
        u32 until = row.end;
        for (Verdict otherwise = REFUTED;; otherwise = STILL_OPEN) {
            Cursor exit = machine.read_to(row, entry, until);
            if (exit.state != machine.HALT) return otherwise;
            if (exit.at - entry.at < rule.exact_below) return CONFIRMED;
            if (rule.exact_below == 0) return STILL_OPEN;
            until = exit.at, entry.at = until - (rule.exact_below - 1);
            entry.state = machine.enter(machine.symbol_before(row, entry.at));
        }
    }

    DEVICE Verdict by_warp(const Rule& rule, Row row) const {
        if (!Machine<0, false>(rule.dfa, text).accepts_by_warp(row)) return REFUTED;
        return row.end - row.start < rule.exact_below ? CONFIRMED : STILL_OPEN;
    }
};

// Runs each rule's DFA on its candidates, and lowers the firsts or clears the bits. Launch: any grid.
KERNEL rules_run_dfas(RuleGroup group, RuleList list, TextColumn column, Matrix matrix, u32 tile, Undecided undecided) {
    verify(group, list, column, matrix, tile, undecided, DfaJudge{column.text});
}

struct PathJudge {
    // Few candidates get here, so the time is that of the slowest, once for each queue. A lane tries
    // at most this many starts.
    static constexpr u32 MAX_THREAD_BYTES = 256, QUEUES = 1;

    const u8* text;
    u8* scratch;

    DEVICE static u32 queue_for(u32) { return 0; }

    // An anchored rule has only one start to share out.
    DEVICE static bool needs_warp(const Rule& rule, u32 bytes) {
        return bytes > MAX_THREAD_BYTES && !(rule.paths && Paths(rule.paths).is_anchored());
    }

    // Whether a match starts in `from..until`.
    DEVICE Verdict search(const Rule& rule, Row row, u32 from, u32 until) const {
        if (row.end - row.start < rule.exact_below) return CONFIRMED;
        if (!rule.paths) return UNDECIDED;
        Backtracker backtracker(rule.paths, text, scratch);
        bool is_found = false;
        Cursor start = {from < row.end ? character_start(text, from, row.start) : from, Backtracker::SEARCHING};
        u32 budget = backtracker.paths.budget(until - from);
        Cursor exit = backtracker.search<false>(row, start, until, budget, {}, [&](u32, u32) { return is_found = true, false; });
        return is_found ? CONFIRMED : exit.state == GAVE_UP ? UNDECIDED : REFUTED;
    }

    DEVICE Verdict by_thread(const Rule& rule, Row row) const { return search(rule, row, row.start, row.end); }

    DEVICE Verdict by_warp(const Rule& rule, Row row) const {
        u32 starts = min((row.end - row.start) / 32 + 1, MAX_THREAD_BYTES);
        for (u32 from = row.start + starts * lane_index(); from - starts * lane_index() < row.end; from += 32 * starts) {
            Verdict own = from < row.end ? search(rule, row, from, min(from + starts, row.end)) : REFUTED;
            if (__any_sync(ALL_LANES, own != REFUTED)) return __any_sync(ALL_LANES, own == CONFIRMED) ? CONFIRMED : UNDECIDED;
        }
        return REFUTED;
    }
};

// As `rules_run_dfas`, for what those left open. Launch: any grid, with SCRATCH_BYTES a thread.
KERNEL rules_backtrack(RuleGroup group, RuleList list, TextColumn column, Matrix matrix, u32 tile, Undecided undecided, u8* scratch) {
    verify(group, list, column, matrix, tile, undecided, PathJudge{column.text, scratch});
}

// Adds each row's rules in the verified matrix to its `counts`. Unless `items` is null, it also
// writes their numbers there, after the row's offset and its earlier count. Launch: a thread a row.
KERNEL rules_collect(RuleGroup group, Matrix matrix, u32* counts, const u32* offsets, u32* items) {
    if (thread_index() >= matrix.rows) return;
    u32 row = matrix.first_row + thread_index(), count = counts[row];
    for (u32 rule = 0; rule < group.count; rule++) {
        if (!bit_at(matrix.bits + u64(rule) * matrix.stride, thread_index())) continue;
        if (items) items[offsets[row] + count] = group.first_rule + rule;
        count++;
    }
    counts[row] = count;
}

// For each rule, where its whole table of paths lies in these (or NONE), and its number of groups.
struct CaptureTables {
    const uint2* rules;
    const u32* places;  // as in Slots: the same for every rule
    const u8* tables;
};

// Writes whether each row has a first rule and, unless `counts` is null, the number of its groups.
// Launch: a thread a row.
KERNEL rules_matched(const u32* firsts, u32 rows, u32* validity, CaptureTables captures, u32* counts) {
    u32 row = thread_index(), rule = row < rows ? firsts[row] : NONE;
    store_bit(validity, row, rows, rule != NONE);
    if (counts && row < rows) counts[row] = rule == NONE ? 0 : __ldg(captures.rules + rule).y;
}

// Each row's first rule, and where its groups go.
struct CaptureRows {
    const u32 *firsts, *offsets;
    u32* groups;  // all NONE
};

// Writes the ranges of the groups of each row's first match of its first rule. Launch: any grid,
// with SCRATCH_BYTES a thread.
KERNEL rules_captures(CaptureTables captures, TextColumn column, CaptureRows rows, Undecided undecided, u8* scratch) {
    for (u32 index = thread_index(); index < column.rows; index += gridDim.x * BLOCK) {
        u32 first = rows.offsets[index], count = rows.offsets[index + 1] - first;
        if (count == 0) continue;
        u32 place = __ldg(captures.rules + rows.firsts[index]).x, start = NONE;
        Slots slots = {captures.places, rows.groups + 2 * u64(first)};
        bool is_found = false;
        if (place != NONE) {
            Backtracker backtracker((const u32*)(captures.tables + u64(place) * 16), column.text, scratch);
            Row row = Row::of(column, index);
            u32 budget = backtracker.paths.budget(NONE), second_budget = budget;
            // A failed start would leave its slots behind, so the right one is found first.
            backtracker.search<false>(row, {row.start, Backtracker::SEARCHING}, row.end, budget, {}, [&](u32 at, u32) { return start = at, false; });
            if (start != NONE)
                backtracker.search<true>(row, {start, Backtracker::SEARCHING}, row.end, second_budget, slots, [&](u32, u32) { return is_found = true, false; });
        }
        if (is_found) continue;
        undecided.add(index);
        for (u32 slot = 0; slot < 2 * count; slot++) slots.values[slot] = NONE;
    }
}
