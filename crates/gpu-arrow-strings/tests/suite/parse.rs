//! `parse_int` and `parse_float` against std, and `parse_timestamp` against a reference and Python's answers.

use arrow::array::StringArray;
use chrono::{DateTime, FixedOffset, NaiveDateTime};
use fastrand::Rng;
use gpu_arrow_strings::text::parse_timestamp;
use test_kit::{Call, Operand, Options, Rows, rows_of};

use crate::harness::case::Case;
use crate::harness::layout::Layout;
use crate::harness::settings::rng;
use crate::harness::text::{self, Alphabet, pick};
use crate::harness::{Tester, assert_refused};

on_both_back_ends!(
    integers_at_their_limits,
    text_that_is_almost_a_number,
    floats_as_programs_print_them,
    floats_halfway_between_two,
    floats_of_very_many_digits,
    timestamps_as_programs_print_them,
    timestamps_that_are_odd_or_damaged,
    formats_that_the_kernel_lacks,
    formats_mean_what_they_do_in_python,
    a_bad_format_is_named,
    a_strict_parser_names_the_first_bad_row,
);
in_small_chunks!(a_strict_parser_names_the_first_bad_row);

fn check(t: &Tester, rng: &mut Rng, name: &str, rows: &Rows) {
    Case::on_columns(name, Options::default(), &[&Layout::random(rng).build(rows)]).check(t);
}

fn integers_at_their_limits(t: &Tester) {
    let powers = (0..22).map(|power| 10_i128.pow(power)).chain([
        1 << 31,
        1 << 32,
        1 << 63,
        1 << 64,
        5 << 64,
    ]);
    let mut rows = Rows::new();
    for number in powers.flat_map(|edge| edge - 2..edge + 2) {
        rows.extend(rows_of([
            format!("{number}"),
            format!("{:+}", -number),
            format!("{number:+040}"),
        ]));
    }
    // A kernel reads only the first kilobyte of a row.
    t.allow_cpu_share(0.02);
    let zeros = "0".repeat(70_000);
    rows.extend(rows_of([format!("-{zeros}7"), format!("7{zeros}"), format!("{zeros}x"), zeros]));
    let spaces = " ".repeat(3_000);
    rows.extend(rows_of([format!("{spaces}7"), format!("7{spaces}")]));
    check(t, &mut rng(0), "parse_int", &rows);
}

fn text_that_is_almost_a_number(t: &Tester) {
    #[rustfmt::skip]
    const PIECES: Alphabet = &[
        "0", "0", "1", "1", "9", "25", "+", "-", "-", ".", ".", "e", "E", "e-", " ", "_", ",", "/", ":", "x", "\0",
        "\t", "\n", "\u{a0}", "\u{85}", "\u{2003}", "\u{3000}", "\u{200b}", "\u{1c}", "あ", "٣", "inf", "INF", "inity", "Infinity", "nan", "NaN", "in",
    ];
    t.repeat(3, |rng| {
        let rows = text::short_rows(rng, PIECES, 2_000, 6);
        ["parse_int", "parse_float"].into_iter().for_each(|name| check(t, rng, name, &rows));
    });
}

fn floats_as_programs_print_them(t: &Tester) {
    t.allow_cpu_share(0.001);
    t.repeat(3, |rng| {
        let mut rows = rows_of([
            "5e-324",
            "2.4703282292062327e-324",
            "2.4703282292062328e-324",
            "2.2250738585072011e-308",
            "2.2250738585072014e-308",
            "1.7976931348623157e308",
            "1.7976931348623158e308",
            "1.7976931348623159e308",
            "1e309",
            "1e-400",
            "-1e-400",
            "-0",
            "0e999",
            "1e23",
            "8.5e22",
            "9007199254740993",
            "9999999999999999999",
            "1e4294967297",
            "1e-18446744073709551617",
        ]);
        for _ in 0..400 {
            let (any, subnormal) =
                (f64::from_bits(rng.u64(..)), f64::from_bits(rng.u64(..1 << 52) >> rng.u8(..52)));
            let (price, digits) = (rng.f64() * 1e4, rng.usize(..19));
            rows.extend(rows_of([
                format!("{any:e}"),
                format!("{any:.digits$E}"),
                format!("{subnormal:e}"),
            ]));
            rows.extend(rows_of([
                format!("{price}"),
                format!("{price:.2}"),
                format!("{}e{}", rng.u64(..1 << 63), rng.i32(-345..310)),
            ]));
        }
        check(t, rng, "parse_float", &rows);
    });
}

