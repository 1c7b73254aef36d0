//! The library's functions under SQL names.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use datafusion::arrow::array::new_null_array;
use datafusion::arrow::datatypes::{DataType, Field, Schema};
use datafusion::common::{Result, ScalarValue, exec_err, plan_err};
use datafusion::logical_expr::{
    ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use gpu_arrow_strings::expr::{Select, col};
use gpu_arrow_strings::{Backend, Engine, Function};

use crate::call::Call;

/// The SQL name of each function, and the constant arguments that follow its column. Without the
/// prefix, it is the name in the library's catalogue.
const FUNCTIONS: &[(&str, &[&str])] = &[
    ("swap_case", &[]),
    ("rfind", &["needle"]),
    ("gpu_to_upper", &[]),
    ("gpu_to_lower", &[]),
    ("gpu_char_length", &[]),
    ("gpu_find", &["needle"]),
    ("gpu_contains", &["needle"]),
    ("gpu_starts_with", &["prefix"]),
    ("gpu_ends_with", &["suffix"]),
    ("gpu_count", &["needle"]),
    ("gpu_like", &["pattern"]),
    ("gpu_ilike", &["pattern"]),
    ("gpu_replace", &["needle", "replacement"]),
    ("gpu_split", &["separator"]),
    ("gpu_regexp_is_match", &["pattern"]),
    ("gpu_regexp_matches_start", &["pattern"]),
    ("gpu_regexp_count", &["pattern"]),
    ("gpu_regexp_replace", &["pattern", "replacement"]),
    ("gpu_regexp_extract", &["pattern", "group"]),
    ("gpu_regexp_captures", &["pattern"]),
    ("gpu_regexp_split", &["pattern"]),
];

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
    let function = |&(name, parameters)| {
        let signature = Signature::user_defined(Volatility::Immutable);
        Arc::new(ScalarUDF::new_from_impl(LibraryFunction { name, parameters, signature }))
    };
    FUNCTIONS.iter().map(function).collect()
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
    name: &'static str,
    parameters: &'static [&'static str],
    signature: Signature,
}

impl LibraryFunction {
    /// The call with these constants; `None` if one is null.
    pub(crate) fn call(&self, constants: &[&ScalarValue]) -> Option<Call> {
        let call = Call::new(self.name.trim_start_matches("gpu_"));
        self.parameters.iter().zip(constants).try_fold(call, |call, (parameter, constant)| {
            Some(match (*parameter, constant) {
                ("group", ScalarValue::Int64(group)) => call.with("group", (*group)?),
                ("replacement", text) => call.with("replacement", text.try_as_str()??),
                (_, text) => call.with_pattern(text.try_as_str()??),
            })
        })
    }
}

impl ScalarUDFImpl for LibraryFunction {
    fn name(&self) -> &str {
        self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn coerce_types(&self, types: &[DataType]) -> Result<Vec<DataType>> {
        let Self { name, parameters, .. } = self;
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
        // The type does not depend on the constants, so any valid ones will do.
        let any = |parameter: &&str| match *parameter {
            "group" => ScalarValue::from(0_i64),
            _ => ScalarValue::from("(x)"),
        };
        let constants = Vec::from_iter(self.parameters.iter().map(any));
        let call = self.call(&Vec::from_iter(&constants)).expect("no constant is null");
        let value = Function::named(call.name)?.call([col("text")], &call.options)?;
        let select = Select::new().output("value", value).on(cpu_engine()?);
        let schema = select.schema(&Schema::new(vec![Field::new("text", text, true)]))?;
        Ok(schema.field(0).data_type().clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let mut constants = Vec::new();
        for (argument, parameter) in call.args.iter().skip(1).zip(self.parameters) {
            let ColumnarValue::Scalar(constant) = argument else {
                return exec_err!("the {parameter} of {} must be a constant", self.name());
            };
            constants.push(constant);
        }
        let rows = call.args[0].to_array(call.number_rows)?;
        Ok(ColumnarValue::Array(match self.call(&constants) {
            Some(own) => cpu_engine()?.call_function(own.name, &[&rows], &own.options)?,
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
