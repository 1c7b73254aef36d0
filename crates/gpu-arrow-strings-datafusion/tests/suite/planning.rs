//! What the rule moves with its default settings, and what it leaves alone.

use datafusion::arrow::datatypes::DataType;
use datafusion::dataframe::DataFrameWriteOptions;
use datafusion::physical_plan::displayable;
use datafusion::prelude::ParquetReadOptions;
use gpu_arrow_strings_datafusion::{Backend, Offload};
use simulated_driver::Card;

use crate::support::{Pair, batch, gpu, gpu_nodes, gpu_on, layouts, plan, run, slices, urls};

/// Enough to be worth a GPU, in whole batches.
const ROWS: usize = 4 * 8192;
const HOST: &str = r"regexp_replace(s, '^https?://(?:www\.)?([^/]+)/.*$', '\1')";
const COSTLY: &str = r"s ~ '[a-z]+[0-3]\.\w+'";
const TWO_SEARCHES: &str = "SELECT id FROM t WHERE s ILIKE '%page%' OR s ILIKE '%site%'";

fn pair(rows: usize, layout: &DataType) -> Pair {
    Pair::new(gpu(Offload::WhenFaster), 1).with_table(slices(&batch(&urls(rows), layout), 8192))
}

async fn plan_text(pair: &Pair, sql: &str) -> [String; 2] {
    let text = async |session| {
        displayable(plan(session, sql).await.unwrap().as_ref()).indent(true).to_string()
    };
    [text(&pair.stock).await, text(&pair.with_rule).await]
}

async fn assert_left_alone(pair: &Pair, sql: &str) {
    let [stock, with_rule] = plan_text(pair, sql).await;
    assert_eq!(with_rule, stock, "{sql}");
}

#[tokio::test]
async fn costly_expressions_move() {
    let pair = pair(ROWS, &DataType::Utf8View);
    for sql in [
        format!("SELECT id FROM t WHERE {COSTLY}"),
        format!("SELECT {HOST} FROM t"),
        format!("SELECT {HOST} AS host, count(*) FROM t GROUP BY host"),
        "SELECT sum(regexp_count(s, '[0-9]+')) FROM t".into(),
        TWO_SEARCHES.into(),
    ] {
        let plan = plan(&pair.with_rule, &sql).await.unwrap();
        assert_eq!(gpu_nodes(&plan).len(), 1, "{sql}");
    }
}

#[tokio::test]
async fn what_would_be_slower_is_left_alone() {
    let large = pair(ROWS, &DataType::Utf8View);
    for sql in [
        "SELECT id FROM t WHERE s NOT LIKE '%special%requests%'",
        "SELECT id FROM t WHERE s ~ '^https?://' OR s LIKE '%7'",
        "SELECT id FROM t WHERE s LIKE '%a%' AND s LIKE '%b%' AND s LIKE '%c%' AND s LIKE '%d%'",
        "SELECT upper(s), length(s) FROM t",
        "SELECT CASE WHEN id = 1 THEN regexp_count(s, '[0-9]+') END FROM t",
        "SELECT id FROM t WHERE s ~ '[ab]*a[ab]{20}c'",
        &format!("SELECT {HOST} FROM t LIMIT 10"),
    ] {
        assert_left_alone(&large, sql).await;
    }
    let sql = format!("SELECT id FROM t WHERE {COSTLY}");
    assert_left_alone(&pair(100, &DataType::Utf8View), &sql).await;
    assert_left_alone(&pair(ROWS, &layouts()[3]), TWO_SEARCHES).await;
}

#[tokio::test]
async fn plans_stay_as_they_are_without_a_gpu() {
    let without = gpu_on(&Card::fresh(), Backend::Cpu, Offload::WhenFaster);
    let pair = Pair::new(without, 1).with_table(vec![batch(&urls(ROWS), &DataType::Utf8)]);
    assert_left_alone(&pair, &format!("SELECT {HOST} FROM t")).await;
}

#[tokio::test]
async fn a_plan_made_for_a_gpu_runs_without_one() {
    let without = gpu_on(&Card::fresh(), Backend::Cpu, Offload::WhenFasterElsewhere);
    let pair = Pair::new(without, 1).with_table(vec![batch(&urls(ROWS), &DataType::Utf8)]);
    let answer = pair.agree(&format!("SELECT id FROM t WHERE {COSTLY}")).await;
    assert_eq!((answer.metric("gpu_rows"), answer.metric("cpu_rows")), (0, ROWS));
}

