//! Terms that fail on some rows, in queries where DataFusion skips those rows.

use datafusion::arrow::datatypes::DataType;
use gpu_arrow_strings_datafusion::Offload;

use crate::support::{
    Pair, Plan, batch, gpu, gpu_nodes, keeps_a_case_of_booleans, moved, plan, run, slices,
};

const ROWS: usize = 2000;
/// A tenth of the rows.
const CHEAP: &str = "id % 10 = 0";
const IS_DATE: &str = r"s ~ '\d{4}-\d\d-\d\d'";
const IS_LATE: &str = "CAST(translate(s, '/', '-') AS DATE) > '2021-03-10'";

fn is_late_if_date() -> String {
    if keeps_a_case_of_booleans() {
        return format!("CASE WHEN {IS_DATE} THEN {IS_LATE} END");
    }
    format!("CASE WHEN {IS_DATE} THEN CAST(translate(s, '/', '-') AS DATE) END > '2021-03-10'")
}

fn pair_of(row: impl Fn(usize) -> String) -> Pair {
    let rows: Vec<_> = (0..ROWS).map(|id| Some(row(id))).collect();
    let batches = slices(&batch(&rows, &DataType::Utf8View), 200);
    Pair::new(gpu(Offload::Always), 1).with_table(batches)
}

fn date(id: usize) -> String {
    format!("2021-03-{:02}", 1 + id % 28)
}

/// A tenth of the rows that pass `CHEAP` hold no date.
fn dates() -> Pair {
    pair_of(|id| if id.is_multiple_of(100) { "n/a".into() } else { date(id) })
}

#[tokio::test]
async fn a_guard_after_a_cheap_term_still_holds_rows_back() {
    let pair = dates();
    assert!(run(&pair.stock, &format!("SELECT id FROM t WHERE {IS_LATE}")).await.is_err());

    let sql = format!("SELECT id FROM t WHERE {CHEAP} AND {IS_DATE} AND {IS_LATE}");
    let answer = pair.agree_on_gpu(&sql).await;
    let passing = (0..ROWS).step_by(10).filter(|id| id % 100 != 0 && id % 28 >= 10);
    assert_eq!(answer.rows.concat(), passing.map(|id| id.to_string()).collect::<Vec<_>>());
    assert_eq!(answer.metric("gpu_rows"), ROWS / 10);
}

#[tokio::test]
async fn guards_hold_in_every_clause() {
    let pair = dates();
    for predicate in [
        format!("{CHEAP} AND {IS_DATE} AND {IS_LATE}"),
        format!(r"{CHEAP} AND {IS_DATE} AND 16 / regexp_count(s, '\d') = 2"),
        format!("NOT ({CHEAP}) OR NOT ({IS_DATE}) OR {IS_LATE}"),
        format!("{CHEAP} AND {}", is_late_if_date()),
    ] {
        for sql in [
            format!("SELECT id FROM t WHERE {predicate}"),
            format!("SELECT {predicate} FROM t"),
            format!("SELECT count(*) FILTER (WHERE {predicate}) FROM t"),
        ] {
            pair.agree_on_gpu(&sql).await;
        }
    }
}

#[tokio::test]
async fn a_term_that_can_fail_reads_true_results_on_rejected_rows_too() {
    // Too many rows pass the first term for DataFusion to skip the others.
    let sql = r"SELECT id FROM t WHERE id % 2 = 0 AND 8 / coalesce(regexp_count(s, '\d'), 0) = 1";
    assert_eq!(pair_of(date).agree_on_gpu(sql).await.rows.len(), ROWS / 2);
}

#[tokio::test]
async fn a_limit_is_met_before_a_bad_row_is_reached() {
    let pair = pair_of(|id| if id == 250 { "n/a".into() } else { date(id) });
    for terms in [format!("{IS_LATE} AND {IS_DATE}"), format!(r"s ~ '[\w/]+' AND {IS_LATE}")] {
        let sql = format!("SELECT id FROM t WHERE {terms}");
        assert!(run(&pair.stock, &sql).await.is_err());
        assert_eq!(pair.agree_on_gpu(&format!("{sql} LIMIT 1")).await.rows, [["10"]]);
    }
}

#[tokio::test]
async fn a_guarded_projection_gets_the_batches_that_datafusion_gives_it() {
    // DataFusion moves this projection below the filter, where few enough rows pass the guard.
    let pair = pair_of(|id| if id % 10 == 0 && id % 100 != 0 { date(id) } else { "n/a".into() });
    let sql = format!("SELECT id, r <> '' AND {IS_DATE} AND {IS_LATE} FROM t WHERE {CHEAP}");
    assert_eq!(pair.agree_on_gpu(&sql).await.rows.len(), ROWS / 10);
}

