//! One field of a JSON Lines file.
//!
//! Arrow's reader cannot tell a column of nulls from a key that no line has, and it refuses a file
//! for half of a surrogate pair under any key.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::BufRead;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use regex::{Captures, Regex};
use serde_json::value::RawValue;

use super::Column;
use super::text::{Lines, abridged, strings};

/// The other fields stay text, so only their syntax can be wrong.
type Object<'a> = BTreeMap<String, &'a RawValue>;

pub(super) fn column(source: impl BufRead + Send + 'static, name: &str) -> Column {
    let (mut lines, name) = (Lines::new(source), name.to_owned());
    let (mut first_keys, mut is_present) = (None, false);
    strings(move |rows| {
        while let Some((number, line)) = lines.next_line()? {
            if line.trim().is_empty() {
                continue;
            }
            let line = with_non_finite_quoted(line);
            let object: Object = serde_json::from_str(&line).with_context(|| {
                format!("line {number} is not one whole JSON object, as JSON Lines needs")
            })?;
            first_keys.get_or_insert_with(|| Vec::from_iter(object.keys().map(|k| abridged(k))));
            let value = field(&object, &name);
            is_present |= value.is_some();
            let text = text(value.map_or("null", RawValue::get))
                .with_context(|| format!("{name:?} at line {number} cannot be read"))?;
            rows.append_option(text);
            return Ok(Some(()));
        }
        if let Some(keys) = &first_keys {
            ensure!(is_present, "there is no column {name:?} in any line; the first has {keys:?}");
        }
        Ok(None)
    })
}

/// Python writes `NaN`, `Infinity` and `-Infinity`, which JSON lacks. Numbers are read as text
/// anyway, so these become strings.
fn with_non_finite_quoted(line: &str) -> Cow<'_, str> {
    static STRING_OR_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:[^"\\]|\\.)*"|NaN|-?Infinity"#).expect("the pattern is valid")
    });
    if !line.contains("NaN") && !line.contains("Infinity") {
        return line.into();
    }
    STRING_OR_NUMBER.replace_all(line, |token: &Captures| match &token[0] {
        string if string.starts_with('"') => string.to_owned(),
        number => format!("\"{number}\""),
    })
}

/// A key with a dot in it comes before a field of an inner object.
fn field<'a>(object: &Object<'a>, name: &str) -> Option<&'a RawValue> {
    object.get(name).copied().or_else(|| {
        name.match_indices('.').find_map(|(dot, _)| {
            let inner = serde_json::from_str(object.get(&name[..dot])?.get()).ok()?;
            field(&inner, &name[dot + 1..])
        })
    })
}

/// A number or a boolean is read as it is written, as in CSV.
fn text(json: &str) -> Result<Option<String>> {
    match json.as_bytes() {
        [b'{', ..] => bail!("it is an object, so name one of its fields, as in a.b"),
        [b'[', ..] => bail!("it is an array, not a string"),
        [b'"', ..] | b"null" => Ok(serde_json::from_str(json)?),
        _ => Ok(Some(json.to_owned())),
    }
}
