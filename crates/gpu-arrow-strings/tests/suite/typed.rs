//! The functions by their Rust names, with typed options, give what they give by name.
//!
//! A function that passes its arguments straight on needs no line here: its example runs it.

use std::any::Any;

use arrow::array::{Array, ArrayRef, ListArray, StructArray, make_array};
use arrow::error::Result;
use gpu_arrow_strings::sets::{self, RegexSet, StringSet};
use gpu_arrow_strings::text::{self, PadOptions, ParseOptions, Side, TrimOptions};
use gpu_arrow_strings::*;
use test_kit::{Operand, Options, forms, mixed};

use crate::harness::Tester;
use crate::harness::case::{Case, Place};
use crate::harness::columns::Style;

on_both_back_ends!(typed_calls_give_the_references_answer);

type Typed = fn(&Tester, &Case, Place) -> Result<ArrayRef>;

/// A [`Typed`] that has the same call compiled for host columns, uploaded ones and expressions.
///
/// In `typed!(|options, all| call)` the call gets all operands, any of which may be a constant. In
/// `typed!(|options, first: ListArray| call)` it gets only the first, which is such a column.
macro_rules! typed {
    (|$options:pat_param, $all:ident| $call:expr) => {
        typed!(@ ArrayRef, $options, given, { let $all = mixed(given); $call })
    };
    (|$options:pat_param, $first:ident: $array:ty| $call:expr) => {
        typed!(@ $array, $options, given, { let $first = given[0].column().unwrap(); $call })
    };
    (@ $array:ty, $options:pat_param, $given:ident, $call:expr) => {
        |t, case, place| {
            let $options = case.call.options();
            match place {
                Place::Host => {
                    let arrays = map_all(&case.operands, downcast::<$array>);
                    let $given = &map_all(&arrays, |array| t.engine.bind(array));
                    Ok(make_array($call?.to_data()))
                }
                Place::Uploaded => {
                    let $given = &map_all(&case.uploaded(t), |own| own.downcast::<$array>().unwrap());
                    Ok(make_array($call?.download()?.to_data()))
                }
                Place::Deferred => {
                    let $given = &case.deferred();
                    case.select(t, $call?)
                }
            }
        }
    };
}

/// Functions that are called alike, each under its own name. After the column's type come the
/// functions below that make the arguments; what the one after a `;` makes is passed by reference.
macro_rules! alike {
    ($module:ident: [$($name:ident),*] $arguments:tt) => { [$(alike!(@ $module::$name, $name, $arguments)),*] };
    (@ $path:path, $name:ident, (both)) => {
        (stringify!($name), typed!(|_, all| $path(all[0].clone(), all[1].clone())) as Typed)
    };
    (@ $path:path, $name:ident, ($array:ty $(, $argument:ident)* $(; $compiled:ident $(, $last:ident)?)?)) => {
        (stringify!($name), typed!(|_o, rows: $array| $path(rows $(, $argument(_o))* $(, &$compiled(_o) $(, $last(_o))?)?)) as Typed)
    };
}

fn typed_calls_give_the_references_answer(t: &Tester) {
    t.repeat(2, |rng| {
        for (name, typed) in [with_options(), with_plain_arguments()].concat() {
            let function = Function::named(name).unwrap();
            // Lists inside an `ArrayRef` go by name, and `own_needles.rs` has needles in a column.
            let has_option = function.option_parameters().iter().any(|own| own.may_be_column());
            let forms = forms(function).iter().filter(|form| !form.on_items);
            for form in forms.filter(|form| !has_option || form.sorts.len() == 1) {
                let case = Case::in_style(rng, Style::default(), function, form, 37);
                case.check_by(t, case.places(), &|place| typed(t, &case, place));
            }
        }
    });
}

fn with_plain_arguments() -> Vec<(&'static str, Typed)> {
    use gpu_arrow_strings as root;
    let others: [(_, Typed); _] = [
        ("concat", typed!(|_, all| text::concat(all))),
        ("case_when", typed!(|_, all| ops::case_when(all))),
        ("if_else", typed!(|_, all| ops::if_else(all[0].clone(), all[1].clone(), all[2].clone()))),
        ("field", typed!(|o, rows: StructArray| text::field(rows, o.text("name")))),
        (
            "list_filter",
            typed!(@ ListArray, _, given, {
                list::list_filter(given[0].column().unwrap(), given[1].column().unwrap())
            }),
        ),
    ];
    [
        &alike!(root: [to_upper, to_lower, swap_case, char_length, not] (ArrayRef))[..],
        &alike!(root: [contains, starts_with, ends_with, count, like, ilike] (ArrayRef, pattern)),
        &alike!(root: [regexp_is_match, regexp_matches_start] (ArrayRef; regex)),
        &alike!(root: [regexp_count, regexp_captures] (ArrayRef; regex)),
        &alike!(root: [regexp_extract] (ArrayRef; regex, group)),
        &alike!(text: [to_title, capitalize, byte_length] (ArrayRef)),
        &alike!(text: [strip_prefix, strip_suffix] (ArrayRef, pattern)),
        &alike!(text: [split_part] (ArrayRef, pattern, index)),
        &alike!(text: [regexp_extract_all] (ArrayRef; regex, group)),
        &alike!(text: [regexp_extract_groups] (ArrayRef; regex)),
        &alike!(ops: [eq, neq, lt, lt_eq, gt, gt_eq, add, sub, mul, div, modulo] (both)),
        &alike!(ops: [and_kleene, or_kleene, fill_null] (both)),
        &alike!(ops: [is_null] (ArrayRef)),
        &alike!(list: [list_length, list_sum] (ListArray)),
        &alike!(list: [list_element] (ListArray, index)),
        &alike!(sets: [is_in, contains_any, count_any] (ArrayRef; words)),
        &alike!(sets: [regexp_first_match, regexp_which_match] (ArrayRef; regexes)),
        &alike!(sets: [regexp_first_captures] (ArrayRef; regexes)),
        &others,
    ]
    .concat()
}

