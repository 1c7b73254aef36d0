//! What a `Select` keeps of its input's schema and memory, and which fields it refuses to misread.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::*;
use arrow::datatypes::{DataType, Field, Int8Type, Int64Type, Schema};
use gpu_arrow_strings::expr::{Select, col};
use gpu_arrow_strings::{ops, text, to_upper};

use crate::harness::{Tester, assert_refused, batch_of};

on_both_back_ends!(
    fields_and_metadata_pass_through,
    ordered_categories_are_not_ranked_as_text,
    numbers_of_an_extension_type_are_refused,
    a_field_comes_out_of_any_struct,
    a_few_views_do_not_hold_all_the_text,
    a_stream_gives_the_batches_before_one_that_overflows,
);

fn metadata(key: &str, value: &str) -> HashMap<String, String> {
    HashMap::from([(key.into(), value.into())])
}

fn batch_with(field: Field, column: impl Array + 'static) -> RecordBatch {
    let schema = Schema::new_with_metadata(vec![field], metadata("origin", "survey"));
    RecordBatch::try_new(schema.into(), vec![Arc::new(column)]).unwrap()
}

fn fields_and_metadata_pass_through(t: &Tester) {
    let field = Field::new("s", DataType::Utf8, false).with_metadata(metadata("unit", "none"));
    let batch = batch_with(field, StringArray::from(vec!["a", "b"]));
    let select = t.select().filter(ops::eq(col("s"), "a").unwrap()).output("s", col("s"));
    assert_eq!(select.run(&batch).unwrap(), batch.slice(0, 1));
}

fn ordered_categories_are_not_ranked_as_text(t: &Tester) {
    let levels = DictionaryArray::<Int8Type>::from_iter(["low", "medium", "high"]);
    let field = Field::new("level", levels.data_type().clone(), true);
    let count = |is_ordered, mask| {
        let batch = batch_with(field.clone().with_dict_is_ordered(is_ordered), levels.clone());
        t.select().true_count(&mask, &batch)
    };
    let above = |level| ops::gt(level, "low").unwrap();
    assert_refused(count(true, above(col("level"))), "ordered dictionary");
    assert_refused(count(true, above(ops::fill_null(col("level"), "low").unwrap())), "ordered");
    assert_eq!(count(true, ops::neq(col("level"), "low").unwrap()).unwrap(), 2);
    assert_eq!(count(true, above(text::trim(&col("level")).unwrap())).unwrap(), 1);
    assert_eq!(count(false, above(col("level"))).unwrap(), 1);

    let count_in_struct = |is_ordered| {
        let inner = batch_with(field.clone().with_dict_is_ordered(is_ordered), levels.clone());
        let batch = batch_of([("row", Arc::new(StructArray::from(inner)) as _)]);
        t.select().true_count(&above(text::field(&col("row"), "level").unwrap()), &batch)
    };
    assert_refused(count_in_struct(true), "ordered dictionary");
    assert_eq!(count_in_struct(false).unwrap(), 1);
}

fn numbers_of_an_extension_type_are_refused(t: &Tester) {
    let named = |name, data_type| {
        Field::new("c", data_type, true).with_metadata(metadata("ARROW:extension:name", name))
    };
    let months = batch_with(named("pandas.period", DataType::Int64), Int64Array::from(vec![1]));
    let is_one = ops::eq(col("c"), 1).unwrap();
    assert_refused(t.select().true_count(&is_one, &months), "pandas.period");
    let documents = batch_with(named("arrow.json", DataType::Utf8), StringArray::from(vec!["{}"]));
    assert_eq!(t.select().true_count(&ops::eq(col("c"), "{}").unwrap(), &documents).unwrap(), 1);
}

fn a_field_comes_out_of_any_struct(t: &Tester) {
    let tags = LargeListArray::from_iter_primitive::<Int64Type, _, _>([Some([Some(1)]), None]);
    let names = StringArray::from(vec!["a", "b"]);
    let (fields, columns, _) = StructArray::from(batch_of([
        ("name", Arc::new(names) as _),
        ("tags", Arc::new(tags) as _),
    ]))
    .into_parts();
    let rows = StructArray::new(fields, columns, Some(vec![true, false].into()));
    let name = text::field(&t.engine.bind(&rows), "name").unwrap();
    assert_eq!(name.as_string(), &StringArray::from(vec![Some("a"), None]));

    let batch = batch_of([("row", Arc::new(rows) as _)]);
    let upper = |name| {
        let value = to_upper(&text::field(&col("row"), name).unwrap()).unwrap();
        t.select().output("upper", value).run(&batch)
    };
    assert_eq!(
        upper("name").unwrap()["upper"].as_string(),
        &StringArray::from(vec![Some("A"), None])
    );
    assert_refused(upper("tags"), "not LargeList");
}

fn a_few_views_do_not_hold_all_the_text(t: &Tester) {
    const ROWS: usize = 2_000;
    let row = |number| format!("{number:0100}");
    let text: ArrayRef = Arc::new(StringViewArray::from_iter_values((0..ROWS).map(row)));
    let bytes = Arc::new(text.as_string_view().clone().to_binary_view());
    let nested = Arc::new(StructArray::from(batch_of([("text", text.clone())])));
    let numbers = Arc::new(Int64Array::from_iter_values(0..ROWS as i64));
    let batch = batch_of([
        ("text", text),
        ("bytes", bytes as _),
        ("nested", nested as _),
        ("n", numbers as _),
    ]);
    let select = t.select().filter(ops::eq(col("n"), 5).unwrap());
    let select = ["text", "bytes", "nested"]
        .into_iter()
        .fold(select, |all, name| all.output(name, col(name)));
    let select = select.output("field", text::field(&col("nested"), "text").unwrap());
    let kept = select.run(&batch).unwrap();
    assert_eq!(kept.project(&[0, 1, 2]).unwrap(), batch.slice(5, 1).project(&[0, 1, 2]).unwrap());
    assert_eq!(kept["field"].as_string_view().value(0), row(5));
    assert!(kept.get_array_memory_size() < 100 * ROWS / 10, "{}", kept.get_array_memory_size());
}

#[test]
fn a_type_error_starts_with_its_cause() {
    let words = (0..200).map(|word| ops::eq(col("s"), format!("{word:0500}")).unwrap());
    let wrong = to_upper(&words.reduce(|any, word| any | word).unwrap()).unwrap();
    let batch = record_batch!(("s", Utf8, ["a"])).unwrap();
    let error = Select::new().output("x", wrong).run(&batch).unwrap_err().to_string();
    assert!(error.len() < 400 && error[..150].contains("not Boolean"), "{error}");
}

fn a_stream_gives_the_batches_before_one_that_overflows(t: &Tester) {
    let batches = [1, 2, i64::MAX, 3].map(|n| record_batch!(("n", Int64, [n])));
    let schema = batches[0].as_ref().unwrap().schema();
    let select = t.select().output("n", ops::add(col("n"), 1).unwrap());
    let mut results =
        Vec::from_iter(select.stream(RecordBatchIterator::new(batches, schema)).unwrap());
    assert_refused(results.pop().unwrap(), "verflow");
    let numbers = |batch: RecordBatch| batch["n"].as_primitive::<Int64Type>().values().to_vec();
    assert_eq!(Vec::from_iter(results.into_iter().flatten().flat_map(numbers)), [2, 3]);
    t.allow_cpu_share(1.0);
}
