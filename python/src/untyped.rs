//! Finding types for nulls that have none, such as `None` and the rows of an empty list.

use arrow_schema::{DataType, TimeUnit};

use crate::work::Result;

/// In the order in which they are tried.
const USUAL: [DataType; 3] = [DataType::Utf8, DataType::Int64, DataType::Boolean];
/// In each round. Operands that these guesses do not reach are text.
const MAX_GUESSES: usize = 729;

/// Whether it is the type of nulls, or holds that.
pub fn is_untyped(data_type: &DataType) -> bool {
    match data_type {
        DataType::List(item) | DataType::LargeList(item) => is_untyped(item.data_type()),
        DataType::Struct(fields) => fields.iter().any(|field| is_untyped(field.data_type())),
        other => other.is_null(),
    }
}

/// Runs `attempt` with a type for each operand, of which only those of the untyped count, until it
/// succeeds. A second round adds rarer types, and the `likely` one. The error is that of the first try.
pub fn with_guesses<T>(
    operands: &[Option<&DataType>],
    likely: Option<DataType>,
    attempt: impl Fn(&[&DataType]) -> Result<T>,
) -> Result<T> {
    let guess = |types: &[DataType], mut digits: usize| {
        let types = operands.iter().map(|own| {
            let guessed = &types[digits % types.len()];
            digits /= if own.is_some_and(is_untyped) { types.len() } else { 1 };
            guessed
        });
        attempt(&Vec::from_iter(types))
    };
    guess(&USUAL, 0).or_else(|error| {
        let untyped = operands.iter().flatten().filter(|own| is_untyped(own)).count() as u32;
        let round = |types: &[DataType]| {
            let guesses = 1..types.len().saturating_pow(untyped).min(MAX_GUESSES);
            guesses.flat_map(|digits| guess(types, digits)).next()
        };
        let mut all = Vec::from_iter(USUAL.into_iter().chain(likely));
        all.extend(operands.iter().flatten().find(|own| own.is_temporal()).copied().cloned());
        all.push(DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())));
        all.extend(USUAL.map(|item| DataType::new_list(item, true)));
        round(&USUAL).or_else(|| round(&all)).ok_or(error)
    })
}
