// Levenshtein's distance (Myers, 1999; Hyyrö, 2003) and the Jaro-Winkler similarity, by characters.
//
// Both hold one string as bit masks, and walk the other. A thread holds up to 32 characters. For a
// longer string, each lane of a warp holds the characters that start in 32 of its bytes.
#pragma once
#include "common.cuh"

// The largest pair that the kernels take.
constexpr u32 MAX_SHORTER_BYTES = 1024, MAX_LONGER_BYTES = 64 << 10;

// What is left to read of a string.
struct Characters {
    const u8* text;
    u32 at, end;

    DEVICE static Characters of(TextColumn column, u32 row) { return {column.text, __ldg(column.offsets + row), __ldg(column.offsets + row + 1)}; }
    DEVICE u32 bytes() const { return end - at; }
    DEVICE bool has_more() const { return at < end; }

    DEVICE u32 next() {
        u32 first = __ldg(text + at++);
        if (first < 0x80) return first;
        u32 word = load_word(text, at - 1);
        at += character_bytes(first) - 1;
        return decode(word);
    }

    DEVICE u32 count() const {
        u32 count = bytes();
        for (u32 from = at; from < end; from += 4) count -= __popc(continuation_bytes(load_word(text, from)) & low_bytes(min(end - from, 4u)));
        return count;
    }

    // The given lane's string, in every lane.
    DEVICE Characters of_lane(u32 lane) const {
        return {(const u8*)__shfl_sync(ALL_LANES, u64(text), lane), __shfl_sync(ALL_LANES, at, lane), __shfl_sync(ALL_LANES, end, lane)};
    }

    DEVICE Characters share_of_this_lane() const { return {text, boundary(at + 32 * lane_index()), boundary(at + 32 * lane_index() + 32)}; }

    DEVICE u32 boundary(u32 from) const {
        while (from < end && (__ldg(text + from) & 0xC0) == 0x80) from++;
        return min(from, end);
    }
};

// Where each character stands among the first 32 of a string. That is the AND of a mask for each
// half of its low byte, and one for its page of 256 characters. Page 0 and one other have masks,
// which covers most names. The characters of further pages are compared one by one.
struct Places {
    u32* masks;
    Characters string;
    u32 size = 0, in_page_zero = 0, page = 0, in_page = 0;
    bool is_whole;

    // A thread has room for only one at a time.
    DEVICE explicit Places(Characters rest) : string(rest) {
        __shared__ u32 all[32][BLOCK];
        masks = &all[0][threadIdx.x];
#pragma unroll
        for (u32 i = 0; i < 32; i++) masks[i * BLOCK] = 0;
        for (u32 bit = 1; bit && rest.has_more(); bit <<= 1, size++) {
            u32 c = rest.next();
            low_half(c) |= bit, high_half(c) |= bit;
            if (c < 256) in_page_zero |= bit;
            else if (!page || page == c >> 8) page = c >> 8, in_page |= bit;
        }
        is_whole = !rest.has_more();
    }

    DEVICE u32& low_half(u32 c) const { return masks[(c & 15) * BLOCK]; }
    DEVICE u32& high_half(u32 c) const { return masks[16 * BLOCK + (c & 0xF0) * (BLOCK / 16)]; }

    DEVICE u32 of(u32 c) const {
        u32 places = low_half(c) & high_half(c);
        if (c < 256) return places & in_page_zero;
        if (c >> 8 == page) return places & in_page;
        places &= ~(in_page_zero | in_page);
        Characters rest = string;
        for (u32 bit = 1; bit && bit <= places; bit <<= 1)
            if (rest.next() != c) places &= ~bit;
        return places;
    }
};

DEVICE u32 warp_sum(u32 value) { return __shfl_sync(ALL_LANES, warp_running_sum(value), 31); }

struct Levenshtein {
    using Score = u32;
    static constexpr Score WORST = NONE;

    // Less is closer.
    DEVICE static u64 key(Score score) { return score; }

    // Where a column of the table of distances goes up by one, and where down.
    struct Column {
        u32 up = ~0u, down = 0;

        // Moves on by a character. The arguments say the same of the step from the old column to
        // the new: in their low bit for the row above when called, and then for every row.
        DEVICE void advance(u32 equal, u32& rises, u32& falls) {
            u32 x = equal | falls, same = (((x & up) + up) ^ up) | x | down;
            u32 rises_above = rises, falls_above = falls;
            rises = down | ~(same | up), falls = same & up;
            rises_above += 2 * rises, falls_above += 2 * falls;
            up = falls_above | ~(same | rises_above), down = rises_above & same;
        }

        DEVICE u32 height(u32 rows) const { return __popc(up & low_bits(rows)) - __popc(down & low_bits(rows)); }
    };

    DEVICE static Score by_thread(const Places& places, Characters other, Score = WORST) {
        Column column;
        u32 count = 0;
        for (; other.has_more(); count++) {
            u32 rises = 1, falls = 0;
            column.advance(places.of(other.next()), rises, falls);
        }
        return count + column.height(places.size);
    }

