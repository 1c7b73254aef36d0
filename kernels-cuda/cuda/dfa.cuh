// Stepping a DFA over sixteen bytes at a time. The host's `pattern/automaton` makes the tables,
// and explains symbols (alphabet.rs) and formats (table.rs).
#pragma once
#include "warp.cuh"

constexpr u32 SKIP = 0x80, ANY_WIDE = 0xC0, FINAL_NEWLINE = 0xFE, EDGE = 0xFF;
// A row of a direct table, as in table.rs.
constexpr u32 DIRECT_ROW_BYTES = 292;
constexpr u32 BASIC_PLANE = 0x10000, SYMBOL_PAGES = 0x110000 / 64;

struct Dfa {
    const u8* table;
    const u8* wide_symbols;  // null if the text's bytes serve as symbols
    u32 shared_bytes;        // the table's size if it is to be copied to shared memory, else 0
    u32 direct, scale;
    u32 start, idle, entries;
    u32 has_final_newline;
    u32 letters_at;  // where the table has the states after 1, 2, 4 .. 256 letters; 0 if it has none
};

// Moves bit 2i + 1 to bit i. The other bits must be 0.
DEVICE u32 odd_bits(u32 bits) {
    bits = (bits >> 1 | bits >> 2) & 0x33333333;
    bits = (bits | bits >> 2) & 0x0F0F0F0F;
    return __byte_perm(bits | bits >> 4, 0, 0x4420);
}

// Reads sixteen bytes after another from any position, with one aligned load for each.
struct Reader {
    const u8* text;
    Words ahead;

    DEVICE void seek(u32 at) { ahead = load_aligned(text + at / 16 * 16); }

    // `at` is that of the last `seek`, plus 16 for each call since.
    DEVICE Words next(u32 at) {
        Words low = ahead;
        seek(at + 16);
        return shifted(low, ahead, at);
    }
};

// A DFA whose table is in place. Its moves have FLAG_BITS flags. If MAY_SHARE, the whole block
// constructs it; if not, the table stays in global memory.
template <int FLAG_BITS, bool MAY_SHARE = true>
struct Machine {
    static constexpr u32 FLAGS = (1 << FLAG_BITS) - 1, HALT = 1 << FLAG_BITS;

    const Dfa& dfa;
    const u8* text;
    const u8* table;

    DEVICE static u8* shared_table() {
        DYNAMIC_SHARED(shared);
        return (u8*)shared;
    }

    DEVICE Machine(const Dfa& dfa, const u8* text) : dfa(dfa), text(text), table(dfa.table) {
        if constexpr (MAY_SHARE) {
            for (u32 at = threadIdx.x * 16; at < dfa.shared_bytes; at += BLOCK * 16)
                store_aligned(shared_table() + at, load_aligned(dfa.table + at));
            __syncthreads();
            if (dfa.shared_bytes) table = shared_table();
        }
    }

    template <bool DIRECT>
    DEVICE u32 move(u32 state, u32 symbol) const {
        if (!MAY_SHARE && DIRECT) return __ldg(table + state * dfa.scale + symbol);
        if (!MAY_SHARE) return __ldg((const u16*)(table + 256 + state * dfa.scale) + __ldg(table + symbol));
        if (DIRECT) return shared_table()[state * dfa.scale + symbol];
        return ((const u16*)(table + 256 + state * dfa.scale))[table[symbol]];
    }

    // The next state, with the move's flags.
    DEVICE u32 move(u32 state, u32 symbol) const {
        return dfa.direct ? move<true>(state, symbol) : move<false>(state, symbol);
    }

    // The state in which to set out from a match's end, with this symbol behind.
    DEVICE u32 enter(u32 symbol) const { return move(dfa.entries, symbol); }

    // A direct move on symbol `index`. The state joins the symbols in one word, so that a dot product
    // gives the entry's place. That spares the integer unit, which bounds a machine with flags.
    // The state takes the word's low byte, less its flags, and a symbol from there moves up by one.
    DEVICE static u32 move_by_product(u32 state, Words symbols, int index) {
        u32 word = symbols.w[index / 4], others = index % 4 ? word & ~0xFFu : word << 8;
        return shared_table()[__dp4a((state & 0xFF & ~FLAGS) | (others & ~(0xFF & ~FLAGS)), DIRECT_ROW_BYTES >> FLAG_BITS | 1u << 8 * max(index % 4, 1), 0u)];
    }

