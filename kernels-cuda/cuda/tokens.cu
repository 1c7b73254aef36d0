// Byte-level BPE on the pieces of `token_pieces.cu`.
//
// Most pieces are one token, and are looked up whole. The others are listed by size, and merged. Each
// token gets a bit at its first byte, so that the ranks of those bits are the places of the ids.
#include "ranked.cuh"
#include "spans.cuh"

constexpr u32 MAX_PIECE_BYTES = 1024;
// Pieces of up to 8, 16, 32 and 64 bytes, and the longer ones.
constexpr u32 SIZE_CLASSES = 5;
constexpr u32 ID_BITS = 21, RANK_BITS = 22, NO_RANK = (1 << RANK_BITS) - 1;
// A token of up to this many bytes is spelt out in its entry.
constexpr u32 INLINE_BYTES = 12;

// Both hash tables are probed linearly.
struct Vocabulary {
    // The pieces that are one token: their first eight bytes; four more, or else their place in
    // `spellings`; and then their length and id. An empty entry is zero.
    const uint4* tokens;
    const u8* spellings;
    const u64* pairs;        // two ids and the rank of their merge; all ones if empty
    const u32* merged;       // the id that each rank makes
    const u32* byte_ids;     // NONE for a byte that has no token
    const u32* byte_ranks;   // for each two bytes, the first lowest
    u32 token_bits, pair_bits;

    DEVICE u32 whole(const u8* text, u32 at, u32 bytes) const {
        u32 x = load_word(text, at) & low_bytes(bytes), y = load_word(text, at + 4) & low_bytes(bytes - 4);
        u32 z = load_word(text, at + max(bytes, INLINE_BYTES) - 4) & low_bytes(bytes - 8);
        u32 hash = x * 0x9E3779B1 + y * 0x85EBCA6B + z * 0xC2B2AE35 + bytes;
        for (u32 slot = (hash ^ hash >> 15) * 0x2C1B3C6D >> (32 - token_bits);; slot = (slot + 1) & low_bits(token_bits)) {
            uint4 entry = __ldg(tokens + slot);
            if (!entry.w) return NONE;
            if (entry.x != x || entry.y != y || entry.w >> ID_BITS != bytes) continue;
            u32 differences = bytes <= INLINE_BYTES && entry.z != z;
            for (u32 i = 8; bytes > INLINE_BYTES && i < bytes && !differences; i += 4)
                differences = (load_word(text, at + i) ^ load_word(spellings, entry.z + i)) & low_bytes(bytes - i);
            if (!differences) return entry.w & low_bits(ID_BITS);
        }
    }

    DEVICE u32 rank(u32 left, u32 right) const {
        u64 key = u64(left) << ID_BITS | right;
        for (u32 slot = key * 0x9E3779B97F4A7C15 >> (64 - pair_bits);; slot = (slot + 1) & low_bits(pair_bits))
            if (u64 entry = __ldg(pairs + slot); entry >> RANK_BITS == key || entry == ~0ull) return entry & NO_RANK;
    }
};

struct Tokens {
    TextColumn column;
    Ranked pieces;
    u32* starts;     // a bit for each token, and one for the text's end
    u32* first_ids;  // each piece's first token; null if tokens are only counted
    u32* other_ids;  // the others, at their first byte
    u32* misses;     // room for `piece_count` of the smallest class, and for a quarter of the bytes
    u32* missed;     // zeroed: how many each class has
    Undecided undecided;
    u32 piece_count;

    DEVICE u32 words() const { return column.bytes / 32 + 1; }
    DEVICE u32 piece_bits(u32 word) const { return word < words() ? __ldg(pieces.bits + word) : 0; }
    DEVICE void give_up(u32 at) const { undecided.add(last_value_at_most(column.offsets, 0, column.rows - 1, at)); }

    DEVICE u32* misses_of(u32 size_class) const {
        return misses + (size_class ? piece_count + (column.bytes >> 2) - (column.bytes >> (size_class + 1)) : 0);
    }

    DEVICE u32 bytes_of_piece(u32 at) const {
        u32 word = at / 32, bits = __ldg(pieces.bits + word) & ~low_bits(at % 32 + 1);
        while (!bits) bits = __ldg(pieces.bits + ++word);
        return 32 * word + lowest_bit(bits) - at;
    }

