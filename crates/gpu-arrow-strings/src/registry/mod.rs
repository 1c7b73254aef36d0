//! The same functions, by name.

mod options;

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, BooleanArray};

use crate::error::{Result, invalid};
use crate::*;
pub use options::{FunctionOptions, OptionValue};

/// A function that [`call_function`] knows.
#[derive(Debug)]
pub struct Function {
    name: &'static str,
    options: &'static [&'static str],
    help: &'static str,
    call: for<'a> fn(&Bound<'a, dyn Array + 'a>, &FunctionOptions) -> Result<ArrayRef>,
}

impl Function {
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
}

fn erase(array: Result<impl Array + 'static>) -> Result<ArrayRef> {
    Ok(Arc::new(array?))
}

fn one_row(value: Result<Option<bool>>) -> Result<ArrayRef> {
    Ok(Arc::new(BooleanArray::from(vec![value?])))
}

macro_rules! functions {
    ($($name:literal [$($option:ident),*] $help:literal => $call:expr;)*) => {
        &[$(Function { name: $name, options: &[$(stringify!($option)),*], help: $help, call: $call }),*]
    };
}

static FUNCTIONS: &[Function] = functions! {
    "to_upper" [] "Converts to upper case" => |rows, _| to_upper(rows);
    "to_lower" [] "Converts to lower case" => |rows, _| to_lower(rows);
    "swap_case" [] "Swaps upper and lower case" => |rows, _| swap_case(rows);
    "char_length" [] "Counts characters" => |rows, _| char_length(rows);
    "find" [pattern, start, end] "Character position of the first occurrence, or -1"
        => |rows, o| find_with_options(rows, o.pattern()?, &o.find()?);
    "rfind" [pattern, start, end] "Character position of the last occurrence, or -1"
        => |rows, o| rfind_with_options(rows, o.pattern()?, &o.find()?);
    "contains" [pattern] "Whether the text occurs" => |rows, o| erase(contains(rows, o.pattern()?));
    "starts_with" [pattern] "Whether the row starts with the text"
        => |rows, o| erase(starts_with(rows, o.pattern()?));
    "ends_with" [pattern] "Whether the row ends with the text"
        => |rows, o| erase(ends_with(rows, o.pattern()?));
    "count" [pattern] "Counts occurrences that do not overlap" => |rows, o| count(rows, o.pattern()?);
    "like" [pattern] "SQL LIKE" => |rows, o| erase(like(rows, o.pattern()?));
    "ilike" [pattern] "SQL LIKE, ignoring case" => |rows, o| erase(ilike(rows, o.pattern()?));
    "replace" [pattern, replacement, max] "Replaces occurrences of the text"
        => |rows, o| replace_with_options(rows, o.pattern()?, o.text("replacement")?, &o.matches()?);
    "split" [pattern, max] "Cuts at the text into a list"
        => |rows, o| erase(split_with_options(rows, o.pattern()?, &o.matches()?));
    "regexp_is_match" [pattern, flags, dollar_before_final_newline] "Whether the regex matches anywhere"
        => |rows, o| erase(regexp_is_match(rows, &o.regex()?));
    "regexp_matches_start" [pattern, flags, dollar_before_final_newline]
        "Whether the regex matches at the row's start"
        => |rows, o| erase(regexp_matches_start(rows, &o.regex()?));
    "regexp_count" [pattern, flags, dollar_before_final_newline] "Counts the regex's matches"
        => |rows, o| regexp_count(rows, &o.regex()?);
    "regexp_replace" [pattern, replacement, max, flags, dollar_before_final_newline]
        "Replaces the regex's matches; $1 and ${name} are groups"
        => |rows, o| regexp_replace_with_options(rows, &o.regex()?, o.text("replacement")?, &o.matches()?);
    "regexp_extract" [pattern, group, flags, dollar_before_final_newline]
        "One group of the first match, by number or name"
        => |rows, o| regexp_extract(rows, &o.regex()?, o.group()?);
    "regexp_captures" [pattern, flags, dollar_before_final_newline]
        "All groups of the first match, as a list"
        => |rows, o| erase(regexp_captures(rows, &o.regex()?));
    "regexp_split" [pattern, max, flags, dollar_before_final_newline]
        "Cuts at the regex's matches into a list"
        => |rows, o| erase(regexp_split_with_options(rows, &o.regex()?, &o.matches()?));
    "any" [skip_nulls, min_count] "Whether some boolean or number is true; one row"
        => |values, o| one_row(any_with_options(values, &o.reduce()?));
    "all" [skip_nulls, min_count] "Whether every boolean or number is true; one row"
        => |values, o| one_row(all_with_options(values, &o.reduce()?));
};

/// The functions that [`call_function`] knows.
///
/// ```
/// for function in gpu_arrow_strings::list_functions() {
///     println!("{} {:?}: {}", function.name(), function.options(), function.help());
/// }
/// ```
pub fn list_functions() -> &'static [Function] {
    FUNCTIONS
}

/// Calls a function by name on the global engine. Every function takes one column.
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
        let function =
            FUNCTIONS.iter().find(|function| function.name == name).ok_or_else(|| {
                let names: Vec<&str> = FUNCTIONS.iter().map(Function::name).collect();
                invalid(format!(
                    "unknown function {name:?}; the functions are {}",
                    names.join(", ")
                ))
            })?;
        if let Some(unknown) = options.names().find(|option| !function.options.contains(option)) {
            let known = match function.options {
                [] => "none".to_owned(),
                known => known.join(", "),
            };
            return Err(invalid(format!("{name} has no option {unknown:?}; it takes {known}")));
        }
        let [column] = columns else {
            return Err(invalid(format!("{name} takes one column, not {}", columns.len())));
        };
        (function.call)(&self.bind(*column), options)
    }
}
