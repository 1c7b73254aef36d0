//! What a `Select` refuses before any work, and how it prints.

use std::thread;

use arrow::array::{RecordBatch, RecordBatchIterator, record_batch};
use gpu_arrow_strings::expr::{Expr, Select, col, lit};
use gpu_arrow_strings::*;

use crate::harness::{Tester, assert_refused, batch_of, builder};

on_both_back_ends!(expressions_within_the_limit_run_on_a_small_stack);

const LIMIT: &str = "the limit is 10000";

fn batch() -> RecordBatch {
    record_batch!(
        ("s", Utf8, ["a", "b"]),
        ("n", Int8, [1, 2]),
        ("ok", Boolean, [true, false]),
        ("raw", Binary, [b"a", b"b"])
    )
    .unwrap()
}

/// Every way to run it gives an error that holds `cause`, and nothing is computed or copied.
#[track_caller]
fn assert_refused_at_once(select: &Select, batch: &RecordBatch, cause: &str) {
    for backend in [Backend::Cpu, Backend::Gpu] {
        let engine = builder(backend).build().unwrap();
        let select = select.clone().on(&engine);
        assert_refused(select.schema(&batch.schema()), cause);
        assert_refused(select.run(batch), cause);
        assert_refused(select.run(&batch.slice(0, 0)), cause);
        let unread = std::iter::from_fn(|| -> Option<Result<RecordBatch, _>> {
            panic!("the input was read")
        });
        assert_refused(select.stream(RecordBatchIterator::new(unread, batch.schema())), cause);
        let stats = engine.stats();
        assert_eq!((stats.gpu_rows, stats.cpu_rows, stats.uploaded_bytes), (0, 0, 0));
    }
}

fn on_a_small_stack(work: impl FnOnce() + Send) {
    thread::scope(|scope| {
        thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, work).unwrap();
    });
}

#[test]
fn unknown_columns_wrong_types_and_repeated_names_are_named() {
    let upper = |name| to_upper(&col(name)).unwrap();
    let good = || Select::new().output("good", upper("s"));
    for (select, cause) in [
        (good().output("x", upper("S")), "no column \"S\""),
        (good().output("x", col("absent")), "no column \"absent\""),
        (good().filter(col("absent")), "no column \"absent\""),
        (good().output("x", upper("n")), "not Int8"),
        (good().output("x", upper("n")), "to_upper(col(\"n\"))"),
        (good().output("x", upper("raw")), "Binary"),
        (good().output("x", to_upper(&lit(7)).unwrap()), "not Int32"),
        (good().output("x", col("ok") & col("s")), "not Utf8"),
        (good().output("x", !col("n")), "not Int8"),
        (good().output("x", split(&split(&col("s"), " ").unwrap(), ",").unwrap()), "do not nest"),
        (good().filter(upper("s")), "a filter must give booleans, not Utf8"),
        (good().filter(contains(&split(&col("s"), " ").unwrap(), "a").unwrap()), "not List"),
        (good().output("good", col("n")), "two outputs are named \"good\""),
    ] {
        assert_refused_at_once(&select, &batch(), cause);
    }
    let twice = batch_of([("s", batch()["s"].clone()), ("s", batch()["s"].clone())]);
    assert_refused_at_once(&good(), &twice, "two columns named \"s\"");
}

#[test]
fn a_later_batch_of_another_type_is_refused_before_any_work() {
    let engine = builder(Backend::Gpu).build().unwrap();
    let select =
        Select::new().on(&engine).output("s", to_upper(&col("s")).unwrap()).output("n", col("n"));
    for (other, cause) in [
        (record_batch!(("s", LargeUtf8, ["a"]), ("n", Int8, [1])), "\"s\": Utf8 and LargeUtf8"),
        (record_batch!(("s", Utf8, ["a"]), ("n", Int16, [1])), "\"n\": Int8 and Int16"),
        (record_batch!(("s", Utf8, ["a"])), "no column \"n\""),
    ] {
        assert_refused(select.run(&[batch(), other.unwrap()]), cause);
    }
    assert_refused(select.any(&col("s"), &batch()), "not Utf8");
    assert_refused(select.true_count(&col("n"), &batch()), "not Int8");
    assert_eq!(engine.stats().uploaded_bytes, 0);
}

