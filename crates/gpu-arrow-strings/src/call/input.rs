//! What the functions take, and what each kind of input gives back.

use std::fmt::Debug;

use arrow_array::{Array, BooleanArray, ListArray};

use super::host_array::{HostArray, HostStrings, typed};
use super::sealed::{
    FromArray, FromOutput, Home, OneArray, Output, ResultArray, ResultColumn, SeveralArrays,
    Source, ToBatches, ToSource, Token,
};
use crate::error::{Result, only_constants};

/// Anything that a function reads: a [`HostColumn`], a [`Bound`](crate::Bound), a
/// [`DeviceArray`](crate::DeviceArray) or an [`Expr`](crate::expr::Expr). This trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a column",
    note = "pass an Arrow array, a slice or `Vec` of them, an uploaded column or an `Expr`"
)]
pub trait Column: ToSource {
    /// What a function gives that makes an `A` of each row: an `A` for an array, a `Vec` of them for
    /// batches, a `DeviceArray<A>`, or an `Expr`.
    type Rows<A: ResultArray>: ResultColumn;
    /// As `Rows`, but for a `ListArray` the function works on the items, and gives a `ListArray`.
    type Each<A: ResultArray>: ResultColumn;
}

#[diagnostic::do_not_recommend]
impl<C: ToSource + ?Sized> Column for C {
    type Rows<A: ResultArray> = <C::Home as Home>::Rows<A>;
    type Each<A: ResultArray> = <C::Home as Home>::Each<A>;
}

/// A [`Column`] of strings, and the types of the results that it gives. This trait is sealed.
///
/// | input | `Text` | `Mask` | `Numbers` | `Lists` |
/// |---|---|---|---|---|
/// | `StringArray` | the same | `BooleanArray` | `Int32Array` | `ListArray` |
/// | `LargeStringArray` | the same | `BooleanArray` | `Int64Array` | `ListArray` |
/// | `StringViewArray` | the same | `BooleanArray` | `Int32Array` | `ListArray` |
/// | `DictionaryArray<K>` | the same | `BooleanArray` | `ArrayRef` | `ListArray` |
/// | `ArrayRef`, `dyn Array` | `ArrayRef` | `BooleanArray` | `ArrayRef` | `ListArray` |
/// | `ListArray` of strings | `ListArray` | `ListArray` | `ListArray` | an error |
/// | `Expr` | `Expr` | `Expr` | `Expr` | `Expr` |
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
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a column of strings",
    note = "pass an Arrow array of strings, a slice or `Vec` of them, an uploaded column or an `Expr`",
    note = "for code that is generic over offsets, add `where GenericStringArray<O>: HostStrings`"
)]
pub trait Strings: Column {
    /// A string for each row.
    type Text: Strings<Text = Self::Text, Mask = Self::Mask, Numbers = Self::Numbers, Lists = Self::Lists>
        + Clone
        + Debug
        + Send
        + Sync
        + 'static
        + FromOutput;
    /// A boolean for each row.
    type Mask: Column + Clone + Debug + Send + Sync + 'static + FromOutput;
    /// An integer for each row.
    type Numbers: Column + Clone + Debug + Send + Sync + 'static + FromOutput;
    /// A list of strings for each row.
    type Lists: Strings + Clone + Debug + Send + Sync + 'static + FromOutput;
}

/// A [`HostArray`], or a slice, array or `Vec` of them: what
/// [`Engine::bind`](crate::Engine::bind) takes. This trait is sealed.
pub trait HostColumn: ToBatches {}

impl<C: ToBatches + ?Sized> HostColumn for C {}

impl<B: ToBatches + ?Sized> ToSource for B {
    type Home = B::Home;

    fn source(&self, _: Token) -> Source<'_> {
        Source::Host(None, self.batches(Token))
    }
}

impl<A: HostArray + ?Sized> ToBatches for A {
    type Home = OneArray<A::Shape>;

    fn batches(&self, _: Token) -> Vec<&dyn Array> {
        vec![self.as_dyn_array()]
    }
}

#[diagnostic::do_not_recommend]
impl<A: HostStrings + ?Sized> Strings for A {
    type Text = A::Text;
    type Mask = BooleanArray;
    type Numbers = A::Numbers;
    type Lists = ListArray;
}

macro_rules! several_batches {
    ($([$($generics:tt)*] $batches:ty;)*) => {$(
        impl<A: HostArray, $($generics)*> ToBatches for $batches {
            type Home = SeveralArrays<A::Shape>;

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

macro_rules! lists_of_strings {
    ($([$($generics:tt)*] $input:ty => $result:ty;)*) => {$(
        impl<$($generics)*> Strings for $input {
            type Text = $result;
            type Mask = $result;
            type Numbers = $result;
            type Lists = $result;
        }
    )*};
}

lists_of_strings! {
    [] ListArray => ListArray;
    [] [ListArray] => Vec<ListArray>;
    [] Vec<ListArray> => Vec<ListArray>;
    [const N: usize] [ListArray; N] => Vec<ListArray>;
}

impl<A: FromArray> FromOutput for Vec<A> {
    fn from_output(output: Output) -> Result<Self> {
        match output {
            Output::Host(arrays) => arrays.into_iter().map(typed).collect(),
            _ => Err(only_constants()),
        }
    }
}

impl<A: FromArray> FromOutput for A {
    fn from_output(output: Output) -> Result<Self> {
        Ok(Vec::from_output(output)?.remove(0))
    }
}
