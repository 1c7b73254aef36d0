//! Hashes, digests and signatures, on the device.

use arrow_buffer::ToByteSlice;

use super::minhash::MinHash;
use super::{DigestAlgorithm, HashAlgorithm, HashOptions};
use crate::functions::ngrams::gpu::Ngrams;
use crate::gpu::GpuResult;
use crate::gpu::column::{Part, TextColumn, Values};
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::gather::{Scan, addressable, scan};
use crate::gpu::primitives::new_text::{NewText, measure_and_write};
use crate::gpu::primitives::{Outcome, Undecided};
use crate::gpu::stream::{Grid, Stream, WARPS, kernels, mirror};

const MAX_HASHED_BYTES: u32 = 1 << 20;
const WARP_PERMUTATIONS: u32 = 128;
const RUN_ITEMS: u32 = 256;

mirror! {
    struct Signatures {
        factors: Address,
        addends: Address,
        offsets: Address,
        values: Address,
        length: u32,
    }
}

kernels! { hash:
    HASH_XXH64(TextColumn, u64, Address, Undecided);
    HASH_SHA1(TextColumn, Address, Undecided);
    HASH_MD5_TEXT(NewText, TextColumn, Undecided);
    HASH_SHA1_TEXT(NewText, TextColumn, Undecided);
    HASH_SHA256_TEXT(NewText, TextColumn, Undecided);
}

kernels! { minhash:
    MINHASH_OFFSETS(Scan, Ngrams, u32, Address);
    MINHASH_XXH64(Ngrams, Signatures, Undecided);
    MINHASH_SHA1(Ngrams, Signatures, Undecided);
}

/// The bits of the undecided rows, if this much text can have a row that is too long.
fn room_for_undecided(stream: &mut Stream, rows: u32, bytes: u32) -> GpuResult<Option<Buffer>> {
    (bytes > MAX_HASHED_BYTES).then(|| stream.zeroed_bits(rows)).transpose()
}

fn settled(stream: &mut Stream, part: Part, undecided: Option<Buffer>) -> GpuResult<Outcome> {
    if undecided.is_some() {
        stream.wait()?;
    }
    Ok(Outcome { part, undecided })
}

pub(super) fn hash(stream: &mut Stream, options: HashOptions, input: &Part) -> GpuResult<Outcome> {
    let (column, data) = (input.text(), stream.bytes(input.rows() * 8)?);
    let open = room_for_undecided(stream, column.rows, column.bytes)?;
    let (grid, out) = (Grid::threads(column.rows), data.address());
    let undecided = Undecided::new(stream, open.as_ref());
    match options.algorithm {
        HashAlgorithm::Xxh64 => {
            stream.launch(HASH_XXH64, grid, (column, options.seed, out, undecided))?
        }
        HashAlgorithm::Sha1 => stream.launch(HASH_SHA1, grid, (column, out, undecided))?,
    }
    settled(stream, input.with_values(Values::Numbers { data, width: 8 }), open)
}

pub(super) fn digest(
    stream: &mut Stream,
    algorithm: DigestAlgorithm,
    input: &Part,
) -> GpuResult<Outcome> {
    let kernel = match algorithm {
        DigestAlgorithm::Md5 => HASH_MD5_TEXT,
        DigestAlgorithm::Sha1 => HASH_SHA1_TEXT,
        DigestAlgorithm::Sha256 => HASH_SHA256_TEXT,
    };
    let column = input.text();
    let open = room_for_undecided(stream, column.rows, column.bytes)?;
    let undecided = Undecided::new(stream, open.as_ref());
    let values = measure_and_write(stream, column.rows, |stream, grid, job| {
        stream.launch(kernel, grid, (job, column, undecided))
    })?;
    Ok(Outcome { part: input.with_values(values), undecided: open })
}

pub(super) fn minhash(stream: &mut Stream, op: &MinHash, input: &Part) -> GpuResult<Outcome> {
    let ((grams, bytes), rows) = (Ngrams::new(stream, &op.shape, input)?, input.rows);
    let (length, validity) = (op.factors.len() as u32, stream.bits(rows)?);
    let (job, grid, offsets) = scan(stream, rows)?;
    stream.launch(MINHASH_OFFSETS, grid, (job, grams, length, validity.address()))?;
    let count = addressable(stream.wait()?.total.into())?;

    let data = stream.filled(0xFF, count as usize * 8)?;
    let out = Signatures {
        factors: stream.constant(op.factors.to_byte_slice())?,
        addends: stream.constant(op.addends.to_byte_slice())?,
        offsets: offsets.address(),
        values: data.address(),
        length,
    };
    let [runs, shares] = [grams.items.div_ceil(RUN_ITEMS), length.div_ceil(WARP_PERMUTATIONS)];
    let warps = addressable(u64::from(runs) * u64::from(shares))?;
    let kernel = if op.algorithm == HashAlgorithm::Xxh64 { MINHASH_XXH64 } else { MINHASH_SHA1 };
    let open = room_for_undecided(stream, rows, bytes)?;
    let undecided = Undecided::new(stream, open.as_ref());
    stream.launch(kernel, Grid::blocks(warps.div_ceil(WARPS)), (grams, out, undecided))?;

    let items = Part { rows: count, validity: None, values: Values::Numbers { data, width: 8 } };
    let values = Values::Lists { offsets, items: items.into() };
    settled(stream, Part { rows, validity: Some(validity), values }, open)
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "minhash.cu": MAX_HASHED_BYTES, WARP_PERMUTATIONS, RUN_ITEMS; }
