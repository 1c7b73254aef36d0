//! Between Python's own values and Arrow's.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, BooleanArray, Float64Array, Int64Array, ListArray, NullArray, StructArray,
    UInt64Array, builder::LargeStringBuilder, downcast_integer_array, ffi::FFI_ArrowSchema,
    make_array,
};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, OffsetBuffer};
use arrow_data::ArrayData;
use arrow_schema::{DataType, Field};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDateTime, PyDict, PyFloat, PyInt, PyList, PyString};

use crate::input::unpacked;
use crate::meaning::check_readable;
use crate::work::{Result, type_error, value_error};

/// The module that knows Python's times.
const TIMES: &str = "gpu_arrow_strings._times";
/// Deeper than any function goes, and a bound for a list that holds itself.
const MAX_DEPTH: usize = 4;

type Value<'py> = Bound<'py, PyAny>;

/// The first value that is not `None` gives the type, and a float makes floats of integers.
pub fn to_array(values: &[Value], depth: usize) -> Result<ArrayRef> {
    let Some(first) = values.iter().find(|value| !value.is_none()) else {
        return Ok(Arc::new(NullArray::new(values.len())));
    };
    let misfit = |value: &Value| match value.get_type().is(first.get_type()) {
        true => type_error(format!("a column cannot hold {}", value.get_type())),
        false => {
            type_error(format!("a column cannot mix {} and {}", first.get_type(), value.get_type()))
        }
    };
    let is_number = |value: &Value| {
        !value.is_instance_of::<PyBool>()
            && (value.is_instance_of::<PyInt>() || value.is_instance_of::<PyFloat>())
    };
    let kinds: [&dyn Fn(&Value) -> bool; 6] = [
        &|value| value.is_instance_of::<PyString>(),
        &|value| value.is_instance_of::<PyBool>(),
        &is_number,
        &|value| value.is_instance_of::<PyDateTime>(),
        &|value| value.is_instance_of::<PyList>() && depth < MAX_DEPTH,
        &|value| value.is_instance_of::<PyDict>() && depth < MAX_DEPTH,
    ];
    let is_alike =
        kinds.into_iter().find(|is_of_kind| is_of_kind(first)).ok_or_else(|| misfit(first))?;
    if let Some(other) = values.iter().find(|value| !value.is_none() && !is_alike(value)) {
        return Err(misfit(other));
    }
    let present = || values.iter().map(|value| Some(value).filter(|value| !value.is_none()));
    let nulls = || Some(NullBuffer::from_iter(present().map(|value| value.is_some())));

    Ok(if first.is_instance_of::<PyString>() {
        let mut texts = LargeStringBuilder::with_capacity(values.len(), 0);
        for value in values {
            texts.append_option(value.extract::<Option<&str>>()?);
        }
        Arc::new(texts.finish())
    } else if first.is_instance_of::<PyBool>() {
        Arc::new(
            values
                .iter()
                .map(|value| value.extract::<Option<bool>>())
                .collect::<PyResult<BooleanArray>>()?,
        )
    } else if values.iter().any(|value| value.is_instance_of::<PyFloat>()) {
        let floats = present().map(|value| value.map(exact_float).transpose());
        Arc::new(floats.collect::<Result<Float64Array>>()?)
    } else if is_number(first) {
        match values.iter().map(|value| value.extract::<Option<i64>>()).collect() {
            Ok::<Int64Array, _>(signed) => Arc::new(signed),
            Err(_) => {
                let unsigned = values.iter().map(|value| value.extract::<Option<u64>>());
                let beyond =
                    |_| PyOverflowError::new_err("the integers fit neither Int64 nor UInt64");
                Arc::new(unsigned.collect::<PyResult<UInt64Array>>().map_err(beyond)?)
            }
        }
    } else if first.is_instance_of::<PyDateTime>() {
        let converted = first.py().import(TIMES)?.call_method1("to_ticks", (values,))?;
        let (ticks, format): (Vec<Option<i64>>, String) = converted.extract()?;
        let times = Int64Array::from(ticks).into_data().into_builder();
        make_array(times.data_type(type_of_format(&format)?).build()?)
    } else if let Ok(first) = first.cast::<PyDict>() {
        let names = first.call_method0("keys")?;
        for row in present().flatten() {
            if row.call_method0("keys")?.ne(&names)? {
                return Err(type_error("the dicts of a column must have the same keys"));
            }
        }
        let (mut fields, mut columns) = (Vec::new(), Vec::new());
        for name in first.keys() {
            let own = |row: &Value<'_>| {
                if row.is_none() {
                    Ok(row.clone().unbind())
                } else {
                    row.get_item(&name).map(Bound::unbind)
                }
            };
            let own = values.iter().map(|row| Ok(own(row)?.into_bound(name.py())));
            let column = to_array(&own.collect::<PyResult<Vec<_>>>()?, depth + 1)?;
            fields.push(Field::new(name.extract::<String>()?, column.data_type().clone(), true));
            columns.push(column);
        }
        Arc::new(StructArray::try_new_with_length(fields.into(), columns, nulls(), values.len())?)
    } else {
        let (mut items, mut lengths) = (Vec::new(), Vec::new());
        for row in values {
            let before = items.len();
            items.extend(row.cast::<PyList>().into_iter().flatten());
            lengths.push(items.len() - before);
        }
        i32::try_from(items.len()).map_err(|_| value_error("the lists hold too many items"))?;
        let items = to_array(&items, depth + 1)?;
        let field = Field::new_list_field(items.data_type().clone(), true);
        Arc::new(ListArray::try_new(
            field.into(),
            OffsetBuffer::from_lengths(lengths),
            items,
            nulls(),
        )?)
    })
}

