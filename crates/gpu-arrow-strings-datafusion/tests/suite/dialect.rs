//! Where DataFusion's functions mean something else than the library's.

use datafusion::arrow::datatypes::DataType;
use datafusion::physical_plan::projection::ProjectionExec;
use gpu_arrow_strings_datafusion::Offload;

use crate::support::{
    Pair, batch, gpu, gpu_nodes, keeps_a_case_of_booleans, layouts, moved, plan, run,
};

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
        ("substr(s, -1, 4)", ["né", "", "NULL"]),
        ("split_part(s, ' ', 2)", ["à", "", "NULL"]),
        ("split_part(s, ' ', 4)", ["", "", "NULL"]),
        ("lpad(s, 4, 'é')", ["né à", "éééé", "NULL"]),
        (r"s !~ '\s'", ["false", "true", "NULL"]),
    ] {
        let answer = pair.agree_on_gpu(&format!("SELECT {call} FROM t")).await;
        assert_eq!(answer.rows.concat(), expected, "{call}");
    }
}

#[tokio::test]
async fn twins_move_whole_and_agree_at_their_corners() {
    const MAX: i64 = i64::MAX;
    const CASE_OF_BOOLEANS: &str = "CASE WHEN s LIKE '%a%' THEN r LIKE '%:%' ELSE r > 'b' END";
    let rows = [" \tné à\u{a0} ", "a::b:::c", "ǆß ΟΔΟΣ i̇'x9y_z", "::", "  ", "", "a"];
    let rows = Vec::from_iter(rows.map(Some).into_iter().chain([None]));
    let mut calls = Vec::from(
        [
            "octet_length(s)",
            "s || '-' || r",
            "'-' || s",
            "upper(s) >= r",
            "'b' > lower(s)",
            "length(s) <> strpos(r, 'a')",
            "NOT (s LIKE '%a%' AND r LIKE '%:%') OR s = ''",
            "upper(s) IS NULL OR r IS NOT NULL",
            "CASE WHEN s LIKE '%a%' THEN 'y' WHEN r LIKE '%a%' THEN r END",
            "CASE WHEN s LIKE '%a%' THEN 1 WHEN s > ' ' THEN NULL ELSE length(r) END",
            CASE_OF_BOOLEANS,
            "CASE WHEN s LIKE '%a%' THEN r END",
            "CASE WHEN s > r THEN upper(r) END",
            "CASE length(s) WHEN 0 THEN 'none' WHEN NULL THEN '?' WHEN 2 THEN s ELSE 'many' END",
        ]
        .map(String::from),
    );
    for trim in ["btrim", "ltrim", "rtrim"] {
        calls.extend(["", ", ''", ", 'c :éa'"].map(|rest| format!("{trim}(s{rest})")));
    }
    for start in [-MAX, -2, 0, 1, 4, 40, MAX] {
        calls.push(format!("substr(s, {start})"));
        calls.extend([0, 3, MAX].map(|length| format!("substr(s, {start}, {length})")));
    }
    for index in [1, 2, 3, MAX] {
        calls.push(format!("split_part(s, '::', {index})"));
        calls.extend([":", "é "].map(|at| format!("split_part(s, '{at}', -{index})")));
        calls.extend(["left", "right"].map(|end| format!("{end}(s, {index})")));
    }
    for (pad, width) in [("lpad", 0), ("lpad", 4), ("rpad", 4), ("rpad", 20)] {
        calls.extend(["", ", '語'"].map(|fill| format!("{pad}(s, {width}{fill})")));
    }
    for layout in layouts() {
        let pair = Pair::new(gpu(Offload::Always), 1).with_table(vec![batch(&rows, &layout)]);
        for call in &calls {
            let sql = format!("SELECT {call} FROM t");
            let stock = plan(&pair.stock, &sql).await.unwrap();
            let whole = &stock.downcast_ref::<ProjectionExec>().unwrap().expr()[0].expr;
            let answer = pair.agree(&sql).await;
            if layout.is_string() {
                if call != CASE_OF_BOOLEANS || keeps_a_case_of_booleans() {
                    assert_eq!(moved(&answer.plan), [whole.to_string()], "{call} on {layout}");
                }
                assert_eq!(answer.metric("cpu_rows"), 0, "{call} on {layout}");
            }
        }
    }
}

#[tokio::test]
async fn datafusion_keeps_the_calls_that_no_kernel_answers_exactly() {
    let pair = pair(&[Some("xbc"), Some("ab"), Some("a\nb"), Some("b"), None]);
    for call in [
        "replace(s, '', '-')",
        "initcap(s)",
        r"s ~ '\<b'",
        "regexp_count(s, 'b', 3)",
        r"regexp_replace(s, '^a|(b).*$', '\1')",
        "regexp_replace(s, 'b', NULL)",
        "split_part(s, '', 1)",
        "split_part(s, 'bb', -1)",
        "lpad(s, 5, 'xy')",
        "rpad(s, 5, '')",
        "lpad(s, -1)",
        "lpad(s, 300)",
        "left(s, -1)",
        "right(s, -1)",
        "btrim(s, r)",
        "btrim(s, NULL)",
        "substr(s, id)",
        "s < r",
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
async fn repeats_that_other_dialects_read_otherwise_stay_with_datafusion() {
    let pair = pair(&[Some("aaaa"), Some("aa"), Some("a"), None]);
    let set = Vec::from_iter((0..8).map(|digit| format!(r"s ~ '{digit}\s'"))).join(" OR ");
    for (pattern, expected) in [
        ("^a++a$", ["true", "true", "false", "NULL"]),
        ("^a{2}+$", ["true", "true", "false", "NULL"]),
        ("^(b|a?+a)$", ["true", "true", "true", "NULL"]),
        ("(?x)^a* +a$", ["true", "true", "true", "NULL"]),
        ("^a{2}{2}$", ["true", "false", "false", "NULL"]),
        ("^a{1, 2}$", ["false", "true", "true", "NULL"]),
    ] {
        let calls = format!(
            "s ~ '{pattern}', {set} OR s ~* '{pattern}', regexp_count(s, '{pattern}'), \
             regexp_replace(s, '{pattern}', '-')"
        );
        let answer = pair.agree(&format!("SELECT {calls} FROM t")).await;
        assert_eq!(Vec::from_iter(answer.rows.iter().map(|row| &row[0])), expected, "{pattern}");
        assert!(!moved(&answer.plan).concat().contains(pattern), "{pattern}");
    }
    pair.agree_on_gpu("SELECT s ~ '^(?:a{2})+$', s ~ '^a+?a$' FROM t").await;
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
        "regexp_count(s, 'a(?!b)')",
        "regexp_count(s, '(?>a+)')",
        r"regexp_count(s, '(a)\1')",
        "regexp_count(s, 'a{')",
        "regexp_count(s, 'a{,2}')",
        "regexp_count(s, '(?P<n>a)|(?P<n>b)')",
        r"regexp_count(s, '\p{Nothing}')",
        "regexp_replace(s, 'a', '', 'q')",
        "regexp_count(s, 'a', 1, 'g')",
        "regexp_count(s, 'a', 0)",
        "substr(s, 1, -1)",
        "substr(s, -9223372036854775808)",
        "split_part(s, 'a', 0)",
        "lpad(s, 3000000000)",
        "regexp_count(s, '(a{1000}){1000}')",
    ] {
        let sql = format!("SELECT {call} FROM t");
        let error = async |session| run(session, &sql).await.err().expect(call).to_string();
        assert_eq!(error(&pair.with_rule).await, error(&pair.stock).await);
    }
}
