// Text to integers, floats and timestamps, by the grammars of Rust's `str::parse` and of `strptime`.
// Each kernel writes eight bytes and a validity bit for each row. Launch: a thread a row.
#include "number.cuh"

// A thread reads no further, which is past the 767 digits that can matter to a double. A row that
// is still a possible number then is left to the CPU.
constexpr u32 MAX_READ_BYTES = 1024;

struct Parsed {
    i64* values;
    u32* validity;
    Undecided undecided;
    u32 is_strict;  // a row that does not parse goes to the CPU, which words the error
};

// The bytes of the character at `at` if it is Unicode's white space, and else 0.
DEVICE u32 space_bytes(const u8* text, u32 at) {
    u32 first = __ldg(text + at);
    if (first != 0xC2 && first - 0xE1 >= 3) return first == ' ' || first - '\t' < 5;
    u32 c = decode_basic(load_word(text, at));
    bool is_space = c == 0x85 || c == 0xA0 || c == 0x1680 || c - 0x2000 <= 10 || c - 0x2028 <= 1 || c == 0x202F || c == 0x205F || c == 0x3000;
    return is_space ? character_bytes(first) : 0;
}

struct Input {
    const u8* text;
    u32 at, limit, end;
    bool is_unsure = false;

    // The next byte, or -1 where there is no more to read.
    DEVICE int peek() const { return at < limit ? __ldg(text + at) : -1; }
    DEVICE bool has_digit() const { return u32(peek() - '0') < 10; }
    DEVICE u32 take_digit() { return __ldg(text + at++) - '0'; }

    DEVICE bool take(int byte) {
        bool found = peek() == byte;
        return at += found, found;
    }

    DEVICE void skip_spaces() {
        while (at < limit) {
            u32 bytes = space_bytes(text, at);
            if (!bytes) return;
            at = min(at + bytes, limit);
        }
    }

    // Leaves out the white space at both ends.
    DEVICE void trim() {
        skip_spaces();
        for (u32 skipped = 0; at < end && u32(__ldg(text + end - 1) - '!') >= 0x5F; skipped++) {
            u32 last = character_start(text, end - 1, at);
            is_unsure |= skipped == MAX_READ_BYTES;
            if (is_unsure || !space_bytes(text, last)) break;
            end = last;
        }
        limit = min(limit, end);
    }

    // Takes a sign if there is one, and says whether it was a minus.
    DEVICE bool take_sign() { return !take('+') && take('-'); }

    // Whether the next `count` bytes, up to eight, are these lower-case letters in either case.
    DEVICE bool take_letters(u64 letters, u32 count) {
        if (count > limit - at) return false;
        u64 next = load_word(text, at) | u64(load_word(text, at + 4)) << 32;
        bool found = ((next | 0x2020202020202020) ^ letters) << (64 - 8 * count) == 0;
        return at += found ? count : 0, found;
    }
};

// `parse(input, value)` says whether what it took is a value.
template <class Parse>
DEVICE void parse_rows(const TextColumn& column, const Parsed& out, Parse parse) {
    u32 row = thread_index();
    bool is_value = false;
    if (row < column.rows) {
        u32 start = __ldg(column.offsets + row), end = __ldg(column.offsets + row + 1);
        Input input{column.text, start, min(end, start + MAX_READ_BYTES), end};
        i64 value = 0;
        if (is_valid(column.validity, row)) {
            is_value = parse(input, value) && input.at == input.end;
            // A parser looks a few bytes ahead.
            bool is_cut_short = input.limit < input.end && input.at + 8 >= input.limit;
            if (input.is_unsure || is_cut_short || (out.is_strict && !is_value)) out.undecided.add(row);
        }
        out.values[row] = is_value ? value : 0;
    }
    store_bit(out.validity, row, column.rows, is_value);
}

// A word of text with each digit turned into its value, and added to this, has a high bit set if
// some byte was no digit.
constexpr u32 ZEROS = 0x30303030, OVER_NINE = 0x76767676;