fn exact_float(number: &Value) -> Result<f64> {
    let float: f64 = number.extract()?;
    match number.is_instance_of::<PyInt>() && number.ne(float)? {
        true => {
            Err(type_error(format!("the integer {number} would be rounded in a column of floats")))
        }
        false => Ok(float),
    }
}

fn type_of_format(format: &str) -> Result<DataType> {
    Ok(DataType::try_from(&FFI_ArrowSchema::try_new(format, Vec::new(), None)?)?)
}

/// `missing` has a byte for each row, or is empty if no row is null.
pub fn from_bytes(format: &str, values: &[u8], missing: &[u8]) -> Result<ArrayRef> {
    let bits = |bytes: &[u8]| BooleanBuffer::collect_bool(bytes.len(), |row| bytes[row] != 0);
    let nulls = missing.iter().any(|byte| *byte != 0).then(|| NullBuffer::new(!&bits(missing)));
    let data_type = type_of_format(format)?;
    let (rows, buffer) = match data_type.primitive_width() {
        Some(width) => (values.len() / width, Buffer::from(values)),
        None => (values.len(), bits(values).into_inner()),
    };
    Ok(make_array(ArrayData::builder(data_type).len(rows).add_buffer(buffer).nulls(nulls).build()?))
}

pub fn to_values<'py>(py: Python<'py>, array: &ArrayRef) -> Result<Vec<Value<'py>>> {
    fn all<'py, T: IntoPyObject<'py>>(
        py: Python<'py>,
        values: impl IntoIterator<Item = T>,
    ) -> Result<Vec<Value<'py>>> {
        Ok(values.into_iter().map(|value| value.into_bound_py_any(py)).collect::<PyResult<_>>()?)
    }
    let rows = || (0..array.len()).map(|row| array.is_valid(row).then_some(row));
    let plain = array.as_ref();
    downcast_integer_array! {
        plain => all(py, plain),
        DataType::Null => all(py, rows().map(|_| py.None())),
        DataType::Boolean => all(py, array.as_boolean()),
        DataType::Float32 => all(py, array.as_primitive::<Float32Type>()),
        DataType::Float64 => all(py, array.as_primitive::<Float64Type>()),
        DataType::Utf8 => all(py, array.as_string::<i32>()),
        DataType::LargeUtf8 => all(py, array.as_string::<i64>()),
        DataType::Utf8View => all(py, array.as_string_view()),
        DataType::Dictionary(..) => to_values(py, &unpacked(array)?),
        DataType::Timestamp(..) => {
            let (data, schema) = (array.to_data(), FFI_ArrowSchema::try_from(array.data_type())?);
            let ticks = Vec::from_iter(rows().map(|row| row.map(|row| data.buffer::<i64>(0)[row])));
            Ok(py.import(TIMES)?.call_method1("from_ticks", (ticks, schema.format()))?.extract()?)
        }
        DataType::List(_) => {
            let lists = array.as_list::<i32>().iter();
            let lists = lists.map(|items| items.map(|items| to_values(py, &items)).transpose());
            all(py, lists.collect::<Result<Vec<_>>>()?)
        }
        DataType::Struct(fields) => {
            let mut names = HashSet::new();
            let dicts = Vec::from_iter(rows().map(|row| row.map(|_| PyDict::new(py))));
            for (field, column) in fields.iter().zip(array.as_struct().columns()) {
                check_readable(field)?;
                if !names.insert(field.name()) {
                    return Err(value_error(format!("a dict cannot hold two fields named {:?}", field.name())));
                }
                let name = PyString::new(py, field.name());
                for (dict, value) in dicts.iter().zip(to_values(py, column)?) {
                    dict.iter().try_for_each(|dict| dict.set_item(&name, &value))?;
                }
            }
            all(py, dicts)
        }
        other => Err(type_error(format!("{other} has no Python value here; read it with pyarrow"))),
    }
}
