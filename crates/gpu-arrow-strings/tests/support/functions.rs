//! Every function of the catalogue: its operands, options, result type, reference and typed call.
//!
//! A new function needs one entry here. The generated tests then try it typed and by name, on host
//! columns, uploaded ones, lists and expressions, in every layout.

use std::cmp::Ordering;
use std::sync::LazyLock;

use arrow::array::{ArrayRef, ListArray, StructArray};
use arrow::datatypes::{DataType, Field, TimeUnit};
use gpu_arrow_strings::text::{PadOptions, Side, TrimOptions};
use gpu_arrow_strings::{list, ops, text};

use super::entry::Sort::{Flag, List, Number, Struct, Text, Time};
use super::entry::{Answer, Entry, Gives, Signatures, Way};
use super::options::Choices::{self, Booleans, Integers, Texts};
use super::options::{Parameter, optional, required};
use super::reference::lower_but;
use super::typed::Typed;
use super::{Call, Operand, Options, RegexCall, Value, times};

pub static FUNCTIONS: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    [searches(), text_functions(), operations(), list_functions(), super::sets::entries()]
        .into_iter()
        .flatten()
        .collect()
});

pub fn entry(name: &str) -> &'static Entry {
    let found = FUNCTIONS.iter().find(|entry| entry.name == name);
    found.unwrap_or_else(|| panic!("{name} has no reference in tests/support/functions.rs"))
}

const SIZES: Choices = Integers(&[0, 1, 1, 2, 5, 13, 1 << 31, 1 << 32, i64::MAX]);
const INDEXES: Choices = Integers(&[0, 0, 1, 2, 5, -1, -1, -2, -7, 1 << 32, i64::MAX, i64::MIN]);
const NEEDLE: Parameter = required("pattern", Texts(&["a", "ab", "aa", "é", " ", ""]));
const WILDCARDS: Parameter = required("pattern", Texts(&["%a_b%", "A%", "%É", "_", "%"]));
const REGEX: Parameter = required(
    "pattern",
    Texts(&["(a)", "(A|b)$", "^(?<n>.)", "(a_)?", "(?<n>a+)(b|é)?", r"\b(\w+)"]),
);
pub const FLAGS: Parameter = optional("flags", Texts(&["", "i", "s", "mi"]));
pub const DOLLAR: Parameter = optional("dollar_before_final_newline", Booleans);
pub const ASCII: Parameter = optional("ascii", Booleans);
const REPLACEMENT: Parameter = required("replacement", Texts(&["", "é", "<$1>"]));
const MAX: Parameter = optional("max", SIZES);

pub const TEXT: Signatures = &[&[Text]];

/// Options that are written in place.
macro_rules! options {
    ($($parameter:expr),* $(,)?) => { const { &[$($parameter),*] } };
}

fn searches() -> Vec<Entry> {
    fn call(
        name: &'static str,
        options: &'static [Parameter],
        call: fn(&Options) -> Call,
    ) -> Entry {
        Entry { name, signatures: TEXT, options, way: Way::Call(call) }
    }
    fn find(o: &Options, last: bool) -> Call {
        let (start, end) = (o.size("start").unwrap_or(0), o.size("end"));
        Call::Find { needle: o.string("pattern"), last, start, end }
    }
    fn regex(o: &Options, call: RegexCall) -> Call {
        Call::Regex(o.regex().clone(), call)
    }
    let window = options![NEEDLE, optional("start", SIZES), optional("end", SIZES)];
    let reduction = |name, decisive| Entry {
        name,
        signatures: &[&[Flag], &[Number]],
        options: options![optional("skip_nulls", Booleans), optional("min_count", SIZES)],
        way: Way::Reduction { decisive },
    };
    vec![
        call("to_upper", &[], |_| Call::ToUpper),
        call("to_lower", &[], |_| Call::ToLower),
        call("swap_case", &[], |_| Call::SwapCase),
        call("char_length", &[], |_| Call::CharLength),
        call("find", window, |o| find(o, false)),
        call("rfind", window, |o| find(o, true)),
        call("contains", &[NEEDLE], |o| Call::Contains(o.string("pattern"))),
        call("starts_with", &[NEEDLE], |o| Call::StartsWith(o.string("pattern"))),
        call("ends_with", &[NEEDLE], |o| Call::EndsWith(o.string("pattern"))),
        call("count", &[NEEDLE], |o| Call::Count(o.string("pattern"))),
        call("like", &[WILDCARDS], |o| Call::Like(o.string("pattern"))),
        call("ilike", &[WILDCARDS], |o| Call::Ilike(o.string("pattern"))),
        call("replace", &[NEEDLE, REPLACEMENT, MAX], |o| Call::Replace {
            needle: o.string("pattern"),
            with: o.string("replacement"),
            max: o.size("max"),
        }),
        call("split", &[NEEDLE, MAX], |o| Call::Split {
            needle: o.string("pattern"),
            max: o.size("max"),
        }),
        call("regexp_is_match", &[REGEX, FLAGS, DOLLAR, ASCII], |o| regex(o, RegexCall::IsMatch)),
        call("regexp_matches_start", &[REGEX, FLAGS, DOLLAR, ASCII], |o| {
            regex(o, RegexCall::MatchesStart)
        }),
        call("regexp_count", &[REGEX, FLAGS, DOLLAR, ASCII], |o| regex(o, RegexCall::Count)),
        call("regexp_replace", &[REGEX, REPLACEMENT, MAX, FLAGS, DOLLAR, ASCII], |o| {
            regex(o, RegexCall::Replace { template: o.string("replacement"), max: o.size("max") })
        }),
        call(
            "regexp_extract",
            options![REGEX, required("group", Integers(&[0, 1])), FLAGS, DOLLAR, ASCII],
            |o| regex(o, RegexCall::Extract(o.size("group").unwrap())),
        ),
        call("regexp_captures", &[REGEX, FLAGS, DOLLAR, ASCII], |o| regex(o, RegexCall::Captures)),
        call("regexp_split", &[REGEX, MAX, FLAGS, DOLLAR, ASCII], |o| {
            regex(o, RegexCall::Split { max: o.size("max") })
        }),
        reduction("any", true),
        reduction("all", false),
    ]
}

