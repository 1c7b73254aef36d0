//! List arrays, as functions see them: the items of the valid rows, end to end.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, BooleanArray, ListArray};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer, OffsetBuffer};
use arrow_schema::DataType;

use super::rearrange::filter;
use crate::error::{Result, invalid};

pub(crate) struct Lists {
    /// From 0. A null row has no items.
    pub offsets: OffsetBuffer<i32>,
    pub items: ArrayRef,
    pub nulls: Option<NullBuffer>,
}

impl Lists {
    pub(crate) fn of(array: &ListArray) -> Result<Self> {
        Self::with_nulls(array, array.nulls().cloned())
    }

    /// Lists that must have one shape. A row that is null in one is null in all.
    pub(crate) fn alike(arrays: &[&ListArray]) -> Result<Vec<Self>> {
        let union = |all: Option<NullBuffer>, array: &&ListArray| {
            NullBuffer::union(all.as_ref(), array.nulls())
        };
        let nulls = arrays.iter().fold(None, union);
        let all = arrays.iter().map(|array| Self::with_nulls(array, nulls.clone()));
        let all = all.collect::<Result<Vec<_>>>()?;
        for other in &all[1..] {
            let mut lengths = all[0].offsets.lengths().zip(other.offsets.lengths());
            if let Some((left, right)) = lengths.find(|(left, right)| left != right) {
                return Err(invalid(format!(
                    "the lists differ in shape: one has {left} items where another has {right}"
                )));
            }
        }
        Ok(all)
    }

    /// The same lists with other items.
    pub(crate) fn with_items(self, data_type: &DataType, items: ArrayRef) -> Result<ArrayRef> {
        let DataType::List(field) = data_type else { unreachable!("{data_type} is no list") };
        Ok(Arc::new(ListArray::try_new(field.clone(), self.offsets, items, self.nulls)?))
    }

    fn with_nulls(array: &ListArray, nulls: Option<NullBuffer>) -> Result<Self> {
        let (mut offsets, first) = (array.offsets().clone(), array.offsets()[0]);
        let mut items =
            array.values().slice(first as usize, (offsets[array.len()] - first) as usize);
        if let Some(nulls) = &nulls
            && offsets.lengths().zip(nulls).any(|(length, is_valid)| length > 0 && !is_valid)
        {
            let (mut kept, rows) =
                (BooleanBufferBuilder::new(items.len()), array.offsets().lengths());
            offsets = OffsetBuffer::from_lengths(rows.zip(nulls).map(|(length, is_valid)| {
                kept.append_n(length, is_valid);
                if is_valid { length } else { 0 }
            }));
            items = filter(&items, &BooleanArray::new(kept.finish(), None))?;
        } else if first != 0 {
            offsets = OffsetBuffer::new(offsets.iter().map(|offset| offset - first).collect());
        }
        Ok(Self { offsets, items, nulls })
    }
}
