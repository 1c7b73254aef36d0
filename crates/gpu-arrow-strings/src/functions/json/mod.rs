//! Taking values out of rows of JSON.

mod cpu;
mod escapes;
#[cfg(feature = "cuda")]
mod gpu;
mod parser;
mod paths;

use std::sync::Arc;

use arrow_array::StructArray;
use arrow_schema::Field;

use super::parse::ParseOptions;
use super::prelude::*;
use paths::Paths;

/// Returns the value at `path` in each row of JSON, as text.
///
/// A path is `$` and then steps: `.name`, `['any name']` or `[0]`. A string comes unescaped, with
/// U+FFFD for half a surrogate pair, and any other value as it is written. JSON's null, a missing path
/// and a row that is not JSON give null. Rows are read as Python's `json` reads them, so `NaN` is a
/// number, and the last of equal keys wins.
///
/// # Errors
/// If the path is malformed, the input does not hold strings, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// let rows = StringArray::from(vec![r#"{"user": {"tags": ["caf\u00e9", 1.50]}}"#, "{"]);
/// assert_eq!(json_extract(&rows, "$.user.tags[0]")?, StringArray::from(vec![Some("café"), None]));
/// assert_eq!(json_extract(&rows, "$.user.tags[1]")?.value(0), "1.50");
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("get_json_object", "json_path_match", "json_extract_string"))]
pub fn json_extract<S: Strings + ?Sized>(rows: &S, path: &str) -> Result<S::Text, ArrowError> {
    json_extract_with_options(rows, path, &ParseOptions::default())
}

/// As [`json_extract`], with options.
///
/// # Errors
/// As [`json_extract`], or if it is strict and a row is not JSON.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// let (rows, strict) = (StringArray::from(vec!["{}", "{"]), ParseOptions::default().with_strict(true));
/// assert!(json_extract_with_options(&rows.slice(0, 1), "$.a", &strict)?.is_null(0));
/// assert!(json_extract_with_options(&rows, "$.a", &strict).is_err());
/// # Ok::<(), ArrowError>(())
/// ```
pub fn json_extract_with_options<S: Strings + ?Sized>(
    rows: &S,
    path: &str,
    options: &ParseOptions,
) -> Result<S::Text, ArrowError> {
    run(rows, Extract::new([path], false, options.is_strict)?)
}

/// Returns a struct with a field for each of up to 1,024 paths, from one pass over the rows.
///
/// A field has its path for a name, and holds what [`json_extract`] gives. The struct is null only
/// where the row is.
///
/// # Errors
/// As [`json_extract`], and if there is no path or one is given twice.
///
/// ```
/// # use {arrow_array::{cast::AsArray, *}, gpu_arrow_strings::{text::*, *}};
/// let fields = json_fields(&StringArray::from(vec![r#"{"a": "x", "b": [1, 2]}"#]), ["$.b", "$.a"])?;
/// assert_eq!(fields.column_names(), ["$.b", "$.a"]);
/// assert_eq!(fields["$.b"].as_string::<i32>().value(0), "[1, 2]");
/// # Ok::<(), ArrowError>(())
/// ```
#[doc(alias("json_tuple"))]
pub fn json_fields<S: Strings + ?Sized>(
    rows: &S,
    paths: impl IntoIterator<Item: AsRef<str>>,
) -> Result<S::Each<StructArray>, ArrowError> {
    json_fields_with_options(rows, paths, &ParseOptions::default())
}

/// As [`json_fields`], with options.
///
/// # Errors
/// As [`json_fields`], or if it is strict and a row is not JSON.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{text::*, *}};
/// let strict = ParseOptions::default().with_strict(true);
/// assert!(json_fields_with_options(&StringArray::from(vec!["{"]), ["$.a"], &strict).is_err());
/// ```
pub fn json_fields_with_options<S: Strings + ?Sized>(
    rows: &S,
    paths: impl IntoIterator<Item: AsRef<str>>,
    options: &ParseOptions,
) -> Result<S::Each<StructArray>, ArrowError> {
    run(rows, Extract::new(paths, true, options.is_strict)?)
}

const PATH: Parameter = Parameter::new("path", Kind::JsonPath, "such as $.user['first name'][0]");
const PATHS: Parameter =
    Parameter::new("paths", Kind::JsonPaths, "such as $.user['first name'][0]");
const STRICT: Parameter = switch("strict", "whether a row that is not JSON is an error");

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(json_extract(ROWS) [PATH, STRICT] cost 4 "The value at a path in each row of JSON, as text"
        => |o| Extract::new([o.get::<&str>(PATH)], false, o.get(STRICT))?),
    entry!(json_fields(ROWS) [PATHS, STRICT] cost 4 "The values at several paths, as a struct of text"
        => |o| Extract::new(o.texts(PATHS), true, o.get(STRICT))?),
];

#[derive(Hash, PartialEq)]
struct Extract {
    paths: Paths,
    gives_struct: bool,
    is_strict: bool,
}

impl Extract {
    fn new(
        paths: impl IntoIterator<Item: AsRef<str>>,
        gives_struct: bool,
        is_strict: bool,
    ) -> Result<Self> {
        Ok(Self { paths: Paths::new(paths)?, gives_struct, is_strict })
    }
}

impl Operation for Extract {
    fn name(&self) -> &'static str {
        if self.gives_struct { "json_fields" } else { "json_extract" }
    }

    fn options(&self) -> String {
        let (paths, strict) = (&self.paths.texts, if self.is_strict { ", strict" } else { "" });
        if self.gives_struct {
            format!("{paths:?}{strict}")
        } else {
            format!("{:?}{strict}", paths.get(0))
        }
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        let text = operands[0].layout()?.data_type();
        let fields = self.paths.texts.iter().map(|path| Field::new(path, text.clone(), true));
        Ok(if self.gives_struct { DataType::Struct(fields.collect()) } else { text })
    }

    fn cost(&self) -> f64 {
        1.2
    }

    fn can_fail(&self) -> bool {
        self.is_strict
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        let mut columns = cpu::extract(call, &self.paths, self.is_strict)?;
        let DataType::Struct(fields) = call.result_type else { return Ok(columns.remove(0)) };
        Ok(Arc::new(StructArray::try_new(fields.clone(), columns, call.first().nulls().cloned())?))
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::extract(stream, self, call.first())
    }
}
