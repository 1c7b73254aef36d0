//! `to_text` against std and chrono, and against answers that are written out.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringArray, TimestampMillisecondArray, TimestampSecondArray};
use arrow::datatypes::DataType::{self, Float32, Float64, Timestamp};
use arrow::datatypes::TimeUnit::{self, *};
use fastrand::Rng;
use gpu_arrow_strings::text::{to_text, to_text_with_format};
use test_kit::{Options, rows_of};

use crate::harness::Tester;
use crate::harness::case::Case;
use crate::harness::columns::{NUMBER_TYPES, extremes, from_bits};
use crate::harness::layout::Layout;
use crate::harness::settings::rng;
use crate::harness::text::pick;

on_both_back_ends!(
    integers_of_every_length,
    floats_as_rust_prints_them,
    timestamps_in_every_unit_and_offset,
    what_the_kernel_lacks_goes_to_the_cpu,
    written_out_times,
    what_cannot_be_printed_is_named,
);

const UNITS: [(TimeUnit, i64); 4] =
    [(Second, 1), (Millisecond, 1_000), (Microsecond, 1_000_000), (Nanosecond, 1_000_000_000)];
/// The seconds at which the years 0 and 10000 begin.
const YEARS: [i64; 2] = [-62_167_219_200, 253_402_300_800];
const DAY: i64 = 86_400;

fn case(format: Option<&str>, values: &ArrayRef) -> Case {
    let options = format.into_iter().fold(Options::default(), |all, own| all.with("format", own));
    Case::on_columns("to_text", options, &[values])
}

fn times(of: &DataType, ticks: impl IntoIterator<Item = i64>) -> ArrayRef {
    from_bits(of, ticks.into_iter().map(|ticks| ticks as u64))
}

fn integers_of_every_length(t: &Tester) {
    let powers = (0..20).flat_map(|power| [10_u64.pow(power) - 1, 10_u64.pow(power)]);
    let bits = Vec::from_iter(powers.flat_map(|bits| [bits, bits.wrapping_neg()]));
    for of in NUMBER_TYPES.iter().filter(|of| of.is_integer()) {
        case(None, &from_bits(of, [extremes(of), bits.clone()].concat())).check_everywhere(t);
    }
}

fn floats_as_rust_prints_them(t: &Tester) {
    t.allow_cpu_share(1.0);
    for of in [Float32, Float64] {
        case(None, &from_bits(&of, extremes(&of))).check_everywhere(t);
    }
    let floats = from_bits(&Float32, [0.1, -0.0, 1e10, f64::NAN].map(f64::to_bits));
    let expected = StringArray::from(vec!["0.1", "-0", "10000000000", "NaN"]);
    assert_eq!(to_text(&t.engine.bind(&floats)).unwrap(), expected);
}

/// Times with fractions of each length, around the ends of leap days and years, and anywhere else.
fn some_ticks(rng: &mut Rng, per_second: i64) -> Vec<i64> {
    let [first, end] = YEARS.map(|seconds| seconds.saturating_mul(per_second) / per_second);
    let edges = [0, 951_782_400, 951_868_800, 978_307_200, -2_203_891_200, 4_107_542_400];
    let mut seconds = Vec::from_iter(edges.into_iter().flat_map(|edge| [edge - 1, edge]));
    seconds.extend(
        [first + DAY, end - DAY]
            .into_iter()
            .chain((0..60).map(|_| rng.i64(first + DAY..end - DAY))),
    );
    let with_fraction = |second: i64| {
        let step = pick(rng, &[1, 1_000, 1_000_000, 1_000_000_000]);
        second * per_second + rng.i64(0..per_second) / step * step
    };
    seconds.into_iter().map(with_fraction).collect()
}

fn timestamps_in_every_unit_and_offset(t: &Tester) {
    let every_field =
        "%Y %m %d %H %M %S|%F %T|%y %j %b %z %:z|%.f %.3f %.6f %.9f %3f %6f %9f %f é%%";
    t.repeat(1, |rng| {
        for (unit, per_second) in UNITS {
            for zone in [None, Some("UTC"), Some("+05:30"), Some("-08:00")] {
                let column =
                    times(&Timestamp(unit, zone.map(Into::into)), some_ticks(rng, per_second));
                [None, Some(every_field), Some("")]
                    .into_iter()
                    .for_each(|format| case(format, &column).check(t));
            }
        }
    });
    case(None, &times(&Timestamp(Second, None), [YEARS[0], YEARS[1] - 1])).check(t);
    case(None, &times(&Timestamp(Nanosecond, None), [i64::MIN, i64::MAX])).check(t);
}

fn what_the_kernel_lacks_goes_to_the_cpu(t: &Tester) {
    t.allow_cpu_share(1.0);
    let of = Timestamp(Second, Some("+01:00".into()));
    // The offset moves the second time into the year 10000, and the third out of the year -1.
    let column = times(&of, [0, YEARS[1] - 1, YEARS[0] - 1, YEARS[0] - DAY, 7]);
    let (_, cost) = t.measure(|| Ok(case(None, &column).check_on_host(t)));
    assert_eq!(cost.cpu_rows, if t.on_gpu() { 2 } else { 5 });
    case(None, &column).check_everywhere(t);
    case(Some("%A, %e %B %I %p, week %V"), &times(&of, some_ticks(&mut rng(0), 1))).check(t);
}

fn written_out_times(t: &Tester) {
    let times = TimestampMillisecondArray::from(vec![Some(1_709_251_199_500), Some(-1_000), None]);
    let rows = |texts: [&str; 2]| StringArray::from(vec![Some(texts[0]), Some(texts[1]), None]);
    let in_india = times.clone().with_timezone("+05:30");
    assert_eq!(
        to_text(&t.engine.bind(&times)).unwrap(),
        rows(["2024-02-29T23:59:59.500", "1969-12-31T23:59:59"])
    );
    assert_eq!(
        to_text(&t.engine.bind(&in_india)).unwrap(),
        rows(["2024-03-01T05:29:59.500+05:30", "1970-01-01T05:29:59+05:30"])
    );
    assert_eq!(
        to_text_with_format(&t.engine.bind(&times), "%j %b %S.%f").unwrap(),
        rows(["060 Feb 59.500000000", "365 Dec 59.000000000"])
    );
}

fn what_cannot_be_printed_is_named(t: &Tester) {
    t.allow_cpu_share(1.0);
    let (time, number) = (times(&Timestamp(Second, None), [0]), from_bits(&DataType::Int8, [1]));
    let in_tokyo: ArrayRef =
        Arc::new(TimestampSecondArray::from(vec![0]).with_timezone("Asia/Tokyo"));
    case(None, &in_tokyo).assert_refused(t, "Asia/Tokyo");
    case(Some("%Y-%Q"), &time).assert_refused(t, "%Y-%Q");
    case(Some("%Y"), &number).assert_refused(t, "not Int8");
    case(None, &Layout::PLAIN.build(&rows_of(["a"]))).assert_refused(t, "not Utf8");
    case(None, &times(&Timestamp(Second, None), [0, i64::MAX])).assert_refused(t, "row 1");
    case(None, &time).check(t);
}
