//! Nested calls on one column, such as `lower(url) ~ 'x+'`.

use datafusion::arrow::datatypes::{DataType, Schema};
use datafusion::physical_expr::expressions::{CastExpr, Column};
use gpu_arrow_strings::RegexPath;

use crate::kernel::Kernel;
use crate::recognize::{Adjustment, Expr, recognize};

/// No chain can fail on a row, so it may be evaluated for rows that a `CASE` would skip.
#[derive(Debug)]
pub(crate) struct Chain {
    pub column: usize,
    /// The innermost first. There is at least one.
    pub steps: Vec<Step>,
    pub adjustment: Option<Adjustment>,
}

#[derive(Debug)]
pub(crate) struct Step {
    /// What the step computes, by which chains share it.
    pub expr: Expr,
    pub kernel: Kernel,
    pub on_dictionary: bool,
}

impl Chain {
    pub(crate) fn of(expr: &Expr, schema: &Schema) -> Option<Self> {
        let call = recognize(expr)?;
        let mut subject = call.subject;
        let on_dictionary = !subject.data_type(schema).ok()?.is_string();
        // Kernels take every layout, and the result is cast once at the end.
        while let Some(cast) = subject.downcast_ref::<CastExpr>()
            && cast.cast_type().is_string()
        {
            subject = cast.expr();
        }
        if !holds_strings(&subject.data_type(schema).ok()?) {
            return None;
        }
        let (column, mut steps) = match subject.downcast_ref::<Column>() {
            Some(column) => (column.index(), Vec::new()),
            None => Self::of(subject, schema).map(|inner| (inner.column, inner.steps))?,
        };
        steps.push(Step { expr: expr.clone(), kernel: call.kernel, on_dictionary });
        Some(Self { column, steps, adjustment: call.adjustment })
    }

    /// Whether the kernels decide the rows, and do not hand them back to the CPU.
    pub(crate) fn stays_on_gpu(&self) -> bool {
        let mut regexes = self.steps.iter().filter_map(|step| step.kernel.regex());
        regexes.all(|regex| !matches!(regex.path(), RegexPath::Filter | RegexPath::Cpu))
    }
}

pub(crate) fn holds_strings(data_type: &DataType) -> bool {
    match data_type {
        DataType::Dictionary(_, values) => values.is_string(),
        plain => plain.is_string(),
    }
}