/// A function with options is tried with them here, and without them in its example.
fn with_options() -> Vec<(&'static str, Typed)> {
    vec![
        ("find", typed!(|o, rows: ArrayRef| find_with_options(rows, pattern(o), &window(o)))),
        ("rfind", typed!(|o, rows: ArrayRef| rfind_with_options(rows, pattern(o), &window(o)))),
        (
            "replace",
            typed!(|o, rows: ArrayRef| {
                replace_with_options(rows, pattern(o), o.text("replacement"), &limit(o))
            }),
        ),
        (
            "regexp_replace",
            typed!(|o, rows: ArrayRef| {
                regexp_replace_with_options(rows, &regex(o), o.text("replacement"), &limit(o))
            }),
        ),
        ("split", typed!(|o, rows: ArrayRef| split_with_options(rows, pattern(o), &limit(o)))),
        (
            "regexp_split",
            typed!(|o, rows: ArrayRef| regexp_split_with_options(rows, &regex(o), &limit(o))),
        ),
        (
            "trim",
            typed!(|o, rows: ArrayRef| {
                let options =
                    side(o).into_iter().fold(TrimOptions::default(), TrimOptions::with_side);
                let characters = o.optional_text("characters").into_iter();
                text::trim_with_options(
                    rows,
                    &characters.fold(options, TrimOptions::with_characters),
                )
            }),
        ),
        (
            "pad",
            typed!(|o, rows: ArrayRef| {
                let options =
                    side(o).into_iter().fold(PadOptions::default(), PadOptions::with_side);
                let options = o.text("fill").chars().fold(options, PadOptions::with_fill);
                text::pad_with_options(rows, o.size("width").unwrap(), &options)
            }),
        ),
        (
            "substring",
            typed!(|o, rows: ArrayRef| text::substring(rows, o.integer("start"), o.size("length"))),
        ),
        ("parse_int", typed!(|o, rows: ArrayRef| text::parse_int_with_options(rows, &strict(o)))),
        (
            "parse_float",
            typed!(|o, rows: ArrayRef| text::parse_float_with_options(rows, &strict(o))),
        ),
        (
            "parse_timestamp",
            typed!(|o, rows: ArrayRef| {
                text::parse_timestamp_with_options(rows, o.text("format"), &strict(o))
            }),
        ),
        (
            "to_text",
            typed!(|o, values: ArrayRef| match o.optional_text("format") {
                Some(format) => text::to_text_with_format(values, format),
                None => text::to_text(values),
            }),
        ),
        ("list_join", typed!(|o, lists: ListArray| list::list_join(lists, o.text("separator")))),
        (
            "replace_many",
            typed!(|o, rows: ArrayRef| {
                sets::replace_many(rows, &words(o), o.texts("replacements"))
            }),
        ),
    ]
}

fn pattern(o: &Options) -> &str {
    o.text("pattern")
}

fn index(o: &Options) -> i64 {
    o.integer("index")
}

fn group(o: &Options) -> usize {
    o.integer("group") as usize
}

fn regex(o: &Options) -> Regex {
    Regex::with_options(pattern(o), &o.for_regexes()).unwrap()
}

fn regexes(o: &Options) -> RegexSet {
    RegexSet::with_options(o.texts("patterns"), &o.for_regexes()).unwrap()
}

fn words(o: &Options) -> StringSet {
    StringSet::new(o.texts("patterns")).unwrap().with_whole_words(o.is_set("whole_words"))
}

fn window(o: &Options) -> FindOptions {
    let options = FindOptions::default().with_start(o.integer("start") as usize);
    o.size("end").into_iter().fold(options, FindOptions::with_end)
}

fn limit(o: &Options) -> MatchOptions {
    let options = MatchOptions::default().with_from_end(o.is_set("from_end"));
    o.size("max").into_iter().fold(options, MatchOptions::with_max)
}

fn side(o: &Options) -> Option<Side> {
    let sides = [("both", Side::Both), ("start", Side::Start), ("end", Side::End)];
    sides.into_iter().find(|(name, _)| o.text("side") == *name).map(|(_, side)| side)
}

fn strict(o: &Options) -> ParseOptions {
    ParseOptions::default().with_strict(o.is_set("strict"))
}

fn map_all<'a, C, D>(all: &'a [Operand<C>], convert: impl Fn(&'a C) -> D) -> Vec<Operand<D>> {
    all.iter().map(|operand| operand.map(&convert)).collect()
}

/// `A` may be `ArrayRef` itself.
fn downcast<A: Clone + 'static>(array: &ArrayRef) -> A {
    let found = (array as &dyn Any).downcast_ref().or(array.as_any().downcast_ref());
    found.cloned().expect("the operand has the type that the call takes")
}
