//! Arrow's three string layouts behind one reader.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, LargeStringArray, StringArray, StringViewArray};
use arrow_schema::{DataType, Field, FieldRef};

use crate::error::{Result, invalid};

/// What rows cost, in bytes, wherever work is shared out by size.
pub(crate) fn weight(text_bytes: usize, rows: usize) -> usize {
    const ROW_WEIGHT: usize = 8;
    text_bytes + rows * ROW_WEIGHT
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    Utf8,
    LargeUtf8,
    Utf8View,
}

impl Layout {
    pub(crate) fn of(data_type: &DataType) -> Result<Self> {
        match data_type {
            DataType::Utf8 => Ok(Self::Utf8),
            DataType::LargeUtf8 => Ok(Self::LargeUtf8),
            DataType::Utf8View => Ok(Self::Utf8View),
            other => Err(invalid(format!(
                "expected Utf8, LargeUtf8, Utf8View or a dictionary of one of them, not {other}"
            ))),
        }
    }

    pub(crate) fn data_type(self) -> DataType {
        match self {
            Self::Utf8 => DataType::Utf8,
            Self::LargeUtf8 => DataType::LargeUtf8,
            Self::Utf8View => DataType::Utf8View,
        }
    }

    pub(crate) fn list_field(self) -> FieldRef {
        Arc::new(Field::new_list_field(self.data_type(), true))
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Rows<'a> {
    Utf8(&'a StringArray),
    LargeUtf8(&'a LargeStringArray),
    Utf8View(&'a StringViewArray),
}

/// Evaluates `$body` with `$array` bound to the typed array, so that row loops are monomorphic.
macro_rules! with_rows {
    ($rows:expr, $array:ident => $body:expr) => {
        match $rows {
            $crate::layout::Rows::Utf8($array) => $body,
            $crate::layout::Rows::LargeUtf8($array) => $body,
            $crate::layout::Rows::Utf8View($array) => $body,
        }
    };
}
pub(crate) use with_rows;

impl<'a> Rows<'a> {
    pub(crate) fn of(array: &'a dyn Array) -> Result<Self> {
        Ok(match Layout::of(array.data_type())? {
            Layout::Utf8 => Self::Utf8(array.as_string()),
            Layout::LargeUtf8 => Self::LargeUtf8(array.as_string()),
            Layout::Utf8View => Self::Utf8View(array.as_string_view()),
        })
    }

    pub(crate) fn array(self) -> &'a dyn Array {
        with_rows!(self, array => array)
    }

    pub(crate) fn len(self) -> usize {
        self.array().len()
    }

    pub(crate) fn slice(self, range: Range<usize>) -> ArrayRef {
        self.array().slice(range.start, range.len())
    }

    pub(crate) fn layout(self) -> Layout {
        match self {
            Self::Utf8(_) => Layout::Utf8,
            Self::LargeUtf8(_) => Layout::LargeUtf8,
            Self::Utf8View(_) => Layout::Utf8View,
        }
    }

    /// The text in these rows. Views under nulls may be garbage, so they count as empty.
    pub(crate) fn text_bytes(self, range: Range<usize>) -> usize {
        match self {
            Self::Utf8(a) => (a.offsets()[range.end] - a.offsets()[range.start]) as usize,
            Self::LargeUtf8(a) => (a.offsets()[range.end] - a.offsets()[range.start]) as usize,
            Self::Utf8View(a) => {
                let lengths = a.views()[range.clone()].iter().map(|view| *view as u32 as usize);
                match a.nulls() {
                    None => lengths.sum(),
                    Some(nulls) => lengths
                        .zip(range)
                        .map(|(length, row)| if nulls.is_valid(row) { length } else { 0 })
                        .sum(),
                }
            }
        }
    }

    pub(crate) fn weight(self, range: Range<usize>) -> usize {
        weight(self.text_bytes(range.clone()), range.len())
    }

    /// The weight of all rows: exact for offsets, from a sample for views, which would
    /// otherwise all be read by one thread before any work starts.
    pub(crate) fn estimated_weight(self) -> usize {
        const SAMPLES: usize = 64;
        const SAMPLE_ROWS: usize = 16;
        let rows = self.len();
        if self.layout() != Layout::Utf8View || rows <= SAMPLES * SAMPLE_ROWS {
            return self.weight(0..rows);
        }
        let starts = (0..SAMPLES).map(|sample| sample * (rows / SAMPLES));
        let sampled: usize = starts.map(|start| self.weight(start..start + SAMPLE_ROWS)).sum();
        sampled.div_ceil(SAMPLES * SAMPLE_ROWS) * rows
    }

    /// The end of the longest run from `start` that weighs `limit` at most, or of one row.
    pub(crate) fn run_end(self, start: usize, limit: usize) -> usize {
        // Doubling, then halving, weighs each row a constant number of times.
        let (mut end, mut room, mut step, mut growing) = (start, limit, 64, true);
        while step > 0 && end < self.len() {
            let next = self.len().min(end + step);
            match room.checked_sub(self.weight(end..next)) {
                Some(left) => (end, room) = (next, left),
                None => growing = false,
            }
            step = if growing { step * 2 } else { step / 2 };
        }
        end.max(start + 1).min(self.len())
    }

    /// Cuts the rows into runs that weigh about `limit` each.
    pub(crate) fn runs(self, limit: usize) -> Vec<Range<usize>> {
        if self.layout() != Layout::Utf8View {
            return self.exact_runs(limit);
        }
        let rows = (self.len() * limit / self.estimated_weight().max(1)).max(1);
        (0..self.len()).step_by(rows).map(|start| start..self.len().min(start + rows)).collect()
    }

    /// Cuts the rows into runs that weigh `limit` at most, or hold one row.
    pub(crate) fn exact_runs(self, limit: usize) -> Vec<Range<usize>> {
        let run = |start| (start < self.len()).then(|| start..self.run_end(start, limit));
        std::iter::successors(run(0), |last| run(last.end)).collect()
    }
}
