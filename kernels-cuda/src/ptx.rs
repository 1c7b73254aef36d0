//! The committed PTX, cut into kernels.

use std::sync::LazyLock;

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
    "regex_first",
    "regex_groups",
    "regex_marks",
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
