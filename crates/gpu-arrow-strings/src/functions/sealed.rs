//! The methods behind the public traits. Users can neither name nor call these, so they may change.

use arrow_array::{Array, ArrayRef};

use crate::engine::{Engine, Resident};
use crate::error::Result;

/// A bound lets anyone call its supertraits' methods, but only this crate can make this argument.
pub struct Token;

pub enum Source<'a> {
    Host(&'a Engine, Vec<&'a dyn Array>),
    Device(&'a Resident),
}

pub enum Output {
    Host(Vec<ArrayRef>),
    Device(Resident),
}

pub trait IsArray {}

pub trait ToBatches {
    fn batches(&self, _: Token) -> Vec<&dyn Array>;
}

pub trait ToSource {
    fn source(&self, _: Token) -> Result<Source<'_>>;
}

pub trait FromArray: Sized {
    /// `None` if the array is of another type.
    fn from_array(array: ArrayRef, _: Token) -> Option<Self>;
}

pub trait FromOutput: Sized {
    fn from_output(output: Output) -> Result<Self>;
}
