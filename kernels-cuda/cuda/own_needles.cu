// Looking for a needle that differs from row to row. Launch: a thread a row.
//
// A thread tries a few places alone. A row with more gets its whole warp, which tries 32 at a time.
// Both kernels read the two columns and their padding.
#include "ranked.cuh"

// A row with more places than this goes to its warp.
constexpr u32 MAX_OWN_PLACES = 96;
// The words that one thread compares for a row, before it leaves that to the CPU.
constexpr u32 MAX_WORK = 1 << 15;

enum Anchor : u32 { NOWHERE, AT_START, AT_END };

// The needle may start at `places` bytes in a row, from `from`.
struct Candidates {
    u32 from, places, needle, length;
};

struct OwnNeedles {
    TextColumn column, needles;
    const u32* validity;  // of both
    Undecided undecided;

    DEVICE bool has_row(u32 row) const { return row < column.rows && is_valid(validity, row); }

    // Every place for the row's needle within the bytes `from..to`.
    DEVICE Candidates within(u32 row, u32 from, u32 to) const {
        u32 needle = __ldg(needles.offsets + row), length = __ldg(needles.offsets + row + 1) - needle;
        return {from, length <= to - from ? to - from - length + 1 : 0, needle, length};
    }

    DEVICE bool is_at(const Candidates& all, u32 place, u32& work) const {
        for (u32 done = 0; done < all.length; done += 4) {
            u32 differences = load_word(column.text, all.from + place + done) ^ load_word(needles.text, all.needle + done);
            if (++work > MAX_WORK || differences & low_bytes(min(all.length - done, 4u))) return false;
        }
        return true;
    }

    // The byte at which each lane's needle first starts, or NONE. The whole warp calls it.
    DEVICE u32 first(const Candidates& own) const {
        u32 found = NONE, work = 0;
        bool is_long = own.places > MAX_OWN_PLACES;
        for (u32 place = 0; !is_long && place < own.places && found == NONE; place++)
            if (is_at(own, place, work)) found = own.from + place;
        if (work > MAX_WORK) undecided.add(thread_index());

        for (u32 lanes = __ballot_sync(ALL_LANES, is_long); lanes; lanes &= lanes - 1) {
            auto shared = [&](u32 value) { return __shfl_sync(ALL_LANES, value, lowest_bit(lanes)); };
            Candidates all{shared(own.from), shared(own.places), shared(own.needle), shared(own.length)};
            u32 base = 0, hits = 0;
            bool gave_up = false;
            for (work = 0; base < all.places; base += 32) {
                hits = __ballot_sync(ALL_LANES, base + lane_index() < all.places && is_at(all, base + lane_index(), work));
                gave_up = __any_sync(ALL_LANES, work > MAX_WORK);
                if (hits || gave_up) break;
            }
            if (lane_index() != lowest_bit(lanes)) continue;
            if (gave_up) undecided.add(thread_index());
            else if (hits) found = all.from + base + lowest_bit(hits);
        }
        return found;
    }
};

// Writes a bit for each row.
KERNEL own_needles_has(OwnNeedles job, Anchor anchor, u32* out) {
    u32 row = thread_index();
    Candidates own{};
    if (job.has_row(row)) own = job.within(row, __ldg(job.column.offsets + row), __ldg(job.column.offsets + row + 1));
    if (anchor == AT_END && own.places) own.from += own.places - 1;
    if (anchor != NOWHERE) own.places = min(own.places, 1u);
    store_bit(out, row, job.column.rows, job.first(own) != NONE);
}

// Writes each row's position in characters, or -1. The needle must lie in the characters `start..end`.
KERNEL own_needles_find(OwnNeedles job, Ranked characters, u32 start, u32 end, u32* out) {
    u32 row = thread_index(), before = 0;
    Candidates own{};
    if (job.has_row(row)) {
        u32 from = __ldg(job.column.offsets + row), to = __ldg(job.column.offsets + row + 1);
        before = characters.before(from);
        u32 count = characters.before(to) - before;
        auto place = [&](u32 index) { return index == 0 ? from : index < count ? characters.select(before + index, from, to) : to; };
        if (start <= min(count, end)) own = job.within(row, place(start), place(end));
    }
    u32 found = job.first(own);
    if (row < job.column.rows) out[row] = found == NONE ? NONE : characters.before(found) - before;
}
