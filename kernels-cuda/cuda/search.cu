// contains, find, rfind and char_length, in one pass that is balanced by bytes.
//
// Bytes and rows are laid on one line, and each warp gets an equal share of it, however long or
// empty the rows are: the merge path of Merrill and Garland (2016), over offsets and bytes. The
// warp slides a window of 1024 bytes over its share, a bit for each byte, and its lanes stand for
// 32 rows at a time, each of which reads its range of those bits. What a warp learns of a row that
// goes on past its share is a Carry, and `search_stitch` joins those.
#include "ranked.cuh"
#include "search.cuh"

// A word of bits for each lane.
constexpr int WINDOW = 1024;
// A row's length on the line of work, beside its bytes: that of the offset which it costs to read.
constexpr u32 ROW_WORK = 4;

// What is known of a piece of a row.
struct Partial {
    u32 chars;
    int hit;  // in characters from the piece's start, or -1

    DEVICE int value(Mode mode) const { return mode == LENGTH ? chars : hit; }

    DEVICE Partial followed_by(Partial next, Mode mode) const {
        bool takes_next = next.hit >= 0 && (mode == LAST || hit < 0);
        return {chars + next.chars, takes_next ? int(chars) + next.hit : hit};
    }
};

struct Carry {
    u32 row;
    Partial partial;
};

struct Search {
    Needle needle;
    const uint2* bounds;  // for each row, the bytes within which a hit must lie; null for all
    u32* results;         // CONTAINS: bits, none wrongly set; otherwise a number for each row
    Carry* carries;       // one for each warp; unused by CONTAINS
    u32 share;
};

// The rows `first..=last`, clipped to the bytes `from..to`.
struct Share {
    u32 first, last;
    int from, to;
};

// Each half of the warp finds one end, by a 16-way search.
DEVICE Share find_share(const TextColumn& column, u32 warp, u32 share) {
    u32 half = lane_index() / 16, total = column.bytes + column.rows * ROW_WORK;
    u32 target = u32(min(u64(warp + half) * share, u64(total))), row = 0;
    for (u32 step = 1u << (highest_bit(column.rows) & ~3u); step; step /= 16) {
        u32 probe = row + lane_index() % 16 * step;
        bool fits = probe <= column.rows && __ldg(column.offsets + probe) + probe * ROW_WORK <= target;
        row += (__popc(__ballot_sync(ALL_LANES, fits) >> 16 * half & 0xFFFF) - 1) * step;
    }
    int at = min(target - row * ROW_WORK, __ldg(column.offsets + min(row + 1, column.rows)));
    return {__shfl_sync(ALL_LANES, row, 0), __shfl_sync(ALL_LANES, row, 16),
            __shfl_sync(ALL_LANES, at, 0), __shfl_sync(ALL_LANES, at, 16)};
}

// Each lane holds the bits of 32 bytes. Positions count from the window's start, and the whole
// warp calls each method.
template <Mode MODE>
struct Window {
    int start = -WINDOW, chars = WINDOW;
    u32 hits = 0, lanes_with_hits = 0;
    bool is_ascii = true;
    u32 continuations = 0, continuations_before = 0;

    DEVICE void move_to(int at, int limit, const TextColumn& column, const NeedleFilter& filter) {
        start = at & ~31;
        int mine = start + 32 * lane_index();
        Stretch stretch = {};
        if (mine < limit) stretch = Stretch::load(column.text, mine);
        if (MODE != LENGTH) {
            hits = mine < limit ? filter.hits(stretch, column, mine) : 0;
            lanes_with_hits = __ballot_sync(ALL_LANES, hits != 0);
        }
        if (MODE == CONTAINS) return;
        is_ascii = !__any_sync(ALL_LANES, !stretch.is_ascii());
        if (!is_ascii) {
            continuations = stretch.continuations();
            continuations_before = warp_running_sum(__popc(continuations)) - __popc(continuations);
        }
        if (MODE != LENGTH) chars = chars_before(clip(limit));
    }

    DEVICE int clip(int at) const { return min(max(at, start), start + WINDOW) - start; }

    DEVICE int chars_before(int at) const {
        if (is_ascii) return at;
        int lane = min(at / 32, 31);
        u32 bits = __shfl_sync(ALL_LANES, continuations, lane) & low_bits(at - 32 * lane);
        return at - __shfl_sync(ALL_LANES, continuations_before, lane) - __popc(bits);
    }

