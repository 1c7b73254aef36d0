//! Functions of many words or regexes.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int32Array, ListArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field};

use super::search::{booleans, numbers};
use super::texts::Texts;
use crate::error::{Result, too_much_text};
use crate::interrupt::Pace;
use crate::layout::{Rows, with_rows};
use crate::operation::OnCpu;
use crate::pattern::TextList;
use crate::pattern::rules::{RuleSession, Rules};
use crate::pattern::words::StringSet;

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

pub(crate) fn first_match(rows: Rows, rules: &Rules) -> ArrayRef {
    let mut session = RuleSession::new(rules);
    let first = |row| Some(session.matches(rows.get(row)?).next()? as i32);
    Arc::new(Int32Array::from_iter((0..rows.len()).map(first)))
}

pub(crate) fn which_match(call: &OnCpu, rules: &Rules) -> Result<ArrayRef> {
    let (rows, mut session) = (call.text(), RuleSession::new(rules));
    let (mut items, mut offsets) = (Vec::new(), vec![0]);
    for row in 0..rows.len() {
        if let Some(row) = rows.get(row) {
            items.extend(session.matches(row).map(|rule| rule as i32));
        }
        let fits = size_of_val(&items[..]) <= call.budget;
        offsets.push(i32::try_from(items.len()).ok().filter(|_| fits).ok_or_else(too_much_text)?);
    }
    let field = Arc::new(Field::new_list_field(DataType::Int32, true));
    let (offsets, items) = (OffsetBuffer::new(offsets.into()), Arc::new(Int32Array::from(items)));
    Ok(Arc::new(ListArray::try_new(field, offsets, items, rows.array().nulls().cloned())?))
}

pub(crate) fn first_captures(call: &OnCpu, rules: &Rules) -> Result<ArrayRef> {
    let (rows, mut session) = (call.text(), RuleSession::new(rules));
    let mut texts = Texts::new(call, 0);
    for row in 0..rows.len() {
        let first = rows.get(row).and_then(|row| Some((row, session.matches(row).next()?)));
        if let Some((row, rule)) = first {
            session.for_each_group(rule, row, |group| texts.add_string(group));
        }
        texts.end_list(first.is_some());
    }
    texts.finish_lists(call.result_type)
}
