//! A filter and the node above it in one trip, and what is not worth a trip.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::{DataType, Schema};
use datafusion::physical_plan::ExecutionPlan;
use gpu_arrow_strings_datafusion::{Backend, GpuStringsExec, Offload};
use simulated_driver::Card;

use crate::support::{Pair, batch, gpu, gpu_nodes, gpu_on, layouts, moved, plan, slices, urls};

/// A seventh of the rows pass.
const COSTLY: &str = r"s ~ '[a-z]+3\.\w+'";
const HOST: &str = "upper(split_part(btrim(s), '/', 3))";

fn pair(offload: Offload, rows: usize, layout: &DataType) -> Pair {
    Pair::new(gpu(offload), 1).with_table(slices(&batch(&urls(rows), layout), rows / 4))
}

/// The bytes that go up, and those that come down.
async fn traffic(pair: &Pair, sql: &str) -> [u64; 2] {
    let before = pair.gpu.engine().stats();
    pair.agree_on_gpu(sql).await;
    let after = pair.gpu.engine().stats();
    [after.uploaded_bytes - before.uploaded_bytes, after.downloaded_bytes - before.downloaded_bytes]
}

#[tokio::test]
async fn a_filter_and_the_node_above_it_upload_the_column_once() {
    for layout in &layouts()[..3] {
        let pair = pair(Offload::Always, 400, layout);
        for filter in [
            COSTLY.into(),
            format!("id % 2 = 0 AND {COSTLY}"),
            format!("{COSTLY} AND length(s) > 34 AND id > 9"),
            format!("{COSTLY} OR NOT substr(s, 17, 1) < '6'"),
        ] {
            let [alone, _] = traffic(&pair, &format!("SELECT id FROM t WHERE {filter}")).await;
            for sql in [
                format!("SELECT {HOST}, id, lpad(s, 40) || '!' FROM t WHERE {filter}"),
                format!("SELECT CASE WHEN s LIKE '%7' THEN upper(s) END FROM t WHERE {filter}"),
                format!(
                    "SELECT {HOST}, sum(strpos(s, '7')) FROM t WHERE {filter} GROUP BY 1 ORDER BY 1"
                ),
            ] {
                assert_eq!(traffic(&pair, &sql).await[0], alone, "{sql} on {layout}");
            }
        }
    }
}

#[tokio::test]
async fn only_the_results_of_passing_rows_come_back() {
    let pair = pair(Offload::Always, 1400, &DataType::Utf8);
    let [_, of_all] = traffic(&pair, "SELECT upper(s) FROM t").await;
    let [_, of_a_seventh] = traffic(&pair, &format!("SELECT upper(s) FROM t WHERE {COSTLY}")).await;
    assert!((of_all / 8..of_all / 5).contains(&of_a_seventh), "{of_a_seventh} of {of_all}");
}

#[tokio::test]
async fn another_column_is_uploaded_only_for_the_passing_rows() {
    let pair = pair(Offload::Always, 1400, &DataType::Utf8);
    let [alone, _] = traffic(&pair, &format!("SELECT id FROM t WHERE {COSTLY}")).await;
    let sql = format!("SELECT upper(s), upper(r) FROM t WHERE {COSTLY}");
    let [both, _] = traffic(&pair, &sql).await;
    assert!((alone + 1..alone * 5 / 4).contains(&both), "{both} against {alone}");
}

#[tokio::test]
async fn a_result_that_is_never_null_shares_the_trip_and_keeps_its_type() {
    let rows = Vec::from_iter(urls(400).into_iter().filter(Option::is_some));
    let rows = batch(&rows, &DataType::Utf8View);
    let fields = rows.schema_ref().fields().iter().map(|it| (**it).clone().with_nullable(false));
    let schema = Arc::new(Schema::new(Vec::from_iter(fields)));
    let rows = RecordBatch::try_new(schema, rows.columns().to_vec()).unwrap();
    let pair = Pair::new(gpu(Offload::Always), 1).with_table(vec![rows]);
    let sql = format!("SELECT s || '!', s LIKE '%7' FROM t WHERE {COSTLY}");
    let answer = pair.agree_on_gpu(&sql).await;
    assert!(answer.schema.fields().iter().all(|field| !field.is_nullable()));
    assert_eq!(answer.metric("uploads"), 1);
}

#[tokio::test]
async fn a_shared_trip_is_rebuilt_from_its_expressions_and_runs_without_a_gpu() {
    let without = gpu_on(&Card::fresh(), Backend::Cpu, Offload::WhenFasterElsewhere);
    let pair = Pair::new(without, 1).with_table(vec![batch(&urls(32 << 10), &DataType::Utf8)]);
    let sql = format!("SELECT {HOST}, length(s) FROM t WHERE nullif(id % 8, 1) = 0 AND {COSTLY}");
    let answer = pair.agree(&sql).await;
    assert_eq!(answer.metric("uploads"), 0);

    let [node] = &gpu_nodes(&answer.plan)[..] else { panic!("not one trip") };
    let exprs = node.downcast_ref::<GpuStringsExec>().unwrap().exprs().to_vec();
    assert_eq!(exprs.len(), 3);
    let rebuilt = GpuStringsExec::try_new(pair.gpu.clone(), exprs, node.children()[0].clone());
    assert_eq!(rebuilt.unwrap().schema(), node.schema());
}

#[tokio::test]
async fn cheap_work_comes_along_only_where_it_adds_no_copy() {
    let pair = pair(Offload::WhenFaster, 32 << 10, &DataType::Utf8View);
    for (sql, moves, stays) in [
        (format!("SELECT {HOST}, rtrim(s) FROM t WHERE {COSTLY}"), "upper", "rtrim"),
        (format!("SELECT id FROM t WHERE {COSTLY} OR s > 'x' OR r > 'y'"), "> x", "> y"),
        (format!("SELECT id FROM t WHERE length(s) > 35 OR {COSTLY} OR id > 9"), "> 35", "id@"),
        (format!("SELECT CASE WHEN {COSTLY} THEN s ELSE '-' END FROM t"), " ~ ", "CASE"),
        (
            r"SELECT coalesce(regexp_replace(s, '\d+', ''), concat(r, id)) FROM t".into(),
            "regexp_replace",
            "NULL",
        ),
    ] {
        let moved = moved(&plan(&pair.with_rule, &sql).await.unwrap()).join(", ");
        assert!(moved.contains(moves) && !moved.contains(stays), "{sql}: {moved}");
    }
}
