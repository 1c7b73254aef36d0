//! The library's names beside DataFusion's prelude. A clash would not compile.

use datafusion::arrow::array::{Int32Array, StringArray};
use datafusion::arrow::datatypes::DataType;
use datafusion::prelude::*;
use gpu_arrow_strings::*;

use crate::support::batch;

#[tokio::test]
async fn both_globs_leave_datafusions_names_usable() {
    let rows = batch(&[Some(" ab "), Some("c")], &DataType::Utf8);
    let text: Expr = concat(vec![trim(vec![col("s")]), lit("!")]);
    let piece = split_part(substring(col("s"), lit(2), lit(2)), lit("b"), lit(1));
    let table = SessionContext::new().read_batch(rows).unwrap();
    let table = table.filter(is_null(col("r")).is_false().and(col("id").lt_eq(lit(0)))).unwrap();
    let batches = table.select([text, piece]).unwrap().collect().await.unwrap();

    assert_eq!(batches[0].column(0).as_ref(), &StringArray::from(vec!["ab!"]));
    assert_eq!(rfind(batches[0].column(1), "a").unwrap().as_ref(), &Int32Array::from(vec![0]));
}
