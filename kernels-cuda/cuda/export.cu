// From the device's one layout to Arrow's several. Launch: a thread a value.
#include "common.cuh"

// Adds `base` to signed 32-bit values, and stores them in 64 bits if `wide`.
KERNEL export_numbers(const int* values, u32 count, long long base, u32 wide, u8* out) {
    u32 index = thread_index();
    if (index >= count) return;
    if (wide) ((long long*)out)[index] = values[index] + base;
    else ((int*)out)[index] = int(values[index] + base);
}

// Arrow's view of each row, with the column's text at `base` in data buffer number `buffer`.
KERNEL export_views(TextColumn column, u32 buffer, u32 base, u8* out) {
    u32 row = thread_index();
    if (row >= column.rows) return;
    u32 start = column.offsets[row];
    u32 length = is_valid(column.validity, row) ? column.offsets[row + 1] - start : 0;
    auto word = [&](int at) { return load_word(column.text, start + at) & low_bytes(int(min(length, 12u)) - at); };
    Words view = length > 12 ? Words{{length, word(0), buffer, base + start}} : Words{{length, word(0), word(4), word(8)}};
    store_aligned(out + u64(row) * 16, view);
}
