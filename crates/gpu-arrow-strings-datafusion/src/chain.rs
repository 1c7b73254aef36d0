//! Nested calls on one column, such as `lower(url) ~ 'x+'`, and what they cost on a CPU.

use datafusion::arrow::datatypes::{DataType, Schema};
use datafusion::physical_expr::expressions::{CastExpr, Column};
use gpu_arrow_strings::{Regex, RegexPath};
use regex_syntax::hir::Look;
use regex_syntax::hir::literal::Extractor;

use crate::kernel::Kernel;
use crate::recognize::{Adjustment, Expr, recognize};

/// The cost of a column's calls from which its upload is repaid. The unit is one vectorised scan
/// of the text: sixteen cores do two or three of those in the time of an upload.
pub(crate) const COST_THAT_PAYS: usize = 4;
/// A match that must begin with this many known bytes is found by a vectorised search.
const SEARCHABLE_PREFIX: usize = 3;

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
    on_dictionary: bool,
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

impl Step {
    /// Errs on the low side, since ASCII text and rare needles give the CPU its fast paths.
    pub(crate) fn cpu_cost(&self) -> usize {
        use Kernel::*;
        match &self.kernel {
            // DataFusion visits each distinct value once, and an upload unpacks every row.
            _ if self.on_dictionary => 0,
            CharLength | StartsWith(_) | EndsWith(_) | MatchesStart(_) => 0,
            Like(pattern) | LikeAnyCase(pattern) if is_affix(pattern) => 0,
            IsMatch(regex) if regex.path() == RegexPath::Contains => 1,
            IsMatch(regex) if regex.path() != RegexPath::Dfa => 0,
            IsMatch(regex) if skips_most_text(regex) => 1,
            Like(_) | Contains(_) | Find(_) | FindLast(_) | Count(_) => 1,
            LikeAnyCase(_) => 2,
            // Their text must also be copied back.
            Upper | Lower | SwapCase | Replace(..) | Split(_) => 1,
            IsMatch(_) | CountMatches(_) | ReplaceMatches(..) | Extract(..) | Captures(_)
            | SplitAtMatches(_) => COST_THAT_PAYS,
        }
    }
}

/// Whether a `LIKE` pattern reads only one end of a row.
fn is_affix(pattern: &str) -> bool {
    !pattern.trim_end_matches('%').contains('%') || !pattern.trim_start_matches('%').contains('%')
}

fn skips_most_text(regex: &Regex) -> bool {
    regex_syntax::parse(regex.as_str()).is_ok_and(|hir| {
        let mut prefixes = Extractor::new().extract(&hir);
        prefixes.optimize_for_prefix_by_preference();
        let anchored = hir.properties().look_set_prefix().contains(Look::Start)
            || hir.properties().look_set_suffix().contains(Look::End);
        anchored || prefixes.min_literal_len() >= Some(SEARCHABLE_PREFIX)
    })
}

fn holds_strings(data_type: &DataType) -> bool {
    match data_type {
        DataType::Dictionary(_, values) => values.is_string(),
        plain => plain.is_string(),
    }
}
