//! The bytes of a file or of stdin, decompressed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_rw::DecodingReader;
use flate2::read::MultiGzDecoder;

use crate::format::Format;

pub(crate) const STDIN: &str = "-";
const LONGEST_SIGNATURE: u64 = 8;
const BUFFER_BYTES: usize = 1 << 16;

type Bytes = Box<dyn Read + Send>;

pub(super) struct Source {
    name: PathBuf,
    start: Vec<u8>,
    rest: Bytes,
    /// The file itself, if it can seek and is not compressed.
    file: Option<File>,
}

impl Source {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let name = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("gz" | "gzip" | "zst" | "zstd") => path.with_extension(""),
            _ => path.to_owned(),
        };
        let raw = if path == STDIN {
            Self::new(&name, Box::new(io::stdin()), None)?
        } else {
            let file = File::open(path)?;
            let seekable = file.metadata()?.is_file().then(|| file.try_clone()).transpose()?;
            Self::new(&name, Box::new(file), seekable)?
        };
        let (codec, decoder): (_, Bytes) = match raw.start[..] {
            [0x1f, 0x8b, ..] => ("gzip", Box::new(MultiGzDecoder::new(raw.into_bytes()))),
            // The second is a skippable frame, with which pzstd begins.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50, 0x2a, 0x4d, 0x18, ..] => {
                ("Zstandard", Box::new(zstd::Decoder::with_buffer(raw.into_bytes())?))
            }
            _ => return Ok(raw),
        };
        Self::new(&name, Box::new(Decoded { codec, decoder }), None)
    }

    fn new(name: &Path, mut rest: Bytes, file: Option<File>) -> Result<Self> {
        // One read of a pipe may give less than a signature.
        let mut start = Vec::new();
        rest.by_ref().take(LONGEST_SIGNATURE).read_to_end(&mut start)?;
        Ok(Self { name: name.to_owned(), start, rest, file })
    }

    /// The file's name without `.gz` or `.zst`.
    pub(super) fn name(&self) -> &Path {
        &self.name
    }

    pub(super) fn format(&self) -> Format {
        // A table's name is believed, so that a truncated one is an error and not a text.
        Format::of_content(&self.start).or(Format::of_name(&self.name)).unwrap_or(Format::Text)
    }

    pub(super) fn into_bytes(self) -> impl BufRead + Send + 'static {
        BufReader::with_capacity(BUFFER_BYTES, Cursor::new(self.start).chain(self.rest))
    }

    /// The bytes after any byte-order mark, with UTF-16 turned into UTF-8.
    pub(super) fn into_text(mut self) -> Result<Box<dyn BufRead + Send>> {
        // Its mark begins with that of UTF-16.
        ensure!(!self.start.starts_with(b"\xff\xfe\0\0"), "it is UTF-32; save the file as UTF-8");
        let (encoding, mark) = Encoding::for_bom(&self.start).unwrap_or((UTF_8, 0));
        self.start.drain(..mark);
        if encoding == UTF_8 {
            // The readers check only the bytes that they use.
            return Ok(Box::new(self.into_bytes()));
        }
        let text =
            DecodingReader::new(self.into_bytes(), encoding.new_decoder_without_bom_handling());
        Ok(Box::new(BufReader::new(Decoded { codec: "UTF-16", decoder: Box::new(text) })))
    }

    /// For a format that is read from its end. What cannot seek is copied to a temporary file.
    pub(super) fn into_file(self) -> Result<File> {
        if let Some(file) = self.file {
            return Ok(file);
        }
        let mut copy = tempfile::tempfile().context("cannot make a temporary file")?;
        io::copy(&mut self.into_bytes(), &mut copy)
            .context("cannot copy it to a temporary file")?;
        Ok(copy)
    }
}

/// Names the codec in a decoder's errors, which are as terse as "incomplete frame".
struct Decoded {
    codec: &'static str,
    decoder: Bytes,
}

impl Read for Decoded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(buffer).map_err(|error| {
            let message = format!("its {} data is damaged or cut short: {error}", self.codec);
            io::Error::new(error.kind(), message)
        })
    }
}
