//! Whole expressions in the library's terms, with what the rule must know to place them.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use datafusion::arrow::datatypes::{DataType, Schema};
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::expressions::{BinaryExpr, Column};
use gpu_arrow_strings::expr::col;

use crate::call::Value;
use crate::functions::LibraryFunction;
use crate::guard::skips_rows;
use crate::recognize::{Expr, Twin, gives_lists, holds_strings, inputs, recognize};
use crate::sets::{self, Alternatives};

pub(crate) struct Translation {
    /// It names each input column by its index, since DataFusion's names can repeat.
    pub value: Value,
    /// The input columns that it reads, which all hold text.
    pub columns: BTreeSet<usize>,
    /// Whether it calls a string function, and does not only compare or choose.
    pub has_call: bool,
    /// Whether some call in it gives text, which could be too much for 32-bit offsets.
    pub makes_text: bool,
    /// Whether the value of some row could make a call in it fail. No such call has a guard in it.
    pub can_fail: bool,
    /// Whether it is a chain of `OR`s that became a set.
    pub is_set: bool,
    /// The CPU's cost for its outermost node.
    pub cost: usize,
    /// If it gives text, the CPU's cost for the calls that make that text.
    pub text_cost: Option<usize>,
}

/// Translates each node once, however many of its ancestors are tried.
pub(crate) struct Translator<'a> {
    schema: &'a Schema,
    counts_costs: bool,
    known: HashMap<*const (), Option<Rc<Translation>>>,
}

impl<'a> Translator<'a> {
    /// Without `counts_costs` every cost is 0, and no automaton is built. With it, a pattern that
    /// is too large for the GPU has no translation.
    pub(crate) fn new(schema: &'a Schema, counts_costs: bool) -> Self {
        Self { schema, counts_costs, known: HashMap::new() }
    }

    pub(crate) fn translate(&mut self, expr: &'a Expr) -> Option<Rc<Translation>> {
        let address = Arc::as_ptr(expr).cast();
        if let Some(known) = self.known.get(&address) {
            return known.clone();
        }
        let mut children = Some(Vec::new());
        let set = Alternatives::of(expr);
        let of_set = |set: &Alternatives<'a>| [&[set.subject], &set.other_terms[..]].concat();
        let parts = set.as_ref().map_or_else(|| inputs(expr), of_set);
        // The library would work on the items of a list, and DataFusion on the list.
        let takes_lists = LibraryFunction::called_by(expr).is_some();
        for &child in &parts {
            match (
                &mut children,
                self.translate(child).filter(|_| takes_lists || !gives_lists(child)),
            ) {
                (Some(children), Some(child)) => children.push(child),
                _ => children = None,
            }
        }
        let translation = children.and_then(|children| self.node(expr, set, &parts, &children));
        self.known.insert(address, translation.clone());
        translation
    }

    /// What `expr` is made of. Each shorter chain within a set would be compiled as one too, so a
    /// set is made of its terms.
    pub(crate) fn parts(&mut self, expr: &'a Expr) -> Vec<&'a Expr> {
        match self.translate(expr).is_some_and(|whole| whole.is_set) {
            true => sets::terms(expr),
            false => expr.children(),
        }
    }

    fn node(
        &self,
        expr: &Expr,
        set: Option<Alternatives>,
        parts: &[&Expr],
        children: &[Rc<Translation>],
    ) -> Option<Rc<Translation>> {
        // The library computes every part for every row.
        let first_guarded = if set.is_some() { 0 } else { 1 };
        if skips_rows(expr) && children.iter().skip(first_guarded).any(|child| child.can_fail) {
            return None;
        }
        let gives_text = match expr.downcast_ref::<BinaryExpr>() {
            // Asking a long chain of terms for its type would take quadratic time.
            Some(binary) => *binary.op() == Operator::StringConcat,
            None => holds_strings(&expr.data_type(self.schema).ok()?),
        };
        let mut columns: BTreeSet<_> =
            children.iter().flat_map(|child| &child.columns).copied().collect();
        let Twin { value, call, can_fail } = match expr.downcast_ref::<Column>() {
            Some(column) if gives_text => {
                columns.insert(column.index());
                Twin::plain(col(column.index().to_string()))?
            }
            _ => {
                let values = Vec::from_iter(children.iter().map(|child| child.value.clone()));
                set.as_ref().map_or_else(
                    || recognize(expr, &values, self.schema),
                    |set| set.twin(&values),
                )?
            }
        };
        let cost = match call.as_ref().filter(|_| self.counts_costs) {
            Some(call) => {
                let (cost, rows) = (call.cpu_cost()?, parts.first()?);
                // DataFusion visits each value of a dictionary once, and an upload unpacks them.
                let is_packed =
                    || matches!(rows.data_type(self.schema), Ok(DataType::Dictionary(..)));
                if cost > 0 && !is_packed() { cost } else { 0 }
            }
            None => 0,
        };
        let inner_text_cost: usize = children.iter().filter_map(|child| child.text_cost).sum();
        Some(Rc::new(Translation {
            value,
            columns,
            has_call: call.is_some() || children.iter().any(|child| child.has_call),
            makes_text: (call.is_some() && (gives_text || gives_lists(expr)))
                || children.iter().any(|child| child.makes_text),
            can_fail: can_fail || children.iter().any(|child| child.can_fail),
            is_set: set.is_some(),
            cost,
            text_cost: gives_text.then_some(cost + inner_text_cost),
        }))
    }
}
