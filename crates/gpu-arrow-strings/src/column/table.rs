//! Host input: batches of columns, their rows numbered end to end, and what those rows weigh.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;

use super::dictionary;
use super::layout::{self, Rows};
use super::unchecked_text::{TextCheck, pending_check};
use crate::error::Result;

/// Views and dictionaries are weighed by this many runs of rows where a guess will do.
const SAMPLES: usize = 64;
const SAMPLE_ROWS: usize = 16;
/// A smaller guess is checked, since it would leave all the work to a few threads.
const MIN_GUESSED_WEIGHT: usize = 1 << 20;

pub(crate) struct Table<'a> {
    /// The columns of the first batch, then those of the second.
    columns: Vec<&'a dyn Array>,
    width: usize,
    /// The first row of each batch, and then the number of all.
    starts: Vec<usize>,
    /// What must pass before the text is read, if it is unchecked.
    pub text_check: Option<TextCheck>,
}

/// Rows of one batch, counted from its start.
#[derive(Clone)]
pub(crate) struct Segment {
    pub batch: usize,
    pub rows: Range<usize>,
}

impl<'a> Table<'a> {
    pub(crate) fn new(width: usize) -> Self {
        Self { columns: Vec::new(), width, starts: vec![0], text_check: pending_check() }
    }

    pub(crate) fn of_column(batches: impl IntoIterator<Item = &'a dyn Array>) -> Self {
        let mut table = Self::new(1);
        batches.into_iter().for_each(|batch| table.add_batch(batch.len(), [batch]));
        table
    }

    pub(crate) fn add_batch(
        &mut self,
        rows: usize,
        columns: impl IntoIterator<Item = &'a dyn Array>,
    ) {
        self.columns.extend(columns);
        self.starts.push(self.rows() + rows);
    }

    pub(crate) fn rows(&self) -> usize {
        self.starts[self.batches()]
    }

    pub(crate) fn batches(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn rows_of(&self, batch: usize) -> Range<usize> {
        self.starts[batch]..self.starts[batch + 1]
    }

    pub(crate) fn batch_at(&self, row: usize) -> usize {
        self.starts.partition_point(|start| *start <= row) - 1
    }

    /// None is empty.
    pub(crate) fn segments(&self, rows: Range<usize>) -> impl Iterator<Item = Segment> {
        let batches =
            (self.batch_at(rows.start)..self.batches()).map(|batch| (batch, self.rows_of(batch)));
        let touched = batches.take_while(move |(_, own)| own.start < rows.end);
        let clip = move |(batch, own): (usize, Range<usize>)| Segment {
            batch,
            rows: rows.start.saturating_sub(own.start)..rows.end.min(own.end) - own.start,
        };
        touched.map(clip).filter(|segment| !segment.rows.is_empty())
    }

    /// Each column's rows in the segment, with dictionaries unpacked.
    pub(crate) fn slices(&self, segment: &Segment) -> Result<Vec<ArrayRef>> {
        let slice = |column: &&dyn Array| {
            let slice = column.slice(segment.rows.start, segment.rows.len());
            Ok(dictionary::unpack(&slice)?.unwrap_or(slice))
        };
        self.columns_of(segment.batch).iter().map(slice).collect()
    }

    /// For each column, its slices in these rows.
    pub(crate) fn slices_by_column(&self, rows: Range<usize>) -> Result<Vec<Vec<ArrayRef>>> {
        let mut columns = vec![Vec::new(); self.width];
        for segment in self.segments(rows) {
            columns.iter_mut().zip(self.slices(&segment)?).for_each(|(all, slice)| all.push(slice));
        }
        Ok(columns)
    }

    pub(crate) fn weight(&self, rows: Range<usize>) -> usize {
        let of_segment = |Segment { batch, rows }| {
            let columns = self.columns_of(batch).iter();
            columns.map(|column| weigh(*column, rows.clone())).sum::<usize>().max(1)
        };
        self.segments(rows).map(of_segment).sum()
    }

    /// Exact for offsets. Views and keys are sampled, since one thread would otherwise read them
    /// all before any work starts.
    pub(crate) fn estimated_weight(&self, rows: Range<usize>) -> usize {
        let columns = self.columns.iter().take(self.width);
        if rows.len() <= 4 * SAMPLES * SAMPLE_ROWS
            || !columns.map(|c| c.data_type()).any(is_slow_to_weigh)
        {
            return self.weight(rows);
        }
        let starts = (0..SAMPLES).map(|sample| rows.start + sample * (rows.len() / SAMPLES));
        let mut samples: Vec<_> =
            starts.map(|start| self.weight(start..start + SAMPLE_ROWS)).collect();
        // A giant row in a sample says nothing of the others.
        samples.sort_unstable();
        let usual = &samples[..SAMPLES - 2];
        match usual.iter().sum::<usize>().div_ceil(usual.len() * SAMPLE_ROWS) * rows.len() {
            ..MIN_GUESSED_WEIGHT => self.weight(rows),
            guess => guess,
        }
    }

    /// The end of the longest start of `rows` that weighs `limit` at most, or of one row.
    pub(crate) fn run_end(&self, rows: Range<usize>, limit: usize) -> usize {
        // Doubling, then halving, weighs each row a constant number of times.
        let (mut end, mut room, mut step, mut growing) = (rows.start, limit, 64, true);
        while step > 0 && end < rows.end {
            let next = rows.end.min(end + step);
            match room.checked_sub(self.weight(end..next)) {
                Some(left) => (end, room) = (next, left),
                None => growing = false,
            }
            step = if growing { step * 2 } else { step / 2 };
        }
        end.max(rows.start + 1).min(rows.end)
    }

    fn columns_of(&self, batch: usize) -> &[&'a dyn Array] {
        &self.columns[batch * self.width..][..self.width]
    }
}

fn is_slow_to_weigh(data_type: &DataType) -> bool {
    match data_type {
        DataType::Utf8View | DataType::Dictionary(..) => true,
        DataType::List(field) => is_slow_to_weigh(field.data_type()),
        DataType::Struct(fields) => fields.iter().any(|field| is_slow_to_weigh(field.data_type())),
        _ => false,
    }
}

/// What these rows cost, in bytes, wherever work is shared out by size.
fn weigh(array: &dyn Array, rows: Range<usize>) -> usize {
    match array.data_type() {
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => {
            let text = Rows::of(array).map_or(0, |text| text.text_bytes(rows.clone()));
            layout::weight(text, rows.len())
        }
        DataType::Dictionary(..) => {
            layout::weight(dictionary::text_bytes(array, rows.clone()), rows.len())
        }
        DataType::List(_) => {
            let (lists, count) = (array.as_list::<i32>(), rows.len());
            let items = lists.offsets()[rows.start] as usize..lists.offsets()[rows.end] as usize;
            layout::weight(weigh(lists.values(), items), count)
        }
        DataType::Struct(_) => {
            array.as_struct().columns().iter().map(|f| weigh(f, rows.clone())).sum()
        }
        other => other.primitive_width().map_or(rows.len().div_ceil(8), |width| rows.len() * width),
    }
}
