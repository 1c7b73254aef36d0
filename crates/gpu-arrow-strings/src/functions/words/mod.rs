//! Looking for many words at once.

mod cpu;
#[cfg(feature = "cuda")]
mod gpu;

use super::prelude::*;
use crate::call::options::OptionValue;
use crate::pattern::words::{MAX_WORDS, StringSet};
use crate::pattern::{TextList, cache};

/// Tells whether each row is one of the words. An empty string may be one.
///
/// # Errors
/// If the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{sets::*, *}};
/// let rows = StringArray::from(vec!["GET", "GETS"]);
/// assert_eq!(is_in(&rows, &StringSet::new(["GET", "PUT"])?)?, BooleanArray::from(vec![true, false]));
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("isin"))]
pub fn is_in<S: Strings + ?Sized>(rows: &S, words: &StringSet) -> Result<S::Mask, ArrowError> {
    run(rows, Search::new(words.clone(), Wanted::IsIn)?)
}

/// Tells whether any of the words occurs in each row.
///
/// # Errors
/// If a word is empty, the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{sets::*, *}};
/// let rows = StringArray::from(vec!["free money", "hello"]);
/// assert_eq!(contains_any(&rows, &StringSet::new(["money", "prize"])?)?, BooleanArray::from(vec![true, false]));
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("contains_multiple"))]
pub fn contains_any<S: Strings + ?Sized>(
    rows: &S,
    words: &StringSet,
) -> Result<S::Mask, ArrowError> {
    run(rows, Search::new(words.clone(), Wanted::Any)?)
}

/// Counts the occurrences of the words in each row. They do not overlap: the leftmost counts, and
/// the longest there.
///
/// # Errors
/// If a word is empty, the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{sets::*, *}};
/// let rows = StringArray::from(vec!["new york, new"]);
/// assert_eq!(count_any(&rows, &StringSet::new(["new", "york", "new york"])?)?, Int32Array::from(vec![2]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn count_any<S: Strings + ?Sized>(
    rows: &S,
    words: &StringSet,
) -> Result<S::Numbers, ArrowError> {
    run(rows, Search::new(words.clone(), Wanted::Count)?)
}

/// Replaces the occurrences that [`count_any`] counts. There is one replacement for each word, or
/// one for all, and they are plain text. Of equal words the first wins.
///
/// # Errors
/// If a word is empty, the number of replacements is wrong, the input does not hold strings, a
/// `StringArray` result would exceed 2 GiB, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{sets::*, *}};
/// let (rows, signs) = (StringArray::from(vec!["a<b&c"]), StringSet::new(["<", "&"])?);
/// assert_eq!(replace_many(&rows, &signs, ["&lt;", "&amp;"])?, StringArray::from(vec!["a&lt;b&amp;c"]));
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("replace_multiple"))]
pub fn replace_many<S: Strings + ?Sized>(
    rows: &S,
    words: &StringSet,
    replacements: impl IntoIterator<Item: AsRef<str>>,
) -> Result<S::Text, ArrowError> {
    run(rows, Search::replacing(words.clone(), replacements)?)
}

const WORDS: Parameter = Parameter::new("patterns", Kind::Words, "the words");
const REPLACEMENTS: Parameter =
    Parameter::new("replacements", Kind::Texts, "a text for each word, or one for all");
const WHOLE_WORDS: Parameter = Parameter::new(
    "whole_words",
    Kind::Boolean,
    r"whether a word counts only with no \w beside it; by default as in a compiled set, or no",
)
.optional();

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(is_in(ROWS) [WORDS] cost 1 "Whether the row is one of the words"
        => |o| Search::new(given_set(o)?, Wanted::IsIn)?),
    entry!(contains_any(ROWS) [WORDS, WHOLE_WORDS] cost 4 "Whether any of the words occurs"
        => |o| Search::new(given_set(o)?, Wanted::Any)?),
    entry!(count_any(ROWS) [WORDS, WHOLE_WORDS] cost 4
        "Counts the words, the leftmost and longest first"
        => |o| Search::new(given_set(o)?, Wanted::Count)?),
    entry!(replace_many(ROWS) [WORDS, REPLACEMENTS, WHOLE_WORDS] cost 4
        "Replaces the words, each by its own text or all by one"
        => |o| Search::replacing(given_set(o)?, o.texts(REPLACEMENTS))?),
];

fn given_set(options: &FunctionOptions) -> Result<StringSet> {
    let set = match options.given(WORDS) {
        Some(OptionValue::Words(set)) => set.clone(),
        _ => cache::words(TextList::new(options.texts(WORDS), MAX_WORDS, "words")?),
    };
    let whole_words = options.optional(WHOLE_WORDS).unwrap_or(set.whole_words);
    Ok(set.with_whole_words(whole_words))
}

#[derive(Hash, PartialEq)]
enum Wanted {
    IsIn,
    Any,
    Count,
    Replace(TextList),
}

#[derive(Hash, PartialEq)]
struct Search {
    set: StringSet,
    wanted: Wanted,
}

impl Search {
    fn new(set: StringSet, wanted: Wanted) -> Result<Self> {
        match set.words.empty.filter(|_| wanted != Wanted::IsIn) {
            Some(index) => {
                Err(invalid(format!("pattern {index} is empty, and would be found everywhere")))
            }
            None => Ok(Self { set, wanted }),
        }
    }

    fn replacing(
        set: StringSet,
        replacements: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Self> {
        let replacements = TextList::new(replacements, MAX_WORDS, "replacements")?;
        let (given, words) = (replacements.len(), set.words.list.len());
        if given != 1 && given != words {
            return Err(invalid(format!(
                "there are {given} replacements for {words} patterns: give one for each, or one for all"
            )));
        }
        Self::new(set, Wanted::Replace(replacements))
    }
}

impl Operation for Search {
    fn name(&self) -> &'static str {
        match self.wanted {
            Wanted::IsIn => "is_in",
            Wanted::Any => "contains_any",
            Wanted::Count => "count_any",
            Wanted::Replace(_) => "replace_many",
        }
    }

    fn options(&self) -> String {
        match &self.wanted {
            Wanted::Replace(replacements) => format!("{:?}, {replacements:?}", self.set),
            _ => format!("{:?}", self.set),
        }
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        let layout = operands[0].layout()?;
        Ok(match self.wanted {
            Wanted::IsIn | Wanted::Any => DataType::Boolean,
            Wanted::Count => layout.number_type(),
            Wanted::Replace(_) => layout.data_type(),
        })
    }

    fn cost(&self) -> f64 {
        if self.wanted == Wanted::IsIn { 0.5 } else { 6.0 }
    }

    fn has_tables(&self) -> bool {
        self.set.words.has_table()
    }

    fn build_tables(&self) {
        self.set.words.table();
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        match &self.wanted {
            Wanted::IsIn => Ok(cpu::is_in(call.text(), &self.set)),
            Wanted::Any => Ok(cpu::contains_any(call.text(), &self.set)),
            Wanted::Count => cpu::count_any(call.text(), &self.set),
            Wanted::Replace(replacements) => cpu::replace_many(call, &self.set, replacements),
        }
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        let (set, input) = (&self.set, call.first());
        match &self.wanted {
            Wanted::IsIn => gpu::is_in(stream, set, input),
            Wanted::Any => gpu::contains_any(stream, set, input),
            Wanted::Count => gpu::count_any(stream, set, input),
            Wanted::Replace(replacements) => gpu::replace_many(stream, set, replacements, input),
        }
    }
}
