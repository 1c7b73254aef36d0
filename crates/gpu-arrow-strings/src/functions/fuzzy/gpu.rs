//! Distances and similarities, on the device.

use arrow_buffer::ToByteSlice;

use super::Metric;
use super::best_match::BestMatch;
use crate::gpu::column::{Part, TextColumn, Values};
use crate::gpu::memory::Address;
use crate::gpu::primitives::{Outcome, Undecided, masks};
use crate::gpu::stream::{BLOCK, Grid, Stream, kernels, mirror};
use crate::gpu::{GpuResult, OnGpu};
use crate::process::interrupt;

/// The names are cut into slices until there are this many threads, which fill a large card twice.
const WANTED_THREADS: u32 = 1 << 19;
const MIN_SLICE_NAMES: u32 = 64;
/// The rows of one launch times the bytes of the names. That takes about a tenth of a second, after
/// which the call may be interrupted.
const MAX_LAUNCH_STEPS: u64 = 1 << 36;

mirror! {
    struct Pairs {
        left: TextColumn,
        right: TextColumn,
        validity: Address,
        undecided: Undecided,
        rows: u32,
    }

    struct Candidates {
        keys: Address,
        indexes: Address,
        slices: u32,
    }

    struct Contest {
        column: TextColumn,
        names: TextColumn,
        undecided: Undecided,
        slice_names: u32,
        first_row: u32,
    }

    struct Winners {
        validity: Address,
        indexes: Address,
        distances: Address,
        similarities: Address,
        max_key: u64,
    }
}

kernels! { fuzzy:
    FUZZY_LEVENSHTEIN(Pairs, Address);
    FUZZY_JARO_WINKLER(Pairs, Address);
    FUZZY_CLOSEST_BY_LEVENSHTEIN(Contest, Candidates);
    FUZZY_CLOSEST_BY_JARO_WINKLER(Contest, Candidates);
    FUZZY_WINNERS(TextColumn, Candidates, Winners);
}

pub(super) fn pairs(stream: &mut Stream, metric: Metric, call: &OnGpu) -> GpuResult<Outcome> {
    let (rows, validity) = (call.rows as u32, masks::operands_valid(stream, call)?);
    let (kernel, width) = match metric {
        Metric::Levenshtein => (FUZZY_LEVENSHTEIN, 4),
        Metric::JaroWinkler => (FUZZY_JARO_WINKLER, 8),
    };
    let (open, data) = (stream.zeroed_bits(rows)?, stream.bytes(call.rows * width)?);
    let job = Pairs {
        left: call.operands[0].value.text(),
        right: call.operands[1].value.text(),
        validity: Address::of(validity.as_ref()),
        undecided: Undecided::new(stream, Some(&open)),
        rows,
    };
    stream.launch(kernel, Grid::threads(rows), (job, data.address()))?;
    stream.wait()?;
    let part = Part { rows, validity, values: Values::Numbers { data, width } };
    Ok(Outcome { part, undecided: Some(open) })
}

pub(super) fn best_match(stream: &mut Stream, op: &BestMatch, input: &Part) -> GpuResult<Outcome> {
    let (column, rows, list) = (input.text(), input.rows, op.names());
    let names = TextColumn {
        text: stream.constant(list.joined.as_bytes())?,
        offsets: stream.constant(list.offsets.to_byte_slice())?,
        validity: Address::NULL,
        rows: list.len() as u32,
        bytes: list.joined.len() as u32,
    };
    let launch_rows = MAX_LAUNCH_STEPS / u64::from(names.bytes + names.rows + 1);
    let launch_rows = (launch_rows.min(rows.into()) as u32).next_multiple_of(BLOCK);
    // The candidates of all rows are kept, so a large column has few slices.
    let slices = (WANTED_THREADS / launch_rows).min(16 * WANTED_THREADS / rows).max(1);
    let slice_names = names.rows.div_ceil(slices).max(MIN_SLICE_NAMES);
    let slices = names.rows.div_ceil(slice_names);
    let best = Candidates {
        keys: stream.bytes((slices * rows) as usize * 8).map(|buffer| stream.hold(buffer))?,
        indexes: stream.words(slices * rows).map(|buffer| stream.hold(buffer))?,
        slices,
    };
    let (kernel, width, max_key) = match op.metric {
        Metric::Levenshtein => (FUZZY_CLOSEST_BY_LEVENSHTEIN, 4, op.max_distance() as u64),
        Metric::JaroWinkler => {
            (FUZZY_CLOSEST_BY_JARO_WINKLER, 8, 1f64.to_bits() - op.min_similarity().to_bits())
        }
    };
    let open = stream.zeroed_bits(rows)?;
    let undecided = Undecided::new(stream, Some(&open));
    for first_row in (0..rows).step_by(launch_rows as usize) {
        let job = Contest { column, names, undecided, slice_names, first_row };
        let blocks = launch_rows.min(rows - first_row).div_ceil(BLOCK) * slices;
        stream.launch(kernel, Grid::blocks(blocks), (job, best))?;
        stream.wait()?;
        interrupt::check()?;
    }

    let (validity, indexes) = (stream.bits(rows)?, stream.words(rows)?);
    let scores = stream.bytes(input.rows() * width)?;
    let scores_for = |metric| Address::of((op.metric == metric).then_some(&scores));
    let out = Winners {
        validity: validity.address(),
        indexes: indexes.address(),
        distances: scores_for(Metric::Levenshtein),
        similarities: scores_for(Metric::JaroWinkler),
        max_key,
    };
    stream.launch(FUZZY_WINNERS, Grid::threads(rows), (column, best, out))?;
    let with = |values| Part { rows, validity: Some(validity.clone()), values };
    let fields =
        [(indexes, 4), (scores, width)].map(|(data, width)| with(Values::Numbers { data, width }));
    Ok(Outcome { part: with(Values::Fields(fields.into())), undecided: Some(open) })
}
