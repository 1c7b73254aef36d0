//! A function of the library's catalogue, with its options.

use gpu_arrow_strings::catalogue::ParameterKind;
use gpu_arrow_strings::{Function, FunctionOptions, OptionValue};

/// An expression of the library's, where `Expr` is one of DataFusion's.
pub(crate) type Value = gpu_arrow_strings::expr::Expr;

#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub function: &'static Function,
    options: Vec<(&'static str, OptionValue)>,
}

impl Call {
    pub(crate) fn new(name: &'static str) -> Self {
        Self::of(Function::named(name).expect("the catalogue has it"))
    }

    pub(crate) fn of(function: &'static Function) -> Self {
        Self { function, options: Vec::new() }
    }

    pub(crate) fn with(mut self, option: &'static str, value: impl Into<OptionValue>) -> Self {
        self.options.push((option, value.into()));
        self
    }

    pub(crate) fn with_pattern(self, pattern: &str) -> Self {
        self.with("pattern", pattern)
    }

    pub(crate) fn options(&self) -> FunctionOptions {
        let add = |all: FunctionOptions, (name, value)| all.with(name, value);
        self.options.iter().cloned().fold(FunctionOptions::default(), add)
    }

    /// The option of this name, on which the cost depends.
    pub(crate) fn pattern(&self) -> &str {
        self.texts("pattern").first().map_or("", String::as_str)
    }

    /// Every regex among its options, with the flags written into it.
    pub(crate) fn regexes(&self) -> Vec<String> {
        let flags = self.texts("flags").first().filter(|flags| !flags.is_empty());
        let flags = flags.map_or(String::new(), |flags| format!("(?{flags})"));
        (self.function.option_parameters().iter())
            .filter(|option| matches!(option.kind(), ParameterKind::Regex | ParameterKind::Regexes))
            .flat_map(|option| self.texts(option.name()))
            .map(|regex| format!("{flags}{regex}"))
            .collect()
    }

    fn texts(&self, option: &str) -> &[String] {
        match self.options.iter().find(|(name, _)| *name == option) {
            Some((_, OptionValue::Text(text))) => std::slice::from_ref(text),
            Some((_, OptionValue::Texts(texts))) => texts,
            _ => &[],
        }
    }

    /// `None` if the library refuses the options.
    pub(crate) fn on(&self, operands: &[Value]) -> Option<Value> {
        self.function.apply(operands, &self.options()).ok()
    }
}
