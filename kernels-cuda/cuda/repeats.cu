// The n-grams that occur more than once in their list.
//
// Each list has a hash table with at least two slots an item. The first n-gram to take a slot leads its
// class, and an equal one follows it once their bytes have been compared. Which one leads is a matter
// of chance, and no result depends on it.
#include "ngrams.cuh"
#include "scan.cuh"

// The table of a list of up to this many items lies in shared memory.
constexpr u32 MAX_SHARED_ITEMS = 4096, MAX_SPREAD = 8;
// In a table that is half full, only n-grams that were made to collide need more.
constexpr u32 MAX_PROBES = 256;
// The whole warp reads an n-gram of more bytes than this.
constexpr u32 MAX_LANE_BYTES = 128;
constexpr u32 FOLLOWS = 1u << 31;
constexpr u32 CACHE_LINE = 128;

struct Classes {
    u32* repeated;  // a bit for each n-gram that has an equal
    u32* links;     // for those: FOLLOWS and its leader, or else a number over 0
    u32* tables;    // for the long lists
    u64* best;      // for each list; unless it is null, that number counts the followers

    DEVICE u32 leader_of(u32 item) const { return links[item] & FOLLOWS ? links[item] & ~FOLLOWS : item; }
    DEVICE void mark(u32 item) const { atomicOr(repeated + item / 32, 1u << item % 32); }

    DEVICE void join(u32 item, u32 leader) const {
        links[item] = FOLLOWS | leader;
        mark(item);
        if (!best) links[leader] = 1;
        if (!best || atomicAdd(links + leader, 1u) == 0) mark(leader);
    }
};

// Reads text from any place, eight bytes at a time, with each word loaded once.
struct Reader {
    const u32* words;
    u32 shift, held;

    DEVICE Reader(const u8* text, u32 at) : words((const u32*)text + at / 4), shift(at * 8), held(__ldg(words)) {}

    DEVICE uint2 next() {
        u32 first = held, middle = __ldg(words + 1);
        held = __ldg(words += 2);
        return make_uint2(__funnelshift_r(first, middle, shift), __funnelshift_r(middle, held, shift));
    }

    // With zeros after the first `count`, of up to eight.
    DEVICE uint2 last(int count) {
        uint2 bytes = next();
        return make_uint2(bytes.x & low_bytes(count), bytes.y & low_bytes(count - 4));
    }
};

DEVICE u64 warp_total(u64 value) {
#pragma unroll
    for (u32 distance = 16; distance; distance /= 2) value += __shfl_down_sync(ALL_LANES, value, distance);
    return __shfl_sync(ALL_LANES, value, 0);
}

// Folds each lane's range, and one of that length at `other`, by `step(state, bytes, other_bytes)`
// for each eight bytes. The lanes share out a long range. Each then starts from `lane_step` times
// its number, and their states are added up. The whole warp calls it.
template <class Step>
DEVICE u64 fold(const u8* text, ByteRange range, u32 other, u64 lane_step, Step step) {
    u64 result = 0;
    if (range.length - 1 < MAX_LANE_BYTES) {
        Reader own(text, range.start), theirs(text, other);
        int left = range.length;
#pragma unroll 1
        for (; left > 8; left -= 8) result = step(result, own.next(), theirs.next());
        result = step(result, own.last(left), theirs.last(left));
    }
    for (u32 lanes = __ballot_sync(ALL_LANES, range.length > MAX_LANE_BYTES); lanes; lanes &= lanes - 1) {
        u32 lane = lowest_bit(lanes), length = __shfl_sync(ALL_LANES, range.length, lane);
        u32 start = __shfl_sync(ALL_LANES, range.start, lane), second = __shfl_sync(ALL_LANES, other, lane);
        u64 state = lane_step * lane_index();
#pragma unroll 2
        for (u32 done = 8 * lane_index(); done < length; done += 8 * 32) {
            int count = min(length - done, 8u);
            state = step(state, Reader(text, start + done).last(count), Reader(text, second + done).last(count));
        }
        state = warp_total(state);
        if (lane_index() == lane) result = state;
    }
    return result;
}

// Multiplies the two halves of its state, as wyhash does. Short text that starts with `q7#Z` makes
// one of them zero, which is how the tests get collisions.
DEVICE u64 hash_of(const u8* text, ByteRange range) {
    constexpr u64 ODD = 0xD6E8FEB86659FD93;
    u64 state = fold(text, range, range.start, ODD, [](u64 state, uint2 bytes, uint2) {
        return u64(u32(state) ^ bytes.x ^ 0x5A233771) * (u32(state >> 32) ^ bytes.y ^ 0x9E3779B9);
    });
    return ((state ^ state >> 32) + range.length) * ODD;
}

DEVICE bool bytes_differ(const u8* text, ByteRange range, u32 other) {
    return fold(text, range, other, 0, [](u64 differences, uint2 own, uint2 theirs) {
        return u64(u32(differences) | (own.x ^ theirs.x) | (own.y ^ theirs.y));
    });
}

