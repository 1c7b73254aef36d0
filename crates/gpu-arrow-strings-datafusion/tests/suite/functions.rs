//! Calls of the `gpu_` functions, with answers and errors that are written out.

use datafusion::arrow::datatypes::DataType;
use datafusion::prelude::SessionContext;
use gpu_arrow_strings_datafusion::Offload;

use crate::support::{Pair, batch, gpu, list_literal, moved, plan, run, slices};

const ROW: &str = "Maß é1, é22";
const CALLS: &[(&str, &str)] = &[
    ("gpu_swap_case(s)", "mASS É1, É22"),
    ("gpu_rfind(s, 'é')", "8"),
    ("gpu_to_upper(s)", "MASS É1, É22"),
    ("gpu_to_lower(s)", "maß é1, é22"),
    ("gpu_char_length(s)", "11"),
    ("gpu_find(s, 'é')", "4"),
    ("gpu_contains(s, '1,')", "true"),
    ("gpu_starts_with(s, 'é')", "false"),
    ("gpu_ends_with(s, '22')", "true"),
    ("gpu_count(s, '2')", "2"),
    ("gpu_like(s, 'ma_ %')", "false"),
    ("gpu_ilike(s, 'ma_ %')", "true"),
    ("gpu_replace(s, 'é', '$0')", "Maß $01, $022"),
    ("gpu_split(s, ' é')", "[Maß, 1,, 22]"),
    (r"gpu_regexp_is_match(s, '\d,')", "true"),
    (r"gpu_regexp_matches_start(s, '\d,')", "false"),
    (r"gpu_regexp_count(s, '\d+')", "2"),
    (r"gpu_regexp_replace(s, 'é(\d+)', '<$1>')", "Maß <1>, <22>"),
    (r"gpu_regexp_extract(s, '(é)(\d\d)', 2)", "22"),
    (r"gpu_regexp_captures(s, '(é)(\d)')", "[é, 1]"),
    (r"gpu_regexp_split(s, ',? ')", "[Maß, é1, é22]"),
    ("gpu_pad(s, 13, side => 'end', fill => '.')", "Maß é1, é22.."),
    ("gpu_regexp_replace(s, 'É', '', max => NULL, flags => 'i')", "Maß 1, 22"),
    ("gpu_substring(s, arrow_cast(-3, 'Int8'), arrow_cast(2, 'UInt16'))", "é2"),
    ("gpu_substring(s, 4 + 4, 18446744073709551615)", "é22"),
    (r"gpu_regexp_extract(s, '(é)' || '(\d\d)', 2)", "22"),
    (r"gpu_regexp_extract(s, '(?P<n>\d+),', 'n')", "1"),
    ("gpu_find(s, gpu_substring(s, -3, 1), 5)", "8"),
    ("gpu_concat('<', s, '>', s)", "<Maß é1, é22>Maß é1, é22"),
    (r"gpu_list_sum(gpu_parse_int(gpu_regexp_extract_all(s, '\d+')))", "23"),
    ("gpu_div(gpu_char_length(s), 2.0)", "5.5"),
];

fn pair(rows: &[Option<&str>]) -> Pair {
    Pair::new(gpu(Offload::Always), 1).with_table(vec![batch(rows, &DataType::Utf8)])
}

#[tokio::test]
async fn calls_give_their_answers_on_both_back_ends() {
    let pair = pair(&[Some(ROW), None]);
    for (call, expected) in CALLS {
        let answer = pair.agree_on_gpu(&format!("SELECT {call} FROM t")).await;
        assert_eq!(answer.rows.concat(), [expected, "NULL"], "{call}");
    }
}

#[tokio::test]
async fn constants_nulls_and_columns_of_any_type_are_operands() {
    let pair = pair(&[Some("ab"), Some("b")]);
    for (call, expected) in [
        ("gpu_rfind('abab', 'a')", ["2", "2"]),
        ("gpu_rfind(s, NULL)", ["NULL", "NULL"]),
        ("gpu_contains(s, NULL)", ["NULL", "NULL"]),
        ("gpu_contains(s, r)", ["true", "false"]),
        ("gpu_starts_with('abc', s)", ["true", "false"]),
        ("gpu_concat('<', gpu_split(s, 'b'))", ["[<a, <]", "[<, <]"]),
        ("gpu_modulo(id - 1, 3)", ["2", "0"]),
        ("gpu_fill_null(arrow_cast(nullif(id, 0), 'Float32'), 1 + 1)", ["2.0", "1.0"]),
        ("gpu_case_when(id = 0, s, id = 5, r, NULL)", ["ab", "NULL"]),
        ("gpu_list_length(arrow_cast(gpu_split(s, 'a'), 'LargeList(Utf8)'))", ["2", "1"]),
    ] {
        let answer = pair.agree(&format!("SELECT {call} FROM t")).await;
        assert_eq!(answer.rows.concat(), expected, "{call}");
    }
}

#[tokio::test]
async fn an_option_may_be_a_parameter() {
    let pair = pair(&[Some("a1"), Some("b22")]);
    let prepare = "PREPARE q(VARCHAR, INT) AS SELECT gpu_regexp_extract(s, $1, $2) FROM t";
    run(&pair.with_rule, prepare).await.unwrap();
    let answer = run(&pair.with_rule, r"EXECUTE q('(.)(\d+)', 2)").await.unwrap();
    assert_eq!(answer.rows.concat(), ["1", "22"]);
}

