//! SQL's logic, in which a null is an unknown value.

use std::ops::{BitAnd, BitOr, Not};

use arrow_array::BooleanArray;

use super::logic::check_booleans;
use super::prelude::*;
use crate::expr::Expr;
use crate::parameters::Logic;

/// SQL's `AND`: false if either is false, and otherwise null if either is null.
///
/// # Errors
/// If an operand holds no booleans, the columns differ in length, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{ops::*, *}};
/// let unknown = BooleanArray::new_null(2);
/// let both = and_kleene(&BooleanArray::from(vec![false, true]), &unknown)?;
/// assert_eq!(both, BooleanArray::from(vec![Some(false), None]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn and_kleene<L: Operand, R: Operand>(
    left: L,
    right: R,
) -> Result<<(L, R) as Operands>::Each<BooleanArray>> {
    run_on((left, right), Kleene { decisive: false })
}

/// SQL's `OR`: true if either is true, and otherwise null if either is null.
///
/// # Errors
/// If an operand holds no booleans, the columns differ in length, or a demanded GPU fails.
///
/// ```
/// # use {arrow_array::*, gpu_arrow_strings::{ops::*, *}};
/// let unknown = BooleanArray::new_null(2);
/// let either = or_kleene(&BooleanArray::from(vec![false, true]), &unknown)?;
/// assert_eq!(either, BooleanArray::from(vec![None, Some(true)]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn or_kleene<L: Operand, R: Operand>(
    left: L,
    right: R,
) -> Result<<(L, R) as Operands>::Each<BooleanArray>> {
    run_on((left, right), Kleene { decisive: true })
}

pub(crate) const FUNCTIONS: &[Function] = &[
    entry!(and_kleene(2..=2) [] "SQL's AND" => |_| Kleene { decisive: false }),
    entry!(or_kleene(2..=2) [] "SQL's OR" => |_| Kleene { decisive: true }),
];

macro_rules! operators {
    ($($operand:ty),*) => {$(
        impl<R: Into<Expr>> BitAnd<R> for $operand {
            type Output = Expr;

            fn bitand(self, right: R) -> Expr {
                Expr::call(Kleene { decisive: false }, vec![self.into(), right.into()])
            }
        }

        impl<R: Into<Expr>> BitOr<R> for $operand {
            type Output = Expr;

            fn bitor(self, right: R) -> Expr {
                Expr::call(Kleene { decisive: true }, vec![self.into(), right.into()])
            }
        }

        impl Not for $operand {
            type Output = Expr;

            fn not(self) -> Expr {
                Expr::call(Logic::Not, vec![self.into()])
            }
        }
    )*};
}

operators!(Expr, &Expr);

/// One operand with this value settles the result, whatever the other is.
#[derive(Hash, PartialEq)]
struct Kleene {
    decisive: bool,
}

impl Operation for Kleene {
    fn name(&self) -> &'static str {
        if self.decisive { "or_kleene" } else { "and_kleene" }
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        check_booleans(operands)
    }

    fn cost(&self) -> f64 {
        0.004
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::reduce::kleene(call, self.decisive)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        kernels::masks::kleene(stream, call, self.decisive)
    }
}
