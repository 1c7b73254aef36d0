//! The kernels of `gpu-arrow-strings` as PTX, and the tables that they read.
//!
//! This crate serves that one, and its contents change with it. The CUDA C++ sources are in
//! `cuda/`; `regenerate` compiles them into `ptx/`, which is committed so that users need no nvcc.

mod title_case;

use std::sync::LazyLock;

pub use title_case::title_case;

macro_rules! modules {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!("../ptx/", $name, ".ptx")))),*]
    };
}

/// The name and PTX of each source file.
pub static MODULES: &[(&str, &str)] = modules![
    "anchored",
    "arithmetic",
    "case",
    "choose",
    "chunks",
    "compare",
    "edit",
    "export",
    "fuzzy",
    "gather",
    "hash",
    "import",
    "json",
    "json_strings",
    "lists",
    "masks",
    "minhash",
    "ngrams",
    "normalize",
    "occurrences",
    "own_needles",
    "parse",
    "print",
    "regex_ends",
    "regex_groups",
    "regex_match",
    "regex_paths",
    "repeats",
    "rules",
    "runs",
    "search",
    "slices",
    "substitute",
    "take",
    "tiles",
    "token_pieces",
    "tokens",
    "words"
];

/// One kernel's share of its file's PTX.
pub struct KernelPtx {
    /// As in the source.
    pub name: &'static str,
    preamble: &'static str,
    entry: &'static str,
}

const ENTRY: &str = ".visible .entry ";

impl KernelPtx {
    /// A module that holds this kernel alone.
    pub fn module(&self) -> String {
        [self.preamble, ENTRY, self.entry].concat()
    }
}

/// Every kernel.
pub fn kernels() -> &'static [KernelPtx] {
    static KERNELS: LazyLock<Vec<KernelPtx>> = LazyLock::new(|| {
        let of_file = |(_, ptx): &(&str, &'static str)| {
            let mut entries = ptx.split(ENTRY);
            let preamble = entries.next().unwrap_or_default();
            entries.map(move |entry| {
                let name = entry.split('(').next().unwrap_or_default();
                KernelPtx { name, preamble, entry }
            })
        };
        MODULES.iter().flat_map(of_file).collect()
    });
    &KERNELS
}

/// The mapping to upper case.
pub static UPPER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/upper"));
/// The mapping to lower case.
pub static LOWER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/lower"));
/// The mapping that swaps case.
pub static SWAP: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/swap"));
/// The mapping to lower case, and at [`TITLE_UPPER_AT`] that to title case.
pub static TITLE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/title"));
/// Where the second half of [`TITLE`] starts.
pub const TITLE_UPPER_AT: u32 = include!(concat!(env!("OUT_DIR"), "/title_upper_at.rs"));
/// A bit for each code point: whether it is a letter or a digit.
pub static ALPHANUMERIC: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/alphanumeric"));
/// The top 128 bits of 5^-342 to 5^308, for parsing floats.
pub static POWERS_OF_FIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/fives"));
/// Which characters are cased or ignorable, for the final sigma.
pub static SIGMA_CONTEXTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/contexts"));

#[cfg(test)]
mod tests {
    #[test]
    fn what_kernels_share_comes_before_the_first() {
        for kernel in super::kernels() {
            let shared = [".func", ".extern", ".global", ".const", ".shared"];
            let declares = |line: &&str| shared.iter().any(|start| line.starts_with(start));
            assert_eq!(kernel.entry.lines().find(declares), None, "after {}", kernel.name);
        }
    }
}
