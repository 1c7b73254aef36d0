//! The expressions of a [`GpuStringsExec`](crate::GpuStringsExec) as one `Select`.

use std::collections::BTreeSet;
use std::sync::Arc;

use datafusion::arrow::array::{
    ArrayRef, BooleanArray, RecordBatch, RecordBatchOptions, new_empty_array,
};
use datafusion::arrow::buffer::BooleanBuffer;
use datafusion::arrow::compute::{filter, filter_record_batch};
use datafusion::arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::common::cast::as_boolean_array;
use datafusion::common::{Result, plan_datafusion_err};
use datafusion::physical_expr::expressions::CaseExpr;
use gpu_arrow_strings::expr::Select;
use gpu_arrow_strings::{Engine, Error};

use crate::guard::can_fail;
use crate::recognize::Expr;
use crate::translate::Translator;

/// Expressions of the form `CASE WHEN condition THEN CASE WHEN filter THEN value END END`, where
/// either `CASE` may be missing.
#[derive(Debug)]
pub(crate) struct Job {
    /// Which rows to upload. DataFusion evaluates it.
    pub condition: Option<Expr>,
    /// Which of those rows need the values.
    pub filter: Option<Expr>,
    pub values: Vec<Expr>,
    /// The input columns that the filter and the values read.
    pub columns: BTreeSet<usize>,
    select: Select,
    select_input: SchemaRef,
}

/// A batch, and which of its rows meet the condition.
pub(crate) struct Request<'a> {
    pub batch: &'a RecordBatch,
    pub needed: BooleanArray,
}

pub(crate) struct Answer {
    /// Which of the needed rows pass the filter, if there is one.
    pub passed: Option<BooleanArray>,
    /// The values of those rows.
    pub values: Vec<ArrayRef>,
}

impl Job {
    pub(crate) fn new(engine: &Engine, exprs: &[Expr], schema: &Schema) -> Result<Self> {
        let mut translator = Translator::new(schema, false);
        let mut values = Vec::from_iter(exprs);
        let mut has_call = |expr| translator.translate(expr).is_some_and(|it| it.has_call);
        let condition = peel(&mut values, |shared| !has_call(shared) && !can_fail(shared, schema));
        let filter = peel(&mut values, &mut has_call);

        let mut columns = BTreeSet::new();
        let mut translate = |expr| {
            let translation = translator.translate(expr);
            let translation = translation.filter(|it| it.has_call || filter.is_some());
            let translation =
                translation.ok_or_else(|| plan_datafusion_err!("no kernel runs {expr}"))?;
            columns.extend(&translation.columns);
            Result::<_>::Ok(translation.value.clone())
        };
        let mut select = Select::new().on(engine);
        for (index, value) in values.iter().copied().enumerate() {
            select = select.output(index.to_string(), translate(value)?);
        }
        if let Some(filter) = filter {
            select = select.filter(translate(filter)?);
        }

        // Only the type, since DataFusion compares even an ordered dictionary by its text.
        let field = |index: &usize| {
            Field::new(index.to_string(), schema.field(*index).data_type().clone(), true)
        };
        let select_input = Arc::new(Schema::new(Vec::from_iter(columns.iter().map(field))));
        select.schema(&select_input)?;
        Ok(Self {
            condition: condition.cloned(),
            filter: filter.cloned(),
            values: values.into_iter().cloned().collect(),
            columns,
            select,
            select_input,
        })
    }

    pub(crate) fn request<'a>(&self, batch: &'a RecordBatch) -> Result<Request<'a>> {
        let needed = match &self.condition {
            Some(condition) => as_boolean_array(&evaluate(condition, batch)?)?.clone(),
            None => BooleanBuffer::new_set(batch.num_rows()).into(),
        };
        Ok(Request { batch, needed })
    }

    /// Answers all the requests in one trip.
    pub(crate) fn by_engine(&self, requests: &[Request<'_>]) -> Result<Vec<Answer>, Error> {
        let input = |Request { batch, needed }: &Request<'_>| {
            let columns = self.columns.iter().map(|column| filter(batch.column(*column), needed));
            let rows = RecordBatchOptions::new().with_row_count(Some(needed.true_count()));
            let columns = columns.collect::<Result<_, _>>()?;
            RecordBatch::try_new_with_options(self.select_input.clone(), columns, &rows)
        };
        let inputs = requests.iter().map(input).collect::<Result<Vec<_>, _>>()?;
        let (outputs, masks) = self.select.run_with_mask(&inputs)?;
        let mut masks = masks.into_iter().flatten();
        let answer =
            |output: RecordBatch| Answer { passed: masks.next(), values: output.into_parts().1 };
        Ok(outputs.into_iter().map(answer).collect())
    }

    pub(crate) fn by_datafusion(&self, request: &Request<'_>) -> Result<Answer> {
        let mut batch = filter_record_batch(request.batch, &request.needed)?;
        let mut passed = None;
        if let Some(filter) = &self.filter {
            let mask = as_boolean_array(&evaluate(filter, &batch)?)?.clone();
            batch = filter_record_batch(&batch, passed.insert(mask))?;
        }
        let values = self.values.iter().map(|value| evaluate(value, &batch));
        Ok(Answer { passed, values: values.collect::<Result<_>>()? })
    }
}

/// If all of `exprs` are `CASE WHEN shared THEN value END`, and `accepts` that condition, this
/// returns it and leaves the values.
fn peel<'a>(exprs: &mut Vec<&'a Expr>, accepts: impl FnOnce(&'a Expr) -> bool) -> Option<&'a Expr> {
    let parts = |expr: &'a Expr| {
        let case = expr.downcast_ref::<CaseExpr>()?;
        match (case.expr(), case.when_then_expr(), case.else_expr()) {
            (None, [(condition, value)], None) => Some((condition, value)),
            _ => None,
        }
    };
    let (conditions, values): (Vec<_>, _) =
        exprs.iter().copied().map(parts).collect::<Option<_>>()?;
    let shared = *conditions.first()?;
    (conditions.iter().all(|own| *own == shared) && accepts(shared)).then(|| {
        *exprs = values;
        shared
    })
}

fn evaluate(expr: &Expr, batch: &RecordBatch) -> Result<ArrayRef> {
    match batch.num_rows() {
        0 => Ok(new_empty_array(&expr.data_type(batch.schema_ref())?)),
        rows => expr.evaluate(batch)?.into_array(rows),
    }
}
