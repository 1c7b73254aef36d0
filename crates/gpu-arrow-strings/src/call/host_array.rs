//! The types of single Arrow arrays that go in and come out.

use std::any::type_name;
use std::sync::Arc;

use arrow_array::types::{ArrowDictionaryKeyType, ArrowPrimitiveType};
use arrow_array::{
    Array, ArrayRef, BooleanArray, DictionaryArray, Int32Array, Int64Array, LargeStringArray,
    ListArray, PrimitiveArray, StringArray, StringViewArray, StructArray,
};

use super::sealed::{Flat, FromArray, IsArray, Nested, Token};
use crate::error::{Result, wrong_type};

/// One Arrow array in host memory: what [`Engine::upload`](crate::Engine::upload) takes. This trait
/// is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an Arrow array of a type that these functions take",
    note = "for code that is generic over offsets, add `where GenericStringArray<O>: HostStrings`"
)]
pub trait HostArray: IsArray {
    /// What it downloads as after an upload, which unpacks dictionaries.
    type Plain: HostArray + Array + Clone + 'static + FromArray;

    /// The array itself, for generic code.
    ///
    /// ```
    /// # use {arrow_array::*, gpu_arrow_strings::*};
    /// fn has_nulls(array: &impl HostArray) -> bool {
    ///     array.as_dyn_array().null_count() > 0
    /// }
    /// assert!(has_nulls(&StringArray::new_null(1)));
    /// ```
    fn as_dyn_array(&self) -> &dyn Array;
}

/// A [`HostArray`] that can hold strings; [`Strings`](crate::Strings) has the table of results.
///
/// Code that is generic over `GenericStringArray<O>` can ask for this bound on that type.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an Arrow array of strings",
    note = "for code that is generic over offsets, add `where GenericStringArray<O>: HostStrings`"
)]
pub trait HostStrings: HostArray<Plain = <Self as HostStrings>::PlainStrings> {
    /// [`HostArray::Plain`] again, with the promise that it holds strings.
    type PlainStrings: HostStrings + Array + Clone + 'static + FromArray;
    /// A string for each row.
    type Text: HostStrings<Text = Self::Text, Numbers = Self::Numbers>
        + Array
        + Clone
        + 'static
        + FromArray;
    /// An integer for each row.
    type Numbers: HostArray + Array + Clone + 'static + FromArray;
}

pub(super) fn typed<A: FromArray>(array: ArrayRef) -> Result<A> {
    let data_type = array.data_type().clone();
    A::from_array(array, Token)
        .ok_or_else(|| wrong_type(format!("a column of {data_type} is no {}", type_name::<A>())))
}

macro_rules! host_arrays {
    ($([$($generics:tt)*] $array:ty => $shape:ty, $plain:ty, |$this:ident| $as_dyn:expr;)*) => {$(
        impl<$($generics)*> IsArray for $array {
            type Shape = $shape;
        }

        impl<$($generics)*> HostArray for $array {
            type Plain = $plain;

            fn as_dyn_array(&self) -> &dyn Array {
                let $this = self;
                $as_dyn
            }
        }
    )*};
}

host_arrays! {
    [] StringArray => Flat, Self, |array| array;
    [] LargeStringArray => Flat, Self, |array| array;
    [] StringViewArray => Flat, Self, |array| array;
    [] BooleanArray => Flat, Self, |array| array;
    [T: ArrowPrimitiveType] PrimitiveArray<T> => Flat, Self, |array| array;
    [K: ArrowDictionaryKeyType] DictionaryArray<K> => Flat, ArrayRef, |array| array;
    [] dyn Array + '_ => Flat, ArrayRef, |array| array;
    [] StructArray => Flat, Self, |array| array;
    [] ListArray => Nested, Self, |array| array;
    [] ArrayRef => Flat, Self, |shared| shared.as_ref();
    [A: HostArray] Arc<A> => A::Shape, A::Plain, |shared| A::as_dyn_array(shared);
    [A: HostArray + ?Sized] &A => A::Shape, A::Plain, |reference| A::as_dyn_array(reference);
}

macro_rules! host_strings {
    ($([$($generics:tt)*] $array:ty => $plain:ty, $text:ty, $numbers:ty;)*) => {$(
        impl<$($generics)*> HostStrings for $array {
            type PlainStrings = $plain;
            type Text = $text;
            type Numbers = $numbers;
        }
    )*};
}

host_strings! {
    [] StringArray => Self, Self, Int32Array;
    [] LargeStringArray => Self, Self, Int64Array;
    [] StringViewArray => Self, Self, Int32Array;
    [K: ArrowDictionaryKeyType] DictionaryArray<K> => ArrayRef, Self, ArrayRef;
    [] ArrayRef => Self, Self, Self;
    [A: HostStrings] Arc<A> => A::PlainStrings, A::Text, A::Numbers;
    [] dyn Array + '_ => ArrayRef, ArrayRef, ArrayRef;
    [A: HostStrings + ?Sized] &A => A::PlainStrings, A::Text, A::Numbers;
}

macro_rules! typed_results {
    ($([$($generics:tt)*] $array:ty;)*) => {$(
        impl<$($generics)*> FromArray for $array {
            fn from_array(array: ArrayRef, _: Token) -> Option<Self> {
                array.as_any().downcast_ref().cloned()
            }
        }
    )*};
}

typed_results! {
    [] StringArray;
    [] LargeStringArray;
    [] StringViewArray;
    [] BooleanArray;
    [] ListArray;
    [] StructArray;
    [T: ArrowPrimitiveType] PrimitiveArray<T>;
    [K: ArrowDictionaryKeyType] DictionaryArray<K>;
}

impl FromArray for ArrayRef {
    fn from_array(array: ArrayRef, _: Token) -> Option<Self> {
        Some(array)
    }
}
