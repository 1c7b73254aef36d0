//! Every layout and kind of input.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayData, ArrayRef, AsArray, DictionaryArray, Int8Array, StringArray, StringViewArray,
    make_array, make_view,
};
use arrow::buffer::Buffer;
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int8Type};
use gpu_arrow_strings::{char_length, contains, split, to_upper};
use test_kit::{Call, Rows};

use crate::harness::calls;
use crate::harness::layout::Layout;
use crate::harness::settings::rng;
use crate::harness::text::{self, MIXED};
use crate::harness::{Check, Tester, assert_values};

on_both_back_ends!(
    columns_with_no_text,
    slices_at_every_bit_offset,
    a_slice_costs_what_it_holds,
    bytes_outside_the_rows_need_not_be_text,
    views_that_overlap,
    dictionaries_with_every_key_type,
    a_dictionary_is_computed_once_a_value,
    typed_arrays_give_typed_results,
    an_upload_downloads_unchanged,
    many_batches_in_one_call,
);

fn sample(count: usize) -> Rows {
    text::short_rows(&mut rng(0), MIXED, count, 30)
}

fn columns_with_no_text(t: &Tester) {
    let empty = || Some(String::new());
    for rows in [vec![], vec![None; 33], vec![empty(); 33], vec![None, empty()]] {
        for layout in Layout::ALL {
            t.check_in(layout, &rows, calls::of_text());
        }
    }
    let no_values = Arc::new(StringArray::new_null(0));
    let array: ArrayRef = Arc::new(DictionaryArray::new(Int8Array::new_null(3), no_values));
    t.check_array(&"no values", &array, &[None, None, None], calls::of_text());
}

fn slices_at_every_bit_offset(t: &Tester) {
    let rows = sample(140);
    for (layout, offset) in Layout::UNPACKED.into_iter().cycle().zip(0..67) {
        let slice = layout.build(&rows).slice(offset, 70 - offset / 2);
        let rows = &rows[offset..][..slice.len()];
        t.check_array(&(layout, offset), &slice, rows, &calls::of_every_result_kind());
    }
}

fn a_slice_costs_what_it_holds(t: &Tester) {
    let rows = text::short_rows(&mut rng(0), MIXED, 10_000, 100);
    for layout in Layout::ALL {
        let (slice, before) = (layout.build(&rows).slice(5_000, 20), t.engine.stats());
        t.check_array(&layout, &slice, &rows[5_000..5_020], &[Call::of("to_upper")]);
        let uploaded = t.engine.stats().uploaded_bytes - before.uploaded_bytes;
        assert!(uploaded < 20_000 && (uploaded > 0) == t.on_gpu(), "{layout:?}: {uploaded} bytes");
    }
}

fn bytes_outside_the_rows_need_not_be_text(t: &Tester) {
    let data = ArrayData::builder(DataType::Utf8)
        .len(3)
        .add_buffer(Buffer::from_slice_ref([3, 7, 9, 11]))
        .add_buffer(Buffer::from(b"a\xFF\xF0ab\xCE\xA312ba\xE2b\xFF"));
    let array = make_array(data.build().unwrap());
    t.check_catalogue(&mut rng(0), &array);
}

fn views_that_overlap(t: &Tester) {
    let rng = &mut rng(0);
    let shared = text::text(rng, MIXED, 200);
    let mut range = || {
        let ends = [(); 2].map(|()| shared.floor_char_boundary(rng.usize(..200)));
        ends[0].min(ends[1])..ends[0].max(ends[1])
    };
    let ranges: Vec<_> = (0..100).map(|_| range()).collect();
    let views = ranges.iter().map(|r| make_view(shared[r.clone()].as_bytes(), 0, r.start as u32));
    let array = StringViewArray::new(views.collect(), vec![shared.as_bytes().into()], None);
    t.check_catalogue(rng, &(Arc::new(array) as _));
}

fn dictionaries_with_every_key_type(t: &Tester) {
    use DataType::*;
    let rows = sample(90);
    for key in [Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64] {
        let data_type = Dictionary(key.into(), Utf8.into());
        let array = cast(&Layout::PLAIN.build(&rows), &data_type).unwrap();
        t.check_array(&data_type, &array, &rows, &calls::of_every_result_kind());
    }
}

fn a_dictionary_is_computed_once_a_value(t: &Tester) {
    let repeated = |values: [&str; 3]| -> DictionaryArray<Int8Type> {
        values.into_iter().cycle().take(900).collect()
    };
    let upper = to_upper(&t.engine.bind(&repeated(["a", "ß", "c"]))).unwrap();
    assert_eq!(upper, repeated(["A", "SS", "C"]));
    assert_eq!(t.engine.stats().gpu_rows + t.engine.stats().cpu_rows, 3);
}

fn typed_arrays_give_typed_results(t: &Tester) {
    let rows = sample(40);
    let [small, large, views] = Layout::UNPACKED.map(|layout| layout.build(&rows));
    macro_rules! check {
        ($($array:expr),*) => {$(
            check!(@ $array, Call::of("to_upper"), to_upper());
            check!(@ $array, Call::of("char_length"), char_length());
            check!(@ $array, calls::search("contains", "ab"), contains("ab"));
            check!(@ $array, calls::search("split", "ab"), split("ab"));
        )*};
        (@ $array:expr, $call:expr, $function:ident($($argument:expr),*)) => {
            let one = $function(&t.engine.bind($array), $($argument),*).unwrap();
            let batches = $function(&t.engine.bind(&vec![$array]), $($argument),*).unwrap();
            let uploaded = $function(&t.engine.upload($array).unwrap(), $($argument),*).unwrap();
            for result in [&one, &batches[0], &uploaded.download().unwrap()] {
                let results = Ok(vec![make_array(result.to_data())]);
                Check::new(&$call, &rows).verify(&stringify!($array), &[$array.data_type()], results);
            }
        };
    }
    check!(small.as_string::<i32>(), large.as_string::<i64>(), views.as_string_view());
    check!(small.as_ref() as &dyn Array);
}

fn an_upload_downloads_unchanged(t: &Tester) {
    t.repeat(20, |rng| {
        let (rows, layout) = (text::ragged_rows(rng, MIXED), Layout::random(rng));
        let uploaded = t.upload(&layout.build(&rows));
        let unchanged = calls::replacing("a", "b").with("max", 0);
        assert_values(&uploaded.download().unwrap(), &calls::expected(&unchanged, &rows), &layout);
        let check = Check::new(&unchanged, &rows);
        check.verify(&layout, &[uploaded.data_type()], calls::fetch(&unchanged, [&uploaded]));
    });
}

fn many_batches_in_one_call(t: &Tester) {
    t.check_batches(&[], &[], &calls::of_every_result_kind());
    t.repeat(8, |rng| {
        let (mut rows, mut batches, mut layout) = (Rows::new(), Vec::new(), Layout::random(rng));
        let mixed = rng.bool();
        for _ in 0..rng.usize(2..40) {
            if mixed && rng.u8(..4) == 0 {
                layout = Layout::random(rng);
            }
            let count = text::pick(rng, &[0, 1, 7, 8, 31, 33, 100]);
            let mut batch = text::short_rows(rng, MIXED, count, 30);
            if rng.bool() {
                batch.retain(Option::is_some);
            }
            batches.push(layout.build(&batch));
            rows.extend(batch);
        }
        t.check_batches(&batches, &rows, &calls::of_every_result_kind());
    });
}
