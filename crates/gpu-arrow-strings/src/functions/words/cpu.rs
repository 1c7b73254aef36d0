//! Looking for many words in each row.

use arrow_array::ArrayRef;

use crate::column::layout::{Rows, with_rows};
use crate::column::operands::OnCpu;
use crate::column::texts::Texts;
use crate::error::Result;
use crate::functions::search::cpu::{booleans, numbers};
use crate::pattern::TextList;
use crate::pattern::words::StringSet;
use crate::process::interrupt::Pace;

pub(crate) fn is_in(rows: Rows, set: &StringSet) -> ArrayRef {
    booleans(rows, |row| set.words.contains(row))
}

pub(crate) fn contains_any(rows: Rows, set: &StringSet) -> ArrayRef {
    let mut pace = Pace::new();
    booleans(rows, |row| occurrences(set, row, 1, &mut pace) > 0)
}

pub(crate) fn count_any(rows: Rows, set: &StringSet) -> Result<ArrayRef> {
    let mut pace = Pace::new();
    numbers(rows, |row| occurrences(set, row, usize::MAX, &mut pace))
}

fn occurrences(set: &StringSet, row: &str, max: usize, pace: &mut Pace) -> i64 {
    let mut count = 0;
    set.for_each(row, max, pace, |_, _| count += 1);
    count
}

pub(crate) fn replace_many(
    call: &OnCpu,
    set: &StringSet,
    replacements: &TextList,
) -> Result<ArrayRef> {
    let (mut texts, mut pace) = (Texts::new(call, call.text().bytes()), Pace::new());
    with_rows!(call.text(), array => for row in array {
        if let Some(row) = row {
            let mut done = 0;
            set.for_each(row, usize::MAX, &mut pace, |place, word| {
                texts.push(&row[done..place.start]);
                texts.push(replacements.get(word.min(replacements.len() - 1)));
                done = place.end;
            });
            texts.push(&row[done..]);
        }
        texts.end_string(row.is_some());
    });
    texts.finish()
}
