//! Comparisons, arithmetic and logic: every width, every constant, and what they refuse.

use std::sync::Arc;

use arrow::array::*;
use arrow::compute::kernels::{cmp, numeric};
use arrow::compute::nullif;
use arrow::datatypes::DataType::{self, *};
use arrow::datatypes::TimeUnit;
use gpu_arrow_strings::catalogue::FunctionKind;
use gpu_arrow_strings::expr::{col, lit};
use gpu_arrow_strings::{list_functions, ops};
use test_kit::{Call, Form, Operand, Options, Rows, Sort, Value, forms, rows_of, values_of};

use crate::harness::case::Case;
use crate::harness::columns::{NUMBER_TYPES, Style, extremes, from_bits};
use crate::harness::layout::Layout;
use crate::harness::settings::rng;
use crate::harness::text::{self, MIXED, pick};
use crate::harness::{Tester, assert_refused, assert_values, batch_of};

on_both_back_ends!(
    every_pair_of_numeric_types,
    overflow_is_an_error_exactly_where_it_happens,
    a_row_that_is_null_or_filtered_out_cannot_overflow,
    a_remainder_has_the_sign_of_the_divisor,
    case_when_takes_the_first_true_condition,
    float_arithmetic_agrees_with_arrow,
    floats_have_one_nan_and_one_zero,
    a_constant_takes_the_type_of_the_column_beside_it,
    text_with_long_common_prefixes,
    null_constants_on_either_side,
    constants_are_written_plainly,
    batches_go_side_by_side,
    timestamps_of_every_unit,
    operands_that_do_not_fit_are_named,
);

const COMPARISONS: [&str; 6] = ["eq", "neq", "lt", "lt_eq", "gt", "gt_eq"];

fn case(name: &str, columns: &[&ArrayRef]) -> Case {
    Case::on_columns(name, Options::default(), columns)
}

/// Each extreme of one type beside each of the other.
fn all_pairs(left: &DataType, right: &DataType) -> [ArrayRef; 2] {
    let (lefts, rights) = (extremes(left), extremes(right));
    [
        from_bits(left, lefts.iter().flat_map(|bits| vec![*bits; rights.len()])),
        from_bits(right, rights.repeat(lefts.len())),
    ]
}

fn every_pair_of_numeric_types(t: &Tester) {
    let rng = &mut rng(0);
    for (left, right) in
        NUMBER_TYPES.iter().flat_map(|left| NUMBER_TYPES.iter().map(move |right| (left, right)))
    {
        let [a, b] = all_pairs(left, right);
        for name in ["lt", pick(rng, &COMPARISONS), "add", "sub", "mul", "div"] {
            case(name, &[&a, &b]).check_on_host(t);
        }
        let [a, b] = [left, right].map(|of| Style::default().numbers(rng, of, 33));
        let mask = Style::default().column(rng, Sort::Flag, 33);
        case(pick(rng, &["add", "sub", "mul"]), &[&a, &b]).check_on_host(t);
        case("fill_null", &[&a, &b]).check_on_host(t);
        case("if_else", &[&mask, &a, &b]).check_on_host(t);
    }
}

fn overflow_is_an_error_exactly_where_it_happens(t: &Tester) {
    for (left, right) in [(Int64, Int64), (UInt64, Int64), (UInt64, UInt64)] {
        let [a, b] = all_pairs(&left, &right);
        for (row, name) in
            (0..a.len()).flat_map(|row| ["add", "sub", "mul"].map(|name| (row, name)))
        {
            case(name, &[&a.slice(row, 1), &b.slice(row, 1)]).check_on_host(t);
        }
    }
    for at in [0, 31, 32, 4_999] {
        let one_large =
            from_bits(&Int64, (0..5_000).map(|row| if row == at { 1 << 62 } else { row }));
        case("add", &[&one_large, &one_large]).assert_refused(t, "overflow");
    }
}

fn a_row_that_is_null_or_filtered_out_cannot_overflow(t: &Tester) {
    let large: ArrayRef = Arc::new(Int64Array::from(vec![i64::MAX, 1, i64::MIN]));
    let hidden: ArrayRef =
        Arc::new(Int64Array::new(vec![9, 2, 9].into(), Some(vec![false, true, false].into())));
    for name in ["add", "sub", "mul"] {
        case(name, &[&large, &hidden]).check_everywhere(t);
    }
    let select = t
        .select()
        .filter(ops::eq(col("n"), 1).unwrap())
        .output("n", ops::mul(col("n"), 2).unwrap());
    assert_values(
        &select.run(&batch_of([("n", large)])).unwrap()["n"],
        &[Value::Number(2)],
        &"filtered",
    );
}

