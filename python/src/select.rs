//! A filter and computed outputs, on columns of the host or of the device.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_schema::{Schema, SchemaRef};
use gpu_arrow_strings::{DeviceTable, expr};
use pyo3::prelude::*;

use crate::call::Expr;
use crate::check::Depth;
use crate::device::Device;
use crate::engine::Engine;
use crate::host::Host;
use crate::input::batches;
use crate::work::{Result, detached};

#[pyclass(frozen, module = "gpu_arrow_strings._native")]
pub struct Select(expr::Select);

/// The outputs, the filter's mask if there is one, and the number of rows that passed.
type Selected<Column> = (Vec<Column>, Option<Column>, usize);

#[pymethods]
impl Select {
    #[new]
    fn new(condition: Option<&Expr>, outputs: Vec<(String, Py<Expr>)>, keeps_all: bool) -> Self {
        let mut select = expr::Select::new();
        if let Some(condition) = condition {
            select = select.filter(&condition.expr);
        }
        for (name, value) in outputs {
            select = select.output(name, &value.get().expr);
        }
        Self(if keeps_all { select.keep_all() } else { select })
    }

    fn columns(&self, py: Python) -> PyResult<Vec<String>> {
        detached(py, || Ok(self.0.columns()?))
    }

    /// `rows` counts where no column is read. An error's row is counted after `rows_before` others.
    fn on_host(
        &self,
        py: Python,
        columns: Vec<(String, Py<Host>)>,
        rows: usize,
        rows_before: usize,
        engine: Option<&Engine>,
    ) -> PyResult<Selected<Host>> {
        detached(py, || {
            // No output may be a plain column here, since it would keep its unchecked views. Python's
            // `Plan` passes those on itself.
            let (mut depth, mut fields, mut chunks) = (Depth::Text, Vec::new(), Vec::new());
            for (name, column) in &columns {
                let own = column.get().deferred_input(&mut depth)?;
                fields.push(column.get().field_for(&own[0]).with_name(name));
                chunks.push(own);
            }
            let schema = Arc::new(Schema::new(fields));
            let input = batches(&chunks)?.into_iter().map(|own| batch(schema.clone(), own, rows));
            let input = input.collect::<Result<Vec<_>>>()?;

            let select = self.0.clone().on(Engine::or_global(engine)?);
            let outcome = depth.deferring(|| select.run_with_mask(&input));
            let (results, masks) = outcome.map_err(|error| error.after_rows(rows_before))?;

            let borrowed = Host::borrowed(columns.iter().map(|(_, own)| own.get()));
            let output = |index| {
                Host::result(results.iter().map(|batch| batch.column(index).clone()), &borrowed)
            };
            let outputs = (0..results[0].num_columns()).map(output).collect::<Result<_>>()?;
            let masks =
                masks.map(|masks| masks.into_iter().map(|own| Arc::new(own) as _).collect());
            Ok((outputs, masks.map(Host::own), results.iter().map(RecordBatch::num_rows).sum()))
        })
    }

    /// It runs on the engine of the columns. `rows` and `engine` count where there is none.
    fn on_device(
        &self,
        py: Python,
        columns: Vec<(String, Py<Device>)>,
        rows: usize,
        engine: Option<&Engine>,
    ) -> PyResult<Selected<Device>> {
        detached(py, || {
            let table = if columns.is_empty() {
                let only_rows = batch(Schema::empty().into(), Vec::new(), rows)?;
                Engine::or_global(engine)?.upload_table(&[only_rows])?
            } else {
                DeviceTable::new(
                    columns.iter().map(|(name, own)| (name, own.get().column.clone())),
                )?
            };
            let (result, mask) = self.0.run_with_mask(&table)?;
            let fields = result.schema().fields().iter();
            let outputs = fields.map(|field| Ok(Device::new(result.column(field.name())?)));
            let mask = mask.map(|mask| Device::new(mask.into_dyn()));
            Ok((outputs.collect::<Result<_>>()?, mask, result.len()))
        })
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }
}

fn batch(schema: SchemaRef, arrays: Vec<ArrayRef>, rows_if_none: usize) -> Result<RecordBatch> {
    let rows = arrays.first().map_or(rows_if_none, |array| array.len());
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(schema, arrays, &options)?)
}
