// Integers, booleans and timestamps as text. Both kernels run twice, as new_text.cuh says, and give
// a null row no text.
#include "new_text.cuh"
#include "number.cuh"

// Up to eight letters, with the first in the low byte.
DEVICE void put_letters(Pen& pen, u64 letters) {
    for (; letters; letters >>= 8) pen.put(letters & 0xFF);
}

KERNEL print_integers(NewText job, NumberColumn column) {
    write_rows(job, [&](u32 row, Pen& pen) {
        constexpr u64 TRUE_LETTERS = 0x65757274, FALSE_LETTERS = 0x65736C6166;
        if (!is_valid(column.validity, row)) return;
        i64 value = column.at(row);
        if (column.kind == BIT) return put_letters(pen, value ? TRUE_LETTERS : FALSE_LETTERS);
        bool is_negative = value < 0 && !column.is_huge(value);
        if (is_negative) pen.put('-');
        u64 size = is_negative ? 0 - u64(value) : u64(value);
        // Dividing 32 bits takes a fifth of the instructions.
        if (size >> 32) pen.put_number(size);
        else pen.put_number(u32(size));
    });
}

// A format is a word for each of these, or for a literal byte.
enum Field : u32 {
    YEAR = 256, YEAR_OF_CENTURY, MONTH, MONTH_NAME, DAY, DAY_OF_YEAR, HOUR, MINUTE, SECOND,
    MILLIS, MICROS, NANOS,
    SHORTEST_FRACTION,  // a dot and 3, 6 or 9 digits, or nothing
};

struct TimeFormat {
    const u32* words;
    u32 length;
    u32 ticks_per_second;
    i64 offset;  // in seconds east of UTC
};

struct Date {
    u32 year, month, day, day_of_year;

    // From the days since 1 March of the year -400. In years that start in March the leap day comes
    // last (Hinnant).
    DEVICE explicit Date(u32 days) {
        u32 era = days / 146097, of_era = days % 146097;
        u32 years = (of_era - of_era / 1460 + of_era / 36524 - of_era / 146096) / 365;
        u32 since_march = of_era - (365 * years + years / 4 - years / 100), months = (5 * since_march + 2) / 153;
        day = since_march - (153 * months + 2) / 5 + 1, month = (months + 2) % 12 + 1;
        year = era * 400 + years + (month < 3) - 400;
        bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        day_of_year = month < 3 ? since_march - 305 : since_march + 60 + is_leap;
    }
};

// A time outside the years 0 to 9999 is left to the CPU.
KERNEL print_timestamps(NewText job, NumberColumn column, TimeFormat format, Undecided undecided) {
    write_rows(job, [&](u32 row, Pen& pen) {
        constexpr i64 FIRST_SECOND = -62167219200, END_SECOND = 253402300800, DAYS_BEFORE_YEAR_0 = 146097 - 60;
        if (!is_valid(column.validity, row)) return;
        i64 ticks = column.at(row), seconds = ticks / format.ticks_per_second, rest = ticks % format.ticks_per_second;
        if (rest < 0) seconds--, rest += format.ticks_per_second;
        if (seconds < FIRST_SECOND - format.offset || seconds >= END_SECOND - format.offset) return undecided.add(row);
        u64 since_year_0 = seconds + format.offset - FIRST_SECOND;
        Date date(u32(since_year_0 / 86400 + DAYS_BEFORE_YEAR_0));
        u32 clock = since_year_0 % 86400, nanos = u32(rest) * (1000000000 / format.ticks_per_second);
        for (u32 index = 0; index < format.length; index++) {
            u32 field = __ldg(format.words + index);
            if (field == SHORTEST_FRACTION) {
                if (nanos == 0) continue;
                pen.put('.');
                field = nanos % 1000000 == 0 ? MILLIS : nanos % 1000 == 0 ? MICROS : NANOS;
            }
            u32 number = 0, width = 2;
            switch (field) {
                case YEAR: number = date.year, width = 4; break;
                case YEAR_OF_CENTURY: number = date.year % 100; break;
                case MONTH: number = date.month; break;
                case DAY: number = date.day; break;
                case DAY_OF_YEAR: number = date.day_of_year, width = 3; break;
                case HOUR: number = clock / 3600; break;
                case MINUTE: number = clock / 60 % 60; break;
                case SECOND: number = clock % 60; break;
                case MILLIS: number = nanos / 1000000, width = 3; break;
                case MICROS: number = nanos / 1000, width = 6; break;
                case NANOS: number = nanos, width = 9; break;
                case MONTH_NAME: {
                    const char* names = "JanFebMarAprMayJunJulAugSepOctNovDec";
#pragma unroll
                    for (u32 i = 0; i < 12; i++) number = date.month == i + 1 ? names[3 * i] | names[3 * i + 1] << 8 | names[3 * i + 2] << 16 : number;
                    put_letters(pen, number);
                    continue;
                }
                default: pen.put(field); continue;
            }
            pen.put_number(number, width);
        }
    });
}
