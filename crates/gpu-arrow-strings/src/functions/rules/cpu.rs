//! Trying many regexes on each row.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int32Array, ListArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field};

use crate::column::layout::Rows;
use crate::column::operands::OnCpu;
use crate::column::texts::Texts;
use crate::error::{Result, too_much_text};
use crate::pattern::rules::{RuleSession, Rules};

pub(crate) fn first_match(rows: Rows, rules: &Rules) -> Result<ArrayRef> {
    let mut session = RuleSession::new(rules);
    let first = |row| Some(session.matches(rows.get(row)?).next()? as i32);
    let firsts = Int32Array::from_iter((0..rows.len()).map(first));
    session.check()?;
    Ok(Arc::new(firsts))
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
    session.check()?;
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
    session.check()?;
    texts.finish_lists(call.result_type)
}
