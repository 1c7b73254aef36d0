//! How to make a column again on the CPU, from the arrays that were uploaded.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_select::concat::concat;

use super::Engine;
use crate::error::{Result, explain_overflow};

/// Bounds the time and the stack that a replay takes.
pub(super) const MAX_REPLAY_STEPS: usize = 256;

/// What one call does on the CPU, given its operands.
pub(super) type CpuStep = dyn Fn(&Engine, &[ArrayRef]) -> Result<ArrayRef> + Send + Sync;

#[derive(Clone)]
pub(super) struct Recipe {
    step: Arc<CpuStep>,
    operands: Arc<[Recipe]>,
    total_steps: usize,
}

impl Recipe {
    pub(super) fn of(batches: Vec<ArrayRef>) -> Self {
        Self { step: Arc::new(move |_, _| join(&batches)), operands: [].into(), total_steps: 1 }
    }

    /// `None` if it would be too long.
    pub(super) fn after(operands: Arc<[Self]>, step: Arc<CpuStep>) -> Option<Self> {
        let total_steps = 1 + operands.iter().map(|operand| operand.total_steps).sum::<usize>();
        (total_steps <= MAX_REPLAY_STEPS).then_some(Self { step, operands, total_steps })
    }

    pub(super) fn replay(&self, engine: &Engine) -> Result<ArrayRef> {
        let operands = self.operands.iter().map(|operand| operand.replay(engine));
        (self.step)(engine, &operands.collect::<Result<Vec<_>>>()?)
    }
}

pub(super) fn join(batches: &[ArrayRef]) -> Result<ArrayRef> {
    concat(&batches.iter().map(AsRef::as_ref).collect::<Vec<_>>()).map_err(explain_overflow)
}
