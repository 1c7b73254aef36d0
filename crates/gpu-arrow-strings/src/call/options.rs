//! Options given by name, and their typed forms.

use std::collections::BTreeMap;

use crate::error::{Result, invalid};
use crate::functions::slices::Side;
use crate::pattern::rules::{MAX_RULES, RegexSet};
use crate::pattern::words::{MAX_WORDS, StringSet};
use crate::pattern::{TextList, cache};
use crate::{FindOptions, Group, MatchOptions, ReduceOptions, Regex, RegexOptions};

/// The value of one option. It converts from text, an integer, a `bool`, a list of texts, a regex or a set.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptionValue {
    /// Such as `pattern`, `flags` or a named `group`.
    Text(String),
    /// Such as `start`, `max` or a numbered `group`.
    Integer(i64),
    /// For `skip_nulls`, `ascii` and the like.
    Boolean(bool),
    /// For `patterns` and `replacements`.
    Texts(Vec<String>),
    /// For `patterns`, compiled already.
    Words(StringSet),
    /// For `patterns`, compiled already with their flags.
    Regexes(RegexSet),
    /// For the `pattern` of a regex function, compiled already with its flags.
    Regex(Regex),
}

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
option_value_from!(i32 => Integer, u32 => Integer, i64 => Integer);
option_value_from!(StringSet => Words, RegexSet => Regexes, Regex => Regex);

impl From<u64> for OptionValue {
    fn from(value: u64) -> Self {
        Self::Integer(value.try_into().unwrap_or(i64::MAX))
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

    pub(crate) fn text(&self, name: &str) -> Result<&str> {
        self.optional_text(name)?.ok_or_else(|| missing(name))
    }

    pub(crate) fn pattern(&self) -> Result<&str> {
        self.text("pattern")
    }

    pub(crate) fn regex(&self) -> Result<Regex> {
        let options = self.regex_options()?;
        match self.0.get("pattern") {
            Some(OptionValue::Regex(regex)) if options == RegexOptions::default() => {
                Ok(regex.clone())
            }
            Some(OptionValue::Regex(_)) => Err(invalid("a compiled regex has its flags already")),
            _ => Regex::with_options(self.pattern()?, &options),
        }
    }

    pub(crate) fn string_set(&self) -> Result<StringSet> {
        let set = match self.0.get("patterns") {
            Some(OptionValue::Words(set)) => set.clone(),
            _ => cache::words(TextList::new(self.texts("patterns")?, MAX_WORDS, "words")?),
        };
        let whole_words = self.boolean("whole_words")?.unwrap_or(set.whole_words);
        Ok(set.with_whole_words(whole_words))
    }

    pub(crate) fn regex_set(&self) -> Result<RegexSet> {
        let options = self.regex_options()?;
        match self.0.get("patterns") {
            Some(OptionValue::Regexes(set)) if options == RegexOptions::default() => {
                Ok(set.clone())
            }
            Some(OptionValue::Regexes(_)) => Err(invalid("a compiled set has its flags already")),
            _ => cache::rules(
                TextList::new(self.texts("patterns")?, MAX_RULES, "regexes")?,
                &options,
            ),
        }
    }

    pub(crate) fn texts(&self, name: &str) -> Result<&[String]> {
        let texts = self.get(name, "a list of texts", |value| match value {
            OptionValue::Texts(texts) => Some(&texts[..]),
            _ => None,
        });
        texts?.ok_or_else(|| missing(name))
    }

    fn regex_options(&self) -> Result<RegexOptions> {
        let lenient = self.boolean("dollar_before_final_newline")?.unwrap_or(false);
        Ok(RegexOptions::default()
            .with_flags(self.optional_text("flags")?.unwrap_or_default())
            .with_dollar_before_final_newline(lenient)
            .with_ascii(self.boolean("ascii")?.unwrap_or(false)))
    }

    pub(crate) fn group(&self, default: Option<Group<'static>>) -> Result<Group<'_>> {
        let group = self.get("group", "a name, or an integer of 0 or more", |value| match value {
            OptionValue::Text(name) => Some(Group::Name(name)),
            OptionValue::Integer(number) => usize::try_from(*number).ok().map(Group::Number),
            _ => None,
        });
        group?.or(default).ok_or_else(|| missing("group"))
    }

    pub(crate) fn find(&self) -> Result<FindOptions> {
        let options = FindOptions::default().with_start(self.number("start")?.unwrap_or(0));
        Ok(self.number("end")?.map_or(options, |end| options.with_end(end)))
    }

    pub(crate) fn matches(&self) -> Result<MatchOptions> {
        let options = MatchOptions::default();
        Ok(self.number("max")?.map_or(options, |max| options.with_max(max)))
    }

    pub(crate) fn reduce(&self) -> Result<ReduceOptions> {
        Ok(ReduceOptions::default()
            .with_skip_nulls(self.boolean("skip_nulls")?.unwrap_or(true))
            .with_min_count(self.number("min_count")?.unwrap_or(0)))
    }

    pub(crate) fn side(&self) -> Result<Option<Side>> {
        self.get("side", "both, start or end", |value| match value {
            OptionValue::Text(text) if text == "both" => Some(Side::Both),
            OptionValue::Text(text) if text == "start" => Some(Side::Start),
            OptionValue::Text(text) if text == "end" => Some(Side::End),
            _ => None,
        })
    }

    pub(crate) fn character(&self, name: &str) -> Result<Option<char>> {
        self.get(name, "one character", |value| match value {
            OptionValue::Text(text) => text.parse().ok(),
            _ => None,
        })
    }

    pub(crate) fn integer(&self, name: &str) -> Result<i64> {
        let integer = self.get(name, "an integer", |value| match value {
            OptionValue::Integer(number) => Some(*number),
            _ => None,
        });
        integer?.ok_or_else(|| missing(name))
    }

    pub(crate) fn required_number(&self, name: &str) -> Result<usize> {
        self.number(name)?.ok_or_else(|| missing(name))
    }

    pub(crate) fn optional_text(&self, name: &str) -> Result<Option<&str>> {
        self.get(name, "text", |value| match value {
            OptionValue::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }

    pub(crate) fn number(&self, name: &str) -> Result<Option<usize>> {
        self.get(name, "an integer of 0 or more", |value| match value {
            OptionValue::Integer(number) => usize::try_from(*number).ok(),
            _ => None,
        })
    }

    fn boolean(&self, name: &str) -> Result<Option<bool>> {
        self.get(name, "true or false", |value| match value {
            OptionValue::Boolean(boolean) => Some(*boolean),
            _ => None,
        })
    }

    fn get<'a, T>(
        &'a self,
        name: &str,
        expected: &str,
        read: impl Fn(&'a OptionValue) -> Option<T>,
    ) -> Result<Option<T>> {
        let wrong = |value: &OptionValue| {
            let value = match value {
                OptionValue::Texts(_) => "a list".into(),
                other => format!("{other:?}"),
            };
            invalid(format!("the option {name:?} must be {expected}, not {value}"))
        };
        self.0.get(name).map(|value| read(value).ok_or_else(|| wrong(value))).transpose()
    }
}

fn missing(name: &str) -> arrow_schema::ArrowError {
    invalid(format!("the option {name:?} is missing"))
}
