// What every kernel shares: the column, and ways to read text.
//
// Every kernel runs in one-dimensional blocks of BLOCK threads. A column on the device has under
// 2^31 bytes and 2^28 rows, so positions are 32 bits wide; the host cuts larger ones into parts.
// The items of lists may number up to 2^31, and are only filtered and exported.
// Bit arrays are whole 32-bit words, and the bits past the last row are arbitrary.
#pragma once

#ifdef __CUDACC__
#define KERNEL extern "C" __global__ __launch_bounds__(256) void
// Tells the compiler that five blocks a multiprocessor will do. Otherwise it saves registers by
// having loads wait for each other.
#define EAGER_KERNEL extern "C" __global__ __launch_bounds__(256, 5) void
#define DEVICE __device__ __forceinline__
#define DYNAMIC_SHARED(name) extern __shared__ uint4 name[]
#define SHARED_ADDRESS(pointer) u32(__cvta_generic_to_shared(pointer))
// The compiler makes a branch of a plain `if`, which takes three times the instructions.
#define STORE_SHARED_BYTE_IF(condition, address, value)                                      \
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.shared.u8 [%1], %2; }" ::"r"( \
                     u32(condition)), "r"(address), "r"(u32(value)) : "memory")
#define PREFETCH(address) asm volatile("prefetch.global.L1 [%0];" ::"l"(address))
#endif

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;

constexpr u32 BLOCK = 256;
constexpr u32 WARPS = BLOCK / 32;
constexpr u32 ALL_LANES = ~0u;
constexpr u32 NONE = ~0u;
constexpr u32 HIGH_BITS = 0x80808080;
// Text is followed by zeros, up to a multiple of 16 bytes and then this many, so that wide loads
// need no bounds check. The same goes for needles, templates and tables.
constexpr u32 TEXT_PADDING = 64;
// A kernel that moves offsets gives each thread this many, so that their loads overlap.
constexpr u32 OFFSETS = 4;

struct TextColumn {
    const u8* text;
    const u32* offsets;   // rows + 1 of them, from 0 to `bytes`
    const u32* validity;  // null if no row is
    u32 rows;
    u32 bytes;
};

// What kernels tell the host. It lies in pinned host memory, where each store crosses the link.
struct Report {
    u32 total;
    u32 flag;
    u32 undecided;
};

// A Report's `flag`, behind a zeroed word of device memory so that it is stored only once.
struct Flag {
    u32* latch;
    Report* report;

    DEVICE bool is_set() const { return *(volatile u32*)latch != 0; }

    DEVICE void set_now() const {
        if (atomicExch(latch, 1u) == 0) report->flag = 1;
    }

    // For when many threads may: most then only read.
    DEVICE void set() const {
        if (!is_set()) set_now();
    }
};

// The rows left to the CPU.
struct Undecided {
    u32* bits;
    Report* report;

    DEVICE void add(u32 row) const {
        if (atomicOr(bits + row / 32, 1u << row % 32) == 0) report->undecided = 1;
    }
};

DEVICE u32 thread_index() { return blockIdx.x * BLOCK + threadIdx.x; }
DEVICE u32 lane_index() { return threadIdx.x % 32; }
DEVICE u32 padded(u32 bytes) { return (bytes + 15) / 16 * 16 + TEXT_PADDING; }
DEVICE u32 warp_index() { return threadIdx.x / 32; }
DEVICE u32 lowest_bit(u32 bits) { return __ffs(bits) - 1; }
DEVICE u32 highest_bit(u32 bits) { return 31 - __clz(bits); }

// For any count from 0 up.
DEVICE u32 low_bits(u32 count) { return __funnelshift_lc(~0u, 0, count); }
DEVICE u32 low_bytes(int count) { return low_bits(max(count * 8, 0)); }

DEVICE bool bit_at(const u32* bits, u32 index) { return __ldg(bits + index / 32) >> index % 32 & 1; }
DEVICE bool is_valid(const u32* validity, u32 row) { return !validity || bit_at(validity, row); }

// Stores a bit for each lane's `index`. The whole warp calls it, with consecutive indexes.
DEVICE void store_bit(u32* bits, u32 index, u32 count, bool bit) {
    u32 word = __ballot_sync(ALL_LANES, bit);
    if (lane_index() == 0 && index < count) bits[index / 32] = word;
}

// ORs `bits` into an array, from bit `at` on.
DEVICE void set_bits(u32* array, u32 bits, u32 at) {
    atomicOr(array + at / 32, bits << at % 32);
    if (u32 rest = __funnelshift_l(bits, 0, at)) atomicOr(array + at / 32 + 1, rest);
}

// Sixteen bytes in registers. Index `w` only with constants, or it moves to local memory.
struct Words {
    u32 w[4];

    DEVICE static Words of(uint4 v) { return {{v.x, v.y, v.z, v.w}}; }
    DEVICE bool is_ascii() const { return ((w[0] | w[1] | w[2] | w[3]) & HIGH_BITS) == 0; }
    DEVICE u32 byte(int index) const { return __byte_perm(w[index / 4], 0, 0x4440 + index % 4); }

    // Without a variable index.
    DEVICE void flip(u32 index, u32 bits) {
#pragma unroll
        for (int i = 0; i < 4; i++) w[i] ^= __funnelshift_lc(0, bits, index * 8 - 32 * i);
    }
};

DEVICE Words load_aligned(const u8* at) { return Words::of(__ldg((const uint4*)at)); }
DEVICE void store_aligned(u8* at, Words v) { *(uint4*)at = make_uint4(v.w[0], v.w[1], v.w[2], v.w[3]); }

DEVICE u32 load_word(const u8* text, u32 at) {
    const u32* words = (const u32*)text + at / 4;
    return __funnelshift_r(__ldg(words), __ldg(words + 1), at * 8);
}

