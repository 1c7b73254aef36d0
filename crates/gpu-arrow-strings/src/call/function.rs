//! An entry of the catalogue: all that a front end needs to know of a function, and calling it.

use std::ops::RangeInclusive;

use arrow_array::ArrayRef;
use arrow_schema::ArrowError;

use super::dispatch;
use super::operand::Operands;
use super::options::FunctionOptions;
use super::parameter::{Parameter, ParameterKind};
use super::sealed::{FromOutput, Output, Source, Token};
use crate::engine::Resident;
use crate::error::{Error, Result, wrong_option, wrong_type};
use crate::program::operation::Op;

/// A function that [`call_function`](crate::call_function) knows.
///
/// ```
/// # use gpu_arrow_strings::{catalogue::*, *};
/// let [width, side, _] = Function::named("pad")?.option_parameters() else { unreachable!() };
/// assert_eq!((width.kind(), width.is_required()), (ParameterKind::Count, true));
/// assert_eq!(side.default(), Some("start".into()));
/// # Ok::<(), ArrowError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Function {
    pub(crate) name: &'static str,
    pub(crate) help: &'static str,
    pub(crate) operands: &'static [Parameter],
    pub(crate) takes_more: bool,
    pub(crate) options: &'static [Parameter],
    pub(crate) option_names: &'static [&'static str],
    pub(crate) cost: usize,
    pub(crate) action: Action,
}

/// What a [`Function`] makes of its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FunctionKind {
    /// A result for each row, or for each item if it is given lists.
    Rows,
    /// A result for each whole list.
    Lists,
    /// One row for the whole column.
    Reduction,
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Apply(fn(&FunctionOptions) -> Result<Op>),
    Reduce(fn(&FunctionOptions, &Source) -> Result<ArrayRef>),
}

/// `name(OPERANDS) [OPTIONS] cost N "help" => |options| operation`. A reduction has
/// `reduces |options, column| row` after its help.
macro_rules! entry {
    ($name:ident $operands:tt $options:tt cost $cost:literal $help:literal => |$given:pat_param| $op:expr) => {
        entry!(@with $name $operands $options $cost $help Apply(|$given| Ok($op.into())))
    };
    ($name:ident $operands:tt $options:tt cost $cost:literal $help:literal reduces $reduce:expr) => {
        entry!(@with $name $operands $options $cost $help Reduce($reduce))
    };
    (@with $name:ident($($operand:expr),+) [$($option:expr),*] $cost:literal $help:literal $($action:tt)*) => {
        Function {
            name: stringify!($name),
            help: $help,
            operands: &[$($operand),+],
            takes_more: false,
            options: &[$($option),*],
            option_names: &[$($option.name()),*],
            cost: $cost,
            action: $crate::call::function::Action::$($action)*,
        }
    };
}
pub(crate) use entry;

impl Function {
    /// It takes any number of operands after those that it names.
    pub(crate) const fn taking_more(self) -> Self {
        Self { takes_more: true, ..self }
    }

    /// Its name, which is also that of the Rust function.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does, in one line.
    pub fn help(&self) -> &'static str {
        self.help
    }

    /// Whether it works on rows, on whole lists or on the whole column.
    pub fn kind(&self) -> FunctionKind {
        match (&self.action, self.operands[0].kind()) {
            (Action::Reduce(_), _) => FunctionKind::Reduction,
            (_, ParameterKind::Lists) => FunctionKind::Lists,
            _ => FunctionKind::Rows,
        }
    }

    /// Roughly what it costs a CPU, in vectorised scans of the text, for a planner that decides
    /// what to send to the GPU. It errs low. 0 reads only a part of each row, or just copies it,
    /// and 4 stands for that and more.
    pub fn cost(&self) -> usize {
        self.cost
    }

    /// The names of the options that it takes.
    pub fn options(&self) -> &'static [&'static str] {
        self.option_names
    }

    /// Its options, in the order in which a front end takes them by position.
    pub fn option_parameters(&self) -> &'static [Parameter] {
        self.options
    }

    /// How many operands it takes. The end is `usize::MAX` if there is no limit.
    pub fn operands(&self) -> RangeInclusive<usize> {
        let fewest = self.operands.len();
        let in_place_of_options = self.options.iter().filter(|own| own.may_be_column()).count();
        fewest..=if self.takes_more { usize::MAX } else { fewest + in_place_of_options }
    }

    /// The operands that every call has.
    pub fn operand_parameters(&self) -> &'static [Parameter] {
        self.operands
    }

    /// Calls it on host columns, uploaded columns or expressions, with constants beside them. The
    /// result is of the same kind: an `ArrayRef`, a `Vec` of them, a `DeviceArray` or an `Expr`.
    ///
    /// # Errors
    /// As [`call_function`](crate::call_function).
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
    ) -> Result<O::Rows<ArrayRef>, ArrowError> {
        Ok(self.apply(operands, options)?)
    }

    /// As [`call`](Self::call), with an [`Error`] that says what kind of failure it is.
    ///
    /// # Errors
    /// As [`call_function`](crate::call_function).
    pub fn apply<O: Operands>(
        &self,
        operands: O,
        options: &FunctionOptions,
    ) -> Result<O::Rows<ArrayRef>, Error> {
        FromOutput::from_output(self.call_sources(operands.operands(Token), options)?)
    }

    pub(crate) fn call_sources(
        &self,
        sources: Vec<Source>,
        options: &FunctionOptions,
    ) -> Result<Output> {
        self.check(sources.len(), options)?;
        match (&self.action, &sources[0]) {
            (Action::Apply(operation), _) => dispatch::call(operation(options)?, sources),
            (Action::Reduce(reduce), source @ Source::Device(column)) => {
                let row = reduce(options, source)?;
                Ok(Output::Device(Resident::upload(column.engine(), &[&row])?))
            }
            (Action::Reduce(reduce), source) => Ok(Output::Host(vec![reduce(options, source)?])),
        }
    }

    fn check(&self, operands: usize, options: &FunctionOptions) -> Result<()> {
        let (name, known) = (self.name, self.option_names);
        if let Some(unknown) = options.names().find(|option| !known.contains(option)) {
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            return Err(wrong_option(format!(
                "{name} has no option {unknown:?}; it takes {known}"
            )));
        }
        if !self.operands().contains(&operands) {
            let wanted = match self.operands().into_inner() {
                (1, 1) => "one column".into(),
                (fewest, usize::MAX) => format!("{fewest} operands or more"),
                (fewest, most) if fewest < most => format!("{fewest} or {most} operands"),
                (fewest, _) => format!("{fewest} operands"),
            };
            return Err(wrong_type(format!("{name} takes {wanted}, not {operands}")));
        }
        self.options.iter().try_for_each(|option| {
            match (option.may_be_column() && operands > self.operands.len(), options.given(*option))
            {
                (false, given) => option.check(given),
                (true, None) => Ok(()),
                (true, Some(_)) => Err(wrong_option(format!(
                    "{name} takes one column with the option {:?}, or two without it",
                    option.name()
                ))),
            }
        })
    }
}
