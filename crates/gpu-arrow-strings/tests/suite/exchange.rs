//! Columns to and from another library on the device.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayData, ArrayRef, AsArray, BooleanArray, Int64Array, StringArray, StringViewArray,
};
use arrow::buffer::Buffer;
use arrow::datatypes::DataType;
use arrow::error::Result;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
use fastrand::Rng;
use gpu_arrow_strings::interop::{ArrowDeviceArray, Mixed, interruptible};
use gpu_arrow_strings::{
    Backend, DeviceArray, Function, FunctionOptions, Regex, char_length, expr::lit, list, to_upper,
};
use simulated_driver::Card;
use test_kit::{Sort, values_of};

use crate::harness::calls;
use crate::harness::columns::{NUMBER_TYPES, Style};
use crate::harness::foreign::{Neighbour, RawArray, driver};
use crate::harness::layout::Layout;
use crate::harness::settings::{SETTINGS, rng};
use crate::harness::text::{self, MIXED, pick};
use crate::harness::{Check, Tester, assert_refused, assert_values, builder};

on_both_back_ends!(
    exports_come_back,
    host_arrays_come_in,
    tensors_come_back,
    operands_and_regexes_by_name
);
in_small_chunks!(a_call_can_be_interrupted);

const SORTS: [Sort; 8] = [
    Sort::Text,
    Sort::Number,
    Sort::Flag,
    Sort::Time,
    Sort::Struct,
    Sort::List(&Sort::Text),
    Sort::List(&Sort::Flag),
    Sort::List(&Sort::Struct),
];

/// On a card of its own where that is simulated, since a wait runs every neighbour's work there.
fn on_gpu(test: impl FnOnce(&Tester)) {
    let ordinal = if SETTINGS.real_driver { 0 } else { Card::fresh().ordinal() };
    Tester::run(builder(Backend::Gpu).ordinal(ordinal), test);
}

fn neighbour(t: &Tester) -> Neighbour {
    let (probe, _) = t.engine.upload(&Int64Array::from(vec![0])).unwrap().export_array().unwrap();
    assert_eq!(probe.device_type, 2);
    Neighbour::on(probe.device_id as u32)
}

fn import(
    t: &Tester,
    data: &ArrayData,
    alter: impl FnOnce(&mut RawArray),
) -> Result<DeviceArray<ArrayRef>> {
    let mut neighbour = neighbour(t);
    let (mut array, schema) = neighbour.export(data, alter);
    // SAFETY: the neighbour's pointers into host memory are right.
    unsafe { t.engine.import_array(&mut array, &schema) }
}

fn read_export(t: &Tester, column: &DeviceArray<ArrayRef>) -> ArrayRef {
    let (exported, schema) = column.export_array().unwrap();
    neighbour(t).read(&exported.array, &DataType::try_from(&schema).unwrap())
}

pub fn check_every_sort(t: &Tester, rng: &mut Rng, count: usize) {
    for sort in SORTS {
        let style = Style { layout: Some(pick(rng, &Layout::ALL[..4])), has_extremes: true };
        let column = style.column(rng, sort, count);
        let (imported, cost) = t.measure(|| import(t, &column.to_data(), |_| ()));
        // Only the ends of each buffer of offsets come back.
        assert!(imported.is_on_gpu() && cost.downloaded <= 40, "{sort:?}: {cost:?}");
        assert_values(&imported.download().unwrap(), &values_of(&column), &sort);
        assert_values(&read_export(t, &imported), &values_of(&column), &sort);
        if let Some(lists) = column.as_list_opt::<i32>() {
            let typed = imported.downcast::<arrow::array::ListArray>().unwrap();
            let lengths = list::list_length(&typed).unwrap().download().unwrap();
            assert!(lengths.iter().eq(lists.iter().map(|items| Some(items?.len() as i32))));
        }
    }
}

#[test]
fn every_sort_goes_in_and_out() {
    on_gpu(|t| {
        let rng = &mut rng(0);
        for count in [0, 1, 2, 3, 27, 28, 31, 32, 33, 64, 65, 700] {
            check_every_sort(t, rng, count);
        }
    });
}

#[test]
fn functions_take_imports_and_their_results_export() {
    on_gpu(|t| {
        let rng = &mut rng(1);
        for layout in &Layout::ALL[..4] {
            let rows = text::short_rows(rng, MIXED, 200, 40);
            let column = import(t, &layout.build(&rows).to_data(), |_| ()).unwrap();
            for call in calls::of_text() {
                Check::new(call, &rows).verify(
                    layout,
                    &[column.data_type()],
                    calls::fetch(call, [&column]),
                );
            }
            let expected = rows.iter().map(|row| Some(row.as_ref()?.chars().count() as i64));
            let lengths = read_export(t, &char_length(&column).unwrap());
            assert_values(&lengths, &values_of(&Int64Array::from_iter(expected)), layout);
        }
        let views = StringViewArray::from(vec![Some("longer than twelve bytes"), None]);
        let exported = read_export(t, &t.engine.upload(&views).unwrap().into_dyn());
        assert_eq!(exported.as_string(), &StringArray::from_iter(&views));
    });
}

