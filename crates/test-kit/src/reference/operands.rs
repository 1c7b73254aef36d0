//! Comparisons, arithmetic, logic and choices: arrow's kernels, after casts to one type.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Datum, Decimal128Array, Int64Array, UInt32Array,
    new_null_array,
};
use arrow::compute::kernels::concat_elements::concat_elements_utf8_many;
use arrow::compute::kernels::zip::zip;
use arrow::compute::kernels::{cmp, numeric};
use arrow::compute::{self, cast, is_not_null, take, try_binary};
use arrow::datatypes::{DataType, Decimal128Type, Float64Type, Int64Type};
use arrow::error::{ArrowError, Result};

use super::Entry;
use super::given::{Given, erased, unfit};
use super::shapes::text_layout;
use crate::Sort::{self, Flag, Integer, Number, Struct, Text, Time};
use crate::{Operand, Value, read};

/// It holds every Int64 and every UInt64.
const WIDE: DataType = DataType::Decimal128(38, 0);
const ORDERED: &[&[Sort]] = &[&[Text, Text], &[Number, Number], &[Time, Time]];

pub(super) fn entries() -> Vec<Entry> {
    vec![
        Entry::new("eq", |c| compare(c, cmp::eq)).taking(ORDERED),
        Entry::new("neq", |c| compare(c, cmp::neq)).taking(ORDERED),
        Entry::new("lt", |c| compare(c, cmp::lt)).taking(ORDERED),
        Entry::new("lt_eq", |c| compare(c, cmp::lt_eq)).taking(ORDERED),
        Entry::new("gt", |c| compare(c, cmp::gt)).taking(ORDERED),
        Entry::new("gt_eq", |c| compare(c, cmp::gt_eq)).taking(ORDERED),
        Entry::new("add", |c| calculate(c, numeric::add)),
        Entry::new("sub", |c| calculate(c, numeric::sub)),
        Entry::new("mul", |c| calculate(c, numeric::mul)),
        Entry::new("div", |c| {
            let both = cast_all(&adapted(c.operands)?, &DataType::Float64)?;
            numeric::div(&both[0], &both[1])
        }),
        Entry::new("modulo", modulo).taking(&[&[Integer, Integer]]),
        Entry::new("and_kleene", |c| erased(compute::and_kleene(&mask(c, 0)?, &mask(c, 1)?))),
        Entry::new("or_kleene", |c| erased(compute::or_kleene(&mask(c, 0)?, &mask(c, 1)?))),
        Entry::new("not", |c| erased(compute::not(&mask(c, 0)?))),
        Entry::new("is_null", |c| erased(compute::is_null(c.first()))).taking(&[
            &[Number],
            &[Text],
            &[Flag],
            &[Time],
            &[Struct],
        ]),
        Entry::new("fill_null", |c| {
            choose(&[is_not_null(&spread(&c.operands[0], c.count())?)?], c.operands)
        })
        .taking(&[&[Number, Number], &[Text, Text], &[Flag, Flag], &[Time, Time]]),
        Entry::new("if_else", case_when).taking(&[
            &[Flag, Number, Number],
            &[Flag, Text, Text],
            &[Flag, Flag, Flag],
            &[Flag, Time, Time],
        ]),
        Entry::new("case_when", case_when).taking(&[
            &[Flag, Number, Flag, Number, Number],
            &[Flag, Text, Flag, Text],
            &[Flag, Flag, Flag],
            &[Flag, Time],
        ]),
        Entry::new("concat", |c| {
            let parts = cast_all(c.operands, &DataType::Utf8)?;
            let parts =
                parts.iter().map(|own| spread(own, c.count())).collect::<Result<Vec<_>>>()?;
            let parts = Vec::from_iter(parts.iter().map(|part| part.as_string::<i32>()));
            erased(concat_elements_utf8_many(&parts))
        })
        .taking(&[&[Text, Text], &[Text, Text, Text]]),
        Entry::new("any", |c| decide(c, true)).taking(&[&[Number], &[Flag]]),
        Entry::new("all", |c| decide(c, false)).taking(&[&[Number], &[Flag]]),
        Entry::new("true_count", |c| {
            Ok(Arc::new(Int64Array::from(vec![mask(c, 0)?.true_count() as i64])))
        }),
    ]
}

pub(super) fn cast_all(operands: &[Operand], to: &DataType) -> Result<Vec<Operand>> {
    operands.iter().map(|operand| Ok(operand.holding(cast(operand.array(), to)?))).collect()
}

/// The column, or the constant in so many rows.
pub(super) fn spread(operand: &Operand, rows: usize) -> Result<ArrayRef> {
    match operand {
        Operand::Column(column) => Ok(column.clone()),
        Operand::Constant(value) => take(value, &UInt32Array::from_value(0, rows), None),
    }
}

fn mask(c: &Given, operand: usize) -> Result<BooleanArray> {
    let column = spread(&c.operands[operand], c.count())?;
    column.as_boolean_opt().cloned().ok_or_else(|| unfit(&column))
}

/// A constant takes the type of a `Float32` column or of a `UInt64` beside it, if it fits.
fn adapted(operands: &[Operand]) -> Result<Vec<Operand>> {
    let columns = operands.iter().filter_map(Operand::column).map(Array::data_type);
    let unsigned = operands.iter().map(Operand::data_type).filter(|own| **own == DataType::UInt64);
    let wanted = columns.chain(unsigned).find(|own| own.is_numeric());
    let class = |array: &ArrayRef| {
        let size = Some(read(array).remove(0)).filter(|own| *own != Value::Null)?.as_f64().abs();
        Some((size == 0.0, size.is_finite()))
    };
    let adapt = |operand: &Operand| match (operand, wanted) {
        (Operand::Constant(own), Some(wanted @ (DataType::Float32 | DataType::UInt64))) => {
            let new = cast(own, wanted)?;
            let may_change = wanted.is_floating() || own.data_type().is_integer();
            let fits = may_change && class(own) == class(&new);
            Ok(Operand::Constant(if fits { new } else { own.clone() }))
        }
        _ => Ok(operand.clone()),
    };
    operands.iter().map(adapt).collect()
}

