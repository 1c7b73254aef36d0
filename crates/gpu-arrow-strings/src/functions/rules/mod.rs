//! Trying many regexes at once.

mod cpu;
#[cfg(feature = "cuda")]
mod gpu;

use arrow_array::{Int32Array, ListArray};

use super::prelude::*;
use crate::call::options::OptionValue;
use crate::pattern::rules::{MAX_RULES, RegexSet};
use crate::pattern::{RegexOptions, TextList, cache};
#[cfg(feature = "cuda")]
use crate::reason::CpuReason;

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
) -> Result<S::Each<Int32Array>, ArrowError> {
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
) -> Result<S::Rows<ListArray>, ArrowError> {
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
) -> Result<S::Lists, ArrowError> {
    run(rows, Match(regexes.clone(), Wanted::Captures))
}

const REGEXES: Parameter = Parameter::new("patterns", Kind::Regexes, "the regexes");

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(regexp_first_match(ROWS) [REGEXES, FLAGS, DOLLAR, ASCII] cost 4
        "The lowest index of a regex that matches" => |o| Match(given_set(o)?, Wanted::First)),
    entry!(regexp_which_match(ROWS) [REGEXES, FLAGS, DOLLAR, ASCII] cost 4
        "The indexes of all regexes that match, as a list"
        => |o| Match(given_set(o)?, Wanted::Which)),
    entry!(regexp_first_captures(ROWS) [REGEXES, FLAGS, DOLLAR, ASCII] cost 4
        "The groups of the first regex that matches, as a list"
        => |o| Match(given_set(o)?, Wanted::Captures)),
];

fn given_set(options: &FunctionOptions) -> Result<RegexSet> {
    match (options.given(REGEXES), options.regex_options()) {
        (Some(OptionValue::Regexes(set)), flags) if flags == RegexOptions::default() => {
            Ok(set.clone())
        }
        (Some(OptionValue::Regexes(_)), _) => Err(invalid("a compiled set has its flags already")),
        (_, flags) => {
            cache::rules(TextList::new(options.texts(REGEXES), MAX_RULES, "regexes")?, &flags)
        }
    }
}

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

    #[cfg(feature = "cuda")]
    fn reason_for_undecided_rows(&self) -> CpuReason {
        let has_references = self.0.0.patterns.iter().any(|pattern| pattern.has_references());
        if has_references { CpuReason::BackReference } else { CpuReason::WorkLimit }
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

    fn can_fail(&self) -> bool {
        self.0.0.patterns.iter().any(|pattern| pattern.has_work_limit())
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        let Self(RegexSet(rules), wanted) = self;
        match wanted {
            Wanted::First => cpu::first_match(call.text(), rules),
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
