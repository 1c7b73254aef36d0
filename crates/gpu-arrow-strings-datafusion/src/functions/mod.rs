//! Every function of the library's catalogue under an SQL name.

mod aggregate;
mod entry;
mod scalar;

use std::sync::{Arc, OnceLock};

use datafusion::common::Result;
use datafusion::logical_expr::{AggregateUDF, ScalarUDF};
use datafusion::prelude::SessionContext;
use gpu_arrow_strings::catalogue::FunctionKind;
use gpu_arrow_strings::{Backend, Engine, list_functions};

use aggregate::LibraryAggregate;
use entry::Entry;
pub(crate) use scalar::LibraryFunction;

/// Adds every function of the library to `session` as `gpu_NAME`, without the rule.
///
/// They keep the library's meaning, so positions count from 0. Where no rule moves them to a GPU,
/// they run on the calling thread.
///
/// ```
/// # use {datafusion::prelude::*, gpu_arrow_strings_datafusion::*};
/// let session = SessionContext::new();
/// register_functions(&session);
/// assert!(session.state().aggregate_functions().contains_key("gpu_true_count"));
/// ```
pub fn register_functions(session: &SessionContext) {
    scalar_functions().into_iter().for_each(|own| session.register_udf(Arc::unwrap_or_clone(own)));
    aggregate_functions().for_each(|own| session.register_udaf(Arc::unwrap_or_clone(own)));
}

/// The functions of [`register_functions`] that are not aggregates.
///
/// ```
/// # use {datafusion::prelude::*, gpu_arrow_strings_datafusion::*};
/// let functions = scalar_functions();
/// let swap_case = functions.iter().find(|function| function.name() == "gpu_swap_case").unwrap();
/// assert_eq!(swap_case.call(vec![col("title")]).to_string(), "gpu_swap_case(title)");
/// ```
pub fn scalar_functions() -> Vec<Arc<ScalarUDF>> {
    let scalars = list_functions().iter().filter(|own| own.kind() != FunctionKind::Reduction);
    scalars.map(|function| Arc::new(LibraryFunction(Entry::new(function)).into())).collect()
}

pub(crate) fn aggregate_functions() -> impl Iterator<Item = Arc<AggregateUDF>> {
    let reductions = list_functions().iter().filter(|own| own.kind() == FunctionKind::Reduction);
    reductions.map(|function| Arc::new(LibraryAggregate::new(Entry::new(function)).into()))
}

/// One batch cannot repay a trip to the GPU, and an async worker must not wait for one.
fn cpu_engine() -> Result<&'static Engine> {
    static ENGINE: OnceLock<Engine> = OnceLock::new();
    if let Some(engine) = ENGINE.get() {
        return Ok(engine);
    }
    let engine = Engine::builder().backend(Backend::Cpu).cpu_threads(1).build()?;
    Ok(ENGINE.get_or_init(|| engine))
}