fn a_remainder_has_the_sign_of_the_divisor(t: &Tester) {
    let integers = || NUMBER_TYPES.iter().filter(|of| of.is_integer());
    for (left, right) in integers().flat_map(|left| integers().map(move |right| (left, right))) {
        let [a, b] = all_pairs(left, right);
        // A zero under a null divides nothing.
        let zeros = cmp::eq(&b, &Scalar::new(from_bits(right, [0]))).unwrap();
        case("modulo", &[&a, &nullif(&b, &zeros).unwrap()]).check_on_host(t).unwrap();
    }
    let (left, right) =
        (Int64Array::from(vec![7, -7, 7, -7, i64::MIN]), Int64Array::from(vec![3, 3, -3, -3, -1]));
    let in_python = Int64Array::from(vec![1, 2, -2, -1, 0]);
    assert_eq!(ops::modulo(&t.engine.bind(&left), &right).unwrap().as_primitive(), &in_python);

    let hashes = t.engine.upload(&UInt64Array::from(vec![u64::MAX])).unwrap();
    let modulo = |divisor: i64| ops::modulo(&hashes, divisor)?.download();
    assert_eq!(modulo(10).unwrap().as_primitive(), &UInt64Array::from(vec![5]));
    assert_eq!(modulo(-10).unwrap().as_primitive(), &Int64Array::from(vec![-5]));

    t.allow_cpu_share(0.01);
    assert_refused(modulo(0), "zero");
    let (ones, floats) = (from_bits(&Int8, [1; 40]), from_bits(&Float64, [0; 40]));
    let last_is_zero = from_bits(&Int8, (0..40).rev());
    case("modulo", &[&ones, &last_is_zero]).assert_refused(t, "row 39");
    case("modulo", &[&floats, &ones]).assert_refused(t, "not Float64");
}

fn case_when_takes_the_first_true_condition(t: &Tester) {
    let first = BooleanArray::from(vec![Some(true), Some(false), None, None]);
    let second = BooleanArray::from(vec![Some(true), Some(true), Some(true), Some(false)]);
    let (first, names) =
        (t.engine.bind(&first), StringArray::from(vec![Some("a"), None, Some("c"), Some("d")]));
    let chosen = |last| StringArray::from(vec![Some("first"), None, Some("c"), last]);
    let result = ops::case_when((&first, "first", &second, &names)).unwrap();
    assert_eq!(result.as_string(), &chosen(None));
    let result = ops::case_when((&first, "first", &second, &names, "last")).unwrap();
    assert_eq!(result.as_string(), &chosen(Some("last")));
    assert_refused(ops::case_when((&first, "text", &second, 1)), "Int");
    assert_refused(ops::case_when((&first, "text", &names, "text")), "Utf8");

    let (rng, style) = (&mut rng(0), Style::default());
    for sort in [Sort::Text, Sort::Number] {
        let sorts = [[Sort::Flag, sort]; 20].concat().into_iter();
        let operands = sorts.map(|sort| Operand::Column(style.column(rng, sort, 70)));
        Case::new("case_when", Options::default(), operands).check_everywhere(t);
    }
}

fn float_arithmetic_agrees_with_arrow(t: &Tester) {
    let [a, b] = all_pairs(&Float64, &Float64);
    let numbers = [numeric::add, numeric::sub, numeric::mul, numeric::div]
        .map(|kernel| kernel(&a, &b).unwrap());
    for (name, arrows) in ["add", "sub", "mul", "div"].into_iter().zip(&numbers) {
        assert_values(&case(name, &[&a, &b]).on_host(t).unwrap(), &values_of(arrows), &name);
    }
}

fn floats_have_one_nan_and_one_zero(t: &Tester) {
    let ranked = [
        (0, f64::NEG_INFINITY),
        (1, -0.0),
        (1, 0.0),
        (2, f64::INFINITY),
        (3, f64::NAN),
        (3, -f64::NAN),
    ];
    let pairs = Vec::from_iter(ranked.iter().flat_map(|left| ranked.map(|right| (*left, right))));
    let left = Float64Array::from_iter_values(pairs.iter().map(|(left, _)| left.1));
    let right = Float32Array::from_iter_values(pairs.iter().map(|(_, right)| right.1 as f32));
    let by_rank = |holds: fn(&i32, &i32) -> bool| {
        BooleanArray::from(Vec::from_iter(
            pairs.iter().map(|(left, right)| holds(&left.0, &right.0)),
        ))
    };
    assert_eq!(ops::lt(&t.engine.bind(&left), &right).unwrap(), by_rank(i32::lt));
    assert_eq!(ops::eq(&t.engine.bind(&left), &right).unwrap(), by_rank(i32::eq));

    let share = ops::div(col("failed"), col("tried")).unwrap();
    let counts =
        batch_of([("failed", from_bits(&Int64, [0, 1])), ("tried", from_bits(&Int64, [0, 20]))]);
    assert_eq!(t.select().true_count(&ops::lt(share, 0.1).unwrap(), &counts).unwrap(), 1);
}

