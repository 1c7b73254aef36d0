//! What a column's field says of its values, beyond their type: that they are ordered categories, or
//! stand for something else, as the integers of a pandas Period do.

use arrow_schema::{DataType, Field};

use crate::check::is_text;
use crate::work::{Result, type_error};

/// Refuses an extension type whose storage is not text. The library checks the field of a struct
/// when that is taken out.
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