    // Calls `moved(i, move)` for each symbol in turn.
    template <bool BACKWARD, bool DIRECT, class Moved>
    DEVICE void walk(u32& state, Words symbols, Moved moved) const {
#pragma unroll
        for (int step = 0; step < 16; step++) {
            int index = BACKWARD ? 15 - step : step;
            u32 next = DIRECT && MAY_SHARE && FLAG_BITS ? move_by_product(state, symbols, index) : move<DIRECT>(state, symbols.byte(index));
            moved(index, next);
            state = next & ~FLAGS;
        }
    }

    template <bool BACKWARD, class Moved>
    DEVICE void walk(u32& state, Words symbols, Moved moved) const {
        if (dfa.direct) walk<BACKWARD, true>(state, symbols, moved);
        else walk<BACKWARD, false>(state, symbols, moved);
    }

    // Returns the flags of the move on symbol i in bits 2i and 2i + 1.
    template <bool BACKWARD = false>
    DEVICE u32 advance(u32& state, Words symbols) const {
        u32 flags = 0;
        walk<BACKWARD>(state, symbols, [&](int, u32 next) {
            flags = BACKWARD ? flags * 4 + (next & FLAGS) : __funnelshift_r(flags, next, FLAG_BITS);
        });
        return flags;
    }

    // As `advance`, for a lane that the rest of its warp waits for. A load that is known to be from
    // shared memory takes a third less time.
    template <bool BACKWARD = false>
    DEVICE u32 advance_alone(u32& state, Words symbols) const {
        if (!dfa.shared_bytes) return advance<BACKWARD>(state, symbols);
        Machine in_shared = *this;
        in_shared.table = shared_table();
        return in_shared.template advance<BACKWARD>(state, symbols);
    }

    DEVICE bool is_skipped(Words symbols, int index) const {
        return !((symbols.w[index / 4] ^ HIGH_BITS) & (dfa.wide_symbols ? 0xFFu : 0xC0u) << index % 4 * 8);
    }

    DEVICE u32 wide_symbol(u32 word) const {
        if (!starts_four_bytes(word)) return __ldg(dfa.wide_symbols + decode_basic(word));
        const u8* paged = dfa.wide_symbols + BASIC_PLANE;
        u32 c = decode(word), page = __ldg((const u16*)paged + c / 64);
        return __ldg(paged + 2 * SYMBOL_PAGES + page * 64 + c % 64);
    }

    // Of the character that starts at `at`.
    DEVICE u32 symbol_at(Row row, u32 at) const {
        if (at == row.end) return EDGE;
        u32 byte = __ldg(text + at);
        if (byte >= 0x80) return dfa.wide_symbols ? wide_symbol(load_word(text, at)) : ANY_WIDE;
        return byte == '\n' && at + 1 == row.end && dfa.has_final_newline ? FINAL_NEWLINE : byte;
    }

    DEVICE u32 symbol_before(Row row, u32 at) const {
        return at == row.start ? EDGE : symbol_at(row, character_start(text, at - 1, row.start));
    }

    // Puts symbols in place of the wide characters in `kept`, which is `bytes` as far as it goes.
    // Two bytes hold one lead at most, so eight look-ups without a branch do for most text. Dot
    // products pick that character's bytes out of its half of a word.
    DEVICE void translate(Words& kept, Words bytes, u32 beyond) const {
        u32 words[5] = {bytes.w[0], bytes.w[1], bytes.w[2], bytes.w[3], beyond};
#pragma unroll
        for (int i = 0; i < 4; i++) {
            u32 long_leads = long_lead_bytes(kept.w[i]), leads = (lead_bytes(kept.w[i]) ^ long_leads) >> 7, payload = leads * 0x3F;
            u32 firsts = words[i] & payload, seconds = __funnelshift_r(words[i], words[i + 1], 8) & payload;
            u32 thirds = __funnelshift_r(words[i], words[i + 1], 16) & payload;
            kept.w[i] &= ~((kept.w[i] >> 7 & 0x01010101) * 0x7F);
#pragma unroll
            for (int half = 0; half < 32; half += 16) {
                u32 c = __dp4a(firsts, 0x4040u << half, __dp4a(seconds, 0x0101u << half, 0u));
                if (c >= 0x800) c = __dp4a(thirds, 0x0101u << half, c * 64) % BASIC_PLANE;
                kept.w[i] |= __ldg(dfa.wide_symbols + c) * (leads & 0xFFFFu << half);
            }
            if (long_leads) {
                u32 shift = highest_bit(long_leads) - 7;
                kept.w[i] |= wide_symbol(__funnelshift_r(words[i], words[i + 1], shift)) << shift;
            }
        }
    }

