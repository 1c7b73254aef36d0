//! Nulls that have no type, such as SQL's `NULL`, Python's `None` and the items of empty lists.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, ListArray, StructArray, new_null_array};
use arrow_schema::{DataType, Field, FieldRef};

use super::dictionary::value_type;
use super::operands::item_type;
use crate::error::Result;

/// Whether it is `Null`, or holds that.
pub(crate) fn has_untyped(data_type: &DataType) -> bool {
    match value_type(data_type) {
        DataType::List(item) => has_untyped(item.data_type()),
        DataType::Struct(fields) => fields.iter().any(|field| has_untyped(field.data_type())),
        other => other.is_null(),
    }
}

/// The type with `wanted` in place of `Null`. The fields of a struct become text.
pub(crate) fn filled_in(data_type: &DataType, wanted: &DataType) -> DataType {
    let field = |field: &FieldRef, wanted: &DataType| -> Field {
        let data_type = filled_in(field.data_type(), wanted);
        field.as_ref().clone().with_data_type(data_type).with_nullable(true)
    };
    match data_type {
        typed if !has_untyped(typed) => typed.clone(),
        DataType::List(item) => DataType::List(field(item, item_type(wanted)).into()),
        DataType::Struct(fields) => {
            DataType::Struct(fields.iter().map(|own| field(own, &DataType::Utf8)).collect())
        }
        _ => wanted.clone(),
    }
}

/// The same rows in a type that [`filled_in`] gave for theirs.
pub(crate) fn typed(array: &dyn Array, data_type: &DataType) -> Result<ArrayRef> {
    let nulls = array.nulls().cloned();
    Ok(match (array.data_type(), data_type) {
        (own, _) if !has_untyped(own) => array.slice(0, array.len()),
        (DataType::List(_), DataType::List(item)) => {
            let lists = array.as_list::<i32>();
            let items = typed(lists.values(), item.data_type())?;
            Arc::new(ListArray::try_new(item.clone(), lists.offsets().clone(), items, nulls)?)
        }
        (DataType::Struct(_), DataType::Struct(fields)) => {
            let pairs = array.as_struct().columns().iter().zip(fields);
            let columns = pairs.map(|(column, field)| typed(column, field.data_type()));
            Arc::new(StructArray::try_new(fields.clone(), columns.collect::<Result<_>>()?, nulls)?)
        }
        (DataType::Dictionary(_, values), _) if !values.is_null() => {
            let rows = super::dictionary::unpack(array)?.expect("it is a dictionary");
            typed(&rows, data_type)?
        }
        _ => new_null_array(data_type, array.len()),
    })
}

/// Where nothing asks for another type, nulls are text.
pub(crate) fn typed_as_text(array: &dyn Array) -> Result<ArrayRef> {
    typed(array, &filled_in(value_type(array.data_type()), &DataType::Utf8))
}
