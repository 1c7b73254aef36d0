//! Look-around, atomic groups, back-references and the other syntax of PCRE, against PCRE2.

use arrow::array::StringArray;
use fastrand::Rng;
use gpu_arrow_strings::catalogue::ParameterKind;
use gpu_arrow_strings::{
    CpuReason, ErrorKind, Function, FunctionOptions, Regex, RegexPath, RegexUse, list_functions,
    regexp_replace,
};
use test_kit::{Call, Options, rows_of};

use crate::backtracking::without_dfa;
use crate::harness::Tester;
use crate::harness::calls::{self, Pattern};
use crate::harness::patterns::{self, BORROWED};
use crate::harness::settings::{SETTINGS, rng};
use crate::harness::text::{self, pick};

on_both_back_ends!(
    generated_patterns,
    generated_patterns_on_long_rows,
    generated_sets,
    generated_back_references,
    patterns_as_users_write_them,
    a_look_behind_within_another_sees_past_the_match_before,
    a_name_used_twice_means_the_first_group_that_took_part,
    a_back_reference_has_a_reason_of_its_own,
    paths_that_multiply_are_tried_once,
    a_row_past_the_limit_of_work_is_named,
    empty_matches_as_python_counts_them,
);

fn check(t: &Tester, rng: &mut Rng, pattern: &Pattern, rows: &[Option<String>]) {
    let mut calls = calls::with_pattern(pattern, &patterns::template(rng), text::max(rng));
    calls.push(pattern.call("regexp_extract_all").with("group", rng.usize(..pattern.groups())));
    let mut rows = rows.to_vec();
    pattern.spare_reference(&mut rows);
    t.check(rng, &rows, &calls);
}

fn generated(rng: &mut Rng, pattern: &str) -> Pattern {
    let options = Options::default()
        .with("flags", pick(rng, &["", "", "i", "m", "s"]))
        .with("dollar_before_final_newline", rng.bool());
    Pattern::with_options(pattern, options)
}

fn generated_patterns(t: &Tester) {
    t.allow_cpu_share(0.001);
    t.repeat(300, |rng| {
        let pattern = BORROWED.pattern(rng);
        let pattern = if rng.u8(..8) == 0 { without_dfa(&pattern) } else { pattern };
        let (pattern, longest) = (generated(rng, &pattern), pick(rng, &[5, 12, 20]));
        let rows = text::short_rows(rng, BORROWED.text, (32 * SETTINGS.scale).min(500), longest);
        check(t, rng, &pattern, &rows);
    });
}

/// The expected text is that of Python's `re`, and the reference must give it too.
fn a_look_behind_within_another_sees_past_the_match_before(t: &Tester) {
    let pattern = Pattern::new("(?<=(?<=b|^)b[ab]{2})[ab]");
    let replaced =
        regexp_replace(&t.engine.bind(&StringArray::from(vec!["bbaaaa"])), &pattern.ours, "-");
    assert_eq!(replaced.unwrap().value(0), "bba--a");
    check(t, &mut rng(0), &pattern, &rows_of(["bbaaaa"]));
}

fn generated_patterns_on_long_rows(t: &Tester) {
    t.allow_cpu_share(0.15);
    t.repeat(20, |rng| {
        let pattern = Pattern::new(&BORROWED.pattern(rng));
        let long = [rng.usize(2_040..2_060), rng.usize(3_000..6_000)];

        let rows = rows_of(long.map(|bytes| text::text(rng, BORROWED.text, bytes)));
        check(t, rng, &pattern, &rows);
    });
}

fn generated_sets(t: &Tester) {
    t.allow_cpu_share(0.001);
    t.repeat(15, |rng| {
        let rules = Vec::from_iter((0..8).map(|_| format!("(?:{})ab", BORROWED.pattern(rng))));
        let mut rows = text::short_rows(rng, BORROWED.text, 60, 20);
        rules.iter().for_each(|rule| Pattern::new(rule).spare_reference(&mut rows));
        let names = ["regexp_first_match", "regexp_which_match", "regexp_first_captures"];
        t.check(rng, &rows, &names.map(|name| Call::of(name).with("patterns", rules.clone())));
    });
}

