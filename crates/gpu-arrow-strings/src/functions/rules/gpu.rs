//! The kernels that try many regexes.

use crate::functions::matches::gpu::all_groups;
use crate::gpu::GpuResult;
use crate::gpu::column::{Part, TextColumn, Values};
use crate::gpu::matching::paths;
use crate::gpu::matching::spans::Spans;
use crate::gpu::memory::{Address, Buffer};
use crate::gpu::primitives::gather::{addressable, running_sums};
use crate::gpu::primitives::{Outcome, Undecided};
use crate::gpu::stream::{BLOCK, Grid, Stream, WARPS, kernels, mirror};
use crate::pattern::rules::Rules;
use crate::pattern::rules::tables::{self, Group};

/// The matrix takes at most this, and this share of the device's cap. More rows go in slices.
const MAX_MATRIX_BYTES: usize = 512 << 20;
const MATRICES_PER_LIMIT: usize = 32;
/// A candidate has 22 bits for its row.
const MAX_SLICE_ROWS: usize = 1 << 22;
/// A warp takes one rule's candidates in about this much text at a time. With more, a common rule
/// would keep it busy after the others are done.
const TILE_BYTES: u32 = 96 << 10;
const MAX_TILE_WORDS: u32 = 32;
/// Less text than this, such as one chunk of a host column, cannot fill the card, and takes as long
/// as its slowest warp. So it gets tiles of half the size, an eighth for backtracking, and the
/// scratch of this much.
const FILLING_BYTES: u32 = 32 << 20;

mirror! {
    struct RuleGroup {
        columns: Address,
        moves: Address,
        hit_starts: Address,
        hit_clauses: Address,
        rules: Address,
        tables: Address,
        width: u32,
        clauses: u32,
        first_rule: u32,
        count: u32,
    }

    struct RuleList {
        numbers: Address,
        count: u32,
    }

    struct Matrix {
        bits: Address,
        firsts: Address,
        first_row: u32,
        rows: u32,
        stride: u32,
    }

    #[derive(Default)]
    struct CaptureTables {
        rules: Address,
        places: Address,
        tables: Address,
    }

    struct CaptureRows {
        firsts: Address,
        offsets: Address,
        groups: Address,
    }
}

kernels! { rules:
    RULES_CANDIDATES(RuleGroup, TextColumn, Matrix);
    RULES_RUN_DFAS(RuleGroup, RuleList, TextColumn, Matrix, u32, Undecided);
    RULES_BACKTRACK(RuleGroup, RuleList, TextColumn, Matrix, u32, Undecided, Address);
    RULES_COLLECT(RuleGroup, Matrix, Address, Address, Address);
    RULES_MATCHED(Address, u32, Address, CaptureTables, Address);
    RULES_CAPTURES(CaptureTables, TextColumn, CaptureRows, Undecided, Address);
}

impl RuleGroup {
    fn new(stream: &mut Stream, group: &Group) -> GpuResult<Self> {
        let (tables, &Group { width, clauses, first_rule, count, .. }) =
            (stream.blob(&group.blob)?, group);
        let [columns, moves, hit_starts, hit_clauses, rules] =
            group.places.map(|place| tables.plus(16 * place as usize));
        Ok(Self {
            columns,
            moves,
            hit_starts,
            hit_clauses,
            rules,
            tables,
            width,
            clauses,
            first_rule,
            count,
        })
    }

    fn list(&self, tables::RuleList { place, count }: tables::RuleList) -> RuleList {
        RuleList { numbers: self.tables.plus(16 * place as usize), count }
    }
}

/// One call's passes over a column: one for each group of rules and slice of rows.
struct Passes<'a> {
    groups: &'a [Group],
    column: TextColumn,
    bits: Address,
    slice_rows: u32,
    /// With the blocks that it serves.
    scratch: Option<(Address, u32)>,
    undecided: Buffer,
}

impl<'a> Passes<'a> {
    fn new(stream: &mut Stream, rules: &'a Rules, column: TextColumn) -> GpuResult<Self> {
        let groups = rules.groups();
        let lines = groups.iter().map(|group| group.count as usize).max().unwrap_or(1);
        let room = MAX_MATRIX_BYTES.min(stream.device.memory.device_limit() / MATRICES_PER_LIMIT);
        let slice_rows = (8 * room / lines)
            .clamp(1, MAX_SLICE_ROWS.min(column.rows as usize))
            .next_multiple_of(BLOCK as usize);
        let bits = stream.bytes(lines * slice_rows / 8).map(|bits| stream.hold(bits))?;
        let undecided = stream.zeroed_bits(column.rows)?;
        Ok(Self { groups, column, bits, slice_rows: slice_rows as u32, scratch: None, undecided })
    }

    fn scratch(&mut self, stream: &mut Stream) -> GpuResult<(Address, u32)> {
        let TextColumn { rows, bytes, .. } = self.column;
        let (threads, bytes) = (rows.max(bytes / 256), bytes.max(FILLING_BYTES));
        let scratch = self.scratch.map_or_else(|| paths::scratch(stream, threads, bytes), Ok)?;
        Ok(*self.scratch.insert(scratch))
    }

