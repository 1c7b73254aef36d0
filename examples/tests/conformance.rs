//! `conformance`, from its command line to its report.

use std::fs;

use anyhow::Result;
use clap::Parser;
use examples::conformance::Suite;
use tempfile::NamedTempFile;

const RIGHT: &str = r#"{"id":"a","why":"w","function":"to_upper","options":{},"input":["x","ß",null],"slice":[1,2],"expected":["SS",null]}
{"id":"b","why":"w","function":"all","options":{"min_count":2},"input":["NaN",null],"type":"float64","expected":null}
{"id":"c","why":"w","function":"regexp_count","options":{"pattern":"("},"input":[],"error":true}
"#;

fn run(backend: &str, cases: &str) -> Result<(bool, String)> {
    let (file, mut out) = (NamedTempFile::new()?, Vec::new());
    fs::write(&file, cases)?;
    let arguments = ["conformance", "--backend", backend, file.path().to_str().unwrap()];
    let passed = Suite::try_parse_from(arguments)?.run(&mut out)?;
    Ok((passed, String::from_utf8(out)?))
}

#[test]
fn right_answers_pass_and_none_counts_for_the_device_on_the_cpu() {
    let (passed, report) = run("cpu", RIGHT).unwrap();
    assert!(passed && report.ends_with("\npassed 3 of 3, 0 wholly on the device\n"), "{report}");
}

#[test]
fn each_kind_of_wrong_answer_fails_and_is_printed() {
    for (from, to, line) in [
        (r#"["SS",null]"#, r#"["SS",""]"#, r#"FAILED a (w): row 1 is null, expected """#),
        (r#"["SS",null]"#, r#"["SS"]"#, "FAILED a (w): 2 rows, expected 1"),
        (r#""expected":null"#, r#""expected":true"#, "FAILED b (w): row 0 is null, expected true"),
        (r#""(""#, r#""a""#, "FAILED c (w): the call succeeded"),
        ("regexp_count", "regexp_tally", "unknown function"),
    ] {
        let (passed, report) = run("cpu", &RIGHT.replace(from, to)).unwrap();
        assert!(!passed && report.contains(line) && report.contains("passed 2 of 3"), "{report}");
    }
}

#[test]
fn malformed_and_empty_files_are_errors() {
    for (from, to, cause) in [
        (RIGHT, "\n", "holds no cases"),
        ("true}", "true", "line 3 is not a case"),
        (r#","expected":null"#, "", "line 2 is not a case: it needs either"),
        ("[1,2]", "[2,2]", "the slice ends after row 3"),
        ("slice", "slices", "unknown field"),
        ("float64", "int32", r#"the input "NaN" is not an int32"#),
    ] {
        let message = format!("{:#}", run("cpu", &RIGHT.replace(from, to)).unwrap_err());
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_case_with_an_unknown_function_or_an_odd_option_fails_alone() {
    for (from, to, line) in [
        (r#""to_upper","options":{}"#, r#""shout","options":{"at":["a"]}"#, "unknown function"),
        (r#""(""#, "{}", "FAILED c (w): the option"),
    ] {
        let (passed, report) = run("cpu", &RIGHT.replace(from, to)).unwrap();
        assert!(!passed && report.contains(line) && report.contains("passed 2 of 3"), "{report}");
    }
}

#[test]
fn floats_timestamps_and_structs_are_compared_exactly() {
    const CASES: &str = r#"{"id":"f","function":"parse_float","input":["-0","5.673722517387354e24","-inf","nan"],"expected":[-0.0,5.673722517387354e24,"-inf","NaN"]}
{"id":"t","function":"parse_timestamp","options":{"format":"%Y-%m-%d"},"input":["1970-01-02"],"expected":[86400000000]}
{"id":"s","function":"regexp_extract_groups","options":{"pattern":"(?<k>a)(b)?"},"input":["a","x"],"expected":[{"k":"a","2":null},null]}"#;
    let (passed, report) = run("cpu", CASES).unwrap();
    assert!(passed, "{report}");
    for (from, to) in
        [("[-0.0", "[0.0"), ("354e24,", "355e24,"), ("00]", "01]"), (r#""2""#, r#""1""#)]
    {
        assert!(run("cpu", &CASES.replace(from, to)).unwrap().1.contains("passed 2 of 3"), "{to}");
    }
}
