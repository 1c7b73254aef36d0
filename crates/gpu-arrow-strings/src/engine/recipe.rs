//! How to make a column again on the CPU, from the arrays that were uploaded.

use std::collections::HashMap;
use std::ptr;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_select::concat::concat;

use super::Engine;
use crate::error::{Result, explain_overflow};

/// Bounds the stack that a replay or a drop takes.
pub(super) const MAX_CHAIN_CALLS: usize = 256;

/// What one call does on the CPU, given its operands.
pub(super) type CpuStep = dyn Fn(&Engine, &[ArrayRef]) -> Result<ArrayRef> + Send + Sync;

pub(super) struct Recipe {
    step: Arc<CpuStep>,
    operands: Vec<Arc<Recipe>>,
    /// In the longest chain that leads here.
    calls: usize,
}

/// For each recipe, the uses still to come and its result, which is kept only until the last.
type Pending = HashMap<*const Recipe, (usize, Option<ArrayRef>)>;

impl Recipe {
    pub(super) fn of(batches: Vec<ArrayRef>) -> Arc<Self> {
        Arc::new(Self {
            step: Arc::new(move |_, _| join(&batches)),
            operands: Vec::new(),
            calls: 0,
        })
    }

    /// `None` if the chain would be too long.
    pub(super) fn after(operands: Vec<Arc<Self>>, step: Arc<CpuStep>) -> Option<Arc<Self>> {
        let calls = 1 + operands.iter().map(|operand| operand.calls).max()?;
        (calls <= MAX_CHAIN_CALLS).then(|| Arc::new(Self { step, operands, calls }))
    }

    /// Repeats each call once, however many others used its result.
    pub(super) fn replay(&self, engine: &Engine) -> Result<ArrayRef> {
        let mut pending = Pending::new();
        self.count_uses(&mut pending);
        self.make(engine, &mut pending)
    }

    fn count_uses(&self, pending: &mut Pending) {
        let (uses, _) = pending.entry(self).or_default();
        *uses += 1;
        if *uses == 1 {
            self.operands.iter().for_each(|operand| operand.count_uses(pending));
        }
    }

    fn make(&self, engine: &Engine, pending: &mut Pending) -> Result<ArrayRef> {
        let (uses, known) = pending.remove(&ptr::from_ref(self)).expect("its uses were counted");
        let result = match known {
            Some(result) => result,
            None => {
                let operands = self.operands.iter().map(|operand| operand.make(engine, pending));
                (self.step)(engine, &operands.collect::<Result<Vec<_>>>()?)?
            }
        };
        if uses > 1 {
            pending.insert(self, (uses - 1, Some(result.clone())));
        }
        Ok(result)
    }
}

pub(super) fn join(batches: &[ArrayRef]) -> Result<ArrayRef> {
    concat(&batches.iter().map(AsRef::as_ref).collect::<Vec<_>>()).map_err(explain_overflow)
}