#[tokio::test]
async fn only_the_survivors_of_cheap_terms_are_answered() {
    let pair = Pair::new(gpu(Offload::Always), 1);
    let pair = pair.with_table(vec![batch(&urls(1000), &DataType::Utf8View)]);
    let answer = pair.agree_on_gpu(&format!("SELECT id FROM t WHERE id < 100 AND {COSTLY}")).await;
    assert_eq!(answer.metric("gpu_rows"), 100);
}

#[tokio::test]
async fn calls_on_one_column_share_its_upload_and_their_inner_calls() {
    let pair = Pair::new(gpu(Offload::Always), 1);
    let pair = pair.with_table(vec![batch(&urls(100), &DataType::Utf8View)]);
    let sql = format!("SELECT {HOST}, {COSTLY}, strpos(lower(s), 'page'), upper(r) FROM t");
    let answer = pair.agree_on_gpu(&sql).await;
    assert_eq!(answer.metric("uploads"), 2);
    assert_eq!(pair.gpu.engine().stats().gpu_rows, 5 * 100);
}

#[tokio::test]
async fn explain_analyze_shows_where_the_rows_ran() {
    let pair = Pair::new(gpu(Offload::Always), 1);
    let pair = pair.with_table(vec![batch(&urls(300), &DataType::Utf8View)]);
    let sql = format!("EXPLAIN ANALYZE SELECT id FROM t WHERE {COSTLY}");
    let text = run(&pair.with_rule, &sql).await.unwrap().rows.concat().concat();
    let line = text.lines().find(|line| line.contains("GpuStringsExec")).expect(&text);
    for part in ["[a-z]+[0-3]", "gpu_rows=300", "cpu_rows=0", "uploads=1", "engine_time="] {
        assert!(line.contains(part), "{part} is not in {line}");
    }
}

#[tokio::test]
async fn other_kinds_of_query_keep_their_answers() {
    let pair = Pair::new(gpu(Offload::Always), 3);
    let pair = pair.with_table(slices(&batch(&urls(200), &DataType::Utf8View), 30));
    for sql in [
        format!("SELECT DISTINCT {HOST} AS h FROM t ORDER BY h"),
        format!("SELECT max({HOST}), count(DISTINCT upper(s)) FROM t"),
        format!(
            "SELECT {HOST} AS h, id % 2 AS p, count(*) FROM t GROUP BY CUBE ({HOST}, id % 2) ORDER BY 1, 2, 3"
        ),
        format!("SELECT {HOST} AS h, max(id) AS m FROM t GROUP BY h ORDER BY m DESC LIMIT 2"),
        format!("SELECT first_value({HOST} ORDER BY id DESC) FROM t WHERE {COSTLY}"),
        format!(
            "SELECT id, {HOST}, rank() OVER (PARTITION BY {HOST} ORDER BY id) FROM t ORDER BY id"
        ),
        format!(
            "SELECT id FROM t WHERE {COSTLY} UNION ALL SELECT strpos(r, '3') FROM t ORDER BY 1"
        ),
        format!("SELECT id FROM t WHERE {COSTLY} ORDER BY id LIMIT 5 OFFSET 7"),
        format!("SELECT count(*) FROM t WHERE {COSTLY}"),
        "SELECT upper(a.s), lower(b.s) FROM t a JOIN t b ON a.id = b.id + 1 ORDER BY a.id".into(),
        "SELECT upper(s) AS __gpu_1, id AS __gpu_2 FROM t ORDER BY 2".into(),
    ] {
        pair.agree_on_gpu(&sql).await;
    }
}

#[tokio::test]
async fn parquet_input_reaches_the_gpu() {
    let pair = pair(ROWS, &DataType::Utf8View);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().to_str().unwrap();
    let table = pair.stock.table("t").await.unwrap();
    table.write_parquet(path, DataFrameWriteOptions::new(), None).await.unwrap();
    pair.stock.register_parquet("p", path, ParquetReadOptions::default()).await.unwrap();

    let sql = format!("SELECT {HOST} AS host, id FROM p ORDER BY host DESC, id LIMIT 20");
    assert_eq!(pair.agree_on_gpu(&sql).await.metric("gpu_rows"), ROWS);

    let sql = format!("SELECT id FROM p WHERE {COSTLY} ORDER BY id LIMIT 3");
    for text in plan_text(&pair, &sql).await {
        let scan = text.lines().last().unwrap();
        assert!(scan.contains("DynamicFilter"), "{text}");
    }
}
