//! A function's SQL name, arguments and documentation, from its entry in the catalogue.

use std::fmt::Display;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::array::AsArray;
use datafusion::arrow::datatypes::{DataType, UInt64Type};
use datafusion::common::{DataFusionError, Result, ScalarValue, plan_datafusion_err};
use datafusion::logical_expr::{DocSection, Documentation, Expr, Signature, Volatility};
use gpu_arrow_strings::catalogue::{Parameter, ParameterKind};
use gpu_arrow_strings::{Function, OptionValue};

use crate::call::Call;

#[derive(Debug)]
pub(super) struct Entry {
    pub function: &'static Function,
    pub name: String,
    pub signature: Signature,
    pub documentation: Documentation,
}

/// The arguments of a call, by what the library takes them for.
pub(super) struct Arguments<T> {
    pub operands: Vec<T>,
    pub options: Vec<(&'static Parameter, T)>,
}

impl Entry {
    pub(super) fn new(function: &'static Function) -> Self {
        let name = format!("gpu_{}", function.name());
        let parameters = [function.operand_parameters(), function.option_parameters()].concat();
        let mut signature = Signature::user_defined(Volatility::Immutable);
        signature.parameter_names = Some(parameters.iter().map(|own| own.name().into()).collect());

        let shown = |own: &Parameter| match own.is_required() {
            true => own.name().to_owned(),
            false => format!("[{}]", own.name()),
        };
        let more = takes_more(function).then(|| "...".to_owned());
        let shown = Vec::from_iter(parameters.iter().map(shown).chain(more)).join(", ");
        let section = DocSection { include: true, label: "gpu-arrow-strings", description: None };
        let page = Documentation::builder(section, function.help(), format!("{name}({shown})"));
        let page =
            parameters.iter().fold(page, |page, own| page.with_argument(own.name(), own.help()));
        Self { function, name, signature, documentation: page.build() }
    }

    /// An option that may be a column counts as an operand. The library spots a constant there.
    pub(super) fn sort<T>(&self, arguments: impl IntoIterator<Item = T>) -> Result<Arguments<T>> {
        let mut operands = Vec::from_iter(arguments);
        let (named, options) =
            (self.function.operand_parameters().len(), self.function.option_parameters());
        let required = options.iter().filter(|option| option.is_required()).count();
        let first_option = match takes_more(self.function) {
            true => operands.len().saturating_sub(required).max(named),
            false => named,
        };
        if !(first_option + required..=first_option + options.len()).contains(&operands.len()) {
            let (syntax, given) = (&self.documentation.syntax_example, operands.len());
            return Err(self.refusal(format!("expected {syntax}, not {given} arguments")));
        }
        let given = options.iter().zip(operands.split_off(first_option));
        let (columns, options): (Vec<_>, _) = given.partition(|(own, _)| own.may_be_column());
        operands.extend(columns.into_iter().map(|(_, column)| column));
        Ok(Arguments { operands, options })
    }

    /// Operands lose their dictionaries, and lists become `List`s. Options stay as they are, since
    /// a cast would hide a literal from the planner.
    pub(super) fn coerce_types(&self, types: &[DataType]) -> Result<Vec<DataType>> {
        let mut types = types.to_vec();
        self.sort(&mut types)?.operands.into_iter().for_each(|own| *own = plain(own));
        Ok(types)
    }

    pub(super) fn refuse_varying_options(&self, arguments: &[Expr]) -> Result<()> {
        let mut options = self.sort(arguments)?.options.into_iter();
        let varying = options.find(|(_, given)| given.any_column_refs() || given.is_volatile());
        varying.map_or(Ok(()), |(option, _)| Err(self.not_constant(option)))
    }

    /// The call with these options, each of which must be a constant. A null leaves an option out,
    /// and gives `None` if that is a required one.
    pub(super) fn call<'a>(
        &self,
        options: impl IntoIterator<Item = (&'static Parameter, Option<&'a ScalarValue>)>,
    ) -> Result<Option<Call>> {
        let mut call = Some(Call::of(self.function));
        for (option, constant) in options {
            let constant = constant.ok_or_else(|| self.not_constant(option))?;
            if !constant.is_null() {
                let value = self.option_value(option, constant)?;
                call = call.map(|call| call.with(option.name(), value));
            } else if option.is_required() {
                call = None;
            }
        }
        Ok(call)
    }

