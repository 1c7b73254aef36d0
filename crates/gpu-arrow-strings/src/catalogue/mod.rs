//! Every function by name, with its options and its help.

mod options;

use std::ops::RangeInclusive;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, BooleanArray};

use crate::engine::{Engine, Resident};
use crate::error::{Result, invalid};
use crate::fork::LazyLock;
use crate::functions::operand::Operands;
use crate::functions::sealed::{FromOutput, Output, Source, Token};
use crate::functions::{self, dispatch, reduce};
use crate::operation::Op;
pub use options::{FunctionOptions, OptionValue};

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
            $crate::catalogue::Action::Apply(|$given| Ok($op.into())),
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

    /// The function of this name.
    ///
    /// # Errors
    /// If there is none.
    pub fn named(name: &str) -> Result<&'static Self> {
        list_functions().iter().find(|function| function.name == name).ok_or_else(|| {
            let names = Vec::from_iter(list_functions().iter().map(Self::name)).join(", ");
            invalid(format!("unknown function {name:?}; the functions are {names}"))
        })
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

    fn call_sources(&self, sources: Vec<Source>, options: &FunctionOptions) -> Result<Output> {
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

/// The functions that [`call_function`] knows.
///
/// ```
/// for function in gpu_arrow_strings::list_functions() {
///     println!("{} {:?}: {}", function.name(), function.options(), function.help());
/// }
/// ```
pub fn list_functions() -> &'static [Function] {
    static FUNCTIONS: LazyLock<Vec<Function>> = LazyLock::new(|| functions::FAMILIES.concat());
    &FUNCTIONS
}

/// Calls a function by name on the global engine. [`Function::call`] takes any kind of operand.
///
/// # Errors
/// If the name is unknown, an option is missing, unknown or of the wrong type, or the function fails.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::*};
/// let rows = StringArray::from(vec!["room 101"]);
/// let options = FunctionOptions::default().with("pattern", r"\d").with("replacement", "#");
/// let masked = call_function("regexp_replace", &[&rows], &options)?;
/// assert_eq!(masked.as_string::<i32>().value(0), "room ###");
/// # Ok::<(), gpu_arrow_strings::ArrowError>(())
/// ```
pub fn call_function(
    name: &str,
    columns: &[&dyn Array],
    options: &FunctionOptions,
) -> Result<ArrayRef> {
    Engine::global()?.call_function(name, columns, options)
}

impl Engine {
    /// As [`call_function`], on this engine.
    ///
    /// # Errors
    /// As [`call_function`].
    ///
    /// ```
    /// # use {arrow_array::*, gpu_arrow_strings::*, std::sync::Arc};
    /// let engine = Engine::builder().cpu_threads(1).build()?;
    /// let options = FunctionOptions::default().with("pattern", "a").with("start", 2);
    /// let found = engine.call_function("find", &[&StringArray::from(vec!["banana"])], &options)?;
    /// assert_eq!(&found, &(Arc::new(Int32Array::from(vec![3])) as ArrayRef));
    /// # Ok::<(), gpu_arrow_strings::ArrowError>(())
    /// ```
    pub fn call_function(
        &self,
        name: &str,
        columns: &[&dyn Array],
        options: &FunctionOptions,
    ) -> Result<ArrayRef> {
        let sources = columns.iter().map(|column| Source::Host(Some(self), vec![*column]));
        FromOutput::from_output(Function::named(name)?.call_sources(sources.collect(), options)?)
    }
}
