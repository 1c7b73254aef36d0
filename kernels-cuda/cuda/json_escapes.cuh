// The escapes of JSON's strings.
#pragma once
#include "common.cuh"

// The high bit of each byte from `low` to `high`, if all four are ASCII.
DEVICE u32 bytes_between(u32 word, u32 low, u32 high) {
    return (word + (0x80 - low) * 0x01010101) & ~(word + (0x7F - high) * 0x01010101) & HIGH_BITS;
}

// The number that four hexadecimal digits spell, or NONE.
DEVICE u32 hexadecimal(u32 word) {
    u32 letters = bytes_between(word | 0x20202020, 'a', 'f');
    if (((bytes_between(word, '0', '9') | letters) & ~word) != HIGH_BITS) return NONE;
    u32 digits = (word & 0x0F0F0F0F) + (letters >> 7) * 9, pairs = digits << 4 | digits >> 8;
    return __byte_perm(pairs, 0, 0x4402);
}

struct Escape {
    u32 utf8, bytes;  // what it stands for, with the first byte lowest
    u32 length;       // its own; both halves of a surrogate pair are one escape
    bool is_valid, is_half_a_pair;

    DEVICE static Escape at(const u8* text, u32 backslash) {
        u32 c = __ldg(text + backslash + 1);
        u32 code = c == 'u' ? hexadecimal(load_word(text, backslash + 2)) : NONE, length = 6;
        if (code == NONE) {
            u32 meant = c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c == 'b' ? '\b' : c == 'f' ? '\f' : c;
            return {meant, 1, 2, meant != c || c == '"' || c == '\\' || c == '/', false};
        }
        if (code >> 11 == 0x1B) {
            bool has_another = (load_word(text, backslash + 6) & 0xFFFF) == ('\\' | 'u' << 8);
            u32 low = has_another && code < 0xDC00 ? hexadecimal(load_word(text, backslash + 8)) : NONE;
            if (low >> 10 != 0x37) return {0xBDBFEF, 3, 6, true, true};
            code = 0x10000 + ((code & 1023) << 10 | (low & 1023)), length = 12;
        }
        u32 bytes = 1 + (code > 0x7F) + (code > 0x7FF) + (code > 0xFFFF);
        u32 four = code >> 18 | (code >> 12 & 63) << 8 | (code >> 6 & 63) << 16 | (code & 63) << 24 | HIGH_BITS;
        return {bytes == 1 ? code : four >> 8 * (4 - bytes) | (0xF00 >> bytes & 0xFF), bytes, length, true, false};
    }
};
