//! One call of a job, translated from the peer's dialect.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Float64Array, Int64Array, StringArray, UInt32Array,
    make_array,
};
use arrow::buffer::NullBuffer;
use arrow::compute::take;
use gpu_arrow_strings::catalogue::{FunctionKind, ParameterKind};
use gpu_arrow_strings::interop::Mixed;
use gpu_arrow_strings::{DeviceArray, Function, all, any, true_count};
use test_kit::{Call, Operand, Options, mixed, option_value};

use crate::dialect;
use crate::job::{self, Fields, Source, Step};

/// A call and its operands, all prepared outside any timing.
pub(crate) struct JobCall {
    pub call: Call,
    /// A column is an index into the job's. The first is always column 0.
    pub operands: Vec<Operand<usize>>,
    /// The same, with the constants as the library takes them.
    arguments: Vec<Mixed<usize>>,
    /// If the job asks for a column a group in place of a list, how many groups there are.
    spread_groups: Option<usize>,
    /// Whether it is a reduction with no options.
    is_plain_reduction: bool,
}

/// What a call gives for uploaded columns.
pub(crate) enum Answer {
    /// A value for each row, left on the device.
    Column(DeviceArray<ArrayRef>),
    Verdict(Option<bool>),
    Count(usize),
}

impl JobCall {
    /// Adds the columns that the call reads to `sources`, whose first is the job's own.
    pub fn new(step: &Step, sources: &mut Vec<Source>) -> Result<Self> {
        let spreads_groups = step.function == "regexp_extract" && !step.rest.contains_key("group");
        let function = Function::named(match step.function.as_str() {
            "length" => "char_length",
            _ if spreads_groups => "regexp_captures",
            name => name,
        })?;
        let (fields, mut options) = (translated(function, step)?, Options::default());
        let has_more_operands = 1 + step.operands.len() > *function.operands().start();
        for option in function.option_parameters() {
            let (name, is_column) = (option.name(), option.may_be_column() && has_more_operands);
            let Some(json) = fields.get(name).filter(|_| !is_column) else { continue };
            let kinds = "text, an integer, true, false or a list of texts";
            let value = option_value(json);
            let value = value.with_context(|| format!("the option {name} is {json}: use {kinds}"));
            options = options.with(name, value?);
        }
        let is_reduction = function.kind() == FunctionKind::Reduction;
        ensure!(!is_reduction || step.operands.is_empty(), "{} takes one column", function.name());
        let has_options = function.options().iter().any(|name| fields.contains_key(*name));

        let call = Call::new(function, options).compiled()?;
        let spread_groups = call.regex().filter(|_| spreads_groups).map(|it| it.captures_len() - 1);
        ensure!(spread_groups != Some(0), "regexp_extract needs a group");
        let others = step.operands.iter().map(|given| operand(given, sources));
        let operands = Vec::from_iter([Operand::Column(0)].into_iter().chain(others));
        let arguments = with_columns(&mixed(&operands), |index| **index);
        let is_plain_reduction = is_reduction && !has_options;
        Ok(Self { call, operands, arguments, spread_groups, is_plain_reduction })
    }

