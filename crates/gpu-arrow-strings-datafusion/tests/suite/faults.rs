//! A GPU that fails during a query.

use datafusion::arrow::datatypes::DataType;
use gpu_arrow_strings_datafusion::{Backend, Offload};
use simulated_driver::{Card, Fault};

use crate::support::{Pair, batch, gpu_on, run, slices, urls};

const SQL: &str = r"SELECT id, upper(s) FROM t WHERE s ~ '[a-z][0-5]\.'";

fn pair(card: &Card, backend: Backend) -> Pair {
    let pair = Pair::new(gpu_on(card, backend, Offload::Always), 1);
    pair.with_table(slices(&batch(&urls(600), &DataType::Utf8View), 20))
}

#[tokio::test]
async fn the_cpu_answers_once_the_gpu_has_failed() {
    let card = Card::fresh();
    let pair = pair(&card, Backend::Auto);
    // `auto` would keep so small a query on the CPU, but an upload always goes to the card.
    card.fail_call(card.ledger().calls + 1, Fault::Poisoned);
    pair.gpu.engine().upload(batch(&urls(600), &DataType::Utf8).column(1)).unwrap();
    assert!(pair.gpu.engine().gpu_error().is_some());

    let answer = pair.agree(SQL).await;
    assert_eq!((answer.metric("gpu_rows"), answer.metric("cpu_rows")), (0, 600));
}

#[tokio::test]
async fn a_demanded_gpu_fails_this_query_and_the_next() {
    let card = Card::fresh();
    let pair = pair(&card, Backend::Gpu);
    let before = card.ledger().calls;
    pair.agree_on_gpu(SQL).await;
    let after = card.ledger().calls;
    card.fail_call(after + (after - before) / 3, Fault::Poisoned);
    for _ in 0..2 {
        let error = run(&pair.with_rule, SQL).await.err().expect("an error").to_string();
        assert!(error.contains("cannot be used"), "{error}");
    }
}
