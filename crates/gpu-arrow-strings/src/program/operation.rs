//! What the engine knows of a function.

use std::any::Any;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::DataType;

use crate::column::operands::{OnCpu, Type};
use crate::error::Result;
#[cfg(feature = "cuda")]
use crate::gpu::{GpuResult, OnGpu, Outcome, Stream};
use crate::pattern::Pattern;
use crate::pattern::automaton::Need;

/// A function with its options resolved. Equal values do equal work.
pub(crate) trait Operation: Identity + Send + Sync {
    fn name(&self) -> &'static str;

    /// As they are printed after the operands.
    fn options(&self) -> String {
        String::new()
    }

    /// Refuses operands of the wrong types, so the methods below need not.
    fn result_type(&self, operands: &[Type]) -> Result<DataType>;

    /// On one core, in nanoseconds for each byte of typical input. It is only a first guess.
    fn cost(&self) -> f64;

    fn role(&self) -> Role {
        Role::Items
    }

    /// Whether a null row gives null, so that only a dictionary's values need be looked at.
    fn keeps_nulls(&self) -> bool {
        true
    }

    fn categories(&self) -> Categories {
        if self.role() == Role::Plumbing { Categories::PassedOn } else { Categories::AsText }
    }

    /// Whether a few slow rows set the time of a chunk on the GPU, so that fewer chunks are faster.
    fn has_slow_rows(&self) -> bool {
        false
    }

    /// The pattern whose tables its kernels need. They take a while to build.
    fn automata(&self) -> Option<(&Pattern, Need)> {
        None
    }

    /// Whether [`Self::build_tables`] has nothing left to do.
    fn has_tables(&self) -> bool {
        self.automata().is_none_or(|(pattern, need)| pattern.automata().is_built(need))
    }

    /// Does ahead of time what the first launch would.
    fn build_tables(&self) {
        self.automata().map(|(pattern, need)| pattern.automata().plan(need));
    }

    /// On one thread.
    fn on_cpu(&self, call: &OnCpu) -> Result<ArrayRef>;

    /// Queues the kernels for one row or more. They may still be running when this returns, but
    /// none that can leave a row undecided or set the report's flag.
    #[cfg(feature = "cuda")]
    fn on_gpu(&self, stream: &mut Stream, call: &OnGpu) -> GpuResult<Outcome>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// It takes a value for each row, or for each item if it is given lists.
    Items,
    /// As `Items`, but it only picks a part of its operand, which costs nothing.
    Projection,
    /// It takes each row whole, list or not.
    Rows,
    /// As `Rows`, but it only moves rows about for a `Select`, and so is not counted as a call.
    Plumbing,
}

/// What an operation does with the values of an ordered dictionary, whose order is not their text's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Categories {
    AsText,
    /// They may be in its result.
    PassedOn,
    /// It asks which of two comes first.
    Ranked,
}

/// `Eq` and `Hash` for trait objects.
pub(crate) trait Identity: Any {
    fn equals(&self, other: &dyn Any) -> bool;
    fn feed(&self, hasher: &mut dyn Hasher);
}

impl<T: Any + PartialEq + Hash> Identity for T {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn feed(&self, mut hasher: &mut dyn Hasher) {
        (self.type_id(), self).hash(&mut hasher);
    }
}

/// A shared operation.
#[derive(Clone)]
pub(crate) struct Op(Arc<dyn Operation>);

impl<O: Operation> From<O> for Op {
    fn from(operation: O) -> Self {
        Self(Arc::new(operation))
    }
}

impl Deref for Op {
    type Target = dyn Operation;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl PartialEq for Op {
    fn eq(&self, other: &Self) -> bool {
        (*self.0).equals(&*other.0)
    }
}

impl Eq for Op {}

impl Hash for Op {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (*self.0).feed(hasher);
    }
}
