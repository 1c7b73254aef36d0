//! Functions that build strings out of the pieces of a row.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, StructArray};
use arrow_buffer::NullBufferBuilder;
use arrow_schema::DataType;
use memchr::memmem;

use crate::column::layout::with_rows;
use crate::column::operands::OnCpu;
use crate::column::texts::{Texts, map_rows};
use crate::error::Result;
use crate::pattern::plan::{Plan, Search};
use crate::pattern::{Literal, Pattern, Piece, Session, Template};
use crate::process::interrupt::Pace;

/// The range of each group of a match.
type Groups<'a> = &'a dyn Fn(usize) -> Option<Range<usize>>;

enum Matches<'a> {
    Needle(memmem::Finder<'a>, Pace),
    Pattern(Session<'a>),
}

impl<'a> Matches<'a> {
    fn new(plan: &'a Plan, last_group: usize) -> Self {
        match plan {
            Plan::Literal(Literal { text: needle, .. }) => {
                Self::Needle(memmem::Finder::new(needle), Pace::new())
            }
            Plan::Automata(Search { pattern, .. }) => {
                Self::Pattern(pattern.searcher().session(last_group + 1))
            }
        }
    }

    fn check(&self) -> Result<()> {
        if let Self::Pattern(session) = self { session.check() } else { Ok(()) }
    }

    /// Calls `found` with each match and the text since the one before; returns the text left.
    fn cut<'r>(
        &mut self,
        row: &'r str,
        max: usize,
        mut found: impl FnMut(&str, Groups),
    ) -> &'r str {
        let mut done = 0;
        let mut cut = |groups: Groups| {
            let span = groups(0).unwrap_or(done..done);
            found(&row[done..span.start], groups);
            done = span.end;
        };
        match self {
            Self::Needle(finder, pace) => {
                for start in
                    finder.find_iter(row.as_bytes()).take(max).take_while(|_| pace.allows(1))
                {
                    cut(&|_| Some(start..start + finder.needle().len()));
                }
            }
            Self::Pattern(session) => {
                session.for_each_match(row, max, |found| cut(&|group| found.group(group)));
            }
        }
        &row[done..]
    }
}

pub(crate) fn replace(
    call: &OnCpu,
    plan: &Plan,
    template: &Template,
    max: usize,
) -> Result<ArrayRef> {
    let mut matches = Matches::new(plan, template.groups().last().copied().unwrap_or(0));
    let mut texts = Texts::new(call, call.text().bytes());
    with_rows!(call.text(), array => for row in array {
        if let Some(row) = row {
            let rest = matches.cut(row, max, |gap, groups| {
                texts.push(gap);
                for piece in &template.pieces {
                    texts.push(match piece {
                        Piece::Text(range) => &template.text[range.clone()],
                        Piece::Group(group) => &row[groups(*group).unwrap_or_default()],
                    });
                }
            });
            texts.push(rest);
        }
        texts.end_string(row.is_some());
    });
    matches.check()?;
    texts.finish()
}

pub(crate) fn split(call: &OnCpu, plan: &Plan, max: usize) -> Result<ArrayRef> {
    let (mut matches, mut texts) = (Matches::new(plan, 0), Texts::new(call, call.text().bytes()));
    with_rows!(call.text(), array => for row in array {
        if let Some(row) = row {
            let rest = matches.cut(row, max, |gap, _| texts.add_string(Some(gap)));
            texts.add_string(Some(rest));
        }
        texts.end_list(row.is_some());
    });
    matches.check()?;
    texts.finish_lists(call.result_type)
}

pub(crate) fn split_from_end(call: &OnCpu, separator: &str, max: usize) -> Result<ArrayRef> {
    let (mut texts, mut pieces) = (Texts::new(call, call.text().bytes()), Vec::new());
    let mut pace = Pace::new();
    with_rows!(call.text(), array => for row in array {
        if let Some(row) = row {
            pieces.extend(row.rsplitn(max.saturating_add(1), separator).take_while(|_| pace.allows(1)));
            pieces.drain(..).rev().for_each(|piece| texts.add_string(Some(piece)));
        }
        texts.end_list(row.is_some());
    });
    texts.finish_lists(call.result_type)
}

