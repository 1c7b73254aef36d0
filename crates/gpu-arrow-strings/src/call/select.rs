//! A filter and named outputs.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use arrow_array::{BooleanArray, RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, Field, Schema, SchemaRef};

use super::batches::Batches;
use super::reader::Reader;
use super::reduce::check_reducible;
use super::sealed::{TableSource, Token};
use super::typed_select::{Origin, TypedSelect, read_inputs, run_resident, table_of};
use crate::column::masks::Reduction;
use crate::engine::Engine;
use crate::error::{Error, Result, in_context, invalid};
use crate::process::OnceLock;
use crate::program::Expr;
use crate::program::lower::{Lowered, Outputs, Schedule, column_index};

/// An optional filter and named outputs, run in one trip to the card.
///
/// Each column that a function reads crosses the link once, equal subexpressions run once, and
/// outputs are computed only for the rows that pass. A `Select` is built once, for any number of
/// inputs and threads. It prints as its steps.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{expr::*, *}, std::sync::Arc};
/// let lower = to_lower(&col("city"))?;
/// let select = Select::new()
///     .filter(starts_with(&lower, "o")?)
///     .output("city", lower)
///     .output("id", col("id"));
/// println!("{select}");
///
/// let batch = record_batch!(("id", Int8, [1, 2]), ("city", Utf8, ["Bern", "OSLO"]))?;
/// assert_eq!(select.run(&batch)?, record_batch!(("city", Utf8, ["oslo"]), ("id", Int8, [2]))?);
/// # Ok::<(), ArrowError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Select {
    filter: Option<Expr>,
    outputs: Vec<(String, Expr)>,
    keeps_all: bool,
    engine: Option<Engine>,
    schedule: Kept,
}

/// The steps, once they have been worked out. A query may run on many small batches.
#[derive(Clone, Default)]
struct Kept(Arc<OnceLock<Schedule>>);

impl fmt::Debug for Kept {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl Select {
    /// One that keeps every row, and has no output yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps the rows for which `condition` is true. Further conditions are joined with `&`.
    pub fn filter(mut self, condition: impl Into<Expr>) -> Self {
        self.filter = Some(match self.filter {
            Some(earlier) => earlier & condition,
            None => condition.into(),
        });
        Self { schedule: Kept::default(), ..self }
    }

    /// Adds a column to the result. A bare [`col`](crate::expr::col) of any type passes through, with its
    /// whole field.
    pub fn output(mut self, name: impl Into<String>, value: impl Into<Expr>) -> Self {
        self.outputs.push((name.into(), value.into()));
        Self { schedule: Kept::default(), ..self }
    }

    /// Keeps every column of the input. An output takes the place of the column that has its name,
    /// and the other outputs follow.
    ///
    /// ```
    /// # use {arrow_array::*, gpu_arrow_strings::{expr::*, *}};
    /// let select = Select::new().keep_all().output("n", char_length(&col("s"))?).output("s", to_upper(&col("s"))?);
    /// let result = select.run(&record_batch!(("s", Utf8, ["ab"]), ("id", Int8, [7]))?)?;
    /// assert_eq!(result, record_batch!(("s", Utf8, ["AB"]), ("id", Int8, [7]), ("n", Int32, [2]))?);
    /// # Ok::<(), ArrowError>(())
    /// ```
    pub fn keep_all(self) -> Self {
        Self { keeps_all: true, ..self }
    }

    /// Runs on this engine, and not on [`Engine::global`]. A [`DeviceTable`](crate::DeviceTable)
    /// always runs on its own.
    ///
    /// ```
    /// # use {arrow_array::*, gpu_arrow_strings::{expr::*, *}};
    /// let engine = Engine::builder().backend(Backend::Cpu).build()?;
    /// let select = Select::new().output("n", char_length(&col("s"))?).on(&engine);
    /// select.run(&record_batch!(("s", Utf8, ["a", "b"]))?)?;
    /// assert_eq!(engine.stats().cpu_rows, 2);
    /// # Ok::<(), ArrowError>(())
    /// ```
    pub fn on(self, engine: &Engine) -> Self {
        Self { engine: Some(engine.clone()), ..self }
    }

    /// The schema of the result for input of this one.
    ///
    /// # Errors
    /// If a column is unknown, a type is wrong, two outputs have one name, or the expressions have
    /// more than 10,000 distinct steps.
    ///
    /// ```
    /// # use {arrow_schema::*, gpu_arrow_strings::{expr::*, *}};
    /// let input = Schema::new(vec![Field::new("s", DataType::LargeUtf8, false)]);
    /// let schema = Select::new().output("n", char_length(&col("s"))?).schema(&input)?;
    /// assert_eq!(schema.field(0).data_type(), &DataType::Int64);
    /// # Ok::<(), ArrowError>(())
    /// ```
    pub fn schema(&self, input: &Schema) -> Result<SchemaRef, ArrowError> {
        Ok(self.typed(input)?.schema)
    }

