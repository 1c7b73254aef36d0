//! Running a program on the GPU, on a chunk of host rows or on uploaded columns.

use arrow_array::ArrayRef;
use arrow_schema::DataType;

use super::chunk::{Chunk, Evaluated, Patience, Want};
use crate::column::layout::Rows;
use crate::column::operands::{Few, item_type};
use crate::error::offset_overflow;
use crate::gpu::column::Values;
use crate::gpu::primitives::{export, import, masks};
use crate::gpu::{DeviceColumn, Gpu, GpuError, GpuResult, Part, nvtx, transfer};
use crate::program::on_stream::OnStream;
use crate::program::{CpuHelp, Program, on_thread};
use crate::reason::{CpuReason, RowCounts};

impl Gpu {
    /// Uploads a chunk of host rows, and runs its program to the end.
    pub(crate) fn evaluate(
        &self,
        chunk: &Chunk,
        patience: Patience,
        counts: &mut RowCounts,
    ) -> GpuResult<Evaluated> {
        let &Chunk { program, columns, rows, want, is_text_unchecked } = chunk;
        let mut loan = if patience == Patience::Alone {
            self.streams.borrow_alone()
        } else {
            self.streams.borrow()
        }?;
        let on_cpu = |program: &Program, arrays: &[ArrayRef]| {
            Ok(on_thread::evaluate(program, arrays[0].len(), arrays.to_vec(), usize::MAX)?
                .0
                .remove(0))
        };
        loan.run(|stream| {
            stream.may_compile = patience != Patience::Impatient;
            let uploading = nvtx::range("upload");
            let mut inputs = transfer::upload_inputs(stream, columns)?;
            // This spares each regex a wait to learn whether some row is long.
            if program.steps().filter(|step| step.op.search().is_some()).nth(1).is_some() {
                inputs.iter_mut().zip(columns).for_each(|(part, own)| note_longest_row(part, own));
            }
            if is_text_unchecked {
                inputs.iter().try_for_each(|part| import::check_text(stream, part))?;
            }
            drop(uploading);
            let steps = program.steps().count();
            let parts = program.evaluate(
                &mut OnStream { stream, counts, on_cpu: &on_cpu, has_other_steps: steps > 1 },
                rows,
                inputs,
            )?;
            counts.add_gpu(if steps == 0 { rows } else { 0 });
            let (_range, mut outputs) =
                (nvtx::range("download"), parts.iter().zip(program.output_types()));
            // Load the export kernels now, while a failure can still send this chunk to the CPU.
            // The thread that later downloads the result has no such fallback.
            export::load(stream)?;
            Ok(match want {
                Want::Arrays => Evaluated::Arrays(transfer::download(stream, outputs)?),
                Want::Reduced(reduction) => {
                    let (part, data_type) = outputs.next().expect("a reduction has its column");
                    Evaluated::Reduced(masks::reduce(stream, part, data_type, reduction)?)
                }
                Want::Parts => Evaluated::Parts(parts.to_vec()),
            })
        })
    }

    /// Runs a program with one output on columns of one length, part by part.
    pub(crate) fn apply(
        &self,
        program: &Program,
        columns: &[&DeviceColumn],
        on_cpu: CpuHelp,
        counts: &mut RowCounts,
    ) -> GpuResult<DeviceColumn> {
        let model =
            columns.iter().max_by_key(|column| column.parts.len()).expect("a call has a column");
        let columns = columns
            .iter()
            .map(|column| self.cut_like(column, model))
            .collect::<GpuResult<Few<_>>>()?;
        let mut parts = self.each(model.parts.iter().enumerate(), |stream, (number, part)| {
            let inputs = columns.iter().map(|parts| parts[number].clone());
            let machine = &mut OnStream { stream, counts, on_cpu, has_other_steps: false };
            Ok(program.evaluate(machine, part.rows(), inputs)?.remove(0))
        });
        let data_type = program.output_types().next().expect("a call has an output").clone();
        let has_short_offsets = *item_type(&data_type) == DataType::Utf8;
        match &mut parts {
            Ok(parts)
                if has_short_offsets
                    && parts.iter().map(Part::text_bytes).sum::<usize>() > i32::MAX as usize =>
            {
                return Err(offset_overflow().into());
            }
            Ok(parts) => parts.retain(|part| part.rows > 0),
            // A part on the device holds under 2 GiB of text. LargeUtf8 and Utf8View results may
            // be larger, so for those the CPU takes the call, and it is no error.
            Err(GpuError::Call(error)) if error.is_too_much_text() && !has_short_offsets => {
                return Err(GpuError::Declined(CpuReason::RowTooLarge));
            }
            Err(_) => {}
        }
        Ok(DeviceColumn { data_type, parts: parts? })
    }
}

fn note_longest_row(part: &mut Part, slices: &[ArrayRef]) {
    if let Values::Text { offsets, .. } = &mut part.values {
        let longest = slices.iter().flat_map(|slice| Rows::of(slice)).map(Rows::longest).max();
        offsets.longest_row = longest.and_then(|bytes| bytes.try_into().ok());
    }
}
