//! The public functions, a file a family. Each resolves its options into an `Op` and calls `run`.

pub(crate) mod any_where;
pub(crate) mod bound;
pub(crate) mod case;
pub(crate) mod device_array;
pub(crate) mod host_array;
pub(crate) mod input;
pub(crate) mod like;
pub(crate) mod logic;
pub(crate) mod reduce;
pub(crate) mod regexp;
pub(crate) mod replace;
mod sealed;
pub(crate) mod search;
pub(crate) mod split;

use crate::error::Result;
use crate::op::Op;
use input::Strings;
use sealed::{FromOutput, Output, Source, Token};

/// How many of a row's matches a replace or a split acts on. The default is all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MatchOptions {
    max: Option<usize>,
}

impl MatchOptions {
    /// Acts on the first `max` matches of each row only; 0 leaves the rows whole.
    #[must_use]
    pub fn with_max(mut self, max: usize) -> Self {
        self.max = Some(max);
        self
    }

    fn max(&self) -> usize {
        self.max.unwrap_or(usize::MAX)
    }
}

fn run<S: Strings + ?Sized, R: FromOutput>(rows: &S, op: Op) -> Result<R> {
    R::from_output(match rows.source(Token)? {
        Source::Host(engine, batches) => Output::Host(engine.apply(&op, &batches)?),
        Source::Device(column) => Output::Device(column.apply(op)?),
    })
}
