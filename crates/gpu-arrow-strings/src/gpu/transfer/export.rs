//! Joining a column's parts into one array on the device, for another library.
//!
//! cuDF writes into the numbers and validity that it borrows, so all but text is a private copy.

use std::sync::Arc;

use arrow_schema::{DataType, FieldRef};

use crate::column::masks::Reduction;
use crate::error::list_overflow;
use crate::gpu::column::{DeviceColumn, Part, Values};
use crate::gpu::driver::Context;
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::{export, masks};
use crate::gpu::stream::Stream;
use crate::gpu::{Exported, Foreign, GpuResult};

/// cuDF reads and copies a validity in units of this many bytes.
const BITS_PADDING: usize = 64;

struct Lease {
    _buffers: Vec<Buffer>,
    context: Arc<Context>,
}

impl Drop for Lease {
    /// The pool reuses a block at once, and a consumer may release it under queued kernels.
    fn drop(&mut self) {
        if let Ok(_entered) = self.context.enter() {
            // SAFETY: the call takes no argument.
            unsafe { cust::sys::cuCtxSynchronize() };
        }
    }
}

pub(crate) fn export(stream: &mut Stream, column: &DeviceColumn) -> GpuResult<Exported> {
    let mut export = Export { stream, buffers: Vec::new() };
    let (array, data_type) = export.array(&Vec::from_iter(&column.parts), &column.data_type)?;
    let lease = Lease { _buffers: export.buffers, context: stream.device.context.clone() };
    Ok(Exported { array, data_type, lease: Box::new(lease) })
}

struct Export<'a> {
    stream: &'a mut Stream,
    buffers: Vec<Buffer>,
}

impl Export<'_> {
    fn array(&mut self, parts: &[&Part], data_type: &DataType) -> GpuResult<(Foreign, DataType)> {
        let (length, mut nulls) = (parts.iter().map(|part| part.rows()).sum(), 0);
        for part in parts {
            nulls += masks::reduce(self.stream, part, data_type, Reduction::NullCount)?;
        }
        let validity = match nulls {
            0 => Address::NULL,
            _ => self.bits(parts, |part| part.validity.as_ref())?,
        };
        let (mut buffers, mut children) = (vec![validity], Vec::new());
        let mut child = |export: &mut Self, parts: Vec<&Part>, field: &FieldRef| {
            let (array, data_type) = export.array(&parts, field.data_type())?;
            children.push(array);
            GpuResult::Ok(Arc::new(field.as_ref().clone().with_data_type(data_type)))
        };
        let data_type = match data_type {
            DataType::Boolean => {
                buffers.push(self.bits(parts, |part| Some(part.bits()))?);
                DataType::Boolean
            }
            DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => {
                let bytes: usize = parts.iter().map(|part| part.text_bytes()).sum();
                let is_large = *data_type == DataType::LargeUtf8 || bytes > i32::MAX as usize;
                let ends = |part: &Part| (part.text().offsets, part.text_bytes());
                buffers.push(self.offsets(parts, if is_large { 8 } else { 4 }, ends)?);
                buffers.push(self.text(parts, bytes)?);
                if is_large { DataType::LargeUtf8 } else { DataType::Utf8 }
            }
            DataType::List(item) => {
                let items = Vec::from_iter(parts.iter().map(|part| part.lists().1));
                if items.iter().map(|items| items.rows()).sum::<usize>() > i32::MAX as usize {
                    return Err(list_overflow().into());
                }
                let ends = |part: &Part| (part.lists().0.address(), part.lists().1.rows());
                buffers.push(self.offsets(parts, 4, ends)?);
                DataType::List(child(self, items, item)?)
            }
            DataType::Struct(fields) => {
                let fields = fields.iter().enumerate().map(|(index, field)| {
                    child(self, parts.iter().map(|part| &part.fields()[index]).collect(), field)
                });
                DataType::Struct(fields.collect::<GpuResult<Vec<_>>>()?.into())
            }
            other => {
                let width = other.primitive_width().expect("the column's type was checked");
                buffers.push(self.numbers(parts, length, width)?);
                other.clone()
            }
        };
        let buffers = buffers.into_iter().map(|address| address.0).collect();
        Ok((Foreign { length, offset: 0, null_count: Some(nulls), buffers, children }, data_type))
    }

    fn bits(&mut self, parts: &[&Part], bits: fn(&Part) -> Option<&Buffer>) -> GpuResult<Address> {
        let rows: usize = parts.iter().map(|part| part.rows()).sum();
        let out = self.stream.filled(0, rows.div_ceil(8).next_multiple_of(BITS_PADDING))?;
        let mut at = 0;
        for part in parts {
            masks::copy_bits(self.stream, bits(part), 0, part.rows, &out, at)?;
            at += part.rows();
        }
        Ok(self.keep(out))
    }

    /// `ends` gives a part's offsets and the last of them.
    fn offsets(
        &mut self,
        parts: &[&Part],
        width: usize,
        ends: fn(&Part) -> (Address, usize),
    ) -> GpuResult<Address> {
        let rows: usize = parts.iter().map(|part| part.rows()).sum();
        let out = self.stream.bytes((rows + 1) * width).map(|out| self.keep(out))?;
        self.stream.fill(out, 0, width)?;
        let (mut at, mut base) = (out.plus(width), 0);
        for part in parts {
            let (offsets, last) = ends(part);
            export::numbers_into(self.stream, offsets.plus(4), part.rows, base, width, at)?;
            (at, base) = (at.plus(part.rows() * width), base + last);
        }
        Ok(out)
    }

    fn text(&mut self, parts: &[&Part], bytes: usize) -> GpuResult<Address> {
        if let [Part { values: Values::Text { text, .. }, .. }] = parts {
            return Ok(self.keep(text.clone()));
        }
        let out = self.stream.bytes(bytes).map(|out| self.keep(out))?;
        let mut at = out;
        for part in parts {
            self.stream.copy_within(part.text().text, at, part.text_bytes())?;
            at = at.plus(part.text_bytes());
        }
        Ok(out)
    }

    fn numbers(&mut self, parts: &[&Part], rows: usize, width: usize) -> GpuResult<Address> {
        let out = self.stream.bytes(rows * width).map(|out| self.keep(out))?;
        let mut at = out;
        for part in parts {
            match part.numbers() {
                (data, own) if own == width => {
                    self.stream.copy_within(data.address(), at, part.rows() * width)?;
                }
                (data, _) => {
                    export::numbers_into(self.stream, data.address(), part.rows, 0, width, at)?
                }
            }
            at = at.plus(part.rows() * width);
        }
        Ok(out)
    }

    fn keep(&mut self, buffer: Buffer) -> Address {
        self.buffers.push_mut(buffer).address()
    }
}
