//! Running a `Select` whose types are checked, on record batches or on uploaded columns.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, RecordBatch, RecordBatchOptions};
use arrow_schema::{DataType, Schema, SchemaRef};

use super::device_table::DeviceTable;
use crate::column::layout::check_column_type;
use crate::column::masks::{Reduction, true_bits};
use crate::column::nulls::typed;
use crate::column::rearrange::filter;
use crate::column::table::Table;
use crate::column::views::release_unused_text;
use crate::engine::{Engine, Resident};
use crate::error::{Result, invalid};
use crate::program::lower::{Input, Lowered, column_index};
use crate::program::plumbing::{IsTrue, Keep};
use crate::program::{Operand, Program};

/// A `Select` for input of one schema.
pub(super) struct TypedSelect {
    pub lowered: Lowered,
    pub has_filter: bool,
    pub keeps_all: bool,
    /// One for each column of the result.
    pub origins: Vec<Origin>,
    pub input: Schema,
    pub schema: SchemaRef,
}

#[derive(Clone, Copy)]
pub(super) enum Origin {
    /// This column of the input, which passes through.
    Input(usize),
    /// This output of the program.
    Computed(usize),
}

impl TypedSelect {
    /// A result for each batch, and a mask for each if there is a filter.
    pub(super) fn on_host(
        &self,
        engine: &Engine,
        batches: &[RecordBatch],
    ) -> Result<(Vec<RecordBatch>, Option<Vec<BooleanArray>>)> {
        if self.keeps_all {
            check_widths(batches, &self.input)?;
        }
        // A wrong batch is refused before any work.
        let passing = self.origins.iter().map(|origin| match origin {
            Origin::Input(index) => columns_at(batches, &self.input, *index),
            Origin::Computed(_) => Ok(Vec::new()),
        });
        let passing = passing.collect::<Result<Vec<_>>>()?;
        let inputs = read_inputs(batches, &self.input, &self.lowered.inputs)?;
        let mut computed = engine.run(&self.lowered.program, &table_of(batches, &inputs))?;
        let masks = self.has_filter.then(|| {
            let masks = computed.iter_mut().filter_map(Vec::pop);
            Vec::from_iter(masks.map(|mask| BooleanArray::from(true_bits(mask.as_boolean()))))
        });

        let column = |(origin, passing): (&Origin, Vec<&ArrayRef>)| {
            let arrays = match (origin, &masks) {
                (Origin::Computed(output), _) => {
                    computed.iter().map(|own| own[*output].clone()).collect()
                }
                (Origin::Input(_), Some(masks)) => filter_on_host(engine, &passing, masks)?,
                (Origin::Input(_), None) => passing.into_iter().cloned().collect(),
            };
            Ok(if masks.is_some() { release_unused_text(arrays) } else { arrays })
        };
        let columns = self.origins.iter().zip(passing).map(column).collect::<Result<Vec<_>>>()?;
        let assemble = |(batch, input): (usize, &RecordBatch)| {
            let rows = masks.as_ref().map_or(input.num_rows(), |masks| masks[batch].true_count());
            let options = RecordBatchOptions::new().with_row_count(Some(rows));
            let arrays = columns.iter().map(|column| column[batch].clone()).collect();
            Ok(RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options)?)
        };
        Ok((batches.iter().enumerate().map(assemble).collect::<Result<_>>()?, masks))
    }

    pub(super) fn on_device(&self, table: &DeviceTable) -> Result<(DeviceTable, Option<Resident>)> {
        let mut computed = run_resident(&self.lowered, table)?;
        let mask = computed.pop_if(|_| self.has_filter);
        let mask = mask
            .map(|mask| Resident::call(&IsTrue.into(), &[Operand::Column(&mask)]))
            .transpose()?;
        let column = |origin: &Origin| match (*origin, &mask) {
            (Origin::Computed(output), _) => Ok(computed[output].clone()),
            (Origin::Input(index), None) => Ok(table.columns[index].clone()),
            (Origin::Input(index), Some(mask)) => {
                let operands = [&table.columns[index], mask].map(Operand::Column);
                Resident::call(&Keep::BY_MASK.into(), &operands)
            }
        };
        let columns = self.origins.iter().map(column).collect::<Result<Vec<_>>>()?;
        let rows = match (columns.first(), &mask) {
            (Some(first), _) => first.len(),
            (None, Some(mask)) => mask.reduce(Reduction::TrueCount)?,
            (None, None) => table.len(),
        };
        Ok((DeviceTable::of(&table.engine, &self.schema, columns, rows), mask))
    }
}

