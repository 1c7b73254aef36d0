//! The library's catalogue, as plain values.

use gpu_arrow_strings::catalogue::{FunctionKind, Parameter, ParameterKind};
use gpu_arrow_strings::{Function, OptionValue, list_functions};
use pyo3::prelude::*;

#[derive(IntoPyObject)]
pub struct Entry {
    name: &'static str,
    help: &'static str,
    is_reduction: bool,
    is_variadic: bool,
    operands: Vec<&'static str>,
    options: Vec<OptionEntry>,
}

#[derive(IntoPyObject)]
struct OptionEntry {
    name: &'static str,
    /// The name of its `ParameterKind`.
    kind: String,
    choices: &'static [&'static str],
    help: &'static str,
    is_required: bool,
    default: Option<DefaultValue>,
    may_be_column: bool,
}

#[derive(IntoPyObject)]
enum DefaultValue {
    Text(String),
    Integer(i64),
    Boolean(bool),
}

#[pyfunction]
pub fn catalogue() -> Vec<Entry> {
    let entry = |function: &Function| Entry {
        name: function.name(),
        help: function.help(),
        is_reduction: function.kind() == FunctionKind::Reduction,
        is_variadic: *function.operands().end() == usize::MAX,
        operands: function.operand_parameters().iter().map(Parameter::name).collect(),
        options: function.option_parameters().iter().map(option_entry).collect(),
    };
    list_functions().iter().map(entry).collect()
}

fn option_entry(option: &Parameter) -> OptionEntry {
    let (kind, choices) = match option.kind() {
        ParameterKind::Choice(choices) => ("Choice".into(), choices),
        other => (format!("{other:?}"), &[][..]),
    };
    OptionEntry {
        name: option.name(),
        kind,
        choices,
        help: option.help(),
        is_required: option.is_required(),
        default: match option.default() {
            Some(OptionValue::Text(text)) => Some(DefaultValue::Text(text)),
            Some(OptionValue::Integer(number)) => Some(DefaultValue::Integer(number)),
            Some(OptionValue::Boolean(flag)) => Some(DefaultValue::Boolean(flag)),
            _ => None,
        },
        may_be_column: option.may_be_column(),
    }
}
