//! A function of the library's catalogue, with its options.

use gpu_arrow_strings::{Function, FunctionOptions, OptionValue};

/// An expression of the library's, where `Expr` is one of DataFusion's.
pub(crate) type Value = gpu_arrow_strings::expr::Expr;

#[derive(Debug)]
pub(crate) struct Call {
    pub name: &'static str,
    pub options: FunctionOptions,
    /// The option of this name, on which the cost depends.
    pub pattern: String,
}

impl Call {
    pub(crate) fn new(name: &'static str) -> Self {
        Self { name, options: FunctionOptions::default(), pattern: String::new() }
    }

    pub(crate) fn with(self, option: &str, value: impl Into<OptionValue>) -> Self {
        Self { options: self.options.with(option, value), ..self }
    }

    pub(crate) fn with_pattern(self, pattern: &str) -> Self {
        Self { pattern: pattern.to_owned(), ..self.with("pattern", pattern) }
    }

    /// `None` if the library refuses the options.
    pub(crate) fn on(&self, operands: &[Value]) -> Option<Value> {
        Function::named(self.name).and_then(|function| function.call(operands, &self.options)).ok()
    }
}