fn unchecked_text(offsets: &[i32], text: &[u8]) -> ArrayData {
    let buffers = vec![Buffer::from_slice_ref(offsets), Buffer::from(text)];
    let data = ArrayData::builder(DataType::Utf8).len(offsets.len() - 1).buffers(buffers);
    // SAFETY: only its buffers are read, as bytes.
    unsafe { data.build_unchecked() }
}

#[test]
fn text_is_checked_as_std_checks_it() {
    const EDGES: [u8; 22] = [
        0, 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0, 0xC1, 0xC2, 0xDF, 0xE0, 0xE1, 0xED,
        0xEF, 0xF0, 0xF1, 0xF3, 0xF4, 0xF5, 0xFF,
    ];
    on_gpu(|t| {
        let rng = &mut rng(2);
        for (first, second) in
            EDGES.into_iter().flat_map(|first| EDGES.map(|second| (first, second)))
        {
            let fitting = (first.leading_ones() as usize).saturating_sub(2).min(2);
            for tail in [fitting, rng.usize(..3)] {
                let (before, after) = (vec![b'a'; rng.usize(..20)], vec![b'z'; rng.usize(..2)]);
                let text = [before, vec![first, second], vec![0x80; tail], after].concat();
                let imported = import(t, &unchecked_text(&[0, text.len() as i32], &text), |_| ());
                match str::from_utf8(&text) {
                    Ok(text) => {
                        let length = char_length(&imported.unwrap()).unwrap().download().unwrap();
                        assert_values(
                            &length,
                            &values_of(&Int64Array::from(vec![text.chars().count() as i64])),
                            &text,
                        );
                    }
                    Err(_) => assert_refused(imported, "not UTF-8"),
                }
            }
        }
    });
}

#[test]
fn ill_formed_arrays_are_refused_and_do_no_harm() {
    on_gpu(|t| {
        let text = |offsets: &[i32]| unchecked_text(offsets, "aéb".as_bytes());
        for offsets in [&[0, 3, 1, 4][..], &[0, 9, 4], &[1, 0, 4], &[-1, 1], &[3, 1]] {
            assert_refused(import(t, &text(offsets), |_| ()), "do not ascend");
        }
        assert_refused(import(t, &text(&[0, 2, 4]), |_| ()), "inside a UTF-8 character");
        let good = text(&[0, 1, 4]);
        assert_refused(import(t, &good, |raw| raw.n_buffers = 2), "do not fit Utf8");
        assert_refused(import(t, &good, |raw| raw.length = -1), "do not fit Utf8");
        assert_refused(import(t, &good, |raw| raw.null_count = 1), "no validity");
        // SAFETY: text has three buffers.
        let no_text = |raw: &mut RawArray| unsafe { *raw.buffers.add(2) = 0 };
        assert_refused(import(t, &good, no_text), "not device memory");

        let mut neighbour = neighbour(t);
        let (mut array, schema) = neighbour.export(&good, |_| ());
        let cpu = builder(Backend::Cpu).ordinal(array.device_id as u32).build().unwrap();
        // SAFETY: the neighbour's pointers are right.
        unsafe {
            assert_refused(cpu.import_array(&mut array, &schema), "demands the CPU");
            let upper = to_upper(&t.engine.import_array(&mut array, &schema).unwrap()).unwrap();
            assert_eq!(upper.download().unwrap().as_string(), &StringArray::from(vec!["A", "ÉB"]));
            array.device_id += 1;
            assert_refused(t.engine.import_array(&mut array, &schema), "and the engine on GPU");
            array.device_type = 10;
            assert_refused(t.engine.import_array(&mut array, &schema), "device type 10");
        }
    });
}

#[test]
fn a_consumer_may_write_to_an_export_and_release_it_early() {
    on_gpu(|t| {
        let (rows, neighbour) =
            (StringArray::from(vec![Some("abc"), None, Some("d")]), neighbour(t));
        let column = t.engine.upload(&rows).unwrap();
        let lengths = char_length(&column).unwrap();
        let (exported, _) = lengths.export_array().unwrap();
        for (buffer, bytes) in [(0, 64), (1, 12)] {
            driver(
                "cuMemsetD8Async",
                [exported.array.buffer(buffer) as u64, 0xFF, bytes, neighbour.stream],
            );
        }
        let mut seen = [0_i32; 3];
        driver(
            "cuMemcpyDtoHAsync_v2",
            [seen.as_mut_ptr() as u64, exported.array.buffer(1) as u64, 12, neighbour.stream],
        );
        drop(exported);
        assert_eq!(std::hint::black_box(seen), [-1; 3], "the release waits for the queued work");
        assert_eq!(column.download().unwrap(), rows);
        assert_eq!(lengths.download().unwrap(), vec![Some(3), None, Some(1)].into());
    });
}

