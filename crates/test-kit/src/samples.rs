//! The ways to call each function, and the values that the tests try for its options.

use arrow::array::new_empty_array;
use arrow::datatypes::DataType;
use fastrand::Rng;
use gpu_arrow_strings::catalogue::{FunctionKind, Parameter, ParameterKind};
use gpu_arrow_strings::{Function, OptionValue};

use crate::reference::{Entry, entry};
use crate::{Call, Operand, Options, Sort};

/// One way to call a function.
#[derive(Clone, Debug)]
pub struct Form {
    /// Of each operand.
    pub sorts: Vec<Sort>,
    /// Whether the columns are lists of those, on whose items the function works.
    pub on_items: bool,
}

/// Every way to call the function, the plainest first. Panics if the function has no reference.
pub fn forms(function: &'static Function) -> &'static [Form] {
    let entry = entry(function).unwrap();
    entry.forms.get_or_init(|| {
        let forms = |sorts: Vec<Sort>| {
            let on_items = takes_items(function, &sorts).then_some(true);
            let ways = [false].into_iter().chain(on_items);
            ways.map(move |on_items| Form { sorts: sorts.clone(), on_items })
        };
        signatures(function, entry).into_iter().flat_map(forms).collect()
    })
}

/// The entry's own, or else what the catalogue says: first with the operands that are required, and
/// then with a column in place of an option.
fn signatures(function: &Function, entry: &Entry) -> Vec<Vec<Sort>> {
    if !entry.signatures.is_empty() {
        return entry.signatures.iter().map(|sorts| sorts.to_vec()).collect();
    }
    let sort = |parameter: &Parameter| match parameter.kind() {
        ParameterKind::Numbers => Sort::Number,
        ParameterKind::Booleans => Sort::Flag,
        ParameterKind::Structs => Sort::Struct,
        ParameterKind::Lists => Sort::List(&Sort::Text),
        _ => Sort::Text,
    };
    let operands = function.operand_parameters().iter().take(*function.operands().start());
    let required = Vec::from_iter(operands.map(sort));
    let as_column = function.option_parameters().iter().filter(|option| option.may_be_column());
    let longer = as_column.map(|option| [&required[..], &[sort(option)]].concat());
    [required.clone()].into_iter().chain(longer).collect()
}

/// Lists do not nest, so a function that gives lists takes none.
fn takes_items(function: &'static Function, sorts: &[Sort]) -> bool {
    let no_rows = |sort: &Sort| Operand::Column(new_empty_array(&sort.usual_type()));
    let gives =
        || Call::usual(function, sorts).result_type(&Vec::from_iter(sorts.iter().map(no_rows)));
    function.kind() == FunctionKind::Rows && !matches!(gives(), DataType::List(_))
}

impl Call {
    /// With the first sample of each option that a call on such operands requires.
    pub fn usual(function: &'static Function, sorts: &[Sort]) -> Self {
        Self::sampled(function, sorts, |samples, is_required| {
            is_required.then(|| samples[0].clone())
        })
    }

    /// With any samples for the required options, and for some of the others.
    pub fn generate(rng: &mut Rng, function: &'static Function, sorts: &[Sort]) -> Self {
        Self::sampled(function, sorts, |samples, is_required| {
            rng.choice(samples).filter(|_| is_required || rng.bool())
        })
    }

    fn sampled(
        function: &'static Function,
        sorts: &[Sort],
        mut choose: impl FnMut(Vec<OptionValue>, bool) -> Option<OptionValue>,
    ) -> Self {
        let (entry, mut options) = (entry(function).unwrap(), Options::default());
        let has_more_operands = sorts.len() > *function.operands().start();
        for option in function.option_parameters() {
            let (name, is_column) = (option.name(), option.may_be_column() && has_more_operands);
            let fits = entry.only_for.iter().all(|&(own, sort)| own != name || sort == sorts[0]);
            if fits && !is_column {
                let is_required = option.is_required() || option.may_be_column();
                options = options.set(name, choose(samples(entry, option), is_required));
            }
        }
        Self::new(function, (entry.mend)(options))
    }

    /// Makes one option unknown, missing, negative or of the wrong kind, and gives its name too.
    pub fn spoil(self, rng: &mut Rng) -> (Self, &'static str) {
        let parameters = self.function().option_parameters();
        let names = parameters.iter().map(Parameter::name).chain(["Pattern", "max", ""]);
        let name = rng.choice(Vec::from_iter(names)).expect("there are some");
        let parameter = parameters.iter().find(|parameter| parameter.name() == name);
        let wrong: [OptionValue; 2] = match parameter.map(Parameter::kind) {
            None => ["a".into(), 1.into()],
            Some(ParameterKind::Boolean) => [1.into(), "true".into()],
            Some(ParameterKind::Integer | ParameterKind::Number) => ["1".into(), false.into()],
            Some(ParameterKind::Count | ParameterKind::Group) => {
                [(if rng.bool() { -1 } else { i64::MIN }).into(), false.into()]
            }
            Some(ParameterKind::Integers) => [["1"].into(), 1.into()],
            Some(
                ParameterKind::Words
                | ParameterKind::Regexes
                | ParameterKind::Texts
                | ParameterKind::JsonPaths,
            ) => ["a".into(), true.into()],
            Some(_) => [1.into(), true.into()],
        };
        let may_go =
            parameter.is_some_and(Parameter::is_required) && self.options().get(name).is_some();
        let value = rng.choice(wrong).filter(|_| !may_go || rng.bool());
        (Self::new(self.function(), self.options().clone().set(name, value)), name)
    }
}

/// The entry's own, or else values that often matter in text of `a`, `b`, `é` and spaces.
fn samples(entry: &Entry, option: &Parameter) -> Vec<OptionValue> {
    fn all(values: impl IntoIterator<Item: Into<OptionValue>>) -> Vec<OptionValue> {
        values.into_iter().map(Into::into).collect()
    }
    if let Some((_, own)) = entry.samples.iter().find(|(name, _)| *name == option.name()) {
        return own.clone();
    }
    match option.kind() {
        ParameterKind::Boolean => all([true, false]),
        ParameterKind::Choice(choices) => all(choices.iter().copied()),
        ParameterKind::Character => all(["0", "é", "語", "😀", "\0"]),
        ParameterKind::Count => all([2, 0, 1, 1, 5, 13, 1 << 31, 1 << 32, i64::MAX]),
        ParameterKind::Integer => all([1, 0, 0, 2, 5, -1, -1, -2, -7, 1 << 32, i64::MAX, i64::MIN]),
        ParameterKind::Group => all([1, 0]),
        ParameterKind::Regex => {
            all(["(?<n>a+)(b|é)?", "(a)", "(A|b)$", "^(?<n>.)", "(a_)?", r"\b(\w+)"])
        }
        ParameterKind::Regexes => {
            all([&["(ab)(a)?", r"^(\w) ", "b$"][..], &[], &["aab|é", "", "(A)"]])
        }
        ParameterKind::Words | ParameterKind::Texts => all([["a", "ab", "aba"], ["é", "b a", "é"]]),
        _ if option.name() == "flags" => all(["", "i", "s", "mi"]),
        _ if option.name() == "replacement" => all(["<ß$1>", "", "é"]),
        _ => all(["ab", "a", "aa", "é", " ", ""]),
    }
}
