//! Reducing a column to one value, wherever it lives.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_schema::DataType;

use super::sealed::Source;
use crate::column::dictionary::{unpack, value_type};
use crate::column::masks::Reduction;
use crate::column::table::Table;
use crate::engine::Engine;
use crate::error::{Result, wrong_type};
use crate::program::Program;

/// How [`any`](crate::any) and [`all`](crate::all) treat nulls, as in Arrow C++.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReduceOptions {
    skip_nulls: bool,
    min_count: usize,
}

impl Default for ReduceOptions {
    fn default() -> Self {
        Self { skip_nulls: true, min_count: 0 }
    }
}

impl ReduceOptions {
    /// With false, a null is an unknown value, and the result is `None` if it could matter.
    /// The default is true.
    #[must_use]
    pub fn with_skip_nulls(mut self, skip_nulls: bool) -> Self {
        self.skip_nulls = skip_nulls;
        self
    }

    /// Makes the result `None` if fewer values than this are valid. The default is 0.
    #[must_use]
    pub fn with_min_count(mut self, min_count: usize) -> Self {
        self.min_count = min_count;
        self
    }
}

/// One valid value equal to `decisive` settles the result as that.
pub(crate) fn decide(
    source: &Source,
    decisive: bool,
    options: &ReduceOptions,
) -> Result<Option<bool>> {
    let found = reduce(source, Reduction::HasValue(decisive))? > 0;
    let (rows, nulls) = match source {
        Source::Host(_, batches) if *options != ReduceOptions::default() => {
            let sum =
                |count: fn(&dyn Array) -> usize| batches.iter().map(|each| count(*each)).sum();
            (sum(|batch| batch.len()), sum(|batch| batch.logical_null_count()))
        }
        Source::Device(column) if *options != ReduceOptions::default() => {
            (column.len(), column.reduce(Reduction::NullCount)?)
        }
        _ => return Ok(Some(found == decisive)),
    };
    let unknown = rows - nulls < options.min_count || (!found && !options.skip_nulls && nulls > 0);
    Ok((!unknown).then_some(found == decisive))
}

pub(crate) fn check_reducible(data_type: &DataType, reduction: Reduction) -> Result<()> {
    match (value_type(data_type), reduction) {
        (DataType::Boolean | DataType::Null, _) => Ok(()),
        (_, Reduction::TrueCount) => Err(wrong_type(format!("expected booleans, not {data_type}"))),
        (values, _) if values.is_integer() || values.is_floating() => Ok(()),
        _ => Err(wrong_type(format!("expected booleans, integers or floats, not {data_type}"))),
    }
}

pub(crate) fn count_true(mask: &Source) -> Result<usize> {
    let Source::Host(_, batches) = mask else { return reduce(mask, Reduction::TrueCount) };
    let count = |batch: &&dyn Array| {
        check_reducible(batch.data_type(), Reduction::TrueCount)?;
        let plain = unpack(*batch)?;
        Ok(plain.as_deref().unwrap_or(*batch).as_boolean_opt().map_or(0, |mask| mask.true_count()))
    };
    batches.iter().map(count).sum()
}

fn reduce(source: &Source, reduction: Reduction) -> Result<usize> {
    source.data_types().try_for_each(|data_type| check_reducible(data_type, reduction))?;
    match source {
        Source::Host(engine, batches) => {
            let (engine, mut total) = (Engine::or_global(*engine)?, 0);
            for alike in batches.chunk_by(|left, right| left.data_type() == right.data_type()) {
                let program = match value_type(alike[0].data_type()) {
                    DataType::Null => continue,
                    values => Program::identity(values),
                };
                total +=
                    engine.reduce(&program, &Table::of_column(alike.iter().copied()), reduction)?;
                if total > 0 && reduction != Reduction::TrueCount {
                    break;
                }
            }
            Ok(total)
        }
        Source::Device(column) => column.reduce(reduction),
        Source::Expr(_) => Err(wrong_type(
            "a reduction needs rows, and an expression has none yet: \
             use Select::any, Select::all or Select::true_count, which take the batches",
        )),
    }
}
