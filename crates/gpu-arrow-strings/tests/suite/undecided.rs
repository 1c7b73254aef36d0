//! Rows that a kernel leaves to the CPU travel alone, and their answers are merged on the device.

use arrow::datatypes::DataType;
use fastrand::Rng;
use gpu_arrow_strings::expr::col;
use gpu_arrow_strings::*;
use test_kit::Value;

use crate::harness::calls::Fetch;
use crate::harness::calls::Pattern;
use crate::harness::layout::Layout;
use crate::harness::settings::rng;
use crate::harness::text::{self, TWO_LETTERS};
use crate::harness::{Check, Tester, assert_values, batch_of, builder};

/// Its DFA blows up, and each `ab` leaves a choice open for the kernel that backtracks.
pub const BLOW_UP: &str = "=((?:ab?)*)a[ab]{30}";

/// It has more open choices than a thread has room for.
pub fn undecided_row(rng: &mut Rng) -> String {
    format!("x={}{}é", "ab".repeat(280), text::text(rng, TWO_LETTERS, 10))
}

#[test]
fn a_resident_call_downloads_only_the_undecided_row() {
    let (rng, pattern) = (&mut rng(0), Pattern::new(BLOW_UP));
    let names = ["is_match", "count", "split", "captures", "extract_all", "extract_groups"];
    let mut calls = Vec::from(names.map(|name| pattern.call(&format!("regexp_{name}"))));
    calls.extend([pattern.replacing("<$0$0>"), pattern.extracting(1)]);
    // Even the mask of these rows is larger than what may come back.
    let mut rows = text::short_rows(rng, &["x", "é"], 20_000, 3);
    rows[7_001] = Some(undecided_row(rng));
    Tester::run(builder(Backend::Gpu), |t| {
        t.allow_cpu_share(0.001);
        for layout in Layout::UNPACKED {
            let column = t.upload(&layout.build(&rows));
            for call in &calls {
                let (result, cost) = t.measure(|| call.run([&column]));
                let traffic = cost.uploaded + cost.downloaded;
                assert!(cost.cpu_rows == 1 && traffic < 2_000, "{call:?} on {layout:?}: {cost:?}");
                assert!(result.is_on_gpu() && cost.downloaded >= 560, "{call:?}: {cost:?}");
                Check::new(call, &rows).verify(&layout, &[column.data_type()], result.fetch());
            }
        }
    });
}

#[test]
fn later_steps_of_a_select_see_the_settled_rows() {
    Tester::run(builder(Backend::Gpu), |t| {
        t.allow_cpu_share(0.3);
        check_later_steps(t, &mut rng(0), 60);
    });
}

pub fn check_later_steps(t: &Tester, rng: &mut Rng, undecided: usize) {
    let mut rows = text::short_rows(rng, &["x", "é", " "], 500, 20);
    rows.extend((0..undecided).map(|_| Some(undecided_row(rng))));
    rng.shuffle(&mut rows);
    let (regex, reference) = (Regex::new(BLOW_UP).unwrap(), regex::Regex::new(BLOW_UP).unwrap());
    let head = |row: &String| Some(reference.captures(row)?[1].to_uppercase());
    let expected = Vec::from_iter(rows.iter().flatten().filter_map(head).map(Value::Text));

    let head = to_upper(&regexp_extract(&col("s"), &regex, 1).unwrap()).unwrap();
    let select =
        t.select().filter(regexp_is_match(&col("s"), &regex).unwrap()).output("head", head);
    for layout in Layout::UNPACKED {
        let (result, cost) = t.measure(|| select.run(&batch_of([("s", layout.build(&rows))])));
        assert_values(&result["head"], &expected, &layout);
        assert_eq!(cost.cpu_rows, 2 * undecided);
    }
}

#[test]
fn downloaded_bytes_are_those_of_the_results() {
    let rows = Layout::PLAIN.build(&vec![Some("ab".repeat(50)); 2_000]);
    Tester::run(builder(Backend::Gpu), |t| {
        let (upper, cost) = t.measure(|| to_upper(&t.upload(&rows)));
        assert!(cost.uploaded >= 200_000 && cost.downloaded < 100, "{cost:?}");
        assert_eq!(upper.data_type(), &DataType::Utf8);
        for (cost, bytes) in [
            (t.measure(|| upper.download()).1, 2_000 * 104),
            (t.measure(|| to_upper(&t.engine.bind(&rows))).1, 2_000 * 104),
            (t.measure(|| char_length(&t.engine.bind(&rows))).1, 2_000 * 4),
            (t.measure(|| contains(&t.engine.bind(&rows), "a")).1, 2_000 / 8),
        ] {
            assert!((bytes..bytes + 100).contains(&cost.downloaded), "{cost:?} for {bytes} bytes");
        }
    });
    Tester::run(builder(Backend::Cpu), |t| {
        assert_eq!(t.measure(|| to_upper(&t.upload(&rows))?.download()).1.downloaded, 0);
    });
}
