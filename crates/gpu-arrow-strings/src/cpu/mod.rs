//! The CPU back end: arrow's kernels, std, memchr and regex-automata, a chunk on each thread.

pub(crate) mod case;
pub(crate) mod edit;
pub(crate) mod lists;
pub(crate) mod numbers;
pub(crate) mod parse;
pub(crate) mod reduce;
pub(crate) mod search;
pub(crate) mod sets;
pub(crate) mod slices;
mod texts;
mod timestamp;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, StructArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{ArrowError, DataType};
use arrow_select::nullif::nullif;

use crate::error::Result;
use crate::lists::Lists;
use crate::operation::{OnCpu, Role};
use crate::program::{Machine, Program, Step};

/// Below this many bytes a thread, waking another costs more than it saves.
pub(crate) const MIN_CHUNK_WEIGHT: usize = 96 << 10;
/// A chunk and its result then stay in a core's own cache.
const MAX_CHUNK_WEIGHT: usize = 512 << 10;
/// For a thread that works alone.
pub(crate) const MAX_UNSHARED_WEIGHT: usize = 1 << 30;
const CHUNKS_PER_THREAD: usize = 4;
/// Steps that read only offsets or bits get larger chunks, which take at least this long.
const MIN_CHUNK_NANOS: f64 = 10e3;
/// Costs are guessed by the byte, but a lighter row, such as a boolean, costs as much as one of these.
const LIGHTEST_ROW_BYTES: f64 = 8.0;
/// A lone predicate has nothing to keep in the cache, so its chunks may take this long.
const PREDICATE_CHUNK_NANOS: f64 = 500e3;

/// The weight of a chunk of `total` that keeps every thread busy.
pub(crate) fn chunk_weight(total: usize, threads: usize) -> usize {
    match total < 2 * MIN_CHUNK_WEIGHT {
        true => 2 * MIN_CHUNK_WEIGHT,
        false => (total / (threads * CHUNKS_PER_THREAD)).clamp(MIN_CHUNK_WEIGHT, MAX_CHUNK_WEIGHT),
    }
}

/// The least weight that is worth handing out for this program, from `rows` that weigh `total`.
pub(crate) fn least_chunk_weight(
    program: &Program,
    rows: usize,
    total: usize,
    threads: usize,
) -> usize {
    let cost = program.cost() * (LIGHTEST_ROW_BYTES * rows as f64 / total.max(1) as f64).max(1.0);
    let taking = |nanos: f64| ((nanos / cost) as usize).min(MAX_UNSHARED_WEIGHT);
    let is_predicate =
        program.steps().count() == 1 && program.output_types().eq([&DataType::Boolean]);
    let even_share = if is_predicate { total / (threads * CHUNKS_PER_THREAD) } else { 0 };
    taking(MIN_CHUNK_NANOS).max(taking(PREDICATE_CHUNK_NANOS).min(even_share))
}

/// The text that a step may make of a chunk. It stops a runaway result before every thread has
/// written gigabytes.
pub(crate) fn budget(weight: usize) -> usize {
    (16 * weight).max(64 << 20)
}

/// The outputs for one chunk, and the rows that the steps answered.
pub(crate) fn evaluate(
    program: &Program,
    rows: usize,
    inputs: Vec<ArrayRef>,
    budget: usize,
) -> Result<(Vec<ArrayRef>, usize)> {
    let mut machine =
        OnThread { budget, answered: if program.steps().next().is_none() { rows } else { 0 } };
    Ok((program.evaluate(&mut machine, rows, inputs)?.into_vec(), machine.answered))
}

/// One step, outside of any program.
pub(crate) fn step(step: &Step, call: OnCpu) -> Result<ArrayRef> {
    OnThread { budget: usize::MAX, answered: 0 }.step(step, call)
}

struct OnThread {
    budget: usize,
    answered: usize,
}

impl Machine for OnThread {
    type Value = ArrayRef;
    type Error = ArrowError;

    fn rows(array: &ArrayRef) -> usize {
        array.len()
    }

    fn constant(&mut self, array: &ArrayRef) -> Result<ArrayRef> {
        Ok(array.clone())
    }

    fn step(&mut self, step: &Step, call: OnCpu) -> Result<ArrayRef> {
        let call = OnCpu { budget: self.budget, ..call };
        if !step.on_items {
            self.answered += if step.op.role() == Role::Plumbing { 0 } else { call.rows };
            return step.op.on_cpu(&call);
        }
        let columns = call.operands.iter().filter(|operand| !operand.is_constant);
        let mut lists =
            Lists::alike(&Vec::from_iter(columns.map(|column| column.value.as_list())))?;
        let mut items = lists.iter().map(|lists| &lists.items);
        let of_items = call.map(lists[0].items.len(), |operand| match operand.is_constant {
            true => Result::<_>::Ok(operand.value.clone()),
            false => Ok(items.next().expect("each column has its lists").clone()),
        })?;
        self.answered += of_items.rows;
        lists.swap_remove(0).with_items(call.result_type, step.op.on_cpu(&of_items.of_items())?)
    }
}

/// The rows that are null in some operand.
fn operand_nulls(call: &OnCpu) -> Option<NullBuffer> {
    call.operands.iter().fold(None, |all, operand| match operand.is_constant {
        true if operand.value.is_null(0) => Some(NullBuffer::new_null(call.rows)),
        true => all,
        false => NullBuffer::union(all.as_ref(), operand.value.nulls()),
    })
}

/// One field, null where the struct is.
pub(crate) fn field(structs: &StructArray, field: usize) -> Result<ArrayRef> {
    match structs.nulls() {
        Some(nulls) => nullif(structs.column(field), &BooleanArray::new(!nulls.inner(), None)),
        None => Ok(structs.column(field).clone()),
    }
}
