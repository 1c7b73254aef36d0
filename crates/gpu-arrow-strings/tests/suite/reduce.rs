//! `any` and `all`, against the rules of Arrow C++.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, BooleanArray, DictionaryArray, Float64Array, Int8Array, UInt8Array, make_array,
};
use arrow::buffer::{Buffer, NullBuffer};
use arrow::compute::cast;
use arrow::datatypes::DataType::{self, *};
use fastrand::Rng;
use gpu_arrow_strings::{Column, ReduceOptions, all, all_with_options, any, any_with_options};

use crate::harness::Tester;
use crate::harness::settings::{SETTINGS, rng};
use crate::harness::text::{self, pick};

pub const TYPES: [DataType; 12] =
    [Boolean, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float16, Float32, Float64];

on_both_back_ends!(
    generated_columns_of_every_type,
    one_deciding_value_anywhere,
    one_deciding_bit_in_megabytes,
    nan_is_true_and_negative_zero_is_false,
    several_batches_are_one_column,
    a_dictionary_stands_for_its_rows,
);

/// A slice that holds `values`. Under its nulls and around it lies `hidden`.
///
/// A true number has a single bit set, and a false float may be -0.0.
pub fn column(rng: &mut Rng, of: &DataType, values: &[Option<bool>], hidden: bool) -> ArrayRef {
    let margin = vec![Some(hidden); pick(rng, &[0, 1, 7, 35])];
    let padded = [&margin, values, &margin].concat();
    let truths = padded.iter().map(|value| value.unwrap_or(hidden));
    let nulls = padded.contains(&None);
    let nulls = nulls.then(|| padded.iter().map(Option::is_some).collect::<NullBuffer>());
    let Some(width) = of.primitive_width() else {
        return Arc::new(
            BooleanArray::new(truths.collect(), nulls).slice(margin.len(), values.len()),
        );
    };
    let value_bits = 8 * width - usize::from(of.is_floating());
    let mut bytes = Vec::<u8>::new();
    for truth in truths {
        let sign = u64::from(of.is_floating() && rng.bool()) << (8 * width - 1);
        let bits = sign | u64::from(truth) << rng.usize(..value_bits);
        bytes.extend(&bits.to_le_bytes()[..width]);
    }
    let data = arrow::array::ArrayData::builder(of.clone()).len(padded.len()).nulls(nulls);
    let data = data.add_buffer(Buffer::from_slice_ref(&bytes)).build().unwrap();
    make_array(data).slice(margin.len(), values.len())
}

/// Checks both functions on `input`, which holds `values`, with each kind of option.
fn verify<C: Column>(input: &C, values: &[Option<bool>], context: &str) {
    let context = format!("{context}, {} rows, {:?}", values.len(), *SETTINGS);
    let [has_true, has_false, has_null] =
        [Some(true), Some(false), None].map(|v| values.contains(&v));
    assert_eq!(any(input).unwrap(), Some(has_true), "any of {context}");
    assert_eq!(all(input).unwrap(), Some(!has_false), "all of {context}");

    let valid = values.iter().flatten().count();
    for (skip_nulls, min_count) in [(false, 0), (true, valid), (true, valid + 1)] {
        let options =
            ReduceOptions::default().with_skip_nulls(skip_nulls).with_min_count(min_count);
        let known = |decided| valid >= min_count && (decided || skip_nulls || !has_null);
        let expected =
            [known(has_true).then_some(has_true), known(has_false).then_some(!has_false)];
        let actual = [any_with_options(input, &options), all_with_options(input, &options)];
        assert_eq!(actual.map(Result::unwrap), expected, "any, all of {context}, {options:?}");
    }
}

pub fn check(t: &Tester, array: &ArrayRef, values: &[Option<bool>]) {
    verify(&t.engine.bind(array), values, &format!("host {}", array.data_type()));
    verify(&t.upload(array), values, &format!("uploaded {}", array.data_type()));
}

/// All `usual` or null, but for one value half of the time.
fn nearly_uniform(rng: &mut Rng, count: usize, usual: bool) -> Vec<Option<bool>> {
    let null_share = pick(rng, &[0.0, 0.0, 0.2, 0.2, 1.0]);
    let mut values: Vec<_> =
        (0..count).map(|_| (rng.f32() >= null_share).then_some(usual)).collect();
    if count > 0 && rng.bool() {
        let anywhere = rng.usize(..count);
        values[pick(rng, &[0, anywhere, count - 1])] = Some(!usual);
    }
    values
}

fn generated_columns_of_every_type(t: &Tester) {
    t.repeat(8, |rng| {
        for data_type in &TYPES {
            let (count, usual) = (text::row_count(rng), rng.bool());
            let values = nearly_uniform(rng, count, usual);
            check(t, &column(rng, data_type, &values, !usual), &values);
        }
    });
}

fn one_deciding_value_anywhere(t: &Tester) {
    let rng = &mut rng(0);
    for (data_type, count) in [(Boolean, 300_001), (Int8, 70_001), (Float64, 20_001)] {
        for (at, usual) in [(0, true), (count / 2, false), (count - 1, true), (count - 1, false)] {
            let mut values = vec![Some(usual); count];
            values[at] = Some(!usual);
            let uploaded = t.upload(&column(rng, &data_type, &values, usual));
            let answer = if usual { all(&uploaded) } else { any(&uploaded) };
            assert_eq!(answer.unwrap(), Some(!usual), "{data_type}, row {at} of {count}");
        }
    }
}

/// More than the threads of a large card read at once.
fn one_deciding_bit_in_megabytes(t: &Tester) {
    const BYTES: usize = 12 << 20;
    let rng = &mut rng(0);
    let places = [None, Some(BYTES - 1)].into_iter();
    for place in places.chain((0..4).map(|_| Some(rng.usize(..BYTES)))) {
        let mut bytes = vec![0_u8; BYTES];
        place.inspect(|at| bytes[*at] = 0x80);
        let numbers = UInt8Array::from(bytes);
        let bits = BooleanArray::new_from_packed(numbers.values().inner().clone(), 0, 8 * BYTES);
        for column in [Arc::new(numbers) as ArrayRef, Arc::new(bits)] {
            assert_eq!(any(&t.upload(&column)).unwrap(), Some(place.is_some()), "{place:?}");
        }
    }
}

fn nan_is_true_and_negative_zero_is_false(t: &Tester) {
    for data_type in [Float16, Float32, Float64] {
        for (number, truth) in [(f64::NAN, true), (f64::NEG_INFINITY, true), (-0.0, false)] {
            let array = cast(&Float64Array::from(vec![number; 40]), &data_type).unwrap();
            check(t, &array, &[Some(truth); 40]);
        }
    }
}

fn several_batches_are_one_column(t: &Tester) {
    t.repeat(12, |rng| {
        let usual = rng.bool();
        let values = nearly_uniform(rng, 100, usual);
        let batches: Vec<_> = values.chunks(33).map(|v| column(rng, &Int16, v, !usual)).collect();
        verify(&t.engine.bind(&batches), &values, "batches");
    });
}

fn a_dictionary_stands_for_its_rows(t: &Tester) {
    let values = [Some(false), None, Some(true)];
    for data_type in [Boolean, Int16] {
        for keys in [[Some(0), Some(1)], [Some(2), None], [Some(2), Some(2)]] {
            let encoded = column(&mut rng(0), &data_type, &values, true);
            let array = DictionaryArray::new(Int8Array::from_iter(keys), encoded);
            check(t, &(Arc::new(array) as _), &keys.map(|key| values[key? as usize]));
        }
    }
}
