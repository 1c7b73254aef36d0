//! Calls on uploaded columns, whose results stay with the engine.

use std::slice;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;

use super::start::Attempt;
use super::{Backend, Engine};
use crate::column::dictionary;
use crate::column::layout::check_column_type;
use crate::column::masks::Reduction;
use crate::column::nulls::typed_as_text;
use crate::column::operands::Few;
use crate::column::rearrange::join;
use crate::column::table::Table;
use crate::error::{Error, Result, check_lengths, invalid, unfit_import};
use crate::gpu::{DeviceColumn, Exported, Foreign, GpuError, Pending};
use crate::program::graph::Graph;
use crate::program::operation::Op;
use crate::program::{Expr, Kind, Operand, Program};
use crate::reason::{CpuReason, RowCounts};

/// Under `auto`, a column keeps the chain of calls that made it, so that the CPU can repeat them
/// if the device is lost. A chain of more calls than this is not kept.
const MAX_CHAIN_CALLS: usize = 256;

/// A column on an engine's GPU or, where that cannot hold it, in host memory.
#[derive(Clone)]
pub struct Resident {
    engine: Engine,
    data_type: DataType,
    storage: Storage,
    /// Whether the values are ordered categories. An upload unpacks them, so the type cannot say it.
    pub(crate) is_ordered: bool,
}

#[derive(Clone)]
enum Storage {
    Host(ArrayRef, CpuReason),
    /// Only `auto` keeps the expression that made it, since only it must outlive the device.
    Gpu(Arc<DeviceColumn>, Option<Expr>),
}

impl Resident {
    /// Joins the batches into one column.
    pub(crate) fn upload(engine: &Engine, batches: &[&dyn Array]) -> Result<Self> {
        let plain = |batch: &&dyn Array| {
            typed_as_text(dictionary::unpack(*batch)?.as_deref().unwrap_or(*batch))
        };
        let batches: Vec<ArrayRef> = batches.iter().map(plain).collect::<Result<_>>()?;
        let first = batches.first().ok_or_else(|| invalid("there are no batches to upload"))?;
        let data_type = first.data_type().clone();
        if let Some(other) = batches.iter().find(|batch| *batch.data_type() != data_type) {
            let other = other.data_type();
            return Err(invalid(format!("the batches differ in type: {data_type} and {other}")));
        }
        check_column_type(&data_type)?;
        let storage = match engine.attempt(|gpu| gpu.upload(&batches))? {
            Attempt::Done(column) => {
                let origin = (engine.backend() == Backend::Auto)
                    .then(|| Expr::leaf(Kind::Uploaded(batches)));
                Storage::Gpu(Arc::new(column), origin)
            }
            Attempt::UseCpu(reason) => Storage::Host(join(&batches)?, reason),
        };
        Ok(Self { engine: engine.clone(), data_type, storage, is_ordered: false })
    }

    /// Copies an array that another library has on the engine's GPU.
    ///
    /// # Safety
    /// An event must be a live one.
    pub(crate) unsafe fn import(
        engine: &Engine,
        ordinal: i64,
        array: &Foreign,
        data_type: DataType,
        pending: Pending,
    ) -> Result<Self> {
        if engine.0.config.sharing.is_some() {
            // A worker has no card until it starts.
            engine.attempt(|_| Ok(()))?;
        }
        let own = engine.ordinal();
        if ordinal != i64::from(own) {
            return Err(unfit_import(format!(
                "it is on GPU {ordinal}, and the engine on GPU {own}"
            )));
        }
        // SAFETY: the caller vouches for the event.
        match engine.attempt(|gpu| unsafe { gpu.import(array, &data_type, pending) })? {
            Attempt::Done(column) => Ok(Self {
                engine: engine.clone(),
                data_type,
                storage: Storage::Gpu(column.into(), None),
                is_ordered: false,
            }),
            Attempt::UseCpu(CpuReason::Demanded) => {
                Err(unfit_import("it is on a GPU, and the engine demands the CPU"))
            }
            Attempt::UseCpu(_) => Err(latest_failure(engine, "")),
        }
    }

