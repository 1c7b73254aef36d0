//! Many literal words, compiled for a search in one pass.

#[cfg_attr(not(feature = "cuda"), allow(dead_code, reason = "only kernels read the tables"))]
mod table;

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};
use arrow_schema::ArrowError;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use regex_syntax::hir::{Hir, HirKind};

use super::TextList;
use crate::error::Result;
use crate::process::OnceLock;
use crate::process::interrupt::Pace;
pub(crate) use table::WordTable;
#[cfg(feature = "cuda")]
pub(crate) use table::word_characters;

pub(crate) const MAX_WORDS: usize = 1 << 22;
/// No word.
const NONE: u32 = u32::MAX;

/// Words to look for, compiled once for the functions in [`sets`](crate::sets).
///
/// It holds up to 4,194,304 words, of 256 MiB in all. Cloning is cheap, and one value serves any
/// number of threads and engines.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{sets::*, *}};
/// let pets = StringSet::new(["cat", "dog"])?;
/// let rows = StringArray::from(vec!["a cat", "a category"]);
/// assert_eq!(contains_any(&rows, &pets)?, BooleanArray::from(vec![true, true]));
/// assert_eq!(contains_any(&rows, &pets.with_whole_words(true))?, BooleanArray::from(vec![true, false]));
/// # Ok::<(), ArrowError>(())
/// ```
#[derive(Clone, Hash, PartialEq, Eq)]
pub struct StringSet {
    pub(crate) words: Arc<Words>,
    pub(crate) whole_words: bool,
}

impl StringSet {
    /// Compiles the words. They are plain text.
    ///
    /// # Errors
    /// If they are too many or too long.
    pub fn new(words: impl IntoIterator<Item: AsRef<str>>) -> Result<Self, ArrowError> {
        Ok(Self::of(TextList::new(words, MAX_WORDS, "words")?))
    }

    pub(crate) fn of(list: TextList) -> Self {
        Self { words: Arc::new(Words::new(list)), whole_words: false }
    }

    /// Lets an occurrence count only if no `\w` character stands right before or after it.
    #[must_use]
    pub fn with_whole_words(self, enabled: bool) -> Self {
        Self { whole_words: enabled, ..self }
    }

    /// The words, as they were given.
    ///
    /// ```
    /// let set = gpu_arrow_strings::sets::StringSet::new(["b", "a", "b"])?;
    /// assert_eq!(Vec::from_iter(set.patterns()), ["b", "a", "b"]);
    /// # Ok::<(), gpu_arrow_strings::ArrowError>(())
    /// ```
    pub fn patterns(&self) -> impl ExactSizeIterator<Item = &str> {
        self.words.list.iter()
    }

    /// Calls `found` with the place and the index of each of the first `max` words that count.
    pub(crate) fn for_each(
        &self,
        row: &str,
        max: usize,
        pace: &mut Pace,
        mut found: impl FnMut(Range<usize>, usize),
    ) {
        let is_word = |c: Option<char>| c.is_some_and(regex_syntax::is_word_character);
        let (words, automaton) = (&*self.words, self.words.automaton());
        let (mut from, mut left) = (0, max);
        while let Some(hit) = (left > 0 && pace.allows(row.len() - from))
            .then(|| automaton.find(Input::new(row).range(from..)))
            .flatten()
        {
            let (start, longest) = (hit.start(), hit.pattern().as_usize());
            let end = |entry: &usize| start + words.text(*entry).len();
            let mut lineage = std::iter::successors(Some(longest), |entry| words.parent(*entry));
            let counts = match self.whole_words {
                false => Some(longest),
                true if is_word(row[..start].chars().next_back()) => None,
                true => lineage.find(|entry| !is_word(row[end(entry)..].chars().next())),
            };
            from = counts.map_or(start + 1, |entry| end(&entry));
            if let Some(entry) = counts {
                found(start..from, words.entries[entry].index as usize);
                left -= 1;
            }
        }
    }
}

impl fmt::Debug for StringSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}{}", self.words.list, if self.whole_words { ", whole_words" } else { "" })
    }
}

#[derive(Clone, Copy)]
struct Entry {
    /// In the list. Of equal words, the first.
    index: u32,
    /// The entry of the longest word that this one begins with.
    parent: u32,
}

pub(crate) struct Words {
    pub list: TextList,
    /// The index of the first empty word.
    pub empty: Option<usize>,
    /// The distinct words that are not empty, sorted.
    entries: Vec<Entry>,
    automaton: OnceLock<AhoCorasick>,
    members: OnceLock<(HashTable<u32>, RandomState)>,
    table: OnceLock<WordTable>,
}

