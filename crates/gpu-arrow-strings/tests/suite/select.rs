//! What a `Select` promises about its work: one trip, no step twice, and stopping early.

use std::sync::Arc;

use arrow::array::*;
use arrow::compute::{cast, filter_record_batch};
use arrow::datatypes::{DataType, Field, Int32Type, TimeUnit};
use gpu_arrow_strings::expr::{Expr, Select, col, lit};
use gpu_arrow_strings::{
    Function, FunctionOptions, Regex, char_length, contains, regexp_count, regexp_is_match,
    starts_with, to_lower, to_upper,
};
use test_kit::{Call, Rows, Value, rows_of, validate};

use crate::harness::calls;
use crate::harness::layout::Layout;
use crate::harness::settings::rng;
use crate::harness::text::{self, MIXED};
use crate::harness::{Tester, assert_values, batch_of, on_threads};

on_both_back_ends!(
    each_input_crosses_the_link_once,
    equal_subexpressions_run_once,
    unequal_subexpressions_stay_apart,
    operators_are_sql_logic,
    reductions_see_only_the_rows_that_pass,
    calls_by_name_take_expressions_and_uploads,
    threads_share_one_select,
);
in_small_chunks!(columns_of_any_type_pass_through, any_and_all_stop_early);

fn sample(count: usize) -> Rows {
    text::short_rows(&mut rng(0), MIXED, count, 40)
}

fn each_input_crosses_the_link_once(t: &Tester) {
    let rows = rows_of((0..1_000).map(|row| format!("{row:a>200}")));
    for layout in Layout::UNPACKED {
        let batch =
            batch_of(["a", "b", "passed", "unused"].map(|name| (name, layout.build(&rows))));
        let mut select =
            t.select().filter(contains(&col("a"), "7").unwrap()).output("passed", col("passed"));
        for digit in 0..4 {
            let has_digit =
                |name| contains(&to_upper(&col(name)).unwrap(), digit.to_string()).unwrap();
            select = select.output(digit.to_string(), has_digit("a") | has_digit("b"));
        }
        let (result, cost) = t.measure(|| select.run(&batch));
        assert_eq!(result.num_rows(), 271);
        let expected = if t.on_gpu() { 2 * 200_000..2 * 220_000 } else { 0..1 };
        assert!(
            expected.contains(&cost.uploaded) && cost.downloaded < 1_000,
            "{layout:?}: {cost:?}"
        );
    }
}

fn equal_subexpressions_run_once(t: &Tester) {
    let batch = batch_of([("s", Layout::PLAIN.build(&rows_of(["Ab", "c", "d", "e"].repeat(25))))]);
    // Built afresh each time, so that they are equal without being the same.
    let lower = || to_lower(&col("s")).unwrap();
    let matches = || regexp_is_match(&lower(), &Regex::new("a+b").unwrap()).unwrap();
    let rows = |select: Select| t.measure(|| select.run(&batch)).1.rows;

    assert_eq!(rows(t.select().output("a", lower()).output("b", lower())), 100);
    assert_eq!(
        rows(t.select().output("a", matches()).output("b", matches()).output("c", lower())),
        200
    );
    // A value that the filter needed is kept, and a new one is made only for the rows that pass.
    let filtered = t.select().filter(matches()).output("lower", lower());
    assert_eq!(rows(filtered.clone()), 200);
    assert_eq!(rows(filtered.output("length", char_length(&lower()).unwrap())), 225);
}

fn unequal_subexpressions_stay_apart(t: &Tester) {
    let batch = batch_of([("s", Layout::PLAIN.build(&rows_of(["aAa\n"])))]);
    let count = |options: FunctionOptions| {
        let options = options.with("pattern", "a$|A");
        Function::named("regexp_count").unwrap().call([col("s")], &options).unwrap()
    };
    let outputs: [(Expr, Value); 9] = [
        (count(FunctionOptions::default()), Value::Number(1)),
        (count(FunctionOptions::default().with("flags", "i")), Value::Number(3)),
        (
            count(FunctionOptions::default().with("dollar_before_final_newline", true)),
            Value::Number(2),
        ),
        (regexp_count(&col("s"), &Regex::new("b").unwrap()).unwrap(), Value::Number(0)),
        (lit(1).into(), Value::Number(1)),
        (lit("1").into(), Value::Text("1".into())),
        (lit("null").into(), Value::Text("null".into())),
        (lit(None::<&str>).into(), Value::Null),
        (to_upper(&lit("null")).unwrap(), Value::Text("NULL".into())),
    ];
    let add = |select: Select, (number, (expr, _)): (usize, &(Expr, Value))| {
        select.output(number.to_string(), expr)
    };
    let result = outputs.iter().enumerate().fold(t.select(), add).run(&batch).unwrap();
    for (column, (expr, expected)) in result.columns().iter().zip(outputs) {
        assert_values(column, &[expected], &expr);
    }
}

