//! What the engine knows of a function: one trait, and the arguments of one call.

use std::any::Any;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::DataType;
use smallvec::SmallVec;

use crate::error::Result;
#[cfg(feature = "cuda")]
use crate::gpu::{GpuResult, Outcome, Part, Stream};
use crate::layout::{Layout, Rows};
use crate::pattern::Pattern;
use crate::pattern::automaton::Need;

/// The operands or values of a plain call, which need no allocation: a small call takes microseconds.
pub(crate) type Few<T> = SmallVec<[T; 3]>;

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

/// What is known of an operand before any work.
#[derive(Clone, Copy)]
pub(crate) struct Type<'a> {
    pub data_type: &'a DataType,
    /// It has one row, which stands for all.
    pub is_constant: bool,
}

impl Type<'_> {
    pub(crate) fn layout(&self) -> Result<Layout> {
        Layout::of(self.data_type)
    }
}

pub(crate) struct Argument<'a, V> {
    pub value: V,
    pub data_type: &'a DataType,
    pub is_constant: bool,
}

impl<V> Argument<'_, V> {
    /// Where its value for this row lies.
    pub(crate) fn index(&self, row: usize) -> usize {
        if self.is_constant { 0 } else { row }
    }
}

pub(crate) struct Call<'a, V> {
    pub rows: usize,
    pub operands: Few<Argument<'a, V>>,
    pub result_type: &'a DataType,
    /// The CPU gives up with [`too_much_text`](crate::error::too_much_text) past this many bytes
    /// of result, and is then called on fewer rows.
    pub budget: usize,
}

pub(crate) type OnCpu<'a> = Call<'a, ArrayRef>;
#[cfg(feature = "cuda")]
pub(crate) type OnGpu<'a> = Call<'a, Part>;

impl<'a, V> Call<'a, V> {
    pub(crate) fn first(&self) -> &V {
        &self.operands[0].value
    }

    /// The same call on `rows` other rows, with a value made from each operand.
    pub(crate) fn map<W, E>(
        &self,
        rows: usize,
        mut value: impl FnMut(&Argument<'a, V>) -> Result<W, E>,
    ) -> Result<Call<'a, W>, E> {
        let operand = |operand: &Argument<'a, V>| {
            let &Argument { data_type, is_constant, .. } = operand;
            Ok(Argument { value: value(operand)?, data_type, is_constant })
        };
        let operands = self.operands.iter().map(operand).collect::<Result<_, E>>()?;
        Ok(Call { rows, operands, result_type: self.result_type, budget: self.budget })
    }

    /// Turns the types of a call on lists into those of the call on their items.
    pub(crate) fn of_items(mut self) -> Self {
        self.operands
            .iter_mut()
            .for_each(|operand| operand.data_type = item_type(operand.data_type));
        Self { result_type: item_type(self.result_type), ..self }
    }
}

impl OnCpu<'_> {
    /// The first operand, which holds strings.
    pub(crate) fn text(&self) -> Rows<'_> {
        self.operands[0].text()
    }
}

impl Argument<'_, ArrayRef> {
    pub(crate) fn text(&self) -> Rows<'_> {
        Rows::of(&self.value).expect("the operand's type was checked")
    }
}

/// The type of a list's items, or any other type itself.
pub(crate) fn item_type(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::List(field) => field.data_type(),
        other => other,
    }
}
