//! Many words or regexes in one pass.

use std::iter::{repeat, repeat_n};
use std::sync::Arc;

use arrow::array::{ArrayRef, Int32Array, StringArray};
use fastrand::Rng;
use gpu_arrow_strings::sets::*;
use gpu_arrow_strings::{Backend, FunctionOptions, RegexPath, call_function};
use test_kit::{Options, Rows, rows_of};

use crate::harness::calls::{self, Pattern};
use crate::harness::case::Case;
use crate::harness::layout::Layout;
use crate::harness::patterns::{AMBIGUOUS, LINES, UNICODE};
use crate::harness::settings::rng;
use crate::harness::text::{self, Alphabet, MIXED, TWO_LETTERS, pick};
use crate::harness::{Tester, assert_refused, builder};
use crate::{backtracking, undecided};

on_both_back_ends!(
    generated_words,
    ten_thousand_words,
    long_words_with_a_long_common_start,
    words_that_nearly_match_all_along_a_row,
    an_alternation_of_many_literals_keeps_its_order,
    generated_regexes,
    literals_that_ignore_case,
    regexes_without_a_dfa,
    an_anchored_rule_without_a_dfa,
    counted_repeats_in_rows_that_are_longer,
    a_row_that_a_rule_leaves_undecided,
);

const RULE_FUNCTIONS: [&str; 3] =
    ["regexp_first_match", "regexp_which_match", "regexp_first_captures"];

fn check_words(t: &Tester, rng: &mut Rng, words: &[String], rows: &Rows) {
    let (column, members) =
        (Layout::random(rng).build(rows), Options::default().with("patterns", words));
    let words_options = members.clone().with("whole_words", rng.bool());
    let replacements =
        (0..pick(rng, &[1, words.len()])).map(|index| "é".repeat(index % 3) + &index.to_string());
    let replacing = words_options.clone().with("replacements", Vec::from_iter(replacements));
    for (name, options) in [
        ("is_in", members),
        ("contains_any", words_options.clone()),
        ("count_any", words_options),
        ("replace_many", replacing),
    ] {
        Case::on_columns(name, options, &[&column]).check(t);
    }
}

/// Short rows of the words, their starts and `fillers`, and a long one.
fn rows_around(rng: &mut Rng, words: &[String], fillers: Alphabet) -> Rows {
    let some = Vec::from_iter((0..20).flat_map(|_| rng.choice(words)).map(String::as_str));
    let starts = some.iter().map(|word| &word[..word.floor_char_boundary(word.len() - 1)]);
    let pieces = Vec::from_iter(some.iter().chain(fillers).copied().chain(starts).chain([" "; 9]));
    let mut rows = [text::short_rows(rng, &pieces, 70, 60), rows_of(&some)].concat();
    rows.push(Some(text::text(rng, &pieces, 5_000)));
    rows
}

fn random_words(
    rng: &mut Rng,
    letters: Alphabet,
    count: usize,
    lengths: [usize; 2],
) -> Vec<String> {
    let word = |_| (0..rng.usize(lengths[0]..=lengths[1])).map(|_| pick(rng, letters)).collect();
    (0..count).map(word).collect()
}

pub fn check_some_words(t: &Tester, rng: &mut Rng, count: usize) {
    let letters = pick(rng, &[TWO_LETTERS, MIXED, &["a", "\0", "-"]]);
    let lengths = pick(rng, &[[1, 3], [1, 12], [4, 9], [8, 20], [14, 40]]);
    let words = random_words(rng, letters, count, lengths);
    let rows = rows_around(rng, &words, letters);
    check_words(t, rng, &words, &rows);
}

fn generated_words(t: &Tester) {
    t.repeat(24, |rng| {
        let count = pick(rng, &[1, 3, 30, 600, 600]);
        check_some_words(t, rng, count);
    });
}

/// Their filter needs more shared memory than a block has without asking.
fn ten_thousand_words(t: &Tester) {
    let rng = &mut rng(0);
    let words =
        random_words(rng, &"a b c d e f g h é ж".split(' ').collect::<Vec<_>>(), 10_000, [5, 12]);
    let rows = rows_around(rng, &words, &["a"]);
    check_words(t, rng, &words, &rows[50..90].to_vec());
}

fn long_words_with_a_long_common_start(t: &Tester) {
    let rng = &mut rng(0);
    let ends = random_words(rng, &["a", "b", "/"], 600, [0, 20]);
    let mut words = Vec::from_iter(ends.iter().map(|end| format!("https://example.com/{end}")));
    words.push("long ".repeat(1_500));
    let rows = [rows_around(rng, &words, &["/"]), rows_of(["long ".repeat(3_100)])].concat();
    check_words(t, rng, &words, &rows);
}