/// Types that the kernels know, and types that they do not.
fn columns_of_many_types(rows: &Rows) -> Vec<ArrayRef> {
    use DataType::*;
    let numbers = Int32Array::from_iter(rows.iter().map(|row| Some(row.as_ref()?.len() as i32)));
    let (numbers, text): (ArrayRef, _) = (Arc::new(numbers), Layout::PLAIN.build(rows));
    let zoned = Timestamp(TimeUnit::Nanosecond, Some("+02:00".into()));
    let item = |data_type| Arc::new(Field::new("element", data_type, true));
    let from_numbers = [
        Boolean,
        Int8,
        UInt64,
        Float16,
        Float64,
        Date32,
        Decimal128(20, 2),
        zoned,
        List(item(Int64)),
        LargeList(item(Utf8)),
        FixedSizeList(item(Int32), 1),
        List(item(List(item(Int8)))),
        Dictionary(Int8.into(), Int32.into()),
    ];
    let mut columns = Vec::from_iter(from_numbers.iter().map(|to| cast(&numbers, to).unwrap()));
    columns.extend([Binary, BinaryView].iter().map(|to| cast(&text, to).unwrap()));
    columns.extend(Layout::ALL.map(|layout| layout.build(rows)));
    for fields in [[&numbers, &text], [&numbers, &columns[6].clone()]] {
        let fields =
            StructArray::from(batch_of(["a", "b"].into_iter().zip(fields.map(Arc::clone))));
        let (fields, arrays, _) = fields.into_parts();
        columns.push(Arc::new(StructArray::new(fields, arrays, text.nulls().cloned())));
    }
    let runs: RunArray<Int32Type> = rows.iter().map(Option::as_deref).collect();
    columns.extend([Arc::new(runs) as ArrayRef, Arc::new(NullArray::new(rows.len()))]);
    columns
}

fn columns_of_any_type_pass_through(t: &Tester) {
    let rows = sample(9_000);
    let columns = columns_of_many_types(&rows);
    let names = Vec::from_iter((0..columns.len()).map(|number| number.to_string()));
    let passed = batch_of(names.iter().map(String::as_str).zip(columns)).slice(3, 8_990);
    let (key, rows) = (Layout::PLAIN.build(&rows[3..8_993]), &rows[3..8_993]);
    let input = names.iter().map(|name| (name.as_str(), passed[name.as_str()].clone()));
    let input = batch_of(input.chain([("key", key)]));
    let select = names.iter().fold(t.select(), |select, name| select.output(name, col(name)));

    let (unfiltered, cost) = t.measure(|| select.run(&input));
    assert!(unfiltered == passed && cost.uploaded == 0, "{cost:?}");
    for needle in ["ab", "", "absent"] {
        let mask = rows.iter().map(|row| Some(row.as_ref()?.contains(needle))).collect();
        let expected = filter_record_batch(&passed, &mask).unwrap();
        let result =
            select.clone().filter(contains(&col("key"), needle).unwrap()).run(&input).unwrap();
        assert_eq!(result.schema(), expected.schema());
        for (ours, arrows) in result.columns().iter().zip(expected.columns()) {
            validate(&ours).unwrap();
            assert!(ours == arrows, "{} where the key holds {needle:?}", ours.data_type());
        }
    }
}

fn operators_are_sql_logic(t: &Tester) {
    use arrow::compute::{and_kleene, not, or_kleene};
    let values = [Some(true), Some(false), None];
    let a = BooleanArray::from_iter((0..90).map(|row| values[row % 3]));
    let b = BooleanArray::from_iter((0..90).map(|row| values[row / 3 % 3]));
    let batch = batch_of([("a", Arc::new(a.clone()) as _), ("b", Arc::new(b.clone()) as _)]);
    let unknown = BooleanArray::new_null(90);
    for (expr, expected) in [
        (col("a") & col("b"), and_kleene(&a, &b)),
        (&col("a") | &col("b"), or_kleene(&a, &b)),
        (!col("a"), not(&a)),
        (col("a") & lit(None::<bool>), and_kleene(&a, &unknown)),
        (col("a") | lit(false), Ok(a.clone())),
    ] {
        let expected = expected.unwrap();
        let result = t.select().output("x", &expr).run(&batch).unwrap();
        assert_eq!(result["x"].as_boolean(), &expected, "{expr}");
        assert_eq!(t.select().filter(&expr).run(&batch).unwrap().num_rows(), expected.true_count());
    }
    assert_eq!(t.select().filter(col("a")).filter(col("b")).run(&batch).unwrap().num_rows(), 10);
}

