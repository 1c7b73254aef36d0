//! The library's functions under SQL names.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use datafusion::arrow::array::new_null_array;
use datafusion::arrow::datatypes::{DataType, Field};
use datafusion::common::{Result, ScalarValue, exec_err, plan_err};
use datafusion::logical_expr::{
    ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use gpu_arrow_strings::{Backend, Engine, MatchOptions, Regex};

use crate::kernel::Kernel;

/// The functions that [`install`](crate::install) registers: `swap_case`, `rfind`, and the rest
/// of the library's under a `gpu_` prefix.
///
/// They keep the library's meaning, so positions count from 0. The rule moves them to the GPU as
/// it does DataFusion's own; where it does not, they run on the calling thread.
///
/// ```
/// # use {datafusion::prelude::*, gpu_arrow_strings_datafusion::*};
/// let functions = scalar_functions();
/// let swap_case = functions.iter().find(|function| function.name() == "swap_case").unwrap();
/// assert_eq!(swap_case.call(vec![col("title")]).to_string(), "swap_case(title)");
/// ```
pub fn scalar_functions() -> Vec<Arc<ScalarUDF>> {
    let function = |definition| {
        let signature = Signature::user_defined(Volatility::Immutable);
        Arc::new(ScalarUDF::new_from_impl(LibraryFunction { definition, signature }))
    };
    DEFINITIONS.iter().map(function).collect()
}

#[derive(Debug)]
struct Definition {
    name: &'static str,
    /// The constant arguments, which follow the column.
    parameters: &'static [&'static str],
    returns: Returns,
    kernel: fn(&[String]) -> Result<Kernel>,
}

#[derive(Debug)]
enum Returns {
    Text,
    Mask,
    Numbers,
    Lists,
}

macro_rules! definitions {
    ($($name:ident($($parameter:ident),*) -> $returns:ident = $kernel:expr;)*) => {
        &[$(Definition {
            name: stringify!($name),
            parameters: &[$(stringify!($parameter)),*],
            returns: Returns::$returns,
            kernel: |constants| match constants {
                [$($parameter),*] => Ok($kernel),
                _ => plan_err!("wrong number of arguments for {}", stringify!($name)),
            },
        }),*]
    };
}

static DEFINITIONS: &[Definition] = definitions! {
    swap_case() -> Text = Kernel::SwapCase;
    rfind(needle) -> Numbers = Kernel::FindLast(needle.clone());
    gpu_to_upper() -> Text = Kernel::Upper;
    gpu_to_lower() -> Text = Kernel::Lower;
    gpu_char_length() -> Numbers = Kernel::CharLength;
    gpu_find(needle) -> Numbers = Kernel::Find(needle.clone());
    gpu_contains(needle) -> Mask = Kernel::Contains(needle.clone());
    gpu_starts_with(prefix) -> Mask = Kernel::StartsWith(prefix.clone());
    gpu_ends_with(suffix) -> Mask = Kernel::EndsWith(suffix.clone());
    gpu_count(needle) -> Numbers = Kernel::Count(needle.clone());
    gpu_like(pattern) -> Mask = Kernel::Like(pattern.clone());
    gpu_ilike(pattern) -> Mask = Kernel::LikeAnyCase(pattern.clone());
    gpu_replace(needle, replacement) -> Text = Kernel::Replace(needle.clone(), replacement.clone());
    gpu_split(separator) -> Lists = Kernel::Split(separator.clone());
    gpu_regexp_is_match(pattern) -> Mask = Kernel::IsMatch(Regex::new(pattern)?);
    gpu_regexp_matches_start(pattern) -> Mask = Kernel::MatchesStart(Regex::new(pattern)?);
    gpu_regexp_count(pattern) -> Numbers = Kernel::CountMatches(Regex::new(pattern)?);
    gpu_regexp_replace(pattern, replacement) -> Text =
        Kernel::ReplaceMatches(Regex::new(pattern)?, replacement.clone(), MatchOptions::default());
    gpu_regexp_extract(pattern, group) -> Text = extract(Regex::new(pattern)?, group)?;
    gpu_regexp_captures(pattern) -> Lists = Kernel::Captures(Regex::new(pattern)?);
    gpu_regexp_split(pattern) -> Lists = Kernel::SplitAtMatches(Regex::new(pattern)?);
};