    fn option_value(&self, option: &Parameter, constant: &ScalarValue) -> Result<OptionValue> {
        let refusal = |what: &dyn Display| {
            self.refusal(format!("the option {:?} cannot be {what}", option.name()))
        };
        let (data_type, texts) =
            (plain(&constant.data_type()), DataType::new_list(DataType::Utf8, true));
        if let DataType::List(item) = &data_type
            && (item.data_type().is_integer() || item.data_type().is_decimal())
            && option.kind() == ParameterKind::Integers
        {
            // DataFusion makes whole decimals of a list that has integers of both sizes.
            let has_fraction = matches!(item.data_type(), DataType::Decimal128(_, 1..));
            let integers = constant.cast_to(&DataType::new_list(DataType::UInt64, true));
            let integers = match integers {
                Ok(ScalarValue::List(list)) if !has_fraction => {
                    list.value(0).as_primitive::<UInt64Type>().iter().collect()
                }
                _ => None,
            };
            let unfit = || refusal(&"a list that holds anything but integers of 0 or more");
            return integers.map(OptionValue::Integers).ok_or_else(unfit);
        }
        let common_type = match &data_type {
            own if own.is_signed_integer() => &DataType::Int64,
            own if own.is_unsigned_integer() => &DataType::UInt64,
            own if own.is_numeric() && option.kind() == ParameterKind::Number => &DataType::Float64,
            own if own.is_string() => &DataType::Utf8,
            DataType::List(item) if item.data_type().is_string() || item.data_type().is_null() => {
                &texts
            }
            own => own,
        };
        match constant.cast_to(common_type)? {
            ScalarValue::Int64(Some(number)) => Ok(number.into()),
            ScalarValue::UInt64(Some(number)) => Ok(number.into()),
            ScalarValue::Float64(Some(number)) if option.kind() == ParameterKind::Number => {
                Ok(number.into())
            }
            ScalarValue::Utf8(Some(text)) if option.kind() == ParameterKind::JsonPaths => {
                Ok(paths_in(&text))
            }
            ScalarValue::Utf8(Some(text)) => Ok(text.into()),
            ScalarValue::Boolean(Some(flag)) => Ok(flag.into()),
            ScalarValue::List(list) if *common_type == texts => {
                let items = list.value(0);
                let items: Option<OptionValue> = items.as_string::<i32>().iter().collect();
                items.ok_or_else(|| refusal(&"a list that holds NULL"))
            }
            _ => Err(refusal(&format!("of type {data_type}"))),
        }
    }

    fn not_constant(&self, option: &Parameter) -> DataFusionError {
        self.refusal(format!("the option {:?} must be a constant", option.name()))
    }

    pub(super) fn refusal(&self, cause: impl Display) -> DataFusionError {
        plan_datafusion_err!("{}: {cause}", self.name)
    }
}

/// Paths name the result's fields, and DataFusion wants those before it has made a constant of a list.
/// So they come as one text, with commas between them.
fn paths_in(text: &str) -> OptionValue {
    let (mut quote, mut is_escaped) = (None, false);
    let is_separator = |c: char| {
        match quote {
            _ if std::mem::take(&mut is_escaped) => {}
            Some(_) if c == '\\' => is_escaped = true,
            Some(open) if c == open => quote = None,
            None if c == '\'' || c == '"' => quote = Some(c),
            _ => {}
        }
        c == ',' && quote.is_none()
    };
    text.split(is_separator).map(str::trim).collect()
}

fn takes_more(function: &Function) -> bool {
    *function.operands().end() == usize::MAX
}

fn plain(data_type: &DataType) -> DataType {
    use DataType::{Dictionary, FixedSizeList, LargeList, LargeListView, List, ListView};
    match data_type {
        Dictionary(_, values) => plain(values),
        List(item)
        | LargeList(item)
        | ListView(item)
        | LargeListView(item)
        | FixedSizeList(item, _) => {
            List(Arc::new(item.as_ref().clone().with_data_type(plain(item.data_type()))))
        }
        other => other.clone(),
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Entry {}

impl Hash for Entry {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
