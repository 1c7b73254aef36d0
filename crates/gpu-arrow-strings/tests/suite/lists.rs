//! Lists and structs: as operands, as uploads, and when their sizes are far apart.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, ListArray, StringArray};
use arrow::datatypes::{DataType, Float64Type, Int64Type};
use gpu_arrow_strings::expr::col;
use gpu_arrow_strings::{DeviceArray, Regex, contains, filter, list, ops, split, text};

use gpu_arrow_strings::catalogue::FunctionKind;
use gpu_arrow_strings::{Function, list_functions};
use test_kit::{Call, Form, Operand, Options, Sort, Value, forms, read};

use crate::harness::case::Case;
use crate::harness::columns::{self, NUMBER_TYPES, Shape, Style};
use crate::harness::settings::rng;
use crate::harness::text::{near, pick};
use crate::harness::{Tester, assert_refused, assert_values, batch_of};

on_both_back_ends!(
    uploads_are_filtered_and_download_unchanged,
    one_huge_list_among_short_ones,
    runs_of_empty_and_null_lists,
    sums_of_every_numeric_type,
    sums_overflow_and_round_as_a_loop_does,
    typed_calls_on_lists_give_lists,
    lists_of_structs_come_from_lists_of_text,
    lists_that_do_not_fit_are_named,
);

fn uploads_are_filtered_and_download_unchanged(t: &Tester) {
    use Sort::*;
    t.repeat(3, |rng| {
        for sort in [Time, Struct, List(&Text), List(&Number), List(&Flag), List(&Struct)] {
            let count = near(rng, 64);
            let [array, mask] = [sort, Flag].map(|sort| Style::default().column(rng, sort, count));
            let cut = rng.usize(..count);
            let column = t
                .engine
                .upload_batches(&[array.slice(0, cut), array.slice(cut, count - cut)])
                .unwrap();
            assert_values(&column.download().unwrap(), &read(&array), &sort);

            let kept = filter(&column, &t.engine.upload(mask.as_boolean()).unwrap()).unwrap();
            let arrows = arrow::compute::filter(&array, mask.as_boolean()).unwrap();
            assert_values(&kept.download().unwrap(), &read(&arrows), &sort);
        }
    });
}

/// Every function of whole lists, and some of their items, on lists of this shape.
fn check_shape(t: &Tester, shape: &Shape, far: i64) {
    let (rng, none) = (&mut rng(0), Options::default);
    let [texts, numbers, masks] =
        [Sort::Text, Sort::Number, Sort::Flag].map(|item| Style::default().lists(rng, item, shape));
    for lists in [&texts, &numbers, &masks] {
        Case::on_columns("list_length", none(), &[lists]).check(t);
        Case::on_columns("list_filter", none(), &[lists, &masks]).check(t);
        for index in [far, -far] {
            Case::on_columns("list_element", none().with("index", index), &[lists]).check(t);
        }
    }
    for (name, options, columns) in [
        ("list_join", none().with("separator", "é "), &[&texts][..]),
        ("list_sum", none(), &[&numbers]),
        ("list_sum", none(), &[&masks]),
        ("to_upper", none(), &[&texts]),
        ("mul", none(), &[&numbers, &numbers]),
    ] {
        Case::on_columns(name, options, columns).check(t);
    }
}

fn one_huge_list_among_short_ones(t: &Tester) {
    let mut shape = columns::shape(&mut rng(1), 100);
    shape[61] = Some(12_000);
    check_shape(t, &shape, 11_000);
}

fn runs_of_empty_and_null_lists(t: &Tester) {
    let runs = [(Some(0), 2_100), (Some(3), 2), (None, 1_100), (Some(1), 33), (Some(0), 70)];
    check_shape(t, &runs.into_iter().flat_map(|(length, rows)| vec![length; rows]).collect(), 1);
    check_shape(t, &vec![Some(0); 40], 1);
    check_shape(t, &vec![None; 40], 1);
}

fn sums_of_every_numeric_type(t: &Tester) {
    t.repeat(2, |rng| {
        for data_type in &NUMBER_TYPES {
            let style = Style { has_extremes: data_type.is_integer() && rng.bool(), layout: None };
            let shape = columns::shape(rng, 70);
            let lists =
                columns::lists(rng, &shape, |rng, count| style.numbers(rng, data_type, count));
            Case::on_columns("list_sum", Options::default(), &[&lists]).check(t);
        }
    });
}

fn sums_overflow_and_round_as_a_loop_does(t: &Tester) {
    let check = |lists: ListArray| {
        Case::on_columns("list_sum", Options::default(), &[&(Arc::new(lists) as _)]).check(t)
    };
    for items in [
        vec![i64::MAX, 1],
        vec![i64::MAX - 1, 1],
        vec![i64::MIN, -1],
        vec![i64::MIN + 1, -1],
        vec![i64::MAX, i64::MAX, i64::MIN],
        vec![1 << 54; 1_024],
        vec![-1 << 53; 1_024],
    ] {
        check(ListArray::from_iter_primitive::<Int64Type, _, _>([Some(
            items.into_iter().map(Some),
        )]));
    }
    let rng = &mut rng(0);
    let mut lists = vec![
        vec![1e16, 1.0, -1e16],
        vec![f64::INFINITY, f64::NEG_INFINITY],
        vec![f64::NAN, 1.0],
        vec![],
    ];
    lists.extend(
        [3, 31, 33, 500, 5_000]
            .map(|count| (0..count).map(|_| rng.f64() * pick(rng, &[1.0, -1e9])).collect()),
    );
    check(ListArray::from_iter_primitive::<Float64Type, _, _>(
        lists.into_iter().map(|items| Some(items.into_iter().map(Some))),
    ));
}

