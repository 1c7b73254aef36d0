// Reading a column of any type of number as 64-bit integers or doubles.
#pragma once
#include "common.cuh"

using i64 = long long;
using i128 = __int128;

enum NumberKind { BIT, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64 };

constexpr u64 QUIET_NAN = 1ull << 51;

struct NumberColumn {
    const u8* values;
    const u32* validity;
    NumberKind kind;
    u32 step;  // 0 for a constant, else 1

    DEVICE bool is_float() const { return kind >= F32; }
    // An unsigned value that reads as a negative one.
    DEVICE bool is_huge(i64 value) const { return kind == U64 && value < 0; }

    // The values of COUNT rows, with their loads under way at once. A float gives a double's bits.
    template <u32 COUNT>
    DEVICE void load(const u32 (&rows)[COUNT], i64 (&out)[COUNT]) const {
        auto each = [&](auto read) {
#pragma unroll
            for (u32 i = 0; i < COUNT; i++) out[i] = read(rows[i] * step);
        };
        auto as = [&](auto type) { each([&](u32 row) { return i64(__ldg((const decltype(type)*)values + row)); }); };
        switch (kind) {
            case BIT: return each([&](u32 row) { return i64(bit_at((const u32*)values, row)); });
            case I8: return as((signed char)0);
            case I16: return as(short(0));
            case I32: return as(0);
            case U8: return as(u8(0));
            case U16: return as(u16(0));
            case U32: return as(0u);
            case F32: return each([&](u32 row) { return widen(__ldg((const u32*)values + row)); });
            default: return as(0ll);
        }
    }

    DEVICE i64 at(u32 row) const {
        u32 rows[1] = {row};
        i64 value[1];
        return load(rows, value), value[0];
    }

    // What `load` gave, as a double's bits.
    DEVICE i64 to_float(i64 value) const {
        return is_float() ? value : __double_as_longlong(kind == U64 ? double(u64(value)) : double(value));
    }

    // A NaN keeps its sign and payload, as it does on the CPU.
    DEVICE static i64 widen(u32 bits) {
        if ((bits & 0x7FFFFFFF) <= 0x7F800000) return __double_as_longlong(double(__uint_as_float(bits)));
        return u64(bits >> 31) << 63 | 0x7FFull << 52 | QUIET_NAN | u64(bits & 0x7FFFFF) << 29;
    }
};

DEVICE bool is_nan(i64 bits) { return u64(bits) << 1 > 0x7FFull << 53; }

// Both back ends give the same bits, so a NaN follows the CPU's rule: an operand's if there is one,
// and else `fresh_nan`.
DEVICE i64 with_cpu_nan(double result, i64 left, i64 right, i64 fresh_nan) {
    i64 bits = __double_as_longlong(result);
    return !is_nan(bits) ? bits : is_nan(left) ? left | QUIET_NAN : is_nan(right) ? right | QUIET_NAN : fresh_nan;
}

// The rows of a thread that takes OFFSETS of them, a block apart. Those past the end repeat the last.
DEVICE u32 own_row(u32 i) { return blockIdx.x * BLOCK * OFFSETS + i * BLOCK + threadIdx.x; }

DEVICE void load_both(const NumberColumn& left, const NumberColumn& right, u32 count, i64 (&a)[OFFSETS], i64 (&b)[OFFSETS]) {
    u32 rows[OFFSETS];
#pragma unroll
    for (u32 i = 0; i < OFFSETS; i++) rows[i] = min(own_row(i), count - 1);
    left.load(rows, a), right.load(rows, b);
}
