//! A filter and named outputs, and running them on record batches.

use std::collections::HashSet;
use std::sync::Arc;
use std::{fmt, slice};

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, RecordBatchReader};
use arrow_schema::{DataType, Field, Schema, SchemaRef};

use super::reader::Reader;
use super::reduce::check_reducible;
use super::sealed::{ToRecordBatches, Token};
use crate::column::layout::check_column_type;
use crate::column::masks::Reduction;
use crate::column::rearrange::filter;
use crate::column::table::Table;
use crate::column::views::release_unused_text;
use crate::engine::Engine;
use crate::error::{Result, in_context, invalid};
use crate::program::lower::{Input, Lowered, Schedule, column_index};
use crate::program::plumbing::Keep;
use crate::program::{Expr, Operand, Program};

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
    engine: Option<Engine>,
}

/// A `RecordBatch`, or a slice, array or `Vec` of them with the same columns. This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `RecordBatch`, or a slice, array or `Vec` of them"
)]
pub trait Batches: ToRecordBatches {
    /// A `RecordBatch` for one, and a `Vec` with one for each of several.
    type Output;

    #[doc(hidden)]
    fn output(batches: Vec<RecordBatch>, _: Token) -> Self::Output;
}

impl ToRecordBatches for RecordBatch {
    fn record_batches(&self, _: Token) -> &[RecordBatch] {
        slice::from_ref(self)
    }
}

impl Batches for RecordBatch {
    type Output = Self;

    fn output(mut batches: Vec<RecordBatch>, _: Token) -> Self {
        batches.remove(0)
    }
}

macro_rules! several_batches {
    ($([$($generics:tt)*] $batches:ty;)*) => {$(
        impl<$($generics)*> ToRecordBatches for $batches {
            fn record_batches(&self, _: Token) -> &[RecordBatch] {
                self
            }
        }

        impl<$($generics)*> Batches for $batches {
            type Output = Vec<RecordBatch>;

            fn output(batches: Vec<RecordBatch>, _: Token) -> Self::Output {
                batches
            }
        }
    )*};
}

