// What can be known of JSON's strings without parsing, since a backslash may stand only in a string.
//
// A thread takes a word of each bit array, which is 32 bytes of text. An escape may run into the next
// word, so a warp's first lane only repeats the last word of the warp before.
#include "json_escapes.cuh"
#include "ranked.cuh"

constexpr u32 OWN_WORDS = 31;
// A run of this many words of backslashes is not followed back to its start.
constexpr u32 MAX_RUN_WORDS = 32;

struct Stretch {
    Words low, high;

    DEVICE static Stretch of(const u8* text, u32 word) { return {load_aligned(text + 32 * word), load_aligned(text + 32 * word + 16)}; }

    // `flags` gives the high bit of each of four bytes that counts.
    template <class Flags>
    DEVICE u32 where(Flags flags) const {
        u32 bits = 0;
#pragma unroll
        for (int i = 7; i >= 0; i--) bits = push_flags(bits, flags(i < 4 ? low.w[i % 4] : high.w[i % 4]));
        return bits;
    }

    DEVICE u32 backslashes() const {
        return where([](u32 word) { return zero_bytes(word ^ '\\' * 0x01010101); });
    }
};

// NONE for the first lane of all.
DEVICE u32 own_word() { return thread_index() / 32 * OWN_WORDS + lane_index() - 1; }

// Writes `words` words of each array. `stops` has the bytes at which a string ends or is damaged: bare
// quotation marks, control characters and wrong escapes. Where a run of backslashes is too long to
// read, whole words of it are stops. `kept` has a bit for each byte of the unescaped text: of an
// escape, as many of its first bytes as it stands for.
// Launch: a warp for each OWN_WORDS words, which cover the text and end within its padding.
KERNEL json_strings_mark(const u8* text, u32 words, u32* stops, u32* kept) {
    u32 word = own_word(), own_stops = 0;
    u64 dropped = 0;
    if (word < words) {
        Stretch own = Stretch::of(text, word);
        u32 backslashes = own.backslashes(), before = 0, back = 0;
        if (word && __ldg(text + 32 * word - 1) == '\\') {
            do before = ++back <= word ? Stretch::of(text, word - back).backslashes() : 0;
            while (before == ~0u && back < MAX_RUN_WORDS);
        }
        u32 escaped = __clz(~before) & 1;
        for (u32 rest = backslashes & ~escaped; rest; rest &= rest - 1, rest &= ~escaped) {
            u32 bit = lowest_bit(rest);
            Escape escape = Escape::at(text, 32 * word + bit);
            dropped |= u64((1u << escape.length) - (1u << escape.bytes)) << bit;
            escaped |= 2u << bit, own_stops |= u32(!escape.is_valid) << bit;
        }
        own_stops |= own.where([](u32 four) { return zero_bytes(four ^ '"' * 0x01010101) | zero_bytes(four & 0xE0E0E0E0); }) & ~escaped;
        if (backslashes == ~0u && back >= MAX_RUN_WORDS - 1) own_stops = ~0u;
    }
    u32 spilt = __shfl_up_sync(ALL_LANES, u32(dropped >> 32), 1);
    if (word < words && lane_index()) stops[word] = own_stops, kept[word] = ~(u32(dropped) | spilt);
}

// Writes the unescaped text: a byte for each bit of `kept`. Launch: as above.
KERNEL json_strings_unescape(const u8* text, u32 words, Ranked kept, u8* out) {
    __shared__ u8 staging[WARPS][1024 + 4];
    u8* stage = staging[warp_index()];
    u32 word = own_word(), bits = word < words ? __ldg(kept.bits + word) : 0;
    u32 through = warp_running_sum(__popc(bits)), before = through - __popc(bits), escapes = 0;
    if (bits) {
        Stretch own = Stretch::of(text, word);
        u8* to = stage + before;
#pragma unroll
        for (int i = 0; i < 32; i++)
            if (bits >> i & 1) *to++ = i < 16 ? own.low.byte(i % 16) : own.high.byte(i % 16);
        escapes = own.backslashes() & bits;
    }
    __syncwarp();
    for (; escapes; escapes &= escapes - 1) {
        Escape escape = Escape::at(text, 32 * word + lowest_bit(escapes));
        u8* to = stage + before + __popc(bits & low_bits(lowest_bit(escapes)));
#pragma unroll
        for (u32 i = 0; i < 4; i++)
            if (i < escape.bytes) to[i] = escape.utf8 >> 8 * i;
    }
    __syncwarp();
    u32 first = __shfl_sync(ALL_LANES, through, 0), end = __shfl_sync(ALL_LANES, through, 31);
    if (first == end) return;
    out += __ldg(kept.ranks + thread_index() / 32 * OWN_WORDS);
    for (u32 i = first + lane_index(); i < end; i += 32) out[i - first] = stage[i];
}
