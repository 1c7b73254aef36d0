//! Running a program's steps on one stream, and settling the rows that kernels leave undecided.

use std::slice;

use arrow_array::ArrayRef;

use super::operation::{Op, Role};
use super::{CpuHelp, Machine, Operand, Program, Step};
use crate::column::operands::Argument;
use crate::gpu::column::{MAX_PART_ROWS, Part, Values};
use crate::gpu::primitives::{Outcome, lists, masks, take};
use crate::gpu::stream::Stream;
use crate::gpu::transfer::{constant, download, empty, upload_chunk};
use crate::gpu::{GpuError, GpuResult, OnGpu, nvtx};
use crate::reason::{CpuReason, RowCounts};

pub(crate) struct OnStream<'a> {
    pub stream: &'a mut Stream,
    pub counts: &'a mut RowCounts,
    pub on_cpu: CpuHelp<'a>,
    /// Whether a step that the kernels decline goes to the CPU alone, and the others stay.
    pub has_other_steps: bool,
}

impl Machine for OnStream<'_> {
    type Value = Part;
    type Error = GpuError;

    fn rows(part: &Part) -> usize {
        part.rows()
    }

    fn constant(&mut self, array: &ArrayRef) -> GpuResult<Part> {
        constant(self.stream, array)
    }

    fn step(&mut self, step: &Step, call: OnGpu) -> GpuResult<Part> {
        let _range = nvtx::range(step.op.name());
        let result = match if step.on_items {
            self.on_items(&step.op, &call)
        } else {
            self.apply(&step.op, &call)
        } {
            Err(GpuError::Declined(reason))
                if reason != CpuReason::RowTooLarge && self.has_other_steps =>
            {
                self.ask_cpu(&step.op, &call, reason)
            }
            result => result,
        };
        self.stream.end_step();
        result
    }
}

impl OnStream<'_> {
    fn on_items(&mut self, op: &Op, call: &OnGpu) -> GpuResult<Part> {
        let operands = call.operands.iter().filter(|operand| !operand.is_constant);
        let all = lists::alike(self.stream, &Vec::from_iter(operands.map(|each| &each.value)))?;
        let (shape, mut columns) = (&all[0], all.iter());
        let (offsets, items) = shape.lists();
        let of_items = call.map(items.rows(), |operand| match operand.is_constant {
            true => GpuResult::Ok(operand.value.clone()),
            false => Ok(columns.next().expect("each column has its lists").lists().1.clone()),
        })?;
        let items = self.apply(op, &of_items.of_items())?.into();
        Ok(shape.with_values(Values::Lists { offsets: offsets.clone(), items }))
    }

    fn apply(&mut self, op: &Op, call: &OnGpu) -> GpuResult<Part> {
        match call.rows {
            0 => return empty(self.stream, call.result_type),
            1..=MAX_PART_ROWS => {}
            _ => return Err(GpuError::Declined(CpuReason::RowTooLarge)),
        }
        self.stream.left_undecided = false;
        let Outcome { mut part, undecided } = op.on_gpu(self.stream, call)?;
        let mut decided = call.rows;
        if let Some(bits) = undecided.filter(|_| self.stream.left_undecided) {
            let (open, listed) = masks::RankedBits::listed(self.stream, bits, call.rows as u32)?;
            if listed.rows() > 0 {
                let rows_alone = call.map(listed.rows(), |operand| match operand.is_constant {
                    true => Ok(operand.value.clone()),
                    false => take::keep(self.stream, &operand.value, &listed),
                })?;
                let answers = self.ask_cpu(op, &rows_alone, op.reason_for_undecided_rows())?;
                part = take::merge(self.stream, &part, &open, &answers)?;
                decided -= listed.rows();
            }
        }
        self.counts.add_gpu(if op.role() == Role::Plumbing { 0 } else { decided });
        Ok(part)
    }

    /// Downloads the operands, and uploads the CPU's answer.
    fn ask_cpu(&mut self, op: &Op, call: &OnGpu, reason: CpuReason) -> GpuResult<Part> {
        let arrays =
            download(self.stream, call.operands.iter().map(|each| (&each.value, each.data_type)))?;
        let operand = |(array, operand): (ArrayRef, &Argument<Part>)| match operand.is_constant {
            true => Operand::Constant(array),
            false => Operand::Column(array),
        };
        let operands = Vec::from_iter(arrays.into_iter().zip(&call.operands).map(operand));
        let program = Program::of_call(op, &operands, |array| array.data_type())?;
        let answers = (self.on_cpu)(
            &program,
            &Vec::from_iter(operands.iter().filter_map(Operand::column).cloned()),
        )?;
        self.counts.add_cpu(call.rows, reason);
        upload_chunk(self.stream, slice::from_ref(&answers))
    }
}