pub(crate) fn extract(call: &OnCpu, pattern: &Pattern, group: usize) -> Result<ArrayRef> {
    let (mut session, mut texts) = (pattern.searcher().session(group + 1), Texts::new(call, 0));
    with_rows!(call.text(), array => for row in array {
        let mut text = None;
        if let Some(row) = row {
            session.for_each_match(row, 1, |found| text = found.group(group).map(|at| &row[at]));
        }
        texts.add_string(text);
    });
    session.check()?;
    texts.finish()
}

pub(crate) fn captures(call: &OnCpu, pattern: &Pattern) -> Result<ArrayRef> {
    let groups = pattern.groups().len();
    let (mut session, mut texts) = (pattern.searcher().session(groups), Texts::new(call, 0));
    with_rows!(call.text(), array => for row in array {
        let mut matched = false;
        if let Some(row) = row {
            session.for_each_match(row, 1, |found| {
                matched = true;
                (1..groups).for_each(|group| texts.add_string(found.group(group).map(|at| &row[at])));
            });
        }
        texts.end_list(matched);
    });
    session.check()?;
    texts.finish_lists(call.result_type)
}

pub(crate) fn extract_all(call: &OnCpu, pattern: &Pattern, group: usize) -> Result<ArrayRef> {
    let (mut session, mut texts) = (pattern.searcher().session(group + 1), Texts::new(call, 0));
    with_rows!(call.text(), array => for row in array {
        if let Some(row) = row {
            session.for_each_match(row, usize::MAX, |found| texts.add_string(found.group(group).map(|at| &row[at])));
        }
        texts.end_list(row.is_some());
    });
    session.check()?;
    texts.finish_lists(call.result_type)
}

/// `numbers` are those of the fields' groups.
pub(crate) fn extract_groups(
    call: &OnCpu,
    pattern: &Pattern,
    numbers: &[usize],
) -> Result<ArrayRef> {
    let DataType::Struct(fields) = call.result_type else { unreachable!("the result is a struct") };
    let (mut session, mut nulls) =
        (pattern.searcher().session(pattern.groups().len()), NullBufferBuilder::new(call.rows));
    let mut groups =
        Vec::from_iter(fields.iter().map(|_| Texts::in_layout(call.text().layout(), call, 0)));
    with_rows!(call.text(), array => for row in array {
        let mut matched = false;
        if let Some(row) = row {
            session.for_each_match(row, 1, |found| {
                matched = true;
                numbers.iter().zip(&mut groups).for_each(|(group, texts)| texts.add_string(found.group(*group).map(|at| &row[at])));
            });
        }
        if !matched {
            groups.iter_mut().for_each(|texts| texts.end_string(false));
        }
        nulls.append(matched);
    });
    session.check()?;
    let columns = groups.into_iter().map(Texts::finish).collect::<Result<_>>()?;
    Ok(Arc::new(StructArray::try_new(fields.clone(), columns, nulls.finish())?))
}

pub(crate) fn split_part(call: &OnCpu, separator: &str, index: i64) -> Result<ArrayRef> {
    let finder = memmem::Finder::new(separator);
    let distance = usize::try_from(index.unsigned_abs()).unwrap_or(usize::MAX);
    let one_character = separator.chars().next().filter(|c| c.len_utf8() == separator.len());
    map_rows(call, 0, |row| match (one_character, index) {
        (Some(c), 0..) => row.split(c).nth(distance),
        (Some(c), _) => row.rsplit(c).nth(distance - 1),
        // Occurrences can overlap, so they are counted from the start, as `split` finds them.
        (None, 0..) if separator.is_empty() => row.split("").nth(distance),
        (None, _) if separator.is_empty() => row.rsplit("").nth(distance - 1),
        (None, _) => {
            let cuts = || finder.find_iter(row.as_bytes());
            let before =
                if index < 0 { (cuts().count() + 1).checked_sub(distance)? } else { distance };
            let mut cuts = cuts();
            let from = if before == 0 { 0 } else { cuts.nth(before - 1)? + separator.len() };
            Some(&row[from..cuts.next().unwrap_or(row.len())])
        }
    })
}
