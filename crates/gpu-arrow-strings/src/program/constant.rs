//! One value that stands for every row.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, BooleanArray, Datum, Float32Array, Float64Array, Int32Array, Int64Array,
    LargeStringArray, Scalar, StringArray, UInt32Array, UInt64Array, downcast_primitive_array,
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

fn one<A: Array + FromIterator<Option<T>> + 'static, T>(value: Option<T>) -> ArrayRef {
    Arc::new(A::from_iter([value]))
}

fn text(value: Option<impl AsRef<str>>) -> ArrayRef {
    match value.as_ref().map(AsRef::as_ref) {
        Some(huge) if huge.len() > i32::MAX as usize => one::<LargeStringArray, _>(Some(huge)),
        value => one::<StringArray, _>(value),
    }
}

macro_rules! constants {
    ($($value:ty => $array:expr),*) => {$(
        impl From<$value> for Constant {
            fn from(value: $value) -> Self {
                Some(value).into()
            }
        }

        impl From<Option<$value>> for Constant {
            fn from(value: Option<$value>) -> Self {
                Self::new($array(value))
            }
        }
    )*};
}

constants!(&str => text, &String => text, String => text, bool => one::<BooleanArray, _>);
constants!(i32 => one::<Int32Array, _>, i64 => one::<Int64Array, _>, u32 => one::<UInt32Array, _>, u64 => one::<UInt64Array, _>);
constants!(f32 => one::<Float32Array, _>, f64 => one::<Float64Array, _>);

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
    if array.logical_null_count() > 0 {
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