    /// The column for another library, and the ordinal of its GPU; `None` if it is not on one.
    pub(crate) fn export(&self) -> Result<Option<(Exported, u32)>> {
        let Ok(column) = self.on_gpu() else { return Ok(None) };
        Ok(match self.engine.attempt(|gpu| gpu.export(column))? {
            Attempt::Done(exported) => Some((exported, self.engine.ordinal())),
            Attempt::UseCpu(_) => None,
        })
    }

    pub(crate) fn download(&self) -> Result<ArrayRef> {
        let (column, origin) = match &self.storage {
            Storage::Host(array, _) => return Ok(array.clone()),
            Storage::Gpu(column, origin) => (column, origin),
        };
        match (self.engine.attempt(|gpu| gpu.download(column))?, origin) {
            (Attempt::Done(array), _) => Ok(array),
            (Attempt::UseCpu(_), Some(origin)) => evaluate_again(&self.engine, origin),
            (Attempt::UseCpu(_), None) => Err(latest_failure(
                &self.engine,
                &format!(
                    "; this column comes from an import, or from a chain of more than \
                     {MAX_CHAIN_CALLS} calls, too many to repeat on the CPU"
                ),
            )),
        }
    }

    pub(crate) fn engine(&self) -> &Engine {
        &self.engine
    }

    pub(crate) fn len(&self) -> usize {
        match &self.storage {
            Storage::Host(array, _) => array.len(),
            Storage::Gpu(column, _) => column.len(),
        }
    }

    pub(crate) fn data_type(&self) -> &DataType {
        &self.data_type
    }

    pub(crate) fn ordinal(&self) -> Option<u32> {
        self.is_on_gpu().then_some(self.engine.ordinal())
    }

    pub(crate) fn is_on_gpu(&self) -> bool {
        matches!(self.storage, Storage::Gpu(..))
    }

    /// Calls `op` on one column or more, and constants.
    pub(crate) fn call(op: &Op, operands: &[Operand<&Self>]) -> Result<Self> {
        let columns = Few::from_iter(operands.iter().filter_map(Operand::column).copied());
        let engine = &columns[0].engine;
        columns[1..].iter().try_for_each(|other| columns[0].check_partner(other))?;
        let is_ordered = op.categories().check(columns.iter().any(|column| column.is_ordered))?;
        let program = Program::of_call(op, operands, |column| column.data_type())?;
        let data_type = program.output_types().next().expect("a call has an output").clone();

        let mut counts = RowCounts::default();
        let on_cpu =
            |program: &Program, arrays: &[ArrayRef]| run_on_cpu(engine, program, arrays, None);
        let attempt =
            match columns.iter().map(|column| column.on_gpu()).collect::<Result<Few<_>, _>>() {
                Ok(columns) => {
                    match engine.attempt(|gpu| gpu.apply(&program, &columns, &on_cpu, &mut counts))
                    {
                        // The CPU was given only some rows, and needs all to say which is at fault.
                        Err(error) if error.is_of_a_row() => Attempt::UseCpu(CpuReason::WorkLimit),
                        attempt => attempt?,
                    }
                }
                Err(reason) => Attempt::UseCpu(reason),
            };
        let on_gpu = |column| Storage::Gpu(Arc::new(column), origin(engine, op, operands));
        let storage = match attempt {
            Attempt::Done(column) => {
                engine.0.counters.add(&program, &counts);
                on_gpu(column)
            }
            Attempt::UseCpu(reason) => {
                let arrays =
                    columns.iter().map(|column| column.download()).collect::<Result<Vec<_>>>()?;
                let result = run_on_cpu(engine, &program, &arrays, Some(reason))?;
                // What the kernels merely declined goes back, so that the chain stays on the GPU.
                let back = match reason {
                    CpuReason::PatternTooLarge
                    | CpuReason::NoKernel
                    | CpuReason::BackReference
                    | CpuReason::WorkLimit
                    | CpuReason::RowTooLarge => {
                        engine.attempt(|gpu| gpu.upload(slice::from_ref(&result)))?
                    }
                    _ => Attempt::UseCpu(reason),
                };
                match back {
                    Attempt::Done(column) => on_gpu(column),
                    Attempt::UseCpu(_) => Storage::Host(result, reason),
                }
            }
        };
        Ok(Self { engine: engine.clone(), data_type, storage, is_ordered })
    }