    DEVICE void set_id(u32 piece, u32 place, u32 id) const {
        if (first_ids) (place ? other_ids[piece + place] : first_ids[pieces.before(piece)]) = id;
    }

    // For 32 bytes from `at`.
    DEVICE void add_starts(u32 at, u32 bits) const {
        if (bits << at % 32) atomicOr(starts + at / 32, bits << at % 32);
        if (u32 rest = __funnelshift_l(bits, 0, at % 32)) atomicOr(starts + at / 32 + 1, rest);
    }
};

// Lists the set bits of a warp's 32 words in shared memory, and says how many they are.
DEVICE u32 list_bits(u32 bits, u16* list) {
    u32 through = warp_running_sum(__popc(bits));
    for (u16* to = list + through - __popc(bits); bits; bits &= bits - 1) *to++ = 32 * lane_index() + lowest_bit(bits);
    __syncwarp();
    return __shfl_sync(ALL_LANES, through, 31);
}

// Writes all of `starts` and `first_ids`, as if each piece were one token, and lists those that are not.
// Launch: a thread for each word of the bits.
KERNEL tokens_look_up(Tokens job, Vocabulary vocabulary) {
    __shared__ u16 lists[WARPS][1024];
    __shared__ u32 misses[SIZE_CLASSES][BLOCK], counts[SIZE_CLASSES];
#pragma unroll
    for (u32 size_class = 0; size_class < SIZE_CLASSES; size_class++) misses[size_class][threadIdx.x] = 0;
    if (threadIdx.x < SIZE_CLASSES) counts[threadIdx.x] = 0;
    __syncthreads();

    u32 word = thread_index(), first_word = word - lane_index(), bits = job.piece_bits(word), ahead = job.piece_bits(word + 32);
    if (word < job.words()) job.starts[word] = bits;
    u16* list = lists[warp_index()];
    u32 count = list_bits(bits, list), lanes = __ballot_sync(ALL_LANES, ahead), first = count ? __ldg(job.pieces.ranks + first_word) : 0;
    u32 last_end = lanes ? __shfl_sync(ALL_LANES, 1024 + 32 * lane_index() + lowest_bit(ahead), lowest_bit(lanes)) : NONE;
    for (u32 i = lane_index(); i < count; i += 32) {
        u32 place = list[i], at = 32 * first_word + place, bytes = (i + 1 < count ? list[i + 1] : last_end) - place;
        if (at == job.column.bytes) break;
        u32 id = bytes <= MAX_PIECE_BYTES ? vocabulary.whole(job.column.text, at, bytes) : NONE;
        if (job.first_ids) job.first_ids[first + i] = id;
        if (id != NONE) continue;
        if (bytes > MAX_PIECE_BYTES) job.give_up(at);
        else atomicOr(&misses[(bytes > 8) + (bytes > 16) + (bytes > 32) + (bytes > 64)][32 * warp_index() + place / 32], 1u << place % 32);
    }
    __syncwarp();

    // A block takes its room in each list at once, since atomics on one word queue up.
    u32 places[SIZE_CLASSES];
#pragma unroll
    for (u32 size_class = 0; size_class < SIZE_CLASSES; size_class++) {
        u32 own = __popc(misses[size_class][threadIdx.x]);
        places[size_class] = own ? atomicAdd(counts + size_class, own) : 0;
    }
    __syncthreads();
    if (threadIdx.x < SIZE_CLASSES && counts[threadIdx.x]) counts[threadIdx.x] = atomicAdd(job.missed + threadIdx.x, counts[threadIdx.x]);
    __syncthreads();
#pragma unroll
    for (u32 size_class = 0; size_class < SIZE_CLASSES; size_class++) {
        u32* to = job.misses_of(size_class) + counts[size_class] + places[size_class];
        for (u32 rest = misses[size_class][threadIdx.x]; rest; rest &= rest - 1) *to++ = 32 * word + lowest_bit(rest);
    }
}

// The bytes of all the pieces that a block merges at a time.
constexpr u32 MERGED_BYTES = 4096;

