//! What an error says of itself: its kind, and the row at fault.

use std::sync::Arc;

use arrow::array::*;
use arrow::datatypes::Int8Type;
use gpu_arrow_strings::expr::{Expr, col, lit};
use gpu_arrow_strings::interop::interruptible;
use gpu_arrow_strings::text::{ParseOptions, parse_int_with_options};
use gpu_arrow_strings::{ErrorKind, Function, FunctionOptions, list, ops, split};

use crate::harness::Tester;

on_both_back_ends!(each_cause_has_its_kind, the_first_bad_row_is_named_on_every_route);
in_small_chunks!(the_first_bad_row_is_named_on_every_route);

fn each_cause_has_its_kind(t: &Tester) {
    let text: ArrayRef = Arc::new(StringArray::from(vec!["a", "b"]));
    let numbers: ArrayRef = Arc::new(Int64Array::from(vec![i64::MAX, 0]));
    let none = FunctionOptions::default();
    let apply = |name, columns: &[&ArrayRef], options: &FunctionOptions| {
        let bound = Vec::from_iter(columns.iter().map(|column| t.engine.bind(*column)));
        Function::named(name).unwrap().apply(Vec::from_iter(&bound), options)
    };
    let with = |name, value: &str| none.clone().with(name, value);
    let cases = [
        (apply("contains", &[&text], &none), ErrorKind::Option),
        (apply("to_upper", &[&text], &with("pattern", "a")), ErrorKind::Option),
        (apply("pad", &[&text], &with("width", "3")), ErrorKind::Option),
        (apply("contains", &[&text, &text], &with("pattern", "a")), ErrorKind::Option),
        (apply("to_upper", &[&numbers], &none), ErrorKind::Type),
        (apply("to_upper", &[&text, &text], &none), ErrorKind::Type),
        (apply("lt", &[&text, &numbers], &none), ErrorKind::Type),
        (apply("any", &[&text], &none), ErrorKind::Type),
        (apply("regexp_count", &[&text], &with("pattern", "(")), ErrorKind::Value),
        (apply("concat", &[&text, &text.slice(0, 1)], &none), ErrorKind::Value),
        (apply("add", &[&numbers, &numbers], &none), ErrorKind::Overflow),
        (apply("modulo", &[&numbers, &numbers], &none), ErrorKind::DivisionByZero),
        (apply("pad", &[&text], &none.clone().with("width", 3 << 29)), ErrorKind::TooLarge),
        (interruptible(|| true, || apply("to_upper", &[&text], &none)), ErrorKind::Interrupted),
    ];
    for (outcome, kind) in cases {
        let error = outcome.unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
    }
    apply("to_upper", &[&text], &none).unwrap();
}

fn the_first_bad_row_is_named_on_every_route(t: &Tester) {
    const ROWS: usize = 40_000;
    const FIRST_BAD: usize = 30_001;
    let row = |row: usize| match row {
        FIRST_BAD => Some("first".into()),
        35_000 => Some("later".into()),
        _ => (!row.is_multiple_of(7)).then(|| (row % 100).to_string()),
    };
    let rows = StringArray::from_iter((0..ROWS).map(row));
    let parse = Function::named("parse_int").unwrap();
    let options = FunctionOptions::default().with("strict", true);
    let expected = format!(r#""first" is not an Int64, in row {FIRST_BAD}"#);

    let encoded = DictionaryArray::<Int8Type>::from_iter(&rows);
    let other_layout: ArrayRef = Arc::new(LargeStringArray::from_iter(&rows.slice(0, 9)));
    let batches =
        [other_layout, Arc::new(rows.slice(9, 20_000)), Arc::new(rows.slice(20_009, 19_991))];
    let lists = split(&t.engine.bind(&rows), ",").unwrap();
    let errors = [
        parse.apply([&t.engine.bind(&rows)], &options).unwrap_err(),
        parse.apply([&t.engine.bind(&encoded)], &options).unwrap_err(),
        parse.apply([&t.engine.bind(&batches)], &options).unwrap_err(),
        parse.apply([&t.engine.bind(&lists)], &options).unwrap_err(),
        parse.apply([&t.engine.upload(&rows).unwrap()], &options).unwrap_err(),
    ];
    errors.iter().for_each(|error| assert_eq!(error.to_string(), expected));

    // After a filter it is still the input's row, and a row that was filtered out is not at fault.
    let strict = ParseOptions::default().with_strict(true);
    let item = list::list_element(&split(&col("s"), ",").unwrap(), 0).unwrap();
    let parsed = parse_int_with_options(&item, &strict).unwrap();
    let without = |text| t.select().filter(ops::neq(col("s"), text).unwrap()).output("n", &parsed);
    let batch = RecordBatch::try_from_iter([("s", Arc::new(rows) as ArrayRef)]).unwrap();
    let table = t.engine.upload_table(std::slice::from_ref(&batch)).unwrap();
    assert_eq!(without("5").run_with_mask(&batch).unwrap_err().to_string(), expected);
    assert_eq!(without("5").run_with_mask(&table).unwrap_err().to_string(), expected);
    assert_eq!(without("first").run_with_mask(&batch).unwrap_err().row(), Some(35_000));

    let pieces = (0..ROWS).step_by(10_000).map(|start| Ok(batch.slice(start, 10_000)));
    let reader = without("5").stream(RecordBatchIterator::new(pieces, batch.schema())).unwrap();
    assert!(reader.last().unwrap().unwrap_err().to_string().ends_with(&expected));

    let constant: Expr = parse_int_with_options(&lit("x"), &strict).unwrap();
    let error = t.select().output("n", constant).run_with_mask(&batch).unwrap_err();
    assert_eq!((error.kind(), error.row()), (ErrorKind::Value, None));
}