    // In `from..to`, or -1.
    DEVICE int first_hit(int from, int to) const {
        int lane = min(from / 32, 31);
        u32 near = __shfl_sync(ALL_LANES, hits, lane) & ~low_bits(from - 32 * lane);
        u32 later = lanes_with_hits & ~low_bits(lane + 1);
        u32 far = __shfl_sync(ALL_LANES, hits, lowest_bit(later) % 32);
        int at = near ? 32 * lane + lowest_bit(near) : later ? 32 * lowest_bit(later) + lowest_bit(far) : to;
        return at < to ? at : -1;
    }

    DEVICE int last_hit(int from, int to) const {
        int lane = min(to / 32, 31);
        u32 near = __shfl_sync(ALL_LANES, hits, lane) & low_bits(to - 32 * lane);
        u32 earlier = lanes_with_hits & low_bits(lane);
        u32 far = __shfl_sync(ALL_LANES, hits, highest_bit(earlier) % 32);
        int at = near ? 32 * lane + highest_bit(near) : earlier ? 32 * highest_bit(earlier) + highest_bit(far) : NONE;
        return at >= from ? at : -1;
    }

    // What the window shows of the bytes `from..to`, where a hit may start in `hit_from..hit_to`.
    DEVICE Partial read(int from, int to, int hit_from, int hit_to) const {
        int hit = -1;
        if (MODE != LENGTH && lanes_with_hits)
            hit = MODE == LAST ? last_hit(clip(hit_from), clip(hit_to)) : first_hit(clip(hit_from), clip(hit_to));
        if (MODE == CONTAINS) return {0, hit};
        int base = chars_before(clip(from));
        if (MODE != LENGTH && lanes_with_hits) {
            int position = chars_before(max(hit, 0)) - base;
            if (hit >= 0) hit = position;
        }
        // A search needs the length only of a piece that reaches the window's end.
        return {u32((MODE == LENGTH ? chars_before(clip(to)) : chars) - base), hit};
    }
};

// Finding a hit's row takes several trips to memory, so CONTAINS puts lone hits aside, one to a
// lane, and finds all their rows at once in the end.
struct LoneHits {
    u32 count = 0, at = NONE;

    // Empties the window if it has but one hit, and there is room.
    template <class Window>
    DEVICE void take(Window& window) {
        if (count == 32 || __popc(window.lanes_with_hits) != 1) return;
        u32 lane = lowest_bit(window.lanes_with_hits), bits = __shfl_sync(ALL_LANES, window.hits, lane);
        if (__popc(bits) != 1) return;
        if (lane_index() == count) at = window.start + 32 * lane + lowest_bit(bits);
        count++, window.lanes_with_hits = 0;
    }

    DEVICE void enter(const TextColumn& column, const Search& job, Share share) const {
        if (at < u32(share.from) || at >= u32(share.to)) return;
        // Rows tend to be alike, so the search mostly stays within a cache line or two.
        u32 guess = share.first + u64(share.last - share.first) * (at - share.from) / (share.to - share.from);
        u32 low = guess - min(guess - share.first, 16u), high = min(guess + 16, share.last);
        bool is_above = __ldg(column.offsets + low) <= at, is_below = at < __ldg(column.offsets + high);
        u32 row = last_value_at_most(column.offsets, is_above ? low : share.first, is_below ? high : share.last, at);
        if (at + job.needle.length <= __ldg(column.offsets + row + 1)) atomicOr(job.results + row / 32, 1u << row % 32);
    }
};

