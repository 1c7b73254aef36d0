//! SQL's logic, in which a null is an unknown value.

use std::ops::{BitAnd, BitOr, Not};

use super::logic::check_booleans;
use super::prelude::*;
use crate::expr::Expr;
use crate::parameters::Logic;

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
        0.05
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        cpu::reduce::kleene(call, self.decisive)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        kernels::masks::kleene(stream, call, self.decisive)
    }
}
