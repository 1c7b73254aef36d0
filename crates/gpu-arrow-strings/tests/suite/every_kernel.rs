//! One test that reaches every kernel on little data, for runs under compute-sanitizer.

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;
use fastrand::Rng;
use gpu_arrow_strings::{Backend, list_functions};
use gpu_arrow_strings_kernels::kernels;
use simulated_driver::Card;
use test_kit::made_up::tokenizers;
use test_kit::{Call, Options, forms, rows_of};

use crate::harness::calls::{self, Pattern};
use crate::harness::case::Case;
use crate::harness::columns::{self, Style};
use crate::harness::layout::Layout;
use crate::harness::settings::{SETTINGS, rng};
use crate::harness::text::{self, ASCII, MIXED};
use crate::harness::{Tester, builder};
use crate::{
    backtracking, chains, crowds, exchange, expressions, fuzzy, hashes, json, names, ngrams,
    normal_forms, reduce, sets, tokens, undecided, views,
};

#[test]
fn every_kernel() {
    let simulated = (!SETTINGS.real_driver).then(Card::fresh);
    Tester::run(builder(Backend::Gpu).ordinal(simulated.as_ref().map_or(0, Card::ordinal)), |t| {
        // A few rows are meant to be undecided.
        t.allow_cpu_share(0.001);
        let rng = &mut rng(0);
        let mut rows = text::short_rows(rng, MIXED, 300, 40);
        rows.extend(rows_of([3_000, 17_000].map(|bytes| text::text(rng, MIXED, bytes))));
        t.check_catalogue(rng, &Layout::UNPACKED[0].build(&rows));
        for layout in Layout::UNPACKED {
            t.check_in(layout, &rows, &calls::of_every_result_kind());
            chains::check_filter(t, rng, layout, &rows);
        }
        t.check_in(Layout::PLAIN, &rows, &special_cases());

        for alphabet in [ASCII, &["é", "Ж", "a"]] {
            t.check_in(
                Layout::PLAIN,
                &text::short_rows(rng, alphabet, 100, 100),
                &calls::of_case(),
            );
        }
        // No null holds bytes here, which the kernels for runs require.
        let whole = rows_of([40, 0, 3_000].map(|bytes| text::text(rng, MIXED, bytes)));
        let word = Pattern::new(r"\w+");
        t.check_in(Layout::PLAIN, &whole, &calls::with_pattern(&word, "<>", None));
        t.check_in(Layout::PLAIN, &whole, &[word.call("regexp_extract_all")]);
        let tagged = rows_of(["", "<é> a <b>", "<open"].repeat(30));
        t.check_in(
            Layout::PLAIN,
            &tagged,
            &calls::with_pattern(&Pattern::new("<([^>]*)>"), "#", None),
        );
        names::check_branches(t, rng, 70);
        // More rows than one level of a scan takes.
        let many = text::short_rows(rng, MIXED, 4_200, 4);
        t.check_in(Layout::PLAIN, &many, &calls::of_every_result_kind());
        // Nearly all empty, since racecheck follows every step of a DFA through shared memory.
        let crowd = (0..crowds::size()).map(|row| if row % 1_499 == 0 { "ab xyz aab" } else { "" });
        t.check_in(Layout::PLAIN, &rows_of(crowd), &crowds::calls());
        let batches = many.chunks(1_001).map(|rows| Layout::ALL[1].build(rows));
        t.check_batches(&Vec::from_iter(batches), &many, &calls::of_every_result_kind());
        views::many_short_rows_are_packed_on_the_card(t);
        views::rows_out_of_order_are_packed_on_the_host(t);

        (0..4).for_each(|_| chains::check_logic(t, rng, 1_000));
        let values = [[Some(false), None].repeat(150), vec![Some(true)]].concat();
        for data_type in &reduce::TYPES {
            reduce::check(t, &reduce::column(rng, data_type, &values, true), &values);
        }

        for (layout, function) in Layout::UNPACKED.into_iter().cycle().zip(list_functions()) {
            for form in forms(function) {
                let style = Style { layout: Some(layout), has_extremes: false };
                Case::in_style(rng, style, function, form, 70).check(t);
            }
        }
        special_operands(t, rng, &rows);
        t.check_in(Layout::PLAIN, &rows, &hashes::calls());
        let marked = text::short_rows(rng, normal_forms::TRICKY, 40, 100);
        t.check_in(Layout::PLAIN, &marked, &normal_forms::calls());
        ngrams::check_sizes(t, rng, &[8, 0, 1_000, 4_200, 32]);
        (0..3).for_each(|_| expressions::check_a_select(t, rng, 70, 6));
        json::check_documents(t, rng, 40);
        fuzzy::check_pairs(t, rng, 12);
        fuzzy::check_closest(t, rng, 6, 70);
        tokens::check_style(t, rng, tokenizers::Style::Qwen2, 6);
        sets::check_some_words(t, rng, 600);
        sets::regexes_without_a_dfa(t);
        undecided::check_later_steps(t, rng, 4);
        exchange::check_every_sort(t, rng, 70);
    });
    if let Some(card) = simulated {
        let (reached, missed): (Vec<_>, Vec<_>) =
            kernels().iter().map(|kernel| kernel.name).partition(|name| card.has_launched(name));
        assert!(missed.is_empty() && !reached.is_empty(), "the sanitizers would miss {missed:?}");
    }
}