DEVICE u32 characters_in(const u8* text, ByteRange range) {
    return range.length - fold(text, range, range.start, 0, [](u64 continuations, uint2 bytes, uint2) {
        return continuations + __popc(continuation_bytes(bytes.x) | continuation_bytes(bytes.y) >> 1);
    });
}

// Zeroes the classes, the tables of long lists, and the undecided bits.
// Launch: a block for each tile of items, or of lists if there are more of those.
KERNEL repeats_clear(Ngrams grams, Classes classes, Undecided undecided) {
    u32 first = blockIdx.x * NGRAM_TILE, end = min(first + NGRAM_TILE, grams.items);
    for (u32 row = first + threadIdx.x; row < min(first + NGRAM_TILE, grams.rows); row += BLOCK) {
        if (row % 32 == 0) undecided.bits[row / 32] = 0;
        if (classes.best) classes.best[row] = 0;
    }
    if (first >= end) return;
    // Any other list lies within the tile, and so is short.
    ItemList head = grams.list_of(first), tail = grams.list_of(end - 1);
    for (u32 item = first + threadIdx.x; item < end; item += BLOCK) {
        if (classes.best) classes.links[item] = 0;
        if (item % 32 == 0) classes.repeated[item / 32] = 0;
        bool is_long = (item < head.end && head.size() > MAX_SHARED_ITEMS) || (item >= tail.first && tail.size() > MAX_SHARED_ITEMS);
        if (is_long) ((uint2*)classes.tables)[item] = make_uint2(0, 0);
    }
}

// The walk of one n-gram through its list's table. An entry holds some bits of the hash, and below
// them the leader's place in its list, from 1.
struct Probe {
    u32 slot, slots, entry, place_bits, left = MAX_PROBES;

    // The next entry with the same bits of the hash. It is 0 if this one took an empty slot, or ran
    // out of probes. A warp is as slow as its longest walk, so the loop does nothing else.
    DEVICE u32 next(u32* table) {
        for (; left; left--) {
            u32 found = atomicCAS(table + slot, 0u, entry);
            slot = slot + 1 < slots ? slot + 1 : 0;
            if (found == 0 || (found ^ entry) <= place_bits) return left -= found != 0, found;
        }
        return 0;
    }
};

// Puts each lane's n-gram in its class, if it `is_open`. A short list's table has `spread` slots an
// item. False if the n-gram had too many collisions.
DEVICE bool classify(const Ngrams& grams, const Classes& classes, u32* short_table, u32 spread, ItemList list, u32 item, bool is_open) {
    ByteRange range = is_open ? grams.at(item) : ByteRange{0, 0};
    u64 hash = hash_of(grams.text, range);
    bool is_long = list.size() > MAX_SHARED_ITEMS;
    u32 slots = (is_long ? 2 : spread) * list.size(), place_bits = NONE >> __clz(list.size());
    Probe probe = {__umulhi(hash >> 32, slots), slots, (u32(hash) & ~place_bits) | (item - list.first + 1), place_bits};
    for (;;) {
        // Two calls, so that the compiler knows which memory each table is in.
        u32 found = !is_open ? 0 : is_long ? probe.next(classes.tables + 2 * list.first) : probe.next(short_table);
        is_open = found != 0;
        if (!__any_sync(ALL_LANES, is_open)) return probe.left != 0;
        u32 leader = list.first + (found & place_bits) - 1;
        ByteRange theirs = is_open ? grams.at(leader) : ByteRange{0, 0};
        bool is_as_long = is_open && theirs.length == range.length;
        if (!bytes_differ(grams.text, {theirs.start, is_as_long ? range.length : 0}, range.start) && is_as_long)
            classes.join(item, leader), is_open = false;
        if (!__any_sync(ALL_LANES, is_open)) return probe.left != 0;
    }
}

// Fills the zeroed classes. A block takes the short lists that start in its tile, and its tile's
// share of the long ones. Launch: a block for each tile of items.
EAGER_KERNEL repeats_classify(Ngrams grams, Classes classes, Undecided undecided) {
    constexpr u32 SLOTS = 2 * (NGRAM_TILE + MAX_SHARED_ITEMS);
    __shared__ uint4 short_tables[SLOTS / 4];
    u32 tile = blockIdx.x * NGRAM_TILE, tile_end = min(tile + NGRAM_TILE, grams.items);
    // Whichever block takes these items then finds them in the cache.
    u32 line = grams.start_of(tile) + CACHE_LINE * threadIdx.x;
    if (tile + CACHE_LINE / 4 * threadIdx.x < tile_end) PREFETCH(grams.item_offsets + tile + CACHE_LINE / 4 * threadIdx.x);
    if (line < grams.start_of(tile_end)) PREFETCH(grams.text + line);

    ItemList head = grams.list_of(tile), tail = grams.list_of(tile_end - 1);
    u32 first = head.size() > MAX_SHARED_ITEMS || head.first == tile ? tile : head.end;
    u32 end = tail.size() > MAX_SHARED_ITEMS ? tile_end : tail.end;
    if (first >= end) return;
    // Emptier tables have shorter walks, so they take the room that there is.
    u32 spread = min(SLOTS / (end - first), MAX_SPREAD);
    for (u32 unit = threadIdx.x; 4 * unit < spread * (end - first); unit += BLOCK) short_tables[unit] = make_uint4(0, 0, 0, 0);
    __syncthreads();
    for (u32 item = first + threadIdx.x; item - lane_index() < end; item += BLOCK) {
        ItemList list = item >= tail.first ? tail : item < head.end ? head : grams.list_of(item);
        u32* table = (u32*)short_tables + spread * (max(list.first, first) - first);
        bool has_others = item < end && item + grams.n <= list.end && list.size() > grams.n;
        if (!classify(grams, classes, table, spread, list, item, has_others)) undecided.add(list.row);
    }
}

