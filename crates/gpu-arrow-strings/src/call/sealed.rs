//! What stands behind the public traits. Users can neither name nor call these, so they may change.

use std::fmt::Debug;
use std::marker::PhantomData;

use arrow_array::{Array, ArrayRef, ListArray, RecordBatch};

use super::device_array::DeviceArray;
use super::device_table::DeviceTable;
use super::host_array::HostArray;
use super::input::Column;
use crate::engine::{Engine, Resident};
use crate::error::Result;
use crate::program::Expr;

/// A bound lets anyone call its supertraits' methods, but only this crate can make this argument.
pub struct Token;

pub enum Source<'a> {
    /// With no engine, the global one is meant.
    Host(Option<&'a Engine>, Vec<&'a dyn Array>),
    Device(&'a Resident),
    /// It may be a constant.
    Expr(Expr),
}

pub enum TableSource<'a> {
    Host(&'a [RecordBatch]),
    Device(&'a DeviceTable),
}

pub enum Output {
    Host(Vec<ArrayRef>),
    Device(Resident),
    Expr(Expr),
}

pub trait IsArray {
    type Shape: Shape;
}

pub trait ToBatches {
    type Home: Home;

    fn batches(&self, _: Token) -> Vec<&dyn Array>;
}

pub trait ToTable {
    fn table(&self, _: Token) -> TableSource<'_>;
}

pub trait ToSource {
    type Home: Home;

    fn source(&self, _: Token) -> Source<'_>;
}

pub trait ToOperand {
    type Home: Home;

    fn operand(&self, _: Token) -> Source<'_>;
}

pub trait ToOperands {
    type Home: Home;

    fn operands(&self, _: Token) -> Vec<Source<'_>>;
}

pub trait FromArray: Sized {
    /// `None` if the array is of another type.
    fn from_array(array: ArrayRef, _: Token) -> Option<Self>;
}

pub trait FromOutput: Sized {
    fn from_output(output: Output) -> Result<Self>;
}

/// An array that a function gives.
pub trait ResultArray: HostArray + FromArray + Clone + Debug + Send + Sync + 'static {}

impl<A: HostArray + FromArray + Clone + Debug + Send + Sync + 'static> ResultArray for A {}

/// Anything that a function gives.
pub trait ResultColumn: Column + FromOutput + Clone + Debug + Send + Sync + 'static {}

impl<C: Column + FromOutput + Clone + Debug + Send + Sync + 'static> ResultColumn for C {}

/// Whether an array's type says that it holds lists.
pub trait Shape {
    const HAS_LISTS: bool;
    type Each<A: ResultArray>: ResultArray;
}

pub struct Flat;
pub struct Nested;

impl Shape for Flat {
    const HAS_LISTS: bool = false;
    type Each<A: ResultArray> = A;
}

impl Shape for Nested {
    const HAS_LISTS: bool = true;
    type Each<A: ResultArray> = ListArray;
}

/// Where an operand lives, which decides what a function gives for it.
pub trait Home {
    /// Whether its results' types allow for lists.
    const TAKES_LISTS: bool;
    /// An `A` for each row, or for each item of lists.
    type Each<A: ResultArray>: ResultColumn;
    /// An `A` for each row.
    type Rows<A: ResultArray>: ResultColumn;
    /// The home of a call whose next operand lives in `P`. The first column decides.
    type Then<P: Home>: Home;
}

pub struct OneArray<S>(PhantomData<S>);
pub struct SeveralArrays<S>(PhantomData<S>);
pub struct OnDevice<S>(PhantomData<S>);
pub struct Deferred;
/// Of a constant.
pub struct Anywhere;

macro_rules! homes {
    ($([$($generics:tt)*] $home:ty: $lists:expr, $each:ty, $rows:ty, $then:ty;)*) => {$(
        impl<$($generics)*> Home for $home {
            const TAKES_LISTS: bool = $lists;
            type Each<A: ResultArray> = $each;
            type Rows<A: ResultArray> = $rows;
            type Then<P: Home> = $then;
        }
    )*};
}

homes! {
    [S: Shape] OneArray<S>: S::HAS_LISTS, S::Each<A>, A, Self;
    [S: Shape] SeveralArrays<S>: S::HAS_LISTS, Vec<S::Each<A>>, Vec<A>, Self;
    [S: Shape] OnDevice<S>: S::HAS_LISTS, DeviceArray<S::Each<A>>, DeviceArray<A>, Self;
    [] Deferred: true, Expr, Expr, Self;
    [] Anywhere: true, Expr, Expr, P;
}