// The sixteen bytes that start `shift` modulo 16 into `low`.
DEVICE Words shifted(Words low, Words high, u32 shift) {
    u32 w[8] = {low.w[0], low.w[1], low.w[2], low.w[3], high.w[0], high.w[1], high.w[2], high.w[3]};
    Words result;
#pragma unroll
    for (int i = 0; i < 6; i++) w[i] = shift & 8 ? w[i + 2] : w[i];
#pragma unroll
    for (int i = 0; i < 5; i++) w[i] = shift & 4 ? w[i + 1] : w[i];
#pragma unroll
    for (int i = 0; i < 4; i++) result.w[i] = __funnelshift_r(w[i], w[i + 1], shift * 8);
    return result;
}

DEVICE Words load_unaligned(const u8* text, u32 at) {
    return shifted(load_aligned(text + at / 16 * 16), load_aligned(text + at / 16 * 16 + 16), at);
}

// The high bit of each byte that continues a character, or starts one of several bytes.
DEVICE u32 continuation_bytes(u32 word) { return word & ~(word << 1) & HIGH_BITS; }
DEVICE u32 lead_bytes(u32 word) { return word & word << 1 & HIGH_BITS; }
// As above for those that start four bytes, and for zeros.
DEVICE u32 long_lead_bytes(u32 word) { return lead_bytes(word) & word << 2 & word << 3; }
DEVICE u32 zero_bytes(u32 word) { return ~(((word & ~HIGH_BITS) + ~HIGH_BITS) | word) & HIGH_BITS; }

// Moves each of the four low bits to a byte of its own.
DEVICE u32 spread_bits(u32 bits) { return (bits & 15) * 0x00204081 & 0x01010101; }

// Shifts the four high bits of `flags`, its only ones, into `bits` from below.
DEVICE u32 push_flags(u32 bits, u32 flags) { return __funnelshift_l(flags * 0x00204081, bits, 4); }

// The character of two or three bytes at the low end of `word`. Junk gives junk, below 2^16.
DEVICE u32 decode_basic(u32 word) {
    u32 two = (word & 0x1F) << 6 | (word >> 8 & 0x3F);
    return word & 0x20 ? (two << 6 | (word >> 16 & 0x3F)) & 0xFFFF : two;
}

DEVICE bool starts_four_bytes(u32 word) { return (word & 0xF0) == 0xF0; }

// As above for any lead byte. Junk gives junk, in range.
DEVICE u32 decode(u32 word) {
    u32 basic = decode_basic(word);
    return starts_four_bytes(word) ? min((basic & 0x7FFF) << 6 | (word >> 24 & 0x3F), 0x10FFFFu) : basic;
}

DEVICE u32 character_bytes(u32 first_byte) { return first_byte < 0xC0 ? 1 : min(__clz(~first_byte << 24), 4); }

// The start of the character that holds byte `at`, but no less than `floor`.
DEVICE u32 character_start(const u8* text, u32 at, u32 floor) {
    for (int back = 0; back < 3 && at > floor && (__ldg(text + at) & 0xC0) == 0x80; back++) at--;
    return at;
}

// The last index in `low..=high` whose key is at most `target`. Keys ascend, and `low`'s fits.
template <class Key>
DEVICE u32 last_at_most(u32 low, u32 high, u32 target, Key key) {
    while (low < high) {
        u32 middle = high - (high - low) / 2;
        if (key(middle) <= target) low = middle;
        else high = middle - 1;
    }
    return low;
}

DEVICE u32 last_value_at_most(const u32* values, u32 low, u32 high, u32 target) {
    return last_at_most(low, high, target, [=](u32 index) { return __ldg(values + index); });
}

// The sum of `value` over this lane and those below it.
DEVICE u32 warp_running_sum(u32 value) {
#pragma unroll
    for (u32 distance = 1; distance < 32; distance *= 2) {
        u32 below = __shfl_up_sync(ALL_LANES, value, distance);
        if (lane_index() >= distance) value += below;
    }
    return value;
}

// WORDS words of bits from each lane, whose set ones are to be shared out evenly.
template <u32 WORDS = 1>
struct WarpBits {
    u32 bits[WORDS] = {}, before = 0, total = 0;

    // `word(i)` gives this lane's i-th.
    template <class Word>
    DEVICE static WarpBits of(Word word) {
        WarpBits all;
        u32 count = 0;
#pragma unroll
        for (u32 i = 0; i < WORDS; i++) count += __popc(all.bits[i] = word(i));
        u32 through = warp_running_sum(count);
        all.before = through - count, all.total = __shfl_sync(ALL_LANES, through, 31);
        return all;
    }

    // The place, under 1024 * WORDS, of the set bit with `rank` others before it. The whole warp
    // calls it.
    DEVICE u32 select(u32 rank) const {
        u32 lane = 0;
#pragma unroll
        for (u32 step = 16; step; step /= 2) lane += __shfl_sync(ALL_LANES, before, lane + step) <= rank ? step : 0;
        u32 word = __shfl_sync(ALL_LANES, bits[0], lane), within = rank - __shfl_sync(ALL_LANES, before, lane), passed = 0, bit = 0;
#pragma unroll
        for (u32 i = 1; i < WORDS; i++) {
            u32 next = __shfl_sync(ALL_LANES, bits[i], lane);
            if (passed == i - 1 && within >= __popc(word)) within -= __popc(word), word = next, passed++;
        }
#pragma unroll
        for (u32 step = 16; step; step /= 2) bit += u32(__popc(word & low_bits(bit + step))) <= within ? step : 0;
        return 32 * (WORDS * lane + passed) + bit;
    }
};