fn floats_halfway_between_two(t: &Tester) {
    // Those with more digits than 64 bits hold.
    t.allow_cpu_share(0.7);
    t.repeat(3, |rng| {
        let mut rows = Rows::new();
        for _ in 0..300 {
            // An odd number of 54 bits, times any power of two, lies halfway.
            let (odd, scale) = (rng.u128(1 << 53..1 << 54) | 1, pick(rng, &[0, 1, 2, 3, 9, 30]));
            for (digits, exponent) in [(odd << scale, 0), (odd * 5_u128.pow(scale), scale)] {
                rows.extend(rows_of(
                    (digits - 1..=digits + 1).map(|digits| format!("{digits}e-{exponent}")),
                ));
            }
        }
        check(t, rng, "parse_float", &rows);
    });
}

fn floats_of_very_many_digits(t: &Tester) {
    t.allow_cpu_share(0.3);
    let (rng, zeros) = (&mut rng(0), "0".repeat(40_000));
    // Half of the least subnormal, to its last digit.
    let least = format!("{:.1075}", 5e-324);
    let mut carry = 0;
    let half = String::from_iter(least[2..].bytes().map(|digit| {
        let value = carry * 10 + digit - b'0';
        carry = value % 2;
        char::from(b'0' + value / 2)
    }));
    let mut rows = rows_of([
        format!("0.{half}"),
        format!("0.{half}1"),
        format!("9007199254740993.{zeros}"),
        format!("9007199254740993.{zeros}1"),
        format!("0.{zeros}1e40001"),
        format!("1{zeros}e-40000"),
        format!("1{zeros}"),
        format!("1e{zeros}5"),
        format!("1.{zeros}x"),
        format!("{}", f64::MAX),
        least,
    ]);
    rows.extend(rows_of((0..200).map(|_| format!("{:.*}", rng.usize(..60), rng.f64() * 1e3))));
    check(t, rng, "parse_float", &rows);
}

/// The kernel has all their fields.
const FORMATS: [&str; 10] = [
    "%Y-%m-%d",
    "%Y%m%d%H%M%S",
    "%Y-%m-%dT%H:%M:%S%.f",
    "%Y-%m-%d %H:%M:%S%.f%z",
    "%d/%b/%Y:%H:%M:%S %z",
    "%b %d, %Y  %H:%M",
    "%Y年%m月%d日 100%% %z",
    "%Y-%m-%d %H:%M:%S.%f",
    "%Y-%m",
    "%d %H",
];

fn printed_times(rng: &mut Rng, format: &str, count: usize) -> Vec<String> {
    let time = |_| {
        let seconds = pick(
            rng,
            &[-62_000_000_000, -2_208_988_800, 0, 951_782_400, 1_700_000_000, 253_000_000_000],
        );
        let (unit, spread) = (
            pick(rng, &[1, 1_000, 1_000_000, 1_000_000_000]),
            pick(rng, &[2, 200_000, 100_000_000]),
        );
        let time = DateTime::from_timestamp(
            seconds + rng.i64(-spread..spread),
            rng.u32(..1_000_000_000) / unit * unit,
        );
        let zone = FixedOffset::east_opt(rng.i32(-48..57) * 900).unwrap();
        time.unwrap().with_timezone(&zone).format(format).to_string()
    };
    (0..count).map(time).collect()
}

fn check_times(t: &Tester, rng: &mut Rng, format: &str, rows: Vec<String>) {
    let column = Layout::random(rng).build(&rows_of(rows));
    Case::on_columns("parse_timestamp", Options::default().with("format", format), &[&column])
        .check(t);
}

fn timestamps_as_programs_print_them(t: &Tester) {
    t.repeat(1, |rng| {
        for format in FORMATS {
            let rows = printed_times(rng, format, 300);
            check_times(t, rng, format, rows);
        }
    });
}

fn timestamps_that_are_odd_or_damaged(t: &Tester) {
    #[rustfmt::skip]
    const DAMAGE: Alphabet = &[
        "", "", "", "0", "1", "2", "3", "6", "9", "60", "24", "00", "29", "31", " ", "  ", "\t", "\u{2003}", "+", "-", "−",
        ":", ".", "Z", "z", "T", "é", "FEB", "sep", "September", "\0",
    ];
    // A kernel leaves whole names of months, and unusual offsets, to the CPU.
    t.allow_cpu_share(0.2);
    t.repeat(2, |rng| {
        for format in FORMATS {
            let mut rows = printed_times(rng, format, 500);
            for row in &mut rows {
                for _ in 0..rng.usize(1..3) {
                    let start = row.floor_char_boundary(rng.usize(..=row.len()));
                    let end = row.floor_char_boundary(start + rng.usize(..3));
                    row.replace_range(start..end, pick(rng, DAMAGE));
                }
            }
            check_times(t, rng, format, rows);
        }
        let days = [
            "1900-02-29",
            "2000-02-29",
            "2100-02-29",
            "2023-04-31",
            "0000-01-01",
            "1-1-1",
            "-0001-12-31",
            "+12345-06-07",
            "12345-06-07",
            "+262142-12-31",
            "-262143-01-01",
            "+262143-01-01",
            "+99999999999999999999-01-01",
        ];
        let times = [
            "00:00:00",
            "23:59:60",
            "12:30:60.5",
            "23:59:61",
            "24:00:00",
            "1:2:3",
            "01:02:03.",
            "01:02:03.9999999999999",
        ];
        let zones = [
            "+0000", "-00:00", "+23:59", "-2359", "+2400", "+0060", "+05", "+05 30", " +0530", "Z",
            "",
        ];
        let rows = days.iter().flat_map(|day| {
            times.iter().flat_map(move |time| zones.map(|zone| format!("{day} {time}{zone}")))
        });
        check_times(t, rng, FORMATS[3], rows.collect());
    });
}

