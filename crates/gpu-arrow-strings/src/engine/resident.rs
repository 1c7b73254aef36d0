//! Calls on uploaded columns, whose results stay with the engine.

use std::slice;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray};
use arrow_schema::DataType;

use super::recipe::{CpuStep, MAX_CHAIN_CALLS, Recipe, join};
use super::undecided::patch;
use super::{Attempt, Backend, Engine};
use crate::cpu;
use crate::dictionary;
use crate::error::{Result, invalid};
use crate::gpu::{self, Gpu, GpuError, GpuResult};
use crate::layout::Layout;
use crate::op::{Logic, Op};
use crate::reason::CpuReason;

/// A column on an engine's GPU or, where that cannot hold it, in host memory.
#[derive(Clone)]
pub struct Resident {
    engine: Engine,
    data_type: DataType,
    place: Place,
}

#[derive(Clone)]
enum Place {
    Host(ArrayRef, CpuReason),
    /// Only `auto` keeps a recipe, since only it must outlive the loss of the device.
    Gpu(Arc<gpu::DeviceColumn>, Option<Arc<Recipe>>),
}

impl Resident {
    /// Joins the batches into one column.
    pub(crate) fn upload(engine: &Engine, batches: &[&dyn Array]) -> Result<Self> {
        let plain = |batch: &&dyn Array| {
            Ok(dictionary::unpack(*batch)?.unwrap_or_else(|| batch.slice(0, batch.len())))
        };
        let batches: Vec<ArrayRef> = batches.iter().map(plain).collect::<Result<_>>()?;
        let first = batches.first().ok_or_else(|| invalid("there are no batches to upload"))?;
        let data_type = first.data_type().clone();
        if let Some(other) = batches.iter().find(|batch| *batch.data_type() != data_type) {
            let other = other.data_type();
            return Err(invalid(format!("the batches differ in type: {data_type} and {other}")));
        }
        if Layout::of(&data_type).is_err() && !is_reducible(&data_type) {
            return Err(invalid(format!(
                "only strings, booleans, integers and floats can be uploaded, not {data_type}"
            )));
        }
        let place = match engine.attempt(|gpu| gpu.upload(&batches))? {
            Attempt::Done(column) => {
                let recipe = (engine.backend() == Backend::Auto).then(|| Recipe::of(batches));
                Place::Gpu(Arc::new(column), recipe)
            }
            Attempt::UseCpu(reason) => Place::Host(join(&batches)?, reason),
        };
        Ok(Self { engine: engine.clone(), data_type, place })
    }

    /// As `upload`, but `auto` starts the driver only if `much_follows`.
    pub(crate) fn upload_if_it_pays(
        engine: &Engine,
        array: ArrayRef,
        much_follows: bool,
    ) -> Result<Self> {
        if engine.backend() != Backend::Auto || much_follows || engine.driver_is_up() {
            return Self::upload(engine, &[&array]);
        }
        let data_type = array.data_type().clone();
        Ok(Self {
            engine: engine.clone(),
            data_type,
            place: Place::Host(array, CpuReason::SmallCall),
        })
    }

    pub(crate) fn download(&self) -> Result<ArrayRef> {
        let (column, recipe) = match &self.place {
            Place::Host(array, _) => return Ok(array.clone()),
            Place::Gpu(column, recipe) => (column, recipe),
        };
        match (self.engine.attempt(|gpu| gpu.download(column))?, recipe) {
            (Attempt::Done(array), _) => Ok(array),
            (Attempt::UseCpu(_), Some(recipe)) => recipe.replay(&self.engine),
            (Attempt::UseCpu(_), None) => {
                let cause = self.engine.gpu_error().unwrap_or_default();
                Err(self.engine.gpu_failure(&GpuError::Failed(format!(
                    "{cause}; this column comes from a chain of more than {MAX_CHAIN_CALLS} calls, \
                     too many to repeat on the CPU"
                ))))
            }
        }
    }

    pub(crate) fn len(&self) -> usize {
        match &self.place {
            Place::Host(array, _) => array.len(),
            Place::Gpu(column, _) => column.len(),
        }
    }

    pub(crate) fn data_type(&self) -> &DataType {
        &self.data_type
    }

    pub(crate) fn is_on_gpu(&self) -> bool {
        matches!(self.place, Place::Gpu(..))
    }

    pub(crate) fn apply(&self, op: Op) -> Result<Self> {
        let data_type = op.result_type(Layout::of(&self.data_type)?);
        let mut open_rows = None;
        let attempt = Self::attempt([self], |gpu, [column]| {
            let answer = gpu.apply(&op, column)?;
            let Some((undecided, reason)) = answer.undecided else { return Ok(Ok(answer.value)) };
            let mask: ArrayRef = Arc::new(BooleanArray::new(undecided.clone(), None));
            let open = gpu.download(&gpu.filter(column, &gpu.upload(&[mask])?)?)?;
            open_rows = Some((open.len(), reason));
            let answers = self.engine.apply_on_cpu(&op, &open).map_err(GpuError::Call)?;
            let result = patch(&gpu.download(&answer.value)?, &undecided, &answers);
            let result = result.map_err(GpuError::Call)?;
            match gpu.upload(slice::from_ref(&result)) {
                Err(GpuError::Declined(_)) => Ok(Err(Place::Host(result, reason))),
                uploaded => uploaded.map(Ok),
            }
        })?;
        let step =
            move |engine: &Engine, operands: &[ArrayRef]| engine.apply_on_cpu(&op, &operands[0]);
        let mut rows = self.len();
        if let (Attempt::Done(_), Some((open, reason))) = (&attempt, open_rows) {
            self.engine.0.counters.add_cpu(open, reason);
            rows -= open;
        }
        Self::derive(&[self], data_type, rows, attempt, Arc::new(step))
    }