/// The device holds no type that would need a projection on the host, and no untyped null.
pub(super) fn run_resident(lowered: &Lowered, table: &DeviceTable) -> Result<Vec<Resident>> {
    let column = |input: &Input| Ok(&table.columns[column_index(table.schema(), &input.column)?]);
    let inputs = lowered.inputs.iter().map(column).collect::<Result<Vec<_>>>()?;
    table.engine.run_resident(&lowered.program, table.len(), &inputs)
}

/// Filters a column that never left the host.
fn filter_on_host(
    engine: &Engine,
    column: &[&ArrayRef],
    masks: &[BooleanArray],
) -> Result<Vec<ArrayRef>> {
    let (data_type, pairs) = (column[0].data_type(), column.iter().zip(masks));
    // Arrow copies only the views or keys of some types, and knows many that we do not.
    if *data_type == DataType::Utf8View || check_column_type(data_type).is_err() {
        return pairs.map(|(values, mask)| filter(values, mask)).collect();
    }
    let operands = [data_type, &DataType::Boolean].map(Operand::Column);
    let (program, mut table) =
        (Program::of_call(&Keep::BY_MASK.into(), &operands, |own| own)?, Table::new(2));
    pairs.for_each(|(values, mask)| table.add_batch(mask.len(), [values.as_ref(), mask]));
    Ok(engine.run_on_cpu(&program, &table, None)?.concat())
}

/// Where every column is wanted, a batch with more than the schema would lose some.
pub(super) fn check_widths(batches: &[RecordBatch], schema: &Schema) -> Result<()> {
    let expected = schema.fields().len();
    match batches.iter().map(RecordBatch::num_columns).find(|width| *width != expected) {
        Some(other) => Err(invalid(format!(
            "the batches differ in their number of columns: {expected} and {other}"
        ))),
        None => Ok(()),
    }
}

/// Each batch's column for this field of `schema`. It may stand elsewhere, but must have its type.
pub(super) fn columns_at<'a>(
    batches: &'a [RecordBatch],
    schema: &Schema,
    index: usize,
) -> Result<Vec<&'a ArrayRef>> {
    let (name, expected) = (schema.field(index).name(), schema.field(index).data_type());
    let column = |batch: &'a RecordBatch| {
        let own = batch.schema_ref();
        let is_in_place = own.fields().get(index).is_some_and(|field| field.name() == name);
        match batch.column(if is_in_place { index } else { column_index(own, name)? }) {
            column if column.data_type() == expected => Ok(column),
            other => Err(invalid(format!(
                "the batches differ in the type of {name:?}: {expected} and {}",
                other.data_type()
            ))),
        }
    };
    batches.iter().map(column).collect()
}

/// For each input, its array in each batch.
pub(super) fn read_inputs(
    batches: &[RecordBatch],
    schema: &Schema,
    inputs: &[Input],
) -> Result<Vec<Vec<ArrayRef>>> {
    let read = |input: &Input| {
        let prepare = |column: &ArrayRef| {
            let mut projections = input.projections.iter();
            let column =
                projections.try_fold(column.clone(), |column, op| Program::project(op, column))?;
            input.data_type.as_ref().map_or(Ok(column.clone()), |wanted| typed(&column, wanted))
        };
        let index = column_index(schema, &input.column)?;
        columns_at(batches, schema, index)?.into_iter().map(prepare).collect()
    };
    inputs.iter().map(read).collect()
}

pub(super) fn table_of<'a>(batches: &[RecordBatch], columns: &'a [Vec<ArrayRef>]) -> Table<'a> {
    let mut table = Table::new(columns.len());
    for (number, batch) in batches.iter().enumerate() {
        table.add_batch(batch.num_rows(), columns.iter().map(|column| column[number].as_ref()));
    }
    table
}