fn words_that_nearly_match_all_along_a_row(t: &Tester) {
    t.allow_cpu_share(0.5);
    let words = [format!("{}b", "a".repeat(16_000))];
    let rows = StringArray::from(vec![format!("{}b", "a".repeat(17_000)), "ab".into()]);
    let counts = count_any(&t.engine.bind(&rows), &StringSet::new(words).unwrap());
    assert_eq!(
        (counts.unwrap(), t.engine.stats().cpu_rows > 0),
        (Int32Array::from(vec![1, 0]), true)
    );
}

fn an_alternation_of_many_literals_keeps_its_order(t: &Tester) {
    t.repeat(3, |rng| {
        let mut words = random_words(rng, &["a", "b", "c", "é"], 5_000, [6, 10]);
        words.splice(300..300, ["ab".into(), "abc".into(), "bcab".into(), "bc".into()]);
        let rows = rows_around(rng, &words, &["a", "b", "c"]);
        for pattern in [words.join("|"), format!("(({}))", words.join("|"))] {
            let pattern = Pattern::new(&pattern);
            assert_eq!(pattern.ours.path(), RegexPath::Words);
            let mut calls = calls::with_pattern(&pattern, "<$1>", text::max(rng));
            // With `^` in front it is another pattern.
            calls.remove(1);
            t.check(rng, &rows, &calls);
        }
    });
}

fn check_rules(t: &Tester, rng: &mut Rng, options: &Options, rows: &Rows) {
    let column = Layout::random(rng).build(rows);
    for name in RULE_FUNCTIONS {
        Case::on_columns(name, options.clone(), &[&column]).check(t);
    }
}

fn generated_regexes(t: &Tester) {
    t.allow_cpu_share(0.01);
    t.repeat(24, |rng| {
        let dialect = pick(rng, &[&AMBIGUOUS, &LINES, &UNICODE]);
        let mut rule = |_| {
            let [before, after] =
                [(); 2].map(|()| regex::escape(&text::text_up_to(rng, dialect.text, 3)));
            format!("{before}(?:{}){after}", dialect.pattern(rng))
        };
        let rules = Vec::from_iter((0..12).map(&mut rule));
        let options =
            Options::default().with("patterns", rules).with("flags", pick(rng, &["", "i", "ms"]));
        let mut rows = text::short_rows(rng, dialect.text, 300, 30);
        rows.push(Some(text::text(rng, dialect.text, 2_500)));
        check_rules(t, rng, &options, &rows);
    });
}

fn literals_that_ignore_case(t: &Tester) {
    let rules = [
        "(?i)secret_key",
        "(?i)straße",
        "(?i)москва",
        "Key",
        "[ſx]ky",
        "(?i)a very long key, of 29 bytes",
    ];
    let rows = [
        "SECRET_KEY",
        "ſecret_\u{212A}ey",
        "STRAẞE",
        "МоСкВа",
        "key",
        "ſky",
        "sky",
        "A VERY LONG \u{212A}EY, OF 29 BYTEſ",
    ];
    check_rules(t, &mut rng(0), &Options::default().with("patterns", rules), &rows_of(rows));
}

pub fn regexes_without_a_dfa(t: &Tester) {
    let rng = &mut rng(0);
    let no_filter = backtracking::without_dfa("(b)bba+ ");
    let rules = ["key.{0,40}=(.{0,40});", "x[ab]*a([ab]{30})", &no_filter, "(?s)key(.*)end", "(=)"];
    let pieces = &["key", "=", ";", "x", "abbabaab", "babbbaaa", "abbabaab", "é ", "end"];
    let mut rows =
        [text::short_rows(rng, pieces, 100, 40), text::short_rows(rng, pieces, 100, 200)].concat();
    let far_apart = format!("key{}=;", "-".repeat(3_000));
    rows.extend(rows_of([text::text(rng, pieces, 9_000), format!("{far_apart}key=;"), far_apart]));
    check_rules(t, rng, &Options::default().with("patterns", rules), &rows);
}

/// The word lies on either side of the count's limit, in short rows and in long ones.
fn an_anchored_rule_without_a_dfa(t: &Tester) {
    let rule = r"^.{0,200}?([a-z]{1,50}|[a-z-]{1,50} ?)spider[a-z]{0,50}/\d";
    let row = |(before, after)| format!("{}aspider/1{}", "é".repeat(before), "-".repeat(after));
    let sizes = [0, 199, 200, 201, 900].map(|before| [0, 3_000].map(|after| (before, after)));
    let rows = rows_of(sizes.concat().into_iter().map(row));
    check_rules(t, &mut rng(0), &Options::default().with("patterns", [rule, "(-)"]), &rows);
}

