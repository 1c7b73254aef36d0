//! Compiled patterns, and the other values that an option may have.

use std::path::PathBuf;

use gpu_arrow_strings::sets::{RegexSet, StringSet};
use gpu_arrow_strings::tokens::Tokenizer;
use gpu_arrow_strings::{FunctionOptions, OptionValue, Regex, RegexOptions, RegexUse};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};
use regex_syntax::hir::{Class, HirKind};

use crate::work::{OptionError, detached, value_error};

#[pyclass(frozen, module = "gpu_arrow_strings._native")]
pub struct Compiled(OptionValue);

/// The flags, `ascii` and `dollar_before_final_newline`.
type Dialect = (String, bool, bool);

fn regex_options((flags, ascii, lenient): Dialect) -> RegexOptions {
    let options = RegexOptions::default().with_flags(&flags);
    options.with_ascii(ascii).with_dollar_before_final_newline(lenient)
}

#[pymethods]
impl Compiled {
    /// With the names of its groups.
    #[staticmethod]
    fn regex(py: Python, pattern: &str, dialect: Dialect) -> PyResult<(Self, Vec<Option<String>>)> {
        detached(py, || {
            let regex = Regex::with_options(pattern, &regex_options(dialect))?;
            let names = regex.capture_names().map(|name| name.map(Into::into)).collect();
            Ok((Self(regex.into()), names))
        })
    }

    /// The name of the `RegexPath` that a function takes for this regex.
    fn path(&self, py: Python, function: &str, takes_groups: bool) -> PyResult<String> {
        let OptionValue::Regex(regex) = &self.0 else {
            return Err(PyTypeError::new_err("only a regex has a path"));
        };
        // The catalogue does not say what a function asks of its regex.
        let purpose = match (function, takes_groups) {
            ("regexp_is_match", _) => RegexUse::IsMatch,
            ("regexp_matches_start", _) => RegexUse::MatchesStart,
            ("regexp_count", _) => RegexUse::Count,
            ("regexp_split", _) | ("regexp_replace", false) => RegexUse::Replace,
            ("regexp_extract" | "regexp_extract_all", false) => RegexUse::Extract,
            ("regexp_replace" | "regexp_extract" | "regexp_extract_all", true)
            | ("regexp_captures" | "regexp_extract_groups", _) => RegexUse::Groups,
            _ => {
                return Err(value_error(format!("{function:?} is no function of one regex")).into());
            }
        };
        detached(py, || Ok(format!("{:?}", regex.path_for(purpose))))
    }

    #[staticmethod]
    fn regexes(py: Python, patterns: Vec<String>, dialect: Dialect) -> PyResult<Self> {
        detached(py, || Ok(Self(RegexSet::with_options(patterns, &regex_options(dialect))?.into())))
    }

    #[staticmethod]
    fn words(py: Python, words: Vec<String>, whole_words: bool) -> PyResult<Self> {
        detached(py, || Ok(Self(StringSet::new(words)?.with_whole_words(whole_words).into())))
    }

    #[staticmethod]
    fn tokenizer_in_file(py: Python, path: PathBuf) -> PyResult<Self> {
        detached(py, || Ok(Self(Tokenizer::from_file(path)?.into())))
    }

    #[staticmethod]
    fn tokenizer_in_json(py: Python, json: &str) -> PyResult<Self> {
        detached(py, || Ok(Self(Tokenizer::from_json(json)?.into())))
    }

    fn tokenizer_json(&self) -> PyResult<&str> {
        match &self.0 {
            OptionValue::Tokenizer(tokenizer) => Ok(tokenizer.as_json()),
            _ => Err(PyTypeError::new_err("it is no tokenizer")),
        }
    }
}

/// The first and last code point of each range of a class, by the library's version of Unicode.
#[pyfunction]
pub fn class_ranges(text: &str) -> PyResult<Vec<(u32, u32)>> {
    match regex_syntax::parse(text).map(|hir| hir.into_kind()) {
        Ok(HirKind::Class(Class::Unicode(class))) => {
            Ok(class.iter().map(|range| (range.start().into(), range.end().into())).collect())
        }
        _ => Err(value_error(format!("{text:?} is no class of characters")).into()),
    }
}

pub fn options(given: &Bound<PyDict>) -> PyResult<FunctionOptions> {
    given.iter().try_fold(FunctionOptions::default(), |options, (name, value)| {
        let name = name.cast::<PyString>()?.to_str()?;
        let refusal =
            |cause| OptionError::new_err(format!("the option {name:?} is wrong: {cause}"));
        Ok(options.with(name, option_value(&value).map_err(refusal)?))
    })
}

fn option_value(value: &Bound<PyAny>) -> PyResult<OptionValue> {
    Ok(if let Ok(text) = value.cast::<PyString>() {
        text.to_str()?.into()
    } else if let Ok(flag) = value.cast::<PyBool>() {
        flag.is_true().into()
    } else if let Ok(number) = value.cast::<PyFloat>() {
        number.value().into()
    } else if let Ok(compiled) = value.cast::<Compiled>() {
        compiled.get().0.clone()
    } else if let Ok(list) = value.cast::<PyList>() {
        match list.iter().next().is_some_and(|first| first.is_instance_of::<PyInt>()) {
            true => OptionValue::Integers(value.extract()?),
            false => OptionValue::Texts(value.extract()?),
        }
    } else if value.is_instance_of::<PyInt>() {
        value
            .extract::<u64>()
            .map(Into::into)
            .or_else(|_| value.extract::<i64>().map(Into::into))?
    } else {
        return Err(PyTypeError::new_err(format!("no option takes {}", value.get_type().name()?)));
    })
}