/// A function that gives null wherever an operand is null.
pub fn function(
    name: &'static str,
    signatures: Signatures,
    options: &'static [Parameter],
    gives: Gives,
    answer: Answer,
    typed: Typed,
) -> Entry {
    Entry { name, signatures, options, way: Way::Rows { sees_nulls: false, gives, answer, typed } }
}

/// A function without options whose reference gets the nulls too.
fn logic(
    name: &'static str,
    signatures: Signatures,
    gives: Gives,
    answer: Answer,
    typed: Typed,
) -> Entry {
    Entry {
        name,
        signatures,
        options: &[],
        way: Way::Rows { sees_nulls: true, gives, answer, typed },
    }
}

fn text_functions() -> Vec<Entry> {
    fn side(o: &Options) -> Option<Side> {
        let sides = [("both", Side::Both), ("start", Side::Start), ("end", Side::End)];
        sides.into_iter().find(|(name, _)| o.text("side") == Some(name)).map(|(_, side)| side)
    }
    vec![
        function(
            "trim",
            TEXT,
            options![
                optional("side", Texts(&["both", "start", "end"])),
                optional("characters", Texts(&["a", "ab", "é😀 a", "1-語", ""])),
            ],
            common_type,
            |row, o| {
                let goes =
                    |c: char| o.text("characters").map_or(c.is_whitespace(), |set| set.contains(c));
                Value::text(Some(match o.text("side") {
                    Some("start") => row[0].as_str().trim_start_matches(goes),
                    Some("end") => row[0].as_str().trim_end_matches(goes),
                    _ => row[0].as_str().trim_matches(goes),
                }))
            },
            typed!(ArrayRef: |o| (rows) => {
                let options = side(o).into_iter().fold(TrimOptions::default(), TrimOptions::with_side);
                match o.text("characters") {
                    Some(set) => text::trim_with_options(rows, &options.with_characters(set)),
                    None if side(o).is_some() => text::trim_with_options(rows, &options),
                    None => text::trim(rows),
                }
            }),
        ),
        function(
            "substring",
            TEXT,
            options![required("start", INDEXES), optional("length", SIZES)],
            common_type,
            |row, o| {
                let (chars, start) = (row[0].as_str().chars(), o.integer("start").unwrap());
                let distance = start.unsigned_abs() as usize;
                let skipped = if start < 0 {
                    chars.clone().count().saturating_sub(distance)
                } else {
                    distance
                };
                Value::Text(
                    chars.skip(skipped).take(o.size("length").unwrap_or(usize::MAX)).collect(),
                )
            },
            typed!(ArrayRef: |o| (rows) => text::substring(rows, o.integer("start").unwrap(), o.size("length"))),
        ),
        function(
            "split_part",
            TEXT,
            options![NEEDLE, required("index", INDEXES)],
            common_type,
            |row, o| {
                let pieces = Vec::from_iter(row[0].as_str().split(o.text("pattern").unwrap()));
                Value::text(element(&pieces, o).copied())
            },
            typed!(ArrayRef: |o| (rows) => text::split_part(rows, &o.string("pattern"), o.integer("index").unwrap())),
        ),
        function(
            "pad",
            TEXT,
            options![
                required("width", Integers(&[0, 1, 5, 12, 13, 40])),
                optional("side", Texts(&["start", "end"])),
                optional("fill", Texts(&["0", "é", "語", "😀", "\0"])),
            ],
            common_type,
            |row, o| {
                let row = row[0].as_str();
                let missing = o.size("width").unwrap().saturating_sub(row.chars().count());
                let fill = o.text("fill").unwrap_or(" ").repeat(missing);
                Value::Text(
                    if o.text("side") == Some("end") { [row, &fill] } else { [&fill, row] }
                        .concat(),
                )
            },
            typed!(ArrayRef: |o| (rows) => {
                let options = side(o).into_iter().fold(PadOptions::default(), PadOptions::with_side);
                let options = o.text("fill").unwrap_or("").chars().fold(options, PadOptions::with_fill);
                match side(o).is_some() || o.text("fill").is_some() {
                    true => text::pad_with_options(rows, o.size("width").unwrap(), &options),
                    false => text::pad(rows, o.size("width").unwrap()),
                }
            }),
        ),
        function(
            "to_title",
            TEXT,
            &[],
            common_type,
            |row, _| {
                Value::Text(lower_but(row[0].as_str(), |before| {
                    !before.is_some_and(char::is_alphanumeric)
                }))
            },
            typed!(ArrayRef: |_| (rows) => text::to_title(rows)),
        ),
        function(
            "byte_length",
            TEXT,
            &[],
            |types, _| Call::CharLength.result_type(&type_of(&types[0])),
            |row, _| Value::Number(row[0].as_str().len() as i128),
            typed!(ArrayRef: |_| (rows) => text::byte_length(rows)),
        ),
        function(
            "concat",
            &[&[Text, Text], &[Text, Text, Text]],
            &[],
            common_type,
            |row, _| Value::Text(row.iter().map(Value::as_str).collect()),
            typed!(|_| (a, b) => text::concat((a, b)), (a, b, c) => text::concat((a, b, c))),
        ),
        function(
            "regexp_extract_all",
            TEXT,
            options![REGEX, optional("group", Integers(&[0, 1])), FLAGS, DOLLAR, ASCII],
            |types, _| DataType::new_list(type_of(&types[0]), true),
            |row, o| {
                let matches = o.regex().matches(row[0].as_str()).into_iter();
                Value::List(
                    matches.map(|mut groups| groups.remove(o.size("group").unwrap_or(0))).collect(),
                )
            },
            typed!(ArrayRef: |o| (rows) => text::regexp_extract_all(rows, &o.regex().ours, o.size("group").unwrap_or(0))),
        ),
        function(
            "regexp_extract_groups",
            TEXT,
            &[REGEX, FLAGS, DOLLAR, ASCII],
            |types, o| {
                let field = |label| Field::new(label, type_of(&types[0]), true);
                DataType::Struct(o.regex().group_labels().into_iter().map(field).collect())
            },
            |row, o| match o.regex().matches(row[0].as_str()).into_iter().next() {
                Some(groups) => Value::Struct(
                    o.regex().group_labels().into_iter().zip(groups.into_iter().skip(1)).collect(),
                ),
                None => Value::Null,
            },
            typed!(ArrayRef: |o| (rows) => text::regexp_extract_groups(rows, &o.regex().ours)),
        ),
        function(
            "field",
            &[&[Struct]],
            options![required("name", Texts(&["n"]))],
            |types, o| {
                let DataType::Struct(fields) = type_of(&types[0]) else {
                    panic!("it is no struct")
                };
                fields.find(&o.string("name")).unwrap().1.data_type().clone()
            },
            |row, o| {
                let Value::Struct(fields) = &row[0] else { panic!("it is no struct") };
                fields.iter().find(|(name, _)| o.text("name") == Some(name)).unwrap().1.clone()
            },
            typed!(StructArray: |o| (structs) => text::field(structs, &o.string("name"))),
        ),
        function(
            "parse_int",
            TEXT,
            &[],
            |_, _| DataType::Int64,
            |row, _| {
                row[0].as_str().trim().parse().map_or(Value::Null, |n: i64| Value::Number(n.into()))
            },
            typed!(ArrayRef: |_| (rows) => text::parse_int(rows)),
        ),
        function(
            "parse_float",
            TEXT,
            &[],
            |_, _| DataType::Float64,
            |row, _| row[0].as_str().trim().parse().map_or(Value::Null, Value::float),
            typed!(ArrayRef: |_| (rows) => text::parse_float(rows)),
        ),
        function(
            "parse_timestamp",
            TEXT,
            options![required("format", Texts(&["%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%d-%m-%Y"]))],
            |_, _| DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            |row, o| {
                let time = times::timestamp(row[0].as_str(), &o.string("format"));
                time.map_or(Value::Null, |time| Value::Number(time.into()))
            },
            typed!(ArrayRef: |o| (rows) => text::parse_timestamp(rows, &o.string("format"))),
        ),
    ]
}

