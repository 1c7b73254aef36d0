//! Replacing matches.

#[cfg(feature = "cuda")]
use super::gpu;
use super::{MAX, MatchOptions, cpu};
use crate::functions::prelude::*;
use crate::pattern::plan::{Plan, Search};
use crate::pattern::{Regex, RegexUse, Template};

/// Replaces each `needle` in each row, as [`str::replace`] does. Both arguments are plain text.
///
/// # Errors
/// If the input does not hold strings, a `StringArray` result would exceed 2 GiB, or a demanded
/// GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let rows = StringArray::from(vec!["1.5.2"]);
/// assert_eq!(replace(&rows, ".", "$")?, StringArray::from(vec!["1$5$2"]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("replace_substring"))]
pub fn replace<S: Strings + ?Sized>(
    rows: &S,
    needle: &str,
    replacement: &str,
) -> Result<S::Text, ArrowError> {
    replace_with_options(rows, needle, replacement, &MatchOptions::default())
}

/// As [`replace`], up to a number of times a row, as [`str::replacen`] does.
///
/// # Errors
/// If the input does not hold strings, a `StringArray` result would exceed 2 GiB, or a demanded
/// GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let once = MatchOptions::default().with_max(1);
/// let rows = StringArray::from(vec!["a-b-c"]);
/// assert_eq!(replace_with_options(&rows, "-", "+", &once)?, StringArray::from(vec!["a+b-c"]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn replace_with_options<S: Strings + ?Sized>(
    rows: &S,
    needle: &str,
    replacement: &str,
    options: &MatchOptions,
) -> Result<S::Text, ArrowError> {
    run(rows, Replace::needle(needle, replacement, options)?)
}

/// Replaces each match of `regex` in each row, as the `regex` crate's `replace_all` does.
///
/// In `replacement`, `$1` and `${name}` stand for groups and `$$` for a dollar sign. A group that
/// took no part gives no text. A name runs as far as it can: write `${1}a`, not `$1a`.
///
/// # Errors
/// If `replacement` names a group that the pattern lacks, or has `\1` or `\g<1>`, which are no groups
/// here. Or if the input does not hold strings, a `StringArray` result would exceed 2 GiB, or a demanded
/// GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let pair = Regex::new(r"(\w+)=(\w+)")?;
/// let rows = StringArray::from(vec!["a=1 b=2"]);
/// assert_eq!(regexp_replace(&rows, &pair, "$2:$1")?, StringArray::from(vec!["1:a 2:b"]));
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
#[doc(alias("replace_re", "replace_with_backrefs", "replace_substring_regex"))]
pub fn regexp_replace<S: Strings + ?Sized>(
    rows: &S,
    regex: &Regex,
    replacement: &str,
) -> Result<S::Text, ArrowError> {
    regexp_replace_with_options(rows, regex, replacement, &MatchOptions::default())
}

/// As [`regexp_replace`], up to a number of times a row.
///
/// # Errors
/// If the input does not hold strings, a `StringArray` result would exceed 2 GiB, or a demanded
/// GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// let (number, once) = (Regex::new(r"\d+")?, MatchOptions::default().with_max(1));
/// let rows = StringArray::from(vec!["10 of 20"]);
/// let masked = regexp_replace_with_options(&rows, &number, "#", &once)?;
/// assert_eq!(masked.value(0), "# of 20");
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn regexp_replace_with_options<S: Strings + ?Sized>(
    rows: &S,
    regex: &Regex,
    replacement: &str,
    options: &MatchOptions,
) -> Result<S::Text, ArrowError> {
    run(rows, Replace::regex(regex, replacement, options)?)
}

const REPLACEMENT: Parameter =
    Parameter::new("replacement", Kind::Text, "what stands in place of each match");

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(replace(ROWS) [NEEDLE, REPLACEMENT, MAX] cost 1 "Replaces occurrences of the text"
        => |o| Replace::needle(o.get(NEEDLE), o.get(REPLACEMENT), &MatchOptions::given(o))?),
    entry!(regexp_replace(ROWS) [REGEX, REPLACEMENT, MAX, FLAGS, DOLLAR, ASCII] cost 4
        "Replaces the regex's matches; $1 and ${name} are groups"
        => |o| Replace::regex(&o.regex()?, o.get(REPLACEMENT), &MatchOptions::given(o))?),
];

#[derive(Hash, PartialEq)]
struct Replace {
    plan: Plan,
    template: Template,
    options: MatchOptions,
}

impl Replace {
    fn needle(needle: &str, replacement: &str, options: &MatchOptions) -> Result<Self> {
        let plan = Plan::of_needle(needle, RegexUse::Replace);
        Ok(Self { plan, template: Template::verbatim(replacement), options: options.forwards()? })
    }

    fn regex(regex: &Regex, replacement: &str, options: &MatchOptions) -> Result<Self> {
        let template = Template::parse(replacement, &regex.pattern)?;
        let purpose =
            if template.groups().is_empty() { RegexUse::Replace } else { RegexUse::Groups };
        Ok(Self {
            plan: Plan::new(&regex.pattern, purpose)?,
            template,
            options: options.forwards()?,
        })
    }
}

impl Operation for Replace {
    fn name(&self) -> &'static str {
        self.plan.by_kind("replace", "regexp_replace")
    }

    fn options(&self) -> String {
        format!("{}, {}{}", self.plan, self.template, self.options.printed())
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        Ok(operands[0].layout()?.data_type())
    }

    fn cost(&self) -> f64 {
        self.plan.by_kind(1.5, 6.0)
    }

    fn search(&self) -> Option<&Search> {
        self.plan.search()
    }

    fn can_fail(&self) -> bool {
        self.search().is_some_and(|search| search.pattern.has_work_limit())
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::replace(call, &self.plan, &self.template, self.options.max())
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::replace(stream, &self.plan, &self.template, self.options.max(), call.first())
    }
}
