//! The manual's tables of functions are made from the catalogue. To write them again, run this test
//! with `GPU_ARROW_STRINGS_WRITE_DOCS=1`.

use std::collections::BTreeMap;
use std::{env, fs};

use gpu_arrow_strings::catalogue::{Parameter, ParameterKind};
use gpu_arrow_strings::{Function, OptionValue, list_functions};
use regex::{Captures, Regex};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/functions.md");
/// They would fill the tables, and the page explains them once.
const REGEX_OPTIONS: [&str; 3] = ["flags", "dollar_before_final_newline", "ascii"];

fn spelt(parameter: &Parameter) -> String {
    let name = parameter.name();
    match parameter.default() {
        Some(OptionValue::Text(text)) => format!("{name}={text:?}"),
        Some(OptionValue::Integer(number)) => format!("{name}={number}"),
        Some(OptionValue::Boolean(flag)) => format!("{name}={flag}"),
        _ if parameter.is_required() => name.into(),
        _ => format!("[{name}]"),
    }
}

fn function_row(function: &Function) -> String {
    let more = (*function.operands().end() == usize::MAX).then(|| "...".to_owned());
    let options = function.option_parameters().iter();
    let options = options.filter(|own| !REGEX_OPTIONS.contains(&own.name())).map(spelt);
    let parameters = function.operand_parameters().iter().map(spelt).chain(more).chain(options);
    let parameters = Vec::from_iter(parameters).join(", ");
    format!("| `{}({parameters})` | {} |\n", function.name(), function.help())
}

/// A row for each meaning of each option.
fn option_rows() -> String {
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for function in list_functions() {
        for option in function.option_parameters() {
            let kind = match option.kind() {
                ParameterKind::Choice(choices) => format!("`{}`", choices.join("`, `")),
                ParameterKind::Count => "an integer of 0 or more".into(),
                ParameterKind::Integer => "an integer".into(),
                ParameterKind::Number => "a number".into(),
                ParameterKind::Boolean => "a boolean".into(),
                ParameterKind::Character => "one character".into(),
                ParameterKind::Group => "an integer or text".into(),
                ParameterKind::Regex => "text or a `Regex`".into(),
                ParameterKind::Words => "a list of texts or a `StringSet`".into(),
                ParameterKind::Regexes => "a list of texts or a `RegexSet`".into(),
                ParameterKind::Texts | ParameterKind::JsonPaths => "a list of texts".into(),
                ParameterKind::Integers => "a list of integers of 0 or more".into(),
                ParameterKind::Tokenizer => "text or a `Tokenizer`".into(),
                _ => "text".into(),
            };
            let help = option.help().replace('\\', r"\\").replace('$', r"\$");
            let meaning = format!("{kind} | {help}");
            users.entry((option.name(), meaning)).or_default().push(function.name());
        }
    }
    let row = |((name, meaning), users): ((&str, String), Vec<&str>)| {
        let more = if users.len() > 3 { " and others" } else { "" };
        format!("| `{name}` | `{}`{more} | {meaning} |\n", users[..users.len().min(3)].join("`, `"))
    };
    users.into_iter().map(row).collect()
}

#[test]
fn the_tables_of_functions_are_those_of_the_catalogue() {
    let (page, mut listed) = (fs::read_to_string(PAGE).unwrap(), Vec::new());
    let table = Regex::new(r"(?s)(<!-- table: (.*?) -->\n).*?(<!-- end -->)").unwrap();
    let current = table.replace_all(&page, |found: &Captures| {
        let table = if &found[2] == "options" {
            format!("| Option | Of | Takes | Meaning |\n|---|---|---|---|\n{}", option_rows())
        } else {
            let functions = found[2].split_whitespace().map(|name| Function::named(name).unwrap());
            let functions = functions.inspect(|function| listed.push(function.name()));
            let rows = String::from_iter(functions.map(function_row)).replace('$', r"\$");
            format!("| Function | Meaning |\n|---|---|\n{rows}")
        };
        format!("{}\n{table}\n{}", &found[1], &found[3])
    });
    let mut all = Vec::from_iter(list_functions().iter().map(Function::name));
    all.sort_unstable();
    listed.sort_unstable();
    assert_eq!(listed, all, "each function must be named in one table's comment");
    if env::var_os("GPU_ARROW_STRINGS_WRITE_DOCS").is_some() {
        return fs::write(PAGE, &*current).unwrap();
    }
    assert!(current == page, "the tables are out of date: set GPU_ARROW_STRINGS_WRITE_DOCS=1");
}
