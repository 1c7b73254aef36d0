// Leftmost-first matching by trying a pattern's paths in order of preference, as RE2's BitState
// does (Cox, "Regular Expression Matching in the Wild", 2010). Its tables grow with the pattern,
// where a DFA's may explode. The host's `pattern/automaton/paths/` makes and explains them.
//
// A step looks up the walker and the next character's class, so only paths that can read that
// character are tried. A thread remembers where it has failed, which keeps the search linear outside
// look-around and atomic groups. That memory is a small cache, so each run also has a budget.
#pragma once
#include "rows.cuh"

// The first rows of the table.
constexpr u32 FAILED = 0, MATCHED = 1, START = 2, RETRY = 3, HEAD = 4;
constexpr u32 HEADER_WORDS = 16, IS_ANCHORED = 1, COUNTS_EVERY_EMPTY_MATCH = 2;
// See `Command` in nfa.rs. BACK has its count above these bits.
constexpr u32 ENTER = 1, COMMIT = 2, RETURN = 3, REFUTE = 4, ARRIVE = 5, BACK = 6, COMMAND_BITS = 3;
// More than the 200 of the longest usual counted repeat. A loop on one class takes only one.
constexpr u32 MAX_FRAMES = 256;
// Each holds one walker at 32 positions.
constexpr u32 MEMO_ENTRIES = 128;
constexpr u32 SCRATCH_BYTES = MAX_FRAMES * 16 + MEMO_ENTRIES * 8;
// A run may take this many steps beyond its allowance for each byte, for a match that goes on.
constexpr u32 SPARE_STEPS = 1 << 16;
// With the largest allowance, a thread is done within half a second.
constexpr u32 MAX_BUDGETED_BYTES = 1 << 12;

struct Paths {
    const u16* words;
    const u32* cells;
    // Another cell to try if this one fails. Then the index of its saves, and above that a command.
    const uint2* extras;
    u32 classes, last_page, final_newline, flags;
    u32 pages_at, saves_at, opening_bytes_at, shortest;
    u32 allowance;

    DEVICE explicit Paths(const u32* table) : words((const u16*)(table + HEADER_WORDS)) {
        uint4 sizes = __ldg((const uint4*)table), places = __ldg((const uint4*)table + 1), rest = __ldg((const uint4*)table + 2);
        classes = sizes.x, last_page = sizes.y, final_newline = sizes.z, flags = sizes.w;
        pages_at = places.x, saves_at = places.y, opening_bytes_at = places.z, shortest = places.w;
        cells = table + rest.x, extras = (const uint2*)(table + rest.y), allowance = rest.z;
    }

    DEVICE bool is_anchored() const { return flags & IS_ANCHORED; }
    DEVICE u32 edge() const { return classes - 1; }
    DEVICE u32 cell(u32 row, u32 kind) const { return __ldg(cells + row * classes + kind); }
    DEVICE uint2 extra(u32 cell) const { return cell >> 16 ? __ldg(extras + (cell >> 16)) : make_uint2(0, 0); }
    DEVICE u32 budget(u32 bytes) const { return min(bytes, MAX_BUDGETED_BYTES) * allowance + SPARE_STEPS; }

    DEVICE u32 wide_class(u32 c) const {
        return __ldg(words + __ldg(words + pages_at + min(c / 64, last_page)) * 64 + c % 64);
    }
};

// The table of a part of the pattern that is rare in text, and the most characters before that part.
struct Probe {
    const u32* table;  // null if there is none
    u32 longest_head;

    DEVICE explicit Probe(const u32* whole) {
        uint2 fields = __ldg((const uint2*)(whole + 12));
        table = fields.x ? whole + fields.x : nullptr, longest_head = fields.y;
    }
};

// Where a match's groups go: `places` has, for each slot of the pattern, its place or NONE.
struct Slots {
    const u32* places;
    u32* values;
};

// What a failing path comes back to. Its walker tells which of three kinds it is.
struct alignas(16) Frame {
    static constexpr u32 SAVED = FAILED, OPENED = MATCHED;

    // A choice is tried at each position from `at` down to `from`, which differ for a loop.
    // SAVED: `at` is the value to put back in the place `from`.
    // OPENED: a look-around or an atomic group opened at `at`, within the one of depth `from`.
    u32 at, from, walker, cell;
};

struct Backtracker {
    // A cursor's states. While RESUMING, an empty match at its position does not count.
    static constexpr u32 SEARCHING = 1, RESUMING = 2;
    // In place of a cell to try: look up the most preferred, or the one after that.
    static constexpr u32 FIRST = NONE, SECOND = NONE - 1;

