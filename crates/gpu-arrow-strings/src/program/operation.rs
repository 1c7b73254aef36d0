//! What the engine knows of a function.

use std::any::Any;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::{DataType, Field};

use crate::column::nulls::{filled_in, has_untyped};
use crate::column::operands::{OnCpu, Type, item_type};
use crate::error::{Result, wrong_type};
#[cfg(feature = "cuda")]
use crate::gpu::{GpuResult, OnGpu, Outcome, Stream};
use crate::pattern::plan::Search;

/// A function with its options resolved. Equal values do equal work.
pub(crate) trait Operation: Identity + Send + Sync {
    fn name(&self) -> &'static str;

    /// As they are printed after the operands.
    fn options(&self) -> String {
        String::new()
    }

    /// Refuses operands of the wrong types, so the methods below need not.
    fn result_type(&self, operands: &[Type]) -> Result<DataType>;

    /// The type that the operand at this position is to have, if it holds nulls of no type.
    fn type_of_null(&self, _position: usize, operands: &[Type]) -> DataType {
        first_typed(operands).unwrap_or(DataType::Utf8)
    }

    /// A faster operation that has this text, the last operand, as an option instead.
    fn with_constant(&self, _last: &str) -> Option<Op> {
        None
    }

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

    /// The field that it takes out of these structs, if that is what it does.
    fn taken_field<'a>(&self, _structs: &'a DataType) -> Option<&'a Field> {
        None
    }

    /// See [`Expr::can_fail`](super::Expr::can_fail).
    fn can_fail(&self) -> bool {
        true
    }

    /// How many ordinary steps this one counts as when the GPU's chunk size is chosen. An
    /// operation that launches many kernels returns more than 1, and so gets larger chunks.
    fn gpu_steps(&self) -> usize {
        1
    }

    /// Whether a few slow rows set the time of a chunk on the GPU, so that fewer chunks are faster.
    fn has_slow_rows(&self) -> bool {
        false
    }

    /// Why its kernels leave single rows to the CPU.
    #[cfg(feature = "cuda")]
    fn reason_for_undecided_rows(&self) -> crate::reason::CpuReason {
        crate::reason::CpuReason::WorkLimit
    }

    /// The pattern whose tables its kernels need. They take a while to build.
    fn search(&self) -> Option<&Search> {
        None
    }

    /// Whether [`Self::build_tables`] has nothing left to do.
    fn has_tables(&self) -> bool {
        self.search().is_none_or(Search::is_built)
    }

    /// Does ahead of time what the first launch would.
    fn build_tables(&self) {
        self.search().map(Search::strategy);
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

impl Categories {
    /// Refuses to rank ordered categories by their text. Otherwise says whether the result may
    /// hold some.
    pub(crate) fn check(self, has_ordered_operand: bool) -> Result<bool> {
        match self {
            Self::Ranked if has_ordered_operand => Err(wrong_type(
                "the categories of an ordered dictionary have an order of their own, which \
                 functions do not know: list the wanted ones for is_in, or cast the column to \
                 plain values",
            )),
            _ => Ok(has_ordered_operand && self == Self::PassedOn),
        }
    }
}

/// The type of the first of these operands that has one, or of its items.
pub(crate) fn first_typed(operands: &[Type]) -> Option<DataType> {
    let mut types = operands.iter().map(|operand| item_type(operand.data_type));
    types.find(|own| !has_untyped(own)).cloned()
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

impl Op {
    /// The type that the operand at this position must be given, if it holds nulls of no type.
    pub(crate) fn type_for(&self, position: usize, operands: &[Type]) -> Option<DataType> {
        let Type { data_type, is_constant } = operands[position];
        has_untyped(data_type).then(|| {
            let wanted = self.type_of_null(position, operands);
            let has_lists = operands.iter().any(|own| matches!(own.data_type, DataType::List(_)));
            match has_lists && !is_constant && self.role() == Role::Items {
                true => filled_in(data_type, &DataType::new_list(wanted, true)),
                false => filled_in(data_type, &wanted),
            }
        })
    }
}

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
