//! Living in someone else's process, which may fork or want a call to stop.

pub(crate) mod fork;
pub(crate) mod interrupt;
mod locks;

pub(crate) use locks::{LazyLock, Mutex, OnceLock};
