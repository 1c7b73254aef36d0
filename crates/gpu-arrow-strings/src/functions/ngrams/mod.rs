//! What the functions of n-grams share: their options, and reading a list as n-grams.

#[cfg(feature = "cuda")]
pub(super) mod gpu;

use std::fmt;

use arrow_array::ListArray;

use super::list::items_of;
use super::prelude::*;
use crate::column::layout::{Layout, Rows, with_rows};
use crate::column::lists::Lists;
use crate::process::interrupt::Pace;

/// Each byte is read once for each n-gram that has it, so these bound the work.
const MAX_ITEMS: usize = 1_000;
const MAX_SEPARATOR_BYTES: usize = 256;

pub(super) const TEXT_LISTS: Parameter = Parameter::new("column", Kind::Lists, "lists of text");
pub(super) const N: Parameter = Parameter::new("n", Kind::Count, "the items in an n-gram");
pub(super) const JOINED_BY: Parameter =
    Parameter::new("separator", Kind::Text, "what stands between the items of an n-gram");

/// `n` items in a row, joined by a separator.
#[derive(Clone, Hash, PartialEq)]
pub(super) struct NgramShape {
    n: usize,
    separator: String,
}

impl NgramShape {
    pub(super) fn new(n: usize, separator: &str) -> Result<Self> {
        if !(1..=MAX_ITEMS).contains(&n) {
            return Err(invalid(format!("n must be from 1 to {MAX_ITEMS}, not {n}")));
        }
        if separator.len() > MAX_SEPARATOR_BYTES {
            return Err(invalid(format!(
                "the separator has {} bytes, and the limit is {MAX_SEPARATOR_BYTES}",
                separator.len()
            )));
        }
        Ok(Self { n, separator: if n == 1 { "" } else { separator }.into() })
    }

    /// Calls `visit` with the n-grams of each list in turn. A null list has none. It stops early
    /// if the call is interrupted.
    pub(super) fn for_each_list(
        &self,
        lists: &ListArray,
        mut visit: impl FnMut(&Ngrams, &mut Pace),
    ) -> Result<()> {
        let (lists, mut pace) = (Lists::of(lists)?, Pace::new());
        let mut grams = Ngrams { shape: self, text: String::new(), starts: Vec::new() };
        with_rows!(Rows::of(&lists.items)?, items => {
            let mut items = items.iter();
            for length in lists.offsets.lengths() {
                grams.read(items.by_ref().take(length).flatten());
                visit(&grams, &mut pace);
            }
        });
        crate::process::interrupt::check()
    }
}

impl fmt::Display for NgramShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {:?}", self.n, self.separator)
    }
}

/// The layout of the text in these lists.
pub(super) fn item_layout(lists: Type) -> Result<Layout> {
    Layout::of(items_of(lists.data_type)?)
}

/// The items of one list, each followed by the separator, so that an n-gram is a slice.
pub(super) struct Ngrams<'a> {
    shape: &'a NgramShape,
    text: String,
    /// Of each item, and then the text's end.
    starts: Vec<usize>,
}

impl Ngrams<'_> {
    pub(super) fn n(&self) -> usize {
        self.shape.n
    }

    pub(super) fn count(&self) -> usize {
        self.starts.len().saturating_sub(self.shape.n)
    }

    #[inline]
    pub(super) fn get(&self, place: usize) -> &str {
        &self.text[self.starts[place]..self.starts[place + self.n()] - self.shape.separator.len()]
    }

    fn read<'t>(&mut self, items: impl Iterator<Item = &'t str>) {
        self.text.clear();
        self.starts.clear();
        self.starts.push(0);
        for item in items {
            self.text.push_str(item);
            match self.shape.separator.as_bytes() {
                [] => {}
                [byte] => self.text.push(char::from(*byte)),
                _ => self.text.push_str(&self.shape.separator),
            }
            self.starts.push(self.text.len());
        }
    }
}
