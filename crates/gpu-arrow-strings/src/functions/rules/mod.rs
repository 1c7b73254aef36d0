//! Trying many regexes at once.

mod cpu;
#[cfg(feature = "cuda")]
mod gpu;

use arrow_array::{Int32Array, ListArray};

use super::prelude::*;
use crate::pattern::rules::RegexSet;

/// Returns the lowest index of a regex that matches in each row, or null if none does.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{sets::*, *}};
/// let (rows, rules) = (StringArray::from(vec!["a1", "a", "-"]), RegexSet::new([r"\d", r"\w"])?);
/// assert_eq!(regexp_first_match(&rows, &rules)?, Int32Array::from(vec![Some(0), Some(1), None]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn regexp_first_match<S: Strings + ?Sized>(
    rows: &S,
    regexes: &RegexSet,
) -> Result<S::Each<Int32Array>> {
    run(rows, Match(regexes.clone(), Wanted::First))
}

/// Returns the indexes of all regexes that match in each row, as an ascending list of Int32.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{sets::*, *}};
/// let lists = regexp_which_match(&StringArray::from(vec!["a1"]), &RegexSet::new([r"\d", "b", r"\w"])?)?;
/// assert_eq!(lists.value(0).as_primitive(), &Int32Array::from(vec![0, 2]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn regexp_which_match<S: Strings + ?Sized>(
    rows: &S,
    regexes: &RegexSet,
) -> Result<S::Rows<ListArray>> {
    run(rows, Match(regexes.clone(), Wanted::Which))
}

/// Returns what [`regexp_captures`](crate::regexp_captures) does for the regex that
/// [`regexp_first_match`] names.
///
/// # Errors
/// If the input does not hold strings, a `StringArray` result would exceed 2 GiB, or a demanded
/// GPU fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{sets::*, *}};
/// let rules = RegexSet::new([r"(Firefox)/(\d+)", r"^(\w+)/"])?;
/// let lists = regexp_first_captures(&StringArray::from(vec!["Mozilla/5 Firefox/128"]), &rules)?;
/// assert_eq!(lists.value(0).as_string(), &StringArray::from(vec!["Firefox", "128"]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn regexp_first_captures<S: Strings + ?Sized>(
    rows: &S,
    regexes: &RegexSet,
) -> Result<S::Lists> {
    run(rows, Match(regexes.clone(), Wanted::Captures))
}

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(regexp_first_match [patterns, flags, dollar_before_final_newline, ascii]
        "The lowest index of a regex that matches" => |o| Match(o.regex_set()?, Wanted::First)),
    entry!(regexp_which_match [patterns, flags, dollar_before_final_newline, ascii]
        "The indexes of all regexes that match, as a list" => |o| Match(o.regex_set()?, Wanted::Which)),
    entry!(regexp_first_captures [patterns, flags, dollar_before_final_newline, ascii]
        "The groups of the first regex that matches, as a list"
        => |o| Match(o.regex_set()?, Wanted::Captures)),
];

#[derive(Hash, PartialEq)]
enum Wanted {
    First,
    Which,
    Captures,
}

#[derive(Hash, PartialEq)]
struct Match(RegexSet, Wanted);

impl Operation for Match {
    fn name(&self) -> &'static str {
        match self.1 {
            Wanted::First => "regexp_first_match",
            Wanted::Which => "regexp_which_match",
            Wanted::Captures => "regexp_first_captures",
        }
    }

    fn options(&self) -> String {
        format!("{:?}", self.0)
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        let layout = operands[0].layout()?;
        Ok(match self.1 {
            Wanted::First => DataType::Int32,
            Wanted::Which => DataType::new_list(DataType::Int32, true),
            Wanted::Captures => layout.list_type(),
        })
    }

    fn cost(&self) -> f64 {
        10.0
    }

    fn has_slow_rows(&self) -> bool {
        true
    }

    fn has_tables(&self) -> bool {
        self.0.0.has_tables(self.1 == Wanted::Captures)
    }

    fn build_tables(&self) {
        self.0.0.groups();
        if self.1 == Wanted::Captures {
            self.0.0.captures();
        }
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        let Self(RegexSet(rules), wanted) = self;
        match wanted {
            Wanted::First => Ok(cpu::first_match(call.text(), rules)),
            Wanted::Which => cpu::which_match(call, rules),
            Wanted::Captures => cpu::first_captures(call, rules),
        }
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        let Self(RegexSet(rules), wanted) = self;
        match wanted {
            Wanted::First => gpu::first_match(stream, rules, call.first()),
            Wanted::Which => gpu::which_match(stream, rules, call.first()),
            Wanted::Captures => gpu::first_captures(stream, rules, call.first()),
        }
    }
}