fn reductions_see_only_the_rows_that_pass(t: &Tester) {
    t.repeat(12, |rng| {
        let rows = text::short_rows(rng, MIXED, 90, 8);
        let [first, wanted] = [(); 2].map(|()| text::pick(rng, &["", "a", "b", "ab", "absent"]));
        let layout = Layout::random(rng);
        let batches =
            Vec::from_iter(rows.chunks(33).map(|rows| batch_of([("s", layout.build(rows))])));
        let select = t.select().filter(starts_with(&col("s"), first).unwrap());
        let passing = || rows.iter().flatten().filter(|row| row.starts_with(first));
        let (mask, hits) = (
            contains(&col("s"), wanted).unwrap(),
            passing().filter(|row| row.contains(wanted)).count(),
        );
        assert_eq!(select.true_count(&mask, &batches).unwrap(), hits);
        assert_eq!(select.any(&mask, &batches).unwrap(), hits > 0);
        assert_eq!(select.all(&mask, &batches).unwrap(), hits == passing().count());
        let lengths = char_length(&col("s")).unwrap();
        assert_eq!(select.all(&lengths, &batches).unwrap(), passing().all(|row| !row.is_empty()));
        assert_eq!(
            (select.any(&mask, &batches[..0]).unwrap(), select.all(&mask, &batches[..0]).unwrap()),
            (false, true)
        );
    });
}

fn any_and_all_stop_early(t: &Tester) {
    const ROWS: usize = 20_000;
    let mut rows = vec!["-".repeat(1_000); ROWS];
    rows[ROWS - 1] = "last".into();
    let batch = batch_of([("s", Arc::new(StringArray::from(rows)) as _)]);
    let slices = Vec::from_iter((0..100).map(|number| batch.slice(number * 200, 200)));
    let last = starts_with(&col("s"), "last").unwrap();
    // Every chunk decides these, so no thread has cause to take a second.
    let dashes = starts_with(&col("s"), "-").unwrap();
    for batches in [&[batch][..], &slices] {
        for (expected, (answer, cost)) in [
            (true, t.measure(|| t.select().any(&dashes, batches))),
            (false, t.measure(|| t.select().all(&last, batches))),
        ] {
            assert!(
                answer == expected && cost.rows < ROWS / 2 && cost.uploaded < ROWS * 500,
                "{cost:?}"
            );
        }
    }
    assert!(t.select().any(&last, &slices).unwrap() && !t.select().all(&dashes, &slices).unwrap());
}

fn calls_by_name_take_expressions_and_uploads(t: &Tester) {
    let (rows, options) = (sample(50), FunctionOptions::default().with("pattern", "ab"));
    let (count, array) = (Function::named("count").unwrap(), Layout::PLAIN.build(&rows));
    let expected = calls::expected(&calls::search("count", "ab"), &rows);

    let uploaded = count.call([&t.upload(&array)], &options).unwrap();
    assert_eq!(uploaded.is_on_gpu(), t.on_gpu());
    assert_values(&uploaded.download().unwrap(), &expected, &"uploaded");
    let any = Function::named("any").unwrap().call([&uploaded], &FunctionOptions::default());
    assert_values(&any.unwrap().download().unwrap(), &[Value::Bool(true)], &"any");

    let select = t.select().output("n", count.call([col("s")], &options).unwrap());
    assert_values(&select.run(&batch_of([("s", array)])).unwrap()["n"], &expected, &"deferred");
}

fn threads_share_one_select(t: &Tester) {
    fn shareable<T: Clone + Send + Sync + 'static>(value: T) -> T {
        value
    }
    let select = t.select().filter(shareable(contains(&col("s"), "a").unwrap()));
    let select = shareable(select.output("s", to_upper(&col("s")).unwrap()));
    on_threads(16, |thread| {
        let rng = &mut rng(thread as u64);
        let (mut rows, layout) = (text::short_rows(rng, MIXED, 200, 20), Layout::random(rng));
        let result = select.run(&batch_of([("s", layout.build(&rows))])).unwrap();
        rows.retain(|row| row.as_ref().is_some_and(|row| row.contains('a')));
        assert_values(&result["s"], &calls::expected(&Call::of("to_upper"), &rows), &layout);
    });
}