#[tokio::test]
async fn calls_share_the_trip_of_a_filter() {
    let pair = pair(&[Some("a 1"), Some("b 2"), Some("c 3 4")]);
    let words = list_literal(&pair.stock, &["a", "c"]);
    let sql = format!(
        "SELECT gpu_list_length(gpu_split(s, ' ')) FROM t WHERE gpu_contains_any(s, {words})"
    );
    let answer = pair.agree_on_gpu(&sql).await;
    assert_eq!((answer.metric("uploads"), answer.rows.concat()), (1, vec!["2".into(), "3".into()]));
    assert!(moved(&answer.plan).concat().contains("gpu_list_length"));
}

#[tokio::test]
async fn reductions_agree_with_datafusions_own_across_groups_and_partitions() {
    let row = |id: usize| {
        (id % 5 > 1 || id.is_multiple_of(3) && id % 5 == 1).then(|| (id % 5 * (id % 4)).to_string())
    };
    let rows = batch(&Vec::from_iter((0..200).map(row)), &DataType::Utf8View);
    let pair = Pair::new(gpu(Offload::Always), 3).with_table(slices(&rows, 7));
    for (ours, stock) in [
        ("gpu_any(@)", "coalesce(bool_or(@), false)"),
        ("gpu_all(@)", "coalesce(bool_and(@), true)"),
        ("gpu_true_count(@)", "count(*) FILTER (WHERE @)"),
        ("gpu_any(strpos(s, '2'))", "coalesce(bool_or(s LIKE '%2%'), false)"),
        ("gpu_all(@, true, 20)", "CASE WHEN count(@) >= 20 THEN bool_and(@) END"),
        ("gpu_any(@, min_count => 1, skip_nulls => true)", "bool_or(@)"),
        (
            "gpu_all(@, false)",
            "CASE WHEN NOT bool_and(@) THEN false WHEN count(@) = count(*) THEN true END",
        ),
    ] {
        for query in [
            "SELECT # FROM t",
            "SELECT # FROM t WHERE id < 0",
            "SELECT id % 5, # FROM t GROUP BY 1 ORDER BY 1",
            "SELECT (SELECT # FROM t WHERE t.id = u.id * 2) FROM t u ORDER BY id",
        ] {
            let sql = |call| query.replace('#', call).replace('@', "(s ~ '^[0-48]$')");
            let expected = run(&pair.stock, &sql(stock)).await.unwrap().rows;
            assert_eq!(pair.agree(&sql(ours)).await.rows, expected, "{}", sql(ours));
        }
    }
}

#[tokio::test]
async fn a_wrong_call_is_a_planning_error_that_names_its_cause() {
    let pair = pair(&[Some("a"), Some("b")]);
    for (call, expected) in [
        ("gpu_rfind(s)", "expected gpu_rfind(column, pattern, [start], [end]), not 1"),
        ("gpu_to_upper()", "expected gpu_to_upper(column), not 0"),
        ("gpu_to_upper(s, s)", "expected gpu_to_upper(column), not 2"),
        ("gpu_swap_case(id)", "not Int32"),
        ("gpu_rfind(s, r)", r#"gpu_rfind: the option "pattern" must be a constant"#),
        ("gpu_rfind(s, 1)", r#""pattern" must be text"#),
        ("gpu_pad(s, 1.5)", r#""width" cannot be of type Float64"#),
        ("gpu_pad(s, 5, side => 'up')", "must be start or end"),
        ("gpu_pad(s, 5, edge => 'end')", "Unknown parameter name 'edge'"),
        ("gpu_regexp_count(s, '(')", "unclosed group"),
        ("gpu_regexp_count(s, '(' || 'a')", "unclosed group"),
        ("gpu_regexp_replace(s, '(a)', '$1_old')", "which the pattern lacks"),
        ("gpu_regexp_extract(s, '(a)', 2)", "no group 2; its last is 1"),
        ("gpu_regexp_extract(s, '(a)', -1)", "an integer of 0 or more"),
        ("gpu_regexp_extract_groups(s, '(a' || ')')", "so it must be a literal"),
        ("gpu_contains(gpu_split(s, ' '), r)", "beside lists"),
        ("gpu_is_in(s, 'a')", "a list of texts"),
        ("gpu_is_in(s, gpu_regexp_captures('a', '(a)(b)?'))", "a list that holds NULL"),
        ("gpu_any(s)", "expected booleans, integers or floats"),
        ("gpu_any(id, id > 0)", r#""skip_nulls" must be a constant"#),
        ("gpu_all(id, true, -1)", "an integer of 0 or more"),
    ] {
        for session in [&pair.stock, &pair.with_rule] {
            let error = plan(session, &format!("SELECT {call} FROM t")).await.expect_err(call);
            assert!(error.to_string().contains(expected), "{call}: {error}");
        }
    }
}

#[tokio::test]
async fn installing_keeps_the_tables_and_adds_one_rule() {
    let session = SessionContext::new();
    session.register_batch("t", batch(&[Some("aB")], &DataType::Utf8)).unwrap();
    let rules = || session.state().physical_optimizers().len();
    let (before, id) = (rules(), session.state().session_id().to_owned());
    gpu(Offload::WhenFaster).install(&session);
    gpu(Offload::Always).install(&session);
    assert_eq!((rules(), session.state().session_id()), (before + 1, id.as_str()));
    let answer = run(&session, "SELECT gpu_swap_case(s) FROM t").await.unwrap();
    assert_eq!((answer.metric("gpu_rows"), answer.rows.concat()), (1, vec!["Ab".to_owned()]));
}

#[test]
fn a_bad_gather_size_is_refused() {
    for bytes in [0, usize::MAX] {
        let error = gpu(Offload::Always).with_gather_bytes(bytes).unwrap_err().to_string();
        assert!(error.contains(&format!("gather_bytes is {bytes}")), "{error}");
    }
}