fn operations() -> Vec<Entry> {
    const ORDERED: Signatures = &[&[Text, Text], &[Number, Number], &[Time, Time]];
    const NUMBERS: Signatures = &[&[Number, Number]];
    const MASKS: Signatures = &[&[Flag, Flag]];
    let booleans: Gives = |_, _| DataType::Boolean;
    macro_rules! comparison {
        ($name:ident, $holds:ident) => {
            function(
                stringify!($name),
                ORDERED,
                &[],
                booleans,
                |row, _| Value::Bool(order(&row[0], &row[1]).$holds()),
                typed!(|_| (a, b) => ops::$name(a, b)),
            )
        };
    }
    fn order(left: &Value, right: &Value) -> Ordering {
        match (left, right) {
            (Value::Text(left), Value::Text(right)) => left.cmp(right),
            (Value::Number(left), Value::Number(right)) => left.cmp(right),
            _ => {
                let (left, right) = (left.as_f64(), right.as_f64());
                left.partial_cmp(&right).unwrap_or(left.is_nan().cmp(&right.is_nan()))
            }
        }
    }
    fn arithmetic(
        row: &[Value],
        exact: fn(i128, i128) -> i128,
        rounded: fn(f64, f64) -> f64,
    ) -> Value {
        match row {
            [Value::Number(left), Value::Number(right)] => Value::Number(exact(*left, *right)),
            _ => Value::float(rounded(row[0].as_f64(), row[1].as_f64())),
        }
    }
    fn kleene(row: &[Value], decisive: bool) -> Value {
        let in_rank = [Value::Bool(decisive), Value::Null, Value::Bool(!decisive)];
        in_rank.into_iter().find(|value| row.contains(value)).unwrap()
    }
    vec![
        comparison!(eq, is_eq),
        comparison!(neq, is_ne),
        comparison!(lt, is_lt),
        comparison!(lt_eq, is_le),
        comparison!(gt, is_gt),
        comparison!(gt_eq, is_ge),
        function(
            "add",
            NUMBERS,
            &[],
            widest_type,
            |row, _| arithmetic(row, i128::saturating_add, |a, b| a + b),
            typed!(|_| (a, b) => ops::add(a, b)),
        ),
        function(
            "sub",
            NUMBERS,
            &[],
            widest_type,
            |row, _| arithmetic(row, i128::saturating_sub, |a, b| a - b),
            typed!(|_| (a, b) => ops::sub(a, b)),
        ),
        function(
            "mul",
            NUMBERS,
            &[],
            widest_type,
            |row, _| arithmetic(row, i128::saturating_mul, |a, b| a * b),
            typed!(|_| (a, b) => ops::mul(a, b)),
        ),
        function(
            "div",
            NUMBERS,
            &[],
            |_, _| DataType::Float64,
            |row, _| Value::float(row[0].as_f64() / row[1].as_f64()),
            typed!(|_| (a, b) => ops::div(a, b)),
        ),
        logic(
            "and_kleene",
            MASKS,
            booleans,
            |row, _| kleene(row, false),
            typed!(|_| (a, b) => ops::and_kleene(a, b)),
        ),
        logic(
            "or_kleene",
            MASKS,
            booleans,
            |row, _| kleene(row, true),
            typed!(|_| (a, b) => ops::or_kleene(a, b)),
        ),
        logic(
            "is_null",
            &[&[Text], &[Number], &[Flag], &[Time], &[Struct]],
            booleans,
            |row, _| Value::Bool(row[0] == Value::Null),
            typed!(ArrayRef: |_| (column) => ops::is_null(column)),
        ),
        logic(
            "fill_null",
            &[&[Text, Text], &[Number, Number], &[Flag, Flag], &[Time, Time]],
            common_type,
            |row, _| row[usize::from(row[0] == Value::Null)].clone(),
            typed!(|_| (a, b) => ops::fill_null(a, b)),
        ),
        logic(
            "if_else",
            &[
                &[Flag, Text, Text],
                &[Flag, Number, Number],
                &[Flag, Flag, Flag],
                &[Flag, Time, Time],
            ],
            |types, o| common_type(&types[1..], o),
            |row, _| row[if row[0] == Value::Bool(true) { 1 } else { 2 }].clone(),
            typed!(|_| (condition, a, b) => ops::if_else(condition, a, b)),
        ),
    ]
}

