//! A `Select` on uploaded columns, keeping every column, its mask, and nulls of no type.

use std::sync::Arc;

use arrow::array::*;
use arrow::datatypes::{DataType, Field, Int8Type, Schema};
use gpu_arrow_strings::expr::{Expr, Select, col, lit};
use gpu_arrow_strings::*;

use crate::harness::Tester;

on_both_back_ends!(
    uploaded_columns_stay_on_the_device,
    a_table_runs_on_its_own_engine,
    kept_columns_are_replaced_in_place,
    ordered_categories_stay_ordered_on_the_device,
    nulls_take_the_type_that_is_needed,
);

fn people() -> RecordBatch {
    record_batch!(
        ("id", Int8, [1, 2, 3, 4]),
        ("name", Utf8, [Some("ada"), None, Some("bob"), Some("straße")])
    )
    .unwrap()
}

/// The result and the mask, which must be the same from host batches and from uploaded columns.
fn both_ways(
    t: &Tester,
    select: &Select,
    batch: &RecordBatch,
) -> (RecordBatch, Option<BooleanArray>) {
    let table = t.engine.upload_table(std::slice::from_ref(batch)).unwrap();
    let (result, mask) = select.run_with_mask(&table).unwrap();
    let uploaded = (result.download().unwrap(), mask.map(|mask| mask.download().unwrap()));
    assert_eq!(select.run_with_mask(batch).unwrap(), uploaded);
    uploaded
}

fn uploaded_columns_stay_on_the_device(t: &Tester) {
    let has_a = contains(&col("name"), "a").unwrap();
    let select = (t.select().filter(&has_a))
        .output("upper", to_upper(&col("name")).unwrap())
        .output("id", col("id"))
        .output("one", lit(1));
    let expected = record_batch!(
        ("upper", Utf8, ["ADA", "STRASSE"]),
        ("id", Int8, [1, 4]),
        ("one", Int32, [1, 1])
    );
    let mask = BooleanArray::from(vec![true, false, false, true]);
    assert_eq!(both_ways(t, &select, &people()), (expected.unwrap(), Some(mask)));

    let table = t.engine.upload_table(&[people(), people()]).unwrap();
    let before = t.engine.stats().downloaded_bytes;
    let result = select.run(&table).unwrap();
    assert_eq!((result.len(), result.column("upper").unwrap().is_on_gpu()), (4, t.on_gpu()));
    assert_eq!(t.select().true_count(&has_a, &table).unwrap(), 4);
    assert!(t.select().filter(&has_a).all(&has_a, &table).unwrap());
    assert!(!t.select().filter(!&has_a).any(&has_a, &table).unwrap());
    assert_eq!(t.engine.stats().downloaded_bytes, before);

    for (filter, rows) in [(lit(false).into(), 0), (lit(true).into(), 4), (Expr::from(&has_a), 2)] {
        let bare = t.select().filter(filter);
        assert_eq!(both_ways(t, &bare, &people()).0.num_rows(), rows);
        assert_eq!(both_ways(t, &bare.output("one", lit(1)), &people()).0.num_rows(), rows);
    }
}

