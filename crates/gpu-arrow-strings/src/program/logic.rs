//! The operators of expressions: `&` and `|` are SQL's logic, in which a null is an unknown value.

use std::ops::{BitAnd, BitOr, Not};

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_schema::DataType;

use super::Expr;
use super::operation::Operation;
use crate::column::masks::{self, Logic};
use crate::column::operands::{OnCpu, Type};
use crate::error::{Result, wrong_type};
#[cfg(feature = "cuda")]
use crate::gpu::{self, GpuResult, OnGpu, Outcome, Stream};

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
pub(crate) struct Kleene {
    pub decisive: bool,
}

impl Operation for Kleene {
    fn name(&self) -> &'static str {
        if self.decisive { "or_kleene" } else { "and_kleene" }
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        check_booleans(operands)
    }

    fn type_of_null(&self, _: usize, _: &[Type]) -> DataType {
        DataType::Boolean
    }

    fn cost(&self) -> f64 {
        0.004
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        masks::kleene(call, self.decisive)
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        gpu::primitives::masks::kleene(stream, call, self.decisive)
    }
}

impl Operation for Logic {
    fn name(&self) -> &'static str {
        match self {
            Self::And => "and",
            Self::Or => "or",
            Self::Not => "not",
        }
    }

    fn result_type(&self, operands: &[Type]) -> Result<DataType> {
        check_booleans(operands)
    }

    fn type_of_null(&self, _: usize, _: &[Type]) -> DataType {
        DataType::Boolean
    }

    fn cost(&self) -> f64 {
        0.004
    }

    fn can_fail(&self) -> bool {
        false
    }

    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef> {
        let last = &call.operands[call.operands.len() - 1].value;
        Ok(masks::combine(*self, call.first().as_boolean(), last.as_boolean()))
    }

    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome> {
        let last = &call.operands[call.operands.len() - 1].value;
        gpu::primitives::masks::combine(stream, *self, call.first(), last)
    }
}

pub(crate) fn check_booleans(operands: &[Type]) -> Result<DataType> {
    match operands.iter().find(|operand| *operand.data_type != DataType::Boolean) {
        Some(other) => Err(wrong_type(format!("expected booleans, not {}", other.data_type))),
        None => Ok(DataType::Boolean),
    }
}
