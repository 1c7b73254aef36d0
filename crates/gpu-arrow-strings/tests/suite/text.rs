//! The functions of `text` on the rows that are hard for them, and what they refuse.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int32Array, StringArray, StructArray};
use arrow::compute::kernels::substring::substring_by_char;
use gpu_arrow_strings::expr::{Expr, col, lit};
use gpu_arrow_strings::{
    Backend, MatchOptions, Regex, regexp_replace_with_options, regexp_split_with_options,
    replace_with_options, split_with_options, text,
};
use test_kit::{Call, Operand, Options, Rows, Sort, Value, rows_of, values_of};

use crate::harness::calls;
use crate::harness::case::Case;
use crate::harness::layout::Layout;
use crate::harness::patterns::{AMBIGUOUS, LINES, UNICODE};
use crate::harness::settings::rng;
use crate::harness::text::{ASCII, MIXED, among_short_rows, pick, ragged_rows, short_rows};
use crate::harness::{Tester, assert_refused, assert_values, batch_of, builder};

on_both_back_ends!(
    rows_beside_the_kernels_edges,
    one_huge_row_among_short_ones,
    trim_knows_all_white_space_and_no_more,
    substring_agrees_with_arrow,
    split_part_counts_overlapping_separators_as_split_does,
    titles_and_capitals_on_every_kind_of_character,
    an_affix_is_taken_off_once,
    a_split_from_the_end_is_pythons,
    generated_patterns_are_extracted,
    concat_takes_many_operands,
    bad_options_and_operands_are_named,
);

fn options() -> Options {
    Options::default()
}

fn check(t: &Tester, name: &str, options: Options, column: &ArrayRef) {
    Case::on_columns(name, options, &[column]).check(t);
}

fn rows_beside_the_kernels_edges(t: &Tester) {
    t.repeat(8, |rng| {
        let alphabet = pick(rng, &[MIXED, ASCII, &[" ", " ", " ", "\u{3000}", "a"]]);
        let rows = ragged_rows(rng, alphabet);
        let column = Layout::random(rng).build(&rows);
        for function in rng.choose_multiple(calls::of_text(), 10).iter().map(|own| own.function()) {
            let call = Call::generate(rng, function, &[Sort::Text]);
            Case { call, operands: vec![Operand::Column(column.clone())] }.check(t);
        }
        let far = rng.i64(-3_000..3_000);
        check(
            t,
            "substring",
            options().with("start", far).with("length", rng.usize(..2_000)),
            &column,
        );
        check(t, "split_part", options().with("pattern", " ").with("index", far / 20), &column);
        let reversed = Layout::random(rng).build(&Rows::from_iter(rows.into_iter().rev()));
        Case::on_columns("concat", options(), &[&column, &reversed, &column]).check(t);
    });
}

fn one_huge_row_among_short_ones(t: &Tester) {
    t.repeat(1, |rng| {
        let (blank, body) =
            (" \u{2003}\n".repeat(9_000), crate::harness::text::text(rng, MIXED, 120_000));
        let rows = among_short_rows(rng, MIXED, vec![format!("{blank}{body}{blank}"), blank]);
        let column = Layout::random(rng).build(&rows);
        for (name, options) in [
            ("trim", options()),
            ("trim", options().with("characters", " \u{2003}\na")),
            ("substring", options().with("start", 70_000).with("length", 20_000)),
            ("substring", options().with("start", -70_000)),
            ("split_part", options().with("pattern", "ab").with("index", 900)),
            ("split_part", options().with("pattern", "  ").with("index", -700)),
            ("split_part", options().with("pattern", "").with("index", -40_000)),
            ("pad", options().with("width", 9_000).with("fill", "語")),
            ("to_title", options()),
            ("regexp_extract_all", options().with("pattern", "a(b)?").with("group", 1)),
        ] {
            check(t, name, options, &column);
        }
        Case::on_columns("concat", options(), &[&column, &column]).check(t);
        let few = Layout::random(rng).build(&short_rows(rng, MIXED, 3, 9));
        check(
            t,
            "pad",
            options().with("width", 100_000).with("side", "end").with("fill", "é"),
            &few,
        );
    });
}

/// The characters that `holds` is true of, where a neighbour differs, and those neighbours.
fn around_the_edges_of(holds: fn(char) -> bool) -> impl Iterator<Item = char> {
    let pairs = ('\0'..=char::MAX).zip('\u{1}'..=char::MAX);
    pairs.filter(move |(c, next)| holds(*c) != holds(*next)).flat_map(<[char; 2]>::from)
}

