//! What a user would run without this library: arrow's kernel, or else std or `regex`.

use std::sync::Arc;

use anyhow::Result;
use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Int32Array, ListBuilder, Scalar, StringArray,
    StringArrayType, StringBuilder,
};
use arrow::compute::kernels::comparison as kernels;
use arrow::compute::{bool_and, bool_or, cast};
use arrow::datatypes::DataType;
use rayon::prelude::*;
use regex::Regex;

use crate::call::{Call, Function, one_row};
use crate::floor::value_bytes;

/// A [`Call`] answered with none of our code. Its `$` never matches before a final newline.
pub struct Reference<'a> {
    call: &'a Call,
    regex: Regex,
}

impl<'a> Reference<'a> {
    /// Compiles the call's regex, if it has one.
    pub fn new(call: &'a Call) -> Result<Self> {
        let start = if call.function == Function::RegexpMatchesStart { r"\A" } else { "" };
        let regex = Regex::new(&format!("{start}(?{}:{})", call.flags, call.regex.as_str()))?;
        Ok(Self { call, regex })
    }

    /// Runs on a slice a core, and keeps the results as batches.
    pub fn on_all_cores(&self, rows: &ArrayRef) -> Result<Vec<ArrayRef>> {
        let step = rows.len().div_ceil(rayon::current_num_threads()).max(1);
        let starts = (0..rows.len()).into_par_iter().step_by(step);
        let run = |start: usize| {
            // Threads that share one `Regex` contend for its scratch space.
            let own = Self { call: self.call, regex: self.regex.clone() };
            own.on_one_core(&rows.slice(start, step.min(rows.len() - start)))
        };
        starts.map(run).collect()
    }

    /// Runs on the calling thread. Text comes back as Utf8, and numbers as Int32.
    pub fn on_one_core(&self, rows: &ArrayRef) -> Result<ArrayRef> {
        let needle = || -> Result<_> {
            let needle = StringArray::from(vec![self.call.pattern.as_str()]);
            Ok(Scalar::new(cast(&needle, rows.data_type())?))
        };
        Ok(match self.call.function {
            Function::Any => one_row(bool_or(&truths(rows)?).or(Some(false))),
            Function::All => one_row(bool_and(&truths(rows)?).or(Some(true))),
            Function::Contains => Arc::new(kernels::contains(rows, &needle()?)?),
            Function::StartsWith => Arc::new(kernels::starts_with(rows, &needle()?)?),
            Function::EndsWith => Arc::new(kernels::ends_with(rows, &needle()?)?),
            Function::Like => Arc::new(kernels::like(rows, &needle()?)?),
            Function::Ilike => Arc::new(kernels::ilike(rows, &needle()?)?),
            _ => match rows.data_type() {
                DataType::Utf8View => self.on_strings(rows.as_string_view())?,
                DataType::LargeUtf8 => self.on_strings(rows.as_string::<i64>())?,
                _ => self.on_strings(cast(rows, &DataType::Utf8)?.as_string::<i32>())?,
            },
        })
    }

    fn on_strings<'s, A: Array>(&self, rows: &'s A) -> Result<ArrayRef>
    where
        &'s A: StringArrayType<'s>,
    {
        let (Call { pattern, replacement, .. }, regex) = (self.call, &self.regex);
        let position = |row: &str, at: Option<usize>| at.map_or(-1, |at| chars(&row[..at]));
        Ok(match self.call.function {
            Function::ToUpper => texts(rows, str::to_uppercase),
            Function::ToLower => texts(rows, str::to_lowercase),
            Function::SwapCase => texts(rows, swap_case),
            Function::Length => numbers(rows, chars),
            Function::Find => numbers(rows, |row| position(row, row.find(pattern))),
            Function::Rfind => numbers(rows, |row| position(row, row.rfind(pattern))),
            Function::Count => numbers(rows, |row| row.matches(pattern).count() as i32),
            Function::Replace => texts(rows, |row| row.replace(pattern, replacement)),
            Function::Split => lists(rows, |row| Some(row.split(pattern).map(Some))),
            Function::RegexpIsMatch | Function::RegexpMatchesStart => {
                Arc::new(kernels::regexp_is_match_scalar(rows, regex.as_str(), None)?)
            }
            Function::RegexpCount => numbers(rows, |row| regex.find_iter(row).count() as i32),
            Function::RegexpReplace => texts(rows, |row| regex.replace_all(row, replacement)),
            Function::RegexpSplit => lists(rows, |row| Some(regex.split(row).map(Some))),
            Function::RegexpExtract => lists(rows, |row| {
                let groups = regex.captures(row)?;
                Some((1..groups.len()).map(move |group| Some(groups.get(group)?.as_str())))
            }),
            other => unreachable!("{other:?} has a kernel that takes any array"),
        })
    }
}

fn truths(values: &ArrayRef) -> Result<BooleanArray> {
    Ok(cast(values, &DataType::Boolean)?.as_boolean().clone())
}

fn chars(text: &str) -> i32 {
    text.chars().count() as i32
}

fn swap_case(row: &str) -> String {
    let mut swapped = String::with_capacity(row.len());
    for c in row.chars() {
        match c {
            c if c.is_uppercase() => swapped.extend(c.to_lowercase()),
            c if c.is_lowercase() => swapped.extend(c.to_uppercase()),
            c => swapped.push(c),
        }
    }
    swapped
}

fn texts<'s, T: AsRef<str>>(
    rows: impl StringArrayType<'s>,
    map: impl Fn(&'s str) -> T,
) -> ArrayRef {
    let mut texts = StringBuilder::with_capacity(rows.len(), value_bytes(&rows));
    rows.iter().for_each(|row| texts.append_option(row.map(&map)));
    Arc::new(texts.finish())
}

fn numbers<'s>(rows: impl StringArrayType<'s>, map: impl Fn(&'s str) -> i32) -> ArrayRef {
    Arc::new(rows.iter().map(|row| row.map(&map)).collect::<Int32Array>())
}

fn lists<'s, I: Iterator<Item = Option<&'s str>>>(
    rows: impl StringArrayType<'s>,
    map: impl Fn(&'s str) -> Option<I>,
) -> ArrayRef {
    let mut lists = ListBuilder::new(StringBuilder::new());
    rows.iter().for_each(|row| lists.append_option(row.and_then(&map)));
    Arc::new(lists.finish())
}
