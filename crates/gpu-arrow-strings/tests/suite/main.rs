//! The library against std, the `regex` crate and arrow, on the CPU and on one driver a process.
//!
//! | variable | meaning |
//! |---|---|
//! | `GPU_ARROW_STRINGS_TEST_DRIVER` | `simulated` (the default) or `real` |
//! | `GPU_ARROW_STRINGS_TEST_SCALE` | multiplies the iterations of the generated tests, and the columns of `large`; 1 by default |
//! | `GPU_ARROW_STRINGS_TEST_SEED` | seeds them; 0 by default |
//!
//! Most tests exist twice, as `topic::cpu::name` and `topic::gpu::name`. The binary reads no files
//! and, on the real driver, needs nothing of the checkout.

#[macro_use]
mod harness;

mod backtracking;
mod case;
mod cases;
mod chains;
mod crowds;
mod dictionaries;
mod dollar;
mod error_kinds;
mod errors;
mod every_kernel;
mod exchange;
mod exits;
mod expressions;
mod functions;
mod fuzzy;
mod generated_regex;
mod hashes;
mod interrupts;
mod json;
mod large;
mod layouts;
mod like;
mod lists;
mod literals;
mod long_rows;
mod look_around;
mod memory;
mod misread;
mod names;
mod ngrams;
mod normal_forms;
mod one_pass;
mod operands;
mod options;
mod own_needles;
mod parse;
mod pattern_limits;
mod reduce;
mod regex_paths;
mod runs;
mod select;
mod select_fields;
mod select_limits;
mod select_uploaded;
mod sets;
mod starts;
mod stream;
mod surface;
mod text;
mod to_text;
mod tokens;
mod typed;
mod undecided;
mod uploads;
mod views;