// The number that four digits' values make, with the first in the low byte.
DEVICE u32 four_digits(u32 values) {
    u32 pairs = (values * 10 + (values >> 8)) & 0x00FF00FF;
    return pairs * (100 << 16 | 1) >> 16;
}

// All of a row after its sign must be digits, so they are taken a word at a time.
KERNEL parse_integers(TextColumn column, Parsed out) {
    parse_rows(column, out, [](Input& input, i64& value) {
        constexpr u32 MAX_DIGITS = 19;  // which cannot overflow a u64
        input.trim();
        bool is_negative = input.take_sign();
        while (input.end - input.at > MAX_DIGITS)
            if (!input.take('0')) return false;
        if (input.at == input.end) return false;
        u64 size = 0;
        u32 faults = 0;
        for (u32 count = (input.end - input.at - 1) % 4 + 1; input.at < input.end; input.at += count, count = 4) {
            u32 values = (load_word(input.text, input.at) ^ ZEROS) << (32 - 8 * count);
            faults |= (values + OVER_NINE) | values;
            size = size * 10000 + four_digits(values);
        }
        value = is_negative ? 0 - size : size;
        return (faults & HIGH_BITS) == 0 && size < (1ull << 63) + is_negative;
    });
}

constexpr int LEAST_POWER = -342, MOST_POWER = 308;
constexpr u64 INFINITE = 0x7FFull << 52;

// The bits of the double nearest to digits * 10^power, by the algorithm of Eisel and Lemire (2021),
// which Mushtak and Lemire (2023) show to need no fallback. `fives` has the top 128 bits of each
// power of five, the high half first.
DEVICE u64 nearest_double(u64 digits, int power, const u64* fives) {
    using u128 = unsigned __int128;
    if (digits == 0 || power < LEAST_POWER) return 0;
    if (power > MOST_POWER) return INFINITE;
    int zeros = __clzll(digits);
    const u64* five = fives + 2 * (power - LEAST_POWER);
    u128 product = u128(digits << zeros) * __ldg(five);
    // The low half can matter only if the bits below the 55 that are kept are all ones.
    if ((u64(product >> 64) & 0x1FF) == 0x1FF) product += u128(digits << zeros) * __ldg(five + 1) >> 64;
    u64 high = u64(product >> 64);
    int shift = 9 + int(high >> 63);
    u64 mantissa = high >> shift;
    // 217706 / 2^16 is log2(10).
    int exponent = (217706 * power >> 16) + 63 + shift - 9 - zeros + 1023;
    if (exponent <= 0) return 1 - exponent >= 64 ? 0 : ((mantissa >> (1 - exponent)) + 1) >> 1;
    // Only small powers can give an exact tie, which goes to the even neighbour.
    if (u64(product) <= 1 && power >= -4 && power <= 23 && (mantissa & 3) == 1 && mantissa << shift == high) mantissa--;
    // The hidden bit adds one to the exponent, and a carry out of the mantissa another.
    return min((u64(exponent - 1) << 52) + ((mantissa + 1) >> 1), INFINITE);
}