template <Mode MODE>
DEVICE void search(const TextColumn& column, const Search& job) {
    u32 warp = thread_index() / 32;
    Share share = find_share(column, warp, job.share);
    NeedleFilter filter(job.needle);
    Window<MODE> window;
    LoneHits lone;
    auto offset = [&](u32 row) { return int(__ldg(column.offsets + min(row, column.rows))); };

    u32 row = share.first / 32 * 32 + lane_index();
    int next_start = offset(row), next_end = offset(row + 1);
    for (; row - lane_index() <= share.last; row += 32) {
        int hit_from = next_start, hit_to = next_end;
        int from = min(max(next_start, share.from), share.to), to = min(max(next_end, share.from), share.to);
        next_start = offset(row + 32), next_end = offset(row + 33);
        if ((MODE == FIRST || MODE == LAST) && job.bounds && row < column.rows)
            hit_from = job.bounds[row].x, hit_to = job.bounds[row].y;
        hit_from = max(hit_from, from), hit_to = min(hit_to - int(job.needle.length) + 1, to);

        Partial known = {0, -1};
        for (;;) {
            known = known.followed_by(window.read(from, to, hit_from, hit_to), MODE);
            // The window skips what no row needs: the rest of a row that is decided, say.
            int resume = max(from, window.start + WINDOW);
            bool decided = MODE != LAST && MODE != LENGTH && known.hit >= 0;
            u32 hungry = __ballot_sync(ALL_LANES, !decided && resume < to);
            if (!hungry) break;
            resume = __shfl_sync(ALL_LANES, resume, lowest_bit(hungry));
            do {
                window.move_to(resume, share.to, column, filter);
                if (MODE == CONTAINS) lone.take(window);
                resume = window.start + WINDOW;
            } while (MODE == CONTAINS && !window.lanes_with_hits && resume < share.to);
        }

        if (MODE == CONTAINS) {
            u32 word = __ballot_sync(ALL_LANES, known.hit >= 0);
            if (lane_index() == 0 && word) atomicOr(job.results + row / 32, word);
            // The rows that end before the window hold no hit, and may be many.
            if (!window.lanes_with_hits && window.start + WINDOW >= share.to) break;
            if (__shfl_sync(ALL_LANES, next_end, 31) >= window.start) continue;
            for (u32 stride = 256; stride >= 32;) {
                u32 probe = row - lane_index() + 32 + stride * (lane_index() % 8 + 1);
                u32 passed = __popc(__ballot_sync(ALL_LANES, offset(probe) < window.start) & 0xFF);
                row += stride * passed;
                if (passed < 8) stride /= 8;
            }
            next_start = offset(row + 32), next_end = offset(row + 33);
        } else if (row == share.last) {
            job.carries[warp] = {row, known};
        } else if (row >= share.first && row < share.last) {
            job.results[row] = known.value(MODE);
        }
    }
    if (MODE == CONTAINS) lone.enter(column, job, share);
}

// Launch: enough warps that their shares cover bytes + 4 * rows. The needle is not empty.
KERNEL search_contains(TextColumn column, Search job) { search<CONTAINS>(column, job); }
KERNEL search_first(TextColumn column, Search job) { search<FIRST>(column, job); }
KERNEL search_last(TextColumn column, Search job) { search<LAST>(column, job); }
KERNEL search_length(TextColumn column, Search job) { search<LENGTH>(column, job); }

// Puts the carries of each row in front of what the warp that ended it stored.
// Launch: the search's grid. The warp of a row's first carry does the work.
KERNEL search_stitch(Search job, u32 rows, Mode mode) {
    u32 warp = thread_index() / 32, warps = gridDim.x * WARPS, row = job.carries[warp].row;
    if (row == rows || (warp > 0 && job.carries[warp - 1].row == row)) return;
    Partial known = {0, -1};
    for (u32 index = warp + lane_index();; index += 32) {
        bool of_row = index < warps && job.carries[index].row == row;
        Partial piece = of_row ? job.carries[index].partial : Partial{0, -1};
#pragma unroll
        for (u32 distance = 1; distance < 32; distance *= 2) {
            Partial next = {__shfl_down_sync(ALL_LANES, piece.chars, distance),
                            __shfl_down_sync(ALL_LANES, piece.hit, distance)};
            piece = piece.followed_by(next, mode);
        }
        known = known.followed_by(piece, mode);
        if (__any_sync(ALL_LANES, !of_row)) break;
    }
    if (lane_index() != 0) return;
    u32 stored = job.results[row];
    job.results[row] = known.followed_by({stored, int(stored)}, mode).value(mode);
}

// Marks the bytes that start a character. Launch: a thread for each 32 up to the text's end, inclusive.
KERNEL search_characters(TextColumn column, u32* bits) {
    u32 at = thread_index() * 32;
    if (at <= column.bytes) bits[thread_index()] = ~Stretch::load(column.text, at).continuations();
}

// Turns the characters `start..end` of each row into its Search::bounds. One thread a row.
KERNEL search_bounds(TextColumn column, Ranked characters, u32 start, u32 end, uint2* bounds) {
    u32 row = thread_index();
    if (row >= column.rows) return;
    u32 from = __ldg(column.offsets + row), to = __ldg(column.offsets + row + 1);
    u32 first = characters.before(from), length = characters.before(to) - first;
    auto place = [&](u32 index) { return index < length ? characters.select(first + index, from, to) : to; };
    bounds[row] = make_uint2(place(start), place(end));
}

// Turns each row's length into where an empty needle is found within `start..end`. One thread a row.
KERNEL search_empty(u32* lengths, u32 rows, u32 start, u32 end, Mode mode) {
    u32 row = thread_index();
    if (row >= rows) return;
    end = min(end, lengths[row]);
    lengths[row] = start > end ? NONE : mode == LAST ? end : start;
}
