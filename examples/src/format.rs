//! The file formats, and how each is recognised.

use std::path::Path;

use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Text,
    Parquet,
    IpcFile,
    IpcStream,
}

impl Format {
    pub(crate) const EXTENSIONS: &str = ".parquet, .arrow, .ipc, .feather, .arrows or .txt";

    pub(crate) fn of_name(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "txt" => Some(Self::Text),
            "parquet" => Some(Self::Parquet),
            "arrow" | "ipc" | "feather" => Some(Self::IpcFile),
            "arrows" => Some(Self::IpcStream),
            _ => None,
        }
    }

    /// Each signature includes a byte that text lacks, so a line may begin with "PAR1".
    pub(crate) fn of_content(start: &[u8]) -> Option<Self> {
        let signatures: [(&[u8], Self); 3] = [
            (b"PAR1\x15", Self::Parquet),
            (b"ARROW1\0\0", Self::IpcFile),
            (b"\xff\xff\xff\xff", Self::IpcStream),
        ];
        signatures.into_iter().find(|(magic, _)| start.starts_with(magic)).map(|(_, format)| format)
    }
}

/// The formats of text that has columns.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum TextTable {
    Csv,
    Tsv,
    Jsonl,
}

impl TextTable {
    pub(crate) fn of_name(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "csv" => Some(Self::Csv),
            "tsv" | "tab" => Some(Self::Tsv),
            "jsonl" | "ndjson" | "json" => Some(Self::Jsonl),
            _ => None,
        }
    }
}