/// Operands that generated ones may miss.
fn special_operands(t: &Tester, rng: &mut Rng, long_rows: &[Option<String>]) {
    let check =
        |name, columns: &[&ArrayRef]| Case::on_columns(name, Options::default(), columns).check(t);
    let text = Layout::PLAIN.build(long_rows);
    check("eq", &[&text, &text]);
    check("to_title", &[&text]);
    check("to_title", &[&Layout::PLAIN.build(&rows_of(["ŉİ ΐ".repeat(300)]))]);
    let words = |_: &mut Rng, count| Layout::PLAIN.build(&rows_of(vec!["ab"; count]));
    let lists = columns::lists(rng, &[Some(3), None, Some(0)], words);
    Case::on_columns("list_join", Options::default().with("separator", ", "), &[&lists]).check(t);
    let by_sha1 = Options::default().with("n", 2).with("algorithm", "sha1");
    Case::on_columns("minhash", by_sha1, &[&lists]).check(t);
    for data_type in [DataType::Int16, DataType::Float32] {
        let numbers = |rng: &mut Rng, count| Style::default().numbers(rng, &data_type, count);
        let lists = columns::lists(rng, &[Some(3), None, Some(5_000), Some(0)], numbers);
        check("list_sum", &[&lists]);
        check("add", &[&lists, &lists]);
    }
}

/// Arguments that select other kernels, or other branches in them.
fn special_cases() -> Vec<Call> {
    let mut calls = vec![calls::search("like", "ab")];
    for (needle, name) in [("a", "find"), ("é", "rfind"), ("", "rfind")] {
        calls.push(calls::search(name, needle).with("start", 2).with("end", 2_500));
    }
    for needle in ["", "a", "aa", "a needle of more than thirty-two bytes"] {
        calls.extend(calls::with_needle(needle, "", Some(3)));
    }
    calls.extend(calls::with_needle("ab", "#", None));
    calls.extend(
        ["ab", "aa"]
            .map(|needle| calls::search("split", needle).with("from_end", true).with("max", 2)),
    );
    calls.push(Pattern::new("(?<n>a)b|(?<n>.)").replacing("$n"));
    let patterns = [
        Pattern::lenient("a$"),
        Pattern::new(r"\b\w\B"),
        Pattern::new("(?s)a(.*)b"),
        Pattern::new("[ab]{2}"),
        Pattern::new("a([abé ]{8})B"),
        Pattern::new("(?s)^(?:...)*a"),
        Pattern::new(r"(?<=(a|bé{1,2}))(?>(\w+) ?)(?!ab)(?=(..))"),
        Pattern::new("(.{0,200})😀B.{0,200}"),
        Pattern::new("(?s)^(?:...)*$"),
        Pattern::new(&backtracking::without_dfa(r"(a|ab)+(\w*) ")),
    ];
    calls.extend(patterns.iter().flat_map(|pattern| calls::with_pattern(pattern, "$0", Some(9))));
    calls
}