// A row with over 19 digits is undecided if the ones that were dropped could change the rounding.
KERNEL parse_floats(TextColumn column, Parsed out, const u64* fives) {
    parse_rows(column, out, [=](Input& input, i64& value) {
        constexpr u64 NAN_LETTERS = 0x6E616E, INFINITY_LETTERS = 0x7974696E69666E69, MOST_DIGITS = 1000000000000000000;
        input.trim();
        u64 sign = u64(input.take_sign()) << 63, digits = 0;
        if (input.peek() > '9') {
            value = sign | INFINITE;
            if (input.take_letters(NAN_LETTERS, 3)) return value |= QUIET_NAN, true;
            return input.take_letters(INFINITY_LETTERS, 8) || input.take_letters(INFINITY_LETTERS, 3);
        }
        int power = 0;
        bool has_digits = false, has_point = false, is_cut = false;
        for (;; has_point = true) {
            for (; input.has_digit(); has_digits = true) {
                u32 digit = input.take_digit();
                bool fits = digits < MOST_DIGITS;
                digits = fits ? digits * 10 + digit : digits;
                power += int(!fits) - int(has_point), is_cut |= !fits && digit;
            }
            if (has_point || !input.take('.')) break;
        }
        if (input.take('e') || input.take('E')) {
            bool is_negative = input.take_sign();
            int written = 0;
            has_digits &= input.has_digit();
            while (input.has_digit()) written = min(written * 10 + int(input.take_digit()), 1 << 20);
            power += is_negative ? -written : written;
        }
        u64 bits = nearest_double(digits, power, fives);
        input.is_unsure |= is_cut && input.at == input.end && bits != nearest_double(digits + 1, power, fives);
        value = sign | bits;
        return has_digits;
    });
}

// A format is a word for each of these, or for a literal byte. Each field occurs once at most.
enum Field : u32 { SPACE = 256, YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, MONTH_NAME, FRACTION, DOTTED_FRACTION, ZONE };

DEVICE bool is_letter(int byte) { return u32((byte | 0x20) - 'a') < 26; }

// Takes just `count` digits, or else none and gives NONE.
DEVICE u32 take_digits(Input& input, u32 count) {
    u32 value = 0, start = input.at;
    while (input.at - start < count && input.has_digit()) value = value * 10 + input.take_digit();
    return input.at - start == count ? value : (input.at = start, NONE);
}

// Takes a digit, and another unless that would pass `most` whatever it is. NONE if there is none.
DEVICE u32 take_short_number(Input& input, u32 most) {
    if (!input.has_digit()) return NONE;
    u32 first = input.take_digit();
    return first * 10 <= most && input.has_digit() ? first * 10 + input.take_digit() : first;
}

// Takes a `Z`, or a sign and hours and perhaps minutes. Seconds, and Unicode's minus, are left to the CPU.
DEVICE bool take_zone(Input& input, int& zone_minutes) {
    if (input.take('Z') || input.take('z')) return true;
    input.is_unsure |= input.peek() == 0xE2;
    bool is_west = input.take('-');
    u32 hours = is_west || input.take('+') ? take_digits(input, 2) : NONE, after_hours = input.at;
    if (hours >= 24) return false;
    input.take(':');
    u32 minutes = take_digits(input, 2);
    if (minutes == NONE) minutes = 0, input.at = after_hours;
    else input.is_unsure |= input.peek() == ':' || input.has_digit();
    zone_minutes = int(hours * 60 + minutes) * (is_west ? -1 : 1);
    return minutes < 60;
}

// A name that goes on after three letters is left to the CPU.
DEVICE u32 take_month_name(Input& input) {
    const char* names = "janfebmaraprmayjunjulaugsepoctnovdec";
    u32 next = input.limit - input.at < 3 ? 0 : (load_word(input.text, input.at) & 0xFFFFFF) | 0x202020, month = NONE;
#pragma unroll
    for (u32 i = 0; i < 12; i++) month = next == u32(names[3 * i] | names[3 * i + 1] << 8 | names[3 * i + 2] << 16) ? i + 1 : month;
    if (month != NONE) input.at += 3, input.is_unsure |= is_letter(input.peek());
    return month;
}

// The days since 1970, with years that start in March so that the leap day comes last (Hinnant).
DEVICE i64 days_of(u32 year, u32 month, u32 day) {
    u32 years = year + 400 - (month < 3), months = (month + 9) % 12;
    return i64(years * 365 + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + day) - (719469 + 146097);
}

// The start of a format as nearly all rows write it: numbers padded with zeros, and single spaces.
// A row that fits is compared a word at a time, and has its numbers in known places.
struct UsualStart {
    // For each word of text: the word with every digit a '0', and what to add to the difference
    // from it so that a wrong byte sets its high bit.
    const u32* pairs;
    u32 bytes;
    u32 fields;  // the words of the format that it covers
    u32 year, month, day, hour, minute, second;  // where each starts, or NONE

