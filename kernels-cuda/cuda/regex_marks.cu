// Marks where matches start and which bytes they cover, for substitute.cu, in one forward pass. The
// host's `pattern/automaton/bounds.rs` says which patterns allow that. Long rows are not taken.
#include "dfa.cuh"

// The flags of bounds.rs.
constexpr u32 ENDS = 1, OPENS = 2;

struct Bounds {
    Dfa dfa;
    u32 *starts, *covered;  // zeroed, with a bit for each byte
};

struct BoundsScanner : Machine<2> {
    const Bounds& job;

    // What the latest attempt has read and is not yet known to cover.
    struct Pending {
        u32 from;
        bool adjoins;  // `from` is its start, where the row starts or another match ends
    };

    DEVICE BoundsScanner(const Bounds& job, const u8* text) : Machine(job.dfa, text), job(job) {}
    DEVICE Cursor begin(Row row) const { return {row.start, dfa.start}; }

    // Takes the flags of the bytes from `at` on, a bit for each. Scattered stores are slow, so of the
    // starts it marks only those that adjoin another match or a row's start. `regex_marks_starts` adds
    // the others.
    DEVICE void take(Row row, u32 opens, u32 ends, u32 at, Pending& pending) const {
        u32 adjoining = opens & (ends | (at == row.start));
        if (ends) {
            // Each end covers the bytes back to the latest opening, and a carry runs that far through
            // the reversed bits. Bit 0 stands for what is pending, and bit i + 1 for byte i.
            u32 lasts = __brev(ends), inner = ~__brev(opens << 1);
            u32 covered = __brev((((lasts & inner) + inner) ^ inner) | lasts);
            u32 earlier = covered & 1 ? at - pending.from : 0, starts = covered & pending.adjoins;
#pragma unroll 1
            for (; earlier > 16; earlier -= 16, starts = 0) {
                set_bits(job.covered, 0xFFFF, at - earlier);
                if (starts) set_bits(job.starts, 1, at - earlier);
            }
            set_bits(job.covered, covered >> 1 << earlier | low_bits(earlier), at - earlier);
            starts |= (covered >> 1 & adjoining) << earlier;
            if (starts) set_bits(job.starts, starts, at - earlier);
        }
        if (u32 all = opens | ends) pending = {at + highest_bit(all), adjoining >> highest_bit(all) != 0};
    }

    DEVICE Cursor run(Row row, Cursor cursor, u32 until, Sink<false>&) const {
        if (until != row.end) return {0, GAVE_UP};
        u32 state = cursor.state, at = row.start;
        Pending pending = {};
        auto bits_of = [](u32 flags, u32 flag) { return odd_bits(flags * (2 / flag) & 0xAAAAAAAA); };
        Reader reader{text};
        reader.seek(at);
        for (; at + 16 < row.end; at += 16) {
            u32 flags = advance(state, inner_symbols(reader.next(at), at));
            if (flags) take(row, bits_of(flags, OPENS), bits_of(flags, ENDS), at, pending);
        }
        u32 count = row.end - at, flags = count ? advance(state, symbols(row, reader.next(at), at, count)) : 0;
        take(row, bits_of(flags, OPENS), bits_of(flags, ENDS) | (move(state, EDGE) & ENDS) << count, at, pending);
        return {0, DONE};
    }
};

// The report's flag says that a long row was left out. Launch: any grid, with Dfa::shared_bytes.
EAGER_KERNEL regex_marks_rows(Bounds job, TextColumn column, MatchCounts totals, LongRows long_rows) {
    count_sorted_rows(BoundsScanner(job, column.text), column, totals, long_rows);
}

// Adds the starts that follow a byte that no match covers. Launch: a thread for OFFSETS of the `words`.
KERNEL regex_marks_starts(Bounds job, u32 words) {
    u32 first = blockIdx.x * BLOCK * OFFSETS + threadIdx.x, starts[OFFSETS];
#pragma unroll
    for (u32 i = 0; i < OFFSETS; i++) {
        u32 word = min(first + i * BLOCK, words - 1), own = __ldg(job.covered + word);
        starts[i] = own & ~__funnelshift_l(word ? __ldg(job.covered + word - 1) : 0, own, 1);
        if (first + i * BLOCK < words) starts[i] |= job.starts[word];
    }
#pragma unroll
    for (u32 i = 0; i < OFFSETS; i++)
        if (first + i * BLOCK < words) job.starts[first + i * BLOCK] = starts[i];
}
