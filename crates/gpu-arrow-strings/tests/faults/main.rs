//! What only the simulated driver can show: failing driver calls, leaks, and which card was used.
//!
//! Each test has cards of its own, so that they run side by side.

#[allow(dead_code, unused_macros, reason = "the suite uses the rest")]
#[path = "../suite/harness/mod.rs"]
mod harness;

mod assumptions;
mod background;
mod cards;
mod every_call;
mod large_pages;
mod lifetimes;
mod rig;
