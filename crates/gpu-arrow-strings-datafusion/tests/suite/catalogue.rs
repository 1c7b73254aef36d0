//! Every function of the library's catalogue in SQL, against a direct call of the library.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::LazyLock;

use datafusion::arrow::array::{Array, ArrayRef};
use datafusion::arrow::compute::{cast, concat};
use datafusion::arrow::datatypes::DataType;
use datafusion::arrow::util::display::{ArrayFormatter, FormatOptions};
use datafusion::prelude::{SessionConfig, SessionContext};
use gpu_arrow_strings::catalogue::{FunctionKind, Parameter, ParameterKind as Kind};
use gpu_arrow_strings::{Backend, Engine, Function, FunctionOptions, OptionValue, list_functions};
use gpu_arrow_strings_datafusion::Offload;

use crate::support::{Pair, batch, gpu, layouts, list_literal, moved, plan, run, slices, urls};

const ROWS: [Option<&str>; 6] =
    [Some("Maß é1, aé22 a"), Some("2024"), None, Some("a"), Some(""), Some(" -7 ")];

/// It knows every byte, and merges two.
static TOKENIZER_FILE: LazyLock<String> = LazyLock::new(|| {
    let bytes = ('!'..='~').chain('¡'..='¬').chain('®'..='\u{143}').map(String::from);
    let ids = bytes.chain(["Ġa".into()]).zip(0..).map(|(token, id)| format!("{token:?}: {id}"));
    let json = format!(
        r#"{{"version": "1.0", "pre_tokenizer": {{"type": "ByteLevel", "add_prefix_space": false}},
            "model": {{"type": "BPE", "vocab": {{{}}}, "merges": ["Ġ a"]}}}}"#,
        Vec::from_iter(ids).join(", ")
    );
    let path = format!("{}/tokenizer.json", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, json).unwrap();
    path
});

/// Operands to try for a parameter, in turn.
fn operands(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Strings => &["s"],
        Kind::Numbers => &["gpu_find(s, 'é')"],
        Kind::Booleans => &["gpu_contains(s, 'a')"],
        Kind::Lists => &["gpu_split(s, ' ')", "gpu_contains(gpu_split(s, ' '), 'a')"],
        Kind::Structs => &["gpu_regexp_extract_groups(s, '(?P<a>[0-9])')"],
        Kind::Values => &["s", "gpu_count(s, 'é')", "gpu_parse_timestamp(s, '%Y')"],
        other => panic!("no sample operand is of the kind {other:?}"),
    }
}