fn formats_that_the_kernel_lacks(t: &Tester) {
    t.allow_cpu_share(1.0);
    let rng = &mut rng(0);
    for format in
        ["%+", "%F %T%:z", "%Y-%j", "%a %e %B %Y %I:%M %p", "%F %T%.3f", "%-d.%-m.%Y", "%G-W%V-%u"]
    {
        let rows = [printed_times(rng, format, 50), vec!["".into(), "soon".into()]].concat();
        check_times(t, rng, format, rows);
    }
}

fn formats_mean_what_they_do_in_python(t: &Tester) {
    /// A format, a row, and its time in UTC, or nothing for null. Python's `strptime` gave these.
    const OF_PYTHON: &[(&str, &str, &str)] = &[
        ("%Y-%m-%d %H:%M:%S.%f", "2024-03-01 12:00:00.25", "2024-03-01T12:00:00.250000"),
        ("%Y-%m-%d %H:%M:%S.%f", "2024-03-01 12:00:00.000123", "2024-03-01T12:00:00.000123"),
        ("%Y-%m-%d %H:%M:%S.%f", "2024-03-01 12:00:00.", ""),
        ("%S%f%d", "0512345602", "1900-01-02T00:00:05.123456"),
        ("%Y-%m-%d %H:%M %Z", "2024-03-01 12:00 PST", ""),
        ("%Y-%m-%d %H:%M %Z", "2024-03-01 12:00 GMT", "2024-03-01T12:00:00"),
        ("%Y-%m-%d %H:%M %Z", "2024-03-01 12:00 utc", "2024-03-01T12:00:00"),
        ("%Y-%m-%d %H:%M %Z%z", "2024-03-01 12:00 GMT+0130", "2024-03-01T10:30:00"),
        ("%Y-%m-%dT%H:%M%z", "2024-03-01T12:00Z", "2024-03-01T12:00:00"),
        ("%Y-%m-%dT%H:%M%z", "2024-03-01t12:00-08:00", "2024-03-01T20:00:00"),
        ("%Y-%m-%dT%H:%M%z", "2024-03-01T12:00+01:02:03", "2024-03-01T10:57:57"),
        ("%d/%m/%Y", "6/5/24", ""),
        ("%d/%m/%Y", "6/5/024", ""),
        ("%d/%m/%Y", "6/5/2024", "2024-05-06T00:00:00"),
        ("%d/%m/%Y", "6/5/0000", ""),
        ("%d/%m/%Y", "6/5/-2024", ""),
        ("%d/%m/%y", "6/5/68", "2068-05-06T00:00:00"),
        ("%d/%m/%y", "6/5/69", "1969-05-06T00:00:00"),
        ("%d/%m/%y", "6/5/4", ""),
        ("%Y-%m", "2024-02", "2024-02-01T00:00:00"),
        ("%Y", "2024", "2024-01-01T00:00:00"),
        ("%Y-%m-%d %H", "2020-02-03 4", "2020-02-03T04:00:00"),
        ("%Y-%m-%d %H", "2020-02-03", ""),
        ("%Y-%m-%d %H", "2020-02-45", ""),
        ("%H%M", "930", "1900-01-01T09:30:00"),
        ("%b %d %H:%M:%S", "Mar  7 01:02:03", "1900-03-07T01:02:03"),
        ("%b %d %H:%M:%S", "Feb 29 01:02:03", ""),
        ("%I:%M", "12:30", "1900-01-01T00:30:00"),
        ("%I %p", "12 am", "1900-01-01T00:00:00"),
        ("%I %p", "12 PM", "1900-01-01T12:00:00"),
        ("%I %p", "1 pm", "1900-01-01T13:00:00"),
        ("%a %d %b %Y", "Mon 1 Mar 2024", "2024-03-01T00:00:00"),
        ("%A, %B %d %Y", "friday, MARCH 1 2024", "2024-03-01T00:00:00"),
        ("%c", "Fri Mar  1 12:00:00 2024", "2024-03-01T12:00:00"),
        ("%x %X", "03/01/24 12:00:00", "2024-03-01T12:00:00"),
        ("%Y %U %w", "2024 0 0", "2023-12-31T00:00:00"),
        ("%Y %U %w", "2023 1 0", "2023-01-01T00:00:00"),
        ("%Y %U %w", "2024 9 5", "2024-03-08T00:00:00"),
        ("%Y %W %a", "2024 1 Mon", "2024-01-01T00:00:00"),
        ("%Y %W %a", "2023 0 Sun", "2023-01-01T00:00:00"),
        ("%Y %W %a", "2024 53 Sun", "2025-01-05T00:00:00"),
        ("%G %V %u", "2020 53 7", "2021-01-03T00:00:00"),
        ("%Y %j", "2024 366", "2024-12-31T00:00:00"),
    ];
    /// What only POSIX or chrono reads.
    const OF_OTHERS: &[(&str, &str, &str)] = &[
        ("%F %T.%f", "2024-03-01 12:00:00.123456789", "2024-03-01T12:00:00.123456"),
        ("%F %T%z", "2024-03-01 12:00:00+02", "2024-03-01T10:00:00"),
        ("%F %R %z %Z", "2024-03-01 12:00 -0800 PST", "2024-03-01T20:00:00"),
        ("%C%y", "1868", "1868-01-01T00:00:00"),
        ("%b %Y", "September 2024", "2024-09-01T00:00:00"),
        ("%s", "86400", "1970-01-02T00:00:00"),
        ("%s%.f", "-0.25", "1969-12-31T23:59:59.75"),
        ("%s", "99999999999999999999", ""),
        ("%Y-Q%q", "2024-Q3", "2024-07-01T00:00:00"),
        ("%Y/%F", "2024/2023-01-01", ""),
        ("%H %p", "03 PM", ""),
        ("%Ey-%Om", "24-3", "2024-03-01T00:00:00"),
        ("%T%.3f", "01:02:03.4", ""),
        ("%+", "2024-03-01 12:00:00 UTC", "2024-03-01T12:00:00"),
    ];
    t.allow_cpu_share(1.0);
    for (format, row, expected) in [OF_PYTHON, OF_OTHERS].concat() {
        let expected = expected.parse::<NaiveDateTime>().ok();
        let rows = StringArray::from(vec![row]);
        let times = parse_timestamp(&t.engine.bind(&rows), format).unwrap();
        let expected = expected.map(|time| time.and_utc().timestamp_micros());
        assert_eq!(Vec::from_iter(&times), [expected], "{row:?} by {format:?}");
    }
}

