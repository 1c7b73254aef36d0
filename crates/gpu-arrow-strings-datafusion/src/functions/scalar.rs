//! The library's functions of rows and of lists, as scalar functions.

use datafusion::arrow::array::{ArrayRef, Scalar};
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, Schema};
use datafusion::common::{Result, ScalarValue, exec_datafusion_err, internal_err};
use datafusion::logical_expr::simplify::{ExprSimplifyResult, SimplifyContext};
use datafusion::logical_expr::{
    ColumnarValue, Documentation, Expr as LogicalExpr, ReturnFieldArgs, ScalarFunctionArgs,
    ScalarUDFImpl, Signature,
};
use datafusion::physical_expr::ScalarFunctionExpr;
use gpu_arrow_strings::catalogue::{Parameter, ParameterKind};
use gpu_arrow_strings::expr::{Select, col, lit};
use gpu_arrow_strings::interop::Mixed;
use gpu_arrow_strings::tokens::Tokenizer;
use gpu_arrow_strings::{Error, OptionValue};

use super::cpu_engine;
use super::entry::{Arguments, Entry};
use crate::call::{Call, Value};
use crate::recognize::{Expr, Twin, constant, gives_lists};

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct LibraryFunction(pub(super) Entry);

impl LibraryFunction {
    /// The function that `expr` calls, if it is one of these, and its arguments.
    pub(crate) fn called_by(expr: &Expr) -> Option<(&Self, &[Expr])> {
        let call = expr.downcast_ref::<ScalarFunctionExpr>()?;
        Some((call.fun().inner().downcast_ref()?, call.args()))
    }

    /// Given a value for each argument that is not a literal.
    pub(crate) fn twin(&self, arguments: &[Expr], values: &[Value]) -> Option<Twin> {
        let Arguments { operands, options } = self.0.sort(arguments).ok()?;
        let call = self.0.call(options.into_iter().map(|(own, given)| (own, constant(given))));
        let (call, mut values) = (call.ok()??, values.iter().cloned());
        let value = |operand: &&Expr| match constant(operand) {
            Some(list) if list.data_type().is_nested() => None,
            Some(constant) => Some(lit(constant.to_scalar().ok()?).into()),
            None => values.next(),
        };
        let values = operands.iter().map(value).collect::<Option<Vec<_>>>()?;

        // Two lists in a row may differ in length.
        let pairs_lists = operands.iter().filter(|own| gives_lists(own)).count() > 1;
        let twin = Twin::of(call, &values)?;
        Some(Twin { can_fail: twin.value.can_fail() || pairs_lists, ..twin })
    }

    /// Whether an operand is a constant plays no part, so that folding one does not change the
    /// type. Each counts as a column, except where the library needs a constant: beside lists.
    fn result_field(&self, operands: &[&DataType], call: &Call) -> Result<FieldRef> {
        let has_lists = operands.iter().any(|own| own.is_list());
        self.result_field_if(operands, call, |_| true).or_else(|error| match has_lists {
            true => self.result_field_if(operands, call, DataType::is_nested),
            false => Err(error),
        })
    }

    fn result_field_if(
        &self,
        operands: &[&DataType],
        call: &Call,
        is_column: fn(&DataType) -> bool,
    ) -> Result<FieldRef> {
        let (mut fields, mut values) = (Vec::new(), Vec::<Value>::new());
        for (number, &data_type) in (1..).zip(operands) {
            let name = format!("argument {number}");
            values.push(match is_column(data_type) {
                true => col(&name),
                false => lit(ScalarValue::try_from(data_type)?.to_scalar()?).into(),
            });
            fields.push(Field::new(name, data_type.clone(), true));
        }
        let refusal = |error: Error| self.0.refusal(error.message());
        let value = self.0.function.apply(values, &call.options()).map_err(refusal)?;
        let select = Select::new().output(&self.0.name, value).on(cpu_engine()?);
        let output = select.schema(&Schema::new(fields)).map_err(|error| refusal(error.into()))?;
        Ok(output.fields()[0].clone())
    }
}

impl ScalarUDFImpl for LibraryFunction {
    fn name(&self) -> &str {
        &self.0.name
    }

    fn signature(&self) -> &Signature {
        &self.0.signature
    }

    fn documentation(&self) -> Option<&Documentation> {
        Some(&self.0.documentation)
    }

    fn coerce_types(&self, types: &[DataType]) -> Result<Vec<DataType>> {
        self.0.coerce_types(types)
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        internal_err!("the type of {} may depend on its options", self.name())
    }

