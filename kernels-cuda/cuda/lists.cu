// Functions of whole lists. On the device a null list has no items.
#include "number.cuh"
#include "ranked.cuh"
#include "scan.cuh"

// Sets `flag` if two columns' `count` offsets differ. Launch: a thread an offset.
KERNEL lists_compare_shapes(const u32* left, const u32* right, u32 count, Flag flag) {
    if (thread_index() < count && __ldg(left + thread_index()) != __ldg(right + thread_index())) flag.set();
}

// For take.cu: the item at `index` of each list, from the end if it is negative, or NONE.
// Launch: a thread a list.
KERNEL lists_pick(const u32* offsets, u32 rows, i64 index, u32* picks) {
    u32 row = thread_index();
    if (row >= rows) return;
    i64 from = __ldg(offsets + row), length = __ldg(offsets + row + 1) - from, at = index < 0 ? length + index : index;
    picks[row] = at >= 0 && at < length ? u32(from + at) : NONE;
}

// The number of `kept` items before each of `count` offsets. Launch: a thread an offset.
KERNEL lists_rank_offsets(const u32* offsets, u32 count, Ranked kept, u32* out) {
    if (thread_index() < count) out[thread_index()] = kept.up_to(__ldg(offsets + thread_index()));
}

// Two pieces an item: the separator, from the constants, and its text. Both are empty for a null.
// Launch: a thread an item.
KERNEL lists_join_ranges(Ranges out, TextColumn items, u32 separator_bytes) {
    u32 item = thread_index();
    if (item >= items.rows) return;
    u32 from = __ldg(items.offsets + item), to = __ldg(items.offsets + item + 1), valid = is_valid(items.validity, item);
    out.set(2 * item, {FROM_CONSTANTS, valid * separator_bytes});
    out.set(2 * item + 1, {from, valid * (to - from)});
}

// Empties the separator before each list's first valid item. `valid` has no bits if all items are.
// Launch: a thread a list.
KERNEL lists_join_starts(Ranges out, const u32* offsets, u32 rows, Ranked valid) {
    u32 row = thread_index();
    if (row >= rows) return;
    u32 from = __ldg(offsets + row), to = __ldg(offsets + row + 1);
    if (!valid.bits && from < to) out.lengths[2 * from] = 0;
    if (valid.bits && valid.up_to(from) < valid.up_to(to)) out.lengths[2 * valid.select(valid.up_to(from), from, to - 1)] = 0;
}

// A list's own thread adds this many integers, which is all of nearly every list. The rest are
// shared out by items.
constexpr u32 HEAD_ITEMS = 256;
// Floats must be added in order to give the CPU's sum, so a longer list is left to it.
constexpr u32 MAX_FLOAT_ITEMS = 1 << 14;

struct NumberLists {
    const u32* offsets;
    NumberColumn items;
    u32 rows, item_count;

    // Calls `add` with each valid item in `from..to`, in order.
    template <class Add>
    DEVICE void for_each(u32 from, u32 to, Add add) const {
        for (u32 first = from; first < to; first += OFFSETS) {
            u32 places[OFFSETS];
            i64 values[OFFSETS];
#pragma unroll
            for (u32 i = 0; i < OFFSETS; i++) places[i] = min(first + i, to - 1);
            items.load(places, values);
#pragma unroll
            for (u32 i = 0; i < OFFSETS; i++)
                if (first + i < to && is_valid(items.validity, first + i)) add(values[i]);
        }
    }

    DEVICE i128 exact_sum(u32 from, u32 to) const {
        i128 sum = 0;
        for_each(from, to, [&](i64 value) { sum += items.kind == U64 ? i128(u64(value)) : i128(value); });
        return sum;
    }
};

// Writes each list's sum. One that does not fit is undecided, and the CPU words the error. With no
// `tails` from `lists_sum_tails`, it sets `flag` if it needs them. Launch: a thread a list.
KERNEL lists_sum_integers(NumberLists lists, const u64* tails, i64* out, Flag flag, Undecided undecided) {
    u32 row = thread_index();
    if (row >= lists.rows) return;
    u32 from = __ldg(lists.offsets + row), to = __ldg(lists.offsets + row + 1);
    if (to - from > HEAD_ITEMS && !tails) return flag.set();
    i128 sum = lists.exact_sum(from, min(to, from + HEAD_ITEMS));
    if (tails) sum += i128(i64(tails[2 * row + 1])) * (1ll << 32) + tails[2 * row];
    out[row] = i64(sum);
    if (sum != i64(sum)) undecided.add(row);
}

// Adds the items past each list's head to its two zeroed words of `tails`: the low 32 bits of
// partial sums, and the rest. Launch: a thread for each HEAD_ITEMS items.
KERNEL lists_sum_tails(NumberLists lists, u64* tails) {
    u32 start = thread_index() * HEAD_ITEMS;
    if (start >= lists.item_count) return;
    u32 row = last_value_at_most(lists.offsets, 0, lists.rows - 1, start);
    i128 sum = lists.exact_sum(max(start, __ldg(lists.offsets + row) + HEAD_ITEMS), min(start + HEAD_ITEMS, __ldg(lists.offsets + row + 1)));
    if (sum == 0) return;
    atomicAdd(tails + 2 * row, u64(u32(sum)));
    atomicAdd(tails + 2 * row + 1, u64(sum >> 32));
}

// Writes each list's sum, as a double's bits. Launch: a thread a list.
KERNEL lists_sum_floats(NumberLists lists, i64 fresh_nan, i64* out, Undecided undecided) {
    u32 row = thread_index();
    if (row >= lists.rows) return;
    u32 from = __ldg(lists.offsets + row), to = __ldg(lists.offsets + row + 1);
    if (to - from > MAX_FLOAT_ITEMS) undecided.add(row), to = from;
    i64 sum = 0;
    lists.for_each(from, to, [&](i64 value) { sum = with_cpu_nan(__longlong_as_double(sum) + __longlong_as_double(value), sum, value, fresh_nan); });
    out[row] = sum;
}