    // The symbols of `bytes`, which lie at `at` and end before their row does.
    DEVICE Words inner_symbols(Words bytes, u32 at) const {
        if (dfa.wide_symbols && !bytes.is_ascii()) translate(bytes, bytes, load_word(text, at + 16));
        return bytes;
    }

    // The symbols of the first `count` of `bytes`, which lie at `at`, and then SKIP.
    DEVICE Words symbols(Row row, Words bytes, u32 at, u32 count) const {
        Words result = bytes;
        if (count < 16) {
#pragma unroll
            for (int i = 0; i < 4; i++) {
                u32 kept = low_bytes(int(count) - 4 * i);
                result.w[i] = (bytes.w[i] & kept) | (HIGH_BITS & ~kept);
            }
        }
        if (dfa.wide_symbols && !bytes.is_ascii()) translate(result, bytes, load_word(text, at + 16));
        if (dfa.has_final_newline && at + count == row.end && __ldg(text + row.end - 1) == '\n')
            result.flip(count - 1, '\n' ^ FINAL_NEWLINE);
        return result;
    }

    // As above, for 1 to 16 bytes anywhere.
    DEVICE Words symbols(Row row, u32 at, u32 count) const { return symbols(row, load_unaligned(text, at), at, count); }

    // As above, also for no bytes.
    DEVICE Words symbols_or_skips(Row row, u32 at, u32 count) const {
        return count ? symbols(row, at, count) : Words{{HIGH_BITS, HIGH_BITS, HIGH_BITS, HIGH_BITS}};
    }

    // A lane's share of the window at `window`.
    struct Share {
        u32 at, count;
        bool ends_row;
        Words symbols;
    };

    DEVICE Share share(Row row, u32 window) const {
        u32 at = window + 16 * lane_index(), count = min(row.end - min(at, row.end), 16u);
        PREFETCH(text + min(at + 2 * WINDOW, row.end));
        return {at, count, at <= row.end && count < 16, symbols_or_skips(row, at, count)};
    }

    // As `settle`, for a lane with these symbols. It guesses that each character since the frontier
    // was a plain letter, which is right for a counter such as `.{76}` and for a state that lasts.
    template <class Step>
    DEVICE u32 settle_over(Words symbols, u32 first, u32& rounds, Step step) const {
        auto guess = [&](u32 state, u32 frontier) {
            if (!dfa.letters_at) return state;
            u32 own = 16;
#pragma unroll
            for (int i = 0; i < 4; i++) own -= __popc(dfa.wide_symbols ? zero_bytes(symbols.w[i] ^ HIGH_BITS) : continuation_bytes(symbols.w[i]));
            u32 before = warp_running_sum(own) - own, letters = before - min(__shfl_sync(ALL_LANES, before, frontier), before);
            for (const u16* after = (const u16*)(dfa.table + dfa.letters_at); letters; letters /= 2, after += dfa.entries >> FLAG_BITS)
                if (letters & 1) state = __ldg(after + (state >> FLAG_BITS));
            return state;
        };
        return settle(first, HALT, rounds, guess, step);
    }

    // These three are for a DFA that halts at the first match.
    DEVICE u32 state_at(Row row, Cursor cursor, u32 until) const {
        u32 state = cursor.state;
        Reader reader{text};
        reader.seek(cursor.at);
        for (u32 at = cursor.at; at < until && state > HALT; at += 16)
            advance(state, symbols(row, reader.next(at), at, min(until - at, 16u)));
        return until == row.end ? move(state, EDGE) : state;
    }

    // Also says where it halted, to within sixteen bytes. The loop leaves the last step out, which
    // suits short rows, but slows a single pattern on prose.
    DEVICE Cursor read_to(Row row, Cursor cursor, u32 until) const {
        u32 at = cursor.at, state = cursor.state;
        Reader reader{text};
        reader.seek(at);
        for (; at + 16 < until && state > HALT; at += 16) advance(state, inner_symbols(reader.next(at), at));
        if (state <= HALT) return {at, state};
        if (at < until) advance(state, symbols(row, reader.next(at), at, until - at));
        return {until, until == row.end ? move(state, EDGE) : state};
    }

    DEVICE bool accepts_by_warp(Row row) const {
        u32 state = dfa.start, rounds = 0;
        for (u32 window = row.start; state > HALT; window += WINDOW) {
            Share own = share(row, window);
            state = settle_over(own.symbols, state, rounds, [&](u32 entry) {
                advance_alone(entry, own.symbols);
                return own.ends_row ? move(entry, EDGE) : entry;
            });
        }
        return state == HALT;
    }
};
