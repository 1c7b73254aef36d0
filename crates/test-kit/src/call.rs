//! A function of the catalogue with its options.

use std::fmt;

use arrow::array::ArrayRef;
use arrow::error::Result;
use gpu_arrow_strings::catalogue::ParameterKind;
use gpu_arrow_strings::sets::{RegexSet, StringSet};
use gpu_arrow_strings::tokens::Tokenizer;
use gpu_arrow_strings::{Function, FunctionOptions, Operands, OptionValue, Regex};

use crate::{Options, shorten};

/// A function of the catalogue with its options, for the library or for the reference.
#[derive(Clone)]
pub struct Call {
    function: &'static Function,
    options: Options,
    /// Made once, so that no timing includes it.
    by_name: FunctionOptions,
}

impl Call {
    /// The library checks the options when the call runs.
    pub fn new(function: &'static Function, options: Options) -> Self {
        Self { function, by_name: options.by_name(), options }
    }

    /// A call with no options yet. Panics if the catalogue has no such name.
    #[track_caller]
    pub fn of(name: &str) -> Self {
        Self::new(Function::named(name).unwrap(), Options::default())
    }

    /// Sets one option.
    #[must_use]
    pub fn with(self, option: &str, value: impl Into<OptionValue>) -> Self {
        Self::new(self.function, self.options.with(option, value))
    }

    /// Sets one option, unless `value` is `None`.
    #[must_use]
    pub fn with_some(self, option: &str, value: Option<impl Into<OptionValue>>) -> Self {
        value.into_iter().fold(self, |call, value| call.with(option, value))
    }

    /// Compiles the regex, the set or the tokenizer now, and not in each run.
    pub fn compiled(self) -> Result<Self> {
        let mut options = self.options;
        for parameter in self.function.option_parameters() {
            let (name, how) = (parameter.name(), options.for_regexes());
            let compiled = match (parameter.kind(), options.get(name)) {
                (ParameterKind::Regex, Some(OptionValue::Text(pattern))) => {
                    Regex::with_options(pattern, &how)?.into()
                }
                (ParameterKind::Regexes, Some(OptionValue::Texts(patterns))) => {
                    RegexSet::with_options(patterns, &how)?.into()
                }
                (ParameterKind::Words, Some(OptionValue::Texts(words))) => {
                    StringSet::new(words)?.into()
                }
                (ParameterKind::Tokenizer, Some(OptionValue::Text(path))) => {
                    Tokenizer::from_file(path)?.into()
                }
                _ => continue,
            };
            options.compiled = Some((name, compiled));
        }
        Ok(Self::new(self.function, options))
    }

    /// Its entry in the catalogue.
    pub fn function(&self) -> &'static Function {
        self.function
    }

    /// The function's name.
    pub fn name(&self) -> &'static str {
        self.function.name()
    }

    /// The options as they were given.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The library's regex, once the call is [`compiled`](Self::compiled).
    pub fn regex(&self) -> Option<&Regex> {
        let (_, OptionValue::Regex(regex)) = self.options.compiled.as_ref()? else { return None };
        Some(regex)
    }

    /// The library's answer.
    pub fn run<O: Operands>(&self, operands: O) -> Result<O::Rows<ArrayRef>> {
        self.function.call(operands, &self.by_name)
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&shorten(&format!("{} {:?}", self.name(), self.options)))
    }
}
