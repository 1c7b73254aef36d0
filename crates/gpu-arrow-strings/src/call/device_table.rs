//! Named columns that stay on the device, for a `Select`.

use std::fmt;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_schema::{DataType, Field, Schema, SchemaRef};

use super::device_array::DeviceArray;
use super::typed_select::columns_at;
use crate::engine::{Engine, Resident};
use crate::error::{Error, Result, in_context, invalid};
use crate::program::lower::column_index;

/// Uploaded columns of one length, with their fields. A [`Select`](crate::expr::Select) runs on
/// one, and gives one, without leaving the device. Cloning is cheap.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{expr::*, *}};
/// let batch = record_batch!(("id", Int8, [1, 2]), ("city", Utf8, ["Bern", "Oslo"]))?;
/// let table = Engine::global()?.upload_table(&[batch])?;
/// let select = Select::new().filter(contains(&col("city"), "O")?).keep_all();
/// let kept = select.output("city", to_upper(&col("city"))?).run(&table)?;
/// assert_eq!(kept.download()?, record_batch!(("id", Int8, [2]), ("city", Utf8, ["OSLO"]))?);
/// # Ok::<(), ArrowError>(())
/// ```
#[derive(Clone)]
pub struct DeviceTable {
    pub(super) engine: Engine,
    /// Each field has its column's type, so none is a dictionary.
    schema: SchemaRef,
    pub(super) columns: Vec<Resident>,
    rows: usize,
}

impl Engine {
    /// Joins batches of the same columns, and copies them to the GPU as [`upload`](Self::upload) does.
    ///
    /// # Errors
    /// If there are no batches, their columns differ, one has a type that no function takes, or a
    /// demanded GPU fails or has no room.
    pub fn upload_table(&self, batches: &[RecordBatch]) -> Result<DeviceTable, Error> {
        let schema =
            batches.first().ok_or_else(|| invalid("there are no batches to upload"))?.schema();
        super::typed_select::check_widths(batches, &schema)?;
        let upload = |(index, field): (usize, &Arc<Field>)| {
            let arrays = columns_at(batches, &schema, index)?;
            let mut column =
                Resident::upload(self, &Vec::from_iter(arrays.iter().map(|own| own.as_ref())))
                    .map_err(|error| {
                        in_context(error, format_args!("the column {:?}", field.name()))
                    })?;
            column.is_ordered = field.dict_is_ordered() == Some(true);
            Ok(column)
        };
        let columns = schema.fields().iter().enumerate().map(upload).collect::<Result<_>>()?;
        Ok(DeviceTable::of(self, &schema, columns, batches.iter().map(RecordBatch::num_rows).sum()))
    }
}

impl DeviceTable {
    /// A table of columns that are uploaded already. Nothing is copied.
    ///
    /// # Errors
    /// If there are none, they differ in length, or they belong to different engines.
    ///
    /// ```
    /// # use {arrow_array::*, gpu_arrow_strings::*};
    /// let cities = Engine::global()?.upload(&StringArray::from(vec!["Bern"]))?;
    /// let table = DeviceTable::new([("n", char_length(&cities)?.into_dyn()), ("city", cities.into_dyn())])?;
    /// assert_eq!(table.column("n")?.len(), table.len());
    /// # Ok::<(), ArrowError>(())
    /// ```
    pub fn new(
        columns: impl IntoIterator<Item = (impl Into<String>, DeviceArray<ArrayRef>)>,
    ) -> Result<Self, Error> {
        let with_field = |(name, own): (_, DeviceArray<ArrayRef>)| {
            (Field::new(name, own.data_type().clone(), true), own.column)
        };
        let (fields, columns): (Vec<_>, Vec<_>) = columns.into_iter().map(with_field).unzip();
        let first = columns.first().ok_or_else(|| invalid("a table needs a column"))?.clone();
        columns.iter().try_for_each(|other| first.check_partner(other))?;
        Ok(Self::of(first.engine(), &Schema::new(fields), columns, first.len()))
    }

    pub(super) fn of(
        engine: &Engine,
        schema: &Schema,
        columns: Vec<Resident>,
        rows: usize,
    ) -> Self {
        let plain = |(field, column): (&Arc<Field>, &Resident)| match field.data_type() {
            own if own == column.data_type() => field.as_ref().clone(),
            _ => Field::new(field.name(), column.data_type().clone(), true)
                .with_metadata(field.metadata().clone()),
        };
        let fields = Vec::from_iter(schema.fields().iter().zip(&columns).map(plain));
        let schema = Arc::new(Schema::new_with_metadata(fields, schema.metadata().clone()));
        Self { engine: engine.clone(), schema, columns, rows }
    }

    /// The schema of what [`download`](Self::download) gives. Dictionaries are unpacked in it.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// The schema to plan with, which says which columns hold ordered categories.
    pub(super) fn schema_with_orders(&self) -> Schema {
        let field = |(field, column): (&Arc<Field>, &Resident)| match column.is_ordered {
            true => {
                let keys = Box::new(DataType::Int32);
                let encoded = DataType::Dictionary(keys, column.data_type().clone().into());
                field.as_ref().clone().with_data_type(encoded).with_dict_is_ordered(true)
            }
            false => field.as_ref().clone(),
        };
        let fields = Vec::from_iter(self.schema.fields().iter().zip(&self.columns).map(field));
        Schema::new_with_metadata(fields, self.schema.metadata().clone())
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// One of its columns. Nothing is copied.
    ///
    /// # Errors
    /// If none has this name, or two do.
    pub fn column(&self, name: &str) -> Result<DeviceArray<ArrayRef>, Error> {
        Ok(DeviceArray::new(self.columns[column_index(&self.schema, name)?].clone()))
    }

    /// Copies the table to host memory.
    ///
    /// # Errors
    /// If a demanded GPU fails.
    pub fn download(&self) -> Result<RecordBatch, Error> {
        let columns = self.columns.iter().map(Resident::download).collect::<Result<_>>()?;
        let rows = RecordBatchOptions::new().with_row_count(Some(self.rows));
        Ok(RecordBatch::try_new_with_options(self.schema.clone(), columns, &rows)?)
    }
}

impl fmt::Debug for DeviceTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceTable")
            .field("schema", &self.schema)
            .field("len", &self.rows)
            .finish()
    }
}