impl Words {
    fn new(list: TextList) -> Self {
        let mut sorted = Vec::from_iter(list.iter().zip(0..).filter(|(word, _)| !word.is_empty()));
        sorted.sort_unstable();
        sorted.dedup_by_key(|(word, _)| *word);
        let mut lineage: Vec<u32> = Vec::new();
        let entry = |(&(word, index), place): (&(&str, u32), u32)| {
            while lineage.pop_if(|other| !word.starts_with(sorted[*other as usize].0)).is_some() {}
            let parent = lineage.last().copied().unwrap_or(NONE);
            lineage.push(place);
            Entry { index, parent }
        };
        let entries = sorted.iter().zip(0..).map(entry).collect();
        let empty = list.iter().position(str::is_empty);
        let (automaton, members, table) = Default::default();
        Self { list, empty, entries, automaton, members, table }
    }

    /// The words of a regex that is only an alternation of literals, perhaps within groups. Their
    /// longest at a place is its first.
    pub(super) fn of_alternation(mut hir: &Hir) -> Option<Self> {
        while let HirKind::Capture(group) = hir.kind() {
            hir = &group.sub;
        }
        let HirKind::Alternation(branches) = hir.kind() else { return None };
        let literals = branches.iter().map(|branch| match branch.kind() {
            HirKind::Literal(literal) => str::from_utf8(&literal.0).ok(),
            _ => None,
        });
        let literals = literals.collect::<Option<Vec<_>>>()?;
        let all = Self::new(TextList::new(literals, MAX_WORDS, "words").ok()?);
        // A word never matches if it begins with an earlier one. Parents come before their children.
        let mut earliest: Vec<u32> = Vec::new();
        for Entry { index, parent } in &all.entries {
            earliest.push(earliest.get(*parent as usize).map_or(*index, |other| *other.min(index)));
        }
        let can_match =
            (0..earliest.len()).filter(|entry| earliest[*entry] == all.entries[*entry].index);
        Some(Self::new(
            TextList::new(can_match.map(|entry| all.text(entry)), MAX_WORDS, "words").ok()?,
        ))
    }

    pub(crate) fn contains(&self, row: &str) -> bool {
        let (members, hasher) = self.members.get_or_init(|| {
            let (mut members, hasher) =
                (HashTable::with_capacity(self.entries.len()), RandomState::default());
            let hash = |index: &u32| hasher.hash_one(self.list.get(*index as usize));
            for entry in &self.entries {
                members.insert_unique(hash(&entry.index), entry.index, hash);
            }
            (members, hasher)
        });
        match row {
            "" => self.empty.is_some(),
            _ => members
                .find(hasher.hash_one(row), |index| self.list.get(*index as usize) == row)
                .is_some(),
        }
    }

    pub(crate) fn table(&self) -> &WordTable {
        self.table.get_or_init(|| WordTable::new(self))
    }

    pub(crate) fn has_table(&self) -> bool {
        self.table.get().is_some()
    }

    /// Its patterns are the entries.
    fn automaton(&self) -> &AhoCorasick {
        self.automaton.get_or_init(|| {
            let words = (0..self.entries.len()).map(|entry| self.text(entry));
            // For a hundred words or fewer it would build a DFA, in time that is quadratic in the
            // length of a word that repeats itself.
            let is_slow = words.len() <= 100 && words.clone().any(|word| word.len() > 1024);
            let kind = is_slow.then_some(AhoCorasickKind::NoncontiguousNFA);
            let mut builder = AhoCorasick::builder();
            let built = builder.match_kind(MatchKind::LeftmostLongest).kind(kind).build(words);
            built.expect("the limits keep its states under 2^31")
        })
    }

    fn text(&self, entry: usize) -> &str {
        self.list.get(self.entries[entry].index as usize)
    }

    fn parent(&self, entry: usize) -> Option<usize> {
        Some(self.entries[entry].parent)
            .filter(|parent| *parent != NONE)
            .map(|parent| parent as usize)
    }
}

impl Hash for Words {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.list.hash(state);
    }
}

impl PartialEq for Words {
    fn eq(&self, other: &Self) -> bool {
        self.list == other.list
    }
}

impl Eq for Words {}

#[cfg(test)]
simulated_driver::same_in_cuda! { "common.cuh": NONE; }