fn typed_calls_on_lists_give_lists(t: &Tester) {
    let pages = StringArray::from(vec![Some(" 12 \n7x\n400"), None, Some("")]);
    let numbers = |rows: [Option<i128>; 3]| rows.map(|row| row.map_or(Value::Null, Value::Number));
    let (expected_sums, expected_text) =
        (numbers([Some(824), None, Some(0)]), [Some("400"), None, Some("")].map(Value::text));
    macro_rules! job {
        ($pages:expr, $lists:ty, |$column:ident| $place:expr) => {{
            macro_rules! place {
                ($value:expr) => {{
                    let $column = $value;
                    $place
                }};
            }
            let lines: $lists = split(&$pages, "\n").unwrap();
            let trimmed: $lists = text::trim(&place!(&lines)).unwrap();
            let values: $lists = text::parse_int(&place!(&trimmed)).unwrap();
            let doubled: $lists = ops::mul(2, &place!(&values)).unwrap();
            let large: $lists = ops::gt(&place!(&doubled), 100).unwrap();
            let round: $lists = contains(&place!(&lines), "0").unwrap();
            let both: $lists = ops::and_kleene(&place!(&large), &place!(&round)).unwrap();
            let kept: $lists = list::list_filter(&place!(&trimmed), &place!(&both)).unwrap();
            (
                list::list_sum(&place!(&doubled)).unwrap(),
                list::list_join(&place!(&kept), "+").unwrap(),
            )
        }};
    }
    let (sums, joined) = job!(t.engine.bind(&pages), ListArray, |column| t.engine.bind(column));
    assert_values(&sums, &expected_sums, &"host");
    assert_values(&joined, &expected_text, &"host");

    let uploaded = t.engine.upload(&pages).unwrap();
    let ((sums, joined), cost) =
        t.measure(|| Ok(job!(uploaded, DeviceArray<ListArray>, |column| column.clone())));
    assert!(cost.uploaded < 100 && sums.is_on_gpu() == t.on_gpu(), "{cost:?}");
    assert_values(&sums.download().unwrap(), &expected_sums, &"uploaded");
    assert_values(&joined.download().unwrap(), &expected_text, &"uploaded");
}

fn lists_of_structs_come_from_lists_of_text(t: &Tester) {
    let queries: ArrayRef = Arc::new(StringArray::from(vec![Some("a=1&b&c=30"), None, Some("d=")]));
    let pairs = split(&col("query"), "&").unwrap();
    let pairs =
        text::regexp_extract_groups(&pairs, &Regex::new(r"(?<key>\w)=(\d+)?").unwrap()).unwrap();
    let values = text::parse_int(&text::field(&pairs, "2").unwrap()).unwrap();
    let last_key = text::field(&list::list_element(&pairs, -1).unwrap(), "key").unwrap();
    let select = t.select().filter(!ops::is_null(&col("query")).unwrap());
    let select = select.output("sum", list::list_sum(&values).unwrap()).output("last", last_key);
    let result = select.run(&batch_of([("query", queries)])).unwrap();
    assert_values(&result["sum"], &[31, 0].map(Value::Number), &"sum");
    assert_values(&result["last"], &[Some("c"), Some("d")].map(Value::text), &"last");
}

fn lists_that_do_not_fit_are_named(t: &Tester) {
    let (rng, style) = (&mut rng(0), Style::default());
    // They have as many rows, and as many items in all.
    let shapes =
        [[2, 1], [1, 2]].map(|ends| [vec![Some(1); 300], ends.map(Some).to_vec()].concat());
    for function in list_functions() {
        let has_several_lists = |form: &&Form| {
            form.sorts.len() == 2 && (form.on_items || function.kind() == FunctionKind::Lists)
        };
        if let Some(Form { sorts, .. }) = forms(function).iter().find(has_several_lists) {
            let operands = [0, 1].map(|side| match sorts[side] {
                Sort::List(&item) | item => Operand::Column(style.lists(rng, item, &shapes[side])),
            });
            let call = Call::usual(function, sorts);
            Case { call, operands: operands.into() }.assert_refused(t, "shape");
        }
    }

    let [texts, numbers] =
        [Sort::Text, Sort::Number].map(|item| style.lists(rng, item, &[Some(2)]));
    let flat: ArrayRef = Arc::new(BooleanArray::from(vec![true]));
    for (name, columns, cause) in [
        ("list_length", &[&flat][..], "Boolean"),
        ("list_sum", &[&texts], "Utf8"),
        ("list_join", &[&numbers], &numbers.as_list::<i32>().value_type().to_string()),
        ("list_filter", &[&texts, &flat], "Boolean"),
        ("list_filter", &[&texts, &texts], "Utf8"),
        ("if_else", &[&flat, &texts, &texts], "beside lists"),
        ("split", &[&texts], "do not nest"),
        ("regexp_extract_all", &[&texts], "do not nest"),
    ] {
        let usual = Call::usual(Function::named(name).unwrap(), &[Sort::Text]);
        Case::on_columns(name, usual.options().clone(), columns).assert_refused(t, cause);
    }
    let nested = DataType::new_list(DataType::new_list(DataType::Utf8, true), true);
    assert_refused(t.engine.upload(&arrow::array::new_null_array(&nested, 1)), "List");
    Case::on_columns("list_length", Options::default(), &[&texts]).check(t);
}
