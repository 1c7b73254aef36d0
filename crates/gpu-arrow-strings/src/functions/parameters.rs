//! The operands and options that several families have, and compiling the patterns among them.

use crate::call::options::{FunctionOptions, OptionValue};
use crate::call::parameter::{Parameter, ParameterKind as Kind, Plain};
use crate::error::{Result, invalid};
use crate::pattern::{Regex, RegexOptions};

pub(crate) const ROWS: Parameter = Parameter::new("column", Kind::Strings, "text");

pub(crate) const NEEDLE: Parameter = Parameter::new("pattern", Kind::Text, "the text to look for");
pub(crate) const INDEX: Parameter =
    Parameter::new("index", Kind::Integer, "counted from 0, or from the end if negative");

pub(crate) const REGEX: Parameter =
    Parameter::new("pattern", Kind::Regex, "a regex in the dialect of Rust's crate");
pub(crate) const FLAGS: Parameter =
    Parameter::new("flags", Kind::Text, "a letter for each of i, m, s, x and R that is on")
        .or(Plain::Text(""));
pub(crate) const DOLLAR: Parameter =
    switch("dollar_before_final_newline", "whether $ matches there too, as in Python's re");
pub(crate) const ASCII: Parameter = switch("ascii", r"whether \w, \d, \s and \b know only ASCII");

/// An option that is off by default.
pub(crate) const fn switch(name: &'static str, help: &'static str) -> Parameter {
    Parameter::new(name, Kind::Boolean, help).or(Plain::Boolean(false))
}

impl FunctionOptions {
    /// [`REGEX`], compiled with [`FLAGS`], [`DOLLAR`] and [`ASCII`].
    pub(super) fn regex(&self) -> Result<Regex> {
        match (self.given(REGEX), self.regex_options()) {
            (Some(OptionValue::Regex(regex)), options) if options == RegexOptions::default() => {
                Ok(regex.clone())
            }
            (Some(OptionValue::Regex(_)), _) => {
                Err(invalid("a compiled regex has its flags already"))
            }
            (_, options) => Ok(Regex::with_options(self.get(REGEX), &options)?),
        }
    }

    pub(super) fn regex_options(&self) -> RegexOptions {
        RegexOptions::default()
            .with_flags(self.get(FLAGS))
            .with_dollar_before_final_newline(self.get(DOLLAR))
            .with_ascii(self.get(ASCII))
    }
}
