//! The calls that the programs make, and a quick check of their answers.

use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow::array::{Array, ArrayRef};
use arrow::util::display::array_value_to_string;
use gpu_arrow_strings::{self as ours, Regex};

/// A function of one column, on the global engine.
#[derive(Clone)]
pub enum Task {
    Upper,
    Lower,
    Contains(&'static str),
    Split(&'static str),
    IsMatch(String),
    /// The first group.
    Extract(String),
    Replace(String, &'static str),
}

pub type Call = Box<dyn Fn(&ArrayRef) -> Result<ArrayRef> + Sync>;
/// The answer for one row, as arrow prints it.
type Reference = Box<dyn Fn(&str) -> Option<String>>;

impl Task {
    /// Swaps each key with its value: the costly call of several programs.
    pub fn swap_pairs() -> Self {
        Self::Replace(r"(\w+)=(\w+)".into(), "$2:$1")
    }

    pub fn compile(&self) -> Result<Call> {
        Ok(match *self {
            Self::Upper => Box::new(|rows| Ok(ours::to_upper(rows)?)),
            Self::Lower => Box::new(|rows| Ok(ours::to_lower(rows)?)),
            Self::Contains(text) => Box::new(move |rows| Ok(Arc::new(ours::contains(rows, text)?))),
            Self::Split(text) => Box::new(move |rows| Ok(Arc::new(ours::split(rows, text)?))),
            Self::IsMatch(ref pattern) => {
                let regex = Regex::new(pattern)?;
                Box::new(move |rows| Ok(Arc::new(ours::regexp_is_match(rows, &regex)?)))
            }
            Self::Extract(ref pattern) => {
                let regex = Regex::new(pattern)?;
                Box::new(move |rows| Ok(ours::regexp_extract(rows, &regex, 1)?))
            }
            Self::Replace(ref pattern, replacement) => {
                let regex = Regex::new(pattern)?;
                Box::new(move |rows| Ok(ours::regexp_replace(rows, &regex, replacement)?))
            }
        })
    }

    fn reference(&self) -> Result<Reference> {
        Ok(match *self {
            Self::Upper => Box::new(|row| Some(row.to_uppercase())),
            Self::Lower => Box::new(|row| Some(row.to_lowercase())),
            Self::Contains(text) => Box::new(move |row| Some(row.contains(text).to_string())),
            Self::Split(text) => {
                Box::new(move |row| Some(format!("[{}]", row.replace(text, ", "))))
            }
            Self::IsMatch(ref pattern) => {
                let regex = regex::Regex::new(pattern)?;
                Box::new(move |row| Some(regex.is_match(row).to_string()))
            }
            Self::Extract(ref pattern) => {
                let regex = regex::Regex::new(pattern)?;
                Box::new(move |row| Some(regex.captures(row)?.get(1)?.as_str().into()))
            }
            Self::Replace(ref pattern, replacement) => {
                let regex = regex::Regex::new(pattern)?;
                Box::new(move |row| Some(regex.replace_all(row, replacement).into()))
            }
        })
    }
}

/// The answers of std or `regex` for some rows. They are worked out before the clock starts, so
/// checking takes under a millisecond, and the same time on every back end.
pub struct SpotCheck {
    lengths: Vec<usize>,
    /// A batch, a row in it, and the answer.
    spots: Vec<(usize, usize, Option<String>)>,
}

impl SpotCheck {
    pub fn new(task: &Task, batches: &[ArrayRef], spots: usize) -> Result<Self> {
        let (reference, mut rng) = (task.reference()?, fastrand::Rng::with_seed(1));
        let spot = |_| {
            let batch = rng.usize(..batches.len());
            let row = rng.usize(..batches[batch].len());
            Ok((batch, row, reference(&array_value_to_string(&batches[batch], row)?)))
        };
        let spots = (0..spots).map(spot).collect::<Result<_>>()?;
        Ok(Self { lengths: batches.iter().map(Array::len).collect(), spots })
    }

    pub fn check(&self, results: &[ArrayRef]) -> Result<()> {
        let lengths = results.iter().map(Array::len);
        ensure!(lengths.eq(self.lengths.iter().copied()), "a result has the wrong number of rows");
        for &(batch, row, ref expected) in &self.spots {
            let result = &results[batch];
            let answer = result.is_valid(row).then(|| array_value_to_string(result, row));
            let answer = answer.transpose()?;
            ensure!(
                answer == *expected,
                "batch {batch}, row {row} is {answer:?}, not {expected:?}"
            );
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::StringArray;

    use super::*;

    #[test]
    fn a_wrong_row_or_length_fails_the_spot_check() {
        let batch = |rows: &[&str]| [Arc::new(StringArray::from(rows.to_vec())) as ArrayRef];
        let spots = SpotCheck::new(&Task::Upper, &batch(&["a", "ß"]), 16).unwrap();
        spots.check(&batch(&["A", "SS"])).unwrap();
        assert!(spots.check(&batch(&["A", "ß"])).is_err());
        assert!(spots.check(&batch(&["A", "SS", ""])).is_err());
    }
}