fn trim_knows_all_white_space_and_no_more(t: &Tester) {
    let blank_looking = ['\u{1C}', '\u{180E}', '\u{200B}', '\u{2060}', '\u{FEFF}', 'à', '…'];
    let spaces = ('\0'..='\u{3000}').filter(|c| c.is_whitespace());
    let all = spaces.chain(around_the_edges_of(char::is_whitespace)).chain(blank_looking);
    let rows = rows_of(all.flat_map(|c| [format!("{c} {c}x{c}"), format!("{c}{c}")]));
    let column = Layout::PLAIN.build(&rows);
    let many = String::from_iter(('\u{1}'..'\u{2100}').step_by(2));
    for side in ["both", "start", "end"] {
        check(t, "trim", options().with("side", side), &column);
        // The first set shares its bytes with other characters.
        for characters in ["\u{2000}\u{A0}\u{85}", &many] {
            check(t, "trim", options().with("side", side).with("characters", characters), &column);
        }
    }
}

fn substring_agrees_with_arrow(t: &Tester) {
    let rows: StringArray = short_rows(&mut rng(0), MIXED, 60, 16).into_iter().collect();
    for start in [-20, -5, -1, 0, 1, 4, 20] {
        for length in [None, Some(0), Some(1), Some(3), Some(30)] {
            let ours = text::substring(&t.engine.bind(&rows), start, length).unwrap();
            let arrows = substring_by_char(&rows, start, length.map(|length| length as u64));
            assert_values(&ours, &values_of(&arrows.unwrap()), &(start, length));
        }
    }
}

fn split_part_counts_overlapping_separators_as_split_does(t: &Tester) {
    t.repeat(6, |rng| {
        let long = "ab".repeat(20);
        let separator = pick(rng, &["aa", "aba", "aaa", "éé", &long]);
        let rows = short_rows(rng, &[separator, "a", "a", "b", "é"], 100, 4 * separator.len() + 8);
        let column = Layout::random(rng).build(&rows);
        for index in -3..3 {
            check(
                t,
                "split_part",
                options().with("pattern", separator).with("index", index),
                &column,
            );
        }
    });
}

fn titles_and_capitals_on_every_kind_of_character(t: &Tester) {
    let has_case = |c: &char| !c.to_uppercase().eq([*c]) || !c.to_lowercase().eq([*c]);
    let all = ('\0'..=char::MAX).filter(has_case).chain(around_the_edges_of(char::is_alphanumeric));
    // A row starts a word, even after one that ends in a letter.
    let mut rows = rows_of(all.map(|c| format!("{c}A a{c}b")));
    rows.extend(rows_of(["ΟΔΟΣ ΟΔΟΣ", "o'neil 3RD", "e\u{301}A"]));
    for name in ["to_title", "capitalize"] {
        check(t, name, options(), &Layout::PLAIN.build(&rows));
    }
    let rows = StringArray::from(vec!["ﬁN DE ΟΔΟΣ", "ǆEM", "Σ", "AΣ", " hello", "1A", ""]);
    let in_python = StringArray::from(vec!["Fin de οδος", "ǅem", "Σ", "Aς", " hello", "1a", ""]);
    assert_eq!(text::capitalize(&t.engine.bind(&rows)).unwrap(), in_python);
}

fn an_affix_is_taken_off_once(t: &Tester) {
    t.repeat(1, |rng| {
        for affix in ["", "a", "é", "aba", &"a needle of over thirty-two bytes".repeat(3)] {
            let near_miss = &affix[..affix.floor_char_boundary(affix.len().saturating_sub(1))];
            let rows = short_rows(rng, &[affix, affix, near_miss, "b"], 100, 3 * affix.len() + 1);
            let column = Layout::random(rng).build(&rows);
            for name in ["strip_prefix", "strip_suffix"] {
                check(t, name, options().with("pattern", affix), &column);
            }
        }
    });
}

fn a_split_from_the_end_is_pythons(t: &Tester) {
    // No kernel takes the empty separator with a `max`, which is an eighth of the calls.
    t.allow_cpu_share(0.13);
    t.repeat(1, |rng| {
        for separator in ["", " ", "aa", "aba", "éé", &"ab".repeat(20)] {
            let pieces = [separator, "a", "a", "b", "é"];
            let mut rows = short_rows(rng, &pieces, 60, 4 * separator.len() + 8);
            rows.push(Some(crate::harness::text::text(rng, &pieces, 20_000)));
            let call = calls::search("split", separator).with("from_end", true);
            t.check(
                rng,
                &rows,
                &[None, Some(0), Some(1), Some(700)].map(|max| call.clone().with_some("max", max)),
            );
        }
    });
    let (rows, from_end) =
        (StringArray::from(vec!["aaa", "baaaaa"]), MatchOptions::default().with_from_end(true));
    let rows = t.engine.bind(&rows);
    let in_python =
        [["a", ""], ["baaa", ""]].map(|pieces| Value::List(Value::texts(&rows_of(pieces))));
    assert_values(
        &split_with_options(&rows, "aa", &from_end.with_max(1)).unwrap(),
        &in_python,
        &"rsplit",
    );

    let regex = Regex::new("a").unwrap();
    assert_refused(replace_with_options(&rows, "a", "", &from_end), "from_end");
    assert_refused(regexp_replace_with_options(&rows, &regex, "", &from_end), "from_end");
    assert_refused(regexp_split_with_options(&rows, &regex, &from_end), "from_end");
}

