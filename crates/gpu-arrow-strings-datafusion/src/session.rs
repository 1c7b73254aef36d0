//! Adding the rule and the functions to a session.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::projection_pushdown::ProjectionPushdown;
use datafusion::prelude::SessionContext;

use crate::functions::{aggregate_functions, scalar_functions};
use crate::rule::OffloadStrings;
use crate::settings::GpuStrings;

/// Adds the rule and the functions to `session`, with the default settings.
///
/// It starts the GPU's driver, so call it while setting up and not between queries.
///
/// # Errors
/// As [`GpuStrings::new`].
///
/// ```
/// # use {datafusion::prelude::*, gpu_arrow_strings_datafusion::*};
/// let session = SessionContext::new();
/// install(&session)?;
/// assert!(session.state().scalar_functions().contains_key("gpu_regexp_split"));
/// # Ok::<(), datafusion::error::DataFusionError>(())
/// ```
pub fn install(session: &SessionContext) -> Result<()> {
    GpuStrings::new()?.install(session);
    Ok(())
}

impl GpuStrings {
    /// Adds the rule and the functions to `session`. A second call replaces the first one's rule.
    pub fn install(&self, session: &SessionContext) {
        let state = session.state_ref();
        let mut state = state.write();
        *state = self.add_to(state.clone());
    }

    /// As [`install`](Self::install), for code that builds its own state.
    ///
    /// ```
    /// # use {datafusion::prelude::*, gpu_arrow_strings_datafusion::*};
    /// # use datafusion::execution::SessionStateBuilder;
    /// let state = GpuStrings::new()?.add_to(SessionStateBuilder::new_with_default_features().build());
    /// assert!(state.physical_optimizers().iter().any(|rule| rule.name() == "OffloadStrings"));
    /// # Ok::<(), datafusion::error::DataFusionError>(())
    /// ```
    pub fn add_to(&self, state: SessionState) -> SessionState {
        let rule = OffloadStrings(self.clone());
        let mut rules = state.physical_optimizers().to_vec();
        rules.retain(|other| other.name() != rule.name());
        // By then filters have reached the scans and the partitioning is settled. Any later, and
        // projections would have vanished into the file scans.
        let pushdown = ProjectionPushdown::new();
        let place = rules.iter().position(|other| other.name() == pushdown.name());
        rules.insert(place.unwrap_or(rules.len()), Arc::new(rule));

        let id = state.session_id().to_owned();
        let mut builder = SessionStateBuilder::new_from_existing(state)
            .with_session_id(id)
            .with_physical_optimizer_rules(rules);
        builder.scalar_functions().get_or_insert_default().extend(scalar_functions());
        builder.aggregate_functions().get_or_insert_default().extend(aggregate_functions());
        builder.build()
    }
}