/// The DFAs know no counts, so their yes holds only for a match that is short enough.
fn counted_repeats_in_rows_that_are_longer(t: &Tester) {
    let rules = [
        r"\bkey.{0,40}=.{1,45}a;",
        r"key.{0,50}(?:[a-z]{1,9} ?|)=.{1,60}!$",
        "(?s)key.{0,40}\n?=.{1,45};",
    ];
    let row = |(before, gap): (usize, usize)| {
        let (lead, filler) = (["key é", "x"][before % 2].repeat(before), ["-", "é", "a"][gap % 3]);
        format!(
            "{lead}key{}{}=ba;{}!",
            filler.repeat(gap),
            ["", "\n"][before % 5 / 4],
            "-".repeat(before)
        )
    };
    let rows =
        rows_of((0..20).flat_map(|before| (0..64).map(move |gap| (3 * before, gap))).map(row));
    check_rules(t, &mut rng(0), &Options::default().with("patterns", rules), &rows);
}

fn a_row_that_a_rule_leaves_undecided(t: &Tester) {
    t.allow_cpu_share(0.5);
    let rng = &mut rng(0);
    let rows = rows_of([&undecided::undecided_row(rng), "x", "", "=a"]);
    check_rules(t, rng, &Options::default().with("patterns", [undecided::BLOW_UP, "(x)"]), &rows);
    assert!(t.engine.stats().cpu_rows > 0);
}

/// Several groups of rules, and under this cap several slices of rows.
#[test]
fn thousands_of_rules_that_all_match() {
    for backend in [Backend::Cpu, Backend::Gpu] {
        Tester::run(builder(backend).device_memory_limit(16 << 20), check_thousands_of_rules);
    }
}

fn check_thousands_of_rules(t: &Tester) {
    let rules = (0..2_100).map(|index| format!("w{index}x|all"));
    let set = RegexSet::new(rules).unwrap();
    let rows = StringArray::from_iter_values((0..4_300).map(|row| match row % 100 {
        0 => "all".into(),
        _ => format!("w{}x w2099x", 2 * row),
    }));
    let expected = |row: i32| match row % 100 {
        0 => Vec::from_iter(0..2_100),
        _ => Vec::from_iter([2 * row, 2_099].into_iter().filter(|rule| *rule < 2_100)),
    };
    let uploaded = t.engine.upload(&rows).unwrap();
    let lists = regexp_which_match(&uploaded, &set).unwrap().download().unwrap();
    for (row, list) in (0..).zip(lists.iter()) {
        assert_eq!(list.unwrap().as_ref(), &Int32Array::from(expected(row)));
    }
    let firsts = regexp_first_match(&uploaded, &set).unwrap().download().unwrap();
    assert_eq!(firsts, Int32Array::from_iter_values((0..4_300).map(|row| expected(row)[0])));
}

#[test]
fn bad_sets_are_refused_with_the_cause() {
    let rows = StringArray::from(vec!["a"]);
    let words = StringSet::new(["a", "", "b"]).unwrap();
    assert_refused(contains_any(&rows, &words), "pattern 1 is empty");
    assert_refused(
        replace_many(&rows, &StringSet::new(["a"; 3]).unwrap(), ["x"; 2]),
        "2 replacements for 3",
    );
    assert_refused(StringSet::new(repeat("a")), "more than 4194304 words");
    assert_refused(StringSet::new(repeat_n(&"a".repeat(1 << 20), 257)), "bytes in all");
    assert_refused(RegexSet::new(repeat("a")), "more than 65536 regexes");
    assert_refused(RegexSet::new(repeat_n("a", 70).chain(repeat_n("(", 70))), "in pattern 70");
}

#[test]
fn a_compiled_set_serves_as_an_option() {
    let rows: ArrayRef = Arc::new(StringArray::from(vec!["a ab"]));
    let call = |name, options| call_function(name, &[&rows], &options);
    let words = FunctionOptions::default()
        .with("patterns", StringSet::new(["a"]).unwrap().with_whole_words(true));
    assert_eq!(call("count_any", words.clone()).unwrap().as_ref(), &Int32Array::from(vec![1]));
    assert_eq!(
        call("count_any", words.clone().with("whole_words", false)).unwrap().as_ref(),
        &Int32Array::from(vec![2])
    );
    assert_refused(call("regexp_first_match", words), "must be a list of texts");

    let regexes = FunctionOptions::default().with("patterns", RegexSet::new(["x", "b$"]).unwrap());
    assert_eq!(
        call("regexp_first_match", regexes.clone()).unwrap().as_ref(),
        &Int32Array::from(vec![1])
    );
    assert_refused(call("regexp_first_match", regexes.with("flags", "i")), "has its flags already");
}
