//! The kernels of `gpu-arrow-strings` as PTX, and the Unicode tables that they read.
//!
//! This crate serves that one, and its contents change with it. The CUDA C++ sources are in
//! `cuda/`; `regenerate` compiles them into `ptx/`, which is committed so that users need no nvcc.

macro_rules! modules {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../ptx/", $name, ".ptx")))),*]
    };
}

/// The name and PTX of each source file. A kernel's name starts with that of its file.
pub static MODULES: &[(&str, &str)] = modules![
    "anchored",
    "case",
    "chunks",
    "edit",
    "export",
    "gather",
    "masks",
    "occurrences",
    "regex_ends",
    "regex_groups",
    "regex_match",
    "search",
    "substitute"
];

/// The mapping to upper case.
pub static UPPER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/upper"));
/// The mapping to lower case.
pub static LOWER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/lower"));
/// The mapping that swaps case.
pub static SWAP: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/swap"));
/// Which characters are cased or ignorable, for the final sigma.
pub static SIGMA_CONTEXTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/contexts"));