    /// The names of the columns that its filter and functions read, each once. Those that only pass
    /// through are not among them.
    ///
    /// # Errors
    /// If the expressions have more than 10,000 distinct steps.
    ///
    /// ```
    /// # use gpu_arrow_strings::{expr::*, *};
    /// let select = Select::new().filter(col("ok")).output("id", col("id")).output("s", to_upper(&col("s"))?);
    /// assert_eq!(select.columns()?, ["ok", "s"]);
    /// # Ok::<(), ArrowError>(())
    /// ```
    pub fn columns(&self) -> Result<Vec<String>, Error> {
        Ok(self.schedule()?.columns().map(String::from).collect())
    }

    /// Runs on one batch, on several as one job, or on uploaded columns. Each batch gives a batch,
    /// though perhaps an empty one.
    ///
    /// # Errors
    /// As [`schema`](Self::schema), before any work; or if a function or a demanded GPU fails.
    pub fn run<B: Batches + ?Sized>(&self, batches: &B) -> Result<B::Output, ArrowError> {
        Ok(self.run_with_mask(batches)?.0)
    }

    /// As [`run`](Self::run), and says which of the input's rows passed the filter, if there is one.
    /// The mask has no nulls. It is for a front end that filters columns of its own.
    ///
    /// # Errors
    /// As [`run`](Self::run), with the kind of the failure.
    ///
    /// ```
    /// # use {arrow_array::*, gpu_arrow_strings::{expr::*, *}};
    /// let batch = record_batch!(("s", Utf8, [Some("a"), None, Some("b")]))?;
    /// let (_, mask) = Select::new().filter(contains(&col("s"), "a")?).run_with_mask(&batch)?;
    /// assert_eq!(mask, Some(BooleanArray::from(vec![true, false, false])));
    /// # Ok::<(), ArrowError>(())
    /// ```
    pub fn run_with_mask<B: Batches + ?Sized>(
        &self,
        batches: &B,
    ) -> Result<(B::Output, Option<B::Mask>), Error> {
        batches.select(self, Token)
    }

    /// Turns one reader into another, in bounded memory. Small batches go to the card together,
    /// and small results are merged. After an error the reader ends.
    ///
    /// # Errors
    /// As [`schema`](Self::schema).
    ///
    /// ```
    /// # use {arrow_array::*, gpu_arrow_strings::{expr::*, *}};
    /// let batch = record_batch!(("s", Utf8, ["a", "b"]))?;
    /// let input = RecordBatchIterator::new([Ok(batch.clone()), Ok(batch.clone())], batch.schema());
    /// let select = Select::new().output("s", to_upper(&col("s"))?);
    /// let batches = select.stream(input)?.collect::<Result<Vec<_>, _>>()?;
    /// assert_eq!(batches, [record_batch!(("s", Utf8, ["A", "B", "A", "B"]))?]);
    /// # Ok::<(), ArrowError>(())
    /// ```
    pub fn stream<R: RecordBatchReader>(
        &self,
        input: R,
    ) -> Result<impl RecordBatchReader + use<R>, ArrowError> {
        Ok(Reader::new(self.typed(&input.schema())?, self.engine()?.clone(), input))
    }

    /// Whether `value` is true, or not zero, in some row that passes the filter. Nulls are
    /// skipped, and the work stops at the first such row. The outputs play no part.
    ///
    /// # Errors
    /// As [`run`](Self::run), or if `value` gives neither booleans, integers nor floats.
    ///
    /// ```
    /// # use {arrow_array::*, gpu_arrow_strings::{expr::*, *}};
    /// let (batch, has_b) = (record_batch!(("s", Utf8, ["ab", "b", "c"]))?, contains(&col("s"), "b")?);
    /// assert!(Select::new().any(&has_b, &batch)?);
    /// assert!(!Select::new().all(&has_b, &batch)?);
    /// assert_eq!(Select::new().true_count(&has_b, &batch)?, 2);
    /// # Ok::<(), ArrowError>(())
    /// ```
    pub fn any<B: Batches + ?Sized>(&self, value: &Expr, batches: &B) -> Result<bool, ArrowError> {
        Ok(self.reduce(value, batches.table(Token), Reduction::HasValue(true))? > 0)
    }

    /// As [`any`](Self::any), but whether it is so in every row.
    ///
    /// # Errors
    /// As [`any`](Self::any).
    pub fn all<B: Batches + ?Sized>(&self, value: &Expr, batches: &B) -> Result<bool, ArrowError> {
        Ok(self.reduce(value, batches.table(Token), Reduction::HasValue(false))? == 0)
    }

