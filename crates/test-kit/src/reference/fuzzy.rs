//! Distances and similarities, by `strsim`.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ArrowPrimitiveType, Int32Array, PrimitiveArray, StructArray};
use arrow::datatypes::{Field, Float64Type, Int32Type};
use arrow::error::Result;
use gpu_arrow_strings::OptionValue;

use super::Entry;
use super::given::{Given, Strings};

pub(super) fn entries() -> Vec<Entry> {
    vec![
        Entry::new("levenshtein", |c| of_pairs::<Int32Type>(c, distance)),
        Entry::new("jaro_winkler", |c| of_pairs::<Float64Type>(c, strsim::jaro_winkler)),
        Entry::new("best_match", |c| match c.text("metric") {
            "jaro_winkler" => closest::<Float64Type>(c, strsim::jaro_winkler, -1.0),
            _ => closest::<Int32Type>(c, distance, 1.0),
        })
        .trying("patterns", [&["ab", "", "aba", "é b", "ab", "a語😀 b"][..], &["b"], &[]])
        .trying("cutoff", [OptionValue::from(1), 0.into(), 1.0.into(), 0.75.into()])
        .mending(|options| match (options.text("metric"), options.number("cutoff")) {
            ("" | "levenshtein", Some(0.75)) => options.with("cutoff", 7),
            _ => options,
        }),
    ]
}

fn distance(left: &str, right: &str) -> i32 {
    strsim::levenshtein(left, right) as i32
}

fn of_pairs<T: ArrowPrimitiveType>(
    c: &Given,
    score: fn(&str, &str) -> T::Native,
) -> Result<ArrayRef> {
    let sides = [Strings::of(c.operands[0].array())?, Strings::of(c.operands[1].array())?];
    let text = |side: usize, row| sides[side].get(c.operands[side].column().map_or(0, |_| row));
    let scores = (0..c.count()).map(|row| Some(score(text(0, row)?, text(1, row)?)));
    Ok(Arc::new(PrimitiveArray::<T>::from_iter(scores)))
}

/// A score times `sign` is less for a closer name.
fn closest<T: ArrowPrimitiveType<Native: Into<f64>>>(
    c: &Given,
    score: fn(&str, &str) -> T::Native,
    sign: f64,
) -> Result<ArrayRef> {
    let key = |(_, score): &(i32, T::Native)| sign * (*score).into();
    let is_close = |found: &_| c.number("cutoff").is_none_or(|cutoff| key(found) <= sign * cutoff);
    let best = |row: Option<&str>| {
        let row = row?;
        let all = (0..).zip(c.texts("patterns").iter().map(|name| score(row, name)));
        all.min_by(|one, other| key(one).total_cmp(&key(other))).filter(is_close)
    };
    let found = Vec::from_iter(c.rows()?.iter().map(best));
    let indexes = Int32Array::from_iter(found.iter().map(|own| own.map(|own| own.0)));
    let scores = PrimitiveArray::<T>::from_iter(found.iter().map(|own| own.map(|own| own.1)));
    let fields = vec![
        Field::new("index", indexes.data_type().clone(), true),
        Field::new("score", T::DATA_TYPE, true),
    ];
    let nulls = indexes.nulls().cloned();
    Ok(Arc::new(StructArray::new(fields.into(), vec![Arc::new(indexes), Arc::new(scores)], nulls)))
}