    /// DataFusion first asks before it has folded constants or filled in parameters. Stand-ins then
    /// take the place of the options that are not known. It asks again once they are.
    fn return_field_from_args(&self, call: ReturnFieldArgs) -> Result<FieldRef> {
        let types = call.arg_fields.iter().map(|field| field.data_type());
        let operands = self.0.sort(types)?.operands;
        let options = self.0.sort(call.scalar_arguments.iter().copied())?.options;
        let is_known = |(option, given): &(&Parameter, Option<&ScalarValue>)| {
            given.is_some_and(|given| !(given.is_null() && option.is_required()))
        };
        let (known, unknown): (Vec<_>, Vec<_>) = options.iter().copied().partition(is_known);
        let known = self.0.call(known)?.expect("no required option is null");
        let Some((first_unknown, given)) = unknown.iter().find(|(own, _)| own.is_required()) else {
            return self.result_field(&operands, &known);
        };
        let [one, other] = [0, 1].map(|variant| {
            let fill = |call: Call, (option, _): &(&Parameter, _)| match option.is_required() {
                true => call.with(option.name(), stand_in(option.kind(), variant)),
                false => call,
            };
            // A known group may be missing from the stand-in for its pattern.
            let all = || options.iter().fold(Call::of(self.0.function), fill);
            self.result_field(&operands, &unknown.iter().fold(known.clone(), fill))
                .or_else(|_| self.result_field(&operands, &all()))
        });
        let one = one?;
        if given.is_none() && one != other? {
            let name = first_unknown.name();
            let example = match first_unknown.kind() {
                ParameterKind::JsonPaths => ", such as '$.a, $.b'",
                _ => "",
            };
            return Err(self.0.refusal(format!(
                "the option {name:?} decides the type of the result, so it must be a literal{example}"
            )));
        }
        Ok(one)
    }

    fn simplify(
        &self,
        arguments: Vec<LogicalExpr>,
        context: &SimplifyContext,
    ) -> Result<ExprSimplifyResult> {
        self.0.refuse_varying_options(&arguments)?;
        // Only here does it show whether what stands beside a list is a column.
        let Arguments { operands, options } = self.0.sort(&arguments)?;
        let types = operands.iter().map(|operand| context.get_data_type(operand));
        if let Ok(types) = types.collect::<Result<Vec<_>>>()
            && types.iter().any(DataType::is_list)
            && operands.iter().zip(&types).any(|(own, of)| !of.is_nested() && own.any_column_refs())
            && let Ok(Some(call)) =
                self.0.call(options.iter().map(|(own, given)| (*own, given.as_literal())))
        {
            self.result_field_if(&Vec::from_iter(&types), &call, |_| true)?;
        }
        Ok(ExprSimplifyResult::Original(arguments))
    }

    fn invoke_with_args(&self, invocation: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let Arguments { operands, options } = self.0.sort(&invocation.args)?;
        let Some(call) =
            self.0.call(options.into_iter().map(|(own, given)| (own, scalar(given))))?
        else {
            return Ok(ColumnarValue::Scalar(invocation.return_type().try_into()?));
        };
        let is_constant = operands.iter().all(|operand| scalar(operand).is_some());
        let rows = if is_constant { 1 } else { invocation.number_rows };
        // The library needs one column, and takes no list as a constant. A null may stand for one.
        let is_plain =
            |own: &&ScalarValue| !(own.data_type().is_nested() || own.data_type().is_null());
        let mut constants = Vec::from_iter(operands.iter().map(|own| scalar(own).filter(is_plain)));
        if constants.iter().all(Option::is_some) {
            constants[0] = None;
        }
        let array = |(own, constant): (&&ColumnarValue, &Option<_>)| {
            own.to_array(if constant.is_some() { 1 } else { rows })
        };
        let arrays = operands.iter().zip(&constants).map(array).collect::<Result<Vec<_>>>()?;
        let engine = cpu_engine()?;
        let bound = Vec::from_iter(arrays.iter().map(|array| engine.bind(array)));
        let operands = Vec::from_iter((0..arrays.len()).map(|at| match constants[at] {
            Some(_) => Mixed::Constant(lit(Scalar::new(arrays[at].clone()))),
            None => Mixed::Column(&bound[at]),
        }));
        // Only the message, since the error's row is a place in this batch.
        let result: ArrayRef = (self.0.function.apply(operands, &call.options()))
            .map_err(|error| exec_datafusion_err!("{}: {}", self.name(), error.message()))?;
        let result = match is_constant {
            true => ColumnarValue::Scalar(ScalarValue::try_from_array(&result, 0)?),
            false => ColumnarValue::Array(result),
        };
        result.cast_to(invocation.return_type(), None)
    }
}

fn scalar(value: &ColumnarValue) -> Option<&ScalarValue> {
    if let ColumnarValue::Scalar(scalar) = value { Some(scalar) } else { None }
}

/// A valid value of this kind. Where an option can decide a type, its two variants differ in that.
fn stand_in(kind: ParameterKind, variant: usize) -> OptionValue {
    match kind {
        ParameterKind::Integer | ParameterKind::Count => (variant + 1).into(),
        ParameterKind::Group => 0.into(),
        ParameterKind::Boolean => (variant == 1).into(),
        ParameterKind::Character => "x".into(),
        ParameterKind::Choice(choices) => choices[variant % choices.len()].into(),
        ParameterKind::Regex => ["(?P<a>x)", "(?P<b>x)"][variant].into(),
        ParameterKind::Words | ParameterKind::Regexes | ParameterKind::Texts => ["x"].into(),
        ParameterKind::JsonPath => "$".into(),
        ParameterKind::JsonPaths => [["$"], ["$.a"]][variant].into(),
        ParameterKind::Tokenizer => {
            let model = r#"{"type": "BPE", "byte_level": true, "vocab": {"a": 0}, "merges": []}"#;
            let json = format!(r#"{{"version": "2.0", "model": {model}}}"#);
            Tokenizer::from_json(&json).expect("it is valid").into()
        }
        _ => ["%Y", "%Y%z"][variant].into(),
    }
}
