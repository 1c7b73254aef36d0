//! The rule against stock DataFusion, on the simulated driver.

mod catalogue;
mod dialect;
mod faults;
mod functions;
mod generated;
mod guards;
mod imports;
mod other_meanings;
mod planning;
mod sets;
mod streaming;
mod support;
mod trips;
