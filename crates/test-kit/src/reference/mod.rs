//! The reference of each function: what a user would run without this library.
//!
//! That is arrow's kernel where it has one, and else a loop over the rows with std, `regex` or
//! chrono. The benchmarks time these too, so they are written to be quick.

mod fuzzy;
mod given;
mod json;
mod lists;
mod ngrams;
mod operands;
mod parse;
mod regexes;
mod sets;
mod shapes;
mod text;
mod times;
mod tokens;

use std::sync::{LazyLock, OnceLock};

use arrow::array::{Array, ArrayRef};
use arrow::datatypes::DataType;
use arrow::error::{ArrowError, Result};
use gpu_arrow_strings::catalogue::FunctionKind;
use gpu_arrow_strings::{Function, OptionValue};
use rayon::prelude::*;

use crate::{Call, Form, Operand, Options, Sort, Value, read};
use given::Given;

/// The result on operands that are no dictionaries, and no lists unless the function takes whole
/// ones. Text comes back as Utf8 or in the layout that the library promises.
type Answer = fn(&Given) -> Result<ArrayRef>;

/// What the kit knows of one function, beyond what the catalogue says.
pub(crate) struct Entry {
    name: &'static str,
    answer: Answer,
    pub signatures: &'static [&'static [Sort]],
    pub samples: Vec<(&'static str, Vec<OptionValue>)>,
    pub only_for: Vec<(&'static str, Sort)>,
    pub mend: fn(Options) -> Options,
    pub forms: OnceLock<Vec<Form>>,
}

impl Entry {
    fn new(name: &'static str, answer: Answer) -> Self {
        let (samples, only_for, forms) = Default::default();
        Self { name, answer, signatures: &[], samples, only_for, mend: |options| options, forms }
    }

    /// The sorts of operands to try, where the catalogue's kinds leave them open.
    fn taking(self, signatures: &'static [&'static [Sort]]) -> Self {
        Self { signatures, ..self }
    }

    /// The values to try for an option, where those for its kind will not do. The first is usual.
    fn trying(
        mut self,
        option: &'static str,
        values: impl IntoIterator<Item: Into<OptionValue>>,
    ) -> Self {
        self.samples.push((option, values.into_iter().map(Into::into).collect()));
        self
    }

    /// For options that depend on each other: `mend` makes any choice of samples a valid one.
    fn mending(self, mend: fn(Options) -> Options) -> Self {
        Self { mend, ..self }
    }

    /// The option goes only with a first operand of this sort.
    fn only_for(mut self, option: &'static str, sort: Sort) -> Self {
        self.only_for.push((option, sort));
        self
    }
}

pub(crate) fn entry(function: &Function) -> Result<&'static Entry> {
    static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
        let families: [fn() -> Vec<Entry>; _] = [
            text::entries,
            regexes::entries,
            sets::entries,
            parse::entries,
            operands::entries,
            lists::entries,
            ngrams::entries,
            json::entries,
            fuzzy::entries,
            tokens::entries,
        ];
        families.into_iter().flat_map(|entries| entries()).collect()
    });
    let name = function.name();
    let missing = || format!("{name} has no reference: add one in crates/test-kit/src/reference");
    let found = ENTRIES.iter().find(|entry| entry.name == name);
    found.ok_or_else(|| ArrowError::NotYetImplemented(missing()))
}

impl Call {
    /// The reference's answer, on the calling thread. Its text may be in any layout.
    ///
    /// Where the library must refuse a row, the error is an overflow, a division by zero, or a
    /// `ParseError` with the text of that row.
    pub fn reference(&self, operands: &[Operand]) -> Result<ArrayRef> {
        let answer = entry(self.function())?.answer;
        let answer = |operands: &[Operand]| answer(&Given::new(operands, self.options()));
        let operands = shapes::unpacked(operands)?;
        let is_list = |operand: &Operand| matches!(operand.data_type(), DataType::List(_));
        match self.function().kind() == FunctionKind::Rows && operands.iter().any(is_list) {
            true => shapes::on_items(&operands, answer),
            false => answer(&operands),
        }
    }

    /// The reference's answer for each of so many slices of the rows, each on a core of its own.
    pub fn reference_on_slices(&self, operands: &[Operand], count: usize) -> Result<Vec<ArrayRef>> {
        if count == 1 {
            return Ok(vec![self.reference(operands)?]);
        }
        // This compiles what the reference needs, so that the clones find it ready.
        self.reference(&shapes::sliced(operands, 0, 0))?;
        let rows = shapes::row_count(operands);
        let on_slice = |slice: usize| {
            let [start, end] = [slice, slice + 1].map(|edge| edge * rows / count);
            // Threads that share one `Regex` contend for its scratch space.
            self.clone().reference(&shapes::sliced(operands, start, end - start))
        };
        (0..count).into_par_iter().map(on_slice).collect()
    }

    /// The reference's answer as consecutive batches, by the quickest way.
    pub fn reference_on_all_cores(&self, operands: &[Operand]) -> Result<Vec<ArrayRef>> {
        let is_whole = self.function().kind() == FunctionKind::Reduction;
        self.reference_on_slices(operands, if is_whole { 1 } else { rayon::current_num_threads() })
    }

    /// The reference's rows. The operands may have anything under their nulls.
    pub fn expected(&self, operands: &[Operand]) -> Result<Vec<Value>> {
        let tidy = |operand: &Operand| Ok(operand.holding(shapes::tidied(operand.array())?));
        let operands = operands.iter().map(tidy).collect::<Result<Vec<_>>>()?;
        Ok(read(&self.reference(&operands)?))
    }

    /// The type that the manual promises, but that a dictionary's values stand for it.
    pub fn result_type(&self, operands: &[Operand]) -> DataType {
        let no_rows = shapes::sliced(operands, 0, 0);
        let result = self.reference(&no_rows).unwrap_or_else(|error| panic!("{self:?}: {error}"));
        shapes::in_layout(result.data_type(), &shapes::text_layout(operands))
    }
}