    /// Queues each pass, and then what `verified` does with its matrix.
    fn run(
        &mut self,
        stream: &mut Stream,
        firsts: Address,
        mut verified: impl FnMut(&mut Stream, RuleGroup, Matrix) -> GpuResult<()>,
    ) -> GpuResult<()> {
        let (column, undecided) = (self.column, Undecided::new(stream, Some(&self.undecided)));
        let [tile, slow_tile] =
            (if column.bytes < FILLING_BYTES { [2, 8] } else { [1, 1] }).map(|cut| {
                (TILE_BYTES / cut / 32 / (column.bytes / column.rows + 1)).clamp(1, MAX_TILE_WORDS)
            });
        for own in self.groups {
            let group = RuleGroup::new(stream, own)?;
            for first_row in (0..column.rows).step_by(self.slice_rows as usize) {
                let (rows, stride) =
                    (self.slice_rows.min(column.rows - first_row), self.slice_rows / 32);
                let matrix = Matrix { bits: self.bits, firsts, first_row, rows, stride };
                let grid = Grid::threads(rows).sharing(4 * WARPS * group.clauses).sparing_cache();
                stream.launch(RULES_CANDIDATES, grid, (group, column, matrix))?;
                let warps = |list: RuleList, tile: u32| {
                    Grid::looping((rows.div_ceil(32 * tile) * list.count).saturating_mul(32))
                };
                let list = group.list(own.with_dfa);
                stream.launch(
                    RULES_RUN_DFAS,
                    warps(list, tile),
                    (group, list, column, matrix, tile, undecided),
                )?;
                if own.without_exact_dfa.count > 0 {
                    let (list, (scratch, blocks)) =
                        (group.list(own.without_exact_dfa), self.scratch(stream)?);
                    let arguments = (group, list, column, matrix, slow_tile, undecided, scratch);
                    stream.launch(
                        RULES_BACKTRACK,
                        warps(list, slow_tile).at_most(blocks),
                        arguments,
                    )?;
                }
                verified(stream, group, matrix)?;
            }
        }
        Ok(())
    }

    /// Queues each row's first rule, and whether it has one.
    fn find_firsts(
        &mut self,
        stream: &mut Stream,
        captures: CaptureTables,
        counts: Address,
    ) -> GpuResult<(Buffer, Buffer)> {
        let rows = self.column.rows;
        let (firsts, validity) = (stream.filled(0xFF, 4 * rows as usize)?, stream.bits(rows)?);
        self.run(stream, firsts.address(), |_, _, _| Ok(()))?;
        let arguments = (firsts.address(), rows, validity.address(), captures, counts);
        stream.launch(RULES_MATCHED, Grid::threads(rows), arguments)?;
        Ok((firsts, validity))
    }
}

pub(crate) fn first_match(stream: &mut Stream, rules: &Rules, input: &Part) -> GpuResult<Outcome> {
    let mut passes = Passes::new(stream, rules, input.text())?;
    let (data, validity) = passes.find_firsts(stream, CaptureTables::default(), Address::NULL)?;
    stream.wait()?;
    let part = Part { validity: Some(validity), ..input.with_counts(data) };
    Ok(Outcome { part, undecided: Some(passes.undecided) })
}

pub(crate) fn which_match(stream: &mut Stream, rules: &Rules, input: &Part) -> GpuResult<Outcome> {
    let (mut passes, mut made) = (Passes::new(stream, rules, input.text())?, Vec::new());
    let collect =
        |stream: &mut Stream, group, matrix: Matrix, [counts, offsets, items]: [Address; 3]| {
            stream.launch(
                RULES_COLLECT,
                Grid::threads(matrix.rows),
                (group, matrix, counts, offsets, items),
            )
        };
    let counts = stream.filled(0, 4 * input.rows())?;
    passes.run(stream, Address::NULL, |stream, group, matrix| {
        made.push((group, matrix));
        collect(stream, group, matrix, [counts.address(), Address::NULL, Address::NULL])
    })?;
    let offsets = running_sums(stream, &counts, input.rows)?;
    let count = addressable(stream.wait()?.total.into())?;

    let (data, stored) = (stream.words(count)?, stream.filled(0, 4 * input.rows())?);
    let targets = [stored.address(), offsets.address(), data.address()];
    match made[..] {
        [(group, matrix)] => collect(stream, group, matrix, targets)?,
        // Only the last matrix is left, so all are made again.
        _ => {
            passes.run(stream, Address::NULL, |stream, group, matrix| {
                collect(stream, group, matrix, targets)
            })?;
            stream.wait()?;
        }
    }
    let items =
        Box::new(Part { rows: count, validity: None, values: Values::Numbers { data, width: 4 } });
    Ok(Outcome {
        part: input.with_values(Values::Lists { offsets, items }),
        undecided: Some(passes.undecided),
    })
}

pub(crate) fn first_captures(
    stream: &mut Stream,
    rules: &Rules,
    input: &Part,
) -> GpuResult<Outcome> {
    let (column, tables) = (input.text(), stream.blob(&rules.captures().blob)?);
    let [records, places] = rules.captures().places.map(|place| tables.plus(16 * place as usize));
    let captures = CaptureTables { rules: records, places, tables };
    let (mut passes, counts) = (Passes::new(stream, rules, column)?, stream.words(column.rows)?);
    let (firsts, validity) = passes.find_firsts(stream, captures, counts.address())?;
    let offsets = running_sums(stream, &counts, column.rows)?;
    let count = addressable(stream.wait()?.total.into())?;

    let groups = stream.filled(0xFF, 8 * count as usize).map(|groups| stream.hold(groups))?;
    let rows = CaptureRows { firsts: firsts.address(), offsets: offsets.address(), groups };
    let (undecided, (scratch, blocks)) =
        (Undecided::new(stream, Some(&passes.undecided)), passes.scratch(stream)?);
    let grid = Grid::looping(column.rows).at_most(blocks);
    stream.launch(RULES_CAPTURES, grid, (captures, column, rows, undecided, scratch))?;
    let items = Box::new(all_groups(stream, Spans::of_groups(groups), count, column)?);
    let part = Part {
        rows: column.rows,
        validity: Some(validity),
        values: Values::Lists { offsets, items },
    };
    Ok(Outcome { part, undecided: Some(passes.undecided) })
}
