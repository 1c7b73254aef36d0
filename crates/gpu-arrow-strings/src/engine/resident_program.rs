//! Running a program on uploaded columns. It goes call by call, since there is no trip to save.

use arrow_array::{ArrayRef, UInt32Array};

use super::{Engine, Resident};
use crate::column::masks::Reduction;
use crate::column::operands::{Argument, Call, Few};
use crate::column::rearrange::take;
use crate::column::table::Table;
use crate::error::{Error, Result};
use crate::program::operation::Op;
use crate::program::plumbing::{Keep, Pick};
use crate::program::{Machine, Operand, Program, Step};

impl Engine {
    pub(crate) fn run_resident(
        &self,
        program: &Program,
        rows: usize,
        inputs: &[&Resident],
    ) -> Result<Vec<Resident>> {
        let values = inputs.iter().map(|column| Value::Column(Resident::clone(column)));
        let outputs = match program.evaluate(&mut CallByCall(self), rows, values) {
            // After a filter a call counts only the rows that passed.
            Err(error) if error.is_of_a_row() => {
                let arrays = inputs.iter().map(|own| own.download()).collect::<Result<Vec<_>>>()?;
                let mut table = Table::new(arrays.len());
                table.add_batch(rows, arrays.iter().map(AsRef::as_ref));
                return self.run_on_cpu(program, &table, None).and(Err(error));
            }
            outputs => outputs?,
        };
        let column = |value| match value {
            Value::Column(column) => column,
            _ => unreachable!("a constant output is repeated, and no list of rows is one"),
        };
        Ok(outputs.into_iter().map(column).collect())
    }
}

#[derive(Clone)]
enum Value {
    Column(Resident),
    Constant(ArrayRef),
    /// The rows that pass, as their mask and their number. A list of them would have its parts cut
    /// in other places than the columns have.
    Picked(Resident, usize),
}

struct CallByCall<'a>(&'a Engine);

impl Machine for CallByCall<'_> {
    type Value = Value;
    type Error = Error;

    fn rows(value: &Value) -> usize {
        match value {
            Value::Column(column) => column.len(),
            Value::Constant(_) => 1,
            Value::Picked(_, rows) => *rows,
        }
    }

    fn constant(&mut self, array: &ArrayRef) -> Result<Value> {
        Ok(Value::Constant(array.clone()))
    }

    fn step(&mut self, step: &Step, call: Call<Value>) -> Result<Value> {
        let operands = Few::from_iter(call.operands.iter().map(operand));
        let column = match (call.first(), call.operands.last().map(|last| &last.value)) {
            (Value::Column(mask), _) if step.op == Op::from(Pick) => {
                return Ok(Value::Picked(mask.clone(), mask.reduce(Reduction::TrueCount)?));
            }
            (_, Some(Value::Picked(..))) => Resident::call(&Keep::BY_MASK.into(), &operands)?,
            // Only the step that repeats a constant has no column.
            (Value::Constant(row), _) if operands.len() == 1 => {
                Resident::upload(self.0, &[&take(row, &UInt32Array::from_value(0, call.rows))?])?
            }
            _ => Resident::call(&step.op, &operands)?,
        };
        Ok(Value::Column(column))
    }
}

fn operand<'a>(argument: &'a Argument<Value>) -> Operand<&'a Resident> {
    match &argument.value {
        Value::Column(column) | Value::Picked(column, _) => Operand::Column(column),
        Value::Constant(array) => Operand::Constant(array.clone()),
    }
}
