//! The fast paths, large automata, and asking which a pattern takes.

use gpu_arrow_strings::{CpuReason, Regex, RegexPath, RegexUse};
use test_kit::rows_of;

use crate::harness::Tester;
use crate::harness::calls::{self, Pattern};
use crate::harness::layout::Layout;
use crate::harness::settings::rng;
use crate::harness::text::{self, pick};

on_both_back_ends!(
    fast_paths_and_the_general_engine_agree,
    everyday_patterns,
    automata_of_hundreds_of_states,
    the_path_depends_on_the_function,
    a_pattern_too_large_for_any_table_goes_to_the_cpu,
);

fn fast_paths_and_the_general_engine_agree(t: &Tester) {
    let shapes = [
        ("", "", RegexPath::Contains),
        ("^", "", RegexPath::StartsWith),
        ("", "$", RegexPath::EndsWith),
        (r"\A(", r")\z", RegexPath::Equals),
        ("^", "$", RegexPath::Equals),
    ];
    t.repeat(4, |rng| {
        let literal = pick(rng, &["a", "aba", "é語", "ab\n", "a literal of over 16 bytes"]);
        let mut rows = text::short_rows(rng, &[literal, literal, "a", "\n"], 70, 2 * literal.len());
        rows.extend(rows_of([literal, &format!("{literal}\n"), &format!("{literal}\n\n")]));
        for (before, after, path) in shapes {
            let fast = format!("{before}{}{after}", literal.replace('\n', r"\n"));
            // No row holds the other branch, but it rules out the literal kernels.
            let general = format!("{fast}|[yz]q");
            for compile in [Pattern::new, Pattern::lenient] {
                for (pattern, path) in [(compile(&fast), path), (compile(&general), RegexPath::Dfa)]
                {
                    assert_eq!(pattern.ours.path(), path, "{pattern:?}");
                    t.check(rng, &rows, &calls::with_pattern(&pattern, "<$0>", None));
                }
            }
        }
    });
}

fn everyday_patterns(t: &Tester) {
    let patterns = [
        r"([\w.+-]+)@(\w+)\.\w+",
        r"\b(?:\d{1,3}\.){3}(\d{1,3})\b",
        r"(?<year>\d{4})-(\d\d)-(\d\d)",
        r"^https?://(?:www\.)?([^/]+)/.*$",
        "(?i)firefox|chrome|(straße)",
        "(.*)-(.*)",
        r"\p{Lu}\p{Ll}+",
    ];
    let words = "zoë@example.org 10.0.12.255 2024-02-29 https://www.example.org/ http:// Chrome \
                 STRAẞE Москва - / . 7";
    let words: Vec<&str> = words.split(' ').chain([" "; 4]).collect();
    let rows = text::short_rows(&mut rng(0), &words, 150, 90);
    for pattern in patterns.map(Pattern::new) {
        assert_eq!(pattern.ours.path(), RegexPath::Dfa, "{pattern:?}");
        t.check_in(Layout::PLAIN, &rows, &calls::with_pattern(&pattern, "$2 $1", None));
    }
}

fn automata_of_hundreds_of_states(t: &Tester) {
    let letters: Vec<String> = ('a'..='z').chain('а'..='я').map(String::from).collect();
    let letters: Vec<&str> = letters.iter().map(String::as_str).collect();
    t.repeat(1, |rng| {
        // The second table is too large for shared memory.
        for count in [40, 200] {
            let words: Vec<String> = (0..count).map(|_| text::text(rng, &letters, 9)).collect();
            let halves = words.iter().map(|word| &word[..word.floor_char_boundary(6)]);
            let pieces: Vec<&str> = words.iter().map(String::as_str).chain(halves).collect();
            let mut rows = text::short_rows(rng, &pieces, 200, 30);
            rows.push(Some(text::text(rng, &pieces, 3_000)));
            let pattern = Pattern::new(&format!("({})", words.join("|")));
            assert_eq!(pattern.ours.path(), RegexPath::Dfa);
            t.check(rng, &rows, &calls::with_pattern(&pattern, "<$1>", None));
        }
        for pattern in ["a([ab]{8})c", "(a{150}){2}", "c([ab]{7})a"].map(Pattern::new) {
            let rows = text::short_rows(rng, &["a", "b", "ab", "ba", "bb", "aa", "c"], 200, 60);
            let rows = [rows, rows_of([299, 300, 601].map(|n| "a".repeat(n)))].concat();
            assert_eq!(pattern.ours.path(), RegexPath::Dfa, "{pattern:?}");
            t.check(rng, &rows, &calls::with_pattern(&pattern, "<$1>", None));
        }
    });
}

fn the_path_depends_on_the_function(t: &Tester) {
    use RegexPath::*;
    use RegexUse::*;
    let functions = [IsMatch, MatchesStart, Count, Replace, Extract, Groups];
    let rows = rows_of(["abc", &"ab".repeat(30), "xabcx"]);
    for (pattern, paths) in [
        ("abc", [Contains, StartsWith, Contains, Contains, Dfa, Dfa]),
        ("^a(b)c$", [Equals, Equals, Dfa, Dfa, Dfa, Dfa]),
        ("x([ab]{25})a[ab]*", [Dfa, Dfa, Dfa, Backtrack, Backtrack, Backtrack]),
        (".{0,200}abc.{0,200}", [Dfa, Dfa, Backtrack, Backtrack, Backtrack, Backtrack]),
        ("x[ab]*a[ab]{30}", [Backtrack; 6]),
    ] {
        let pattern = Pattern::new(pattern);
        assert_eq!(functions.map(|function| pattern.ours.path_for(function)), paths, "{pattern:?}");
        t.check_in(Layout::PLAIN, &rows, &calls::with_pattern(&pattern, "<$0>", None));
    }
    assert_eq!(Regex::new(&"a".repeat(5_000)).unwrap().path(), Cpu);
}

fn a_pattern_too_large_for_any_table_goes_to_the_cpu(t: &Tester) {
    t.allow_cpu_share(1.0);
    let pattern = Pattern::new("x[ab]{70000}y");
    assert_eq!(pattern.ours.path_for(RegexUse::Count), RegexPath::Cpu);
    t.check_in(Layout::PLAIN, &rows_of(["xay", ""]), &[pattern.call("regexp_count")]);
    let reason = if t.on_gpu() { CpuReason::PatternTooLarge } else { CpuReason::Demanded };
    assert_eq!(Vec::from_iter(t.engine.stats().cpu_reasons.into_keys()), [reason]);
}
