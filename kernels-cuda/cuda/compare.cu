// Comparing two columns, of which the right may be a constant. `accepts` has a bit for each order
// that gives true.
#include "number.cuh"

constexpr u32 LESS = 1, EQUAL = 2, GREATER = 4;

template <class Value>
DEVICE u32 order_of(Value left, Value right) { return left < right ? LESS : left == right ? EQUAL : GREATER; }

// A double as an integer of the same order. There is one zero, and one NaN, above every number.
DEVICE i64 sortable(i64 bits) {
    constexpr i64 MAGNITUDE = ~0ull >> 1;
    return is_nan(bits) ? MAGNITUDE : bits < 0 ? -(bits & MAGNITUDE) : bits;
}

// What brings two timestamps to one unit. Both are 1 for other types.
struct Scales {
    u32 left, right;
};

// Writes a bit for each row. Launch: a thread for OFFSETS rows.
KERNEL compare_numbers(NumberColumn left, NumberColumn right, Scales scales, u32 rows, u32 accepts, u32* out) {
    i64 a[OFFSETS], b[OFFSETS];
    load_both(left, right, rows, a, b);
#pragma unroll
    for (u32 i = 0; i < OFFSETS; i++) {
        u32 order = left.is_float() || right.is_float() ? order_of(sortable(left.to_float(a[i])), sortable(right.to_float(b[i])))
                    : scales.left != scales.right ? order_of(i128(a[i]) * scales.left, i128(b[i]) * scales.right)
                    : left.is_huge(a[i]) != right.is_huge(b[i]) ? order_of(left.is_huge(a[i]), right.is_huge(b[i]))
                                                                : order_of(a[i], b[i]);
        store_bit(out, own_row(i), rows, order & accepts);
    }
}

// A row's own thread compares this much, which decides nearly all. The rest is shared out by bytes.
constexpr u32 HEAD_BYTES = 256;

struct TextPair {
    TextColumn left, right;
    u32 right_step;  // 0 for a constant, else 1
};

struct RowPair {
    const u8 *left, *right;
    u32 left_at, right_at, left_length, right_length;

    DEVICE RowPair(const TextPair& pair, u32 row) : left(pair.left.text), right(pair.right.text) {
        const u32 *own = pair.left.offsets + row, *other = pair.right.offsets + row * pair.right_step;
        left_at = __ldg(own), left_length = __ldg(own + 1) - left_at;
        right_at = __ldg(other), right_length = __ldg(other + 1) - right_at;
    }

    DEVICE u32 common() const { return min(left_length, right_length); }

    // The first position in `from..to` at which they differ, or `to`.
    DEVICE u32 difference(u32 from, u32 to) const {
        for (u32 at = from; at < to; at += 4)
            if (u32 bits = load_word(left, left_at + at) ^ load_word(right, right_at + at)) return min(at + lowest_bit(bits) / 8, to);
        return to;
    }
};

// Writes a bit for each row. With no `differences` from `compare_tails`, it sets `flag` if it needs
// them. Launch: a thread a row.
KERNEL compare_text(TextPair pair, u32 accepts, const u32* differences, u32* out, Flag flag) {
    u32 row = min(thread_index(), pair.left.rows - 1);
    RowPair both(pair, row);
    u32 order = order_of(both.left_length, both.right_length), common = both.common();
    // For equality, lengths that differ settle it.
    if (order == EQUAL || bool(accepts & LESS) != bool(accepts & GREATER)) {
        u32 at = both.difference(0, min(common, HEAD_BYTES));
        if (at == HEAD_BYTES && common > HEAD_BYTES) {
            if (differences) at = min(differences[row], common);
            else flag.set();
        }
        if (at < common) order = order_of(__ldg(both.left + both.left_at + at), __ldg(both.right + both.right_at + at));
    }
    store_bit(out, thread_index(), pair.left.rows, order & accepts);
}

// Lowers each row's entry of `differences`, which starts as NONE, to the first one past its head.
// Only the row of a thread's first byte can have a tail among that thread's bytes.
// Launch: a thread for each HEAD_BYTES of the left text.
KERNEL compare_tails(TextPair pair, u32* differences) {
    u32 start = thread_index() * HEAD_BYTES;
    if (start >= pair.left.bytes) return;
    u32 row = last_value_at_most(pair.left.offsets, 0, pair.left.rows - 1, start);
    RowPair both(pair, row);
    u32 from = start - both.left_at, to = min(from + HEAD_BYTES, both.common());
    u32 at = both.difference(max(from, HEAD_BYTES), to);
    if (at < to && at < *(volatile u32*)(differences + row)) atomicMin(differences + row, at);
}
