//! The starts and the rows that a search passes over: before a rare part, within a long run, and
//! without the digits that a rule needs.

use gpu_arrow_strings::{RegexPath, RegexUse};
use test_kit::Call;

use crate::backtracking::without_dfa;
use crate::harness::Tester;
use crate::harness::calls::{self, Pattern};
use crate::harness::settings::rng;
use crate::harness::text::{self, pick};

on_both_back_ends!(
    a_counted_repeat_before_a_rare_part,
    a_leading_run,
    a_long_run_of_one_class_has_a_dfa,
    rules_that_need_digits,
    a_filter_of_a_part_loses_no_row,
);

fn a_counted_repeat_before_a_rare_part(t: &Tester) {
    let heads = [
        ".{0,40}",
        ".{30,40}?",
        "(.{25})",
        "(?:^| )[a-z語]{0,30}",
        "(?:[a-z]+ ){0,12}",
        "(?s:.{0,300})",
    ];
    let rares = ["key", "(key|é)", r"key\d", r"k.*y ", "é(?!ak)", "(?i:KEY)"];
    let letters = &["a", "b", "ab", "ab", "語", "😀", " ", "k"];
    t.repeat(24, |rng| {
        let (head, rare, tail) =
            (pick(rng, &heads), pick(rng, &rares), pick(rng, &["", ".{0,40}"]));
        let never = without_dfa("").replacen("(?:)", "", 1);
        // With look-around, the CPU probes too.
        let around = pick(rng, &["", "(?<!bb)"]);
        let pattern = Pattern::new(&format!("{head}{rare}(?:{never}){around}{tail}"));
        assert_eq!(pattern.ours.path_for(RegexUse::Count), RegexPath::Backtrack);
        let rare_in_text =
            [&[letters.as_slice(); 12].concat()[..], &["key", "key1", "é", "\n"]].concat();
        let mut rows = text::short_rows(rng, &rare_in_text, 30, 200);
        rows.push(Some(text::text(rng, &rare_in_text, 6_000)));
        rows.push(Some(text::marked(rng, "b", &["key", "\nkey1 "], 1_024, 6_000)));
        pattern.spare_reference(&mut rows);
        let calls = calls::with_pattern(&pattern, "<$0>", text::max(rng));
        t.check(rng, &rows, &calls);
    });
}

fn a_leading_run(t: &Tester) {
    let counts = ["{17}", "{17,}", "{17,20}", "{17,}?", "{17,20}?", "+", "*", "*?", "{2,3}"];
    let rests = ["", "", "b", "b?", " ", r"\b", "(?<!éa)", "(?:a|b)"];
    t.allow_cpu_share(0.01);
    t.repeat(80, |rng| {
        let never =
            pick(rng, &["(?:)".to_owned(), format!("(?:{})", without_dfa(""))].each_ref()).clone();
        let pattern = format!("([aé]{}){}{never}", pick(rng, &counts), pick(rng, &rests));
        let pieces = &["aaaaaaaa", "aaaaa", "aéaa", "a", "a", "b", " "];
        let mut rows = text::short_rows(rng, pieces, 30, 90);
        rows.push(Some(text::text(rng, pieces, 5_000)));
        let calls = calls::with_pattern(&Pattern::new(&pattern), "<$1>", text::max(rng));
        t.check(rng, &rows, &calls);
    });
}

fn a_long_run_of_one_class_has_a_dfa(t: &Tester) {
    let rng = &mut rng(0);
    let runs = [999, 1_000, 1_001, 2_002, 2_500].map(|count| "é".repeat(count));
    let rows = Vec::from_iter(runs.map(|run| Some(format!("a b {run}= c"))));
    for pattern in [r"[^\s\x1c-\x1f]{1001}", r"[a-zé]{1000,}={0,2}", r"\S{1001}="] {
        let pattern = Pattern::new(pattern);
        assert_eq!(pattern.ours.path(), RegexPath::Dfa, "{pattern:?}");
        t.check(rng, &rows, &[pattern.call("regexp_is_match"), pattern.call("regexp_count")]);
    }
}

fn rules_that_need_digits(t: &Tester) {
    let parts =
        r"\d \d{3} [0-9]{2,9} \d{9} (?:1|\d\d) \d* \b -? [ab] a1 @ (?:\d-){2} (?=.*\d{4}) ٣";
    let parts = Vec::from_iter(parts.split(' '));
    t.repeat(30, |rng| {
        let rules =
            Vec::from_iter((0..12).map(|_| String::from_iter((0..3).map(|_| pick(rng, &parts)))));
        let rows =
            text::short_rows(rng, &["1", "1", "20", "345", "٣", "３", "𝟗", "a", "-", "@"], 100, 16);
        let padded = rows.iter().map(|row| Some(" ".repeat(rng.usize(70..100)) + row.as_ref()?));
        let rows = Vec::from_iter(padded);
        t.check(rng, &rows, &[Call::of("regexp_which_match").with("patterns", rules)]);
    });
}

/// None of these has a DFA, even with its repeats loosened.
fn a_filter_of_a_part_loses_no_row(t: &Tester) {
    let (knot, rng) = (format!("a{}", "[ab]".repeat(22)), &mut rng(0));
    let rows =
        text::short_rows(rng, &["abbabaabbbab", "aaabab", "a", "b", "key = 1234", "é"], 200, 120);
    let shorter = format!("a{}é", "[ab]".repeat(12));
    for pattern in [
        format!("{knot}é"),
        format!("key = 1234[ab]*{knot}b"),
        format!("{knot}key = (?!2)"),
        shorter,
    ] {
        let pattern = Pattern::new(&pattern);
        assert_eq!(pattern.ours.path(), RegexPath::Backtrack, "{pattern:?}");
        let rules = Call::of("regexp_which_match").with("patterns", [pattern.ours.as_str()]);
        t.check(
            rng,
            &rows,
            &[pattern.call("regexp_is_match"), pattern.call("regexp_count"), rules],
        );
    }
}