fn a_constant_takes_the_type_of_the_column_beside_it(t: &Tester) {
    let scores = Float32Array::from(vec![Some(0.7), Some(0.0), None]);
    let mask = |values: [bool; 2]| BooleanArray::from(vec![Some(values[0]), Some(values[1]), None]);
    let scores = t.engine.bind(&scores);
    assert_eq!(ops::eq(&scores, 0.7).unwrap(), mask([true, false]));
    // As a Float32 it would be 0.
    assert_eq!(ops::gt_eq(&scores, 1e-60).unwrap(), mask([true, false]));
    let filled = ops::fill_null(&scores, 0.1).unwrap();
    assert_eq!(filled.as_primitive(), &Float32Array::from(vec![0.7, 0.0, 0.1]));

    let hashes = UInt64Array::from(vec![Some(u64::MAX), None]);
    let filled = ops::fill_null(&t.engine.bind(&hashes), 0).unwrap();
    assert_eq!(filled.as_primitive(), &UInt64Array::from(vec![u64::MAX, 0]));

    let times = TimestampMillisecondArray::from(vec![Some(5), None]);
    let fill = |nanos| {
        let constant = TimestampNanosecondArray::from(vec![nanos]).with_timezone("UTC");
        ops::fill_null(&t.engine.bind(&times), lit(Scalar::new(constant)))
    };
    assert_eq!(
        fill(-2_000_000).unwrap().as_primitive(),
        &TimestampMillisecondArray::from(vec![5, -2])
    );
    assert_refused(fill(2_000_001), "timestamps of one type");
}

fn text_with_long_common_prefixes(t: &Tester) {
    t.repeat(4, |rng| {
        let stem = text::text(rng, MIXED, 70_000);
        let lengths = [0_usize, 4, 4, 8, 12, 12, 16, 32, 64, 256, 512, 4_096].repeat(8);
        let (mut left, mut right) = (Rows::new(), Rows::new());
        for bytes in lengths.into_iter().chain([69_000; 2]) {
            let prefix = &stem[..stem.floor_char_boundary(text::near(rng, bytes))];
            // The first difference decides, by unsigned bytes, whatever comes after it.
            let mut row = || {
                Some(format!(
                    "{prefix}{}",
                    pick(rng, &["", "", "\0", "a", "az", "ba", "é", "\u{FFFF}", "😀"])
                ))
            };
            left.push(row());
            right.push(row());
        }
        let [a, b] = [&left, &right].map(|rows| Layout::random(rng).build(rows));
        for name in ["eq", "lt", pick(rng, &COMPARISONS)] {
            case(name, &[&a, &b]).check(t);
            let row = if rng.bool() { rng.usize(..96) } else { 97 };
            let constant = Operand::Constant(Layout::PLAIN.build(&right[row..=row]));
            let mut operands = [Operand::Column(a.clone()), constant];
            rng.shuffle(&mut operands);
            Case::new(name, Options::default(), operands).check(t);
        }
        let mask = Style::default().column(rng, Sort::Flag, left.len());
        case("if_else", &[&mask, &a, &b]).check(t);
    });
}

fn null_constants_on_either_side(t: &Tester) {
    let rng = &mut rng(0);
    for function in list_functions().iter().filter(|own| own.kind() == FunctionKind::Rows) {
        let takes_constants = |form: &&Form| form.sorts.len() > 1 && !form.on_items;
        for Form { sorts, .. } in forms(function).iter().filter(takes_constants) {
            for place in 0..sorts.len() {
                let column = |sort: &Sort| Operand::Column(Style::default().column(rng, *sort, 35));
                let mut operands: Vec<Operand> = sorts.iter().map(column).collect();
                let data_type = if sorts[place] == Sort::Text {
                    &Utf8
                } else {
                    operands[place].array().data_type()
                };
                operands[place] = Operand::Constant(new_null_array(data_type, 1));
                Case { call: Call::usual(function, sorts), operands }.check(t);
            }
        }
    }
}