/// A type that holds all these numbers.
fn widest_type(numbers: &[Operand]) -> DataType {
    let types = || numbers.iter().map(Operand::data_type);
    match () {
        () if types().any(DataType::is_floating) => DataType::Float64,
        () if types().any(|own| *own == DataType::UInt64) => WIDE,
        () => DataType::Int64,
    }
}

/// The values in one type, which is their own if they share it.
fn in_common_type(values: &[Operand]) -> Result<Vec<Operand>> {
    let values = adapted(values)?;
    let common = match values[0].data_type() {
        first if first.is_string() => text_layout(&values),
        first if !first.is_numeric() || values.iter().all(|own| own.data_type() == first) => {
            first.clone()
        }
        _ => widest_type(&values),
    };
    cast_all(&values, &common)
}

/// Integers that were worked out in [`WIDE`] must fit in Int64.
fn narrowed(result: ArrayRef) -> Result<ArrayRef> {
    let Some(wide) = result.as_primitive_opt::<Decimal128Type>() else { return Ok(result) };
    let overflow = |number: i128| ArrowError::ArithmeticOverflow(number.to_string());
    erased(wide.try_unary::<_, Int64Type, _>(|own| own.try_into().map_err(|_| overflow(own))))
}

fn compare(
    c: &Given,
    kernel: fn(&dyn Datum, &dyn Datum) -> Result<BooleanArray>,
) -> Result<ArrayRef> {
    let mut both = in_common_type(c.operands)?;
    if both[0].data_type().is_floating() {
        // Arrow orders floats by their bits, so they are given one NaN and one zero.
        let plainly = |float: f64| if float.is_nan() { f64::NAN } else { float + 0.0 };
        both = cast_all(&both, &DataType::Float64)?;
        for side in &mut both {
            let floats = side.array().as_primitive::<Float64Type>();
            *side = side.holding(Arc::new(floats.unary::<_, Float64Type>(plainly)));
        }
    }
    erased(kernel(&both[0], &both[1]))
}

fn calculate(
    c: &Given,
    kernel: fn(&dyn Datum, &dyn Datum) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    let both = adapted(c.operands)?;
    let both = cast_all(&both, &widest_type(&both))?;
    narrowed(kernel(&both[0], &both[1])?)
}

/// Python's `%`, whose result has the divisor's sign.
fn modulo(c: &Given) -> Result<ArrayRef> {
    let both = adapted(c.operands)?;
    let wide = |side: usize| spread(&both[side], c.count()).and_then(|own| cast(&own, &WIDE));
    let remainder = |left: i128, right: i128| {
        let rest = left.checked_rem_euclid(right).ok_or(ArrowError::DivideByZero)?;
        Ok(if right < 0 && rest > 0 { rest + right } else { rest })
    };
    let result: Decimal128Array = try_binary(
        wide(0)?.as_primitive::<Decimal128Type>(),
        wide(1)?.as_primitive::<Decimal128Type>(),
        remainder,
    )?;
    let result: ArrayRef = Arc::new(result.with_data_type(WIDE));
    let has_64_bits = both.iter().any(|side| *side.data_type() == DataType::UInt64);
    match has_64_bits && both[1].data_type().is_unsigned_integer() {
        true => cast(&result, &DataType::UInt64),
        false => narrowed(result),
    }
}

/// The operands are a condition and a value in turn, and perhaps a last value.
fn case_when(c: &Given) -> Result<ArrayRef> {
    let conditions = (0..c.operands.len() / 2).map(|pair| mask(c, 2 * pair));
    let values = c.operands.chunks(2).map(|pair| pair[pair.len() - 1].clone());
    choose(&conditions.collect::<Result<Vec<_>>>()?, &Vec::from_iter(values))
}

/// The value of the first true condition; else the value that has none, or null.
fn choose(conditions: &[BooleanArray], values: &[Operand]) -> Result<ArrayRef> {
    let values = in_common_type(values)?;
    let null = || Operand::Constant(new_null_array(values[0].data_type(), 1));
    let mut chosen = values.get(conditions.len()).cloned().unwrap_or_else(null);
    for (condition, value) in conditions.iter().zip(&values).rev() {
        chosen = Operand::Column(zip(condition, value, &chosen)?);
    }
    narrowed(chosen.array().clone())
}

/// `any`, which a true value decides, or `all`, by the rules of Arrow C++.
fn decide(c: &Given, decisive: bool) -> Result<ArrayRef> {
    let values = c.first();
    let truths = match values.data_type() {
        DataType::Boolean => values.as_boolean().clone(),
        // Arrow's comparison would tell -0.0 from 0.0, but is the quicker for integers.
        float if float.is_floating() => cast(values, &DataType::Boolean)?.as_boolean().clone(),
        other => cmp::neq(values, &Operand::Constant(cast(&Int64Array::from(vec![0]), other)?))?,
    };
    let reduce = if decisive { compute::bool_or } else { compute::bool_and };
    let is_decided = reduce(&truths) == Some(decisive);
    let skips_nulls = c.get("skip_nulls").is_none() || c.is_set("skip_nulls");
    let is_known = values.len() - values.null_count() >= c.integer("min_count") as usize
        && (is_decided || skips_nulls || values.null_count() == 0);
    Ok(Arc::new(BooleanArray::from(vec![is_known.then_some(is_decided == decisive)])))
}