    DEVICE bool fits(const Input& input) const {
        if (bytes > input.limit - input.at) return false;
        u32 faults = 0;
        for (u32 at = 0; at < bytes; at += 4) {
            u32 difference = (load_word(input.text, input.at + at) ^ __ldg(pairs + at / 2)) & low_bits((bytes - at) * 8);
            faults |= (difference + __ldg(pairs + at / 2 + 1)) | difference;
        }
        return (faults & HIGH_BITS) == 0;
    }
};

DEVICE u32 two_digits(const u8* digits) { return __ldg(digits) * 10 + __ldg(digits + 1) - '0' * 11; }

// In microseconds.
KERNEL parse_timestamps(TextColumn column, Parsed out, const u32* format, u32 length, UsualStart usual) {
    parse_rows(column, out, [=](Input& input, i64& value) {
        u32 year = 1900, month = 1, day = 1, hour = 0, minute = 0, second = 0, micros = 0;
        int zone_minutes = 0;
        u32 index = 0, start = input.at;
        if (usual.fits(input)) {
            auto at = [&](u32 place, u32 otherwise) { return place == NONE ? otherwise : two_digits(input.text + start + place); };
            year = usual.year == NONE ? year : at(usual.year, 0) * 100 + at(usual.year + 2, 0);
            month = at(usual.month, 1), day = at(usual.day, 1);
            hour = at(usual.hour, 0), minute = at(usual.minute, 0), second = at(usual.second, 0);
            // Two digits that are far too large are one digit and the start of what follows.
            bool is_misread = month >= 20 || day >= 40 || hour >= 30 || minute >= 60 || second >= 70;
            if (!is_misread) index = usual.fields, input.at += usual.bytes;
        }
        for (; index < length; index++) {
            u32 field = __ldg(format + index);
            if (field < SPACE) {
                if (!input.take(field) && !(is_letter(field) && input.take(field ^ 0x20))) return false;
            } else if (field == SPACE) {
                bool joins_numbers = input.has_digit() && input.at > start && u32(__ldg(input.text + input.at - 1) - '0') < 10;
                if (joins_numbers) return false;
                input.skip_spaces();
            } else if (field == MONTH_NAME) {
                if ((month = take_month_name(input)) == NONE) return false;
            } else if (field == FRACTION || field == DOTTED_FRACTION) {
                if (field == DOTTED_FRACTION && !input.take('.')) continue;
                if (!input.has_digit()) return false;
                u32 last = field == FRACTION ? input.at + 9 : NONE;
                for (u32 unit = 100000; input.at < last && input.has_digit(); unit /= 10) micros += unit * input.take_digit();
            } else if (input.skip_spaces(), field == ZONE) {
                if (!take_zone(input, zone_minutes)) return false;
            } else {
                u32 most = field == MONTH ? 12 : field == DAY ? 31 : field == HOUR ? 23 : field == MINUTE ? 59 : 60;
                u32 number = field == YEAR ? take_digits(input, 4) : take_short_number(input, most);
                if (number == NONE) return false;
                year = field == YEAR ? number : year, month = field == MONTH ? number : month, day = field == DAY ? number : day;
                hour = field == HOUR ? number : hour, minute = field == MINUTE ? number : minute, second = field == SECOND ? number : second;
            }
        }
        bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        u32 month_days = month == 2 ? 28 + is_leap : 30 + (month + month / 8) % 2;
        value = (((days_of(year, month, day) * 24 + hour) * 60 + minute - zone_minutes) * 60 + second) * 1000000 + micros;
        // The sixtieth second is a leap second.
        return year > 0 && month - 1 < 12 && day - 1 < month_days && hour < 24 && minute < 60 && second <= 60;
    });
}
