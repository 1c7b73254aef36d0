//! The operands of one call, on either back end.

use arrow_array::{Array, ArrayRef};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;
use smallvec::SmallVec;

use super::layout::{Layout, Rows};
use crate::error::Result;

/// The operands or values of a plain call, which need no allocation: a small call takes microseconds.
pub(crate) type Few<T> = SmallVec<[T; 3]>;

/// What is known of an operand before any work.
#[derive(Clone, Copy)]
pub(crate) struct Type<'a> {
    pub data_type: &'a DataType,
    /// It has one row, which stands for all.
    pub is_constant: bool,
}

impl Type<'_> {
    pub(crate) fn layout(&self) -> Result<Layout> {
        Layout::of(self.data_type)
    }
}

#[derive(Clone)]
pub(crate) struct Argument<'a, V> {
    pub value: V,
    pub data_type: &'a DataType,
    pub is_constant: bool,
}

impl<V> Argument<'_, V> {
    /// Where its value for this row lies.
    pub(crate) fn index(&self, row: usize) -> usize {
        if self.is_constant { 0 } else { row }
    }
}

pub(crate) struct Call<'a, V> {
    pub rows: usize,
    pub operands: Few<Argument<'a, V>>,
    pub result_type: &'a DataType,
    /// The CPU gives up with [`too_much_text`](crate::error::too_much_text) past this many bytes
    /// of result, and is then called on fewer rows.
    pub budget: usize,
}

pub(crate) type OnCpu<'a> = Call<'a, ArrayRef>;

impl<'a, V> Call<'a, V> {
    pub(crate) fn first(&self) -> &V {
        &self.operands[0].value
    }

    /// An operand of the result's type.
    pub(crate) fn like_result(&self, value: V, is_constant: bool) -> Argument<'a, V> {
        Argument { value, data_type: self.result_type, is_constant }
    }

    /// The same call on `rows` other rows, with a value made from each operand.
    pub(crate) fn map<W, E>(
        &self,
        rows: usize,
        mut value: impl FnMut(&Argument<'a, V>) -> Result<W, E>,
    ) -> Result<Call<'a, W>, E> {
        let operand = |operand: &Argument<'a, V>| {
            let &Argument { data_type, is_constant, .. } = operand;
            Ok(Argument { value: value(operand)?, data_type, is_constant })
        };
        let operands = self.operands.iter().map(operand).collect::<Result<_, E>>()?;
        Ok(Call { rows, operands, result_type: self.result_type, budget: self.budget })
    }

    /// Turns the types of a call on lists into those of the call on their items.
    pub(crate) fn of_items(mut self) -> Self {
        self.operands
            .iter_mut()
            .for_each(|operand| operand.data_type = item_type(operand.data_type));
        Self { result_type: item_type(self.result_type), ..self }
    }
}

impl OnCpu<'_> {
    /// The first operand, which holds strings.
    pub(crate) fn text(&self) -> Rows<'_> {
        self.operands[0].text()
    }
}

impl Argument<'_, ArrayRef> {
    pub(crate) fn text(&self) -> Rows<'_> {
        Rows::of(&self.value).expect("the operand's type was checked")
    }
}

/// The type of a list's items, or any other type itself.
pub(crate) fn item_type(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::List(field) => field.data_type(),
        other => other,
    }
}

/// The rows that are null in some operand.
pub(crate) fn operand_nulls(call: &OnCpu) -> Option<NullBuffer> {
    call.operands.iter().fold(None, |all, operand| match operand.is_constant {
        true if operand.value.is_null(0) => Some(NullBuffer::new_null(call.rows)),
        true => all,
        false => NullBuffer::union(all.as_ref(), operand.value.nulls()),
    })
}
