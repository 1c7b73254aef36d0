//! Copying an array that another library has on the device. Kernels cannot read it in place, since
//! it may be sliced, unaligned, unpadded or ill-formed.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::StringArray;
use arrow_schema::DataType;

use super::upload::MAX_WHOLE_WEIGHT;
use crate::error::unfit_import;
use crate::gpu::column::{MAX_PART_BYTES, MAX_PART_ROWS, Part, Values, padded};
use crate::gpu::driver::refused_arguments;
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::import::{ForeignOffsets, check_text, checked_offsets};
use crate::gpu::primitives::{masks, take};
use crate::gpu::stream::{Loan, Stream};
use crate::gpu::{Foreign, GpuError, GpuResult};
use crate::reason::CpuReason;

/// The array's buffers and children must number what its type says.
pub(crate) fn import(
    loan: &mut Loan,
    array: &Foreign,
    data_type: &DataType,
) -> GpuResult<Vec<Part>> {
    let (mut parts, mut start, mut step) = (Vec::new(), 0, MAX_PART_ROWS);
    while start < array.length {
        let rows = start..array.length.min(start + step);
        let limit = if rows.len() == 1 { MAX_PART_BYTES } else { MAX_WHOLE_WEIGHT };
        match loan.run(|stream| Import { stream, limit }.part(array, data_type, rows.clone(), None))
        {
            Err(GpuError::Declined(_)) if rows.len() > 1 => step = rows.len().div_ceil(2),
            Err(GpuError::Declined(_)) => return Err(refusal("a row holds 2 GiB or more")),
            part => {
                parts.push(part?);
                (start, step) = (rows.end, MAX_PART_ROWS.min(2 * step));
            }
        }
    }
    Ok(parts)
}

struct Import<'a> {
    stream: &'a mut Stream,
    /// The most bytes or items in a part.
    limit: usize,
}

