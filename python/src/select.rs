//! Running a filter and outputs on host columns.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{ArrayRef, BooleanArray, RecordBatch, RecordBatchOptions, UInt64Array};
use arrow_buffer::BooleanBufferBuilder;
use arrow_schema::{DataType, Field, Schema};
use gpu_arrow_strings::expr::{Select, col};
use pyo3::prelude::*;

use crate::call::Expr;
use crate::check::Depth;
use crate::engine::Engine;
use crate::host::Host;
use crate::input::{batches, holding};
use crate::untyped::with_guesses;
use crate::work::{Result, detached, of_type};

/// No column's name: Arrow's C structs cannot carry it.
const ROW_NUMBERS: &str = "\0row";

/// The outputs, and then the filter's mask if it is wanted. `rows` counts where no column is read.
#[pyfunction]
pub fn select(
    py: Python,
    columns: Vec<(String, Py<Host>)>,
    rows: usize,
    condition: Option<&Expr>,
    outputs: Vec<(String, Py<Expr>)>,
    wants_mask: bool,
    engine: Option<&Engine>,
) -> PyResult<Vec<Host>> {
    detached(py, || {
        let mut select = Select::new().on(Engine::or_global(engine)?);
        select = condition.iter().fold(select, |select, own| select.filter(&own.expr));
        select =
            outputs.iter().fold(select, |select, (name, own)| select.output(name, &own.get().expr));
        if wants_mask {
            select = select.output(ROW_NUMBERS, col(ROW_NUMBERS));
        }
        let types = Vec::from_iter(columns.iter().map(|(_, own)| Some(own.get().data_type())));
        let (input, depth) = with_guesses(&types, None, |untyped| {
            let (input, depth) = record_batches(&columns, untyped, rows, wants_mask)?;
            select.schema(input[0].schema_ref()).map_err(of_type)?;
            Ok((input, depth))
        })?;
        let results = depth.deferring(|| select.run(&input))?;

        let column = |index| results.iter().map(move |batch| batch.column(index).clone());
        let borrowed = Host::borrowed(columns.iter().map(|(_, own)| own.get()));
        let columns = (0..outputs.len()).map(|index| Host::result(column(index), &borrowed));
        let mut columns = columns.collect::<Result<Vec<_>>>()?;
        if wants_mask {
            let masks =
                column(outputs.len()).zip(&input).map(|(kept, all)| mask_of(&kept, all.num_rows()));
            columns.push(Host::own(masks.collect()));
        }
        Ok(columns)
    })
}

fn record_batches(
    columns: &[(String, Py<Host>)],
    untyped: &[&DataType],
    rows: usize,
    is_numbered: bool,
) -> Result<(Vec<RecordBatch>, Depth)> {
    let mut depth = Depth::Text;
    let chunks = columns.iter().zip(untyped);
    let chunks = chunks.map(|((_, column), own)| column.get().deferred_input(own, &mut depth));
    let chunks = chunks.collect::<Result<Vec<_>>>()?;
    let fields = columns.iter().zip(&chunks);
    let fields = fields.map(|((name, host), own)| holding(&host.get().field, &own[0]).with_name(name));
    let numbers = is_numbered.then(|| Field::new(ROW_NUMBERS, DataType::UInt64, false));
    let (schema, batches) =
        (Arc::new(Schema::new(Vec::from_iter(fields.chain(numbers)))), batches(&chunks)?);

    let rows = |arrays: &Vec<ArrayRef>| arrays.first().map_or(rows, |array| array.len());
    let longest = if is_numbered { batches.iter().map(rows).max().unwrap_or(0) } else { 0 };
    let numbers = UInt64Array::from_iter_values(0..longest as u64);
    let batch = |mut arrays: Vec<ArrayRef>| {
        let count = rows(&arrays);
        arrays.extend(is_numbered.then(|| Arc::new(numbers.slice(0, count)) as _));
        let options = RecordBatchOptions::new().with_row_count(Some(count));
        Ok(RecordBatch::try_new_with_options(schema.clone(), arrays, &options)?)
    };
    Ok((batches.into_iter().map(batch).collect::<Result<_>>()?, depth))
}

fn mask_of(kept: &ArrayRef, rows: usize) -> ArrayRef {
    let mut mask = BooleanBufferBuilder::new(rows);
    mask.append_n(rows, false);
    kept.as_primitive::<UInt64Type>()
        .values()
        .iter()
        .for_each(|row| mask.set_bit(*row as usize, true));
    Arc::new(BooleanArray::new(mask.finish(), None))
}
