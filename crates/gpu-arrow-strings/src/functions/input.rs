//! What the functions take, and what each kind of input gives back.

use arrow_array::types::{ArrowDictionaryKeyType, ArrowPrimitiveType};
use arrow_array::{
    Array, ArrayRef, BooleanArray, DictionaryArray, Int32Array, Int64Array, LargeStringArray,
    ListArray, PrimitiveArray, StringArray, StringViewArray,
};

use super::sealed::{AsArray, FromArray, FromOutput, Output, Source, ToBatches, ToSource};
use crate::engine::Engine;
use crate::error::{Result, invalid};

/// Anything that a function reads: a [`HostColumn`], a [`Bound`](crate::Bound) or a
/// [`DeviceArray`](crate::DeviceArray). This trait is sealed.
pub trait Column: ToSource {}

impl<C: ToSource + ?Sized> Column for C {}

/// A [`Column`] of strings, and the types of the results that it gives. This trait is sealed.
///
/// | input | `Text` | `Mask` | `Numbers` | `Lists` |
/// |---|---|---|---|---|
/// | `StringArray` | the same | `BooleanArray` | `Int32Array` | `ListArray` |
/// | `LargeStringArray` | the same | `BooleanArray` | `Int64Array` | `ListArray` |
/// | `StringViewArray` | the same | `BooleanArray` | `Int32Array` | `ListArray` |
/// | `DictionaryArray<K>` | the same | `BooleanArray` | `ArrayRef` | `ListArray` |
/// | `ArrayRef`, `dyn Array` | `ArrayRef` | `BooleanArray` | `ArrayRef` | `ListArray` |
///
/// A slice or `Vec` of batches goes in as one call and gives a `Vec` of those results. A
/// [`Bound`](crate::Bound) gives what its input does, and a [`DeviceArray`](crate::DeviceArray)
/// gives a `DeviceArray`. The strings in a list have the input's layout. A null row gives null.
///
/// ```
/// # use {arrow_array::*, arrow_schema::ArrowError, gpu_arrow_strings::*};
/// fn is_secure<S: Strings + ?Sized>(urls: &S) -> Result<S::Mask, ArrowError> {
///     starts_with(urls, "https:")
/// }
/// let urls = StringViewArray::from(vec!["https://a.org", "ftp://b.org"]);
/// let on_device = is_secure(&Engine::global()?.upload(&urls)?)?;
/// assert_eq!(is_secure(&urls)?, BooleanArray::from(vec![true, false]));
/// assert_eq!(on_device.download()?, BooleanArray::from(vec![true, false]));
/// # Ok::<(), ArrowError>(())
/// ```
pub trait Strings: Column {
    /// A string for each row.
    type Text: FromOutput;
    /// A boolean for each row.
    type Mask: FromOutput;
    /// An integer for each row.
    type Numbers: FromOutput;
    /// A list of strings for each row.
    type Lists: FromOutput;
}

/// A [`HostArray`], or a slice or `Vec` of them: what [`Engine::bind`] takes. This trait is sealed.
pub trait HostColumn: ToBatches {}

impl<C: ToBatches + ?Sized> HostColumn for C {}

/// One Arrow array in host memory: what [`Engine::upload`] takes. This trait is sealed.
pub trait HostArray: AsArray {
    /// What it downloads as after [`Engine::upload`], which unpacks dictionaries.
    type Plain: HostArray + FromArray;
}

/// A [`HostArray`] that can hold strings; [`Strings`] has the table of results.
pub trait HostStrings: HostArray {
    /// A string for each row.
    type Text: FromArray;
    /// An integer for each row.
    type Numbers: FromArray;
}

macro_rules! typed_array {
    ($([$($generics:tt)*] $array:ty => $plain:ty;)*) => {$(
        impl<$($generics)*> AsArray for $array {
            fn as_dyn_array(&self) -> &dyn Array {
                self
            }
        }

        impl<$($generics)*> HostArray for $array {
            type Plain = $plain;
        }

        impl<$($generics)*> FromArray for $array {
            fn from_array(array: ArrayRef) -> Result<Self> {
                let typed = array.as_any().downcast_ref().cloned();
                typed.ok_or_else(|| invalid(format!("unexpected result type {}", array.data_type())))
            }
        }
    )*};
}

