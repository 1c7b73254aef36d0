//! Host strings that may not be UTF-8, checked chunk by chunk as they are used.
//!
//! A pass of its own over the text would add a third to a job that runs on the GPU.

use std::cell::Cell;

use arrow_array::Array;
use arrow_schema::ArrowError;

pub(crate) type TextCheck = fn(&dyn Array) -> Result<(), ArrowError>;

thread_local! {
    static CHECK: Cell<Option<TextCheck>> = const { Cell::new(None) };
}

/// For the Python package, and no part of the stable interface.
///
/// Runs `work`, whose functions and `Select`s may be given host columns of strings with sound
/// offsets, but unchecked views and text. A chunk that goes to the GPU is checked on its way there, and
/// `check` gets every column of the others. `Engine::upload`, and text inside other types, are not covered.
#[doc(hidden)]
pub fn with_unchecked_text<T>(check: TextCheck, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<TextCheck>);
    impl Drop for Restore {
        fn drop(&mut self) {
            CHECK.set(self.0);
        }
    }
    let _outer = Restore(CHECK.replace(Some(check)));
    work()
}

/// The check that this thread's input still needs.
pub(crate) fn pending_check() -> Option<TextCheck> {
    CHECK.get()
}
