//! A table's column as plain arrays of a bounded size, whatever its layout and its longest rows.

use std::iter;

use anyhow::{Result, anyhow};
use arrow::array::*;
use arrow::buffer::NullBuffer;
use arrow::compute::{cast, nullif};
use arrow::datatypes::DataType;

use super::pick::Place;
use super::{BATCH_BYTES, Column};

const VALUE_BATCH_ROWS: usize = BATCH_BYTES / size_of::<f64>();

/// The type of the rows, whether or not a dictionary or runs encode them.
pub(super) fn value_type(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::Dictionary(_, values) => value_type(values),
        DataType::RunEndEncoded(_, values) => value_type(values.data_type()),
        plain => plain,
    }
}

/// The type that rows of strings or bytes are read as.
pub(super) fn string_type(values: &DataType) -> Option<DataType> {
    match values {
        // That is how UUIDs and 128-bit integers are stored.
        DataType::FixedSizeBinary(16) => None,
        DataType::Utf8 | DataType::Binary | DataType::FixedSizeBinary(_) => Some(DataType::Utf8),
        DataType::LargeUtf8 | DataType::LargeBinary => Some(DataType::LargeUtf8),
        DataType::Utf8View | DataType::BinaryView => Some(DataType::Utf8View),
        _ => None,
    }
}

/// Rows that are still in the file's layout.
struct Stored {
    rows: ArrayRef,
    /// Where a struct above the rows is null.
    hidden: Option<NullBuffer>,
}

impl Stored {
    fn at(mut rows: ArrayRef, path: &[usize]) -> Self {
        let mut hidden = None;
        for &index in path {
            hidden = NullBuffer::union(hidden.as_ref(), rows.nulls());
            rows = rows.as_struct().column(index).clone();
        }
        Self { rows, hidden }
    }
}

/// `arrays` hold the top-level column, and `path` leads from there down to `place`.
pub(super) fn column(
    place: Place,
    path: Vec<usize>,
    arrays: impl Iterator<Item = Result<ArrayRef>> + Send + 'static,
) -> Column {
    let stored = arrays.map(move |array| Ok(Stored::at(array?, &path)));
    let values = value_type(&place.data_type);
    let (data_type, batches): (_, Box<dyn Iterator<Item = _> + Send>) = match string_type(values) {
        Some(strings) => (strings.clone(), Box::new(string_batches(stored, strings))),
        None => (values.clone(), Box::new(value_batches(stored, values.clone()))),
    };
    Column { name: Some(place.name), data_type, batches }
}

/// Copies row by row, since no mean length tells where the long rows are.
fn string_batches(
    mut source: impl Iterator<Item = Result<Stored>>,
    data_type: DataType,
) -> impl Iterator<Item = Result<ArrayRef>> {
    let (mut rest, mut rows_before) = (None, 0);
    let mut next_batch = move || {
        let mut batch = LargeBinaryBuilder::new();
        let has_room = |batch: &LargeBinaryBuilder| {
            batch.values_slice().len() + size_of_val(batch.offsets_slice()) < BATCH_BYTES
        };
        while has_room(&batch)
            && let Some(next) = rest.take().map(Ok).or_else(|| Some(source.next()?.map(|s| (s, 0))))
        {
            let (stored, mut row): (Stored, usize) = next?;
            let (bytes, length) = (row_bytes(&stored.rows), stored.rows.len());
            while row < length && has_room(&batch) {
                let is_hidden = stored.hidden.as_ref().is_some_and(|nulls| nulls.is_null(row));
                batch.append_option(if is_hidden { None } else { bytes(row) });
                row += 1;
            }
            drop(bytes);
            rest = (row < length).then_some((stored, row));
        }
        if batch.is_empty() {
            return Ok(None);
        }
        let strings = validated(batch.finish(), rows_before)?;
        rows_before += strings.len();
        Ok(Some(cast(&strings, &data_type)?))
    };
    iter::from_fn(move || next_batch().transpose())
}

fn validated(rows: LargeBinaryArray, rows_before: usize) -> Result<LargeStringArray> {
    LargeStringArray::try_from_binary(rows.clone()).map_err(|_| {
        let good = rows.iter().take_while(|row| str::from_utf8(row.unwrap_or_default()).is_ok());
        anyhow!("row {} is not UTF-8", rows_before + good.count() + 1)
    })
}

type RowBytes<'a> = Box<dyn Fn(usize) -> Option<&'a [u8]> + 'a>;

/// The readers decode strings as bytes, so that a bad row can be named and a bad neighbour ignored.
fn row_bytes(array: &dyn Array) -> RowBytes<'_> {
    fn plain<'a>(array: impl ArrayAccessor<Item = &'a [u8]> + 'a) -> RowBytes<'a> {
        Box::new(move |row| array.is_valid(row).then(|| array.value(row)))
    }
    match array.data_type() {
        DataType::Binary => plain(array.as_binary::<i32>()),
        DataType::LargeBinary => plain(array.as_binary::<i64>()),
        DataType::BinaryView => plain(array.as_binary_view()),
        DataType::FixedSizeBinary(_) => plain(array.as_fixed_size_binary()),
        DataType::Dictionary(..) => downcast_dictionary_array!(
            array => {
                let values = row_bytes(array.values());
                Box::new(move |row| values(array.key(row)?))
            },
            other => unreachable!("{other} is no dictionary")
        ),
        _ => downcast_run_array!(
            array => {
                let values = row_bytes(array.values());
                Box::new(move |row| values(array.get_physical_index(row)))
            },
            other => unreachable!("{other} holds no bytes")
        ),
    }
}

fn value_batches(
    source: impl Iterator<Item = Result<Stored>>,
    data_type: DataType,
) -> impl Iterator<Item = Result<ArrayRef>> {
    source.flat_map(move |stored| -> Box<dyn Iterator<Item = _> + Send> {
        let (Stored { rows, hidden }, data_type) = match stored {
            Ok(stored) => (stored, data_type.clone()),
            Err(error) => return Box::new(iter::once(Err(error))),
        };
        Box::new((0..rows.len()).step_by(VALUE_BATCH_ROWS).map(move |start| {
            let length = VALUE_BATCH_ROWS.min(rows.len() - start);
            let values = cast(&rows.slice(start, length), &data_type)?;
            let Some(hidden) = &hidden else { return Ok(values) };
            Ok(nullif(&values, &BooleanArray::from(!&hidden.inner().slice(start, length)))?)
        }))
    })
}