impl Import<'_> {
    /// `outer` is the validity of the struct that this is a field of.
    fn part(
        &mut self,
        array: &Foreign,
        data_type: &DataType,
        rows: Range<usize>,
        outer: Option<&Buffer>,
    ) -> GpuResult<Part> {
        if rows.end > array.length {
            return Err(refusal("a child is shorter than its parent needs"));
        }
        if rows.is_empty() {
            return super::empty(self.stream, data_type);
        }
        let (rows, count) = (array.offset + rows.start..array.offset + rows.end, rows.len() as u32);
        let own = match array.null_count {
            Some(1..) if array.buffers[0] == 0 => {
                return Err(refusal("it has nulls, but no validity"));
            }
            Some(0) => None,
            _ => (array.buffers[0] != 0).then(|| self.bits(array.buffers[0], &rows)).transpose()?,
        };
        let validity = masks::all_valid(self.stream, [outer, own.as_ref()], count)?;
        let values = match data_type {
            DataType::Boolean => Values::Bits(self.bits(array.buffers[1], &rows)?),
            DataType::Utf8 | DataType::LargeUtf8 => {
                let (_copy, offsets) =
                    self.offsets(array, *data_type == DataType::LargeUtf8, &rows)?;
                let (first, bytes) = (offsets.first as usize, offsets.span as usize);
                let text = self.copy(array.buffers[2], first..first + bytes, padded(bytes))?;
                match checked_offsets(self.stream, offsets, Some(&text), None) {
                    Err(GpuError::Call(_)) if validity.is_some() => {
                        self.without_hidden_text(offsets, text, validity.clone())?
                    }
                    checked => Values::Text { text, offsets: checked?.0, bytes: offsets.span },
                }
            }
            DataType::List(item) => {
                let (_copy, offsets) = self.offsets(array, false, &rows)?;
                let items = offsets.first as usize..offsets.first as usize + offsets.span as usize;
                let (offsets, has_hidden_items) =
                    checked_offsets(self.stream, offsets, None, validity.as_ref())?;
                let items = self.part(&array.children[0], item.data_type(), items, None)?;
                let values = Values::Lists { offsets, items: items.into() };
                let lists = Part { rows: count, validity: validity.clone(), values };
                match has_hidden_items {
                    true => {
                        let empty = super::empty(self.stream, data_type)?;
                        take::where_valid(self.stream, &lists, &empty)?.values
                    }
                    false => lists.values,
                }
            }
            DataType::Struct(fields) => {
                let fields = array.children.iter().zip(fields).map(|(child, field)| {
                    self.part(child, field.data_type(), rows.clone(), validity.as_ref())
                });
                Values::Fields(fields.collect::<GpuResult<_>>()?)
            }
            other => {
                let width = other.primitive_width().expect("the column's type was checked");
                let bytes = rows.start * width..rows.end * width;
                Values::Numbers { data: self.copy(array.buffers[1], bytes, 0)?, width }
            }
        };
        Ok(Part { rows: count, validity, values })
    }

    /// Arrow lets a null row hide any bytes, but the kernels read all text as one run of UTF-8.
    fn without_hidden_text(
        &mut self,
        foreign: ForeignOffsets,
        text: Buffer,
        validity: Option<Buffer>,
    ) -> GpuResult<Values> {
        let offsets = checked_offsets(self.stream, foreign, None, validity.as_ref())?.0;
        let values = Values::Text { text, offsets, bytes: foreign.span };
        let (rows, blank) =
            (Part { rows: foreign.rows, validity, values }, StringArray::from(vec![""]));
        let blank = super::constant(self.stream, &(Arc::new(blank) as _))?;
        let visible = take::where_valid(self.stream, &rows, &blank)?;
        check_text(self.stream, &visible)?;
        Ok(visible.values)
    }

    fn bits(&mut self, from: u64, rows: &Range<usize>) -> GpuResult<Buffer> {
        let (bytes, skip) = (rows.start / 8..rows.end.div_ceil(8), rows.start as u32 % 8);
        let copy = self.copy(from, bytes.clone(), bytes.len().next_multiple_of(4))?;
        if skip == 0 {
            return Ok(copy);
        }
        let bits = self.stream.zeroed_bits(rows.len() as u32)?;
        masks::copy_bits(self.stream, Some(&copy), skip, rows.len() as u32, &bits, 0)?;
        Ok(bits)
    }

    /// A copy of the offsets, and what its first and last say.
    fn offsets(
        &mut self,
        array: &Foreign,
        is_wide: bool,
        rows: &Range<usize>,
    ) -> GpuResult<(Buffer, ForeignOffsets)> {
        let width = if is_wide { 8 } else { 4 };
        let copy = self.copy(array.buffers[1], rows.start * width..(rows.end + 1) * width, 0)?;
        let mut read = |row: usize| match copy.address().plus(row * width) {
            at if is_wide => self.stream.read::<i64>(at),
            at => self.stream.read::<i32>(at).map(i64::from),
        };
        let (first, last) = (read(0)?, read(rows.len())?);
        if !(0..=last).contains(&first) {
            return Err(refusal("its offsets do not ascend"));
        }
        if (last - first) as usize > self.limit {
            return Err(GpuError::Declined(CpuReason::RowTooLarge));
        }
        let (values, rows, span) = (copy.address(), rows.len() as u32, (last - first) as u32);
        Ok((copy, ForeignOffsets { values, first, is_wide: is_wide.into(), rows, span }))
    }

    /// These bytes of a foreign buffer, and then zeros up to `size`.
    fn copy(&mut self, from: u64, bytes: Range<usize>, size: usize) -> GpuResult<Buffer> {
        let (count, size) = (bytes.len(), size.max(bytes.len()));
        let (from, to) =
            (Address(from.saturating_add(bytes.start as u64)), self.stream.bytes(size)?);
        // The driver refuses a bad address, where a kernel would poison the context.
        self.stream.copy_within(from, to.address(), count).map_err(|fault| match fault {
            GpuError::Failed(_) if refused_arguments() => {
                refusal("a buffer is not device memory of the size that it needs")
            }
            fault => fault,
        })?;
        self.stream.fill(to.address().plus(count), 0, size - count)?;
        Ok(to)
    }
}

fn refusal(flaw: &str) -> GpuError {
    unfit_import(flaw).into()
}
