//! Running a program's steps on the calling thread, which is the CPU back end.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;

use super::operation::Role;
use super::{Machine, Program, Step};
use crate::column::layout::Rows;
use crate::column::lists::Lists;
use crate::column::operands::{OnCpu, item_type};
use crate::error::{Error, Result, counted_text};
use crate::process::interrupt::{self, Stop};

/// The text that a step may make of a chunk. It stops a runaway result before every thread has
/// written gigabytes.
pub(crate) fn budget(weight: usize) -> usize {
    (16 * weight).max(64 << 20)
}

/// The outputs for one chunk, and the rows that the steps answered. A lone row may go over the budget.
pub(crate) fn evaluate(
    program: &Program,
    rows: usize,
    inputs: Vec<ArrayRef>,
    budget: usize,
) -> Result<(Vec<ArrayRef>, usize)> {
    let answered = if program.steps().next().is_none() { rows } else { 0 };
    let mut machine = OnThread { is_one_row: rows == 1, answered, ..OnThread::new(budget) };
    Ok((program.evaluate(&mut machine, rows, inputs)?.into_vec(), machine.answered))
}

/// One step, outside of any program.
pub(crate) fn step(step: &Step, call: OnCpu) -> Result<ArrayRef> {
    Stop::new().heed(|| OnThread { is_one_row: true, ..OnThread::new(budget(0)) }.step(step, call))
}

/// The text that one step of the program makes of a chunk, or less. It is counted and not written.
pub(crate) fn measure(
    program: &Program,
    step: &Step,
    rows: usize,
    inputs: Vec<ArrayRef>,
) -> Result<usize> {
    let mut machine = OnThread { to_measure: Some(step), ..OnThread::new(budget(0)) };
    let ended = program.evaluate(&mut machine, rows, inputs);
    machine.measured.map_or(ended.map(|_| 0), Ok)
}

/// The text in an array of strings; 0 for other types.
pub(crate) fn text_bytes(array: &ArrayRef) -> usize {
    if array.data_type().is_string() { Rows::of(array).map_or(0, Rows::bytes) } else { 0 }
}

struct OnThread<'a> {
    budget: usize,
    /// There are no fewer rows to try, so a result that its offsets can hold must be made.
    is_one_row: bool,
    answered: usize,
    /// The step at which to stop, and then its text.
    to_measure: Option<&'a Step>,
    measured: Option<usize>,
}

impl OnThread<'_> {
    fn new(budget: usize) -> Self {
        Self { budget, is_one_row: false, answered: 0, to_measure: None, measured: None }
    }

    fn apply(&mut self, step: &Step, call: &mut OnCpu) -> Result<ArrayRef> {
        self.answered += if step.op.role() == Role::Plumbing { 0 } else { call.rows };
        let has_short_offsets = *item_type(call.result_type) == DataType::Utf8;
        let may_fit = |error: &Error| {
            !has_short_offsets || error.counted_bytes().unwrap_or(0) <= i32::MAX as usize
        };
        match within_budget(step, call) {
            Err(error) if error.is_too_much_text() && self.is_one_row && may_fit(&error) => {
                call.budget = usize::MAX;
                within_budget(step, call)
            }
            result => result,
        }
    }

    fn apply_to_lists(&mut self, step: &Step, call: &OnCpu) -> Result<ArrayRef> {
        let columns = call.operands.iter().filter(|operand| !operand.is_constant);
        let mut lists =
            Lists::alike(&Vec::from_iter(columns.map(|column| column.value.as_list())))?;
        let mut items = lists.iter().map(|lists| &lists.items);
        let of_items = call.map(lists[0].items.len(), |operand| match operand.is_constant {
            true => Result::<_>::Ok(operand.value.clone()),
            false => Ok(items.next().expect("each column has its lists").clone()),
        })?;
        let items = self.apply(step, &mut of_items.of_items())?;
        lists.swap_remove(0).with_items(call.result_type, items)
    }
}

fn within_budget(step: &Step, call: &OnCpu) -> Result<ArrayRef> {
    // A step that makes a column of one constant repeats it with arrow, which knows no budget.
    if let ([only], Role::Plumbing, DataType::Utf8) =
        (&call.operands[..], step.op.role(), call.result_type)
        && only.is_constant
        && only.value.is_valid(0)
        && text_bytes(&only.value) * call.rows > call.budget
    {
        return Err(counted_text(text_bytes(&only.value) * call.rows));
    }
    let result = step.op.on_cpu(call);
    // An interrupted loop has left its answers incomplete.
    interrupt::check().and(result)
}

impl Machine for OnThread<'_> {
    type Value = ArrayRef;
    type Error = Error;

    fn rows(array: &ArrayRef) -> usize {
        array.len()
    }

    fn constant(&mut self, array: &ArrayRef) -> Result<ArrayRef> {
        Ok(array.clone())
    }

    fn step(&mut self, step: &Step, call: OnCpu) -> Result<ArrayRef> {
        let is_measured = self.to_measure.is_some_and(|wanted| std::ptr::eq(wanted, step));
        let mut call = OnCpu { budget: if is_measured { 0 } else { self.budget }, ..call };
        let result = match step.on_items {
            true => self.apply_to_lists(step, &call),
            false => self.apply(step, &mut call),
        };
        if !is_measured {
            return result;
        }
        self.measured =
            result.as_ref().map_or_else(Error::counted_bytes, |array| Some(text_bytes(array)));
        // The error spares the later steps.
        result.and(Err(counted_text(0)))
    }
}
