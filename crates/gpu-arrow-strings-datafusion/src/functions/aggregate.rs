//! The library's reductions, as aggregate functions.
//!
//! Each depends only on how many values are true, false and null. Those counts are the state that
//! partitions exchange, and the library gives the answer for a mask that has them.

use std::sync::{Arc, LazyLock};

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BooleanArray, new_empty_array};
use datafusion::arrow::buffer::BooleanBuffer;
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, UInt64Type};
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::function::{
    AccumulatorArgs, AggregateFunctionSimplification, StateFieldsArgs,
};
use datafusion::logical_expr::utils::{AggregateOrderSensitivity, format_state_name};
use datafusion::logical_expr::{Accumulator, AggregateUDFImpl, Documentation, Expr, Signature};
use gpu_arrow_strings::FunctionOptions;

use super::cpu_engine;
use super::entry::Entry;
use crate::recognize::constant;

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct LibraryAggregate {
    entry: Arc<Entry>,
    /// What a correlated subquery gives where no row matches, if the options are known.
    of_no_rows: Option<ScalarValue>,
}

impl LibraryAggregate {
    pub(super) fn new(entry: Entry) -> Self {
        Self { entry: entry.into(), of_no_rows: None }
    }
}

impl AggregateUDFImpl for LibraryAggregate {
    fn name(&self) -> &str {
        &self.entry.name
    }

    fn signature(&self) -> &Signature {
        &self.entry.signature
    }

    fn documentation(&self) -> Option<&Documentation> {
        Some(&self.entry.documentation)
    }

    fn coerce_types(&self, types: &[DataType]) -> Result<Vec<DataType>> {
        self.entry.coerce_types(types)
    }

    fn return_type(&self, types: &[DataType]) -> Result<DataType> {
        let operand = self.entry.sort(types)?.operands[0];
        Ok(of_nothing(&self.entry, operand, &FunctionOptions::default())?.data_type())
    }

    fn default_value(&self, _: &DataType) -> Result<ScalarValue> {
        let by_default =
            || of_nothing(&self.entry, &DataType::Boolean, &FunctionOptions::default());
        self.of_no_rows.clone().map_or_else(by_default, Ok)
    }

    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        AggregateOrderSensitivity::Insensitive
    }

    /// This is the planner's only step that shows the options.
    fn simplify(&self) -> Option<AggregateFunctionSimplification> {
        let entry = self.entry.clone();
        Some(Box::new(move |mut aggregate: AggregateFunction, _| {
            entry.refuse_varying_options(&aggregate.params.args)?;
            let options = entry.sort(aggregate.params.args.iter().map(Expr::as_literal))?.options;
            if let Some(call) = entry.call(options.into_iter().filter(|(_, own)| own.is_some()))? {
                let of_no_rows = Some(of_nothing(&entry, &DataType::Boolean, &call.options())?);
                aggregate.func = Arc::new(Self { entry: entry.clone(), of_no_rows }.into());
            }
            Ok(Expr::AggregateFunction(aggregate))
        }))
    }

    fn state_fields(&self, state: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        let field = |name| Field::new(format_state_name(state.name, name), DataType::UInt64, true);
        Ok(["true", "false", "null"].map(field).map(Arc::new).into())
    }

    fn accumulator(&self, aggregate: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        if aggregate.is_distinct {
            return Err(self.entry.refusal("DISTINCT is not supported here"));
        }
        let call =
            self.entry.call(self.entry.sort(aggregate.exprs.iter().map(constant))?.options)?;
        let options =
            call.ok_or_else(|| self.entry.refusal("a required option is NULL"))?.options();
        Ok(Box::new(Tally { entry: self.entry.clone(), options, counts: [0; 3] }))
    }
}

#[derive(Debug)]
struct Tally {
    entry: Arc<Entry>,
    options: FunctionOptions,
    /// Of true, false and null values.
    counts: [u64; 3],
}

impl Accumulator for Tally {
    fn update_batch(&mut self, arguments: &[ArrayRef]) -> Result<()> {
        let mask = cast(&arguments[0], &DataType::Boolean)?;
        let mask = mask.as_boolean();
        let counts = [mask.true_count(), mask.false_count(), mask.null_count()];
        self.counts.iter_mut().zip(counts).for_each(|(total, count)| *total += count as u64);
        Ok(())
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Ok(self.counts.map(ScalarValue::from).into())
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        for (total, counts) in self.counts.iter_mut().zip(states) {
            *total += counts.as_primitive::<UInt64Type>().iter().flatten().sum::<u64>();
        }
        Ok(())
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        const BLOCK_ROWS: usize = 1 << 22;
        // The mask is made of slices of these, so that its size costs next to no memory.
        static BLOCKS: LazyLock<[BooleanArray; 3]> = LazyLock::new(|| {
            let [set, unset] = [BooleanBuffer::new_set, BooleanBuffer::new_unset]
                .map(|new| new(BLOCK_ROWS).into());
            [set, unset, BooleanArray::new_null(BLOCK_ROWS)]
        });
        let mut mask = vec![new_empty_array(&DataType::Boolean)];
        for (block, count) in BLOCKS.iter().zip(self.counts.map(|count| count as usize)) {
            let slice = |start| Array::slice(block, 0, BLOCK_ROWS.min(count - start));
            mask.extend((0..count).step_by(BLOCK_ROWS).map(slice));
        }
        reduce(&self.entry, &mask, &self.options)
    }

    fn size(&self) -> usize {
        size_of::<Self>()
    }
}

/// The answer for no rows of this type, which also checks the type and the options.
fn of_nothing(
    entry: &Entry,
    data_type: &DataType,
    options: &FunctionOptions,
) -> Result<ScalarValue> {
    reduce(entry, &[new_empty_array(data_type)], options)
}

fn reduce(entry: &Entry, column: &[ArrayRef], options: &FunctionOptions) -> Result<ScalarValue> {
    let rows = entry.function.apply([&cpu_engine()?.bind(column)], options);
    ScalarValue::try_from_array(&rows.map_err(|error| entry.refusal(error.message()))?[0], 0)
}
