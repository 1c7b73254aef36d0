//! The call and the columns on which `programs functions` and criterion time each function.

use std::sync::Arc;

use anyhow::Result;
use arrow::array::{ArrayRef, Int32Array};
use gpu_arrow_strings::list_functions;
use test_kit::{Call, Sort, forms, made_up};

use crate::workloads::columns;

/// A core's share of a column is this part of the one that `compare` gets: 2 to 16 MB.
const SHARES: usize = 32;
const MULTILINGUAL_ROWS: usize = (2 << 20) / SHARES;

/// A call, and what it runs on.
pub struct Case {
    /// The function's name, and perhaps a `/` and what sets this case apart.
    pub name: String,
    /// With its options.
    pub call: Call,
    /// The names of its operands.
    pub columns: Vec<&'static str>,
}

/// The cases below, and for any other function its usual call on the usual columns.
pub fn all() -> Vec<Case> {
    let mut cases = chosen();
    for function in list_functions() {
        if cases.iter().all(|case| case.name != function.name()) {
            let sorts = &forms(function)[0].sorts;
            let columns = Vec::from_iter(sorts.iter().enumerate().map(usual_column));
            cases.push(case(Call::usual(function, sorts), &columns));
        }
    }
    cases.sort_by(|a, b| a.name.cmp(&b.name));
    cases
}

fn usual_column((place, sort): (usize, &Sort)) -> &'static str {
    match sort {
        Sort::Text => ["logs", "multilingual"][place % 2],
        Sort::Number | Sort::Integer => ["integers-nulls", "integers-2"][place % 2],
        Sort::Flag => "number-mask",
        Sort::Time => "times",
        Sort::Struct => "log-structs",
        Sort::List(Sort::Number) => "words-widths",
        Sort::List(Sort::Flag) => "words-long",
        Sort::List(_) => "words",
    }
}

fn case(call: Call, columns: &[&'static str]) -> Case {
    Case { name: call.name().into(), call, columns: columns.into() }
}

fn chosen() -> Vec<Case> {
    let request = r"(?<method>GET|POST|PUT) (?<path>\S+) status=(?<status>\d+)";
    let words = Vec::from_iter((0..1_000).map(|number| format!("/{number} status")));
    let rules = (0..50).map(|node| format!(r"node-{node} (GET|PUT) /api/(\w+)"));
    let rules = Vec::from_iter(rules.chain([r"^(\w+) (\d+)".into()]));
    let of_words = |name| Call::of(name).with("patterns", &words[..]);
    let of_rules = |name| Call::of(name).with("patterns", &rules[..]);
    let on_logs = [
        search("contains", "status=500"),
        search("starts_with", "ERROR"),
        search("ends_with", "timeout"),
        search("like", "%POST%status=404%"),
        search("ilike", "%refused%"),
        search("find", "user="),
        search("rfind", "user="),
        search("count", "the"),
        search("replace", "status=").with("replacement", "#"),
        search("split", " "),
        search("split_part", " ").with("index", 4),
        search("regexp_is_match", r"[\w.]+@[\w.]+\.[a-z]{2,}"),
        search("regexp_matches_start", r"^(?:WARN|ERROR) \d\d:"),
        search("regexp_count", r"\d+"),
        replace(r"\d+", "#"),
        search("regexp_split", "[ /=]+"),
        extract(r"user=(\w+)"),
        search("regexp_captures", request),
        search("regexp_extract_all", r"\d+"),
        search("regexp_extract_groups", request),
        of_words("is_in"),
        of_words("contains_any"),
        of_words("count_any"),
        of_words("replace_many").with("replacements", ["#"]),
        of_rules("regexp_first_match"),
        of_rules("regexp_which_match"),
        of_rules("regexp_first_captures"),
    ];
    let on_multilingual = [
        Call::of("substring").with("start", 5).with("length", 20),
        Call::of("pad").with("width", 60),
    ];
    let plain = ["to_upper", "to_lower", "swap_case", "to_title", "char_length", "trim"];
    let on_multilingual = on_multilingual.into_iter().chain(plain.map(Call::of));
    let apart = |name, what, columns| Case {
        name: format!("{name}/{what}"),
        ..case(Call::of(name), columns)
    };
    let others = [
        apart("to_upper", "ascii", &["logs"]),
        apart("to_lower", "ascii", &["logs"]),
        case(Call::of("lt"), &["integers-nulls", "integers-2"]),
        apart("lt", "text", &["logs", "multilingual"]),
        case(Call::of("modulo"), &["integers", "ones"]),
        case(Call::of("and_kleene"), &["mask", "mask-2"]),
        case(Call::of("or_kleene"), &["mask", "mask-2"]),
        case(Call::of("field").with("name", "tail"), &["log-structs"]),
        case(Call::of("list_element").with("index", 3), &["words"]),
        case(Call::of("parse_int"), &["integer-text"]),
        case(Call::of("parse_float"), &["decimal-text"]),
        case(Call::of("parse_timestamp").with("format", "%Y-%m-%d %H:%M:%S %z"), &["time-text"]),
        // Neither is decided before the last row.
        case(Call::of("any"), &["int32-zeros"]),
        case(Call::of("all"), &["ones"]),
    ];
    let on_logs = on_logs.into_iter().map(|call| case(call, &["logs"]));
    on_logs.chain(on_multilingual.map(|call| case(call, &["multilingual"]))).chain(others).collect()
}

/// One core's share of the column, and so many times less for a trial run.
pub fn share(name: &str, shrink: usize) -> Result<ArrayRef> {
    Ok(match name {
        "multilingual" => Arc::new(made_up::multilingual(MULTILINGUAL_ROWS.div_ceil(shrink), 64)),
        "ones" => Arc::new(Int32Array::from_value(1, share("integers", shrink)?.len())),
        _ => columns::generate(name, None, SHARES * shrink)?,
    })
}

/// A call with the option `pattern`.
pub fn search(function: &str, pattern: &str) -> Call {
    Call::of(function).with("pattern", pattern)
}

/// `regexp_extract` of the first group.
pub fn extract(pattern: &str) -> Call {
    search("regexp_extract", pattern).with("group", 1)
}

/// `regexp_replace`.
pub fn replace(pattern: &str, replacement: &str) -> Call {
    search("regexp_replace", pattern).with("replacement", replacement)
}