    /// The operands for the library, out of the job's columns.
    pub fn arguments<'a, C>(&self, columns: &'a [C]) -> Vec<Mixed<&'a C>> {
        with_columns(&self.arguments, |index| &columns[*index])
    }

    /// The operands for the reference.
    pub fn arrays(&self, columns: &[ArrayRef]) -> Vec<Operand> {
        self.operands.iter().map(|own| own.map(|index| columns[*index].clone())).collect()
    }

    /// Leaves the result where the function puts it.
    pub fn on_uploaded(&self, columns: &[DeviceArray<ArrayRef>]) -> Result<Answer> {
        // By name, a reduction would also upload its answer as a column of one row.
        Ok(match self.call.name() {
            "any" if self.is_plain_reduction => Answer::Verdict(any(&columns[0])?),
            "all" if self.is_plain_reduction => Answer::Verdict(all(&columns[0])?),
            "true_count" => Answer::Count(true_count(&columns[0])?),
            _ => Answer::Column(self.call.run(self.arguments(columns))?),
        })
    }

    /// Shapes a result as the peer does: one column, or for groups a column each.
    pub fn peer_columns(&self, result: &ArrayRef) -> Result<Vec<ArrayRef>> {
        if let Some(groups) = result.as_struct_opt() {
            let with_nulls = |group: &ArrayRef| {
                let nulls = NullBuffer::union(groups.nulls(), group.nulls());
                Ok(make_array(group.to_data().into_builder().nulls(nulls).build()?))
            };
            return groups.columns().iter().map(with_nulls).collect();
        }
        let Some(groups) = self.spread_groups else { return Ok(vec![result.clone()]) };
        let lists = result.as_list::<i32>();
        let column = |group| {
            let items = lists.offsets()[..lists.len()].iter().map(|first| *first as u32 + group);
            let items = UInt32Array::new(items.collect(), lists.logical_nulls());
            Ok(take(lists.values(), &items, None)?)
        };
        (0..groups as u32).map(column).collect()
    }
}

/// The step's fields in our dialect. Those that the catalogue lists for the function are options.
fn translated(function: &Function, step: &Step) -> Result<Fields> {
    let (mut pattern, mut replacement) = (step.pattern.clone(), step.replacement.clone());
    let (mut flags, mut ascii) = (String::new(), false);
    let mut kinds = function.option_parameters().iter().map(|option| option.kind());
    match function.name() {
        "like" | "ilike" => pattern = dialect::like(&pattern, &step.escape)?,
        "split" | "split_part" if pattern.is_empty() => {
            bail!("an empty separator means white space to libcudf: use regexp_split")
        }
        _ if kinds.any(|kind| matches!(kind, ParameterKind::Regex | ParameterKind::Regexes)) => {
            (flags, ascii) = dialect::flags(&step.flags)?;
            replacement = dialect::replacement(&replacement, step.backrefs);
        }
        _ => {}
    }
    let translated = [
        ("pattern".to_owned(), pattern.into()),
        ("replacement".to_owned(), replacement.into()),
        ("flags".to_owned(), flags.into()),
        ("dollar_before_final_newline".to_owned(), true.into()),
        ("ascii".to_owned(), ascii.into()),
    ];
    Ok(translated.into_iter().chain(step.rest.clone()).collect())
}

fn operand(given: &job::Operand, sources: &mut Vec<Source>) -> Operand<usize> {
    Operand::Constant(match given {
        job::Operand::Text(text) => Arc::new(StringArray::from(vec![text.as_str()])),
        job::Operand::Integer(number) => Arc::new(Int64Array::from(vec![*number])),
        job::Operand::Float(number) => Arc::new(Float64Array::from(vec![*number])),
        job::Operand::Boolean(flag) => Arc::new(BooleanArray::from(vec![*flag])),
        job::Operand::Column { file, column } => {
            let file = file.as_ref().unwrap_or(&sources[0].file).clone();
            let source = Source { file, column: column.clone().unwrap_or_default() };
            let index = sources.iter().position(|known| *known == source);
            return Operand::Column(index.unwrap_or_else(|| {
                sources.push(source);
                sources.len() - 1
            }));
        }
    })
}

fn with_columns<C, D>(operands: &[Mixed<C>], column: impl Fn(&C) -> D) -> Vec<Mixed<D>> {
    let convert = |operand: &Mixed<C>| match operand {
        Mixed::Column(own) => Mixed::Column(column(own)),
        Mixed::Constant(constant) => Mixed::Constant(constant.clone()),
    };
    operands.iter().map(convert).collect()
}

impl Answer {
    /// Copies the result to host memory.
    pub fn download(&self) -> Result<ArrayRef> {
        Ok(match self {
            Self::Column(column) => column.download()?,
            Self::Verdict(verdict) => Arc::new(BooleanArray::from(vec![*verdict])),
            Self::Count(count) => Arc::new(Int64Array::from(vec![*count as i64])),
        })
    }
}