    pub(crate) fn reduce(&self, reduction: Reduction) -> Result<usize> {
        let (program, is_counted) =
            (Program::identity(&self.data_type), reduction != Reduction::NullCount);
        let attempt = match self.on_gpu() {
            Ok(column) => self.engine.attempt(|gpu| gpu.reduce(column, reduction))?,
            Err(reason) => Attempt::UseCpu(reason),
        };
        match attempt {
            Attempt::Done(value) => {
                let counts = RowCounts {
                    gpu: u64::from(is_counted) * self.len() as u64,
                    ..RowCounts::default()
                };
                self.engine.0.counters.add(&program, &counts);
                Ok(value)
            }
            Attempt::UseCpu(reason) => {
                let array = self.download()?;
                let table = Table::of_column([array.as_ref()]);
                Ok(self
                    .engine
                    .job(&program, &table, Some(reduction))
                    .on_cpu(is_counted.then_some(reason))?
                    .reduced)
            }
        }
    }

    fn on_gpu(&self) -> Result<&DeviceColumn, CpuReason> {
        match &self.storage {
            Storage::Gpu(column, _) => Ok(column),
            Storage::Host(_, reason) => Err(*reason),
        }
    }

    pub(crate) fn check_partner(&self, other: &Self) -> Result<()> {
        if !self.engine.is_same(&other.engine) {
            return Err(invalid("the columns belong to different engines: upload both with one"));
        }
        check_lengths(self.len(), other.len())
    }
}

fn latest_failure(engine: &Engine, consequence: &str) -> Error {
    engine.gpu_failure(&GpuError::Failed(engine.gpu_error().unwrap_or_default() + consequence))
}

/// The expression for a call's result, if it is to be kept.
fn origin(engine: &Engine, op: &Op, operands: &[Operand<&Resident>]) -> Option<Expr> {
    let of_operand = |operand: &Operand<&Resident>| match operand {
        _ if engine.backend() != Backend::Auto => None,
        Operand::Constant(array) => Some(Expr::leaf(Kind::Constant(array.clone()))),
        Operand::Column(column) => match &column.storage {
            Storage::Host(array, _) => Some(Expr::leaf(Kind::Uploaded(vec![array.clone()]))),
            Storage::Gpu(_, origin) => origin.clone(),
        },
    };
    let call = Expr::call(op.clone(), operands.iter().map(of_operand).collect::<Option<_>>()?);
    (call.depth() <= MAX_CHAIN_CALLS).then_some(call)
}

/// Makes a lost column on the CPU. It goes call by call, since a filter may stand anywhere.
fn evaluate_again(engine: &Engine, origin: &Expr) -> Result<ArrayRef> {
    let mut graph = Graph::default();
    let (root, mut last_use) = (graph.add(origin)?, vec![0; graph.nodes.len()]);
    for (node, (_, operands)) in graph.nodes.iter().enumerate() {
        operands.iter().for_each(|operand| last_use[*operand] = node);
    }
    let mut made: Vec<Option<Operand<ArrayRef>>> = Vec::new();
    for (node, (kind, ids)) in graph.nodes.iter().enumerate() {
        let operands = Vec::from_iter(ids.iter().filter_map(|id| made[*id].clone()));
        ids.iter().filter(|id| last_use[**id] == node).for_each(|id| made[*id] = None);
        made.push(Some(match kind {
            Kind::Uploaded(batches) => Operand::Column(join(batches)?),
            Kind::Constant(array) => Operand::Constant(array.clone()),
            Kind::Call(op) => {
                let program = Program::of_call(op, &operands, |array| array.data_type())?;
                let arrays = Vec::from_iter(operands.iter().filter_map(Operand::column).cloned());
                Operand::Column(run_on_cpu(engine, &program, &arrays, None)?)
            }
            Kind::Column(_) => unreachable!("no uploaded column is made from a name"),
        }));
    }
    Ok(made[root].as_ref().and_then(Operand::column).expect("the root is a column").clone())
}

fn run_on_cpu(
    engine: &Engine,
    program: &Program,
    arrays: &[ArrayRef],
    reason: Option<CpuReason>,
) -> Result<ArrayRef> {
    let mut table = Table::new(arrays.len());
    table.add_batch(arrays[0].len(), arrays.iter().map(AsRef::as_ref));
    Ok(engine.run_on_cpu(program, &table, reason)?.remove(0).remove(0))
}
