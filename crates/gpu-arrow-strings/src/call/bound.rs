//! Host input that is to run on a chosen engine.

use super::input::{HostColumn, Strings};
use super::sealed::{Source, ToBatches, ToSource, Token};
use crate::engine::Engine;

/// Host input tied to an engine, by [`Engine::bind`].
#[derive(Debug)]
pub struct Bound<'a, C: ?Sized> {
    engine: &'a Engine,
    input: &'a C,
}

impl Engine {
    /// Makes the function that takes `input`, an array or several, run on this engine.
    /// Nothing is copied.
    ///
    /// ```
    /// # use {arrow_array::*, gpu_arrow_strings::*};
    /// let engine = Engine::builder().build()?;
    /// let batches = vec![StringArray::from(vec!["a"]), StringArray::from(vec!["b", "c"])];
    /// let upper = to_upper(&engine.bind(&batches))?;
    /// assert_eq!(upper, [StringArray::from(vec!["A"]), StringArray::from(vec!["B", "C"])]);
    /// # Ok::<(), gpu_arrow_strings::ArrowError>(())
    /// ```
    pub fn bind<'a, C: HostColumn + ?Sized>(&'a self, input: &'a C) -> Bound<'a, C> {
        Bound { engine: self, input }
    }
}

impl<C: ?Sized> Clone for Bound<'_, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: ?Sized> Copy for Bound<'_, C> {}

impl<C: HostColumn + ?Sized> ToSource for Bound<'_, C> {
    type Home = <C as ToBatches>::Home;

    fn source(&self, _: Token) -> Source<'_> {
        Source::Host(Some(self.engine), self.input.batches(Token))
    }
}

impl<S: Strings + HostColumn + ?Sized> Strings for Bound<'_, S> {
    type Text = S::Text;
    type Mask = S::Mask;
    type Numbers = S::Numbers;
    type Lists = S::Lists;
}
