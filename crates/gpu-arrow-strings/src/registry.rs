//! Every function by name.

use arrow_array::{Array, ArrayRef};
use arrow_schema::ArrowError;

use crate::call::function::Function;
use crate::call::options::FunctionOptions;
use crate::call::sealed::{FromOutput, Source};
use crate::engine::Engine;
use crate::error::{Result, invalid};
use crate::functions;
use crate::process::LazyLock;

impl Function {
    /// The function of this name.
    ///
    /// # Errors
    /// If there is none.
    pub fn named(name: &str) -> Result<&'static Self, ArrowError> {
        list_functions().iter().find(|function| function.name() == name).ok_or_else(|| {
            let names = Vec::from_iter(list_functions().iter().map(Self::name)).join(", ");
            invalid(format!("unknown function {name:?}; the functions are {names}")).into()
        })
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
) -> Result<ArrayRef, ArrowError> {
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
    ) -> Result<ArrayRef, ArrowError> {
        let sources = columns.iter().map(|column| Source::Host(Some(self), vec![*column]));
        let output = Function::named(name)?.call_sources(sources.collect(), options)?;
        Ok(FromOutput::from_output(output)?)
    }
}