fn constants_are_written_plainly(t: &Tester) {
    let numbers = t.engine.upload(&Int8Array::from(vec![Some(4), None])).unwrap();
    let words = t.engine.upload(&StringViewArray::from(vec![Some("b"), None])).unwrap();
    let is_large = ops::gt_eq(&numbers, 4).unwrap();
    macro_rules! check {
        ($($call:expr => $expected:expr,)*) => {$(
            let expected = values_of(&$expected);
            assert_values(&$call.unwrap().download().unwrap(), &expected, &stringify!($call));
        )*};
    }
    check! {
        ops::sub(lit(400), &numbers) => Int64Array::from(vec![Some(396), None]),
        ops::mul(&numbers, 0.5) => Float64Array::from(vec![Some(2.0), None]),
        ops::div(2_i64, &numbers) => Float64Array::from(vec![Some(0.5), None]),
        ops::lt(&numbers, u64::MAX) => BooleanArray::from(vec![Some(true), None]),
        ops::lt("a", &words) => BooleanArray::from(vec![Some(true), None]),
        ops::or_kleene(true, &is_large) => BooleanArray::from(vec![true, true]),
        ops::fill_null(&words, String::from("none")) => StringArray::from(vec!["b", "none"]),
        ops::if_else(&is_large, "large", lit(None::<&str>)) => StringArray::from(vec![Some("large"), None]),
    }

    // Constants alone are worked out once. These two are equal only to `==`.
    let over = |zero: f64| ops::div(ops::add(1, 2).unwrap(), zero).unwrap();
    let select = t.select().output("above", over(0.0)).output("below", over(-0.0));
    let result = select.run(&batch_of([("unused", new_null_array(&Null, 2))])).unwrap();
    assert_values(&result["above"], &vec![Value::float(f64::INFINITY); 2], &"3 / 0");
    assert_values(&result["below"], &vec![Value::float(f64::NEG_INFINITY); 2], &"3 / -0");
}

fn batches_go_side_by_side(t: &Tester) {
    let batches = |batches: [&[i32]; 3]| batches.map(|batch| Int32Array::from(batch.to_vec()));
    let (a, b) = (batches([&[1, 2], &[], &[3]]), batches([&[2, 2], &[], &[1]]));
    let masks = [vec![true, false], vec![], vec![false]].map(BooleanArray::from);
    assert_eq!(ops::lt(&t.engine.bind(&a), &b).unwrap(), masks);
    assert_refused(ops::lt(&t.engine.bind(&a), &b[..2]), "batches: 3 and 2");
    assert_refused(ops::lt(&t.engine.bind(&a), &batches([&[1], &[], &[2, 3]])), "2 rows and 1");
}

fn timestamps_of_every_unit(t: &Tester) {
    use TimeUnit::*;
    for unit in [Second, Millisecond, Microsecond, Nanosecond] {
        let [a, b] = all_pairs(&Timestamp(unit, None), &Timestamp(unit, None));
        COMPARISONS.into_iter().for_each(|name| case(name, &[&a, &b]).check(t));
    }
    let [a, b] = all_pairs(&Timestamp(Second, None), &Timestamp(Millisecond, None));
    let ticks = |array: &ArrayRef| {
        Vec::from_iter(values_of(array).into_iter().map(|value| match value {
            Value::Number(ticks) => ticks,
            other => panic!("{other:?} is no time"),
        }))
    };
    let exact = ticks(&a).into_iter().zip(ticks(&b)).map(|(a, b)| Value::Bool(a * 1_000 < b));
    let exact = Vec::from_iter(exact);
    assert_values(&case("lt", &[&a, &b]).on_host(t).unwrap(), &exact, &"seconds first");
    assert_values(&case("gt", &[&b, &a]).on_host(t).unwrap(), &exact, &"seconds last");

    let (micros, later) =
        (TimestampMicrosecondArray::from(vec![7]), TimestampNanosecondArray::new_scalar(7_500));
    assert!(ops::lt(&t.engine.bind(&micros), lit(later)).unwrap().value(0));
    let in_tokyo = micros.clone().with_timezone("Asia/Tokyo");
    assert_refused(ops::lt(&t.engine.bind(&micros), &in_tokyo), "Asia/Tokyo");
}

fn operands_that_do_not_fit_are_named(t: &Tester) {
    let (text, number) = (Layout::PLAIN.build(&rows_of(["1", "2"])), from_bits(&Int16, [1, 2]));
    let (flag, time) =
        (new_null_array(&Boolean, 2), from_bits(&Timestamp(TimeUnit::Second, None), [1, 2]));
    for (name, columns, cause) in [
        ("eq", &[&text, &number][..], "Int16"),
        ("lt", &[&time, &number], "Timestamp"),
        ("add", &[&number, &text], "Utf8"),
        ("mul", &[&number, &from_bits(&Float16, [0, 0])], "Float16"),
        ("div", &[&flag, &number], "Boolean"),
        ("and_kleene", &[&flag, &number], "Int16"),
        ("fill_null", &[&number, &text], "Utf8"),
        ("if_else", &[&number, &text, &text], "Int16"),
        ("if_else", &[&flag, &text, &number], "Int16"),
    ] {
        case(name, columns).assert_refused(t, cause);
    }
    let shorter = number.slice(0, 1);
    assert_refused(ops::add(&t.engine.bind(&number), &shorter), "2 rows and 1");
    assert_refused(ops::add(&t.upload(&number), &t.upload(&shorter)), "2 rows and 1");
    case("add", &[&number, &number]).check(t);
}
