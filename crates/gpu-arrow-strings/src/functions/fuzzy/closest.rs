//! The closest name to each row, on the host.

use std::sync::Arc;

use arrow_array::types::{ArrowPrimitiveType, Float64Type, Int32Type};
use arrow_array::{Array, ArrayRef, Int32Array, PrimitiveArray, StructArray};
use arrow_schema::DataType;

use super::Metric;
use super::best_match::BestMatch;
use super::cpu::{distance, narrow, similarity, work};
use super::lanes::{LANES, MAX_CHARACTERS, RowGroup};
use crate::column::operands::OnCpu;
use crate::error::Result;
use crate::process::interrupt::Pace;

/// A name's index and its score.
type Found<Score> = Option<(i32, Score)>;

pub(super) fn best_match(call: &OnCpu, op: &BestMatch) -> Result<ArrayRef> {
    match op.metric {
        Metric::Levenshtein => in_groups::<Int32Type>(call, |rows, pace| nearest(rows, op, pace)),
        Metric::JaroWinkler => {
            in_groups::<Float64Type>(call, |rows, pace| Ok(most_alike(rows, op, pace)))
        }
    }
}

fn in_groups<T: ArrowPrimitiveType>(
    call: &OnCpu,
    find: impl Fn(&RowGroup, &mut Pace) -> Result<[Found<T::Native>; LANES]>,
) -> Result<ArrayRef> {
    let (rows, mut pace, mut found) = (call.text(), Pace::new(), vec![None; call.rows]);
    let mut valid = Vec::from_iter((0..call.rows).filter(|row| rows.get(*row).is_some()));
    // Long rows are slow, and so are kept together.
    valid.sort_by_key(|row| rows.value(*row).len() > MAX_CHARACTERS);
    for group in valid.chunks(LANES) {
        let answers =
            find(&RowGroup::new(group.iter().map(|row| rows.value(*row)).collect()), &mut pace)?;
        group.iter().zip(answers).for_each(|(row, answer)| found[*row] = answer);
    }
    let DataType::Struct(fields) = call.result_type else { unreachable!("the result is a struct") };
    let indexes = Int32Array::from_iter(found.iter().map(|own| own.map(|own| own.0)));
    let scores = PrimitiveArray::<T>::from_iter(found.iter().map(|own| own.map(|own| own.1)));
    let nulls = indexes.nulls().cloned();
    Ok(Arc::new(StructArray::try_new(
        fields.clone(),
        vec![Arc::new(indexes), Arc::new(scores)],
        nulls,
    )?))
}

fn nearest(group: &RowGroup, op: &BestMatch, pace: &mut Pace) -> Result<[Found<i32>; LANES]> {
    // A name counts if its distance is under the limit.
    let first_limit = u32::try_from(op.max_distance()).unwrap_or(u32::MAX).saturating_add(1);
    let (mut best, mut limits) = ([None; LANES], [0; LANES]);
    limits[..group.rows.len()].fill(first_limit);
    for (index, name) in (0..).zip(op.names().iter()) {
        if !pace.allows(work(name, group.longest)) {
            break;
        }
        let least = group.least_distances(name);
        if (0..LANES).fold(true, |all, lane| all & (least[lane] >= limits[lane])) {
            continue;
        }
        for (lane, row) in group.rows.iter().enumerate() {
            if least[lane] < limits[lane]
                && let edits = narrow(distance(row, name)?)?
                && edits.unsigned_abs() < limits[lane]
            {
                (best[lane], limits[lane]) = (Some((index, edits)), edits.unsigned_abs());
            }
        }
    }
    Ok(best)
}

fn most_alike(group: &RowGroup, op: &BestMatch, pace: &mut Pace) -> [Found<f64>; LANES] {
    /// For the rounding of 32-bit floats.
    const SLACK: f64 = 1e-5;
    let (mut best, mut needed, mut roughly) =
        ([None; LANES], [op.min_similarity(); LANES], [2.0; LANES]);
    roughly[..group.rows.len()].fill((op.min_similarity() - SLACK) as f32);
    for (index, name) in (0..).zip(op.names().iter()) {
        if !pace.allows(work(name, group.longest)) {
            break;
        }
        let most = group.greatest_similarities(name);
        if (0..LANES).fold(true, |all, lane| all & (most[lane] < roughly[lane])) {
            continue;
        }
        for (lane, row) in group.rows.iter().enumerate() {
            if most[lane] >= roughly[lane]
                && let score = similarity(row, name)
                && score >= needed[lane]
            {
                (best[lane], needed[lane]) = (Some((index, score)), score.next_up());
                roughly[lane] = (score - SLACK) as f32;
            }
        }
    }
    best
}
