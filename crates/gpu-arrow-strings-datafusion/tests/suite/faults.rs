//! A GPU that fails during a query.

use datafusion::arrow::datatypes::DataType;
use gpu_arrow_strings_datafusion::{Backend, Offload};
use simulated_driver::{Card, Fault};

use crate::support::{Pair, batch, gpu_on, run, slices, urls};

const SQL: &str = r"SELECT id, upper(s) FROM t WHERE s ~ '[a-z][0-5]\.'";

/// Sessions whose card breaks during its second `SQL`.
async fn about_to_fail(backend: Backend) -> Pair {
    let card = Card::fresh();
    let pair = Pair::new(gpu_on(&card, backend, Offload::Always), 1);
    let pair = pair.with_table(slices(&batch(&urls(600), &DataType::Utf8View), 20));
    let before = card.ledger().calls;
    pair.agree_on_gpu(SQL).await;
    let after = card.ledger().calls;
    card.fail_call(after + (after - before) / 3, Fault::Poisoned);
    pair
}

#[tokio::test]
async fn the_cpu_finishes_the_query() {
    let pair = about_to_fail(Backend::Auto).await;
    assert!(pair.agree(SQL).await.metric("cpu_rows") > 0);
    assert!(pair.gpu.engine().gpu_error().is_some());
}

#[tokio::test]
async fn a_demanded_gpu_fails_this_query_and_the_next() {
    let pair = about_to_fail(Backend::Gpu).await;
    for _ in 0..2 {
        let error = run(&pair.with_rule, SQL).await.err().expect("an error").to_string();
        assert!(error.contains("cannot be used"), "{error}");
    }
}
