//! One value that stands for every row.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, BooleanArray, Datum, Float32Array, Float64Array, Int32Array, Int64Array,
    Scalar, StringArray, UInt32Array, UInt64Array, downcast_primitive_array,
};

use super::{Expr, Kind};
use crate::column::layout::{Rows, with_rows};

/// An operand with the same value in every row; see [`lit`].
#[derive(Clone, Debug)]
pub struct Constant(pub(crate) Expr);

/// A constant: text, a number, a `bool`, an `Option` of one, or an Arrow [`Scalar`].
///
/// It may stand beside host columns, uploaded ones and expressions alike. Text takes the layout of
/// the column beside it.
///
/// ```
/// # use gpu_arrow_strings::expr::{Expr, lit};
/// assert_eq!(Expr::from(lit("none")).to_string(), r#""none""#);
/// assert_eq!(Expr::from(lit(None::<i64>)).to_string(), "null");
/// ```
pub fn lit(value: impl Into<Constant>) -> Constant {
    value.into()
}

impl Constant {
    fn new(array: ArrayRef) -> Self {
        Self(Expr::leaf(Kind::Constant(array)))
    }
}

macro_rules! constants {
    ($($value:ty => $array:ty),*) => {$(
        impl From<$value> for Constant {
            fn from(value: $value) -> Self {
                Some(value).into()
            }
        }

        impl From<Option<$value>> for Constant {
            fn from(value: Option<$value>) -> Self {
                Self::new(Arc::new(<$array>::from_iter([value])))
            }
        }
    )*};
}

constants!(&str => StringArray, &String => StringArray, String => StringArray, bool => BooleanArray);
constants!(i32 => Int32Array, i64 => Int64Array, u32 => UInt32Array, u64 => UInt64Array);
constants!(f32 => Float32Array, f64 => Float64Array);

impl<A: Array> From<Scalar<A>> for Constant {
    fn from(scalar: Scalar<A>) -> Self {
        Self::new(scalar.get().0.slice(0, 1))
    }
}

impl From<Constant> for Expr {
    fn from(constant: Constant) -> Self {
        constant.0
    }
}

pub(super) fn print(array: &dyn Array) -> String {
    if array.is_null(0) {
        return "null".into();
    }
    if let Ok(text) = Rows::of(array) {
        return with_rows!(text, text => format!("{:?}", text.value(0)));
    }
    downcast_primitive_array! {
        array => format!("{:?}", array.value(0)),
        other => array.as_boolean_opt().map_or(format!("a {other}"), |flag| flag.value(0).to_string())
    }
}
