//! The functions of one regex, by the `regex` crate.

use std::borrow::Cow;

use arrow::array::{Array, ArrayRef, AsArray, StringBuilder, StructArray, make_array};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{DataType, Field};
use arrow::error::{ArrowError, Result};
use regex::CaptureLocations;

use super::Entry;
use super::given::{Given, erased, unfit};
use super::text::pieces;
use crate::Twin;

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
                let (regex, text) = twin.on(row);
                regex.find_iter(&text).count()
            })
        }),
        Entry::new("regexp_replace", |c| {
            let (twin, template, max) = (c.twin()?, c.text("replacement"), c.size("max"));
            c.to_texts(|row| {
                Some(match (twin.on(row), max.unwrap_or(0)) {
                    // To the `regex` crate a limit of 0 is no limit.
                    _ if max == Some(0) => row.into(),
                    ((regex, Cow::Borrowed(_)), max) => regex.replacen(row, max, template),
                    ((regex, Cow::Owned(marked)), max) => {
                        regex.replacen(&marked, max, template).replace('\r', "\n").into()
                    }
                })
            })
        }),
        Entry::new("regexp_split", |c| {
            let (twin, most) = (c.twin()?, pieces(c));
            c.to_lists(|row, items| {
                let ((regex, text), mut start) = (twin.on(row), 0);
                for found in regex.find_iter(&text).take(most - 1) {
                    items.append_value(&row[start..found.start()]);
                    start = found.end();
                }
                items.append_value(&row[start..]);
                true
            })
        }),
        Entry::new("regexp_extract", |c| {
            let (mut groups, group) = (Groups::new(c.twin()?), group(c)?);
            c.to_texts(|row| groups.find(row).then(|| groups.get(row, group))?)
        }),
        Entry::new("regexp_captures", |c| {
            let mut groups = Groups::new(c.twin()?);
            c.to_lists(|row, items| groups.append(row, items))
        }),
        Entry::new("regexp_extract_all", |c| {
            let (twin, group) = (c.twin()?, group(c)?);
            c.to_lists(|row, items| {
                let (regex, text) = twin.on(row);
                match group {
                    0 => items.extend(regex.find_iter(&text).map(|own| Some(&row[own.range()]))),
                    _ => items.extend(
                        regex.captures_iter(&text).map(|own| Some(&row[own.get(group)?.range()])),
                    ),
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
            Ok(make_array(field.to_data().into_builder().nulls(nulls).build()?))
        })
        .trying("name", ["n"]),
    ]
}

/// Finds the groups of a row's first match.
pub(super) struct Groups<'a> {
    twin: &'a Twin,
    spans: CaptureLocations,
}

impl<'a> Groups<'a> {
    pub fn new(twin: &'a Twin) -> Self {
        Self { twin, spans: twin.regex().capture_locations() }
    }

    fn find(&mut self, row: &str) -> bool {
        let (regex, text) = self.twin.on(row);
        regex.captures_read(&mut self.spans, &text).is_some()
    }

    fn get<'r>(&self, row: &'r str, group: usize) -> Option<&'r str> {
        self.spans.get(group).map(|(start, end)| &row[start..end])
    }

    /// Adds groups 1 and up, if there is a match, and says whether there is.
    pub fn append(&mut self, row: &str, items: &mut StringBuilder) -> bool {
        let is_found = self.find(row);
        items.extend((1..self.spans.len()).filter(|_| is_found).map(|group| self.get(row, group)));
        is_found
    }
}

/// The number of the group that the option `group` names.
fn group(c: &Given) -> Result<usize> {
    let Some(name) = c.optional_text("group") else { return Ok(c.integer("group") as usize) };
    let found = c.twin()?.regex().capture_names().position(|own| own == Some(name));
    found.ok_or_else(|| ArrowError::InvalidArgumentError(format!("no group is named {name}")))
}

fn extract_groups(c: &Given) -> Result<ArrayRef> {
    let (regex, mut groups) = (c.twin()?.regex(), Groups::new(c.twin()?));
    let mut columns = Vec::from_iter((1..regex.captures_len()).map(|_| StringBuilder::new()));
    let append = |row: Option<&str>| {
        let matched = row.filter(|row| groups.find(row));
        for (group, texts) in (1..).zip(&mut columns) {
            texts.append_option(matched.and_then(|row| groups.get(row, group)));
        }
        matched.is_some()
    };
    let nulls = NullBuffer::from_iter(c.rows()?.iter().map(append));
    let fields = regex.capture_names().enumerate().skip(1).map(|(number, name)| {
        Field::new(name.map_or_else(|| number.to_string(), str::to_owned), DataType::Utf8, true)
    });
    let columns = columns.iter_mut().map(|texts| erased(Ok(texts.finish())));
    erased(StructArray::try_new(fields.collect(), columns.collect::<Result<_>>()?, Some(nulls)))
}
