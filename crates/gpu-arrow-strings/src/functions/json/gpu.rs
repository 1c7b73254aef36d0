//! The values at some paths, on the device: marking the strings, parsing, and gathering the pieces.

use arrow_buffer::ToByteSlice;

use super::Extract;
use super::paths::Node;
use crate::gpu::GpuResult;
use crate::gpu::column::{Part, TextColumn, Values, padded};
use crate::gpu::memory::Address;
use crate::gpu::primitives::gather::{Placement, Scan};
use crate::gpu::primitives::masks::{Ranked, RankedBits};
use crate::gpu::primitives::{Flag, Outcome, Undecided};
use crate::gpu::stream::{Grid, Stream, kernels, mirror};

/// The words of bits that one warp writes.
const OWN_WORDS: u32 = 31;

mirror! {
    struct JsonPaths {
        nodes: Address,
        keys: Address,
        pieces: Address,
        is_strict: u32,
    }

    struct JsonStrings {
        stops: Address,
        kept: Ranked,
        has_escapes: Flag,
    }
}

kernels! { json_strings:
    JSON_STRINGS_MARK(Address, u32, Address, Address);
    JSON_STRINGS_UNESCAPE(Address, u32, Ranked, Address);
}

kernels! { json:
    JSON_PARSE(TextColumn, JsonPaths, JsonStrings, Undecided);
    JSON_PIECES(Scan, Address, Address, Address);
}

fn words_of(node: &Node) -> [u32; 7] {
    let Node { parent, end, step, key_bytes, first_slot, slots_end, is_wanted } = *node;
    [parent, end, step, key_bytes, first_slot, slots_end, is_wanted.into()]
}

pub(super) fn extract(stream: &mut Stream, op: &Extract, input: &Part) -> GpuResult<Outcome> {
    let (column, rows, slots) = (input.text(), input.rows, op.paths.slot_count());
    // The words take in some of the padding, which the unescaped text needs too.
    let words = (padded(column.bytes as usize) / 32) as u32;
    let by_words = Grid::threads(words.div_ceil(OWN_WORDS) * 32);
    let (stops, kept) = (stream.words(words)?.address(), stream.words(words)?);
    stream.launch(JSON_STRINGS_MARK, by_words, (column.text, words, stops, kept.address()))?;
    let kept = RankedBits::new(stream, kept, 32 * words)?;

    let (pieces, open) = (stream.bytes(slots * input.rows() * 8)?, stream.zeroed_bits(rows)?);
    let paths = JsonPaths {
        nodes: stream
            .constant(Vec::from_iter(op.paths.nodes.iter().flat_map(words_of)).to_byte_slice())?,
        keys: stream.constant(op.paths.keys.as_bytes())?,
        pieces: pieces.address(),
        is_strict: op.is_strict.into(),
    };
    let strings = JsonStrings { stops, kept: kept.ranked(), has_escapes: Flag::new(stream)? };
    let undecided = Undecided::new(stream, Some(&open));
    stream.launch(JSON_PARSE, Grid::threads(rows), (column, paths, strings, undecided))?;

    let (report, mut unescaped) = (stream.wait()?, Address::NULL);
    if report.flag != 0 {
        unescaped =
            stream.bytes(padded(report.total as usize)).map(|buffer| stream.hold(buffer))?;
        stream.launch(
            JSON_STRINGS_UNESCAPE,
            by_words,
            (column.text, words, kept.ranked(), unescaped),
        )?;
    }
    let gather = |slot: usize| {
        let (own, validity) = (pieces.address().plus(slot * input.rows() * 8), stream.bits(rows)?);
        let placed = Placement::new(stream, rows.into(), |stream, grid, job, sources| {
            stream.launch(JSON_PIECES, grid, (job, sources, own, validity.address()))
        })?;
        let text = placed.gather(stream, column.text, unescaped)?;
        let values = Values::Text { text, offsets: placed.targets, bytes: placed.bytes };
        Ok(Part { rows, validity: Some(validity), values })
    };
    let slots = (0..slots).map(gather).collect::<GpuResult<Vec<_>>>()?;
    let mut fields = Vec::from_iter(op.paths.slots.iter().map(|slot| slots[*slot].clone()));
    let part =
        if op.gives_struct { input.with_values(Values::Fields(fields)) } else { fields.remove(0) };
    Ok(Outcome { part, undecided: Some(open) })
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "json_strings.cu": OWN_WORDS; }