    pub(crate) fn filter(&self, mask: &Self) -> Result<Self> {
        self.check_partner(mask)?;
        let attempt = Self::attempt([self, mask], |gpu, [a, b]| gpu.filter(a, b).map(Ok))?;
        let step = |_: &Engine, operands: &[ArrayRef]| {
            arrow_select::filter::filter(&operands[0], operands[1].as_boolean())
        };
        Self::derive(&[self, mask], self.data_type.clone(), self.len(), attempt, Arc::new(step))
    }

    pub(crate) fn combine(&self, logic: Logic, other: &Self) -> Result<Self> {
        self.check_partner(other)?;
        let attempt = Self::attempt([self, other], |gpu, [a, b]| gpu.combine(logic, a, b).map(Ok))?;
        let step = move |_: &Engine, operands: &[ArrayRef]| -> Result<ArrayRef> {
            Ok(Arc::new(cpu::reduce::combine(
                logic,
                operands[0].as_boolean(),
                operands[1].as_boolean(),
            )))
        };
        Self::derive(&[self, other], DataType::Boolean, self.len(), attempt, Arc::new(step))
    }

    pub(crate) fn has_value(&self, wanted: bool) -> Result<bool> {
        let attempt = Self::attempt([self], |gpu, [column]| gpu.has_value(column, wanted))?;
        self.engine
            .count(self.len(), attempt, || Ok(cpu::reduce::has_value(&self.download()?, wanted)))
    }

    /// The column holds booleans.
    pub(crate) fn true_count(&self) -> Result<usize> {
        let attempt = Self::attempt([self], |gpu, [column]| gpu.true_count(column))?;
        self.engine.count(self.len(), attempt, || Ok(self.download()?.as_boolean().true_count()))
    }

    pub(crate) fn null_count(&self) -> Result<usize> {
        match Self::attempt([self], |gpu, [column]| gpu.null_count(column))? {
            Attempt::Done(nulls) => Ok(nulls),
            Attempt::UseCpu(_) => Ok(self.download()?.null_count()),
        }
    }

    fn check_partner(&self, other: &Self) -> Result<()> {
        if !Arc::ptr_eq(&self.engine.0, &other.engine.0) {
            return Err(invalid("the columns belong to different engines: upload both with one"));
        }
        if self.len() != other.len() {
            let (left, right) = (self.len(), other.len());
            return Err(invalid(format!("the columns differ in length: {left} rows and {right}")));
        }
        Ok(())
    }

    /// Runs `work` if every operand is on the GPU.
    fn attempt<const N: usize, T>(
        operands: [&Self; N],
        work: impl FnOnce(&Gpu, [&gpu::DeviceColumn; N]) -> GpuResult<T>,
    ) -> Result<Attempt<T>> {
        let mut columns = Vec::with_capacity(N);
        for operand in operands {
            match &operand.place {
                Place::Gpu(column, _) => columns.push(&**column),
                Place::Host(_, reason) => return Ok(Attempt::UseCpu(*reason)),
            }
        }
        operands[0].engine.attempt(|gpu| work(gpu, std::array::from_fn(|index| columns[index])))
    }

    /// The result of a call: the attempt's, which answered `gpu_rows`, or else what `step` gives.
    fn derive(
        operands: &[&Self],
        data_type: DataType,
        gpu_rows: usize,
        attempt: Attempt<Result<gpu::DeviceColumn, Place>>,
        step: Arc<CpuStep>,
    ) -> Result<Self> {
        let engine = &operands[0].engine;
        let place = match attempt {
            Attempt::Done(result) => {
                engine.0.counters.add_gpu(gpu_rows);
                result.map_or_else(
                    |place| place,
                    |column| Place::Gpu(column.into(), recipe(operands, step)),
                )
            }
            Attempt::UseCpu(reason) => {
                let arrays = operands.iter().map(|operand| operand.download());
                let result = step(engine, &arrays.collect::<Result<Vec<_>>>()?)?;
                engine.0.counters.add_cpu(operands[0].len(), reason);
                // What the kernels merely declined goes back, so that the chain stays on the GPU.
                let back = match reason {
                    CpuReason::Demanded | CpuReason::GpuUnavailable | CpuReason::SmallCall => {
                        Attempt::UseCpu(reason)
                    }
                    _ => engine.attempt(|gpu| gpu.upload(slice::from_ref(&result)))?,
                };
                match back {
                    Attempt::Done(column) => Place::Gpu(column.into(), recipe(operands, step)),
                    Attempt::UseCpu(_) => Place::Host(result, reason),
                }
            }
        };
        Ok(Self { engine: engine.clone(), data_type, place })
    }
}

fn recipe(operands: &[&Resident], step: Arc<CpuStep>) -> Option<Arc<Recipe>> {
    let of_operand = |operand: &&Resident| match &operand.place {
        _ if operand.engine.backend() != Backend::Auto => None,
        Place::Host(array, _) => Some(Recipe::of(vec![array.clone()])),
        Place::Gpu(_, recipe) => recipe.clone(),
    };
    Recipe::after(operands.iter().map(of_operand).collect::<Option<_>>()?, step)
}

/// Whether `any` and `all` take columns of this type.
pub(crate) fn is_reducible(data_type: &DataType) -> bool {
    *data_type == DataType::Boolean || data_type.is_integer() || data_type.is_floating()
}
