//! A `Select` between two readers.

use std::collections::VecDeque;

use arrow_array::{Array, RecordBatch, RecordBatchOptions, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};

use super::typed_select::TypedSelect;
use crate::column::layout::check_column_type;
use crate::column::rearrange::join;
use crate::column::table::Table;
use crate::engine::Engine;
use crate::error::Result;

/// The input that is read ahead for one trip: enough for two chunks on each of 16 threads.
const GROUP_BYTES: usize = 64 << 20;
/// What a batch costs beside its rows, which bounds the number of tiny ones in a group.
const BATCH_BYTES: usize = 4 << 10;
/// Results are merged up to this many rows, the usual size of a batch.
const MERGED_ROWS: usize = 8192;

pub(super) struct Reader<R> {
    select: TypedSelect,
    engine: Engine,
    /// The input rows that have given their results.
    rows_done: usize,
    /// `None` after its end, or an error.
    input: Option<R>,
    ready: VecDeque<Result<RecordBatch, ArrowError>>,
}

impl<R: RecordBatchReader> Reader<R> {
    pub(super) fn new(select: TypedSelect, engine: Engine, input: R) -> Self {
        Self { select, engine, rows_done: 0, input: Some(input), ready: VecDeque::new() }
    }

    /// Runs the next group. The batches before a bad one still give their results.
    fn advance(&mut self, mut input: R) {
        let (mut group, mut bytes, mut failure) = (Vec::new(), 0, None::<ArrowError>);
        while bytes < GROUP_BYTES {
            match input.next() {
                Some(Ok(batch)) => bytes += size_of_batch(group.push_mut(batch)),
                Some(Err(error)) => {
                    failure = Some(error);
                    break;
                }
                None => break,
            }
        }
        let outcome = match self.run(&group) {
            // A function may have failed on one batch only, so each is tried alone.
            Err(_) if group.len() > 1 => group.chunks(1).try_for_each(|batch| self.run(batch)),
            outcome => outcome,
        };
        let failure = outcome.err().map(ArrowError::from).or(failure);
        self.input = (failure.is_none() && bytes >= GROUP_BYTES).then_some(input);
        self.ready.extend(failure.map(Err));
    }

    fn run(&mut self, batches: &[RecordBatch]) -> Result<()> {
        if !batches.is_empty() {
            let outcome = self.select.on_host(&self.engine, batches);
            self.merge(outcome.map_err(|error| error.after_rows(self.rows_done))?.0);
            self.rows_done += batches.iter().map(RecordBatch::num_rows).sum::<usize>();
        }
        Ok(())
    }

    fn merge(&mut self, mut results: Vec<RecordBatch>) {
        results.retain(|batch| batch.num_rows() > 0);
        let mut rows = 0;
        let fits = |last: &RecordBatch, next: &RecordBatch| {
            rows += last.num_rows();
            let fits = rows + next.num_rows() <= MERGED_ROWS;
            rows *= usize::from(fits);
            fits
        };
        for run in results.chunk_by(fits) {
            // They stay apart if their keys or offsets would overflow together.
            let column = |index| join(run.iter().map(|batch| batch.column(index)));
            let columns = (0..self.select.schema.fields().len()).map(column).collect::<Result<_>>();
            let rows = RecordBatchOptions::new()
                .with_row_count(Some(run.iter().map(RecordBatch::num_rows).sum()));
            match columns.and_then(|columns| {
                Ok(RecordBatch::try_new_with_options(self.select.schema.clone(), columns, &rows)?)
            }) {
                Ok(merged) => self.ready.push_back(Ok(merged)),
                Err(_) => self.ready.extend(run.iter().cloned().map(Ok)),
            }
        }
    }
}

/// Estimates a batch's bytes. For a column of a type that functions take, it counts only the
/// batch's own rows, and not the rest of a buffer that it shares with other batches.
fn size_of_batch(batch: &RecordBatch) -> usize {
    let size = |column: &dyn Array| match check_column_type(crate::column::dictionary::value_type(
        column.data_type(),
    )) {
        Ok(()) => Table::of_column([column]).weight(0..column.len()),
        Err(_) => column.to_data().get_slice_memory_size().unwrap_or(GROUP_BYTES),
    };
    BATCH_BYTES + batch.columns().iter().map(|column| size(column)).sum::<usize>()
}

impl<R: RecordBatchReader> Iterator for Reader<R> {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            let input = self.input.take()?;
            self.advance(input);
        }
        self.ready.pop_front()
    }
}

impl<R: RecordBatchReader> RecordBatchReader for Reader<R> {
    fn schema(&self) -> SchemaRef {
        self.select.schema.clone()
    }
}
