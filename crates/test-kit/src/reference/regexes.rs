//! The functions of one regex, by its twin.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, StringBuilder, StructArray, make_array,
};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{DataType, Field};
use arrow::error::{ArrowError, Result};

use super::Entry;
use super::given::{Given, erased, unfit};
use super::text::pieces;
use crate::twin::FirstMatch;

pub(super) fn entries() -> Vec<Entry> {
    vec![
        // Arrow's kernel is this loop, but would compile its regex inside a benchmark's clock.
        Entry::new("regexp_is_match", |c| {
            let twin = c.twin()?;
            c.to_mask(|row| twin.is_match(row))
        }),
        Entry::new("regexp_matches_start", |c| {
            let twin = c.anchored_twin()?;
            c.to_mask(|row| twin.is_match(row))
        }),
        Entry::new("regexp_count", |c| {
            let twin = c.twin()?;
            c.to_counts(|row| {
                let mut count = 0;
                twin.for_each_span(row, usize::MAX, |_| count += 1);
                count
            })
        }),
        Entry::new("regexp_replace", |c| {
            let (twin, template, max) = (c.twin()?, c.text("replacement"), c.size("max"));
            c.to_texts(|row| {
                Some(if max == Some(0) { row.into() } else { twin.replace(row, template, max) })
            })
        }),
        Entry::new("regexp_split", |c| {
            let (twin, most) = (c.twin()?, pieces(c));
            c.to_lists(|row, items| {
                let mut start = 0;
                twin.for_each_span(row, most - 1, |found| {
                    items.append_value(&row[std::mem::replace(&mut start, found.end)..found.start]);
                });
                items.append_value(&row[start..]);
                true
            })
        }),
        Entry::new("regexp_extract", |c| {
            let (mut first, groups) = (FirstMatch::new(c.twin()?), groups(c)?);
            c.to_texts(|row| first.find(row).then(|| first.get(row, &groups))?)
        }),
        Entry::new("regexp_captures", |c| {
            let mut first = FirstMatch::new(c.twin()?);
            c.to_lists(|row, items| first.append(row, items))
        }),
        Entry::new("regexp_extract_all", |c| {
            let (twin, groups) = (c.twin()?, groups(c)?);
            c.to_lists(|row, items| {
                match groups[..] {
                    [0] => {
                        twin.for_each_span(row, usize::MAX, |span| items.append_value(&row[span]))
                    }
                    _ => twin.for_each_group(row, &groups, |span| {
                        items.append_option(span.map(|it| &row[it]))
                    }),
                }
                true
            })
        }),
        Entry::new("regexp_extract_groups", extract_groups),
        Entry::new("field", |c| {
            let structs = c.first().as_struct_opt().ok_or_else(|| unfit(c.first()))?;
            let field = structs.column_by_name(c.text("name")).ok_or_else(|| unfit(structs))?;
            if structs.nulls().is_none() {
                return Ok(field.clone());
            }
            let nulls = NullBuffer::union(structs.nulls(), field.nulls());
            // arrow 59.0 refuses booleans that have an offset and new nulls.
            if let Some(flags) = field.as_boolean_opt() {
                return Ok(Arc::new(BooleanArray::new(flags.values().clone(), nulls)));
            }
            Ok(make_array(field.to_data().into_builder().nulls(nulls).build()?))
        })
        .trying("name", ["n"]),
    ]
}

/// The groups that the option `group` stands for.
fn groups(c: &Given) -> Result<Vec<usize>> {
    let Some(name) = c.optional_text("group") else { return Ok(vec![c.integer("group") as usize]) };
    let found = Some(c.twin()?.members(name)).filter(|groups| !groups.is_empty());
    found.ok_or_else(|| ArrowError::InvalidArgumentError(format!("no group is named {name}")))
}

fn extract_groups(c: &Given) -> Result<ArrayRef> {
    let (twin, mut first) = (c.twin()?, FirstMatch::new(c.twin()?));
    let mut columns = Vec::new();
    for (number, name) in twin.names().into_iter().enumerate().skip(1) {
        let name = name.map_or_else(|| number.to_string(), str::to_owned);
        let groups = twin.members(&name);
        columns.extend((groups[0] == number).then(|| (name, groups, StringBuilder::new())));
    }
    let append = |row: Option<&str>| {
        let matched = row.filter(|row| first.find(row));
        for (_, groups, texts) in &mut columns {
            texts.append_option(matched.and_then(|row| first.get(row, groups)));
        }
        matched.is_some()
    };
    let nulls = NullBuffer::from_iter(c.rows()?.iter().map(append));
    let fields = columns.iter().map(|(name, ..)| Field::new(name, DataType::Utf8, true)).collect();
    let columns = columns.iter_mut().map(|(.., texts)| erased(Ok(texts.finish())));
    erased(StructArray::try_new(fields, columns.collect::<Result<_>>()?, Some(nulls)))
}