#[tokio::test]
async fn a_guarded_projection_of_a_parquet_file_reaches_the_gpu() {
    let pair = dates();
    let _folder = pair.copy_to_parquet().await;
    pair.agree_on_gpu(&format!("SELECT {} FROM p", is_late_if_date())).await;
}

#[tokio::test]
async fn a_call_that_overflows_only_in_rows_that_a_case_skips_fails_nothing() {
    // The first row would grow to 2.5 GB.
    let (long, replacement) = ("a".repeat(50_000), "b".repeat(50_000));
    let rows = batch(&[Some(long.as_str()), Some("a"), None], &DataType::Utf8);
    let pair = Pair::new(gpu(Offload::Always), 1).with_table(vec![rows]);
    let grown = format!("replace(s, 'a', '{replacement}')");
    for (condition, moves) in [("id > 0", false), ("length(s) < 9", true)] {
        let sql = format!("SELECT length(CASE WHEN {condition} THEN {grown} ELSE '' END) FROM t");
        let answer = pair.agree(&sql).await;
        assert_eq!(answer.rows.concat()[..2], ["0", "50000"]);
        assert_eq!(moved(&answer.plan).concat().contains("replace"), moves, "{condition}");
    }
}

#[tokio::test]
async fn a_case_still_guards_its_result() {
    let rows = batch(&[Some("12"), Some("twelve"), None], &DataType::Utf8View);
    let pair = Pair::new(gpu(Offload::Always), 1).with_table(vec![rows]);
    let sql = "SELECT CASE WHEN s ~ '^[0-9]+$' THEN CAST(s AS INT) END FROM t";
    assert_eq!(pair.agree_on_gpu(sql).await.rows.concat(), ["12", "NULL", "NULL"]);
}

/// Each fails on the row `n/a` alone.
const CAN_FAIL: [&str; 3] = [
    "gpu_parse_int(s, true)",
    r"gpu_modulo(7, gpu_regexp_count(s, '\d'))",
    "gpu_add(9223372036854775807, gpu_count(s, 'n'))",
];

/// Whether the outermost function of `call` has moved.
fn holds(plan: &Plan, call: &str) -> bool {
    moved(plan).concat().contains(call.split_inclusive('(').next().unwrap())
}

/// Every hundredth row, from the 250th, is no number.
fn numbers() -> Pair {
    pair_of(|id| if id > 200 && id % 100 == 50 { "n/a".into() } else { id.to_string() })
}

#[tokio::test]
async fn a_gpu_function_that_can_fail_stays_under_its_guard() {
    const GUARD: &str = r"s ~ '^\d+7$'";
    let pair = numbers();
    for call in CAN_FAIL {
        for sql in [
            format!(r"SELECT CASE WHEN s ~ '\d' THEN {call} END FROM t"),
            format!("SELECT CASE WHEN id % 50 > 0 THEN {call} ELSE length(s) END FROM t"),
            format!("SELECT coalesce(nullif(strpos(s, 'n'), 0), {call}) FROM t"),
            format!("SELECT {GUARD} AND {call} > 1 FROM t"),
            format!("SELECT NOT {GUARD} OR {call} > 1 FROM t"),
            format!("SELECT id FROM t WHERE {GUARD} AND {call} > 1"),
            format!("SELECT max({call}) FILTER (WHERE {GUARD}) FROM t"),
        ] {
            assert!(!holds(&pair.agree_on_gpu(&sql).await.plan, call), "{sql}");
        }
        // The filter's trip has rows that its second term has yet to reject.
        let sql = format!("SELECT {call} FROM t WHERE s ~ '[0-9n]' AND id % 50 > 0");
        let filters_trip = gpu_nodes(&pair.agree_on_gpu(&sql).await.plan).pop().unwrap();
        assert!(!holds(&filters_trip, call), "{sql}");
    }
}

#[tokio::test]
async fn one_with_no_guard_moves_and_fails_only_where_it_would_without_the_rule() {
    let pair = numbers();
    for call in CAN_FAIL {
        for sql in [format!("SELECT {call} FROM t"), format!("SELECT id FROM t WHERE {call} >= 0")]
        {
            assert!(holds(&plan(&pair.with_rule, &sql).await.unwrap(), call), "{sql}");
            let error = async |session| run(session, &sql).await.err().expect(call).to_string();
            let message = error(&pair.with_rule).await;
            assert_eq!(message, error(&pair.stock).await);
            assert!(!message.contains("row"), "{message}");
        }
    }
    // The last row wanted and the bad row are in different batches of one group.
    let pair = pair_of(|id| if id == 850 { "n/a".into() } else { id.to_string() });
    let sql = format!("SELECT id FROM t WHERE {} = 399 LIMIT 1", CAN_FAIL[0]);
    assert_eq!(pair.agree(&sql).await.rows, [["399"]]);
}
