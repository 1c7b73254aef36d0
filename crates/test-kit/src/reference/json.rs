//! The values at JSON paths, by serde_json, which is brought to read what Python's `json` does.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use arrow::array::{Array, ArrayRef, StringArray, StructArray};
use arrow::datatypes::Field;
use arrow::error::{ArrowError, Result};
use regex::{Captures, Regex};
use serde_bytes::ByteBuf;
use serde_json::value::RawValue;

use super::Entry;
use super::given::Given;

pub(super) fn entries() -> Vec<Entry> {
    vec![
        Entry::new("json_extract", |c| extract(c, c.text("path")))
            .trying("path", ["$", "$.a", "$[0]['é b']"]),
        Entry::new("json_fields", fields).trying("paths", [&["$.a", "$"][..], &["$[1]"]]),
    ]
}

enum Step {
    Key(String),
    Index(usize),
}

fn fields(c: &Given) -> Result<ArrayRef> {
    let columns =
        c.texts("paths").iter().map(|path| extract(c, path)).collect::<Result<Vec<_>>>()?;
    let fields = c.texts("paths").iter().zip(&columns);
    let fields = fields.map(|(path, column)| Field::new(path, column.data_type().clone(), true));
    Ok(Arc::new(StructArray::new(fields.collect(), columns, c.first().nulls().cloned())))
}

fn extract(c: &Given, path: &str) -> Result<ArrayRef> {
    let steps = steps(path);
    let value = |row: Option<&str>| {
        let Some(row) = row else { return Ok(None) };
        let standard = in_standard_json(row);
        match serde_json::from_str::<&RawValue>(&standard) {
            Ok(root) => Ok(steps.iter().try_fold(root, follow).and_then(|found| {
                let start = found.get().as_ptr().addr() - standard.as_ptr().addr();
                text_of(&row[start..][..found.get().len()])
            })),
            Err(_) if c.is_set("strict") => Err(ArrowError::ParseError(row.into())),
            Err(_) => Ok(None),
        }
    };
    Ok(Arc::new(c.rows()?.iter().map(value).collect::<Result<StringArray>>()?))
}

fn steps(path: &str) -> Vec<Step> {
    static STEP: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r#"(?s)\[(\d+)\]|\.([^.\[]+)|\['((?:\\.|[^'])*)'\]|\["((?:\\.|[^"])*)"\]"#, r"\\(.)"]
            .map(|own| Regex::new(own).unwrap())
    });
    let step = |step: Captures| match step.iter().skip(1).flatten().next().unwrap().as_str() {
        index if step.get(1).is_some() => Step::Index(index.parse().unwrap()),
        key => Step::Key(STEP[1].replace_all(key, "$1").into()),
    };
    STEP[0].captures_iter(path).map(step).collect()
}

/// Python's three further numbers become empty arrays of the same length.
fn in_standard_json(row: &str) -> Cow<'_, str> {
    static PART: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?s)"(?:\\.|[^"\\])*"|(NaN|-?Infinity)"#).unwrap());
    if !row.contains("NaN") && !row.contains("Infinity") {
        return row.into();
    }
    PART.replace_all(row, |part: &Captures| match part.get(1) {
        Some(word) => format!("[{}]", " ".repeat(word.len() - 2)),
        None => part[0].into(),
    })
}

/// Read as bytes, a string may hold half a surrogate pair.
fn follow<'a>(value: &'a RawValue, step: &Step) -> Option<&'a RawValue> {
    match step {
        Step::Index(index) => {
            serde_json::from_str::<Vec<_>>(value.get()).ok()?.get(*index).copied()
        }
        Step::Key(key) => {
            let members: HashMap<ByteBuf, _> = serde_json::from_str(value.get()).ok()?;
            members.get(&ByteBuf::from(key.as_str())).copied()
        }
    }
}

fn text_of(value: &str) -> Option<String> {
    static HALF: LazyLock<regex::bytes::Regex> =
        LazyLock::new(|| regex::bytes::Regex::new(r"(?-u)\xED[\xA0-\xBF][\x80-\xBF]").unwrap());
    if !value.starts_with('"') {
        return (value != "null").then(|| value.into());
    }
    let bytes: ByteBuf = serde_json::from_str(value).unwrap();
    Some(String::from_utf8(HALF.replace_all(&bytes, "\u{FFFD}".as_bytes()).into()).unwrap())
}
