//! Where DataFusion's functions mean something else than the library's.

use datafusion::arrow::datatypes::DataType;
use gpu_arrow_strings_datafusion::Offload;

use crate::support::{Pair, batch, gpu, gpu_nodes, run};

fn pair(rows: &[Option<&str>]) -> Pair {
    Pair::new(gpu(Offload::Always), 1).with_table(vec![batch(rows, &DataType::Utf8View)])
}

#[tokio::test]
async fn calls_keep_their_sql_meaning() {
    let pair = pair(&[Some("né à né"), Some(""), None]);
    for (call, expected) in [
        ("strpos(s, 'à')", ["4", "0", "NULL"]),
        ("strpos(s, '')", ["1", "1", "NULL"]),
        ("regexp_replace(s, 'n.', 'X')", ["X à né", "", "NULL"]),
        ("regexp_replace(s, 'N.', 'X', 'gi')", ["X à X", "", "NULL"]),
        (r"regexp_replace(s, '(n)(é)', '\2\1x')", ["énx à né", "", "NULL"]),
        (r"regexp_replace(s, '^(\w+) .*$', '\1')", ["né", "", "NULL"]),
        ("regexp_count(s, 'é*')", ["6", "1", "NULL"]),
        (r"s !~ '\s'", ["false", "true", "NULL"]),
    ] {
        let answer = pair.agree_on_gpu(&format!("SELECT {call} FROM t")).await;
        assert_eq!(answer.rows.concat(), expected, "{call}");
    }
}

#[tokio::test]
async fn datafusion_keeps_the_calls_that_no_kernel_answers_exactly() {
    let pair = pair(&[Some("xbc"), Some("ab"), Some("a\nb"), Some("b"), None]);
    for call in [
        "replace(s, '', '-')",
        "regexp_count(s, 'b', 3)",
        r"regexp_replace(s, '^a|(b).*$', '\1')",
        "regexp_replace(s, 'b', NULL)",
        "strpos(s, r)",
        "s LIKE r",
        "s ~ r",
        "upper(concat(s, r))",
    ] {
        let answer = pair.agree(&format!("SELECT {call} FROM t")).await;
        assert!(gpu_nodes(&answer.plan).is_empty(), "{call}");
    }
}

#[tokio::test]
async fn empty_matches_inside_a_character_keep_datafusions_answer() {
    let pair = pair(&[Some("_Σa"), Some("aéa"), Some("a"), Some("ab"), Some(""), None]);
    for look in [r"\B", r"\b", r"\b{start-half}\b{end-half}", r"\b{start}", r"\B|[a&&b]"] {
        let pattern = format!(r"'_\pLa|(?-u:{look})'");
        for call in [
            format!("s ~ {pattern}"),
            format!("s !~* {pattern}"),
            format!("regexp_like(s, {pattern}, 's')"),
        ] {
            pair.agree(&format!("SELECT {call} FROM t")).await;
        }
        let calls = format!(
            "regexp_count(s, {pattern}), regexp_replace(s, {pattern}, '-'), \
             regexp_replace(s, {pattern}, '-', 'g')"
        );
        pair.agree(&format!("SELECT {calls} FROM t")).await;
    }
    pair.agree_on_gpu(r"SELECT s ~ '\w(?-u:\B)' FROM t").await;
}

#[tokio::test]
async fn bad_patterns_and_flags_give_datafusions_error() {
    let pair = pair(&[Some("a"), Some("b")]);
    for call in [
        "s ~ '('",
        r"regexp_count(s, 'a\Z')",
        "regexp_replace(s, '(?<=a)b', '')",
        "regexp_replace(s, 'a', '', 'q')",
        "regexp_count(s, 'a', 1, 'g')",
        "regexp_count(s, 'a', 0)",
        "regexp_count(s, '(a{1000}){1000}')",
    ] {
        let sql = format!("SELECT {call} FROM t");
        let error = async |session| run(session, &sql).await.err().expect(call).to_string();
        assert_eq!(error(&pair.with_rule).await, error(&pair.stock).await);
    }
}