    // Each lane is one character behind the lane that holds the rows above its own.
    DEVICE static Score by_warp(Characters held, Characters other) {
        Places places(held.share_of_this_lane());
        Column column;
        u32 count = other.count(), last_row = 0;
        for (u32 step = 0; step < count + held.bytes() / 32; step++) {
            u32 above = __shfl_up_sync(ALL_LANES, last_row, 1);
            if (step - lane_index() >= count || !places.size) continue;
            u32 rises = lane_index() ? above & 1 : 1, falls = lane_index() ? above >> 1 : 0;
            column.advance(places.of(other.next()), rises, falls);
            last_row = (rises >> (places.size - 1) & 1) | (falls >> (places.size - 1) & 1) << 1;
        }
        return count + warp_sum(column.height(places.size));
    }
};

// A character is paired with the first equal one within reach that is still free. A second walk pairs
// them again, to count the pairs that are out of order.
struct JaroWinkler {
    using Score = double;
    static constexpr Score WORST = 0;

    DEVICE static u64 key(Score score) { return u64(__double_as_longlong(1.0) - __double_as_longlong(score)); }
    DEVICE static u32 reach(u32 size, u32 count) { return max(max(size, count) / 2, 1u) - 1; }

    // Each operation is rounded, as on the CPU. The compiler would fuse some.
    DEVICE static Score score(Characters left, Characters right, u32 size, u32 count, u32 pairs, u32 crossed) {
        if (!pairs) return size + count == 0;
        double jaro = __dadd_rn(__dadd_rn(double(pairs) / size, double(pairs) / count), double(pairs - crossed / 2) / pairs) / 3;
        if (jaro <= 0.7) return jaro;
        u32 prefix = 0;
        while (prefix < 4 && left.has_more() && right.has_more() && left.next() == right.next()) prefix++;
        return __dadd_rn(jaro, __dmul_rn(__dmul_rn(prefix, 0.1), __dadd_rn(1, -jaro)));
    }

    // It may give WORST for a score under `needed`.
    DEVICE static Score by_thread(const Places& places, Characters other, Score needed = WORST) {
        u32 count = other.count(), far = reach(places.size, count), paired = 0, crossed = 0;
        u32 window = low_bits(far + 1), place = 0;
        for (Characters rest = other; rest.has_more(); window = 2 * window + (place++ < far)) {
            u32 open = places.of(rest.next()) & window & ~paired;
            paired |= open & -open;
        }
        if (paired && needed > 0) {
            float pairs = __popc(paired), most = (__fdividef(pairs, places.size) + __fdividef(pairs, count) + 1) * 0.33334f;
            bool may_gain = __ldg(other.text + other.at) == __ldg(places.string.text + places.string.at);
            if ((may_gain ? 0.6f * most + 0.40001f : most) < needed) return WORST;
        }
        u32 in_order = paired, taken = 0;
        window = low_bits(far + 1), place = 0;
        for (Characters rest = other; in_order; window = 2 * window + (place++ < far)) {
            u32 equal = places.of(rest.next()), open = equal & window & ~taken;
            if (open) taken |= open & -open, crossed += !(equal & in_order & -in_order), in_order &= in_order - 1;
        }
        return score(places.string, other, places.size, count, __popc(paired), crossed);
    }

    DEVICE static Score by_warp(Characters held, Characters other) {
        Places places(held.share_of_this_lane());
        u32 through = warp_running_sum(places.size), size = __shfl_sync(ALL_LANES, through, 31);
        u32 count = other.count(), far = reach(size, count), in_order = 0, pairs = 0, crossed = 0;
#pragma unroll 1
        for (u32 walk = 0; walk < 2; walk++) {
            Characters rest = other;
            u32 taken = 0;
            for (u32 place = 0; place < min(count, size + far); place++) {
                int here = place - (through - places.size);
                u32 window = low_bits(max(here + int(far) + 1, 0)) & ~low_bits(max(here - int(far), 0));
                u32 equal = places.of(rest.next()), open = equal & window & ~taken, lanes = __ballot_sync(ALL_LANES, open);
                if (!lanes) continue;
                if (lane_index() == lowest_bit(lanes)) taken |= open & -open;
                if (walk == 0) pairs++;
                else if (lane_index() == lowest_bit(__ballot_sync(ALL_LANES, in_order))) crossed += !(equal & in_order & -in_order), in_order &= in_order - 1;
            }
            in_order = taken;
        }
        return score(held, other, size, count, pairs, warp_sum(crossed));
    }
};

// Scores the pair of each lane that wants it. False if its pair is too large. The whole warp calls it.
template <class Metric>
DEVICE bool score_pairs(bool is_wanted, Characters left, Characters right, typename Metric::Score& score) {
    bool is_left_shorter = left.bytes() <= right.bytes();
    Characters held = is_left_shorter ? left : right, other = is_left_shorter ? right : left;
    bool fits = held.bytes() <= MAX_SHORTER_BYTES && other.bytes() <= MAX_LONGER_BYTES, is_open = is_wanted && fits;
    if (is_open && held.bytes() <= 4 * 32) {
        Places places(held);
        if (places.is_whole) score = Metric::by_thread(places, other), is_open = false;
    }
    for (u32 lanes = __ballot_sync(ALL_LANES, is_open); lanes; lanes &= lanes - 1) {
        auto own = Metric::by_warp(held.of_lane(lowest_bit(lanes)), other.of_lane(lowest_bit(lanes)));
        if (lane_index() == lowest_bit(lanes)) score = own;
    }
    return fits || !is_wanted;
}
