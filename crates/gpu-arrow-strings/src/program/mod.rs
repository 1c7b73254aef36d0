//! A program: steps in order, with their types checked. A plain call is a program of one step.

mod constant;
mod expr;
pub(crate) mod graph;
pub(crate) mod logic;
pub(crate) mod lower;
#[cfg(feature = "cuda")]
pub(crate) mod on_stream;
pub(crate) mod on_thread;
pub(crate) mod operation;
pub(crate) mod plumbing;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::{fmt, slice};

use arrow_array::ArrayRef;
use arrow_schema::DataType;

use crate::column::constants::adapted;
use crate::column::layout::check_column_type;
use crate::column::nulls::{filled_in, has_untyped, typed};
use crate::column::operands::{Argument, Call, Few, Type, item_type};
use crate::error::{Result, wrong_type};
use crate::program::operation::{Op, Role};

pub use constant::{Constant, lit};
pub(crate) use expr::Kind;
pub use expr::{Expr, col};

/// The place of a value among a program's.
pub(crate) type Id = usize;

#[derive(Clone, Default)]
pub(crate) struct Program {
    values: Few<Value>,
    outputs: Few<Id>,
    /// The step that lists the rows that pass the filter. Later steps have only those rows.
    pick: Option<Id>,
}

#[derive(Clone)]
struct Value {
    data_type: DataType,
    origin: Origin,
    /// The last value that is made from this one.
    last_use: Id,
}

#[derive(Clone)]
enum Origin {
    /// The next of the input columns.
    Input,
    Constant(ArrayRef),
    Step(Step),
}

#[derive(Clone, Hash)]
pub(crate) struct Step {
    pub op: Op,
    operands: Few<Id>,
    /// The operands are lists, or constants beside them, and `op` takes their items.
    pub on_items: bool,
}

/// A back end at work on one chunk.
pub(crate) trait Machine {
    type Value: Clone;
    type Error;

    fn rows(value: &Self::Value) -> usize;
    fn constant(&mut self, array: &ArrayRef) -> Result<Self::Value, Self::Error>;
    fn step(&mut self, step: &Step, call: Call<Self::Value>) -> Result<Self::Value, Self::Error>;
}

/// Runs a program with one output on arrays, for the rows that kernels leave undecided.
pub(crate) type CpuHelp<'a> = &'a dyn Fn(&Program, &[ArrayRef]) -> Result<ArrayRef>;

/// An operand of a plain call.
#[derive(Clone)]
pub(crate) enum Operand<C> {
    Column(C),
    Constant(ArrayRef),
}

impl<C> Operand<C> {
    pub(crate) fn column(&self) -> Option<&C> {
        match self {
            Self::Column(column) => Some(column),
            Self::Constant(_) => None,
        }
    }
}

impl Program {
    /// One step, with an input for each operand that is a column.
    pub(crate) fn of_call<C>(
        op: &Op,
        operands: &[Operand<C>],
        data_type: impl Fn(&C) -> &DataType,
    ) -> Result<Self> {
        let mut program = Self::default();
        let operands = operands.iter().map(|operand| match operand {
            Operand::Column(column) => Ok(program.input(data_type(column))),
            Operand::Constant(array) => program.constant(array.clone()),
        });
        let operands = operands.collect::<Result<_>>()?;
        let result = program.call(op, operands)?;
        let mut inputs =
            program.values.iter().filter(|value| matches!(value.origin, Origin::Input));
        inputs.try_for_each(|value| check_column_type(&value.data_type))?;
        Ok(program.with_outputs([result]))
    }

    /// No step: its output is its input.
    pub(crate) fn identity(data_type: &DataType) -> Self {
        let mut program = Self::default();
        let input = program.input(data_type);
        program.with_outputs([input])
    }

    /// Applies a projection on the host, to a column of a type that the engine cannot hold.
    pub(crate) fn project(op: &Op, column: ArrayRef) -> Result<ArrayRef> {
        let mut program = Self::default();
        let input = program.input(column.data_type());
        let result = program.call(op, Few::from_iter([input]))?;
        let program = program.with_outputs([result]);
        Ok(on_thread::evaluate(&program, column.len(), vec![column], usize::MAX)?.0.remove(0))
    }

