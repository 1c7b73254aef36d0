//! Finding the first row for which a program fails.
//!
//! A step sees only a chunk, perhaps filtered or the items of lists, and chunks end in any order.
//! So it does not say which row is at fault. After a failure the CPU halves the input until one row
//! is left, which costs at most one more pass and gives both back ends the same error.

use std::ops::Range;

use super::executor::{Answer, Job};
use crate::column::table::Table;
use crate::error::Result;

impl Job<'_> {
    pub(super) fn naming_bad_row(self, run: impl FnOnce(Self) -> Result<Answer>) -> Result<Answer> {
        let failure = match run(self) {
            Err(error) if error.is_of_a_row() => error,
            outcome => return outcome,
        };
        let mut rows = 0..self.table.rows();
        while rows.len() > 1 {
            let middle = rows.start.midpoint(rows.end);
            match self.try_rows(rows.start..middle) {
                Ok(()) => rows.start = middle,
                Err(error) if error.is_of_a_row() => rows.end = middle,
                Err(other) => return Err(other),
            }
        }
        Err(match self.try_rows(rows.clone()) {
            Err(error) if error.is_of_a_row() => error.in_row(rows.start),
            _ => failure,
        })
    }

    fn try_rows(self, rows: Range<usize>) -> Result<()> {
        let segments = Vec::from_iter(self.table.segments(rows));
        let batches = segments.iter().map(|segment| self.table.slices(segment));
        let batches = batches.collect::<Result<Vec<_>>>()?;
        let mut table = Table::new(batches.first().map_or(0, Vec::len));
        for (segment, columns) in segments.iter().zip(&batches) {
            table.add_batch(segment.rows.len(), columns.iter().map(AsRef::as_ref));
        }
        self.engine.job(self.program, &table, None).on_cpu(None).map(drop)
    }
}
