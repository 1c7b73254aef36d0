//! What the rule moves with its default settings, and what it leaves alone.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::datasource::MemTable;
use datafusion::physical_plan::displayable;
use datafusion::prelude::{SessionConfig, col};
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
        "SELECT coalesce(regexp_count(s, '[0-9]+'), id) FROM t".into(),
        format!("SELECT CASE WHEN {COSTLY} THEN s ELSE '' END, count(*) FROM t GROUP BY 1"),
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
        "SELECT btrim(s) || substr(s, 3) || lpad(s, 9) || split_part(s, '/', 3) || r FROM t",
        "SELECT upper(s) FROM t WHERE s > 'a' AND (s < 'b' OR NOT left(s, 2) = right(r, 2))",
        "SELECT CASE WHEN id = 1 THEN regexp_count(s, '[0-9]+') END FROM t",
        "SELECT id FROM t WHERE s ~ 'x[ab]{70000}y'",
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
async fn datafusion_answers_the_survivors_if_they_are_few() {
    let pair = pair(ROWS, &DataType::Utf8View);
    let answer = pair.agree(&format!("SELECT id FROM t WHERE id % 1024 = 1 AND {COSTLY}")).await;
    assert_eq!((answer.metric("uploads"), answer.metric("cpu_rows")), (0, ROWS / 1024));
}

#[tokio::test]
async fn a_cheap_term_is_evaluated_once() {
    let sql = format!("SELECT id FROM t WHERE s LIKE '%site3%' AND {COSTLY}");
    let [_, text] = plan_text(&pair(ROWS, &DataType::Utf8View), &sql).await;
    assert!(text.contains("GpuStringsExec"), "{text}");
    assert_eq!(text.matches("%site3%").count(), 1, "{text}");
}

#[tokio::test]
async fn an_order_that_follows_from_a_cheap_term_is_kept() {
    let rows = batch(&[Some("site1.example"); 60], &DataType::Utf8View);
    let partitions = slices(&rows, 30).into_iter().map(|half| vec![half]).collect();
    let order = ["r", "id"].map(|name| col(name).sort(true, false));
    let table = MemTable::try_new(rows.schema(), partitions).unwrap();
    let pair = Pair::new(gpu(Offload::Always), 2);
    pair.stock.register_table("t", Arc::new(table.with_sort_order(vec![order.into()]))).unwrap();

    let sql = format!("SELECT id FROM t WHERE r = 'site1.example' AND {COSTLY} ORDER BY id");
    assert_eq!(pair.agree_on_gpu(&sql).await.rows.len(), 60);
    let [_, text] = plan_text(&pair, &sql).await;
    assert!(text.contains("SortPreservingMergeExec") && !text.contains("SortExec"), "{text}");
}

#[tokio::test]
async fn calls_on_one_column_share_its_upload_and_their_inner_calls() {
    let pair = Pair::new(gpu(Offload::Always), 1);
    let pair = pair.with_table(vec![batch(&urls(100), &DataType::Utf8View)]);
    let sql = format!("SELECT {HOST}, {COSTLY}, length(lower(s)), upper(r) FROM t");
    let answer = pair.agree_on_gpu(&sql).await;
    assert_eq!(answer.metric("uploads"), 2);
    assert_eq!(pair.gpu.engine().stats().gpu_rows, 5 * 100);
}

/// regex-syntax would take minutes to fold these classes in a debug build.
#[tokio::test]
async fn a_pattern_of_many_large_classes_is_planned() {
    let pair = pair(ROWS, &DataType::Utf8View);
    let pattern = format!("(?i)(?:{}){{0}}[a-z]+7", r"[\s\S]".repeat(1000));
    for call in [
        format!("gpu_regexp_is_match(s, '{pattern}')"),
        format!("regexp_like(s, '{pattern}', 's')"),
        format!(r"regexp_replace(s, '^({pattern}).*$', '\1')"),
    ] {
        let plan = plan(&pair.with_rule, &format!("SELECT {call} FROM t")).await.unwrap();
        assert_eq!(gpu_nodes(&plan).len(), 1);
    }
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
        format!(
            "SELECT a.id, b.s FROM t a LEFT JOIN t b ON a.id = b.id + 1 \
             WHERE coalesce(b.id, 0) < 50 AND (a.{COSTLY} OR b.{COSTLY}) ORDER BY a.id"
        ),
        format!("SELECT id FROM t WHERE nullif(id, 1) < 50 AND {COSTLY} AND r ~ '7$' ORDER BY id"),
        "SELECT upper(s) AS __gpu_1, id AS __gpu_2 FROM t ORDER BY 2".into(),
    ] {
        pair.agree_on_gpu(&sql).await;
    }
}

#[tokio::test]
async fn parquet_input_reaches_the_gpu() {
    let pair = pair(ROWS, &DataType::Utf8View);
    let _folder = pair.copy_to_parquet().await;

    // With nulls first, the sort's filter could skip whole files by their ids, if it came in time.
    let sql = format!("SELECT {HOST} AS host, id FROM p ORDER BY host NULLS LAST, id LIMIT 20");
    assert_eq!(pair.agree_on_gpu(&sql).await.metric("gpu_rows"), ROWS);

    for cheap in ["", "id % 4 > 0 AND"] {
        let sql = format!("SELECT id FROM p WHERE {cheap} {COSTLY} ORDER BY id LIMIT 3");
        assert!(pair.agree(&sql).await.metric("gpu_rows") > 0);
        for text in plan_text(&pair, &sql).await {
            let scan = text.lines().last().unwrap();
            assert!(scan.contains("DynamicFilter"), "{text}");
        }
    }
}

#[tokio::test]
async fn the_maximum_of_a_moved_call_drops_no_row_in_the_scan() {
    let config = SessionConfig::new().with_target_partitions(2).with_batch_size(10);
    let config = config.set_bool("datafusion.execution.parquet.pushdown_filters", true);
    let config = config.set_usize("datafusion.execution.parquet.max_row_group_size", 10);
    // The first row has the most digits, and the last the least `1000 - id`.
    let rows: Vec<_> = (0..400).map(|id| Some(if id == 0 { "1 2 3" } else { "1" })).collect();
    let pair = Pair::with_config(gpu(Offload::Always), config);
    let pair = pair.with_table(vec![batch(&rows, &DataType::Utf8View)]);
    let _folder = pair.copy_to_parquet().await;
    for (others, expected) in [(", min(1000 - id)", &["3", "601"][..]), ("", &["3"])] {
        let sql = format!("SELECT max(regexp_count(s, '[0-9]+')){others} FROM p");
        let answer = pair.agree_on_gpu(&sql).await;
        assert_eq!(answer.rows.concat(), expected);
        assert_eq!(answer.metric("gpu_rows"), rows.len());
        // Whether such a filter gets to drop a row depends on timing.
        let [_, text] = plan_text(&pair, &sql).await;
        assert!(text.contains("Partial") && !text.contains("DynamicFilter"), "{text}");
    }
}