fn exports_come_back(t: &Tester) {
    t.repeat(4, |rng| {
        for sort in SORTS {
            let style =
                Style { layout: Some(Layout::UNPACKED[rng.usize(..3)]), has_extremes: true };
            let column = style.column(rng, sort, 50);
            let (mut array, schema) = t.upload(&column).export_array().unwrap();
            assert_eq!(array.device_type, if t.on_gpu() { 2 } else { 1 });
            // SAFETY: an export follows the interface.
            let back = unsafe { t.engine.import_array(&mut array, &schema) }.unwrap();
            drop(array);
            assert_values(&back.download().unwrap(), &values_of(&column), &sort);
        }
    });
    char_length(&t.engine.bind(&StringArray::from(vec!["a"]))).unwrap();
}

fn host_arrays_come_in(t: &Tester) {
    let import = |data: &ArrayData| {
        let schema = FFI_ArrowSchema::try_from(data.data_type()).unwrap();
        let mut array = ArrowDeviceArray {
            array: FFI_ArrowArray::new(data),
            device_id: -1,
            device_type: 1,
            sync_event: std::ptr::null_mut(),
            reserved: [0; 3],
        };
        // SAFETY: arrow has filled both structs.
        unsafe { t.engine.import_array(&mut array, &schema) }
    };
    let one_list = |items: ArrayData| {
        let offsets = Buffer::from_slice_ref([0, items.len() as i32]);
        let list = ArrayData::builder(DataType::new_list(items.data_type().clone(), true));
        list.len(1).add_buffer(offsets).add_child_data(items).build().unwrap()
    };
    for layout in [DataType::Utf8, DataType::LargeUtf8] {
        let text = arrow::compute::cast(&StringArray::from(vec!["ab", "c"]), &layout).unwrap();
        let empty_slice = text.slice(1, 0).to_data();
        for data in [empty_slice.clone(), text.to_data().slice(1, 0), one_list(empty_slice)] {
            assert_eq!(import(&data).unwrap().download().unwrap().to_data(), data);
        }
        let lengths = char_length(&import(&text.slice(1, 1).to_data()).unwrap()).unwrap();
        assert_values(
            &lengths.download().unwrap(),
            &values_of(&Int64Array::from(vec![1])),
            &layout,
        );
    }
    let broken = unchecked_text(&[0, 1], b"\xFF");
    assert_refused(import(&broken), "UTF8");
    assert_refused(import(&one_list(broken)), "UTF8");
}

fn tensors_come_back(t: &Tester) {
    let numbers = Int64Array::from_iter_values(0..70).slice(3, 67);
    let columns = NUMBER_TYPES.iter().map(|own| arrow::compute::cast(&numbers, own).unwrap());
    let mask: ArrayRef = Arc::new(BooleanArray::from_unary(&numbers, |number| number % 3 == 0));
    for column in columns.chain([mask.slice(0, 0), mask]) {
        let back = t.engine.import_tensor(&t.upload(&column).export_tensor().unwrap()).unwrap();
        assert_eq!((back.is_on_gpu(), &back.download().unwrap()), (t.on_gpu(), &column));
    }
    assert_refused(t.engine.upload(&Int64Array::new_null(1)).unwrap().export_tensor(), "nulls");
    assert_refused(t.engine.upload(&StringArray::from(vec!["a"])).unwrap().export_tensor(), "Utf8");
}

fn operands_and_regexes_by_name(t: &Tester) {
    let (concat, none) = (Function::named("concat").unwrap(), FunctionOptions::default());
    let rows = t.engine.upload(&StringArray::from(vec!["aB"])).unwrap();
    let joined = concat.call(vec![Mixed::Constant(lit("<")), Mixed::Column(&rows)], &none);
    assert_eq!(joined.unwrap().download().unwrap().as_string(), &StringArray::from(vec!["<aB"]));
    let constants = ["a", "b"].map(|text| Mixed::<&StringArray>::Constant(lit(text)));
    assert_refused(concat.call(constants, &none), "must be a column");

    let (count, options) = (
        Function::named("regexp_count").unwrap(),
        none.with("pattern", Regex::new("(?i)[ab]").unwrap()),
    );
    assert_values(
        &count.call([&rows], &options).unwrap().download().unwrap(),
        &values_of(&Int64Array::from(vec![2])),
        &options,
    );
    assert_refused(count.call([&rows], &options.with("flags", "m")), "has its flags already");
}

fn a_call_can_be_interrupted(t: &Tester) {
    let rows =
        StringArray::from(vec!["a row that takes up about fifty bytes of the column"; 60_000]);
    let call = || to_upper(&t.engine.bind(&rows));
    assert_refused(interruptible(|| true, call), "interrupted");
    let asked = Rc::new(Cell::new(0));
    let counter = asked.clone();
    let upper = interruptible(move || counter.replace(counter.get() + 1) < 0, call).unwrap();
    assert!(
        upper.iter().eq(rows
            .iter()
            .flatten()
            .map(str::to_uppercase)
            .collect::<Vec<_>>()
            .iter()
            .map(|row| Some(&row[..])))
    );
    let so_far = asked.get();
    assert!(so_far > 0 && call().is_ok() && asked.get() == so_far);
}