fn extract(regex: Regex, group: &str) -> Result<Kernel> {
    let last = regex.captures_len() - 1;
    match group.parse() {
        Ok(number) if number <= last => Ok(Kernel::Extract(regex, number)),
        _ => exec_err!("gpu_regexp_extract: the pattern has no group {group}; use 0 to {last}"),
    }
}

/// One batch cannot repay a trip to the GPU, and an async worker must not wait for one.
fn cpu_engine() -> Result<&'static Engine> {
    static ENGINE: OnceLock<Engine> = OnceLock::new();
    if let Some(engine) = ENGINE.get() {
        return Ok(engine);
    }
    let engine = Engine::builder().backend(Backend::Cpu).cpu_threads(1).build()?;
    Ok(ENGINE.get_or_init(|| engine))
}

#[derive(Debug)]
pub(crate) struct LibraryFunction {
    definition: &'static Definition,
    signature: Signature,
}

impl LibraryFunction {
    /// The call with these constants; `None` if one is null.
    pub(crate) fn kernel(&self, constants: &[&ScalarValue]) -> Result<Option<Kernel>> {
        let text = |value: &&ScalarValue| (!value.is_null()).then(|| value.to_string());
        let constants: Option<Vec<String>> = constants.iter().map(text).collect();
        constants.map(|constants| (self.definition.kernel)(&constants)).transpose()
    }
}

impl ScalarUDFImpl for LibraryFunction {
    fn name(&self) -> &str {
        self.definition.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn coerce_types(&self, types: &[DataType]) -> Result<Vec<DataType>> {
        let Definition { name, parameters, .. } = self.definition;
        let names: Vec<&str> = ["text"].iter().chain(*parameters).copied().collect();
        if types.len() != names.len() {
            return plan_err!("the arguments of {name} are ({})", names.join(", "));
        }
        let coerce = |(parameter, given): (&str, &DataType)| {
            let plain = match given {
                DataType::Dictionary(_, values) => values,
                plain => plain,
            };
            match parameter {
                "group" if plain.is_integer() || plain.is_null() => Ok(DataType::Int64),
                "group" => plan_err!("the group of {name} must be an integer, not {given}"),
                _ if plain.is_string() => Ok(plain.clone()),
                _ if plain.is_null() => Ok(DataType::Utf8),
                _ => plan_err!("the {parameter} of {name} must be a string, not {given}"),
            }
        };
        names.into_iter().zip(types).map(coerce).collect()
    }

    fn return_type(&self, types: &[DataType]) -> Result<DataType> {
        let text = self.coerce_types(types)?.swap_remove(0);
        Ok(match self.definition.returns {
            Returns::Text => text,
            Returns::Mask => DataType::Boolean,
            Returns::Numbers if text == DataType::LargeUtf8 => DataType::Int64,
            Returns::Numbers => DataType::Int32,
            Returns::Lists => DataType::List(Arc::new(Field::new_list_field(text, true))),
        })
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let mut constants = Vec::new();
        for (argument, parameter) in call.args.iter().skip(1).zip(self.definition.parameters) {
            let ColumnarValue::Scalar(constant) = argument else {
                return exec_err!("the {parameter} of {} must be a constant", self.name());
            };
            constants.push(constant);
        }
        let rows = call.args[0].to_array(call.number_rows)?;
        Ok(ColumnarValue::Array(match self.kernel(&constants)? {
            Some(kernel) => kernel.run(&cpu_engine()?.upload(&rows)?)?.download()?,
            None => new_null_array(call.return_type(), rows.len()),
        }))
    }
}

impl PartialEq for LibraryFunction {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for LibraryFunction {}

impl Hash for LibraryFunction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}
