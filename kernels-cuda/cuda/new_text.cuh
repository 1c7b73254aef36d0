// Making text that is no copy of the input's. One routine runs twice, first to measure each row and
// then to write it, so the two cannot disagree. That is libcudf's scheme.
#pragma once
#include "common.cuh"

// Where a row's text goes. While rows are measured it only counts.
struct Pen {
    u8* out;
    u32 length = 0;

    DEVICE void put(u32 byte) {
        if (out) out[length] = byte;
        length++;
    }

    // With zeros in front, up to `width` digits.
    template <class Unsigned>
    DEVICE void put_number(Unsigned number, u32 width = 1) {
        u32 digits = 1;
        for (Unsigned rest = number; rest >= 10; rest /= 10) digits++;
        digits = max(digits, width);
        for (u32 place = digits; out && place > 0; number /= 10) out[length + --place] = '0' + u32(number % 10);
        length += digits;
    }
};

struct NewText {
    u32* places;  // the first run writes each row's length here, and the second reads its offset
    u8* text;     // null in the first run
    u32 rows;
};

// `write(row, pen)` must do the same in both runs. Launch: a thread a row.
template <class Write>
DEVICE void write_rows(const NewText& job, Write write) {
    u32 row = thread_index();
    if (row >= job.rows) return;
    Pen pen{job.text ? job.text + job.places[row] : nullptr};
    write(row, pen);
    if (!job.text) job.places[row] = pen.length;
}
