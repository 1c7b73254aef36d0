//! What a function says of each of its operands and options.

use super::options::OptionValue;
use crate::error::{Result, excerpt, wrong_option};

/// An operand or an option of a [`Function`](crate::Function).
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    name: &'static str,
    kind: ParameterKind,
    help: &'static str,
    is_required: bool,
    pub(super) default: Option<Plain<'static>>,
    may_be_column: bool,
}

/// What a [`Parameter`] takes. The first six are operands, and the others options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParameterKind {
    /// A column of text in any layout.
    Strings,
    /// A column of numbers.
    Numbers,
    /// A column of booleans.
    Booleans,
    /// A column of lists, each taken whole.
    Lists,
    /// A column of structs.
    Structs,
    /// A column of one of several types, which its help names.
    Values,
    /// Any text.
    Text,
    /// Text of one character.
    Character,
    /// An integer of either sign.
    Integer,
    /// An integer of 0 or more.
    Count,
    /// True or false.
    Boolean,
    /// One of these texts.
    Choice(&'static [&'static str]),
    /// A capture group's number or name.
    Group,
    /// A regex, as text or compiled.
    Regex,
    /// Plain words, as a list of texts or a [`StringSet`](crate::sets::StringSet).
    Words,
    /// Regexes, as a list of texts or a [`RegexSet`](crate::sets::RegexSet).
    Regexes,
    /// A list of texts.
    Texts,
    /// A list of integers of 0 or more.
    Integers,
    /// An integer or a float.
    Number,
    /// A JSON path, as text.
    JsonPath,
    /// JSON paths, as a list of texts.
    JsonPaths,
    /// The path of a `tokenizer.json`, or a `Tokenizer` that was read from one.
    Tokenizer,
}

/// An option's value, where that is neither a list nor compiled.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Plain<'a> {
    Text(&'a str),
    Integer(i128),
    Boolean(bool),
}

impl Parameter {
    /// A required one.
    pub(crate) const fn new(name: &'static str, kind: ParameterKind, help: &'static str) -> Self {
        Self { name, kind, help, is_required: true, default: None, may_be_column: false }
    }

    /// For an option whose absence has a meaning of its own.
    pub(crate) const fn optional(self) -> Self {
        Self { is_required: false, ..self }
    }

    pub(crate) const fn or(self, default: Plain<'static>) -> Self {
        Self { default: Some(default), ..self.optional() }
    }

    pub(crate) const fn or_a_column(self) -> Self {
        Self { may_be_column: true, ..self }
    }

    /// Its name, by which an option is given.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// What it takes.
    pub fn kind(&self) -> ParameterKind {
        self.kind
    }

    /// What it means, in a few words.
    pub fn help(&self) -> &'static str {
        self.help
    }

    /// Whether a call must give it.
    pub fn is_required(&self) -> bool {
        self.is_required
    }

    /// The value of an option that is left out. If there is none, its help says what happens then.
    pub fn default(&self) -> Option<OptionValue> {
        self.default.map(|default| match default {
            Plain::Text(text) => text.into(),
            Plain::Integer(number) => (number as i64).into(),
            Plain::Boolean(flag) => flag.into(),
        })
    }

    /// Whether one more operand, with a value for each row, may stand in this option's place.
    pub fn may_be_column(&self) -> bool {
        self.may_be_column
    }

    pub(super) fn check(&self, given: Option<&OptionValue>) -> Result<()> {
        let name = self.name;
        let shown = match given {
            None if self.is_required => {
                return Err(wrong_option(format!("the option {name:?} is missing")));
            }
            Some(list @ OptionValue::Texts(texts)) if !self.kind.takes(list) => match self.kind {
                ParameterKind::Integers if texts.is_empty() => "an empty one",
                ParameterKind::Integers => "one of texts",
                _ => "a list",
            }
            .into(),
            Some(list @ OptionValue::Integers(_)) if !self.kind.takes(list) => {
                "a list of integers".into()
            }
            Some(value) if !self.kind.takes(value) => match value {
                OptionValue::Text(text) => format!("the text {:?}", excerpt(text, 200)),
                OptionValue::Integer(number) => number.to_string(),
                OptionValue::LargeInteger(number) => number.to_string(),
                OptionValue::Float(number) => format!("{number:?}"),
                OptionValue::Boolean(flag) => flag.to_string(),
                compiled => excerpt(&format!("{compiled:?}"), 200),
            },
            _ => return Ok(()),
        };
        let expected = self.kind.description();
        Err(wrong_option(format!("the option {name:?} must be {expected}, not {shown}")))
    }
}

impl ParameterKind {
    fn takes(self, value: &OptionValue) -> bool {
        match value {
            OptionValue::Text(text) => match self {
                Self::Character => text.parse::<char>().is_ok(),
                Self::Choice(choices) => choices.contains(&text.as_str()),
                _ => matches!(
                    self,
                    Self::Text | Self::Group | Self::Regex | Self::JsonPath | Self::Tokenizer
                ),
            },
            OptionValue::Float(number) => self == Self::Number && number.is_finite(),
            OptionValue::Integer(..0) => matches!(self, Self::Integer | Self::Number),
            OptionValue::Integer(_) | OptionValue::LargeInteger(_) => {
                matches!(self, Self::Integer | Self::Count | Self::Group | Self::Number)
            }
            OptionValue::Boolean(_) => self == Self::Boolean,
            OptionValue::Texts(_) => {
                matches!(self, Self::Texts | Self::Words | Self::Regexes | Self::JsonPaths)
            }
            OptionValue::Integers(_) => self == Self::Integers,
            OptionValue::Words(_) => self == Self::Words,
            OptionValue::Regexes(_) => self == Self::Regexes,
            OptionValue::Regex(_) => self == Self::Regex,
            #[cfg(feature = "tokens")]
            OptionValue::Tokenizer(_) => self == Self::Tokenizer,
        }
    }

    fn description(self) -> String {
        match self {
            Self::Text | Self::Regex | Self::JsonPath => "text".into(),
            Self::Tokenizer => "a Tokenizer, or the path of a tokenizer.json".into(),
            Self::Number => "a finite number".into(),
            Self::Character => "one character".into(),
            Self::Integer => "an integer".into(),
            Self::Count => "an integer of 0 or more".into(),
            Self::Boolean => "true or false".into(),
            Self::Choice([first @ .., last]) => format!("{} or {last}", first.join(", ")),
            Self::Group => "a name, or an integer of 0 or more".into(),
            Self::Words | Self::Regexes | Self::Texts | Self::JsonPaths => "a list of texts".into(),
            Self::Integers => "a list of integers of 0 or more".into(),
            _ => "a column".into(),
        }
    }
}
