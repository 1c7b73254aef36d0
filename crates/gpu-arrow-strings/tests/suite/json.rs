//! The values at JSON paths: in made-up documents, whole and damaged, and at the kernels' limits.

use arrow::array::{AsArray, StringArray};
use fastrand::Rng;
use gpu_arrow_strings::text::*;
use test_kit::{Call, Options, rows_of};

use crate::harness::case::Case;
use crate::harness::layout::Layout;
use crate::harness::settings::rng;
use crate::harness::text::{Alphabet, pick};
use crate::harness::{Tester, assert_refused};

on_both_back_ends!(
    made_up_documents,
    escapes_at_every_alignment,
    a_damaged_row_does_not_reach_into_the_next,
    rows_past_the_kernels_limits,
    the_values_are_those_of_python,
    a_strict_call_names_the_row_and_the_byte,
    wrong_paths_are_refused,
);

const KEYS: Alphabet =
    &["a", "a", "b", r"\u0061", "é b", r"\u00E9\u0020b", "", "ab", r"\ud800", r#"\"'\\"#, "0"];
const STEPS: Alphabet = &[
    ".a",
    ".a",
    ".b",
    "[0]",
    "[1]",
    "[2]",
    "['é b']",
    "['']",
    ".0",
    "[\"a\"]",
    ".\u{FFFD}",
    r#"['"\'\\']"#,
];
const SCALARS: Alphabet = &[
    "0",
    "-0",
    "12",
    "-1.50",
    "1e9",
    "2E-07",
    "0.1e+400",
    "true",
    "false",
    "null",
    "NaN",
    "Infinity",
    "-Infinity",
];
const STRING_PARTS: Alphabet = &[
    "a",
    " ",
    "é",
    "語",
    "😀",
    "{",
    "]",
    ",",
    ":",
    "u0041",
    "NaN",
    "\x7F",
    r#"\""#,
    r"\\",
    r"\\",
    r"\/",
    r"\n",
    r"\t",
    r"\r",
    r"\b",
    r"\f",
    r"\u0000",
    r"\u007f",
    r"\u0080",
    r"\u07FF",
    r"\u0800",
    r"\uffff",
    r"\ud83d\uDE00",
    r"\udbff\udfff",
    r"\ud83d",
    r"\ude00",
];
const DAMAGE: Alphabet = &[
    "", "", "\"", "\\", "{", "}", "[", "]", ",", ":", "0", ".", "e", "-", "+", " ", "\n", "\0",
    "\x1F", "\\u", "\\x", "\u{FEFF}", "\u{A0}", "\x0C", "n", "I",
];

fn string(rng: &mut Rng) -> String {
    let parts = pick(rng, &[0, 1, 3, 3, 8, 8, 30, 400]);
    let known = if rng.bool() { STRING_PARTS } else { &STRING_PARTS[..12] };
    format!("\"{}\"", String::from_iter((0..parts).map(|_| pick(rng, known))))
}

fn document(rng: &mut Rng, depth: usize) -> String {
    let space = |rng: &mut Rng| pick(rng, &["", "", "", "", " ", "\r\n\t "]);
    let members = 0..rng.usize(..5);
    let value = match rng.usize(if depth == 0 {
        0..2
    } else if depth < 3 {
        0..5
    } else {
        1..7
    }) {
        0 => string(rng),
        1 => pick(rng, SCALARS).into(),
        2 | 5 => format!(
            "[{}{}]",
            space(rng),
            Vec::from_iter(members.map(|_| document(rng, depth - 1))).join(",")
        ),
        _ => {
            let member = |_| {
                format!(
                    "{}\"{}\"{}:{}",
                    space(rng),
                    pick(rng, KEYS),
                    space(rng),
                    document(rng, depth - 1)
                )
            };
            format!("{{{}}}", Vec::from_iter(members.map(member)).join(","))
        }
    };
    [space(rng), &value, space(rng)].concat()
}

fn damaged(rng: &mut Rng, mut row: String) -> String {
    let start = row.floor_char_boundary(rng.usize(..=row.len()));
    let end = row.ceil_char_boundary(start + pick(rng, &[0, 1, 1, row.len()]));
    row.replace_range(start..end, pick(rng, DAMAGE));
    row
}

pub fn check_documents(t: &Tester, rng: &mut Rng, count: usize) {
    let row = |_| match (rng.u8(..20), document(rng, 3)) {
        (0, _) => None,
        (1..8, whole) => Some(damaged(rng, whole)),
        (_, whole) => Some(whole),
    };
    let rows = Vec::from_iter((0..count).map(row).chain(rows_of([r#"{"a": "\n"}"#])));
    let path =
        |_| format!("${}", String::from_iter((0..rng.usize(1..4)).map(|_| pick(rng, STEPS))));
    let mut paths = Vec::from_iter((0..12).map(path).chain(["$", "$.a", "$[0]"].map(String::from)));
    paths.sort();
    paths.dedup();
    rng.shuffle(&mut paths);
    let one = Call::of("json_extract").with("path", &paths[0]);
    t.check(rng, &rows, &[one, Call::of("json_fields").with("paths", paths)]);
}

fn made_up_documents(t: &Tester) {
    t.repeat(12, |rng| check_documents(t, rng, 300));
}

/// A thread takes 32 bytes, and a warp 992.
fn escapes_at_every_alignment(t: &Tester) {
    let runs = [15, 16, 17, 33, 400].map(|pairs| r"\\".repeat(pairs));
    let parts = STRING_PARTS[12..].iter().map(|part| part.repeat(3)).chain(runs);
    let rows = parts.flat_map(|part| {
        (0..33).map(move |shift| format!("[\"{}{part}\\\"{part}\"]", "a".repeat(shift)))
    });
    let long = format!("[\"{}\"]", r"\ud83d\ude00\u8a9ea".repeat(2_000));
    let calls = [Call::of("json_extract").with("path", "$[0]").with("strict", true)];
    t.check(&mut rng(0), &rows_of(rows.chain([long])), &calls);
}

fn a_damaged_row_does_not_reach_into_the_next(t: &Tester) {
    let ends =
        ["\"", "\"\\", r#""\u"#, r#""\u00"#, r#""\ud83d"#, r#""\ud83d\ude"#, "[", "1e", "tru", "-"];
    let starts = [r#""\n""#, r#""""#, "1234", "41", "e", "]", r"\ude00", "u0041"];
    let rows = ends.iter().flat_map(|end| starts.iter().flat_map(move |start| [end, start]));
    t.check_in(Layout::PLAIN, &rows_of(rows), &[Call::of("json_extract").with("path", "$")]);
}

fn rows_past_the_kernels_limits(t: &Tester) {
    t.allow_cpu_share(1.0);
    let nested = |depth| format!(r#"{{"b":{}{},"a":"\n"}}"#, "[".repeat(depth), "]".repeat(depth));
    let of_items = |count| format!(r#"{{"b":[{}1],"a":2}}"#, "1,".repeat(count));
    let holding = |text: String| format!(r#"{{"a":"{text}"}}"#);
    let within = [
        nested(63),
        of_items(100_000),
        holding(r"\\".repeat(450)),
        holding("a\\n".repeat(100_000)),
    ];
    let beyond = [
        nested(64),
        nested(1_000_000),
        "[".repeat(65),
        of_items(140_000),
        holding(r"\\".repeat(600)),
        holding("\\".repeat(50_001)),
    ];
    for (rows, on_cpu) in [(&within[..], 0), (&beyond, beyond.len())] {
        let rows = Layout::PLAIN.build(&rows_of(rows));
        let case = Case::on_columns(
            "json_fields",
            Options::default().with("paths", ["$.b[0]", "$.a"]),
            &[&rows],
        );
        let cost = t.measure(|| Ok(case.check_on_host(t))).1;
        assert_eq!(cost.cpu_rows, if t.on_gpu() { on_cpu } else { rows.len() });
    }
}

fn the_values_are_those_of_python(t: &Tester) {
    let cases = [
        (r#"{"a": "x\ud83d\ude00\ud83d\u00e9"}"#, Some("x😀\u{FFFD}é")),
        (r#"{"a": 1, "\u0061": [ 1.0E2 , NaN ] }"#, Some("[ 1.0E2 , NaN ]")),
        (r#"{"a": -Infinity}"#, Some("-Infinity")),
        (r#"{"a": "null"}"#, Some("null")),
        (r#"{"a": ""}"#, Some("")),
        (r#"{"a": 1, "a": null}"#, None),
        (r#"{"b": {"a": 1}}"#, None),
        (r#"{"a": 1,}"#, None),
        (r#"{"a": 01}"#, None),
        (r#"{"a": -NaN}"#, None),
        (r#"{"a": 1} {}"#, None),
        ("{\"a\": \"\t\"}", None),
        ("{'a': 1}", None),
        ("", None),
    ];
    let rows = StringArray::from_iter_values(cases.map(|own| own.0));
    let values = json_extract(&t.engine.bind(&rows), "$.a").unwrap();
    assert_eq!(Vec::from_iter(&values), cases.map(|own| own.1));

    let rows = StringArray::from(vec![r#"{"a": {"b": 1}, "a": {"c": 2}}"#]);
    let fields = json_fields(&t.engine.bind(&rows), ["$.a.b", "$.a.c", "$['a'].c"]).unwrap();
    let values = Vec::from_iter(fields.columns().iter().flat_map(|own| own.as_string::<i32>()));
    assert_eq!(values, [None, Some("2"), Some("2")]);
}

fn a_strict_call_names_the_row_and_the_byte(t: &Tester) {
    let strict = ParseOptions::default().with_strict(true);
    let extract = |last| {
        let rows = StringArray::from(vec![Some("{}"), None, Some(last)]);
        json_extract_with_options(&t.engine.bind(&rows), "$.a", &strict)
    };
    assert_eq!(extract(r#"{"a": 1}"#).unwrap(), StringArray::from(vec![None, None, Some("1")]));
    assert_refused(extract("[1, é]"), "is not JSON: 'é' cannot stand at byte 4, in row 2");
    assert_refused(extract(r#""a\x""#), "the escape at byte 2 is wrong, in row 2");
    assert_refused(extract(r#"{"a": "#), "it ends too soon, in row 2");
}

fn wrong_paths_are_refused(t: &Tester) {
    let rows = StringArray::from(vec!["{}"]);
    let rows = t.engine.bind(&rows);
    for (path, cause) in [
        ("a.b", "does not start with $"),
        ("", "does not start with $"),
        ("$a", "has a step that is not"),
        ("$.", "no name"),
        ("$..a", "at any depth"),
        ("$.*", "wildcard"),
        ("$.a[*]", "wildcard"),
        ("$[-1]", "from an array's end"),
        ("$[0:2]", "slice"),
        ("$[?(@.a)]", "filter"),
        ("$[+1]", "neither an index"),
        ("$[4294967296]", "under 2^32"),
        ("$[é]", "neither an index"),
        ("$['a", "not closed"),
        ("$[0", "not closed"),
        ("$['a','b']", "no ] right after"),
        (r"$['\n']", "backslash"),
        (r#"$."a b""#, "write it as ['any name']"),
        ("$.a ", "write it as ['any name']"),
    ] {
        assert_refused(json_extract(&rows, path), cause);
    }
    assert_refused(json_fields(&rows, ["$.a", "$.a"]), "is given twice");
    assert_refused(json_fields(&rows, [""; 0]), "no path");
    let many = Vec::from_iter((0..1_025).map(|index| format!("$[{index}]")));
    assert_refused(json_fields(&rows, &many), "more than 1024 paths");
    assert_eq!(json_fields(&rows, &many[..1_024]).unwrap().num_columns(), 1_024);
}
