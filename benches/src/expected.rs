//! Checking our answers against those of std, `regex` and arrow.

use anyhow::{Context, Result, bail, ensure};
use arrow::array::{Array, ArrayRef};
use arrow::compute::cast;
use arrow::util::display::{ArrayFormatter, FormatOptions};
use rayon::prelude::*;

use crate::call::Call;
use crate::reference::Reference;

/// The reference's answer for a column of strings, as consecutive batches.
pub struct Expected(Vec<ArrayRef>);

impl Expected {
    /// Works the answer out on all cores.
    pub fn new(call: &Call, rows: &ArrayRef) -> Result<Self> {
        Ok(Self(Reference::new(call)?.on_all_cores(rows)?))
    }

    /// The answer for the column repeated `times` over.
    #[must_use]
    pub fn repeated(&self, times: usize) -> Self {
        Self(self.0.iter().cycle().take(times * self.0.len()).cloned().collect())
    }

    /// Fails, naming the first wrong row, unless `actual` holds these values in some layout.
    pub fn check(&self, actual: &ArrayRef) -> Result<()> {
        let mut rows = 0;
        let mut batches = Vec::new();
        for batch in &self.0 {
            batches.push((rows, batch));
            rows += batch.len();
        }
        ensure!(actual.len() == rows, "{} rows, expected {rows}", actual.len());
        let compare = |(first, batch): (usize, &ArrayRef)| {
            check_batch(first, &actual.slice(first, batch.len()), batch).err()
        };
        batches.into_par_iter().find_map_first(compare).map_or(Ok(()), Err)
    }
}

fn check_batch(first: usize, actual: &ArrayRef, expected: &ArrayRef) -> Result<()> {
    let expected = &cast(expected, actual.data_type())?;
    if actual == expected {
        return Ok(());
    }
    let differs = |row: &usize| actual.slice(*row, 1) != expected.slice(*row, 1);
    let row = (0..actual.len()).find(differs).context("the arrays differ, but in no one row")?;
    bail!("row {} is {:?}, expected {:?}", first + row, show(actual, row)?, show(expected, row)?)
}

fn show(array: &ArrayRef, row: usize) -> Result<String> {
    const MAX_CHARS: usize = 200;
    let formatter = ArrayFormatter::try_new(array, &FormatOptions::new().with_null("null"))?;
    Ok(formatter.value(row).try_to_string()?.chars().take(MAX_CHARS).collect())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::{LargeStringArray, StringArray};

    use super::*;
    use crate::call::Function;

    fn check(actual: &[Option<&str>]) -> Result<(), String> {
        let rows: ArrayRef = Arc::new(StringArray::from(vec![Some("ß"), None]));
        let expected = Expected::new(&Call::new(Function::ToUpper, "").unwrap(), &rows).unwrap();
        let actual: ArrayRef = Arc::new(LargeStringArray::from(actual.to_vec()));
        expected.repeated(2).check(&actual).map_err(|error| error.to_string())
    }

    #[test]
    fn only_the_right_values_pass() {
        let right = Some("SS");
        assert_eq!(check(&[right, None, right, None]), Ok(()));
        assert_eq!(check(&[right, None, right]).unwrap_err(), "3 rows, expected 4");
        let wrong_text = check(&[right, None, Some("S"), Some("")]);
        assert_eq!(wrong_text.unwrap_err(), r#"row 2 is "S", expected "SS""#);
        let not_null = check(&[right, None, right, Some("")]);
        assert_eq!(not_null.unwrap_err(), r#"row 3 is "", expected "null""#);
    }
}