// A thread merges a piece, in its own column of shared memory. The low bits of a rank say where it is,
// so the least is the first of the earliest merges.
template <u32 SIZE_CLASS>
DEVICE void merge_by_thread(const Tokens& job, const Vocabulary& vocabulary) {
    constexpr u32 SIZE = 8 << SIZE_CLASS, THREADS = MERGED_BYTES / SIZE < BLOCK ? MERGED_BYTES / SIZE : BLOCK;
    __shared__ u32 all_ids[SIZE][THREADS], all_ranks[SIZE][THREADS];
    if (threadIdx.x >= THREADS) return;
    auto id = [&](u32 place) -> u32& { return all_ids[place][threadIdx.x]; };
    auto set_rank = [&](u32 place, u32 rank) { all_ranks[place][threadIdx.x] = rank * 64 + place; };
    for (u32 miss = blockIdx.x * THREADS + threadIdx.x; miss < job.missed[SIZE_CLASS]; miss += gridDim.x * THREADS) {
        u32 at = job.misses_of(SIZE_CLASS)[miss], bytes = job.bytes_of_piece(at), all = 0;
#pragma unroll 2
        for (u32 from = 0; from < SIZE; from += 4) {
            u32 low = load_word(job.column.text, at + min(from, bytes)), high = __ldg(job.column.text + at + min(from + 4, bytes));
#pragma unroll
            for (u32 i = 0; i < 4; i++) {
                u32 two = __funnelshift_r(low, high, 8 * i) & 0xFFFF;
                if (from + i < bytes) all |= id(from + i) = __ldg(vocabulary.byte_ids + (two & 0xFF));
                set_rank(from + i, from + i + 1 < bytes ? __ldg(vocabulary.byte_ranks + two) : NO_RANK);
            }
        }
        if (all == NONE) {
            job.give_up(at);
            continue;
        }
        u64 live = ~0ull >> (64 - bytes);
        for (;;) {
            u32 least = NONE;
#pragma unroll
            for (u32 place = 0; place < SIZE - 1; place++) least = min(least, all_ranks[place][threadIdx.x]);
            if (least / 64 == NO_RANK) break;
            u32 place = least % 64, merged = id(place) = __ldg(vocabulary.merged + least / 64);
            u64 after = live & ~1ull << place, before = live & ((1ull << place) - 1);
            u32 gone = __ffsll(after) - 1, left = 63 - __clzll(before);
            live ^= 1ull << gone, after &= after - 1;
            set_rank(gone, NO_RANK);
            set_rank(place, after ? vocabulary.rank(merged, id(__ffsll(after) - 1)) : NO_RANK);
            if (before) set_rank(left, vocabulary.rank(id(left), merged));
        }
        job.add_starts(at, u32(live) & ~1u), job.add_starts(at + 32, live >> 32);
        for (; live; live &= live - 1) job.set_id(at, __ffsll(live) - 1, id(__ffsll(live) - 1));
    }
}

// Each merges the misses of one class, and adds their starts and ids. Launch: any grid.
KERNEL tokens_merge_8(Tokens job, Vocabulary vocabulary) { merge_by_thread<0>(job, vocabulary); }
KERNEL tokens_merge_16(Tokens job, Vocabulary vocabulary) { merge_by_thread<1>(job, vocabulary); }
KERNEL tokens_merge_32(Tokens job, Vocabulary vocabulary) { merge_by_thread<2>(job, vocabulary); }
KERNEL tokens_merge_64(Tokens job, Vocabulary vocabulary) { merge_by_thread<3>(job, vocabulary); }