fn list_functions() -> Vec<Entry> {
    const LISTS: Signatures =
        &[&[List(&Text)], &[List(&Number)], &[List(&Flag)], &[List(&Time)], &[List(&Struct)]];
    fn item_type(lists: &[Operand<DataType>], _: &Options) -> DataType {
        let DataType::List(item) = type_of(&lists[0]) else { panic!("it is no list") };
        item.data_type().clone()
    }
    fn valid_items(list: &Value) -> impl Iterator<Item = &Value> {
        list.items().iter().filter(|item| **item != Value::Null)
    }
    vec![
        function(
            "list_length",
            LISTS,
            &[],
            |_, _| DataType::Int32,
            |row, _| Value::Number(row[0].items().len() as i128),
            typed!(ListArray: |_| (lists) => list::list_length(lists)),
        ),
        function(
            "list_element",
            LISTS,
            options![required("index", INDEXES)],
            item_type,
            |row, o| element(row[0].items(), o).cloned().unwrap_or(Value::Null),
            typed!(ListArray: |o| (lists) => list::list_element(lists, o.integer("index").unwrap())),
        ),
        function(
            "list_filter",
            &[
                &[List(&Text), List(&Flag)],
                &[List(&Number), List(&Flag)],
                &[List(&Flag), List(&Flag)],
                &[List(&Struct), List(&Flag)],
            ],
            &[],
            |types, _| type_of(&types[0]),
            |row, _| {
                let pairs = row[0].items().iter().zip(row[1].items());
                let kept = pairs.filter(|(_, keep)| **keep == Value::Bool(true));
                Value::List(kept.map(|(item, _)| item.clone()).collect())
            },
            typed!(ListArray: |_| (lists, masks) => list::list_filter(lists, masks)),
        ),
        function(
            "list_sum",
            &[&[List(&Number)], &[List(&Flag)]],
            &[],
            |types, o| widest_type(&[Operand::Column(item_type(types, o))], o),
            |row, _| {
                valid_items(&row[0]).fold(Value::Number(0), |sum, item| match (&sum, item) {
                    (Value::Number(sum), Value::Number(item)) => Value::Number(sum + item),
                    (Value::Number(sum), Value::Bool(item)) => {
                        Value::Number(sum + i128::from(*item))
                    }
                    _ => Value::float(sum.as_f64() + item.as_f64()),
                })
            },
            typed!(ListArray: |_| (lists) => list::list_sum(lists)),
        ),
        function(
            "list_join",
            &[&[List(&Text)]],
            options![required("separator", Texts(&["", " ", "é", ", and then also "]))],
            item_type,
            |row, o| {
                Value::Text(
                    Vec::from_iter(valid_items(&row[0]).map(Value::as_str))
                        .join(&o.string("separator")),
                )
            },
            typed!(ListArray: |o| (lists) => list::list_join(lists, &o.string("separator"))),
        ),
    ]
}

