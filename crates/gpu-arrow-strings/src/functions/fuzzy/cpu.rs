//! Distances and similarities by `rapidfuzz`, kept from taking quadratic time on long strings.

use std::sync::Arc;

use arrow_array::types::{ArrowPrimitiveType, Float64Type, Int32Type};
use arrow_array::{ArrayRef, PrimitiveArray};
use foldhash::HashMap;
use rapidfuzz::distance::{jaro_winkler, levenshtein};

use super::Metric;
use crate::column::operands::OnCpu;
use crate::error::{Error, ErrorKind, Result};
use crate::process::interrupt::Pace;

/// Up to this, the square of a length is little work.
const SHORT_BYTES: usize = 2048;
/// The cells of the table of distances that one pair may take, which is a few seconds' work.
const MAX_CELLS: u64 = 1 << 38;

pub(super) fn pairs(call: &OnCpu, metric: Metric) -> Result<ArrayRef> {
    match metric {
        Metric::Levenshtein => {
            each_pair::<Int32Type>(call, |left, right| narrow(distance(left, right)?))
        }
        Metric::JaroWinkler => {
            each_pair::<Float64Type>(call, |left, right| Ok(similarity(left, right)))
        }
    }
}

fn each_pair<T: ArrowPrimitiveType>(
    call: &OnCpu,
    score: impl Fn(&str, &str) -> Result<T::Native>,
) -> Result<ArrayRef> {
    let (sides, mut pace) =
        ([0, 1].map(|side| (&call.operands[side], call.operands[side].text())), Pace::new());
    let scores =
        (0..call.rows).map(|row| match sides.map(|(own, rows)| rows.get(own.index(row))) {
            [Some(left), Some(right)] if pace.allows(work(left, right)) => {
                score(left, right).map(Some)
            }
            _ => Ok(None),
        });
    Ok(Arc::new(scores.collect::<Result<PrimitiveArray<T>>>()?))
}

pub(super) fn work(left: &str, right: &str) -> usize {
    (left.len() / 64 + 1).saturating_mul(right.len() + 64).min(u32::MAX as usize)
}

pub(super) fn narrow(distance: usize) -> Result<i32> {
    let overflow = |_| Error::of_a_row(ErrorKind::Overflow, "the distance overflows Int32");
    distance.try_into().map_err(overflow)
}

pub(super) fn distance(left: &str, right: &str) -> Result<usize> {
    if left.len().min(right.len()) <= SHORT_BYTES {
        return Ok(match left.is_ascii() && right.is_ascii() {
            true => levenshtein::distance(left.bytes(), right.bytes()),
            false => levenshtein::distance(left.chars(), right.chars()),
        });
    }
    // With a hint it tries narrow bands of the table first, so its time goes by the distance.
    let most = (MAX_CELLS / left.chars().count().min(right.chars().count()) as u64) as usize;
    let most = most.min(left.len().max(right.len()));
    let options = levenshtein::Args::default().score_cutoff(most).score_hint(0);
    levenshtein::distance_with_args(left.chars(), right.chars(), &options).ok_or_else(|| {
        let message =
            format!("the strings are over {most} edits apart, which is the limit at their length");
        Error::of_a_row(ErrorKind::Value, message)
    })
}

pub(super) fn similarity(left: &str, right: &str) -> f64 {
    match left.is_ascii() && right.is_ascii() {
        _ if left.len().max(right.len()) > SHORT_BYTES => similarity_of_long(left, right),
        true => jaro_winkler::similarity(left.bytes(), right.bytes()),
        false => jaro_winkler::similarity(left.chars(), right.chars()),
    }
}

/// In linear time. The places of one character pair up in order, so each character needs only a queue.
fn similarity_of_long(left: &str, right: &str) -> f64 {
    let sizes = [left, right].map(|text| text.chars().count());
    let reach = (sizes[0].max(sizes[1]) / 2).saturating_sub(1);
    let mut free = HashMap::<char, Vec<usize>>::default();
    right
        .chars()
        .rev()
        .zip((0..sizes[1]).rev())
        .for_each(|(c, at)| free.entry(c).or_default().push(at));
    let (mut is_paired, mut paired) = (vec![false; sizes[1]], String::new());
    for (place, c) in left.chars().enumerate() {
        let Some(places) = free.get_mut(&c) else { continue };
        while places.pop_if(|at| *at + reach < place).is_some() {}
        if let Some(at) = places.pop_if(|at| *at <= place + reach) {
            is_paired[at] = true;
            paired.push(c);
        }
    }
    let partners = right.chars().zip(is_paired).filter(|(_, is_paired)| *is_paired);
    let crossed = paired.chars().zip(partners).filter(|(own, (other, _))| own != other).count();
    let pairs = paired.chars().count() as f64;
    if pairs == 0.0 {
        return 0.0;
    }
    let in_order = (pairs - (crossed / 2) as f64) / pairs;
    let jaro = (pairs / sizes[0] as f64 + pairs / sizes[1] as f64 + in_order) / 3.0;
    let prefix = left.chars().zip(right.chars()).take(4).take_while(|(a, b)| a == b).count();
    if jaro > 0.7 { jaro + prefix as f64 * 0.1 * (1.0 - jaro) } else { jaro }
}