#[test]
fn the_free_reductions_point_to_those_of_a_select() {
    assert_refused(any(&col("ok")), "Select");
    assert_refused(all(&col("ok")), "Select");
    assert_refused(true_count(&col("ok")), "Select");
    assert_refused(
        Function::named("any").unwrap().call([col("ok")], &Default::default()),
        "Select",
    );
}

fn negated(times: usize) -> Expr {
    (0..times).fold(col("ok"), |expr, _| !expr)
}

#[test]
fn a_very_deep_expression_is_refused_printed_and_dropped_on_a_small_stack() {
    builder(Backend::Gpu).build().unwrap();
    on_a_small_stack(|| {
        let to_the_right = (0..100_000).fold(col("ok"), |expr, _| col("ok") | expr);
        for deep in [negated(1_000_000), to_the_right] {
            for select in [Select::new().filter(&deep), Select::new().output("x", &deep)] {
                assert_refused_at_once(&select, &batch(), LIMIT);
                assert!(select.to_string().contains(LIMIT) && format!("{select:?}").len() < 10_000);
            }
            let select = Select::new().on(&builder(Backend::Cpu).build().unwrap());
            assert_refused(select.any(&deep, &batch()), LIMIT);
            assert!(deep.to_string().len() < 10_000);
        }
    });
}

#[test]
fn a_very_wide_expression_is_refused() {
    let terms = || (0..1 << 14).map(|number| contains(&col("s"), number.to_string()).unwrap());
    let mut tree = Vec::from_iter(terms());
    while tree.len() > 1 {
        tree = tree.chunks(2).map(|pair| &pair[0] | &pair[1]).collect();
    }
    assert!(tree[0].to_string().len() < 10_000);
    let add =
        |select: Select, (number, term): (usize, Expr)| select.output(number.to_string(), term);
    for select in [
        Select::new().filter(&tree[0]),
        terms().fold(Select::new(), Select::filter),
        terms().enumerate().fold(Select::new(), add),
    ] {
        assert_refused_at_once(&select, &batch(), LIMIT);
    }
}

fn expressions_within_the_limit_run_on_a_small_stack(t: &Tester) {
    // As a tree, this one has 2^200 nodes.
    let doubled = (0..200).fold(col("ok"), |expr, _| expr.clone() & expr);
    let select = t.select().output("odd", negated(2_001)).output("same", doubled);
    let expected = record_batch!(("odd", Boolean, [false, true]), ("same", Boolean, [true, false]));
    // The simulated kernels run on the caller's stack.
    let run = move || {
        assert_eq!(select.run(&batch()).unwrap(), expected.unwrap());
        assert!(select.to_string().lines().count() > 2_200 && format!("{select:?}").len() < 10_000);
    };
    if t.on_gpu() { run() } else { on_a_small_stack(run) }
}

#[test]
fn a_select_prints_as_its_steps() {
    let lower = || to_lower(&col("city")).unwrap();
    let select = (Select::new().filter(!starts_with(&lower(), "o\"").unwrap()))
        .output("length", char_length(&lower()).unwrap())
        .output("id", col("id"));
    let printed = select.to_string();
    let steps = [
        "col(\"city\")",
        "to_lower(%0)",
        r#"starts_with(%1, "o\"")"#,
        "not(%2)",
        "char_length(",
        "filter %3",
        "output \"length\"",
        "output \"id\" = col(\"id\")",
    ];
    assert!(steps.iter().all(|step| printed.matches(step).count() == 1), "{printed}");
    assert!(steps.map(|step| printed.find(step)).is_sorted(), "{printed}");
}