fn generated_patterns_are_extracted(t: &Tester) {
    // Those whose automata blow up.
    t.allow_cpu_share(0.1);
    t.repeat(30, |rng| {
        let dialect = pick(rng, &[&AMBIGUOUS, &LINES, &UNICODE]);
        let pattern = options().with("pattern", format!("({})", dialect.pattern(rng)));
        let column = Layout::random(rng).build(&short_rows(rng, dialect.text, 40, 20));
        let group = rng.usize(..pattern.twin().unwrap().names().len());
        check(t, "regexp_extract_all", pattern.clone().with("group", group), &column);
        check(t, "regexp_extract_groups", pattern, &column);
    });
}

fn concat_takes_many_operands(t: &Tester) {
    let rows = short_rows(&mut rng(0), MIXED, 70, 9);
    let repeated = |times: usize, between: &str| {
        let row =
            |row: &Option<String>| row.as_ref().map(|row| vec![row.as_str(); times].join(between));
        Value::texts(&Rows::from_iter(rows.iter().map(row)))
    };
    for layout in Layout::UNPACKED {
        let array = layout.build(&rows);
        let (bound, uploaded) = (t.engine.bind(&array), t.upload(&array));
        assert_values(&text::concat(vec![&bound; 300]).unwrap(), &repeated(300, ""), &layout);
        let owned = String::from("|");
        let joined =
            text::concat((&uploaded, "|", &uploaded, &owned, &uploaded, lit("|"), &uploaded));
        assert_values(&joined.unwrap().download().unwrap(), &repeated(4, "|"), &layout);
        let joined = text::concat([col("s"), lit("é").into(), col("s")]).unwrap();
        let result = t.select().output("s", joined).run(&batch_of([("s", array)])).unwrap();
        assert_values(&result["s"], &repeated(2, "é"), &layout);
    }
    let too_wide = text::concat(vec![col("s"); 1_000_000]);
    let batch = batch_of([("s", Layout::PLAIN.build(&rows))]);
    assert_refused(
        too_wide.and_then(|wide: Expr| t.select().output("s", wide).run(&batch)),
        "10000",
    );
}

fn bad_options_and_operands_are_named(t: &Tester) {
    let column = Layout::PLAIN.build(&rows_of(["a", "b", "c"]));
    let pad = || options().with("width", 3);
    for (name, options, cause) in [
        ("trim", options().with("side", "left"), "\"left\""),
        ("pad", pad().with("side", "both"), "side"),
        ("pad", pad().with("fill", "ab"), "one character"),
        ("pad", pad().with("fill", ""), "one character"),
        ("pad", options().with("width", 1 << 30).with("fill", "😀"), "2 GiB for a padded row"),
        ("pad", options().with("width", i64::MAX).with("fill", "😀"), "width"),
        ("regexp_extract_all", options().with("pattern", "(a)").with("group", 2), "no group 2"),
        ("regexp_extract_groups", options().with("pattern", "a"), "group"),
        ("field", options().with("name", "n"), "not Utf8"),
    ] {
        Case::on_columns(name, options, &[&column]).assert_refused(t, cause);
    }
    let large = Layout::ALL[2].build(&rows_of(["a"]));
    assert_refused(text::pad(&t.engine.bind(&large), usize::MAX), "width");

    let groups = text::regexp_extract_groups(
        &t.engine.bind(&column),
        &Regex::new("(?<first>.)(.)?").unwrap(),
    );
    let groups = groups.unwrap().slice(0, 3);
    assert_refused(text::field(&t.engine.bind(&groups), "second"), "\"second\"");
    assert_eq!(
        text::field(&t.engine.bind(&groups), "first").unwrap().as_string::<i32>().value(2),
        "c"
    );

    let numbers = Operand::Constant(Arc::new(Int32Array::from(vec![1])));
    Case::new("concat", options(), [Operand::Column(column.clone()), numbers])
        .assert_refused(t, "not Int32");
    let shorter = column.slice(0, 2);
    assert_refused(text::concat((&t.engine.bind(&column), &shorter)), "3 rows and 2");
    assert_refused(text::concat((&t.upload(&column), &t.upload(&shorter))), "3 rows and 2");
    assert_refused(text::concat((&t.upload(&column), &column)), "do not mix");
    assert_refused(text::concat((&column, col("s"))), "do not mix");
}

#[test]
fn the_cpu_takes_a_field_of_many_rows_without_a_copy() {
    let engine = builder(Backend::Cpu).cpu_threads(4).build().unwrap();
    let numbers: ArrayRef = Arc::new(Int32Array::from_iter_values(0..4_000_000));
    let structs = StructArray::from(batch_of([("n", numbers.clone())]));
    let field = text::field(&engine.bind(&structs), "n").unwrap();
    assert!(field.to_data().ptr_eq(&numbers.to_data()));
}
