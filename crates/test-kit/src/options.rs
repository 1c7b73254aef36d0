//! Options by name, which the library is given and the references read.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::sync::{Arc, OnceLock};

use aho_corasick::AhoCorasick;
use anyhow::Context;
use gpu_arrow_strings::{FunctionOptions, OptionValue, RegexOptions};
use serde_json::{Map, Value as Json};

use crate::Twin;

/// A compiled regex, or a set of them, has these in it.
pub(crate) const REGEX_OPTIONS: [&str; 3] = ["flags", "ascii", "dollar_before_final_newline"];

/// The options of a call. Unlike `FunctionOptions`, they can be read back.
#[derive(Clone, Default)]
pub struct Options {
    given: Arc<BTreeMap<String, OptionValue>>,
    /// The library's own form of `pattern` or `patterns`, if that is compiled ahead of the calls.
    pub(crate) compiled: Option<(&'static str, OptionValue)>,
    pub(crate) prepared: Prepared,
}

/// What the references make of `pattern` or `patterns`, each when it is first needed.
#[derive(Clone, Default)]
pub(crate) struct Prepared {
    pub twin: OnceLock<Twin>,
    pub anchored: OnceLock<Twin>,
    pub twins: OnceLock<Vec<Twin>>,
    pub words: OnceLock<AhoCorasick>,
    pub members: OnceLock<Arc<HashSet<String>>>,
}

impl Options {
    /// The members of a JSON object. A call checks their names, and that each is of the right kind.
    pub fn from_json(object: &Map<String, Json>) -> anyhow::Result<Self> {
        object.iter().try_fold(Self::default(), |options, (name, json)| {
            let kinds = "text, a number, a boolean, or a list of texts or of integers of 0 or more";
            let value = option_value(json)
                .with_context(|| format!("the option {name:?} must be {kinds}, not {json}"))?;
            Ok(options.with(name, value))
        })
    }

    /// Sets one option.
    #[must_use]
    pub fn with(self, name: &str, value: impl Into<OptionValue>) -> Self {
        self.set(name, Some(value.into()))
    }

    pub(crate) fn set(mut self, name: &str, value: Option<OptionValue>) -> Self {
        if ["pattern", "patterns", "whole_words"].contains(&name) || REGEX_OPTIONS.contains(&name) {
            (self.compiled, self.prepared) = Default::default();
        }
        let given = Arc::make_mut(&mut self.given);
        match value {
            Some(value) => given.insert(name.to_owned(), value),
            None => given.remove(name),
        };
        self
    }

    /// Has the references search by `twin`, for a `pattern` that the `regex` crate reads otherwise.
    pub fn with_twin(mut self, twin: &str) -> arrow::error::Result<Self> {
        let other = self.clone().with("pattern", twin);
        self.prepared.twin = other.twin()?.clone().into();
        self.prepared.anchored = other.anchored_twin()?.clone().into();
        Ok(self)
    }

    /// As the library takes them.
    pub fn by_name(&self) -> FunctionOptions {
        let compiled = self.compiled.iter().map(|(name, value)| (*name, value));
        let is_compiled = |name: &str| {
            self.compiled.as_ref().is_some_and(|own| own.0 == name || REGEX_OPTIONS.contains(&name))
        };
        let given = self.given.iter().map(|(name, value)| (name.as_str(), value));
        let all = given.filter(|(name, _)| !is_compiled(name)).chain(compiled);
        all.fold(FunctionOptions::default(), |all, (name, value)| all.with(name, value.clone()))
    }

    /// Those that say how the library compiles a regex.
    pub fn for_regexes(&self) -> RegexOptions {
        RegexOptions::default()
            .with_flags(self.text("flags"))
            .with_ascii(self.is_set("ascii"))
            .with_dollar_before_final_newline(self.is_set("dollar_before_final_newline"))
    }

    /// `None` if the option is left out.
    pub fn get(&self, name: &str) -> Option<&OptionValue> {
        self.given.get(name)
    }

    /// `None` if the option is left out, or is no text.
    pub fn optional_text(&self, name: &str) -> Option<&str> {
        let OptionValue::Text(text) = self.get(name)? else { return None };
        Some(text)
    }

    /// Empty if the option is left out.
    pub fn text(&self, name: &str) -> &str {
        self.optional_text(name).unwrap_or_default()
    }

    /// Empty if the option is left out.
    pub fn texts(&self, name: &str) -> &[String] {
        if let Some(OptionValue::Texts(texts)) = self.get(name) { texts } else { &[] }
    }

    /// 0 if the option is left out.
    pub fn integer(&self, name: &str) -> i64 {
        match self.get(name) {
            Some(OptionValue::Integer(integer)) => *integer,
            Some(OptionValue::LargeInteger(_)) => i64::MAX,
            _ => 0,
        }
    }

    /// As [`integer`](Self::integer), for one that may need all 64 bits.
    pub fn unsigned(&self, name: &str) -> u64 {
        match self.get(name) {
            Some(OptionValue::LargeInteger(integer)) => *integer,
            _ => self.integer(name) as u64,
        }
    }

    /// `None` if the option is left out.
    pub fn number(&self, name: &str) -> Option<f64> {
        match self.get(name)? {
            OptionValue::Float(number) => Some(*number),
            _ => Some(self.integer(name) as f64),
        }
    }

    /// `None` if the option is left out.
    pub fn size(&self, name: &str) -> Option<usize> {
        self.get(name).map(|_| self.integer(name) as usize)
    }

    /// False if the option is left out.
    pub fn is_set(&self, name: &str) -> bool {
        self.get(name) == Some(&OptionValue::Boolean(true))
    }
}

/// `None` for JSON of a kind that no option takes.
pub fn option_value(json: &Json) -> Option<OptionValue> {
    match json {
        Json::String(text) => Some(text.into()),
        Json::Bool(flag) => Some((*flag).into()),
        Json::Array(items) if items.first().is_some_and(Json::is_number) => {
            items.iter().map(Json::as_u64).collect::<Option<_>>().map(OptionValue::Integers)
        }
        Json::Array(items) => items.iter().map(Json::as_str).collect(),
        Json::Number(number) if number.is_f64() => number.as_f64().map(Into::into),
        other => other.as_i64().map(Into::into).or(other.as_u64().map(Into::into)),
    }
}

/// The cell's value. If `make` fails, the cell stays empty.
pub(crate) fn once<T, E>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.given.fmt(f)
    }
}
