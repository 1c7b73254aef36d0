//! Patterns with very many classes or groups, and groups that compile to nothing.

use arrow::array::StringArray;
use gpu_arrow_strings::*;
use test_kit::{Value, rows_of};

use crate::harness::calls::{self, Pattern};
use crate::harness::layout::Layout;
use crate::harness::{Tester, assert_refused, assert_values};

on_both_back_ends!(
    a_last_group_repeated_zero_times_is_null,
    many_wide_classes_ignore_case,
    thousands_of_groups,
    many_groups_in_a_long_match,
);

#[test]
fn group_names_are_as_written() {
    for lenient in [false, true] {
        let options = RegexOptions::default().with_dollar_before_final_newline(lenient);
        let pattern = r"(?<a>x(y)){0}(?:[(]\(|(?P<b>z))$(?<c>w){0}";
        let regex = Regex::with_options(pattern, &options).unwrap();
        let names: Vec<_> = regex.capture_names().collect();
        assert_eq!(names, [None, Some("a"), None, Some("b"), Some("c")]);
        assert_eq!(regex.captures_len(), 5);
    }
}

#[test]
fn a_pattern_past_a_limit_is_refused() {
    let named_groups: String = (0..90_000).rev().map(|n| format!("(?<g{n:05}>)")).collect();
    for (pattern, cause) in [
        ("(a?)".repeat(5_001), "more than 5000 capture groups"),
        ("(a?)".repeat(10_000), "more than 5000 capture groups"),
        (named_groups, "more than 5000 capture groups"),
        (format!("[{}]", "[a]".repeat(20_000)), "20000 character classes"),
        (format!("(?i){}", r"[\s\S]".repeat(7_000)), "20000 character classes"),
        (format!("(?i){}", r"\P{Lu}".repeat(20_000)), "size limit"),
    ] {
        assert_refused(Regex::new(&pattern), cause);
    }
}

fn a_last_group_repeated_zero_times_is_null(t: &Tester) {
    let rows = rows_of(["n", "nm", "x", "", "mnnm"]);
    // The `regex` crate keeps a group that merely cannot match.
    for (pattern, twin) in [
        ("(n)(m){0}", r"(n)(?:(m)\b\B)?"),
        ("n(m){0,0}?", r"n(?:(m)\b\B)?"),
        ("(n+)(?:(m)(?<last>n)){0}", r"(n+)(?:(m)(?<last>n)\b\B)?"),
        ("(?<last>m){0}", r"(?:(?<last>m)\b\B)?"),
    ] {
        let pattern = Pattern::equivalent_to(pattern, twin);
        let calls = calls::with_pattern(&pattern, "<$1|$2|${last}>", None);
        t.check_in(Layout::PLAIN, &rows, &calls);
    }
    let (rows, regex) = (StringArray::from(vec!["n"]), Regex::new("(?<m>m){0}(n)").unwrap());
    assert_eq!(
        regexp_extract(&t.engine.bind(&rows), &regex, "m").unwrap(),
        StringArray::new_null(1)
    );
}

fn many_wide_classes_ignore_case(t: &Tester) {
    let rows = rows_of([999, 1000].map(|length| format!("{}K", "é".repeat(length))));
    for class in [r"[\s\S]", r"\p{Any}", r"[\x00-\x{10FFFF}--k]"] {
        let pattern = format!("(?i)^{}k", class.repeat(1000));
        let pattern = Pattern::equivalent_to(&pattern, "^é{1000}K");
        t.check_in(Layout::PLAIN, &rows, &calls::with_pattern(&pattern, "-", None));
    }
}

fn thousands_of_groups(t: &Tester) {
    t.allow_cpu_share(1.0);
    let regex = Regex::new(&"(a?)".repeat(5_000)).unwrap();
    let rows = StringArray::from(vec!["a".repeat(300)]);
    let rows = t.engine.bind(&rows);
    let groups = (0..5_000).map(|group| Value::text(Some(if group < 300 { "a" } else { "" })));
    let captures = regexp_captures(&rows, &regex).unwrap();
    assert_values(&captures, &[Value::List(groups.collect())], &"captures");
    assert_eq!(regexp_extract(&rows, &regex, 5_000).unwrap(), StringArray::from(vec![""]));
    assert_eq!(regexp_replace(&rows, &regex, "$300,$301").unwrap().value(0), "a,");
}

fn many_groups_in_a_long_match(t: &Tester) {
    t.allow_cpu_share(1.0);
    let regex = Regex::new(&format!(r"\b(b+)-{}", "(a*)".repeat(2_000))).unwrap();
    let run = "a".repeat(50_000);
    let rows = StringArray::from(vec![format!("cb- bb-{run}")]);
    let groups = ["bb", &run].into_iter().chain([""; 1_999]);
    let expected = Value::List(groups.map(Some).map(Value::text).collect());
    let captures = regexp_captures(&t.engine.bind(&rows), &regex).unwrap();
    assert_values(&captures, &[expected], &"captures");
}