fn a_bad_format_is_named(t: &Tester) {
    let column = Layout::PLAIN.build(&rows_of(["2024-02-29"]));
    let case = |format, column| {
        Case::on_columns("parse_timestamp", Options::default().with("format", format), &[column])
    };
    let no_rows = column.slice(0, 0);
    for format in
        ["%Y-%m-%Q", "%Y-%m-%d%", "%.é", "yyyy-MM-dd", "%Y-W%V-%u", "%Y %U", "%F %p", "%s %Y"]
    {
        case(format, &column).assert_refused(t, format);
        case(format, &no_rows).assert_refused(t, format);
    }
    case("%Y-%m-%d", &column).check(t);
}

fn a_strict_parser_names_the_first_bad_row(t: &Tester) {
    // The CPU words the error.
    t.allow_cpu_share(0.01);
    let timestamps = Call::of("parse_timestamp").with("format", "%Y");
    for (call, layout) in [Call::of("parse_int"), Call::of("parse_float"), timestamps]
        .into_iter()
        .zip(Layout::UNPACKED)
    {
        let call = call.with("strict", true);
        let on = |rows: &[Option<String>]| Case {
            call: call.clone(),
            operands: vec![Operand::Column(layout.build(rows))],
        };
        let mut rows =
            Rows::from_iter((0..30_000).map(|row| (row % 7 > 0).then(|| " 2024".into())));
        on(&rows[..100]).check_everywhere(t);

        (rows[20_001], rows[29_000]) = (Some("20é4".into()), Some(String::new()));
        on(&rows[20_000..20_010]).assert_refused(t, "\"20é4\"");
        on(&rows).assert_refused(t, "row 20001");
        let batches = Vec::from_iter(rows.chunks(9_000).map(|rows| layout.build(rows)));
        assert_refused(call.run([&t.engine.bind(&batches)]), "row 20001");
        let encoded = Layout::ALL[6].build(&rows[19_990..]);
        assert_refused(call.run([&t.engine.bind(&encoded)]), "row 11");
    }
}
