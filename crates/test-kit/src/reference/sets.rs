//! The functions of many words or regexes.

use std::cmp::Reverse;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, Match, MatchKind};
use arrow::array::ListArray;
use arrow::datatypes::Int32Type;
use arrow::error::{ArrowError, Result};

use super::Entry;
use super::given::{Given, erased};

use crate::Twin;
use crate::options::once;
use crate::twin::FirstMatch;

pub(super) fn entries() -> Vec<Entry> {
    vec![
        Entry::new("is_in", |c| {
            let collect = || Arc::new(c.texts("patterns").iter().cloned().collect());
            let members = c.prepared.members.get_or_init(collect);
            c.to_mask(|row| members.contains(row))
        })
        .trying("patterns", [&["", "a", "ab"][..], &[], &["é", "b", "b"]]),
        Entry::new("contains_any", |c| {
            let words = Words::new(c)?;
            c.to_mask(|row| match words.are_whole {
                true => words.occurrences(row).next().is_some(),
                false => words.automaton.is_match(row),
            })
        }),
        Entry::new("count_any", |c| {
            let words = Words::new(c)?;
            c.to_counts(|row| words.occurrences(row).count())
        }),
        Entry::new("replace_many", |c| {
            let (words, with) = (Words::new(c)?, c.texts("replacements"));
            c.to_texts(|row| {
                let (mut text, mut done) = (String::with_capacity(row.len()), 0);
                for word in words.occurrences(row) {
                    let index = word.pattern().as_usize() % with.len();
                    text.extend([&row[done..word.start()], &with[index]]);
                    done = word.end();
                }
                Some(text + &row[done..])
            })
        })
        .trying("replacements", [&["1", "", "ß"][..], &["$0"], &[""]]),
        // The `regex` crate's own `RegexSet` is slower on real rules than trying each in turn.
        Entry::new("regexp_first_match", |c| {
            let twins = c.twins()?;
            erased(c.to_numbers::<Int32Type>(|row| matching(twins, row).next()))
        }),
        Entry::new("regexp_which_match", |c| {
            let twins = c.twins()?;
            let indexes = c.rows()?.iter().map(|row| Some(matching(twins, row?).map(Some)));
            Ok(Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(indexes)))
        }),
        Entry::new("regexp_first_captures", |c| {
            let mut rules = Vec::from_iter(c.twins()?.iter().map(FirstMatch::new));
            c.to_lists(|row, items| rules.iter_mut().any(|groups| groups.append(row, items)))
        }),
    ]
}

fn matching(twins: &[Twin], row: &str) -> impl Iterator<Item = i32> {
    (0..).zip(twins).filter(|(_, twin)| twin.is_match(row)).map(|(index, _)| index)
}

struct Words<'a> {
    automaton: &'a AhoCorasick,
    are_whole: bool,
}

impl<'a> Words<'a> {
    fn new(c: &'a Given) -> Result<Self> {
        let are_whole = c.is_set("whole_words");
        let kind = if are_whole { MatchKind::Standard } else { MatchKind::LeftmostLongest };
        let build = || AhoCorasick::builder().match_kind(kind).build(c.texts("patterns"));
        let automaton = once(&c.prepared.words, build);
        let automaton = automaton.map_err(|error| ArrowError::ExternalError(error.into()))?;
        Ok(Self { automaton, are_whole })
    }

    /// Those that count: from the left, the longest at each place.
    fn occurrences(&self, row: &'a str) -> impl Iterator<Item = Match> {
        let any = (!self.are_whole).then(|| self.automaton.find_iter(row));
        let whole = self.are_whole.then(|| self.whole_occurrences(row));
        any.into_iter().flatten().chain(whole.into_iter().flatten())
    }

    fn whole_occurrences(&self, row: &str) -> Vec<Match> {
        let is_edge = |beside: Option<char>| !beside.is_some_and(regex_syntax::is_word_character);
        let is_whole = |word: &Match| {
            is_edge(row[..word.start()].chars().next_back())
                && is_edge(row[word.end()..].chars().next())
        };
        let mut all = Vec::from_iter(self.automaton.find_overlapping_iter(row).filter(is_whole));
        all.sort_by_key(|word| (word.start(), Reverse(word.end()), word.pattern()));
        all.dedup_by(|word, kept| word.start() < kept.end());
        all
    }
}
