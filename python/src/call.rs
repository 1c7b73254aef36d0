//! Calling any function of the catalogue, on columns or on expressions.

use std::sync::Arc;

use arrow_array::{ArrayRef, Scalar, StringArray, cast::AsArray, new_null_array};
use arrow_schema::{ArrowError, DataType, Field, Schema};
use gpu_arrow_strings::expr::{self, Constant, Select, col, lit};
use gpu_arrow_strings::interop::Mixed;
use gpu_arrow_strings::{Function, FunctionOptions, list_functions};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::check::Depth;
use crate::device::Device;
use crate::engine::Engine;
use crate::host::Host;
use crate::input::batches;
use crate::meaning::{check_readable, inner_field, is_ordered, keeps_order};
use crate::untyped::with_guesses;
use crate::work::{Error, Result, detached, of_type, type_error};
use crate::compiled;

#[pyclass(frozen, module = "gpu_arrow_strings._native")]
pub struct Expr {
    pub expr: expr::Expr,
    /// Its one row, if it is a constant.
    value: Option<ArrayRef>,
}

impl From<expr::Expr> for Expr {
    fn from(expr: expr::Expr) -> Self {
        Self { expr, value: None }
    }
}

fn constant(value: &ArrayRef, untyped: &DataType) -> Constant {
    let is_untyped = *value.data_type() == DataType::Null;
    lit(Scalar::new(if is_untyped { new_null_array(untyped, 1) } else { value.clone() }))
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
        Ok(Self { expr: constant(&value, &DataType::Utf8).into(), value: Some(value) })
    }

    fn negated(&self) -> Self {
        (!self.expr.clone()).into()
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
}

impl Operand {
    fn data_type(&self) -> Option<&DataType> {
        match self {
            Self::Host(column) => Some(column.get().data_type()),
            Self::Device(column) => Some(column.get().column.data_type()),
            Self::Expr(expr) => expr.get().value.as_ref().map(|value| value.data_type()),
        }
    }

    fn host(&self) -> Option<&Host> {
        if let Self::Host(column) = self { Some(column.get()) } else { None }
    }

    fn is_ordered(&self) -> bool {
        match self {
            Self::Host(column) => is_ordered(&column.get().field),
            Self::Device(column) => column.get().is_ordered,
            Self::Expr(_) => false,
        }
    }
}

/// A function's name, help, fewest and most operands, and options.
type Entry = (&'static str, &'static str, (usize, usize), &'static [&'static str]);

#[pyfunction]
pub fn catalogue() -> Vec<Entry> {
    let entry =
        |own: &Function| (own.name(), own.help(), own.operands().into_inner(), own.options());
    list_functions().iter().map(entry).collect()
}

#[pyfunction]
pub fn call(
    name: &str,
    operands: Vec<Operand>,
    options: &Bound<PyDict>,
    engine: Option<&Engine>,
) -> PyResult<Outcome> {
    let taken = options.get_item("name")?.and_then(|name| name.extract::<String>().ok());
    let (py, options) = (options.py(), compiled::options(options)?);
    detached(py, || {
        let (function, operands) = (Function::named(name)?, &operands[..]);
        let is_ordered = keeps_order(name, operands.iter().any(Operand::is_ordered))?;
        let types = Vec::from_iter(operands.iter().map(Operand::data_type));
        let inner = |own: &'_ DataType| inner_field(own, taken.as_ref()?).cloned();
        types.iter().flatten().filter_map(|own| inner(own)).try_for_each(|own| check_readable(&own))?;
        let likely = taken.map(|name| DataType::Struct([Arc::new(Field::new(name, DataType::Utf8, true))].into()));
        let call = Call { function, operands, options, engine, is_ordered };
        with_guesses(&types, likely, |untyped| call.run(untyped))
    })
}

struct Call<'a> {
    function: &'a Function,
    operands: &'a [Operand],
    options: FunctionOptions,
    engine: Option<&'a Engine>,
    /// Whether the result holds ordered categories.
    is_ordered: bool,
}

