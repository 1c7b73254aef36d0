//! The CRC-32 of a column's canonical bytes, which `peer-libcudf/README.md` defines.

use std::ops::Range;

use anyhow::{Result, bail};
use arrow::array::{Array, ArrayRef, AsArray, GenericStringArray, OffsetSizeTrait};
use arrow::compute::{cast, filter, is_not_null};
use arrow::datatypes::{DataType, Float64Type, Int64Type};
use crc32fast::Hasher;
use rayon::prelude::*;

/// Values that a thread hashes at a time.
const BLOCK: usize = 1 << 16;

pub(crate) fn checksum(columns: &[ArrayRef]) -> Result<String> {
    let mut crc = Crc::default();
    columns.iter().try_for_each(|column| crc.column(column))?;
    Ok(format!("{:08x}", crc.0.finalize()))
}

#[derive(Default)]
struct Crc(Hasher);

impl Crc {
    fn column(&mut self, column: &ArrayRef) -> Result<()> {
        let valid = is_not_null(column)?;
        self.each(valid.len(), |row| [u8::from(valid.value(row))])?;
        let column = if column.null_count() > 0 { &filter(column, &valid)? } else { column };
        match column.data_type() {
            DataType::Boolean => {
                let values = column.as_boolean();
                self.each(values.len(), |row| [u8::from(values.value(row))])
            }
            DataType::Utf8 => self.strings(column.as_string::<i32>()),
            DataType::LargeUtf8 => self.strings(column.as_string::<i64>()),
            DataType::Utf8View => {
                self.strings(cast(column, &DataType::LargeUtf8)?.as_string::<i64>())
            }
            DataType::List(_) => {
                let lists = column.as_list::<i32>();
                let items = self.lengths(lists.offsets())?;
                self.column(&lists.values().slice(items.start, items.len()))
            }
            DataType::Struct(_) => {
                column.as_struct().columns().iter().try_for_each(|field| self.column(field))
            }
            DataType::Timestamp(..) => self.numbers(&cast(column, &DataType::Int64)?),
            number if number.is_integer() || number.is_floating() => self.numbers(column),
            other => bail!("no checksum is defined for {other}"),
        }
    }

    fn numbers(&mut self, column: &ArrayRef) -> Result<()> {
        self.blocks(column.len(), |rows| {
            let block = column.slice(rows.start, rows.len());
            Ok(if column.data_type().is_integer() {
                hash(cast(&block, &DataType::Int64)?.as_primitive::<Int64Type>().values().inner())
            } else {
                let wide = cast(&block, &DataType::Float64)?;
                hash(wide.as_primitive::<Float64Type>().values().inner())
            })
        })
    }

    fn strings<O: OffsetSizeTrait>(&mut self, strings: &GenericStringArray<O>) -> Result<()> {
        let text = &strings.value_data()[self.lengths(strings.offsets())?];
        self.blocks(text.len(), |bytes| Ok(hash(&text[bytes])))
    }

    /// Hashes the lengths, and returns the range that the offsets span.
    fn lengths<O: OffsetSizeTrait>(&mut self, offsets: &[O]) -> Result<Range<usize>> {
        let rows = offsets.len() - 1;
        self.each(rows, |row| ((offsets[row + 1] - offsets[row]).as_usize() as i64).to_le_bytes())?;
        Ok(offsets[0].as_usize()..offsets[rows].as_usize())
    }

    fn each<const N: usize>(
        &mut self,
        rows: usize,
        bytes: impl Fn(usize) -> [u8; N] + Sync,
    ) -> Result<()> {
        self.blocks(rows, |rows| Ok(hash(rows.map(&bytes).collect::<Vec<_>>().as_flattened())))
    }

    fn blocks(
        &mut self,
        len: usize,
        hash_block: impl Fn(Range<usize>) -> Result<Hasher> + Sync,
    ) -> Result<()> {
        let starts = (0..len).into_par_iter().step_by(BLOCK);
        let parts: Result<Vec<_>> = starts.map(|at| hash_block(at..len.min(at + BLOCK))).collect();
        parts?.iter().for_each(|part| self.0.combine(part));
        Ok(())
    }
}

fn hash(bytes: &[u8]) -> Hasher {
    let mut hasher = Hasher::new();
    hasher.update(bytes);
    hasher
}
