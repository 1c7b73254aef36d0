//! `any` and `all` over a column that is never in memory all at once.

use anyhow::Result;
use arrow::array::{Array, AsArray, BooleanArray};
use gpu_arrow_strings::{Engine, FunctionOptions};
use serde_json::Value;

use crate::json::Object;

pub(crate) fn is_reduction(function: &str) -> bool {
    matches!(function, "any" | "all")
}

/// `skip_nulls` and `min_count` speak of the whole column, so batches are reduced without them.
pub(crate) struct Reduction<'a> {
    function: &'a str,
    options: &'a Object,
    decided: bool,
    valid_rows: u64,
    has_nulls: bool,
}

impl<'a> Reduction<'a> {
    /// `None` for a function with a result for each row. The options have been validated.
    pub(crate) fn of(function: &'a str, options: &'a Object) -> Option<Self> {
        let start = Self { function, options, decided: false, valid_rows: 0, has_nulls: false };
        is_reduction(function).then_some(start)
    }

    pub(crate) fn add(&mut self, engine: &Engine, batch: &dyn Array) -> Result<()> {
        self.valid_rows += (batch.len() - batch.null_count()) as u64;
        self.has_nulls |= batch.null_count() > 0;
        if !self.decided {
            let result = engine.call_function(self.function, &[batch], &FunctionOptions::default());
            self.decided = result?.as_boolean().value(0) == self.decisive_value();
        }
        Ok(())
    }

    pub(crate) fn finish(self) -> BooleanArray {
        let skip_nulls = self.options.get("skip_nulls").and_then(Value::as_bool).unwrap_or(true);
        let min_count = self.options.get("min_count").and_then(Value::as_u64).unwrap_or(0);
        let nulls_could_decide = !self.decided && !skip_nulls && self.has_nulls;
        let known = self.valid_rows >= min_count && !nulls_could_decide;
        BooleanArray::from(vec![known.then_some(self.decided == self.decisive_value())])
    }

    fn decisive_value(&self) -> bool {
        self.function == "any"
    }
}
