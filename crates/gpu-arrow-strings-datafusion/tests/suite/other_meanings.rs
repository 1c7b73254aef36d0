//! Generated queries for what the library refuses, or reads otherwise than DataFusion does.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{DataType, Field, Schema};
use fastrand::Rng;
use gpu_arrow_strings_datafusion::Offload;

use crate::generated::{COMPARISONS, Generator, ROWS};
use crate::support::{Pair, batch, gpu, layouts, moved};

fn table(layout: &DataType) -> (Generator, RecordBatch) {
    let mut generator = Generator(Rng::with_seed(0));
    let odd = ["ǆ ﬁx ßa", "ΟΔΟΣ", "aab 4242 <b>", "+,-&~", ""].map(|row| Some(row.to_owned()));
    let rows = Vec::from_iter((odd.len()..ROWS).map(|_| generator.row()).chain(odd));
    (generator, batch(&rows, layout))
}

/// Selects each value in every layout, beside a term that moves.
async fn values_agree(values: &[String]) {
    for layout in layouts() {
        let (mut generator, table) = table(&layout);
        let pair = Pair::new(gpu(Offload::Always), 1).with_table(vec![table]);
        for value in values {
            let sql = format!("SELECT {value} AS a, {} AS b FROM t", generator.test());
            pair.agree_on_gpu(&sql).await;
        }
    }
}

#[tokio::test]
async fn patterns_that_the_library_refuses() {
    let set = Vec::from_iter((0..8).map(|digit| format!(r"s ~ '{digit}\s'"))).join(" OR ");
    let uses = |pattern| {
        [
            format!("s ~ '{pattern}' OR regexp_like(lower(r), '{pattern}', 's')"),
            format!(
                "concat(regexp_replace(s, '{pattern}', '-', 'g'), regexp_count(r, '{pattern}'))"
            ),
            format!("{set} OR s ~ '{pattern}'"),
        ]
    };
    let patterns = [r"\d{2}+", "a++b", r"\w?+\w", r"\<\w", r"b\>", "[+--]|k", "[a&&]|b", "[k~~]"];
    values_agree(patterns.map(uses).as_flattened()).await;
}

#[tokio::test]
async fn templates_move_whatever_groups_they_name() {
    const PARTS: &[&str] =
        &["$", "$", "${", "{", "}", r"\", r"\", "0", "1", "2", "x", "_", "g<", ">", "é", "+"];
    let (mut generator, table) = table(&DataType::Utf8View);
    let pair = Pair::new(gpu(Offload::Always), 1).with_table(vec![table]);
    let slips = ["$1_old", "costs $5", r"\g<x>", r"\\\1", r"\1", "${no}1", "${x}", "$${$5}"];
    let generated = Vec::from_iter((0..100).map(|_| generator.several(PARTS, 6)));
    for template in slips.into_iter().chain(generated.iter().map(String::as_str)) {
        let calls = [(r"(?P<x>\w)", ", 'g'"), ("[ab]+", ""), (r"^\w.*$", "")]
            .map(|(regex, flags)| format!("regexp_replace(s, '{regex}', '{template}'{flags})"));
        let answer = pair.agree_on_gpu(&format!("SELECT {} FROM t", calls.join(", "))).await;
        assert_eq!(moved(&answer.plan).len(), calls.len(), "{template}");
    }
}

#[tokio::test]
async fn nan_and_the_sign_of_zero() {
    // An empty row gives NaN, and a row with no digit gives a zero, each of both signs.
    let share = r"CAST(regexp_count(s, '\d') AS DOUBLE) / length(s)";
    let uses = |operator| [format!("{share} {operator} 0.1"), format!("-({share}) {operator} 0.0")];
    values_agree(&Vec::from_iter(COMPARISONS.iter().flat_map(uses))).await;
}

#[tokio::test]
async fn titles_times_and_numbers() {
    let digit = r"regexp_replace(s || '7', '(?s)^\D*(\d).*', '\1')";
    let values = [
        "initcap(s)".to_owned(),
        "lower(r) || initcap(upper(s))".to_owned(),
        format!("to_timestamp('69-01-02 03:04:05.' || {digit}, '%y-%m-%d %H:%M:%S.%f')"),
        format!("to_date('2' || {digit} || '-01-02', '%Y-%m-%d')"),
        format!("TRY_CAST(' ' || {digit} AS INT)"),
        format!("TRY_CAST({digit} || ' ' AS DOUBLE)"),
    ];
    values_agree(&values).await;
}

#[tokio::test]
async fn dictionaries_whose_values_become_equal_or_null() {
    for layout in &layouts()[3..] {
        let pair = Pair::new(gpu(Offload::Always), 1).with_table(vec![table(layout).1]);
        for key in ["left(lower(s), 1)", r"CASE WHEN s ~ '\d' THEN s END", "upper(s)"] {
            let sql = format!("SELECT {key}, count(*) FROM t GROUP BY 1 ORDER BY 1");
            pair.agree_on_gpu(&sql).await;
        }
    }
}

#[tokio::test]
async fn ordered_dictionaries_and_metadata() {
    let (_, table) = table(&layouts()[3]);
    let metadata = HashMap::from([("ARROW:extension:name".to_owned(), "label".to_owned())]);
    let ordered = |field: &Arc<Field>| {
        Field::clone(field).with_dict_is_ordered(true).with_metadata(metadata.clone())
    };
    let fields = Vec::from_iter(table.schema_ref().fields().iter().map(ordered));
    let schema = Schema::new(fields).with_metadata(HashMap::from([("a".into(), "b".into())]));
    let table = RecordBatch::try_new(Arc::new(schema), table.columns().to_vec()).unwrap();
    let pair = Pair::new(gpu(Offload::Always), 1).with_table(vec![table]);
    for operator in COMPARISONS {
        let sql = format!("SELECT s, s {operator} r OR s LIKE '%a_b%' FROM t");
        let moved = moved(&pair.agree_on_gpu(&sql).await.plan);
        assert!(moved[0].contains(" OR "), "{moved:?}");
    }
}