    pub(crate) fn input(&mut self, data_type: &DataType) -> Id {
        self.add(data_type.clone(), Origin::Input)
    }

    pub(crate) fn constant(&mut self, array: ArrayRef) -> Result<Id> {
        check_column_type(&filled_in(array.data_type(), &DataType::Utf8))?;
        Ok(self.add(array.data_type().clone(), Origin::Constant(array)))
    }

    /// Adds a step, or its value if all its operands are constants.
    pub(crate) fn call(&mut self, op: &Op, mut operands: Few<Id>) -> Result<Id> {
        self.type_constants(op, &mut operands)?;
        self.adapt_constants(&mut operands);
        let (data_type, on_items) = self.check(op, &operands)?;
        let step = Step { op: op.clone(), operands, on_items };
        let constant = |id: Id| match &self.values[id].origin {
            Origin::Constant(array) => Some(array.clone()),
            _ => None,
        };
        if op.role() != Role::Plumbing && step.operands.iter().all(|id| self.is_constant(*id)) {
            let call = self.arguments(&step, 1, &data_type, |id| constant(id).expect("it is one"));
            let value = on_thread::step(&step, call)?;
            return self.constant(value);
        }
        for &operand in &step.operands {
            self.values[operand].last_use = self.values.len();
        }
        Ok(self.add(data_type, Origin::Step(step)))
    }

    pub(crate) fn set_pick(&mut self, pick: Id) {
        self.pick = Some(pick);
    }

    pub(crate) fn with_outputs(self, outputs: impl IntoIterator<Item = Id>) -> Self {
        Self { outputs: Few::from_iter(outputs), ..self }
    }

    pub(crate) fn data_type(&self, id: Id) -> &DataType {
        &self.values[id].data_type
    }

    pub(crate) fn output_types(&self) -> impl Iterator<Item = &DataType> {
        self.outputs.iter().map(|id| self.data_type(*id))
    }

    /// The outputs that a step makes, with their types.
    pub(crate) fn output_steps(&self) -> impl Iterator<Item = (&Step, &DataType)> {
        self.outputs.iter().filter_map(|id| match &self.values[*id].origin {
            Origin::Step(step) => Some((step, self.data_type(*id))),
            _ => None,
        })
    }

    /// Which output is the filter's mask. It has all rows, and the others those that pass.
    pub(crate) fn mask_output(&self) -> Option<usize> {
        let Origin::Step(pick) = &self.values[self.pick?].origin else { return None };
        self.outputs.iter().rposition(|id| *id == pick.operands[0])
    }