// Reads each list from its start, and counts the n-grams that it has remembered, with their
// characters. That is serial, but only repeated n-grams matter, and a warp takes 32 at a time. A
// leader's link becomes 0 once its class is remembered. Launch: a warp a list.
KERNEL repeats_count(Ngrams grams, Classes classes, u64* counts, u64* characters) {
    u32 row = blockIdx.x * WARPS + warp_index(), lane = lane_index();
    if (row >= grams.rows) return;
    ItemList list = grams.list(row);
    u32 resume = list.first, count = 0, own_characters = 0;
    for (u32 group = list.first / 32; 32 * group < list.end; group += 32) {
        u32 marks = 32 * (group + lane) < list.end ? classes.repeated[group + lane] : 0, own_counted = 0;
        if (marks) PREFETCH(classes.links + 32 * (group + lane));
        for (u32 windows = __ballot_sync(ALL_LANES, marks != 0); windows; windows &= windows - 1) {
            u32 base = 32 * (group + lowest_bit(windows)), passed = resume - min(resume, base);
            u32 open = __shfl_sync(ALL_LANES, marks, lowest_bit(windows)) & low_bits(list.end - base) & ~low_bits(passed);
            if (!open) continue;
            u32 leader = open >> lane & 1 ? classes.leader_of(base + lane) : NONE;
            bool was_remembered = leader != NONE && classes.links[leader] == 0;
            u32 earlier_equals = __match_any_sync(ALL_LANES, leader) & low_bits(lane), remembered = 0, counted = 0;
            // The open ones before the first hit are all remembered.
            while (u32 hits = open & __ballot_sync(ALL_LANES, was_remembered || (earlier_equals & (remembered | open)))) {
                u32 hit = lowest_bit(hits);
                counted |= 1u << hit, remembered |= open & low_bits(hit);
                open &= ~low_bits(hit + grams.n), resume = base + hit + grams.n;
            }
            __syncwarp();
            if ((remembered | open) >> lane & 1) classes.links[leader] = 0;
            __syncwarp();
            count += __popc(counted);
            if (lane == lowest_bit(windows)) own_counted = counted;
        }
        for (; __any_sync(ALL_LANES, own_counted); own_counted &= own_counted - 1)
            own_characters += characters_in(grams.text, own_counted ? grams.at(32 * (group + lane) + lowest_bit(own_counted)) : ByteRange{0, 0});
    }
    u64 all_characters = count ? warp_total(own_characters) : 0;
    if (lane == 0) counts[row] = count, characters[row] = all_characters;
}

constexpr u32 RANK_SHARES = 4;

// Raises each list's zeroed `best` to its greatest rank: an n-gram's number of equals, and below
// that the complement of its place. Launch: a thread for each 32 / RANK_SHARES items.
KERNEL repeats_rank(Ngrams grams, Classes classes) {
    u32 first = thread_index() * (32 / RANK_SHARES);
    if (first >= grams.items) return;
    ItemList list = {0, 0, 0};
    u64 rank = 0;
    auto submit = [&] {
        if (rank > *(volatile u64*)(classes.best + list.row)) atomicMax(classes.best + list.row, rank);
        rank = 0;
    };
    for (u32 marks = classes.repeated[first / 32] >> first % 32 & low_bits(32 / RANK_SHARES); marks; marks &= marks - 1) {
        u32 item = first + lowest_bit(marks);
        if (item >= list.end && rank) submit();
        if (item >= list.end) list = grams.list_of(item);
        rank = max(rank, u64(classes.links[classes.leader_of(item)]) << 32 | ~item);
    }
    if (rank) submit();
}

// A piece for each list's most frequent n-gram, and its count. A list with none
// is null. Launch as scan.cuh says.
KERNEL repeats_mode_pieces(Scan job, u32* sources, Ngrams grams, const u64* best, u64* counts, u32* validity) {
    lay_out(job, sources, [&](u32 row, bool exists) -> Piece {
        ItemList list = grams.list(row);
        bool has_any = list.size() >= grams.n;
        u64 rank = __ldg(best + row);
        store_item_bit(validity, row, exists, has_any);
        if (exists) counts[row] = has_any ? (rank >> 32) + 1 : 0;
        ByteRange range = has_any ? grams.at(rank ? ~u32(rank) : list.first) : ByteRange{0, 0};
        return {range.start, range.length};
    });
}