    /// As [`any`](Self::any), but the number of such rows.
    ///
    /// # Errors
    /// As [`run`](Self::run), or if `mask` does not give booleans.
    pub fn true_count<B: Batches + ?Sized>(
        &self,
        mask: &Expr,
        batches: &B,
    ) -> Result<usize, ArrowError> {
        Ok(self.reduce(mask, batches.table(Token), Reduction::TrueCount)?)
    }

    pub(super) fn on_batches(
        &self,
        batches: &[RecordBatch],
    ) -> Result<(Vec<RecordBatch>, Option<Vec<BooleanArray>>)> {
        match batches.first() {
            Some(first) => self.typed(first.schema_ref())?.on_host(self.engine()?, batches),
            None => Ok((Vec::new(), self.filter.as_ref().map(|_| Vec::new()))),
        }
    }

    fn reduce(&self, value: &Expr, table: TableSource, reduction: Reduction) -> Result<usize> {
        let lower = |schema: &Schema| -> Result<Lowered> {
            let schedule = Schedule::new(self.filter.as_ref(), &[value], Outputs::ToReduce)?;
            let lowered = schedule.lower(schema, Outputs::ToReduce)?;
            let check = |data_type| check_reducible(data_type, reduction);
            let checked = lowered.program.output_types().try_for_each(check);
            checked.map(|()| lowered).map_err(|error| in_context(error, value))
        };
        match table {
            TableSource::Host([]) => Ok(0),
            TableSource::Host(batches @ [first, ..]) => {
                let Lowered { program, inputs } = lower(first.schema_ref())?;
                let columns = read_inputs(batches, first.schema_ref(), &inputs)?;
                self.engine()?.reduce(&program, &table_of(batches, &columns), reduction)
            }
            TableSource::Device(table) => {
                run_resident(&lower(&table.schema_with_orders())?, table)?[0].reduce(reduction)
            }
        }
    }

    fn engine(&self) -> Result<&Engine> {
        Engine::or_global(self.engine.as_ref())
    }

    fn schedule(&self) -> Result<&Schedule> {
        if let Some(schedule) = self.schedule.0.get() {
            return Ok(schedule);
        }
        let computed = self.outputs.iter().map(|(_, value)| value);
        let computed = Vec::from_iter(computed.filter(|value| value.as_column().is_none()));
        let schedule = Schedule::new(self.filter.as_ref(), &computed, Outputs::Columns)?;
        Ok(self.schedule.0.get_or_init(|| schedule))
    }

    pub(super) fn typed(&self, input: &Schema) -> Result<TypedSelect> {
        let mut names = HashSet::new();
        if let Some((name, _)) = self.outputs.iter().find(|(name, _)| !names.insert(name)) {
            return Err(invalid(format!("two outputs are named {name:?}")));
        }
        let lowered = self.schedule()?.lower(input, Outputs::Columns)?;
        let kept = input.fields().iter().enumerate().filter(|_| self.keeps_all);
        let mut columns =
            Vec::from_iter(kept.map(|(index, field)| (Field::clone(field), Origin::Input(index))));

        let mut computed = lowered.program.output_types().enumerate();
        for (name, value) in &self.outputs {
            let column = match value.as_column() {
                Some(column) => {
                    let index = column_index(input, column)?;
                    (input.field(index).clone().with_name(name), Origin::Input(index))
                }
                None => {
                    let (output, data_type) = computed.next().expect("it is an output");
                    (Field::new(name, data_type.clone(), true), Origin::Computed(output))
                }
            };
            match self.keeps_all && input.column_with_name(name).is_some() {
                true => columns[column_index(input, name)?] = column,
                false => columns.push(column),
            }
        }
        drop(computed);
        let (fields, origins): (Vec<_>, _) = columns.into_iter().unzip();
        Ok(TypedSelect {
            lowered,
            has_filter: self.filter.is_some(),
            keeps_all: self.keeps_all,
            origins,
            input: input.clone(),
            schema: Arc::new(Schema::new_with_metadata(fields, input.metadata().clone())),
        })
    }
}

impl fmt::Display for Select {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let schedule = match self.schedule() {
            Ok(schedule) => schedule,
            Err(error) => return error.fmt(f),
        };
        let mut computed = schedule.outputs.iter();
        schedule.fmt(f)?;
        if self.keeps_all {
            writeln!(f, "keep every column")?;
        }
        self.outputs.iter().try_for_each(|(name, value)| match value.as_column() {
            Some(_) => writeln!(f, "output {name:?} = {value}"),
            None => writeln!(f, "output {name:?} = %{}", computed.next().expect("it is an output")),
        })
    }
}