/// Values to try for an option, in turn.
fn values(kind: Kind) -> Vec<OptionValue> {
    match kind {
        Kind::Text => vec!["%Y".into(), "a".into(), "i".into()],
        Kind::Character => vec!["é".into()],
        Kind::Integer => vec![(-2).into()],
        Kind::Count => vec![5.into(), 1.into()],
        Kind::Group => vec![1.into(), "a".into()],
        Kind::Boolean => vec![true.into(), false.into()],
        Kind::Choice(choices) => choices.iter().map(|choice| (*choice).into()).collect(),
        Kind::Regex => vec![r"(?P<a>[aé])\d?".into()],
        Kind::Words | Kind::Regexes => vec![["a", "é2"].into()],
        Kind::Texts => vec![["<", ">"].into()],
        Kind::Number => vec![0.5.into(), 3.into()],
        Kind::JsonPath => vec!["$".into()],
        Kind::JsonPaths => vec![[r#"$["a\", $b"]"#, "$"].into()],
        Kind::Tokenizer => vec![(&*TOKENIZER_FILE).into()],
        Kind::Integers => vec![OptionValue::Integers(vec![3, 1 << 62])],
        other => panic!("no sample option is of the kind {other:?}"),
    }
}

fn literal(session: &SessionContext, value: &OptionValue) -> String {
    match value {
        OptionValue::Text(text) => format!("'{text}'"),
        OptionValue::Integer(number) => number.to_string(),
        OptionValue::Float(number) => number.to_string(),
        OptionValue::Boolean(flag) => flag.to_string(),
        OptionValue::Texts(texts) => list_literal(session, texts),
        OptionValue::Integers(numbers) => {
            let texts = Vec::from_iter(numbers.iter().map(u64::to_string));
            format!("gpu_parse_int({})", list_literal(session, &texts))
        }
        other => panic!("SQL has no literal for {other:?}"),
    }
}

fn combinations<T: Clone>(choices: impl Iterator<Item = Vec<T>>) -> Vec<Vec<T>> {
    choices.fold(vec![Vec::new()], |starts, last| {
        let extend = |start: Vec<T>| {
            last.iter().map(move |own| [&start[..], std::slice::from_ref(own)].concat())
        };
        starts.into_iter().flat_map(extend).collect()
    })
}

async fn column(session: &SessionContext, sql: &str) -> ArrayRef {
    let table = session.sql(&format!("SELECT {sql} FROM t")).await.unwrap();
    let batches = table.collect().await.unwrap();
    let column = concat(&Vec::from_iter(batches.iter().map(|own| own.column(0).as_ref()))).unwrap();
    match column.data_type() {
        DataType::Dictionary(_, values) => cast(&column, values).unwrap(),
        _ => column,
    }
}

/// A table, and the values of the sample operands that have been asked for.
struct Samples {
    pair: Pair,
    columns: HashMap<&'static str, ArrayRef>,
}

/// Each sample call with these options that the library answers, in SQL, and that answer.
async fn calls(
    Samples { pair, columns: known }: &mut Samples,
    function: &Function,
    options: &[Parameter],
    by_name: bool,
) -> Vec<(String, ArrayRef)> {
    let session = &pair.stock;
    let engine = Engine::builder().backend(Backend::Cpu).cpu_threads(1).build().unwrap();
    let mut calls = Vec::new();
    for operands in
        combinations(function.operand_parameters().iter().map(|own| operands(own.kind()).to_vec()))
    {
        for operand in &operands {
            if let Entry::Vacant(place) = known.entry(operand) {
                place.insert(column(session, operand).await);
            }
        }
        let columns = Vec::from_iter(operands.iter().map(|operand| known[operand].as_ref()));
        for values in combinations(options.iter().map(|option| values(option.kind()))) {
            let (mut given, mut arguments) = (FunctionOptions::default(), Vec::new());
            for (option, value) in options.iter().zip(values) {
                let name = if by_name { format!("{} => ", option.name()) } else { String::new() };
                let literal = match (option.kind(), &value) {
                    (Kind::JsonPaths, OptionValue::Texts(paths)) => {
                        format!("'{}'", paths.join(", "))
                    }
                    _ => literal(session, &value),
                };
                arguments.push(format!(", {name}{literal}"));
                given = given.with(option.name(), value);
            }
            if by_name {
                arguments.reverse();
            }
            if let Ok(answer) = engine.call_function(function.name(), &columns, &given) {
                let (name, operands) = (function.name(), operands.join(", "));
                calls.push((format!("gpu_{name}({operands}{})", arguments.concat()), answer));
            }
        }
    }
    assert!(!calls.is_empty(), "{} takes none of the samples", function.name());
    calls
}

/// With and without the rule, in which case the GPU must answer.
async fn check(pair: &Pair, function: &Function, calls: &[(String, ArrayRef)]) {
    let outputs = calls.iter().enumerate().map(|(at, (call, _))| format!("{call} AS c{at}"));
    let sql = format!("SELECT {} FROM t", Vec::from_iter(outputs).join(", "));
    let answer = pair.agree_on_gpu(&sql).await;
    for (at, (call, expected)) in calls.iter().enumerate() {
        let format = FormatOptions::new().with_null("NULL");
        let cells = ArrayFormatter::try_new(expected, &format).unwrap();
        let cells = Vec::from_iter((0..expected.len()).map(|row| cells.value(row).to_string()));
        assert_eq!(Vec::from_iter(answer.rows.iter().map(|row| row[at].clone())), cells, "{call}");
        assert_eq!(answer.schema.field(at).data_type(), expected.data_type(), "{call}");
    }
    let is_moved = moved(&answer.plan).concat().contains(&format!("gpu_{}(", function.name()));
    assert_eq!(is_moved, function.kind() != FunctionKind::Reduction, "{sql}");
}

fn required(function: &Function) -> Vec<Parameter> {
    function.option_parameters().iter().copied().filter(Parameter::is_required).collect()
}

fn samples(layout: &DataType) -> Samples {
    let pair = Pair::new(gpu(Offload::Always), 1).with_table(slices(&batch(&ROWS, layout), 4));
    // It would make a column of a repeated operand, and only columns of text are uploaded.
    assert!(pair.with_rule.remove_optimizer_rule("common_sub_expression_eliminate"));
    Samples { pair, columns: HashMap::new() }
}

#[tokio::test]
async fn every_function_takes_every_layout() {
    for layout in layouts() {
        let mut samples = samples(&layout);
        for function in list_functions() {
            let calls = calls(&mut samples, function, &required(function), false).await;
            check(&samples.pair, function, &calls).await;
        }
    }
}

#[tokio::test]
async fn every_option_is_taken_by_position_and_by_name() {
    let mut samples = samples(&DataType::Utf8);
    for function in list_functions().iter().filter(|own| !own.options().is_empty()) {
        for by_name in [false, true] {
            let calls = calls(&mut samples, function, function.option_parameters(), by_name).await;
            check(&samples.pair, function, &calls).await;
        }
    }
}

#[tokio::test]
async fn every_function_takes_a_null_for_each_argument() {
    let pair = samples(&DataType::Utf8).pair;
    for function in list_functions() {
        let operands = function.operand_parameters().iter().map(|own| own.kind());
        if operands.clone().any(|kind| kind == Kind::Structs) {
            // A null has no fields to give the result a type.
            continue;
        }
        let options = required(function).into_iter().map(|_| "NULL");
        let arguments = Vec::from_iter(operands.map(|_| "NULL").chain(options)).join(", ");
        let answer =
            pair.agree(&format!("SELECT gpu_{}({arguments}) FROM t", function.name())).await;
        if !required(function).is_empty() {
            assert_eq!(answer.rows.concat(), ["NULL"; ROWS.len()], "{}", function.name());
        }
    }
}

#[tokio::test]
async fn a_function_repays_a_trip_if_the_catalogue_says_that_it_is_costly() {
    let mut samples = samples(&DataType::Utf8);
    let table = slices(&batch(&urls(4 * 8192), &DataType::Utf8), 8192);
    let large = Pair::new(gpu(Offload::WhenFaster), 1).with_table(table);
    for function in
        list_functions().iter().filter(|own| own.operand_parameters()[0].kind() == Kind::Strings)
    {
        let (call, _) = &calls(&mut samples, function, &required(function), false).await[0];
        let plan = plan(&large.with_rule, &format!("SELECT {call} FROM t")).await.unwrap();
        assert_eq!(!moved(&plan).is_empty(), function.cost() >= 4, "{call}");
    }
}

#[tokio::test]
async fn the_information_schema_lists_every_function() {
    let pair =
        Pair::with_config(gpu(Offload::Always), SessionConfig::new().with_information_schema(true));
    let sql = r"SELECT DISTINCT syntax_example, description FROM information_schema.routines
                WHERE routine_name LIKE 'gpu\_%'";
    let rows = run(&pair.with_rule, sql).await.unwrap().rows;
    for function in list_functions() {
        let start = format!("gpu_{}(", function.name());
        let row = rows.iter().find(|row| row[0].starts_with(&start)).expect(&start);
        assert_eq!(row[1], function.help());
    }
}
