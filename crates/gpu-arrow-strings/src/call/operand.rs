//! The operands of functions that take several, any of which may be a constant.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use super::input::{Column, Strings};
use super::sealed::{
    Anywhere, Deferred, FromOutput, Home, Output, ResultArray, ResultColumn, Source, ToOperand,
    ToOperands, ToSource, Token,
};
use crate::error::{Result, wrong_type};
use crate::program::{Constant, Expr};

/// A reference to any [`Column`], an [`Expr`], or a constant: text, a number, a `bool`, or what
/// [`lit`](crate::expr::lit) gives. This trait is sealed.
///
/// A number that comes first needs its type, as in `sub(400_i64, &column)`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operand",
    note = "pass a reference to a column, an `Expr`, or a constant such as `\"text\"`, `7` or `lit(..)`"
)]
pub trait Operand: ToOperand {}

impl<O: ToOperand> Operand for O {}

/// A tuple of up to twelve [`Operand`]s, or an array, slice or `Vec` of them. This trait is sealed.
///
/// The columns among them are all host arrays, all uploaded or all expressions, and the first says
/// what comes back, as for [`Column`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple, array or `Vec` of operands",
    note = "an operand is a reference to a column, an `Expr`, or a constant; one alone is `(operand,)`"
)]
pub trait Operands: ToOperands {
    /// As [`Column::Each`].
    type Each<A: ResultArray>: ResultColumn;
    /// As [`Column::Rows`].
    type Rows<A: ResultArray>: ResultColumn;
}

impl<O: ToOperands> Operands for O {
    type Each<A: ResultArray> = <O::Home as Home>::Each<A>;
    type Rows<A: ResultArray> = <O::Home as Home>::Rows<A>;
}

impl<C: Column + ?Sized> ToOperand for &C {
    type Home = C::Home;

    fn operand(&self, _: Token) -> Source<'_> {
        C::source(self, Token)
    }
}

/// A column or a constant, for operands that are put together while the program runs.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{expr::lit, interop::Mixed, *}};
/// let names = StringArray::from(vec!["Ada"]);
/// let operands = vec![Mixed::Constant(lit("Hi, ")), Mixed::Column(&names)];
/// let greetings = Function::named("concat")?.call(operands, &FunctionOptions::default())?;
/// assert_eq!(greetings.as_ref(), &StringArray::from(vec!["Hi, Ada"]) as &dyn Array);
/// # Ok::<(), ArrowError>(())
/// ```
#[derive(Clone, Debug)]
pub enum Mixed<C> {
    /// A reference to any [`Column`], or an [`Expr`].
    Column(C),
    /// The same value in every row.
    Constant(Constant),
}

impl<C: Operand> ToOperand for Mixed<C> {
    type Home = C::Home;

    fn operand(&self, _: Token) -> Source<'_> {
        match self {
            Self::Column(column) => column.operand(Token),
            Self::Constant(constant) => constant.source(Token),
        }
    }
}

impl ToOperand for Expr {
    type Home = Deferred;

    fn operand(&self, _: Token) -> Source<'_> {
        self.source(Token)
    }
}

macro_rules! constants {
    ($($value:ty),*) => {$(
        impl ToOperand for $value {
            type Home = Anywhere;

            fn operand(&self, _: Token) -> Source<'_> {
                Source::Expr(Constant::from(<$value>::clone(self)).into())
            }
        }
    )*};
}

constants!(Constant, &str, &String, String, bool, i32, i64, u32, u64, f32, f64);

/// What a `&str` parameter would take by coercion.
macro_rules! borrowed_texts {
    ($($text:ty),*) => {$(
        impl ToOperand for $text {
            type Home = Anywhere;

            fn operand(&self, _: Token) -> Source<'_> {
                Source::Expr(Constant::from(self as &str).into())
            }
        }
    )*};
}

borrowed_texts!(&&str, &&&str, &&String, &&&String, &mut str, &mut String, &&mut String);
borrowed_texts!(
    &Cow<'_, str>,
    &&Cow<'_, str>,
    &Box<str>,
    &Rc<str>,
    &Arc<str>,
    &Rc<String>,
    &Arc<String>
);

impl ToSource for Expr {
    type Home = Deferred;

    fn source(&self, _: Token) -> Source<'_> {
        Source::Expr(self.clone())
    }
}

impl ToSource for Constant {
    type Home = Anywhere;

    fn source(&self, _: Token) -> Source<'_> {
        self.0.source(Token)
    }
}

macro_rules! deferred_strings {
    ($($input:ty),*) => {$(
        impl Strings for $input {
            type Text = Expr;
            type Mask = Expr;
            type Numbers = Expr;
            type Lists = Expr;
        }
    )*};
}

deferred_strings!(Expr, Constant);

impl FromOutput for Expr {
    fn from_output(output: Output) -> Result<Self> {
        match output {
            Output::Expr(expr) => Ok(expr),
            _ => Err(wrong_type("the first operand must be a column, since another is")),
        }
    }
}

macro_rules! joint_home {
    ($last:ident) => { $last::Home };
    ($first:ident, $($rest:ident),*) => { <$first::Home as Home>::Then<joint_home!($($rest),*)> };
}

macro_rules! tuples {
    () => {};
    ($first:ident $(, $rest:ident)*) => {
        impl<$first: Operand, $($rest: Operand),*> ToOperands for ($first, $($rest),*) {
            type Home = joint_home!($first $(, $rest)*);

            #[allow(non_snake_case, reason = "each value is named for its type")]
            fn operands(&self, _: Token) -> Vec<Source<'_>> {
                let ($first, $($rest),*) = self;
                vec![$first.operand(Token), $($rest.operand(Token)),*]
            }
        }

        tuples!($($rest),*);
    };
}

tuples!(A, B, C, D, E, F, G, H, I, J, K, L);

macro_rules! sequences {
    ($([$($generics:tt)*] $sequence:ty;)*) => {$(
        impl<O: Operand, $($generics)*> ToOperands for $sequence {
            type Home = O::Home;

            fn operands(&self, _: Token) -> Vec<Source<'_>> {
                self.iter().map(|operand| operand.operand(Token)).collect()
            }
        }
    )*};
}

sequences! {
    [] Vec<O>;
    [] &[O];
    [const N: usize] [O; N];
}
