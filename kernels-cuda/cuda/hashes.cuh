// XXH64, MD5 (RFC 1321), SHA-1 and SHA-256 (FIPS 180-4), each by one thread.
#pragma once
#include "common.cuh"

// Every one of them is serial, and the CPU is quicker at more bytes than this.
constexpr u32 MAX_HASHED_BYTES = 1 << 20;
// How far ahead a thread asks for its text, since nothing else hides the latency of memory.
constexpr u32 HASH_PREFETCH_BYTES = 512;

DEVICE u32 rotate_left(u32 word, u32 by) { return __funnelshift_l(word, word, by); }
DEVICE u32 rotate_right(u32 word, u32 by) { return __funnelshift_r(word, word, by); }
DEVICE u64 rotate_left(u64 word, u32 by) { return word << by | word >> (64 - by); }
DEVICE u64 both_words(u32 low, u32 high) { return u64(high) << 32 | low; }
DEVICE u32 reverse_bytes(u32 word) { return __byte_perm(word, 0, 0x0123); }

// While the text lasts, it loads STRIPES stripes of 32 bytes at once.
template <int STRIPES>
DEVICE u64 xxh64(const u8* text, u32 at, u32 length, u64 seed) {
    constexpr u64 PRIME_1 = 0x9E3779B185EBCA87, PRIME_2 = 0xC2B2AE3D27D4EB4F, PRIME_3 = 0x165667B19E3779F9;
    constexpr u64 PRIME_4 = 0x85EBCA77C2B2AE63, PRIME_5 = 0x27D4EB2F165667C5;
    auto round = [](u64 state, u64 input) { return rotate_left(state + input * PRIME_2, 31) * PRIME_1; };
    auto eight_at = [=](u32 at) { return both_words(load_word(text, at), load_word(text, at + 4)); };
    u32 end = at + length;
    u64 hash = seed + PRIME_5;
    if (length >= 32) {
        u64 lanes[4] = {seed + PRIME_1 + PRIME_2, seed + PRIME_2, seed, seed - PRIME_1};
        auto add_stripe = [&](Words first, Words middle, Words last) {
            Words low = shifted(first, middle, at), high = shifted(middle, last, at);
#pragma unroll
            for (int i = 0; i < 2; i++) {
                lanes[i] = round(lanes[i], both_words(low.w[2 * i], low.w[2 * i + 1]));
                lanes[i + 2] = round(lanes[i + 2], both_words(high.w[2 * i], high.w[2 * i + 1]));
            }
        };
        auto unit = [&](int index) { return load_aligned(text + at / 16 * 16 + 16 * index); };
#pragma unroll 1
        for (; STRIPES > 1 && end - at >= 32 * STRIPES; at += 32 * STRIPES) {
            if (end - at > HASH_PREFETCH_BYTES) PREFETCH(text + at + HASH_PREFETCH_BYTES);
            Words units[2 * STRIPES + 1];
#pragma unroll
            for (int i = 0; i <= 2 * STRIPES; i++) units[i] = unit(i);
#pragma unroll
            for (int i = 0; i < STRIPES; i++) add_stripe(units[2 * i], units[2 * i + 1], units[2 * i + 2]);
        }
#pragma unroll 1
        for (; end - at >= 32; at += 32) add_stripe(unit(0), unit(1), unit(2));
hash = rotate_left(lanes[0], 1) + rotate_left(lanes[1], 7) + rotate_left(lanes[2], 12) + rotate_left(lanes[3], 18);
#pragma unroll
        for (int i = 0; i < 4; i++) hash = (hash ^ round(0, lanes[i])) * PRIME_1 + PRIME_4;
    }
    hash += length;
#pragma unroll 1
    for (; end - at >= 8; at += 8) hash = rotate_left(hash ^ round(0, eight_at(at)), 27) * PRIME_1 + PRIME_4;
    u64 rest = eight_at(at);
    if (length & 4) hash = rotate_left(hash ^ u32(rest) * PRIME_1, 23) * PRIME_2 + PRIME_3, rest >>= 32;
#pragma unroll 1
    for (u32 left = length & 3; left; left--, rest >>= 8) hash = rotate_left(hash ^ (rest & 0xFF) * PRIME_5, 11) * PRIME_1;
    hash = (hash ^ hash >> 33) * PRIME_2;
    hash = (hash ^ hash >> 29) * PRIME_3;
    return hash ^ hash >> 32;
}