impl Call<'_> {
    fn run(&self, untyped: &[&DataType]) -> Result<Outcome> {
        let Self { function, operands, options, .. } = self;
        let (mut hosts, mut devices, mut exprs) = (Vec::new(), Vec::new(), Vec::new());
        let mut depth = Depth::Text;
        for (operand, untyped) in operands.iter().zip(untyped) {
            match operand {
                Operand::Host(column) => {
                    hosts.push(column.get().deferred_input(untyped, &mut depth)?)
                }
                Operand::Device(column) => devices.push(&column.get().column),
                Operand::Expr(expr) => exprs.push(&expr.get().expr),
            }
        }
        if exprs.len() == operands.len() {
            return Ok(Outcome::Expr(function.call(exprs, options)?.into()));
        }
        if hosts.is_empty() {
            let result = function.call(self.among_constants(devices.clone(), untyped)?, options);
            let types = || devices.iter().map(|column| column.data_type()).collect();
            let result = result.map_err(|error| self.classify(error, types(), untyped))?;
            return Ok(Outcome::Device(Device::new(result, self.is_ordered)));
        }
        if hosts.len() > 1 {
            let batches = batches(&hosts)?;
            for (index, column) in hosts.iter_mut().enumerate() {
                *column = batches.iter().map(|batch| batch[index].clone()).collect();
            }
        }
        let engine = Engine::or_global(self.engine)?;
        let bound = Vec::from_iter(hosts.iter().map(|column| engine.bind(column)));
        let operands = self.among_constants(bound.iter().collect(), untyped)?;
        let result = depth.deferring(|| function.call(operands, options));
        let types = || hosts.iter().map(|column| column[0].data_type()).collect();
        let result: Vec<_> = result.map_err(|error| self.classify(error, types(), untyped))?;
        let borrowed = Host::borrowed(self.operands.iter().filter_map(Operand::host));
        Ok(Outcome::Host(Host::result(result, &borrowed)?))
    }

    /// Puts the columns in their places.
    fn among_constants<C>(&self, columns: Vec<C>, untyped: &[&DataType]) -> Result<Vec<Mixed<C>>> {
        let mut columns = columns.into_iter();
        let place = |(operand, untyped): (&Operand, &&DataType)| match operand {
            Operand::Expr(expr) => {
                Some(Mixed::Constant(constant(expr.get().value.as_ref()?, untyped)))
            }
            _ => columns.next().map(Mixed::Column),
        };
        self.operands.iter().zip(untyped).map(place).collect::<Option<_>>().ok_or_else(|| {
            type_error("host columns, columns on the device and expressions do not mix in one call")
        })
    }

    /// The library has one error for options, types and values. The same call on expressions can
    /// fail only for the first, and planning that only for the second.
    fn classify(&self, error: ArrowError, types: Vec<&DataType>, untyped: &[&DataType]) -> Error {
        let fields = types
            .iter()
            .enumerate()
            .map(|(index, own)| Field::new(index.to_string(), (*own).clone(), true));
        let schema = Schema::new(Vec::from_iter(fields));
        let columns = schema.fields().iter().map(|field| col(field.name())).collect();
        let Ok(operands) = self.among_constants(columns, untyped) else { return error.into() };
        let is_of_type = match self.function.call(operands, &self.options) {
            Ok(expr) => Select::new().output("", expr).schema(&schema).is_err(),
            // `any` and `all` take no expression, and refuse a column only for its type.
            Err(other) => other.to_string() != error.to_string(),
        };
        if is_of_type { of_type(error) } else { error.into() }
    }
}

#[pyfunction]
pub fn true_count(py: Python, mask: Operand) -> PyResult<usize> {
    detached(py, || {
        let count = match &mask {
            Operand::Host(mask) => {
                gpu_arrow_strings::true_count(&mask.get().input(&DataType::Boolean)?)
            }
            Operand::Device(mask) => gpu_arrow_strings::true_count(&mask.get().column),
            Operand::Expr(mask) => gpu_arrow_strings::true_count(&mask.get().expr),
        };
        count.map_err(of_type)
    })
}
