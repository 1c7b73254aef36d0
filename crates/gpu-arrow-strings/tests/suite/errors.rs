//! Bad patterns, types and settings, and results too large for their offsets.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BooleanArray, DictionaryArray, Int8Array, StringArray, new_null_array,
};
use arrow::datatypes::DataType;
use gpu_arrow_strings::*;

use crate::harness::calls;
use crate::harness::{assert_refused, builder};

fn engines() -> [Engine; 2] {
    [Backend::Cpu, Backend::Gpu].map(|backend| builder(backend).build().unwrap())
}

#[test]
fn a_bad_pattern_is_refused_with_its_cause() {
    for (pattern, cause) in [
        ("(?<=ab+)c", "a look-behind can take at most 1000 characters"),
        ("(?<!a{1001})b", "a look-behind can take at most 1000 characters"),
        (r"(a)(?<=\1)", "a look-behind can take at most 1000 characters"),
        (r"(a)\2", "a group that the pattern lacks"),
        ("(?<n>a)(?P=m)", "a group that the pattern lacks"),
        (r"(a\1)", "inside its own group"),
        (r"\101", "octal"),
        (r"[\0]", "octal"),
        (r"(a)\g<1>", r"\g{1}"),
        ("(?<1a>b)", "invalid capture group character"),
        ("(?<n>?:a)", "missing expression"),
        ("(?=?<n>a)", "missing expression"),
        ("(?:(?=ab)a{1000}){1000}", "size limit"),
        (&"(?=a)".repeat(10_001), "more than 10000 look-arounds"),
        ("(a)(?(1)b|c)", "conditional groups"),
        ("a(?#b)", "comment groups"),
        ("(?i>a)", "unrecognized flag"),
        ("(a", "unclosed group"),
        ("[b-a]", "invalid character class range"),
        (r"\p{Klingon}", "Unicode property not found"),
        (r"(?-u:\xFF)", "invalid UTF-8"),
        ("(a{1000}){1000}", "size limit"),
        (&"a".repeat((1 << 20) + 1), "the limit is 1048576"),
        (&r"\w".repeat(20_001), "20000 character classes"),
        (&("(".repeat(100_000) + &")".repeat(100_000)), "nested"),
    ] {
        for lenient in [false, true] {
            let options = RegexOptions::default().with_dollar_before_final_newline(lenient);
            assert_refused(Regex::with_options(pattern, &options), cause);
        }
    }
    assert_refused(Regex::with_options("a", &RegexOptions::default().with_flags("ig")), "'g'");
}

#[test]
fn a_syntax_error_shows_its_place_and_no_more() {
    let message = |pattern: &str| Regex::new(pattern).unwrap_err().to_string();
    assert!(message(r"é\Z[b-a]").contains("line 1, column 5:\n    é\\Z[b-a]\n        ^^^\n"));
    assert!(message("a\nb)").contains("line 2, column 2:\n    a b)\n       ^\n"));

    let filler = "é".repeat(10_000);
    let long_name = format!(r"\p{{{filler}}}");
    for (fault, column) in
        [(")", 1), (r"\q", 1), (r"[\p{Klingon}]", 2), ("(?<=a+b+)", 1), (&long_name, 1)]
    {
        let message = message(&format!("{filler}{fault}{filler}"));
        let lines: Vec<&str> = message.lines().collect();
        assert!(message.len() < 500, "{} bytes for column {column}", message.len());
        assert!(lines[0].ends_with(&format!("column {}:", 10_000 + column)), "{message}");
        let marked = lines[1].chars().nth(lines[2].find('^').unwrap());
        assert_eq!(marked, fault.chars().nth(column - 1), "{message}");
    }
}

#[test]
fn a_missing_group_and_a_huge_like_pattern_are_refused_even_with_no_rows() {
    let (no_rows, regex) = (StringArray::new_null(0), Regex::new("(?<n>a)").unwrap());
    for engine in engines() {
        let rows = engine.bind(&no_rows);
        assert_refused(regexp_extract(&rows, &regex, 2), "no group 2");
        assert_refused(regexp_extract(&rows, &regex, "m"), "no group named \"m\"");
        assert_refused(like(&rows, &"%".repeat((1 << 20) + 1)), "the limit is 1048576");
        assert_refused(ilike(&rows, &"_".repeat(100_000)), "size limit");
    }
}

