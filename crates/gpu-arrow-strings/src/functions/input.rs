//! What the functions take, and what each kind of input gives back.

use std::fmt::Debug;

use arrow_array::{Array, BooleanArray, ListArray};

use super::host_array::{HostArray, HostStrings, typed};
use super::sealed::{FromArray, FromOutput, Output, Source, ToBatches, ToSource, Token};
use crate::engine::Engine;
use crate::error::Result;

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
/// A slice, array or `Vec` of batches goes in as one call and gives a `Vec` of those results. A
/// [`Bound`](crate::Bound) gives what its input does, and a [`DeviceArray`](crate::DeviceArray)
/// gives a `DeviceArray`. The strings in a list have the input's layout. A null row gives null.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::*};
/// fn count_secure<S: Strings + ?Sized>(urls: &S) -> Result<usize, ArrowError> {
///     true_count(&starts_with(&to_lower(urls)?, "https:")?)
/// }
/// let urls = StringViewArray::from(vec!["HTTPS://a.org", "ftp://b.org"]);
/// assert_eq!(count_secure(&urls)?, 1);
/// assert_eq!(count_secure(&Engine::global()?.upload(&urls)?)?, 1);
/// # Ok::<(), ArrowError>(())
/// ```
pub trait Strings: Column {
    /// A string for each row.
    type Text: Strings + Clone + Debug + Send + Sync + 'static + FromOutput;
    /// A boolean for each row.
    type Mask: Column + Clone + Debug + Send + Sync + 'static + FromOutput;
    /// An integer for each row.
    type Numbers: Column + Clone + Debug + Send + Sync + 'static + FromOutput;
    /// A list of strings for each row.
    type Lists: Clone + Debug + Send + Sync + 'static + FromOutput;
}

/// A [`HostArray`], or a slice, array or `Vec` of them: what [`Engine::bind`] takes. This trait
/// is sealed.
pub trait HostColumn: ToBatches {}

impl<C: ToBatches + ?Sized> HostColumn for C {}

impl<B: ToBatches + ?Sized> ToSource for B {
    fn source(&self, _: Token) -> Result<Source<'_>> {
        Ok(Source::Host(Engine::global()?, self.batches(Token)))
    }
}

impl<A: HostArray + ?Sized> ToBatches for A {
    fn batches(&self, _: Token) -> Vec<&dyn Array> {
        vec![self.as_dyn_array()]
    }
}

impl<A: HostStrings + ?Sized> Strings for A {
    type Text = A::Text;
    type Mask = BooleanArray;
    type Numbers = A::Numbers;
    type Lists = ListArray;
}

macro_rules! several_batches {
    ($([$($generics:tt)*] $batches:ty;)*) => {$(
        impl<A: HostArray, $($generics)*> ToBatches for $batches {
            fn batches(&self, _: Token) -> Vec<&dyn Array> {
                self.iter().map(A::as_dyn_array).collect()
            }
        }

        impl<A: HostStrings, $($generics)*> Strings for $batches {
            type Text = Vec<A::Text>;
            type Mask = Vec<BooleanArray>;
            type Numbers = Vec<A::Numbers>;
            type Lists = Vec<ListArray>;
        }
    )*};
}

several_batches! {
    [] [A];
    [] Vec<A>;
    [const N: usize] [A; N];
}

impl<A: FromArray> FromOutput for Vec<A> {
    fn from_output(output: Output) -> Result<Self> {
        match output {
            Output::Host(arrays) => arrays.into_iter().map(typed).collect(),
            Output::Device(_) => unreachable!("host input gives host output"),
        }
    }
}

impl<A: FromArray> FromOutput for A {
    fn from_output(output: Output) -> Result<Self> {
        Ok(Vec::from_output(output)?.remove(0))
    }
}