// Every loop over rounds is unrolled, so that the block stays in registers and the tables in the code.
struct Md5 {
    static constexpr int WORDS = 4;
    static constexpr bool IS_BIG_ENDIAN = false;
    u32 state[WORDS] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476};

    DEVICE void add(u32 (&block)[16]) {
        constexpr u32 SINES[64] = {
            0xD76AA478, 0xE8C7B756, 0x242070DB, 0xC1BDCEEE, 0xF57C0FAF, 0x4787C62A, 0xA8304613, 0xFD469501,
            0x698098D8, 0x8B44F7AF, 0xFFFF5BB1, 0x895CD7BE, 0x6B901122, 0xFD987193, 0xA679438E, 0x49B40821,
            0xF61E2562, 0xC040B340, 0x265E5A51, 0xE9B6C7AA, 0xD62F105D, 0x02441453, 0xD8A1E681, 0xE7D3FBC8,
            0x21E1CDE6, 0xC33707D6, 0xF4D50D87, 0x455A14ED, 0xA9E3E905, 0xFCEFA3F8, 0x676F02D9, 0x8D2A4C8A,
            0xFFFA3942, 0x8771F681, 0x6D9D6122, 0xFDE5380C, 0xA4BEEA44, 0x4BDECFA9, 0xF6BB4B60, 0xBEBFBC70,
            0x289B7EC6, 0xEAA127FA, 0xD4EF3085, 0x04881D05, 0xD9D4D039, 0xE6DB99E5, 0x1FA27CF8, 0xC4AC5665,
            0xF4292244, 0x432AFF97, 0xAB9423A7, 0xFC93A039, 0x655B59C3, 0x8F0CCC92, 0xFFEFF47D, 0x85845DD1,
            0x6FA87E4F, 0xFE2CE6E0, 0xA3014314, 0x4E0811A1, 0xF7537E82, 0xBD3AF235, 0x2AD7D2BB, 0xEB86D391,
        };
        constexpr u32 ROTATIONS[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
        u32 a = state[0], b = state[1], c = state[2], d = state[3];
#pragma unroll
        for (int i = 0; i < 64; i++) {
            u32 mixed = i < 16 ? (b & c) | (~b & d) : i < 32 ? (d & b) | (~d & c) : i < 48 ? b ^ c ^ d : c ^ (b | ~d);
            int word = i < 16 ? i : i < 32 ? 5 * i + 1 : i < 48 ? 3 * i + 5 : 7 * i;
            u32 next = b + rotate_left(a + mixed + SINES[i] + block[word % 16], ROTATIONS[i / 16][i % 4]);
            a = d, d = c, c = b, b = next;
        }
        state[0] += a, state[1] += b, state[2] += c, state[3] += d;
    }
};

struct Sha1 {
    static constexpr int WORDS = 5;
    static constexpr bool IS_BIG_ENDIAN = true;
    u32 state[WORDS] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0};

    DEVICE void add(u32 (&block)[16]) {
        constexpr u32 ROOTS[4] = {0x5A827999, 0x6ED9EBA1, 0x8F1BBCDC, 0xCA62C1D6};
        u32 a = state[0], b = state[1], c = state[2], d = state[3], e = state[4];
#pragma unroll
        for (int i = 0; i < 80; i++) {
            u32& word = block[i % 16];
            if (i >= 16) word = rotate_left(block[(i + 13) % 16] ^ block[(i + 8) % 16] ^ block[(i + 2) % 16] ^ word, 1);
            u32 mixed = i < 20 ? (b & c) | (~b & d) : i / 20 == 2 ? (b & c) | (b & d) | (c & d) : b ^ c ^ d;
            u32 next = rotate_left(a, 5) + mixed + e + ROOTS[i / 20] + word;
            e = d, d = c, c = rotate_left(b, 30), b = a, a = next;
        }
        state[0] += a, state[1] += b, state[2] += c, state[3] += d, state[4] += e;
    }
};

struct Sha256 {
    static constexpr int WORDS = 8;
    static constexpr bool IS_BIG_ENDIAN = true;
    u32 state[WORDS] = {0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A, 0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19};