    pub(crate) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.values.iter().filter_map(|value| match &value.origin {
            Origin::Step(step) => Some(step),
            _ => None,
        })
    }

    /// A first guess at its time on one core, in nanoseconds for each byte.
    pub(crate) fn cost(&self) -> f64 {
        self.steps().fold(0.0, |sum, step| sum + step.op.cost())
    }

    /// Equal for programs that do the same work on the same types.
    pub(crate) fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.values.iter().for_each(|value| value.data_type.hash(&mut hasher));
        self.steps().for_each(|step| step.hash(&mut hasher));
        hasher.finish()
    }

    /// Runs the steps on a chunk of `rows`, and lets go of each value after its last use.
    pub(crate) fn evaluate<M: Machine>(
        &self,
        machine: &mut M,
        mut rows: usize,
        inputs: impl IntoIterator<Item = M::Value>,
    ) -> Result<Few<M::Value>, M::Error> {
        const LIVE: &str = "a value lasts until its last use";
        let (mut made, mut inputs) = (Few::with_capacity(self.values.len()), inputs.into_iter());
        for (id, value) in self.values.iter().enumerate() {
            let result = match &value.origin {
                Origin::Input => inputs.next().expect("there is a column for each input"),
                // Another may have taken its place, with the type that was needed.
                Origin::Constant(_) if value.last_use == 0 && !self.outputs.contains(&id) => {
                    made.push(None);
                    continue;
                }
                Origin::Constant(array) => machine.constant(array)?,
                Origin::Step(step) => {
                    let operand = |id: Id| Option::clone(&made[id]).expect(LIVE);
                    let call = self.arguments(step, rows, &value.data_type, operand);
                    for &operand in &step.operands {
                        if self.values[operand].last_use == id && !self.outputs.contains(&operand) {
                            made[operand] = None;
                        }
                    }
                    machine.step(step, call)?
                }
            };
            if self.pick == Some(id) {
                rows = M::rows(&result);
            }
            made.push(Some(result));
        }
        Ok(self.outputs.iter().map(|id| made[*id].clone().expect(LIVE)).collect())
    }

    fn add(&mut self, data_type: DataType, origin: Origin) -> Id {
        self.values.push(Value { data_type, origin, last_use: 0 });
        self.values.len() - 1
    }

    /// Gives a type to each constant that is a null of none.
    fn type_constants(&mut self, op: &Op, operands: &mut [Id]) -> Result<()> {
        for position in 0..operands.len() {
            if let Origin::Constant(array) = &self.values[operands[position]].origin
                && has_untyped(array.data_type())
            {
                let types = Vec::from_iter(operands.iter().map(|id| self.type_of(*id)));
                let data_type = op.type_for(position, &types).expect("it has no type");
                operands[position] = self.constant(typed(array, &data_type)?)?;
            }
        }
        Ok(())
    }

    pub(crate) fn type_of(&self, id: Id) -> Type<'_> {
        Type { data_type: self.data_type(id), is_constant: self.is_constant(id) }
    }

    /// Gives each constant the type of a column beside it, where [`adapted`] says so. With no such
    /// column, a constant that only `UInt64` holds sets the type.
    fn adapt_constants(&mut self, operands: &mut [Id]) {
        let has_say = |id: &Id| {
            let own = item_type(self.data_type(*id));
            (own.is_primitive() && !self.is_constant(*id)) || *own == DataType::UInt64
        };
        let leader =
            operands.iter().copied().filter(has_say).min_by_key(|id| self.is_constant(*id));
        let Some(leader) = leader else { return };
        for operand in operands {
            if let Origin::Constant(array) = &self.values[*operand].origin
                && let Some(array) = adapted(array, item_type(self.data_type(leader)))
            {
                *operand = self.add(array.data_type().clone(), Origin::Constant(array));
            }
        }
    }

    fn is_constant(&self, id: Id) -> bool {
        matches!(self.values[id].origin, Origin::Constant(_))
    }

    fn arguments<'a, V>(
        &'a self,
        step: &Step,
        rows: usize,
        result_type: &'a DataType,
        value: impl Fn(Id) -> V,
    ) -> Call<'a, V> {
        let argument = |&id: &Id| Argument {
            value: value(id),
            data_type: self.data_type(id),
            is_constant: self.is_constant(id),
        };
        let operands = step.operands.iter().map(argument).collect();
        Call { rows, operands, result_type, budget: usize::MAX }
    }

    /// The step's type, and whether it takes the items of lists.
    fn check(&self, op: &Op, operands: &[Id]) -> Result<(DataType, bool)> {
        let is_list = |id: &Id| matches!(self.data_type(*id), DataType::List(_));
        let on_items =
            matches!(op.role(), Role::Items | Role::Projection) && operands.iter().any(is_list);
        let operand_type = |&id: &Id| match (self.data_type(id), self.is_constant(id)) {
            (data_type, is_constant) if !on_items => Ok(Type { data_type, is_constant }),
            (data_type, is_constant) if is_list(&id) != is_constant => {
                Ok(Type { data_type: item_type(data_type), is_constant })
            }
            (other, _) => Err(wrong_type(format!(
                "beside lists, expected a column of lists or a constant that is no list, not {other}"
            ))),
        };
        let types = operands.iter().map(operand_type).collect::<Result<Few<_>>>()?;
        match op.result_type(&types)? {
            DataType::List(_) if on_items => Err(wrong_type(format!(
                "lists do not nest: {} takes strings, not {}",
                op.name(),
                self.data_type(operands[0])
            ))),
            items if on_items => Ok((DataType::new_list(items, true), true)),
            data_type => Ok((data_type, false)),
        }
    }
}

/// The names of the steps, for the log.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<&str> = self.steps().map(|step| step.op.name()).collect();
        f.write_str(
            &if names.is_empty() { slice::from_ref(&"a reduction") } else { &names }.join(", "),
        )
    }
}
