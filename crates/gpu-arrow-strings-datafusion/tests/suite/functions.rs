//! The library's functions under their SQL names.

use datafusion::arrow::datatypes::DataType;
use datafusion::prelude::SessionContext;
use gpu_arrow_strings_datafusion::{Offload, scalar_functions};

use crate::support::{Pair, batch, gpu, layouts, run};

const ROW: &str = "Maß é1, é22";
const CALLS: [(&str, &str); 21] = [
    ("swap_case(s)", "mASS É1, É22"),
    ("rfind(s, 'é')", "8"),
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
];

#[tokio::test]
async fn each_function_gives_its_answer_on_both_back_ends() {
    for (function, (call, _)) in scalar_functions().iter().zip(CALLS) {
        assert!(call.starts_with(&format!("{}(", function.name())), "{call}");
    }
    assert_eq!(scalar_functions().len(), CALLS.len());
    for layout in layouts() {
        let table = vec![batch(&[Some(ROW), None], &layout)];
        let pair = Pair::new(gpu(Offload::Always), 1).with_table(table);
        for (call, expected) in CALLS {
            let answer = pair.agree_on_gpu(&format!("SELECT {call} FROM t")).await;
            assert_eq!(answer.rows.concat(), [expected, "NULL"], "{call} on {layout}");
        }
    }
}

#[tokio::test]
async fn constant_and_null_arguments_work() {
    let table = vec![batch(&[Some("a"), Some("b")], &DataType::Utf8)];
    let pair = Pair::new(gpu(Offload::Always), 1).with_table(table);
    let answer = pair.agree("SELECT rfind('abab', 'a'), rfind(s, NULL), swap_case(NULL) FROM t");
    assert_eq!(answer.await.rows, [["2", "NULL", "NULL"]; 2]);
}

#[tokio::test]
async fn bad_calls_name_their_fault() {
    let table = vec![batch(&[Some("a"), Some("b")], &DataType::Utf8)];
    let pair = Pair::new(gpu(Offload::Always), 1).with_table(table);
    for (call, expected) in [
        ("rfind(s)", "the arguments of rfind are (text, needle)"),
        ("swap_case(id)", "the text of swap_case must be a string, not Int32"),
        ("rfind(s, r)", "the needle of rfind must be a constant"),
        ("gpu_regexp_count(s, '(')", "unclosed group"),
        ("gpu_regexp_count(s, 'a++')", "possessive"),
        ("gpu_regexp_replace(s, '(a)', '$1_old')", "which the pattern lacks"),
        ("gpu_regexp_extract(s, '(a)', 2)", "no group 2; its last is 1"),
        ("gpu_regexp_extract(s, '(a)', -1)", "an integer of 0 or more"),
        ("gpu_regexp_extract(s, '(a)', 'x')", "must be an integer"),
    ] {
        let answer = run(&pair.with_rule, &format!("SELECT {call} FROM t")).await;
        let error = answer.err().expect(call).to_string();
        assert!(error.contains(expected), "{call}: {error}");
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
    let answer = run(&session, "SELECT swap_case(s) FROM t").await.unwrap();
    assert_eq!((answer.metric("gpu_rows"), answer.rows.concat()), (1, vec!["Ab".to_owned()]));
}

#[test]
fn a_bad_gather_size_is_refused() {
    for bytes in [0, usize::MAX] {
        let error = gpu(Offload::Always).with_gather_bytes(bytes).unwrap_err().to_string();
        assert!(error.contains(&format!("gather_bytes is {bytes}")), "{error}");
    }
}