fn generated_back_references(t: &Tester) {
    t.allow_cpu_share(1.0);
    t.repeat(100, |rng| {
        let [first, second] = [(); 2].map(|()| BORROWED.pattern(rng).replace("(?<g", "(?<h"));
        let again = pick(rng, &[r"\1", r"\1+", r"(?i:\k<n>)", r"(?!\g{1})", r"(?:(?P=n)|b)*"]);
        let repeat = pick(rng, &["", "", "?", "*", "{2}"]);
        let pattern = generated(rng, &format!("(?<n>{first}){repeat}(?:{second}){again}"));
        let rows = text::short_rows(rng, BORROWED.text, 32, 8);
        check(t, rng, &pattern, &rows);
    });
}

fn patterns_as_users_write_them(t: &Tester) {
    let words = r#"a Ab 1 23 4567 . , - ' 's " \ user= { } é 語 x{a} {,"#.split(' ');
    let words = Vec::from_iter(words.chain([" ", " ", " ", "  ", "\n"]));
    let (dfa, backtrack) = (RegexPath::Dfa, RegexPath::Backtrack);
    for (pattern, path_to_match, path_to_extract) in [
        (
            r"'(?i:s|t)|[^\r\n\pL\pN]?+\pL++|\pN{1,3}+| ?[^\s\pL\pN]++\n*+|\s++$|\s+(?!\S)|\s",
            dfa,
            dfa,
        ),
        (r"(?<![0-9.+-])(?>[+-]?(?:\d+(?:\.\d+)?|\.\d+))", dfa, dfa),
        (r"(?<![0-9.+-])(?>\d+(?:\.\d+)?) ", backtrack, backtrack),
        (r"(?:(?<=\W)|(?<=^))(?=\w+)[A-Z]\w*(?=\s|$)", dfa, dfa),
        (r"(?<=user=)\w+", dfa, backtrack),
        (r"(?<=\d)(?=(?:\d{3})+\b)", dfa, backtrack),
        (r"\b(?!4567)(\d{2,4})\b", backtrack, backtrack),
        (r#"(?<!\\)(?>"(?>\\.|[^\\"]+)+"|"")"#, backtrack, backtrack),
        (r"\b(?=.*?[A-Z])(?=.*?\d{4})\w{3}", backtrack, backtrack),
        (r"(?<=(\d{1,3})|(é))(?=(\w+))", dfa, backtrack),
        (r"x{a}|(?<={ )\w|{,", dfa, backtrack),
    ] {
        let (pattern, rng) = (Pattern::new(pattern), &mut rng(0));
        let paths = [RegexUse::IsMatch, RegexUse::Extract].map(|it| pattern.ours.path_for(it));
        assert_eq!(paths, [path_to_match, path_to_extract], "{pattern:?}");
        let mut rows = text::short_rows(rng, &words, 200, 60);
        rows.push(Some(text::text(rng, &words, 5_000)));
        check(t, rng, &pattern, &rows);
    }
}

fn a_name_used_twice_means_the_first_group_that_took_part(t: &Tester) {
    let rng = &mut rng(0);
    let rows = text::short_rows(rng, &["a", "b", "c", "é"], 100, 6);
    for pattern in
        ["(?<n>a)?(c)?(?<n>b)|(?<m>é)(?<n>.)", "(?<n>(?<n>ab|c))", "(?<n>a)(?<n>.)(?<!cb)"]
    {
        let pattern = Pattern::new(pattern);
        let by_name =
            ["regexp_extract", "regexp_extract_all"].map(|it| pattern.call(it).with("group", "n"));
        t.check(rng, &rows, &by_name);
        t.check(rng, &rows, &[pattern.call("regexp_extract_groups"), pattern.replacing("<$n,$2>")]);
    }
    let dashed = Regex::new("(?<src-ip>.+)").unwrap();
    let replaced =
        regexp_replace(&t.engine.bind(&StringArray::from(vec!["a"])), &dashed, "<${src-ip}>");
    assert_eq!(replaced.unwrap().value(0), "<a>");
}

fn a_back_reference_has_a_reason_of_its_own(t: &Tester) {
    t.allow_cpu_share(0.7);
    let rows = rows_of(["1-2-3", "1-2 3", "none", "no digit"]);
    let (pattern, rng) = (r"\d([- ])\d\1\d", &mut rng(0));
    let rules = Call::of("regexp_which_match").with("patterns", ["no", pattern]);
    for (call, cpu_rows) in [(Pattern::new(pattern).call("regexp_count"), 4), (rules, 2)] {
        let counted = || t.engine.stats().cpu_reasons.get(&CpuReason::BackReference).copied();
        let before = counted().unwrap_or(0);
        call.run([&t.engine.bind(&StringArray::from(rows.clone()))]).unwrap();
        assert_eq!(counted(), t.on_gpu().then_some(before + cpu_rows));
        t.check(rng, &rows, &[call]);
    }
    assert_eq!(Regex::new(pattern).unwrap().path(), RegexPath::Cpu);
    t.check(rng, &vec![None; 20], &[Call::of("to_upper")]);
}

/// PCRE2 gives up on these, so the answers are written out.
fn paths_that_multiply_are_tried_once(t: &Tester) {
    t.allow_cpu_share(1.0);
    let row = "a".repeat(50_000) + " x";
    for (pattern, replaced) in [
        ("(?<!b)(a|aa)+(?:x|$)|x", "a".repeat(50_000) + " -"),
        ("(?=(a+)+x)a|x", "a".repeat(50_000) + " -"),
        ("(?!(?:a|aa)*b)a++ ", "-x".to_owned()),
        ("(?>(a*)*b)| ", "a".repeat(50_000) + "-x"),
    ] {
        let rows = StringArray::from(vec![row.as_str()]);
        let result = regexp_replace(&t.engine.bind(&rows), &Regex::new(pattern).unwrap(), "-");
        assert!(result.unwrap().value(0) == replaced, "{pattern}");
    }
}

fn a_row_past_the_limit_of_work_is_named(t: &Tester) {
    t.allow_cpu_share(1.0);
    let rows = StringArray::from(vec!["ab", &("a".repeat(7_000) + "b")]);
    let pattern = "(?=(a*)b)(?!a+b)a";
    let takes =
        |function: &Function, kind| function.option_parameters().iter().any(|it| it.kind() == kind);
    let mut tried = 0;
    // One start alone stays within the limit. The GPU leaves all to the CPU alike, so two will do.
    for function in list_functions().iter().filter(|it| it.name() != "regexp_matches_start") {
        let mut options = match function.name() {
            name if t.on_gpu() && !["regexp_count", "regexp_which_match"].contains(&name) => {
                continue;
            }
            _ if takes(function, ParameterKind::Regex) => {
                FunctionOptions::default().with("pattern", pattern)
            }
            _ if takes(function, ParameterKind::Regexes) => {
                FunctionOptions::default().with("patterns", [pattern])
            }
            _ => continue,
        };
        options = match function.name() {
            "regexp_replace" => options.with("replacement", ""),
            "regexp_extract" => options.with("group", 1),
            _ => options,
        };
        let error = function.apply([&t.engine.bind(&rows)], &options).map(drop).unwrap_err();
        assert_eq!((error.kind(), error.row()), (ErrorKind::Value, Some(1)), "{error}");
        assert!(error.message().contains("limit of work"));
        tried += 1;
    }
    assert!(tried >= 2);
    t.check(&mut rng(0), &rows_of(["a"]), &[Call::of("to_upper")]);
}

/// The answers are those of `re.sub` in Python 3.11.
fn empty_matches_as_python_counts_them(t: &Tester) {
    for (pattern, row, replaced) in [
        ("(a*)", "baac", "<>b<aa><>c<>"),
        ("(a*?)", "aé", "<><a><>é<>"),
        ("^(|a)", "ab", "<><a>b"),
        ("(b?)$", "ab\n", "a<b><>\n<>"),
        ("(a|)+", "aab", "<><>b<>"),
        ("(?>|a)(b?)", "ab", "<>a<b><>"),
    ] {
        let regex = Regex::new(&format!("(*PYTHON){pattern}")).unwrap();
        let result = regexp_replace(&t.engine.bind(&StringArray::from(vec![row])), &regex, "<$1>");
        assert_eq!(result.unwrap().value(0), replaced, "{pattern}");
    }
}
