//! Columns that are yet to be computed.

use std::fmt;
use std::sync::Arc;

use arrow_array::ArrayRef;

use super::constant;
use super::operation::Op;

/// A column that is yet to be computed: [`col`], or a function's result on other expressions.
///
/// `&`, `|` and `!` are SQL's logic on booleans, in which `false & null` is false. Types are checked
/// when a [`Select`](crate::expr::Select) meets its input. Cloning is cheap.
///
/// ```
/// # use gpu_arrow_strings::{expr::col, *};
/// let wanted = contains(&to_lower(&col("line"))?, "error")? | !col("seen");
/// assert_eq!(
///     wanted.to_string(),
///     r#"or_kleene(contains(to_lower(col("line")), "error"), not(col("seen")))"#
/// );
/// # Ok::<(), ArrowError>(())
/// ```
#[derive(Clone)]
pub struct Expr(pub(super) Arc<Node>);

pub(super) struct Node {
    pub kind: Kind,
    pub operands: Vec<Expr>,
    /// The calls in the longest chain that leads here.
    depth: usize,
}

#[derive(Clone)]
pub(crate) enum Kind {
    Column(String),
    /// One row.
    Constant(ArrayRef),
    /// The batches that an uploaded column was made of.
    Uploaded(Vec<ArrayRef>),
    Call(Op),
}

/// The input column of this name.
///
/// ```
/// assert_eq!(gpu_arrow_strings::expr::col("url").to_string(), r#"col("url")"#);
/// ```
pub fn col(name: impl Into<String>) -> Expr {
    Expr::leaf(Kind::Column(name.into()))
}

impl Expr {
    pub(crate) fn leaf(kind: Kind) -> Self {
        Self(Arc::new(Node { kind, operands: Vec::new(), depth: 0 }))
    }

    pub(crate) fn call(op: impl Into<Op>, operands: Vec<Self>) -> Self {
        let depth = 1 + operands.iter().map(Self::depth).max().unwrap_or(0);
        Self(Arc::new(Node { kind: Kind::Call(op.into()), operands, depth }))
    }

    /// Whether its outermost call may fail on a row's value, as a strict parser does. It is for a
    /// planner that would compute it for more rows than were asked for, and errs towards true.
    /// A result that is too large does not count, nor do two lists that differ in length.
    ///
    /// ```
    /// # use gpu_arrow_strings::{expr::*, *};
    /// assert!(ops::modulo(7_i64, col("n"))?.can_fail() && !to_upper(&col("s"))?.can_fail());
    /// # Ok::<(), ArrowError>(())
    /// ```
    pub fn can_fail(&self) -> bool {
        matches!(&self.0.kind, Kind::Call(op) if op.can_fail())
    }

    pub(crate) fn depth(&self) -> usize {
        self.0.depth
    }

    pub(crate) fn as_column(&self) -> Option<&str> {
        match &self.0.kind {
            Kind::Column(name) => Some(name),
            _ => None,
        }
    }

    pub(crate) fn as_constant(&self) -> Option<&ArrayRef> {
        match &self.0.kind {
            Kind::Constant(array) => Some(array),
            _ => None,
        }
    }

    /// Prints no more than `room` nodes, which also bounds the recursion.
    fn print(&self, room: &mut usize) -> String {
        let Some(left) = room.checked_sub(1) else { return "..".into() };
        *room = left;
        self.0.kind.print(self.0.operands.iter().map(|operand| operand.print(room)).collect())
    }
}

impl Kind {
    pub(super) fn print(&self, mut operands: Vec<String>) -> String {
        match self {
            Self::Column(name) => format!("col({name:?})"),
            Self::Constant(array) => constant::print(array),
            Self::Uploaded(_) => "an uploaded column".into(),
            Self::Call(op) => {
                operands.extend(Some(op.options()).filter(|options| !options.is_empty()));
                format!("{}({})", op.name(), operands.join(", "))
            }
        }
    }
}

/// Without recursion, since a chain may be as long as its author likes.
impl Drop for Node {
    fn drop(&mut self) {
        let mut orphans = std::mem::take(&mut self.operands);
        while let Some(Expr(node)) = orphans.pop() {
            if let Some(mut node) = Arc::into_inner(node) {
                orphans.append(&mut node.operands);
            }
        }
    }
}

impl From<&Expr> for Expr {
    fn from(expr: &Expr) -> Self {
        expr.clone()
    }
}

/// As the calls that made it. A very large one is cut short.
impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_PRINTED_NODES: usize = 100;
        f.write_str(&self.print(&mut { MAX_PRINTED_NODES }))
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
