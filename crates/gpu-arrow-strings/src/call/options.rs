//! Options given by name.

use std::collections::BTreeMap;

use super::parameter::{Parameter, Plain};
use crate::pattern::Regex;
use crate::pattern::rules::RegexSet;
#[cfg(feature = "tokens")]
use crate::pattern::tokenizer::Tokenizer;
use crate::pattern::words::StringSet;

/// The value of one option. It converts from text, a number, a `bool`, a list of texts, a regex or a set.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum OptionValue {
    /// Such as `pattern`, `flags` or a named `group`.
    Text(String),
    /// Such as `start`, `max` or a numbered `group`.
    Integer(i64),
    /// An integer beyond `i64`, as a `seed` may be.
    LargeInteger(u64),
    /// For `cutoff`, which also takes an integer.
    Float(f64),
    /// For `skip_nulls`, `ascii` and the like.
    Boolean(bool),
    /// For `patterns` and `replacements`.
    Texts(Vec<String>),
    /// For `a` and `b` of `minhash`.
    Integers(Vec<u64>),
    /// For `patterns`, compiled already.
    Words(StringSet),
    /// For `patterns`, compiled already with their flags.
    Regexes(RegexSet),
    /// For the `pattern` of a regex function, compiled already with its flags.
    Regex(Regex),
    /// For `tokenizer`, read already.
    #[cfg(feature = "tokens")]
    Tokenizer(Tokenizer),
}

/// No option takes NaN, which alone is not equal to itself.
impl Eq for OptionValue {}

impl<T: AsRef<str>> FromIterator<T> for OptionValue {
    fn from_iter<I: IntoIterator<Item = T>>(texts: I) -> Self {
        Self::Texts(texts.into_iter().map(|text| text.as_ref().to_owned()).collect())
    }
}

impl<T: AsRef<str>> From<Vec<T>> for OptionValue {
    fn from(texts: Vec<T>) -> Self {
        Self::from_iter(texts)
    }
}

impl<T: AsRef<str>> From<&[T]> for OptionValue {
    fn from(texts: &[T]) -> Self {
        Self::from_iter(texts)
    }
}

impl<T: AsRef<str>, const N: usize> From<[T; N]> for OptionValue {
    fn from(texts: [T; N]) -> Self {
        Self::from_iter(texts)
    }
}

macro_rules! option_value_from {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for OptionValue {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

option_value_from!(&str => Text, &String => Text, String => Text, bool => Boolean);
option_value_from!(i32 => Integer, u32 => Integer, i64 => Integer, f64 => Float);
#[cfg(feature = "tokens")]
option_value_from!(Tokenizer => Tokenizer);
option_value_from!(StringSet => Words, RegexSet => Regexes, Regex => Regex);

impl From<u64> for OptionValue {
    fn from(value: u64) -> Self {
        value.try_into().map_or(Self::LargeInteger(value), Self::Integer)
    }
}

impl From<usize> for OptionValue {
    fn from(value: usize) -> Self {
        Self::from(value as u64)
    }
}

/// The options of [`call_function`](crate::call_function), by name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FunctionOptions(BTreeMap<String, OptionValue>);

impl FunctionOptions {
    /// Sets one option. The call checks its name and type.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<OptionValue>) -> Self {
        self.0.insert(name.to_owned(), value.into());
        self
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(crate) fn given(&self, option: Parameter) -> Option<&OptionValue> {
        self.0.get(option.name())
    }

    /// An option that is required or has a default, once the call has checked them all.
    pub(crate) fn get<'a, T: FromPlain<'a>>(&'a self, option: Parameter) -> T {
        self.optional(option).expect("it is required, or has a default")
    }

    pub(crate) fn optional<'a, T: FromPlain<'a>>(&'a self, option: Parameter) -> Option<T> {
        let plain = match self.given(option) {
            None => option.default?,
            Some(OptionValue::Text(text)) => Plain::Text(text),
            Some(OptionValue::Integer(number)) => Plain::Integer((*number).into()),
            Some(OptionValue::LargeInteger(number)) => Plain::Integer((*number).into()),
            Some(OptionValue::Boolean(flag)) => Plain::Boolean(*flag),
            Some(_) => return None,
        };
        Some(T::from_plain(plain).expect("an entry reads each option as its declared kind"))
    }

    pub(crate) fn number(&self, option: Parameter) -> Option<f64> {
        match self.given(option)? {
            OptionValue::Float(number) => Some(*number),
            OptionValue::Integer(number) => Some(*number as f64),
            OptionValue::LargeInteger(number) => Some(*number as f64),
            _ => None,
        }
    }

    pub(crate) fn texts(&self, option: Parameter) -> &[String] {
        if let Some(OptionValue::Texts(texts)) = self.given(option) { texts } else { &[] }
    }

    pub(crate) fn integers(&self, option: Parameter) -> Option<&[u64]> {
        let OptionValue::Integers(numbers) = self.given(option)? else { return None };
        Some(numbers)
    }
}

/// A type as which an entry reads an option.
pub(crate) trait FromPlain<'a>: Sized {
    fn from_plain(value: Plain<'a>) -> Option<Self>;
}

macro_rules! from_plain {
    ($($target:ty: $variant:ident => $convert:expr;)*) => {$(
        impl<'a> FromPlain<'a> for $target {
            fn from_plain(value: Plain<'a>) -> Option<Self> {
                if let Plain::$variant(value) = value { $convert(value) } else { None }
            }
        }
    )*};
}

from_plain! {
    &'a str: Text => Some;
    char: Text => |text: &str| text.parse().ok();
    i64: Integer => |number: i128| Some(number.try_into().unwrap_or(i64::MAX));
    u64: Integer => |number: i128| number.try_into().ok();
    usize: Integer => |number: i128| Some(number.try_into().unwrap_or(usize::MAX));
    bool: Boolean => Some;
}
