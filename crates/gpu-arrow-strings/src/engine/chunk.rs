//! A chunk of host rows as a back end takes it, and how large the CPU wants one.

use arrow_array::ArrayRef;
use arrow_schema::DataType;

use crate::column::masks::Reduction;
use crate::gpu::Part;
use crate::program::Program;

/// Below this many bytes a thread, waking another costs more than it saves.
pub(crate) const MIN_CHUNK_WEIGHT: usize = 96 << 10;
/// A chunk and its result then stay in a core's own cache.
const MAX_CHUNK_WEIGHT: usize = 512 << 10;
/// For a thread that works alone.
pub(crate) const MAX_UNSHARED_WEIGHT: usize = 1 << 30;
const CHUNKS_PER_THREAD: usize = 4;
/// Steps that read only offsets or bits get larger chunks, which take at least this long.
const MIN_CHUNK_NANOS: f64 = 10e3;
/// Costs are estimated for each byte, but a row of under this many bytes, such as a boolean, is
/// taken to cost as much as a row of this size.
const LIGHTEST_ROW_BYTES: f64 = 8.0;
/// A lone predicate has nothing to keep in the cache, so its chunks may take this long.
const PREDICATE_CHUNK_NANOS: f64 = 500e3;

/// How many times over a byte counts where the CPU's work is shared out. That is more than once only
/// for a program that costs far more than any scan, as one does that compares each row with a long list.
pub(crate) fn heaviness(cost: f64) -> usize {
    const HEAVY_COST: f64 = 500.0;
    ((cost / HEAVY_COST) as usize).max(1)
}

/// The weight of a chunk of `total` that keeps every thread busy, for a program of this cost.
pub(crate) fn chunk_weight(total: usize, threads: usize, cost: f64) -> usize {
    let work = total.saturating_mul(heaviness(cost));
    let chunk = match work < 2 * MIN_CHUNK_WEIGHT {
        true => 2 * MIN_CHUNK_WEIGHT,
        false => (work / (threads * CHUNKS_PER_THREAD)).clamp(MIN_CHUNK_WEIGHT, MAX_CHUNK_WEIGHT),
    };
    chunk.div_ceil(heaviness(cost))
}

/// The least weight that is worth handing out for this program, from `rows` that weigh `total`.
pub(crate) fn least_chunk_weight(
    program: &Program,
    rows: usize,
    total: usize,
    threads: usize,
) -> usize {
    let cost = program.cost() * (LIGHTEST_ROW_BYTES * rows as f64 / total.max(1) as f64).max(1.0);
    let taking = |nanos: f64| ((nanos / cost) as usize).min(MAX_UNSHARED_WEIGHT);
    let is_predicate =
        program.steps().count() == 1 && program.output_types().eq([&DataType::Boolean]);
    let even_share = if is_predicate { total / (threads * CHUNKS_PER_THREAD) } else { 0 };
    taking(MIN_CHUNK_NANOS).max(taking(PREDICATE_CHUNK_NANOS).min(even_share))
}

/// Host rows, and the program to run on them.
#[cfg_attr(not(feature = "cuda"), allow(dead_code, reason = "only a GPU reads or makes it"))]
pub(crate) struct Chunk<'a> {
    pub program: &'a Program,
    /// For each input, its slices.
    pub columns: &'a [Vec<ArrayRef>],
    pub rows: usize,
    pub want: Want,
    pub is_text_unchecked: bool,
}

#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "cuda"), allow(dead_code, reason = "only a GPU reads or makes it"))]
pub(crate) enum Want {
    /// The outputs, left on the device until their places are known.
    Parts,
    Arrays,
    Reduced(Reduction),
}

#[cfg_attr(not(feature = "cuda"), allow(dead_code, reason = "only a GPU reads or makes it"))]
pub(crate) enum Evaluated {
    Parts(Vec<Part>),
    Arrays(Vec<ArrayRef>),
    Reduced(usize),
}

/// What a chunk may wait for.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(feature = "cuda"), allow(dead_code, reason = "only a GPU reads or makes it"))]
pub(crate) enum Patience {
    /// Not for the driver's compiler.
    Impatient,
    Patient,
    /// Even for the other chunks to end, since it needs all of the memory.
    Alone,
}
