//! Hashes, digests and signatures, on the host.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, UInt64Array};
use arrow_buffer::{NullBufferBuilder, OffsetBuffer};
use sha1::{Digest, Sha1};
use twox_hash::XxHash64;

use super::minhash::{MERSENNE_PRIME, MinHash};
use super::{HashAlgorithm, HashOptions};
use crate::column::layout::with_rows;
use crate::column::lists::Lists;
use crate::column::operands::OnCpu;
use crate::column::texts::Texts;
use crate::error::{Result, list_overflow, no_room};

/// The hashes that go through one permutation before the next takes its turn.
const BATCH: usize = 512;

#[inline]
fn hash_of(text: &str, algorithm: HashAlgorithm, seed: u64) -> u64 {
    match algorithm {
        HashAlgorithm::Xxh64 => XxHash64::oneshot(seed, text.as_bytes()),
        HashAlgorithm::Sha1 => {
            u64::from_le_bytes(*Sha1::digest(text).first_chunk().expect("it has twenty bytes"))
        }
    }
}

pub(super) fn hash(call: &OnCpu, HashOptions { algorithm, seed }: HashOptions) -> ArrayRef {
    let hash = |row: Option<&str>| row.map_or(0, |row| hash_of(row, algorithm, seed));
    let hashes = with_rows!(call.text(), rows => rows.iter().map(hash).collect());
    Arc::new(UInt64Array::new(hashes, call.first().nulls().cloned()))
}

pub(super) fn digest<D: Digest>(call: &OnCpu) -> Result<ArrayRef> {
    let valid_rows = call.rows - call.first().null_count();
    let mut texts = Texts::new(call, valid_rows * 2 * <D as Digest>::output_size());
    let mut digits = [[0; 2]; 32];
    with_rows!(call.text(), rows => for row in rows {
        texts.add_string(row.map(|row| in_hexadecimal(&D::digest(row), &mut digits)));
    });
    texts.finish()
}

fn in_hexadecimal<'a>(bytes: &[u8], digits: &'a mut [[u8; 2]]) -> &'a str {
    for (pair, byte) in digits.iter_mut().zip(bytes) {
        *pair = [byte >> 4, byte & 15].map(|half| b"0123456789abcdef"[usize::from(half)]);
    }
    str::from_utf8(digits[..bytes.len()].as_flattened()).expect("digits are ASCII")
}

pub(super) fn minhash(call: &OnCpu, op: &MinHash) -> Result<ArrayRef> {
    let (length, mut hashes) = (op.factors.len(), Vec::with_capacity(BATCH));
    let (mut values, mut offsets) = (Vec::new(), vec![0]);
    let (mut nulls, mut failure) = (NullBufferBuilder::new(call.rows), None);
    op.shape.for_each_list(call.first().as_list(), |grams, pace| {
        let (start, end) = (values.len(), values.len() + length);
        if grams.count() > 0 && failure.is_none() {
            failure = match i32::try_from(end) {
                Ok(_) => values.try_reserve(length).err().map(|_| no_room(8 * end)),
                Err(_) => Some(list_overflow()),
            };
        }
        if grams.count() > 0 && failure.is_none() {
            values.resize(end, u64::MAX);
            for first in (0..grams.count()).step_by(BATCH) {
                let batch = (first..grams.count().min(first + BATCH)).map(|place| grams.get(place));
                let batch = batch.take_while(|gram| pace.allows(gram.len() + length));
                hashes.clear();
                hashes.extend(batch.map(|gram| hash_of(gram, op.algorithm, 0)));
                let permutations = op.factors.iter().zip(&op.addends);
                for (least, (a, b)) in values[start..].iter_mut().zip(permutations) {
                    *least = lowered(*least, &hashes, *a, *b);
                }
            }
        }
        offsets.push(values.len() as i32);
        nulls.append(grams.count() > 0);
    })?;
    failure.map_or(Ok(()), Err)?;
    let items: ArrayRef = Arc::new(UInt64Array::from(values));
    let (offsets, nulls) = (OffsetBuffer::new(offsets.into()), nulls.finish());
    Lists { offsets, items: items.clone(), nulls }.with_items(call.result_type, items)
}

/// The least of `least` and the permuted hashes.
///
/// The remainder of `x` is its low 61 bits plus at most 7, unless that sum wraps. So `8 * (x + 8)`,
/// which drops the other bits, is small wherever the remainder can be, and rules out nearly every
/// hash with one multiplication.
#[inline]
fn lowered(mut least: u64, hashes: &[u64], a: u64, b: u64) -> u64 {
    let (key_factor, key_addend) = (a << 3, b.wrapping_add(8) << 3);
    let bound_for = |least: u64| least.saturating_add(8).saturating_mul(8);
    let mut bound = bound_for(least);
    let mut try_hash = |hash: &u64| {
        if hash.wrapping_mul(key_factor).wrapping_add(key_addend) <= bound {
            std::hint::cold_path();
            least = least.min(hash.wrapping_mul(a).wrapping_add(b) % MERSENNE_PRIME);
            bound = bound_for(least);
        }
    };
    let (eights, rest) = hashes.as_chunks::<8>();
    eights.iter().for_each(|eight| eight.iter().for_each(&mut try_hash));
    rest.iter().for_each(try_hash);
    least
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_test_loses_no_value_near_a_multiple_of_the_prime() {
        let near =
            |top: u64| (0..24).map(move |step| (top << 61).wrapping_add(step).wrapping_sub(12));
        for value in (0..8).flat_map(near) {
            for least in (0..24).chain([MERSENNE_PRIME - 1, u64::MAX]) {
                assert_eq!(lowered(least, &[value], 1, 0), least.min(value % MERSENNE_PRIME));
            }
        }
    }
}