    struct Character {
        u32 kind, bytes;
    };

    // How many frames there are, and how many up to that of the innermost open group.
    struct Depth {
        u32 all, group;
    };

    Paths paths;
    const u8* text;
    Frame* frames;
    uint2* memo;

    DEVICE Backtracker(const u32* table, const u8* text, u8* scratch) : paths(table), text(text) {
        frames = (Frame*)(scratch + u64(thread_index()) * SCRATCH_BYTES);
        memo = (uint2*)(frames + MAX_FRAMES);
    }

    DEVICE Character read(Row row, u32 at, u32 byte) const {
        if (at == row.end) return {paths.edge(), 1};
        if (byte >= 0x80) return {paths.wide_class(decode(load_word(text, at))), min(character_bytes(byte), row.end - at)};
        return {byte == '\n' && at + 1 == row.end ? paths.final_newline : __ldg(paths.words + byte), 1};
    }

    DEVICE u32 class_before(Row row, u32 at) const {
        if (at == row.start) return paths.edge();
        at = character_start(text, at - 1, row.start);
        return read(row, at, __ldg(text + at)).kind;
    }

    // The first character boundary from `at` on.
    DEVICE u32 boundary_from(Row row, u32 at) const {
#pragma unroll 1
        for (u32 end = min(at + 3, row.end); at < end && (__ldg(text + at) & 0xC0) == 0x80;) at++;
        return at;
    }

    // Whether the walker was at this offset before, and so has failed there.
    DEVICE bool is_revisited(u32 walker, u32 offset) const {
        if (offset / 32 > 0xFFFF) return false;
        u32 key = walker << 16 | offset / 32;
        uint2* entry = memo + (walker * 37 + offset / 32) % MEMO_ENTRIES;
        uint2 old = *entry;
        u32 visited = old.x == key ? old.y : 0;
        *entry = make_uint2(key, visited | 1u << offset % 32);
        return visited >> offset % 32 & 1;
    }

    // How many of the bytes from `at` to the end of its eight can begin no match.
    DEVICE u32 bytes_to_skip(u64 eight, u32 at) const {
        const u8* opens = (const u8*)(paths.words + paths.opening_bytes_at);
        u32 bits = 1;
#pragma unroll
        for (int i = 7; i >= 0; i--) bits = 2 * bits + __ldg(opens + (u32(eight >> 8 * i) & 0xFF));
        return lowest_bit(bits >> at % 8);
    }

