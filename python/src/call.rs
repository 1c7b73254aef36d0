//! Calling any function of the catalogue, on columns or on expressions.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, Scalar, StringArray, cast::AsArray, new_null_array};
use arrow_schema::{Field, Schema};
use gpu_arrow_strings::catalogue::FunctionKind;
use gpu_arrow_strings::expr::{self, Constant, Select, col, lit};
use gpu_arrow_strings::interop::Mixed;
use gpu_arrow_strings::{Function, FunctionOptions};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::check::Depth;
use crate::device::Device;
use crate::engine::Engine;
use crate::host::Host;
use crate::input::batches;
use crate::meaning::is_ordered;
use crate::work::{Result, detached, type_error};
use crate::{compiled, values};

#[pyclass(frozen, module = "gpu_arrow_strings._native")]
pub struct Expr {
    pub expr: expr::Expr,
    /// The same, if it is a constant. Only that may stand beside columns.
    constant: Option<Constant>,
}

impl From<expr::Expr> for Expr {
    fn from(expr: expr::Expr) -> Self {
        Self { expr, constant: None }
    }
}

#[pymethods]
impl Expr {
    #[staticmethod]
    fn column(name: &str) -> Self {
        col(name).into()
    }

    /// The one row of a column. With `is_null`, it only gives the type.
    #[staticmethod]
    fn constant(row: &Host, is_null: bool) -> PyResult<Self> {
        let mut value = row.joined()?;
        if let Some(text) =
            value.as_string_opt::<i64>().filter(|text| text.values().len() < i32::MAX as usize)
        {
            value = Arc::new(StringArray::from_iter(text));
        }
        if is_null {
            value = new_null_array(value.data_type(), 1);
        }
        let constant = lit(Scalar::new(value));
        Ok(Self { expr: constant.clone().into(), constant: Some(constant) })
    }

    fn __str__(&self) -> String {
        self.expr.to_string()
    }
}

#[derive(FromPyObject)]
pub enum Operand {
    Host(Py<Host>),
    Device(Py<Device>),
    Expr(Py<Expr>),
}

#[derive(IntoPyObject)]
pub enum Outcome {
    Host(Host),
    Device(Device),
    Expr(Expr),
    Reduced(Row),
}

/// The one row that a reduction gives. It goes to Python as a plain value.
pub struct Row(ArrayRef);

impl<'py> IntoPyObject<'py> for Row {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        Ok(values::to_values(py, &self.0)?.remove(0))
    }
}

#[pyfunction]
pub fn call(
    name: &str,
    operands: Vec<Operand>,
    options: &Bound<PyDict>,
    engine: Option<&Engine>,
) -> PyResult<Outcome> {
    let (py, options) = (options.py(), compiled::options(options)?);
    detached(py, || {
        let (mut hosts, mut devices, mut exprs) = (Vec::new(), Vec::new(), Vec::new());
        for operand in &operands {
            match operand {
                Operand::Host(column) => hosts.push(column.get()),
                Operand::Device(column) => devices.push(&column.get().column),
                Operand::Expr(expr) => exprs.push(&expr.get().expr),
            }
        }
        let call = Call { function: Function::named(name)?, operands: &operands, options };
        Ok(if !hosts.is_empty() {
            let mut chunks = call.on_host(&hosts, Engine::or_global(engine)?)?;
            match call.is_reduction() {
                true => Outcome::Reduced(Row(chunks.remove(0))),
                false => Outcome::Host(Host::result(chunks, &Host::borrowed(hosts))?),
            }
        } else if !devices.is_empty() {
            let column = call.function.apply(call.among_constants(devices)?, &call.options)?;
            match call.is_reduction() {
                true => Outcome::Reduced(Row(column.download()?)),
                false => Outcome::Device(Device::new(column)),
            }
        } else {
            Outcome::Expr(call.function.apply(exprs, &call.options)?.into())
        })
    })
}

struct Call<'a> {
    function: &'a Function,
    operands: &'a [Operand],
    options: FunctionOptions,
}

impl Call<'_> {
    fn is_reduction(&self) -> bool {
        self.function.kind() == FunctionKind::Reduction
    }

    fn on_host(
        &self,
        hosts: &[&Host],
        engine: &gpu_arrow_strings::Engine,
    ) -> Result<Vec<ArrayRef>> {
        let mut depth = Depth::Text;
        let columns = hosts.iter().map(|column| column.deferred_input(&mut depth));
        let mut columns = columns.collect::<Result<Vec<_>>>()?;
        if columns.len() > 1 {
            let batches = batches(&columns)?;
            for (index, column) in columns.iter_mut().enumerate() {
                *column = batches.iter().map(|batch| batch[index].clone()).collect();
            }
        }
        let has_order = hosts.iter().any(|column| is_ordered(&column.field));
        if has_order && !self.is_reduction() {
            let fields = hosts.iter().zip(&columns).map(|(host, own)| host.field_for(&own[0]));
            self.plan(fields, engine)?;
        }
        let bound = Vec::from_iter(columns.iter().map(|column| engine.bind(column)));
        let operands = self.among_constants(&bound)?;
        Ok(depth.deferring(|| self.function.apply(operands, &self.options))?)
    }

    /// An array does not say that its categories are ordered. A `Select` reads that in their field,
    /// and refuses a function that would rank them by their text.
    fn plan(
        &self,
        fields: impl Iterator<Item = Field>,
        engine: &gpu_arrow_strings::Engine,
    ) -> Result<()> {
        let fields = fields.enumerate().map(|(place, field)| field.with_name(place.to_string()));
        let schema = Schema::new(Vec::from_iter(fields));
        let operands = self.among_constants(schema.fields().iter().map(|own| col(own.name())))?;
        let select = Select::new().output("", self.function.apply(operands, &self.options)?);
        select.on(engine).run_with_mask(&RecordBatch::new_empty(schema.into()))?;
        Ok(())
    }

    /// Puts the columns in their places.
    fn among_constants<C>(&self, columns: impl IntoIterator<Item = C>) -> Result<Vec<Mixed<C>>> {
        let mut columns = columns.into_iter();
        let place = |operand: &Operand| match operand {
            Operand::Expr(expr) => expr.get().constant.clone().map(Mixed::Constant),
            _ => columns.next().map(Mixed::Column),
        };
        self.operands.iter().map(place).collect::<Option<_>>().ok_or_else(|| {
            type_error("host columns, columns on the device and expressions do not mix in one call")
        })
    }
}
