//! Calls on operands whose kinds are chosen at run time, and bringing their results to the host.

use std::any::Any;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, ArrowPrimitiveType, BooleanArray, LargeStringArray, ListArray, PrimitiveArray,
    Scalar, StringArray, StringViewArray, StructArray,
};
use arrow::error::Result;
use gpu_arrow_strings::expr::{Constant, Expr, lit};
use gpu_arrow_strings::{DeviceArray, Engine, Function};

use super::Options;

#[derive(Clone)]
pub enum Operand<C = ArrayRef> {
    Column(C),
    /// Of one row.
    Constant(ArrayRef),
}

impl<C> Operand<C> {
    pub fn map<'a, D>(&'a self, convert: impl FnOnce(&'a C) -> D) -> Operand<D> {
        match self {
            Self::Column(column) => Operand::Column(convert(column)),
            Self::Constant(value) => Operand::Constant(value.clone()),
        }
    }

    pub fn column(&self) -> Option<&C> {
        let Self::Column(column) = self else { return None };
        Some(column)
    }
}

impl Operand {
    pub fn array(&self) -> &ArrayRef {
        let (Self::Column(array) | Self::Constant(array)) = self;
        array
    }
}

pub enum Operands<'a> {
    Host(&'a Engine, &'a [Operand]),
    Uploaded(&'a [Operand<DeviceArray<ArrayRef>>]),
    Deferred(&'a [Operand<Expr>]),
}

pub enum Output {
    /// One a batch.
    Arrays(Vec<ArrayRef>),
    Expr(Expr),
}

impl Output {
    pub fn into_arrays(self) -> Vec<ArrayRef> {
        let Self::Arrays(arrays) = self else { panic!("columns gave an expression") };
        arrays
    }

    pub fn into_expr(self) -> Expr {
        let Self::Expr(expr) = self else { panic!("expressions gave a column") };
        expr
    }
}

pub type Typed = fn(&Operands, &Options) -> Result<Output>;

/// A [`Typed`] that has the same call compiled for host columns, uploaded ones and expressions.
///
/// `typed!(|options| (a, b) => call)` lets any operand be a constant, and `typed!(ListArray:
/// |options| (a) => call)` takes only columns of that type. There may be an arm for each arity.
macro_rules! typed {
    (|$options:pat_param| $($arms:tt)*) => { typed!(@places mixed, arrow::array::ArrayRef, $options, $($arms)*) };
    (@places $mode:ident, $array:ty, $options:pat_param, $($arms:tt)*) => {
        |operands: &$crate::support::Operands, $options: &$crate::support::Options| {
            use $crate::support::{Operands, typed::{downcast, map_all}};
            match operands {
                Operands::Host(engine, given) => {
                    let arrays = map_all(given, downcast::<$array>);
                    typed!(@arms $mode, map_all(&arrays, |array| engine.bind(array)), $($arms)*)
                }
                Operands::Uploaded(given) => {
                    typed!(@arms $mode, map_all(given, |own| own.downcast::<$array>().unwrap()), $($arms)*)
                }
                Operands::Deferred(given) => typed!(@arms $mode, given, $($arms)*),
            }
        }
    };
    (@arms $mode:ident, $given:expr, $(($($name:ident),+) => $call:expr),+ $(,)?) => {
        match &$given[..] {
            $([$($name),+] => typed!(@bind $mode, [$($name)+] $call),)+
            other => panic!("no call takes {} operands", other.len()),
        }
    };
    (@bind $mode:ident, [] $call:expr) => { $call.and_then($crate::support::typed::Fetch::fetch) };
    (@bind columns, [$first:ident $($rest:ident)*] $call:expr) => {{
        let $first = $first.column().expect("it is no constant");
        typed!(@bind columns, [$($rest)*] $call)
    }};
    (@bind mixed, [$first:ident $($rest:ident)*] $call:expr) => {
        match $first {
            $crate::support::Operand::Column($first) => typed!(@bind mixed, [$($rest)*] $call),
            $crate::support::Operand::Constant(value) => {
                let $first = &$crate::support::typed::constant(value);
                typed!(@bind mixed, [$($rest)*] $call)
            }
        }
    };
    ($array:ty: |$options:pat_param| $($arms:tt)*) => { typed!(@places columns, $array, $options, $($arms)*) };
}

pub fn by_name(name: &str, operands: &Operands, options: &Options) -> Result<Output> {
    let function = Function::named(name)?;
    let call = typed!(|options|
        (a) => function.call((a,), &options.by_name()),
        (a, b) => function.call((a, b), &options.by_name()),
        (a, b, c) => function.call((a, b, c), &options.by_name()),
    );
    call(operands, options)
}

pub fn map_all<'a, C, D>(all: &'a [Operand<C>], convert: impl Fn(&'a C) -> D) -> Vec<Operand<D>> {
    all.iter().map(|operand| operand.map(&convert)).collect()
}

pub fn constant(value: &ArrayRef) -> Constant {
    lit(Scalar::new(value.clone()))
}

/// `A` may be `ArrayRef` itself.
pub fn downcast<A: Clone + 'static>(array: &ArrayRef) -> A {
    let found = (array as &dyn Any).downcast_ref().or(array.as_any().downcast_ref());
    found.cloned().expect("the operand has the type that the call takes")
}

/// Brings any kind of result to host memory, or leaves it an expression.
pub trait Fetch {
    fn fetch(self) -> Result<Output>;
}

macro_rules! fetch {
    ($([$($generics:tt)*] $array:ty => $erase:expr;)*) => {$(
        impl<$($generics)*> Fetch for $array {
            fn fetch(self) -> Result<Output> {
                Ok(Output::Arrays(vec![$erase(self)]))
            }
        }
    )*};
}

fetch! {
    [] ArrayRef => ArrayRef::from;
    [] BooleanArray => Arc::new;
    [] ListArray => Arc::new;
    [] StructArray => Arc::new;
    [] StringArray => Arc::new;
    [] LargeStringArray => Arc::new;
    [] StringViewArray => Arc::new;
    [T: ArrowPrimitiveType] PrimitiveArray<T> => Arc::new;
}

impl<A: Array + Fetch> Fetch for DeviceArray<A> {
    fn fetch(self) -> Result<Output> {
        let array = self.download()?;
        assert_eq!((self.len(), self.data_type()), (array.len(), array.data_type()));
        array.fetch()
    }
}

impl<A: Fetch> Fetch for Vec<A> {
    fn fetch(self) -> Result<Output> {
        let batches = self.into_iter().map(|batch| Ok(batch.fetch()?.into_arrays().remove(0)));
        batches.collect::<Result<_>>().map(Output::Arrays)
    }
}

impl Fetch for Output {
    fn fetch(self) -> Result<Output> {
        Ok(self)
    }
}

impl Fetch for Expr {
    fn fetch(self) -> Result<Output> {
        Ok(Output::Expr(self))
    }
}