#[test]
fn a_column_of_the_wrong_type_is_named() {
    use DataType::*;
    let strings: ArrayRef = Arc::new(StringArray::from(vec!["a"]));
    for engine in engines() {
        for (data_type, name) in [
            (Int32, "Int32"),
            (Boolean, "Boolean"),
            (Binary, "Binary"),
            (DataType::new_list(Int8, true), "Int8"),
            (Dictionary(Int8.into(), BinaryView.into()), "BinaryView"),
        ] {
            let (array, cause) = (new_null_array(&data_type, 3), format!("not {name}"));
            for call in calls::of_text() {
                assert_refused(calls::fetch(call, [&engine.bind(&array)]), &cause);
                assert_refused(calls::fetch(call, [&engine.bind(&vec![&strings, &array])]), &cause);
                assert_refused(
                    engine.upload(&array).and_then(|column| calls::fetch(call, [&column])),
                    &cause,
                );
            }
        }
        assert_refused(any(&engine.bind(&strings)), "not Utf8");
        assert_refused(all(&engine.upload(&strings).unwrap()), "not Utf8");
        assert_refused(true_count(&engine.bind(&Int8Array::from(vec![1]))), "not Int8");
    }
}

#[test]
fn columns_of_different_lengths_are_refused() {
    for engine in engines() {
        let [two, three] = [2, 3].map(|rows| BooleanArray::from(vec![true; rows]));
        let [two, three] = [two, three].map(|mask| engine.upload(&mask).unwrap());
        for combine in [and, or, filter] {
            assert_refused(combine(&two, &three), "2 rows and 3");
        }
    }
}

#[test]
fn a_bad_setting_is_named() {
    assert_refused(builder(Backend::Cpu).cpu_threads(0).build(), "cpu_threads is 0");
    assert_refused(builder(Backend::Gpu).copy_threads(1 << 20).build(), "copy_threads is 1048576");
    assert_refused("tpu".parse::<Backend>(), "\"tpu\"");
}

#[test]
fn a_gpu_refuses_a_result_past_32_bit_offsets_before_it_sends_any() {
    let [_, gpu] = engines();
    let rows = StringArray::from(vec!["a"; 5_000]);
    assert_refused(text::pad(&gpu.bind(&rows), 1 << 20), "LargeStringArray");
    assert_refused(text::concat((&gpu.bind(&rows), &*"b".repeat(1 << 20))), "LargeStringArray");
    assert_eq!(gpu.stats().downloaded_bytes, 0);
}

/// The first chunk, and the rows that a sample takes, make it look as if 2 GiB were to come.
#[test]
fn a_result_that_only_starts_large_is_made() {
    let [cpu, _] = engines();
    let is_long = |row: usize| row < 700 || row.is_multiple_of(12_800);
    let rows = (0..64 * 12_800).map(|row| if is_long(row) { "a" } else { "" });
    let (rows, long) = (StringArray::from_iter_values(rows), "b".repeat(140_000));
    let result = replace(&cpu.bind(&rows), "a", &long).unwrap();
    let expected = |row| if is_long(row) { long.as_str() } else { "" };
    assert!(result.iter().eq((0..64 * 12_800).map(|row| Some(expected(row)))));
}

#[test]
fn a_result_past_32_bit_offsets_points_to_large_strings() {
    let mebibyte = "b".repeat(1 << 20);
    // The result has 2^32 bytes, which a 32-bit sum takes for none.
    let rows = StringArray::from(vec!["a".repeat(1 << 12)]);
    let [cpu, gpu] = engines();
    assert_refused(replace(&cpu.bind(&rows), "a", &mebibyte), "LargeStringArray");
    assert_refused(replace(&gpu.bind(&rows), "a", &mebibyte), "LargeStringArray");
    assert_refused(replace(&gpu.upload(&rows).unwrap(), "a", &mebibyte), "LargeStringArray");
    assert_eq!(replace(&gpu.bind(&rows), "a", "").unwrap().value(0), "");

    let keys = Int8Array::from(vec![0; 1 << 11]);
    let dictionary = DictionaryArray::new(keys, Arc::new(StringArray::from(vec![mebibyte])));
    assert_refused(gpu.upload(&dictionary), "LargeStringArray");
    assert_refused(split(&cpu.bind(&dictionary), ","), "LargeStringArray");

    let keys = Int8Array::from(vec![0; 1 << 15]);
    let commas = DictionaryArray::new(keys, Arc::new(StringArray::from(vec![",".repeat(65_535)])));
    assert_refused(split(&cpu.bind(&commas), ","), "several batches");
}
