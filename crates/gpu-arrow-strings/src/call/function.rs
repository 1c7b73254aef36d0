//! Every function by name, with its options and its help.

use std::ops::RangeInclusive;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, BooleanArray};

use super::operand::Operands;
use super::options::FunctionOptions;
use super::sealed::{FromOutput, Output, Source, Token};
use super::{dispatch, reduce};
use crate::engine::Resident;
use crate::error::{Result, invalid};
use crate::program::operation::Op;

/// A function that [`call_function`] knows.
#[derive(Clone, Debug)]
pub struct Function {
    name: &'static str,
    options: &'static [&'static str],
    help: &'static str,
    operands: RangeInclusive<usize>,
    action: Action,
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Apply(fn(&FunctionOptions) -> Result<Op>),
    /// `any` or `all`, which this value decides.
    Decide(bool),
}

/// `name(number of operands, if not one) [options] "help" => |options| operation`
macro_rules! entry {
    ($name:ident $(($operands:expr))? [$($option:ident),*] $help:literal => |$given:pat_param| $op:expr) => {
        Function::new(
            stringify!($name),
            &[$(stringify!($option)),*],
            $help,
            $crate::call::function::Action::Apply(|$given| Ok($op.into())),
        )$(.taking($operands))?
    };
}
pub(crate) use entry;

impl Function {
    pub(crate) const fn new(
        name: &'static str,
        options: &'static [&'static str],
        help: &'static str,
        action: Action,
    ) -> Self {
        Self { name, options, help, operands: 1..=1, action }
    }

    pub(crate) const fn taking(self, operands: RangeInclusive<usize>) -> Self {
        Self { operands, ..self }
    }

    /// Its name, which is also that of the Rust function.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does, in one line.
    pub fn help(&self) -> &'static str {
        self.help
    }

    /// The names of the options that it takes.
    pub fn options(&self) -> &'static [&'static str] {
        self.options
    }

    /// How many operands it takes.
    pub fn operands(&self) -> RangeInclusive<usize> {
        self.operands.clone()
    }

    /// Calls it on host columns, uploaded columns or expressions, with constants beside them. The
    /// result is of the same kind: an `ArrayRef`, a `Vec` of them, a `DeviceArray` or an `Expr`.
    ///
    /// # Errors
    /// As [`call_function`].
    ///
    /// ```
    /// # use {arrow_array::*, gpu_arrow_strings::{expr::col, *}};
    /// let (count, options) = (Function::named("count")?, FunctionOptions::default().with("pattern", "a"));
    /// assert_eq!(count.call([col("fruit")], &options)?.to_string(), r#"count(col("fruit"), "a")"#);
    ///
    /// let rows = Engine::global()?.upload(&StringArray::from(vec!["banana"]))?;
    /// assert_eq!(count.call([&rows], &options)?.download()?.as_ref(), &Int32Array::from(vec![3]) as &dyn Array);
    /// # Ok::<(), ArrowError>(())
    /// ```
    pub fn call<O: Operands>(
        &self,
        operands: O,
        options: &FunctionOptions,
    ) -> Result<O::Rows<ArrayRef>> {
        FromOutput::from_output(self.call_sources(operands.operands(Token), options)?)
    }

    pub(crate) fn call_sources(
        &self,
        sources: Vec<Source>,
        options: &FunctionOptions,
    ) -> Result<Output> {
        let name = self.name;
        if let Some(unknown) = options.names().find(|option| !self.options.contains(option)) {
            let known =
                if self.options.is_empty() { "none".into() } else { self.options.join(", ") };
            return Err(invalid(format!("{name} has no option {unknown:?}; it takes {known}")));
        }
        self.check_operands(sources.len())?;
        let decisive = match self.action {
            Action::Apply(operation) => return dispatch::call(operation(options)?, sources),
            Action::Decide(decisive) => decisive,
        };
        let value = reduce::decide(&sources[0], decisive, &options.reduce()?)?;
        let row: ArrayRef = Arc::new(BooleanArray::from(vec![value]));
        Ok(match &sources[0] {
            Source::Device(column) => Output::Device(Resident::upload(column.engine(), &[&row])?),
            _ => Output::Host(vec![row]),
        })
    }

    fn check_operands(&self, given: usize) -> Result<()> {
        let wanted = match (*self.operands.start(), *self.operands.end()) {
            _ if self.operands.contains(&given) => return Ok(()),
            (1, 1) => "one column".into(),
            (least, usize::MAX) => format!("{least} operands or more"),
            (least, _) => format!("{least} operands"),
        };
        Err(invalid(format!("{} takes {wanted}, not {given}", self.name)))
    }
}
