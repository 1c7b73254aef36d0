//! What a reference is given, and the loops that make a column of its answers for single rows.

use std::ops::Deref;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, ArrowPrimitiveType, AsArray, BooleanArray, LargeStringArray, ListBuilder,
    PrimitiveArray, StringArray, StringBuilder, StringViewArray,
};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{DataType, Int32Type, Int64Type};
use arrow::error::{ArrowError, Result};

use super::shapes;
use crate::{Operand, Options};

/// The operands of a call, and through `Deref` its options.
pub(super) struct Given<'a> {
    pub operands: &'a [Operand],
    options: &'a Options,
}

impl Deref for Given<'_> {
    type Target = Options;

    fn deref(&self) -> &Options {
        self.options
    }
}

impl<'a> Given<'a> {
    pub fn new(operands: &'a [Operand], options: &'a Options) -> Self {
        Self { operands, options }
    }

    pub fn first(&self) -> &'a ArrayRef {
        self.operands[0].array()
    }

    /// The number of rows.
    pub fn count(&self) -> usize {
        shapes::row_count(self.operands)
    }

    /// The first operand's rows.
    pub fn rows(&self) -> Result<Strings<'a>> {
        Strings::of(self.first())
    }

    pub fn to_texts<T: AsRef<str>>(
        &self,
        mut answer: impl FnMut(&'a str) -> Option<T>,
    ) -> Result<ArrayRef> {
        let (rows, mut texts) = (self.rows()?, self.text_builder());
        rows.iter().for_each(|row| texts.append_option(row.and_then(&mut answer)));
        Ok(Arc::new(texts.finish()))
    }

    pub fn to_mask(&self, answer: impl Fn(&str) -> bool) -> Result<ArrayRef> {
        let rows = self.rows()?;
        let bits = BooleanBuffer::collect_bool(rows.len(), |at| rows.get(at).is_some_and(&answer));
        Ok(Arc::new(BooleanArray::new(bits, self.first().nulls().cloned())))
    }

    pub fn to_numbers<T: ArrowPrimitiveType>(
        &self,
        mut answer: impl FnMut(&'a str) -> Option<T::Native>,
    ) -> Result<PrimitiveArray<T>> {
        Ok(self.rows()?.iter().map(|row| answer(row?)).collect())
    }

    pub fn to_counts(&self, answer: impl Fn(&str) -> usize) -> Result<ArrayRef> {
        Ok(self.sizes(self.rows()?.iter().map(|row| Some(answer(row?) as i64))))
    }

    /// Lengths, counts and positions are as wide as the first operand's offsets.
    pub fn sizes(&self, sizes: impl Iterator<Item = Option<i64>>) -> ArrayRef {
        match self.first().data_type() {
            DataType::LargeUtf8 => Arc::new(PrimitiveArray::<Int64Type>::from_iter(sizes)),
            _ => Arc::new(PrimitiveArray::<Int32Type>::from_iter(
                sizes.map(|size| Some(size? as i32)),
            )),
        }
    }

    /// `append` adds a row's items, and says whether its list is valid.
    pub fn to_lists(
        &self,
        mut append: impl FnMut(&'a str, &mut StringBuilder) -> bool,
    ) -> Result<ArrayRef> {
        let mut lists = ListBuilder::new(self.text_builder());
        for row in self.rows()?.iter() {
            let is_valid = row.is_some_and(|row| append(row, lists.values()));
            lists.append(is_valid);
        }
        Ok(Arc::new(lists.finish()))
    }

    /// With room for as much text as the first operand has, if its offsets say.
    fn text_builder(&self) -> StringBuilder {
        let rows = self.first().as_string_opt::<i32>();
        let bytes = rows.map_or(0, |rows| rows.offsets()[rows.len()] - rows.offsets()[0]);
        StringBuilder::with_capacity(self.count(), bytes as usize)
    }
}

/// A column of strings in any plain layout.
#[derive(Clone, Copy)]
pub(super) enum Strings<'a> {
    Small(&'a StringArray),
    Large(&'a LargeStringArray),
    Views(&'a StringViewArray),
}

impl<'a> Strings<'a> {
    pub fn of(array: &'a ArrayRef) -> Result<Self> {
        match array.data_type() {
            DataType::Utf8 => Ok(Self::Small(array.as_string())),
            DataType::LargeUtf8 => Ok(Self::Large(array.as_string())),
            DataType::Utf8View => Ok(Self::Views(array.as_string_view())),
            _ => Err(unfit(array)),
        }
    }

    fn len(self) -> usize {
        match self {
            Self::Small(rows) => rows.len(),
            Self::Large(rows) => rows.len(),
            Self::Views(rows) => rows.len(),
        }
    }

    #[inline]
    pub fn get(self, row: usize) -> Option<&'a str> {
        match self {
            Self::Small(rows) => rows.is_valid(row).then(|| rows.value(row)),
            Self::Large(rows) => rows.is_valid(row).then(|| rows.value(row)),
            Self::Views(rows) => rows.is_valid(row).then(|| rows.value(row)),
        }
    }

    pub fn iter(self) -> impl Iterator<Item = Option<&'a str>> {
        (0..self.len()).map(move |row| self.get(row))
    }
}

pub(super) fn unfit(array: &dyn Array) -> ArrowError {
    ArrowError::InvalidArgumentError(format!("the reference takes no {}", array.data_type()))
}

pub(super) fn erased(array: Result<impl Array + 'static>) -> Result<ArrayRef> {
    Ok(Arc::new(array?))
}

/// The position that `index` names among `len` things, counting from the end if it is negative.
pub(super) fn position(index: i64, len: usize) -> Option<usize> {
    let from_start = if index < 0 { index + len as i64 } else { index };
    usize::try_from(from_start).ok().filter(|position| *position < len)
}
