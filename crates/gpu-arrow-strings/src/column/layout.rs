//! Arrow's three string layouts behind one reader, and the other types that a column may have.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, LargeStringArray, StringArray, StringViewArray};
use arrow_buffer::Buffer;
use arrow_schema::{DataType, Field};

use super::dictionary::value_type;
use super::operands::Type;
use crate::error::{Result, wrong_type};

/// What rows cost, in bytes, wherever work is shared out by size.
pub(crate) fn weight(text_bytes: usize, rows: usize) -> usize {
    const ROW_WEIGHT: usize = 8;
    text_bytes + rows * ROW_WEIGHT
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    Utf8,
    LargeUtf8,
    Utf8View,
}

impl Layout {
    pub(crate) fn of(data_type: &DataType) -> Result<Self> {
        match data_type {
            DataType::Utf8 => Ok(Self::Utf8),
            DataType::LargeUtf8 => Ok(Self::LargeUtf8),
            DataType::Utf8View => Ok(Self::Utf8View),
            other => Err(wrong_type(format!(
                "expected Utf8, LargeUtf8, Utf8View or a dictionary of one of them, not {other}"
            ))),
        }
    }

    pub(crate) fn data_type(self) -> DataType {
        match self {
            Self::Utf8 => DataType::Utf8,
            Self::LargeUtf8 => DataType::LargeUtf8,
            Self::Utf8View => DataType::Utf8View,
        }
    }

    /// For a result that is made of these operands. A constant takes the columns' layout.
    pub(crate) fn joint(operands: &[Type]) -> Result<Self> {
        let layouts = operands.iter().map(|operand| Ok((operand.is_constant, operand.layout()?)));
        let rank =
            |(is_constant, layout): &(bool, Self)| (*is_constant, *layout != Self::LargeUtf8);
        let layouts = layouts.collect::<Result<Vec<_>>>()?;
        Ok(layouts.into_iter().min_by_key(rank).map_or(Self::Utf8, |(_, layout)| layout))
    }

    pub(crate) fn list_type(self) -> DataType {
        DataType::new_list(self.data_type(), true)
    }

    /// Of positions and counts.
    pub(crate) fn number_type(self) -> DataType {
        if self == Self::LargeUtf8 { DataType::Int64 } else { DataType::Int32 }
    }
}

/// Refuses a type that no function takes, and that the device cannot hold.
pub(crate) fn check_column_type(data_type: &DataType) -> Result<()> {
    fn is_plain(field: &Field) -> bool {
        check_extension(field).is_ok() && is_known(field.data_type())
    }
    fn is_known(data_type: &DataType) -> bool {
        use DataType::{Boolean, LargeUtf8, List, Struct, Timestamp, Utf8, Utf8View};
        match data_type {
            Boolean | Timestamp(..) | Utf8 | LargeUtf8 | Utf8View => true,
            List(item) => !matches!(item.data_type(), List(_)) && is_plain(item),
            Struct(fields) => fields.iter().all(|field| is_plain(field)),
            other => other.is_integer() || other.is_floating(),
        }
    }
    match is_known(data_type) {
        true => Ok(()),
        false => Err(wrong_type(format!(
            "expected strings, booleans, integers, floats, timestamps, or lists or structs of \
             them, not {data_type}"
        ))),
    }
}

/// The numbers in an extension type need not mean what plain ones do: a period's is an ordinal.
pub(crate) fn check_extension(field: &Field) -> Result<()> {
    match field.extension_type_name() {
        Some(name) if value_type(field.data_type()).is_primitive() => Err(wrong_type(format!(
            "functions do not know what the values of the extension type {name} mean: \
             cast the column first"
        ))),
        _ => Ok(()),
    }
}

/// The values of an array of numbers.
pub(crate) fn fixed_bytes(array: &dyn Array) -> Buffer {
    let (data, width) = (array.to_data(), array.data_type().primitive_width().unwrap_or(0));
    data.buffers()[0].slice_with_length(data.offset() * width, array.len() * width)
}

#[derive(Clone, Copy)]
pub(crate) enum Rows<'a> {
    Utf8(&'a StringArray),
    LargeUtf8(&'a LargeStringArray),
    Utf8View(&'a StringViewArray),
}

/// Evaluates `$body` with `$array` bound to the typed array, so that row loops are monomorphic.
macro_rules! with_rows {
    ($rows:expr, $array:ident => $body:expr) => {
        match $rows {
            $crate::column::layout::Rows::Utf8($array) => $body,
            $crate::column::layout::Rows::LargeUtf8($array) => $body,
            $crate::column::layout::Rows::Utf8View($array) => $body,
        }
    };
}
pub(crate) use with_rows;

impl<'a> Rows<'a> {
    pub(crate) fn of(array: &'a dyn Array) -> Result<Self> {
        Ok(match Layout::of(array.data_type())? {
            Layout::Utf8 => Self::Utf8(array.as_string()),
            Layout::LargeUtf8 => Self::LargeUtf8(array.as_string()),
            Layout::Utf8View => Self::Utf8View(array.as_string_view()),
        })
    }

    pub(crate) fn array(self) -> &'a dyn Array {
        with_rows!(self, array => array)
    }

    pub(crate) fn len(self) -> usize {
        self.array().len()
    }

    pub(crate) fn layout(self) -> Layout {
        match self {
            Self::Utf8(_) => Layout::Utf8,
            Self::LargeUtf8(_) => Layout::LargeUtf8,
            Self::Utf8View(_) => Layout::Utf8View,
        }
    }

    /// Of a row that is not null.
    #[inline]
    pub(crate) fn value(self, row: usize) -> &'a str {
        with_rows!(self, array => array.value(row))
    }

    #[inline]
    pub(crate) fn get(self, row: usize) -> Option<&'a str> {
        with_rows!(self, array => array.is_valid(row).then(|| array.value(row)))
    }

    pub(crate) fn bytes(self) -> usize {
        self.text_bytes(0..self.len())
    }

    /// The bytes of the longest row, or more: it counts what lies under a null.
    #[cfg(feature = "cuda")]
    pub(crate) fn longest(self) -> usize {
        let longest = match self {
            Self::Utf8(a) => a.offsets().lengths().max(),
            Self::LargeUtf8(a) => a.offsets().lengths().max(),
            Self::Utf8View(a) => a.views().iter().map(|view| *view as u32 as usize).max(),
        };
        longest.unwrap_or(0)
    }

    /// The text in these rows. Views under nulls may be garbage, so they count as empty.
    pub(crate) fn text_bytes(self, range: Range<usize>) -> usize {
        match self {
            Self::Utf8(a) => (a.offsets()[range.end] - a.offsets()[range.start]) as usize,
            Self::LargeUtf8(a) => (a.offsets()[range.end] - a.offsets()[range.start]) as usize,
            Self::Utf8View(a) => {
                let (views, length) =
                    (&a.views()[range.clone()], |view: &u128| *view as u32 as usize);
                let hidden = a.nulls().map_or(0, |nulls| {
                    let missing = !&nulls.inner().slice(range.start, range.len());
                    missing.set_indices().map(|row| length(&views[row])).sum()
                });
                views.iter().map(length).sum::<usize>() - hidden
            }
        }
    }
}