typed_array! {
    [] StringArray => Self;
    [] LargeStringArray => Self;
    [] StringViewArray => Self;
    [] BooleanArray => Self;
    [] ListArray => Self;
    [T: ArrowPrimitiveType] PrimitiveArray<T> => Self;
    [K: ArrowDictionaryKeyType] DictionaryArray<K> => ArrayRef;
}

impl AsArray for ArrayRef {
    fn as_dyn_array(&self) -> &dyn Array {
        self.as_ref()
    }
}

impl AsArray for dyn Array + '_ {
    fn as_dyn_array(&self) -> &dyn Array {
        self
    }
}

impl<A: AsArray + ?Sized> AsArray for &A {
    fn as_dyn_array(&self) -> &dyn Array {
        A::as_dyn_array(self)
    }
}

impl HostArray for ArrayRef {
    type Plain = Self;
}

impl HostArray for dyn Array + '_ {
    type Plain = ArrayRef;
}

impl<A: HostArray + ?Sized> HostArray for &A {
    type Plain = A::Plain;
}

impl FromArray for ArrayRef {
    fn from_array(array: ArrayRef) -> Result<Self> {
        Ok(array)
    }
}

macro_rules! host_strings {
    ($([$($generics:tt)*] $array:ty => $text:ty, $numbers:ty;)*) => {$(
        impl<$($generics)*> HostStrings for $array {
            type Text = $text;
            type Numbers = $numbers;
        }
    )*};
}

host_strings! {
    [] StringArray => Self, Int32Array;
    [] LargeStringArray => Self, Int64Array;
    [] StringViewArray => Self, Int32Array;
    [K: ArrowDictionaryKeyType] DictionaryArray<K> => Self, ArrayRef;
    [] ArrayRef => Self, Self;
    [] dyn Array + '_ => ArrayRef, ArrayRef;
    [A: HostStrings + ?Sized] &A => A::Text, A::Numbers;
}

impl<A: AsArray + ?Sized> ToBatches for A {
    fn batches(&self) -> Vec<&dyn Array> {
        vec![self.as_dyn_array()]
    }
}

impl<A: AsArray> ToBatches for [A] {
    fn batches(&self) -> Vec<&dyn Array> {
        self.iter().map(A::as_dyn_array).collect()
    }
}

impl<A: AsArray> ToBatches for Vec<A> {
    fn batches(&self) -> Vec<&dyn Array> {
        self.as_slice().batches()
    }
}

impl<B: ToBatches + ?Sized> ToSource for B {
    fn source(&self) -> Result<Source<'_>> {
        Ok(Source::Host(Engine::global()?, self.batches()))
    }
}

impl<A: HostStrings + ?Sized> Strings for A {
    type Text = A::Text;
    type Mask = BooleanArray;
    type Numbers = A::Numbers;
    type Lists = ListArray;
}

impl<A: HostStrings> Strings for [A] {
    type Text = Vec<A::Text>;
    type Mask = Vec<BooleanArray>;
    type Numbers = Vec<A::Numbers>;
    type Lists = Vec<ListArray>;
}

impl<A: HostStrings> Strings for Vec<A> {
    type Text = Vec<A::Text>;
    type Mask = Vec<BooleanArray>;
    type Numbers = Vec<A::Numbers>;
    type Lists = Vec<ListArray>;
}

impl<A: FromArray> FromOutput for Vec<A> {
    fn from_output(output: Output) -> Result<Self> {
        match output {
            Output::Host(arrays) => arrays.into_iter().map(A::from_array).collect(),
            Output::Device(_) => unreachable!("host input gives host output"),
        }
    }
}

impl<A: FromArray> FromOutput for A {
    fn from_output(output: Output) -> Result<Self> {
        Ok(Vec::from_output(output)?.remove(0))
    }
}
