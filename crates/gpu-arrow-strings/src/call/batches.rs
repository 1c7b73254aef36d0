//! The tables that a `Select` takes, and what each kind gives back.

use std::slice;

use arrow_array::{BooleanArray, RecordBatch};

use super::device_array::DeviceArray;
use super::device_table::DeviceTable;
use super::sealed::{TableSource, ToTable, Token};
use super::select::Select;
use crate::error::Result;

/// A `RecordBatch`, a slice, array or `Vec` of them with the same columns, or a [`DeviceTable`].
/// This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `RecordBatch`, a slice, array or `Vec` of them, or a `DeviceTable`"
)]
pub trait Batches: ToTable {
    /// A `RecordBatch` for one, a `Vec` with one for each of several, or a [`DeviceTable`].
    type Output;
    /// Likewise a `BooleanArray`, a `Vec` of them, or a `DeviceArray` of one.
    type Mask;

    #[doc(hidden)]
    fn select(&self, select: &Select, _: Token) -> Result<(Self::Output, Option<Self::Mask>)>;
}

impl ToTable for RecordBatch {
    fn table(&self, _: Token) -> TableSource<'_> {
        TableSource::Host(slice::from_ref(self))
    }
}

impl Batches for RecordBatch {
    type Output = Self;
    type Mask = BooleanArray;

    fn select(&self, select: &Select, _: Token) -> Result<(Self, Option<BooleanArray>)> {
        let (mut batches, masks) = select.on_batches(slice::from_ref(self))?;
        Ok((batches.remove(0), masks.map(|mut masks| masks.remove(0))))
    }
}

macro_rules! several_batches {
    ($([$($generics:tt)*] $batches:ty;)*) => {$(
        impl<$($generics)*> ToTable for $batches {
            fn table(&self, _: Token) -> TableSource<'_> {
                TableSource::Host(self)
            }
        }

        impl<$($generics)*> Batches for $batches {
            type Output = Vec<RecordBatch>;
            type Mask = Vec<BooleanArray>;

            fn select(&self, select: &Select, _: Token) -> Result<(Self::Output, Option<Self::Mask>)> {
                select.on_batches(self)
            }
        }
    )*};
}

several_batches! {
    [] [RecordBatch];
    [] Vec<RecordBatch>;
    [const N: usize] [RecordBatch; N];
}

impl ToTable for DeviceTable {
    fn table(&self, _: Token) -> TableSource<'_> {
        TableSource::Device(self)
    }
}

impl Batches for DeviceTable {
    type Output = Self;
    type Mask = DeviceArray<BooleanArray>;

    fn select(&self, select: &Select, _: Token) -> Result<(Self, Option<Self::Mask>)> {
        let (table, mask) = select.typed(&self.schema_with_orders())?.on_device(self)?;
        Ok((table, mask.map(DeviceArray::new)))
    }
}