    DEVICE void add(u32 (&block)[16]) {
        constexpr u32 ROOTS[64] = {
            0x428A2F98, 0x71374491, 0xB5C0FBCF, 0xE9B5DBA5, 0x3956C25B, 0x59F111F1, 0x923F82A4, 0xAB1C5ED5,
            0xD807AA98, 0x12835B01, 0x243185BE, 0x550C7DC3, 0x72BE5D74, 0x80DEB1FE, 0x9BDC06A7, 0xC19BF174,
            0xE49B69C1, 0xEFBE4786, 0x0FC19DC6, 0x240CA1CC, 0x2DE92C6F, 0x4A7484AA, 0x5CB0A9DC, 0x76F988DA,
            0x983E5152, 0xA831C66D, 0xB00327C8, 0xBF597FC7, 0xC6E00BF3, 0xD5A79147, 0x06CA6351, 0x14292967,
            0x27B70A85, 0x2E1B2138, 0x4D2C6DFC, 0x53380D13, 0x650A7354, 0x766A0ABB, 0x81C2C92E, 0x92722C85,
            0xA2BFE8A1, 0xA81A664B, 0xC24B8B70, 0xC76C51A3, 0xD192E819, 0xD6990624, 0xF40E3585, 0x106AA070,
            0x19A4C116, 0x1E376C08, 0x2748774C, 0x34B0BCB5, 0x391C0CB3, 0x4ED8AA4A, 0x5B9CCA4F, 0x682E6FF3,
            0x748F82EE, 0x78A5636F, 0x84C87814, 0x8CC70208, 0x90BEFFFA, 0xA4506CEB, 0xBEF9A3F7, 0xC67178F2,
        };
        auto rotations = [](u32 word, u32 first, u32 second) { return rotate_right(word, first) ^ rotate_right(word, second); };
        u32 a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6], h = state[7];
#pragma unroll
        for (int i = 0; i < 64; i++) {
            u32 &word = block[i % 16], early = block[(i + 1) % 16], late = block[(i + 14) % 16];
            if (i >= 16) word += (rotations(early, 7, 18) ^ early >> 3) + block[(i + 9) % 16] + (rotations(late, 17, 19) ^ late >> 10);
            u32 first = h + (rotations(e, 6, 11) ^ rotate_right(e, 25)) + ((e & f) | (~e & g)) + ROOTS[i] + word;
            u32 second = (rotations(a, 2, 13) ^ rotate_right(a, 22)) + ((a & b) | (a & c) | (b & c));
            h = g, g = f, f = e, e = d + first, d = c, c = b, b = a, a = first + second;
        }
        state[0] += a, state[1] += b, state[2] += c, state[3] += d, state[4] += e, state[5] += f, state[6] += g, state[7] += h;
    }
};

// The digest of some text. Its words hold its bytes in the order of memory.
template <class Hash>
DEVICE Hash digest_of(const u8* text, u32 start, u32 length) {
    Hash hash;
    // The text is followed by a set bit, by zeros, and at a block's end by its length in bits.
#pragma unroll 1
    for (int left = length; left >= -8; left -= 64, start += 64) {
        if (left > int(HASH_PREFETCH_BYTES)) PREFETCH(text + start + HASH_PREFETCH_BYTES);
        u32 block[16];
        Words low = left > 0 ? load_aligned(text + start / 16 * 16) : Words{};
#pragma unroll
        for (int part = 0; part < 4; part++) {
            Words high = left > 16 * part ? load_aligned(text + start / 16 * 16 + 16 * part + 16) : Words{};
            Words bytes = shifted(low, high, start);
#pragma unroll
            for (int i = 0; i < 4; i++) block[4 * part + i] = bytes.w[i];
            low = high;
        }
        if (left < 64) {
#pragma unroll
            for (int i = 0; i < 16; i++) block[i] = (block[i] & low_bytes(left - 4 * i)) | __funnelshift_lc(0, 0x80, 8 * (left - 4 * i));
        }
#pragma unroll
        for (int i = 0; i < 16; i++) block[i] = Hash::IS_BIG_ENDIAN ? reverse_bytes(block[i]) : block[i];
        if (left < 56) block[Hash::IS_BIG_ENDIAN ? 15 : 14] = 8 * length;
        hash.add(block);
    }
#pragma unroll
    for (int i = 0; i < Hash::WORDS; i++) hash.state[i] = Hash::IS_BIG_ENDIAN ? reverse_bytes(hash.state[i]) : hash.state[i];
    return hash;
}

// The first eight bytes of the digest, the lowest first.
DEVICE u64 sha1_prefix(const u8* text, u32 start, u32 length) {
    Sha1 hash = digest_of<Sha1>(text, start, length);
    return both_words(hash.state[0], hash.state[1]);
}