fn a_table_runs_on_its_own_engine(t: &Tester) {
    let names = t.engine.upload(people().column(1)).unwrap();
    let table = DeviceTable::new([("name", names.clone())]).unwrap();
    let other = Engine::builder().backend(Backend::Cpu).build().unwrap();
    let select = Select::new().on(&other).output("n", char_length(&col("name")).unwrap());
    let expected = record_batch!(("n", Int32, [Some(3), None, Some(3), Some(6)])).unwrap();
    assert_eq!(select.run(&table).unwrap().download().unwrap(), expected);
    assert_eq!(other.stats().cpu_rows, 0);

    let foreign = other.upload(people().column(1)).unwrap();
    let shorter = t.engine.upload(&people().column(1).slice(0, 1)).unwrap();
    for (second, cause) in [(foreign, "different engines"), (shorter, "differ in length")] {
        let error = DeviceTable::new([("a", names.clone()), ("b", second)]).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}

fn kept_columns_are_replaced_in_place(t: &Tester) {
    let select = (t.select().keep_all().filter(ops::gt(col("id"), 2).unwrap()))
        .output("n", char_length(&col("name")).unwrap())
        .output("id", ops::add(col("id"), 10).unwrap());
    let expected = record_batch!(
        ("id", Int64, [13, 14]),
        ("name", Utf8, ["bob", "straße"]),
        ("n", Int32, [3, 6])
    );
    assert_eq!(both_ways(t, &select, &people()).0, expected.unwrap());
    assert_eq!(select.columns().unwrap(), ["id", "name"]);

    let twins = record_batch!(("x", Int8, [1]), ("x", Int8, [2])).unwrap();
    assert_eq!(both_ways(t, &t.select().keep_all(), &twins), (twins.clone(), None));
    assert!(t.select().keep_all().output("x", lit(3)).run(&twins).is_err());
    let narrower = people().project(&[0]).unwrap();
    assert!(t.select().keep_all().run(&[narrower, people()]).is_err());
}

fn ordered_categories_stay_ordered_on_the_device(t: &Tester) {
    let levels = DictionaryArray::<Int8Type>::from_iter(["low", "high"]);
    let field = Field::new("level", levels.data_type().clone(), true).with_dict_is_ordered(true);
    let batch = RecordBatch::try_new(Schema::new(vec![field]).into(), vec![Arc::new(levels)]);
    let table = t.engine.upload_table(&[batch.unwrap()]).unwrap();
    let kept =
        t.select().keep_all().filter(ops::neq(col("level"), "").unwrap()).run(&table).unwrap();
    let ranking = t.select().filter(ops::lt(col("level"), "low").unwrap());
    assert_eq!(ranking.run_with_mask(&kept).unwrap_err().kind(), ErrorKind::Type);
    let column = kept.column("level").unwrap();
    assert!(ops::lt(&ops::fill_null(&column, "low").unwrap(), "low").is_err());
    assert!(ops::lt(&to_upper(&column).unwrap(), "LOW").is_ok());
}

fn nulls_take_the_type_that_is_needed(t: &Tester) {
    use DataType::{Boolean, Int8, Int64, Utf8};
    let nulls: ArrayRef = Arc::new(NullArray::new(2));
    let no_items = new_null_array(&DataType::new_list(DataType::Null, true), 2);
    let numbers: ArrayRef = Arc::new(Int8Array::from(vec![1, 2]));
    let batch = [("null", nulls.clone()), ("lists", no_items), ("n", numbers.clone())];
    let batch = RecordBatch::try_from_iter(batch).unwrap();

    for null in [col("null"), lit(Scalar::new(NullArray::new(1))).into()] {
        let cases = [
            (to_upper(&null), Utf8),
            (ops::add(&null, &null), Int64),
            (ops::eq(col("n"), &null), Boolean),
            (Ok(!&null | &null), Boolean),
            (ops::if_else(&null, col("n"), &null), Int8),
            (ops::case_when((&null, &null, &null, col("n"))), Int8),
            (list::list_sum(&null), Int64),
            (list::list_sum(&col("lists")), Int64),
            (list::list_join(&col("lists"), ","), Utf8),
            (text::field(&null, "x"), Utf8),
            (contains(&col("lists"), &null), DataType::new_list(Boolean, true)),
        ];
        for (value, data_type) in cases {
            let select = t.select().output("value", value.unwrap());
            let result = select.run(&batch).unwrap_or_else(|error| panic!("{error} in {select}"));
            assert_eq!(result.column(0), &new_null_array(&data_type, 2), "{select}");
            let select = select.filter(ops::eq(col("n"), 2).unwrap());
            let result = select.run(&batch).unwrap_or_else(|error| panic!("{error} in {select}"));
            assert_eq!(result.column(0), &new_null_array(&data_type, 1), "{select}");
        }
        assert_eq!(t.select().filter(&null).keep_all().run(&batch).unwrap().num_rows(), 0);
        assert!(!t.select().any(&null, &batch).unwrap());
    }
    let (nulls, numbers) = (t.engine.bind(&nulls), t.engine.bind(&numbers));
    assert_eq!(&ops::fill_null(&nulls, &numbers).unwrap(), batch.column(2));
    assert_eq!((any(&nulls).unwrap(), true_count(&nulls).unwrap()), (Some(false), 0));
}
