//! The reductions, over a column that is never in memory all at once.

use std::sync::Arc;

use anyhow::Result;
use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int64Array};
use arrow::datatypes::Int64Type;
use gpu_arrow_strings::{Engine, FunctionOptions};
use test_kit::Options;

/// `skip_nulls` and `min_count` speak of the whole column, so batches are reduced without them.
pub(crate) struct Reduction<'a> {
    function: &'a str,
    options: &'a Options,
    /// Of `any` and `all`.
    decided: bool,
    /// Of `true_count`.
    count: i64,
    valid_rows: usize,
    has_nulls: bool,
}

impl<'a> Reduction<'a> {
    /// The options have been validated.
    pub(crate) fn new(function: &'a str, options: &'a Options) -> Self {
        Self { function, options, decided: false, count: 0, valid_rows: 0, has_nulls: false }
    }

    pub(crate) fn add(&mut self, engine: &Engine, batch: &dyn Array) -> Result<()> {
        self.valid_rows += batch.len() - batch.logical_null_count();
        self.has_nulls |= batch.logical_null_count() > 0;
        if !self.decided {
            let row = engine.call_function(self.function, &[batch], &FunctionOptions::default())?;
            match row.as_boolean_opt() {
                Some(verdict) => self.decided = verdict.value(0) == self.decisive_value(),
                None => self.count += row.as_primitive::<Int64Type>().value(0),
            }
        }
        Ok(())
    }

    pub(crate) fn finish(self) -> ArrayRef {
        if self.function == "true_count" {
            return Arc::new(Int64Array::from(vec![self.count]));
        }
        let skip_nulls = self.options.get("skip_nulls") != Some(&false.into());
        let nulls_could_decide = !self.decided && !skip_nulls && self.has_nulls;
        let known = Some(self.valid_rows) >= self.options.size("min_count") && !nulls_could_decide;
        Arc::new(BooleanArray::from(vec![known.then_some(self.decided == self.decisive_value())]))
    }

    fn decisive_value(&self) -> bool {
        self.function == "any"
    }
}
