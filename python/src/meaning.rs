//! What a column's field says of its values, beyond their type: that they are ordered categories, or
//! stand for something else, as the integers of a pandas Period do.

use arrow_schema::{DataType, Field};

use crate::check::is_text;
use crate::work::{Result, type_error};

/// The functions that ask which of two values comes first.
const ORDERING: [&str; 4] = ["lt", "lt_eq", "gt", "gt_eq"];
/// The functions whose results are values of their operands.
const CHOOSING: [&str; 2] = ["fill_null", "if_else"];

/// Refuses an extension type whose storage is not text. The fields of a struct are checked when one
/// is taken out.
pub fn check_readable(field: &Field) -> Result<()> {
    match (field.extension_type_name(), field.data_type()) {
        (Some(name), storage) if !is_text(storage) => Err(unreadable(name)),
        (_, DataType::List(item) | DataType::LargeList(item)) => check_readable(item),
        _ => Ok(()),
    }
}

pub fn unreadable(extension: &str) -> crate::work::Error {
    type_error(format!(
        "no function takes the extension type {extension}: convert the column to text, numbers or \
         timestamps first"
    ))
}

pub fn is_ordered(field: &Field) -> bool {
    field.dict_is_ordered() == Some(true)
}

/// Refuses a function that would put ordered categories in the order of their text. Otherwise tells
/// whether its result still holds such categories.
pub fn keeps_order(function: &str, has_ordered_operand: bool) -> Result<bool> {
    if has_ordered_operand && ORDERING.contains(&function) {
        return Err(type_error(format!(
            "{function} does not know the order of ordered categories: name the wanted ones in \
             is_in, or cast the column to text to compare its bytes"
        )));
    }
    Ok(has_ordered_operand && CHOOSING.contains(&function))
}

/// The field of this name in structs, or in lists of them.
pub fn inner_field<'a>(structs: &'a DataType, name: &str) -> Option<&'a Field> {
    match structs {
        DataType::Struct(fields) => fields.find(name).map(|(_, field)| field.as_ref()),
        DataType::List(item) | DataType::LargeList(item) => inner_field(item.data_type(), name),
        _ => None,
    }
}
