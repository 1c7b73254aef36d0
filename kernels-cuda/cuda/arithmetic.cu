// Arithmetic on two columns, either of which may be a constant. The kernels write eight bytes for
// each row. Launch: a thread for OFFSETS rows.
#include "number.cuh"

// WIDEN gives the left operand.
enum Arithmetic { ADD, SUB, MUL, DIV, WIDEN };

// Sets `flag` if a valid result does not fit; the CPU then words the error.
KERNEL arithmetic_integers(Arithmetic operation, NumberColumn left, NumberColumn right, u32 rows, i64* out, Flag flag) {
    i64 a[OFFSETS], b[OFFSETS];
    load_both(left, right, rows, a, b);
#pragma unroll
    for (u32 i = 0; i < OFFSETS; i++) {
        u32 row = own_row(i);
        if (row >= rows) return;
        i128 x = left.is_huge(a[i]) ? i128(u64(a[i])) : a[i], y = right.is_huge(b[i]) ? i128(u64(b[i])) : b[i];
        // A product may wrap, but never as far as a value that fits.
        i128 exact = operation == ADD ? x + y : operation == SUB ? x - y : operation == MUL ? i128((unsigned __int128)x * y) : x;
        out[row] = i64(exact);
        if (exact != i64(exact) && is_valid(left.validity, row * left.step) && is_valid(right.validity, row * right.step)) flag.set();
    }
}

// With the divisor's sign. Sets `flag` if a valid row divides by zero; the CPU then words the error.
KERNEL arithmetic_modulo(NumberColumn left, NumberColumn right, u32 rows, u64* out, Flag flag) {
    i64 a[OFFSETS], b[OFFSETS];
    load_both(left, right, rows, a, b);
#pragma unroll
    for (u32 i = 0; i < OFFSETS; i++) {
        u32 row = own_row(i);
        if (row >= rows) return;
        bool is_a_negative = a[i] < 0 && !left.is_huge(a[i]), is_b_negative = b[i] < 0 && !right.is_huge(b[i]);
        u64 size = is_a_negative ? 0 - u64(a[i]) : a[i], modulus = is_b_negative ? 0 - u64(b[i]) : b[i];
        u64 rest = modulus ? size % modulus : 0;
        if (rest && is_a_negative != is_b_negative) rest = modulus - rest;
        out[row] = is_b_negative ? 0 - rest : rest;
        if (!modulus && is_valid(left.validity, row * left.step) && is_valid(right.validity, row * right.step)) flag.set();
    }
}

KERNEL arithmetic_floats(Arithmetic operation, NumberColumn left, NumberColumn right, u32 rows, i64 fresh_nan, i64* out) {
    i64 a[OFFSETS], b[OFFSETS];
    load_both(left, right, rows, a, b);
#pragma unroll
    for (u32 i = 0; i < OFFSETS; i++) {
        i64 first = left.to_float(a[i]), second = right.to_float(b[i]);
        double x = __longlong_as_double(first), y = __longlong_as_double(second), result;
        if (operation == DIV) result = x / y;
        else result = operation == ADD ? x + y : operation == SUB ? x - y : x * y;
        if (own_row(i) < rows) out[own_row(i)] = operation == WIDEN ? first : with_cpu_nan(result, first, second, fresh_nan);
    }
}
