//! Checking a large result against the reference's, on all cores.

use anyhow::{Result, bail, ensure};
use arrow::array::{Array, ArrayRef};
use arrow::compute::cast;
use rayon::prelude::*;

use crate::{Call, Operand, first_difference, read};

/// The reference's answer for one column, as consecutive batches.
pub struct Expected(Vec<ArrayRef>);

impl Expected {
    /// Works the answer out on all cores.
    pub fn new(call: &Call, rows: &ArrayRef) -> Result<Self> {
        Ok(Self(call.reference_on_all_cores(&[Operand::Column(rows.clone())])?))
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
    if *actual != cast(expected, actual.data_type())?
        && let Some((row, difference)) = first_difference(&read(actual), &read(expected))
    {
        bail!("at row {}, in the batch from row {first}: {difference}", first + row);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::{LargeStringArray, StringArray};

    use super::*;

    fn check(actual: &[Option<&str>]) -> Result<(), String> {
        let rows: ArrayRef = Arc::new(StringArray::from(vec![Some("ß"), None]));
        let expected = Expected::new(&Call::of("to_upper"), &rows).unwrap();
        let actual: ArrayRef = Arc::new(LargeStringArray::from(actual.to_vec()));
        expected.repeated(2).check(&actual).map_err(|error| error.to_string())
    }

    #[test]
    fn only_the_right_values_pass() {
        let right = Some("SS");
        assert_eq!(check(&[right, None, right, None]), Ok(()));
        assert_eq!(check(&[right, None, right]).unwrap_err(), "3 rows, expected 4");
        let wrong_text = check(&[right, None, Some("S"), Some("")]).unwrap_err();
        assert!(wrong_text.starts_with("at row 2,") && wrong_text.contains(r#"got: Text("S")"#));
        assert!(check(&[right, None, right, Some("")]).unwrap_err().starts_with("at row 3,"));
    }
}
