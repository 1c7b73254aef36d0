//! Recently compiled patterns and sets, for the calls that bring theirs as text each time.

use std::collections::VecDeque;
use std::sync::Arc;

use super::rules::RegexSet;
use super::syntax::Syntax;
use super::words::StringSet;
use super::{Pattern, RegexOptions, TextList};
use crate::error::Result;
use crate::process::Mutex;

/// The latest used first.
pub(super) struct Recent<T> {
    capacity: usize,
    values: Mutex<VecDeque<T>>,
}

static PATTERNS: Recent<Arc<Pattern>> = Recent::new(32);
/// Sets are large, so few are kept.
static WORDS: Recent<StringSet> = Recent::new(4);
static RULES: Recent<RegexSet> = Recent::new(4);

impl<T: Clone> Recent<T> {
    pub(super) const fn new(capacity: usize) -> Self {
        Self { capacity, values: Mutex::new(VecDeque::new()) }
    }

    pub(super) fn find(&self, is_wanted: impl Fn(&T) -> bool) -> Option<T> {
        let mut values = self.values.lock();
        let index = values.iter().position(is_wanted)?;
        values.make_contiguous()[..=index].rotate_right(1);
        Some(values[0].clone())
    }

    pub(super) fn add(&self, value: T) -> T {
        let mut values = self.values.lock();
        values.truncate(self.capacity - 1);
        values.push_front(value.clone());
        value
    }
}

pub(super) fn get_or_compile(
    key: String,
    parse: impl FnOnce() -> Result<Syntax>,
) -> Result<Arc<Pattern>> {
    match PATTERNS.find(|pattern| pattern.key == key) {
        Some(known) => Ok(known),
        None => Ok(PATTERNS.add(Pattern::new(key, parse()?)?)),
    }
}

pub(crate) fn words(list: TextList) -> StringSet {
    WORDS.find(|set| set.words.list == list).unwrap_or_else(|| WORDS.add(StringSet::of(list)))
}

pub(crate) fn rules(list: TextList, options: &RegexOptions) -> Result<RegexSet> {
    match RULES.find(|set| set.0.list == list && set.0.options == *options) {
        Some(known) => Ok(known),
        None => Ok(RULES.add(RegexSet::of(list, options)?)),
    }
}