// As above, with a warp for each piece. A byte that starts no token any more has the id NONE.
KERNEL tokens_merge_long(Tokens job, Vocabulary vocabulary) {
    constexpr u32 PIECES = MERGED_BYTES / MAX_PIECE_BYTES, LAST = SIZE_CLASSES - 1;
    __shared__ u32 all_ids[PIECES][MAX_PIECE_BYTES], all_ranks[PIECES][MAX_PIECE_BYTES];
    if (warp_index() >= PIECES) return;
    u32 *ids = all_ids[warp_index()], *ranks = all_ranks[warp_index()];
    for (u32 miss = blockIdx.x * PIECES + warp_index(); miss < job.missed[LAST]; miss += gridDim.x * PIECES) {
        u32 at = job.misses_of(LAST)[miss], bytes = job.bytes_of_piece(at), all = 0;
        __syncwarp();
        for (u32 place = lane_index(); place < bytes; place += 32) {
            u32 two = load_word(job.column.text, at + place) & 0xFFFF;
            all |= ids[place] = __ldg(vocabulary.byte_ids + (two & 0xFF));
            ranks[place] = place + 1 < bytes ? __ldg(vocabulary.byte_ranks + two) : NO_RANK;
        }
        if (__any_sync(ALL_LANES, all == NONE)) {
            job.give_up(at);
            continue;
        }
        for (;;) {
            __syncwarp();
            u32 least = NONE;
            for (u32 place = lane_index(); place < bytes; place += 32) least = min(least, ranks[place] * MAX_PIECE_BYTES + place);
#pragma unroll
            for (u32 distance = 1; distance < 32; distance *= 2) least = min(least, __shfl_sync(ALL_LANES, least, lane_index() ^ distance));
            if (least / MAX_PIECE_BYTES == NO_RANK) break;
            u32 place = least % MAX_PIECE_BYTES, merged = __ldg(vocabulary.merged + least / MAX_PIECE_BYTES), gone = place + 1;
            while (ids[gone] == NONE) gone++;
            // Lane 0 ranks the new pair on the right, and lane 1 that on the left.
            u32 step = lane_index() ? -1 : 1, other = lane_index() ? place - 1 : gone + 1, rank = NO_RANK;
            while (lane_index() < 2 && other < bytes && ids[other] == NONE) other += step;
            if (lane_index() < 2 && other < bytes) rank = vocabulary.rank(lane_index() ? ids[other] : merged, lane_index() ? merged : ids[other]);
            __syncwarp();
            if (lane_index() == 0) ids[place] = merged, ids[gone] = NONE, ranks[place] = rank, ranks[gone] = NO_RANK;
            if (lane_index() == 1 && other < bytes) ranks[other] = rank;
        }
        for (u32 place = lane_index(); place - lane_index() < bytes; place += 32) {
            u32 id = place < bytes ? ids[place] : NONE, live = __ballot_sync(ALL_LANES, id != NONE);
            if (id != NONE) job.set_id(at, place, id);
            if (lane_index() == 0) job.add_starts(at + place, live);
        }
    }
}

// Makes one token of each match, whatever was made of its pieces. Its first group holds its id, or NONE
// if the CPU must decide. Launch: a thread a match.
KERNEL tokens_place_added(Tokens job, Spans added) {
    u32 match = thread_index();
    if (match >= added.count) return;
    u32 start = added.start(match), end = added.end(match), id = __ldg(added.groups + match).x;
    if (id == NONE) return job.give_up(start);
    for (u32 word = start / 32; 32 * word < end; word++)
        atomicAnd(job.starts + word, ~low_bits(end - 32 * word) | low_bits(max(int(start + 1 - 32 * word), 0)));
    job.set_id(start, 0, id);
}

// Writes the offsets of the rows' lists, or if tokens are only counted, their numbers.
// Launch: a thread an offset.
KERNEL tokens_of_rows(Tokens job, Ranked starts, u32* out) {
    u32 row = thread_index();
    auto before = [&](u32 row) { return starts.before(__ldg(job.column.offsets + row)); };
    if (job.first_ids && row <= job.column.rows) out[row] = before(row);
    else if (row < job.column.rows) out[row] = before(row + 1) - before(row);
}

// Writes every token's id. Launch: a thread for each word of the bits.
KERNEL tokens_write(Tokens job, Ranked starts, u32* ids) {
    __shared__ u16 lists[WARPS][1024];
    u32 word = thread_index(), first_word = word - lane_index();
    u16* list = lists[warp_index()];
    u32 count = list_bits(word < job.words() ? __ldg(starts.bits + word) & low_bits(job.column.bytes - 32 * word) : 0, list);
    if (count) ids += __ldg(starts.ranks + first_word);
#pragma unroll 4
    for (u32 i = lane_index(); i < count; i += 32) {
        u32 at = 32 * first_word + list[i];
        ids[i] = __ldg(bit_at(job.pieces.bits, at) ? job.first_ids + job.pieces.before(at) : job.other_ids + at);
    }
}