/// The item at the option `index`, which counts from the end if it is negative.
fn element<'a, T>(items: &'a [T], o: &Options) -> Option<&'a T> {
    match o.integer("index").unwrap() {
        index @ 0.. => items.get(index as usize),
        index => items.iter().nth_back(!index as usize),
    }
}

pub fn type_of(operand: &Operand<DataType>) -> DataType {
    match operand {
        Operand::Column(data_type) => data_type.clone(),
        Operand::Constant(value) => value.data_type().clone(),
    }
}

fn widest_type(types: &[Operand<DataType>], _: &Options) -> DataType {
    let has_floats = types.iter().any(|operand| type_of(operand).is_floating());
    if has_floats { DataType::Float64 } else { DataType::Int64 }
}

/// Text is LargeUtf8 if a column is, and else has the first column's layout.
fn common_type(types: &[Operand<DataType>], o: &Options) -> DataType {
    let (first, columns) = (type_of(&types[0]), || types.iter().filter_map(Operand::column));
    match first {
        _ if first.is_numeric() && types.iter().any(|own| type_of(own) != first) => {
            widest_type(types, o)
        }
        _ if columns().any(|own| *own == DataType::LargeUtf8) => DataType::LargeUtf8,
        _ => columns().next().cloned().unwrap_or(first),
    }
}