several_batches! {
    [] [RecordBatch];
    [] Vec<RecordBatch>;
    [const N: usize] [RecordBatch; N];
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
        self
    }

    /// Adds a column to the result. A bare [`col`](crate::expr::col) of any type passes through, with its
    /// whole field.
    pub fn output(mut self, name: impl Into<String>, value: impl Into<Expr>) -> Self {
        self.outputs.push((name.into(), value.into()));
        self
    }

    /// Runs on this engine, and not on [`Engine::global`].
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
    pub fn schema(&self, input: &Schema) -> Result<SchemaRef> {
        Ok(self.plan(input)?.schema)
    }

    /// Runs on one batch, or on several as one job. Each gives a batch, though perhaps an empty one.
    ///
    /// # Errors
    /// As [`schema`](Self::schema), before any work; or if a function or a demanded GPU fails.
    pub fn run<B: Batches + ?Sized>(&self, batches: &B) -> Result<B::Output> {
        let batches = batches.record_batches(Token);
        let results = match batches.first() {
            Some(first) => self.plan(first.schema_ref())?.run(batches)?,
            None => Vec::new(),
        };
        Ok(B::output(results, Token))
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
    ) -> Result<impl RecordBatchReader + use<R>> {
        Ok(Reader::new(self.plan(&input.schema())?, input))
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
    pub fn any<B: Batches + ?Sized>(&self, value: &Expr, batches: &B) -> Result<bool> {
        Ok(self.reduce(value, batches.record_batches(Token), Reduction::HasValue(true))? > 0)
    }

    /// As [`any`](Self::any), but whether it is so in every row.
    ///
    /// # Errors
    /// As [`any`](Self::any).
    pub fn all<B: Batches + ?Sized>(&self, value: &Expr, batches: &B) -> Result<bool> {
        Ok(self.reduce(value, batches.record_batches(Token), Reduction::HasValue(false))? == 0)
    }

    /// As [`any`](Self::any), but the number of such rows.
    ///
    /// # Errors
    /// As [`run`](Self::run), or if `mask` does not give booleans.
    pub fn true_count<B: Batches + ?Sized>(&self, mask: &Expr, batches: &B) -> Result<usize> {
        self.reduce(mask, batches.record_batches(Token), Reduction::TrueCount)
    }

    fn reduce(&self, value: &Expr, batches: &[RecordBatch], reduction: Reduction) -> Result<usize> {
        let Some(first) = batches.first() else { return Ok(0) };
        let Lowered { program, inputs } =
            Schedule::new(self.filter.as_ref(), &[value])?.lower(first.schema_ref(), false)?;
        let check = |data_type| check_reducible(data_type, reduction);
        program.output_types().try_for_each(check).map_err(|error| in_context(error, value))?;
        let columns = read_inputs(batches, first.schema_ref(), &inputs)?;
        self.engine()?.reduce(&program, &table_of(batches, &columns), reduction)
    }

    fn engine(&self) -> Result<&Engine> {
        Engine::or_global(self.engine.as_ref())
    }

    /// The steps of all outputs but those that pass through.
    fn schedule(&self) -> Result<Schedule> {
        let computed = self.outputs.iter().map(|(_, value)| value);
        let computed = Vec::from_iter(computed.filter(|value| value.as_column().is_none()));
        Schedule::new(self.filter.as_ref(), &computed)
    }

    fn plan(&self, input: &Schema) -> Result<TypedSelect> {
        let mut names = HashSet::new();
        if let Some((name, _)) = self.outputs.iter().find(|(name, _)| !names.insert(name)) {
            return Err(invalid(format!("two outputs are named {name:?}")));
        }
        let lowered = self.schedule()?.lower(input, true)?;
        let (mut types, mut fields, mut passed) =
            (lowered.program.output_types(), Vec::new(), Vec::new());
        for (name, value) in &self.outputs {
            fields.push(match value.as_column() {
                Some(column) => input.field(column_index(input, column)?).clone().with_name(name),
                None => Field::new(name, types.next().expect("it is an output").clone(), true),
            });
            passed.push(value.as_column().map(String::from));
        }
        drop(types);
        Ok(TypedSelect {
            engine: self.engine()?.clone(),
            lowered,
            has_filter: self.filter.is_some(),
            passed,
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
        self.outputs.iter().try_for_each(|(name, value)| match value.as_column() {
            Some(_) => writeln!(f, "output {name:?} = {value}"),
            None => writeln!(f, "output {name:?} = %{}", computed.next().expect("it is an output")),
        })
    }
}

/// A `Select` for input of one schema.
pub(super) struct TypedSelect {
    engine: Engine,
    lowered: Lowered,
    has_filter: bool,
    /// For each output, the input column that it is, if it is not computed.
    passed: Vec<Option<String>>,
    input: Schema,
    pub schema: SchemaRef,
}

impl TypedSelect {
    pub(super) fn run(&self, batches: &[RecordBatch]) -> Result<Vec<RecordBatch>> {
        let passed =
            self.passed.iter().flatten().map(|name| columns_named(batches, &self.input, name));
        let mut passed = passed.collect::<Result<Vec<_>>>()?;
        let columns = read_inputs(batches, &self.input, &self.lowered.inputs)?;
        let mut computed = self.engine.run(&self.lowered.program, &table_of(batches, &columns))?;

        let mut rows = Vec::from_iter(batches.iter().map(RecordBatch::num_rows));
        let filtered;
        if self.has_filter {
            let masks = Vec::from_iter(computed.iter_mut().filter_map(Vec::pop));
            rows = masks.iter().map(|mask| mask.as_boolean().true_count()).collect();
            filtered = passed
                .iter()
                .map(|column| self.filter(column, &masks).map(release_unused_text))
                .collect::<Result<Vec<_>>>()?;
            for output in 0..computed[0].len() {
                let column = computed.iter().map(|batch| batch[output].clone()).collect();
                let batches = computed.iter_mut().zip(release_unused_text(column));
                batches.for_each(|(batch, array)| batch[output] = array);
            }
            passed = filtered.iter().map(|column| column.iter().collect()).collect();
        }
        let assemble = |(batch, computed): (usize, Vec<ArrayRef>)| {
            let (mut computed, mut passed) = (computed.into_iter(), passed.iter());
            let columns = self.passed.iter().filter_map(|column| match column {
                Some(_) => passed.next().map(|column| column[batch].clone()),
                None => computed.next(),
            });
            let options = RecordBatchOptions::new().with_row_count(Some(rows[batch]));
            RecordBatch::try_new_with_options(self.schema.clone(), columns.collect(), &options)
        };
        computed.into_iter().enumerate().map(assemble).collect()
    }

    /// Filters a column that never left the host.
    fn filter(&self, column: &[&ArrayRef], masks: &[ArrayRef]) -> Result<Vec<ArrayRef>> {
        let (data_type, pairs) = (column[0].data_type(), column.iter().zip(masks));
        // Arrow copies only the views or keys of some types, and knows many that we do not.
        if *data_type == DataType::Utf8View || check_column_type(data_type).is_err() {
            return pairs.map(|(values, mask)| filter(values, mask.as_boolean())).collect();
        }
        let operands = [data_type, &DataType::Boolean].map(Operand::Column);
        let (program, mut table) =
            (Program::of_call(&Keep::BY_MASK.into(), &operands, |own| own)?, Table::new(2));
        pairs.for_each(|(values, mask)| table.add_batch(mask.len(), [values.as_ref(), mask]));
        Ok(self.engine.run_on_cpu(&program, &table, None)?.concat())
    }
}

/// Each batch's column of this name, which must have the type that it has in `schema`.
fn columns_named<'a>(
    batches: &'a [RecordBatch],
    schema: &Schema,
    name: &str,
) -> Result<Vec<&'a ArrayRef>> {
    let expected = schema.field(column_index(schema, name)?).data_type();
    let column =
        |batch: &'a RecordBatch| match batch.column(column_index(batch.schema_ref(), name)?) {
            column if column.data_type() == expected => Ok(column),
            other => Err(invalid(format!(
                "the batches differ in the type of {name:?}: {expected} and {}",
                other.data_type()
            ))),
        };
    batches.iter().map(column).collect()
}

/// For each input, its array in each batch.
fn read_inputs(
    batches: &[RecordBatch],
    schema: &Schema,
    inputs: &[Input],
) -> Result<Vec<Vec<ArrayRef>>> {
    let read = |input: &Input| {
        let project = |column: &ArrayRef| {
            let mut projections = input.projections.iter();
            projections.try_fold(column.clone(), |column, op| Program::project(op, column))
        };
        columns_named(batches, schema, &input.column)?.into_iter().map(project).collect()
    };
    inputs.iter().map(read).collect()
}

fn table_of<'a>(batches: &[RecordBatch], columns: &'a [Vec<ArrayRef>]) -> Table<'a> {
    let mut table = Table::new(columns.len());
    for (number, batch) in batches.iter().enumerate() {
        table.add_batch(batch.num_rows(), columns.iter().map(|column| column[number].as_ref()));
    }
    table
}