    // Tries each start from the cursor's up to `until`, and the row's end too if that is `until`.
    // Calls `found(start, end)` for each match, until it returns false. Returns as a Scanner's `run`,
    // and lowers the budget. It is one flat loop, so that the lanes of a warp stay together.
    template <bool SAVES, class Found>
    DEVICE Cursor search(Row row, Cursor cursor, u32 until, u32& budget, Slots slots, Found found) const {
        u32 start = cursor.at, at = start, resumed = cursor.state == RESUMING ? start : NONE;
        u32 limit = until == row.end ? until + 1 : until, granted = budget;
        if (start >= limit) return cursor;
        if (row.end - start < paths.shortest) return {0, DONE};
        u32 walker = paths.cell(START, class_before(row, start)), cell = FIRST, loaded = NONE;
        u64 eight = 0;
        Depth depth = {};
        Character opening = {};
        bool is_in_loop = false, remembers = false, counts_all = paths.flags & COUNTS_EVERY_EMPTY_MATCH;
        for (; budget; budget--) {
            if (at / 8 != loaded) eight = __ldg((const u64*)text + (loaded = at / 8));
            Character next = read(row, at, u32(eight >> at % 8 * 8) & 0xFF);
            if (at == start) opening = next;
            bool is_first = cell == FIRST;
            if (cell >= SECOND) {
                cell = paths.cell(walker, next.kind);
                if (!is_first) cell = paths.extra(cell).x;
            }
            uint2 extra = paths.extra(cell);
            u32 target = cell & 0xFFFF;
            bool loops = is_first && target == walker && !(SAVES && extra.y);
            // A loop with no way out is noted here and there, or each start would walk all of it.
            // Within a group, or where the last match ended, an earlier visit need not have failed.
            bool is_noted = remembers && is_first && (extra.x || (loops && at % 16 < next.bytes));
            if (is_noted && !depth.group && at != start && is_revisited(walker, at - cursor.at))
                target = FAILED, extra = make_uint2(0, 0);

            if (extra.x && loops && is_in_loop) {
                frames[depth.all - 1].at = at;
            } else if (extra.x) {
                if (depth.all == MAX_FRAMES) break;
                frames[depth.all++] = {at, at, walker, loops ? SECOND : extra.x};
            }
            is_in_loop = loops && (is_in_loop || extra.x);
            if (SAVES && extra.y & 0xFFFF && !save(slots, extra.y & 0xFFFF, at, depth.all)) break;
            cell = FIRST;
            if (extra.y >> 16) {
                if (depth.all == MAX_FRAMES) break;
                target = obey<SAVES>(extra.y >> 16, row, at, depth, budget) ? paths.cell(target, class_before(row, at)) : FAILED;
                next.bytes = 0;
            }
            if (target > MATCHED) {
                walker = target, at += next.bytes;
                continue;
            }

            is_in_loop = false;
            // Most searches are over before they would gain by remembering.
            if (!remembers && granted - budget > 4 * (at - cursor.at) + 64) {
                for (u32 entry = 0; entry < MEMO_ENTRIES; entry++) memo[entry] = make_uint2(0, 0);
                remembers = true;
            }
            if (counts_all && at == resumed) target = FAILED;
            if (target == FAILED && backtrack<SAVES>(slots, depth, at, walker, cell)) continue;

            if (target == MATCHED && at != resumed && !found(start, at)) return {0, DONE};
            bool is_past_match = target == MATCHED && (at > start || counts_all);
            if (is_past_match) resumed = counts_all && at > start ? NONE : at, start = at;
            else start += opening.bytes;
            u32 skipped = paths.opening_bytes_at && start < until ? bytes_to_skip(start / 8 == loaded ? eight : __ldg((const u64*)text + start / 8), start) : 0;
            if (skipped) start = boundary_from(row, min(start + skipped, until));
            if (start > row.end || row.end - start < paths.shortest || (paths.is_anchored() && start > row.start)) return {0, DONE};
            if (start >= limit) return {start, start == resumed ? RESUMING : SEARCHING};
            walker = paths.cell(target == FAILED ? RETRY : START, is_past_match || skipped ? class_before(row, start) : opening.kind);
            at = start, depth = {};
        }
        return {0, GAVE_UP};
    }

    // Undoes all since the latest choice, and takes that. False if there is none.
    template <bool SAVES>
    DEVICE bool backtrack(Slots slots, Depth& depth, u32& at, u32& walker, u32& cell) const {
        for (; depth.all; depth.all--) {
            Frame frame = frames[depth.all - 1];
            if (frame.walker > MATCHED) {
                at = frame.at, walker = frame.walker, cell = frame.cell;
                if (at > frame.from) frames[depth.all - 1].at = character_start(text, at - 1, frame.from);
                else depth.all--;
                return true;
            }
            if (frame.walker == Frame::OPENED) depth.group = frame.from;
            else if (SAVES) slots.values[frame.from] = frame.at;
        }
        return false;
    }

    // False if the path fails. There is room for a frame.
    template <bool SAVES>
    DEVICE bool obey(u32 command, Row row, u32& at, Depth& depth, u32& budget) const {
        if (command == ENTER) {
            frames[depth.all++] = {at, depth.group, Frame::OPENED, 0};
            depth.group = depth.all;
            return true;
        }
        if (command % (1 << COMMAND_BITS) == BACK) {
            u32 count = command >> COMMAND_BITS;
            budget -= min(count / 2, budget - 1);
#pragma unroll 1
            for (; count && at > row.start; count--) at = character_start(text, at - 1, row.start);
            return count == 0;
        }
        Frame opened = frames[depth.group - 1];
        if (command == ARRIVE) return at == opened.at;
        u32 kept = depth.group - 1;
#pragma unroll 1
        for (u32 index = depth.group; SAVES && kept && index < depth.all; index++)
            if (frames[index].walker == Frame::SAVED) frames[kept++] = frames[index];
        depth = {kept, opened.from};
        if (command == RETURN) at = opened.at;
        return command != REFUTE;
    }

    // False if there is no room to undo it.
    DEVICE bool save(Slots slots, u32 list, u32 at, u32& depth) const {
#pragma unroll 1
        for (const u16* slot = paths.words + paths.saves_at + list; *slot != END_OF_SAVES; slot++) {
            u32 place = __ldg(slots.places + *slot);
            if (place == NONE) continue;
            if (depth == MAX_FRAMES) return false;
            if (depth) frames[depth++] = {slots.values[place], place, Frame::SAVED, 0};
            slots.values[place] = at;
        }
        return true;
    }
};
