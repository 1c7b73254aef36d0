//! The methods behind the public traits. Users cannot name these, so they may change.

use arrow_array::{Array, ArrayRef};

use crate::engine::{Engine, Resident};
use crate::error::Result;

pub enum Source<'a> {
    Host(&'a Engine, Vec<&'a dyn Array>),
    Device(&'a Resident),
}

pub enum Output {
    Host(Vec<ArrayRef>),
    Device(Resident),
}

pub trait AsArray {
    fn as_dyn_array(&self) -> &dyn Array;
}

pub trait ToBatches {
    fn batches(&self) -> Vec<&dyn Array>;
}

pub trait ToSource {
    fn source(&self) -> Result<Source<'_>>;
}

pub trait FromArray: Sized {
    fn from_array(array: ArrayRef) -> Result<Self>;
}

pub trait FromOutput: Sized {
    fn from_output(output: Output) -> Result<Self>;
}
