//! Handing out rows to threads, and putting the results of a batch's chunks back in order.
//!
//! A result that is early waits in a reorder buffer for those before it. Once its turn has come it
//! is given its place, and whichever thread is free copies it there. So a slow thread holds up the
//! others only once they are far ahead.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::speeds::Processor;
use crate::column::memory::BlockPool;
use crate::column::sink::{Forecast, HostCopy, Measured, Sink};
use crate::column::table::Table;
use crate::error::Result;
use crate::gpu::{Download, Part};
use crate::program::Program;

/// The result of a chunk that is only a part of its batch.
pub(super) struct Piece {
    pub rows: Range<usize>,
    pub outputs: Outputs,
    pub cost: Cost,
}

pub(super) enum Outputs {
    Host(Vec<Measured>),
    Device(Vec<Part>),
}

/// What a chunk has taken so far.
#[derive(Clone, Copy)]
pub(super) struct Cost {
    pub side: Processor,
    pub weight: usize,
    pub took: Duration,
}

/// The copies that put a piece in its place.
pub(super) struct Delivery {
    pub from_host: Vec<HostCopy>,
    pub from_device: Vec<Download>,
    pub cost: Cost,
}

pub(super) struct Schedule<'a> {
    program: &'a Program,
    table: &'a Table<'a>,
    pool: &'a Arc<BlockPool>,
    /// No row from here on has been handed out.
    frontier: usize,
    /// Ranges of rows that were handed back to be computed later. The key is the first row, and
    /// the value is the range's end and the most rows to hand out in one chunk.
    returned: BTreeMap<usize, (usize, usize)>,
    /// As the latest chunk had it.
    weight_per_row: f64,
    early: BTreeMap<usize, Piece>,
    early_weight: usize,
    pub deliveries: VecDeque<Delivery>,
    /// The batches that come in several pieces.
    pub assemblies: HashMap<usize, Assembly>,
}

pub(super) struct Assembly {
    /// One for each output.
    pub sinks: Vec<Sink>,
    /// The row whose turn it is, and the weight of those before it.
    next: usize,
    weight: usize,
    expected_weight: usize,
}

impl<'a> Schedule<'a> {
    pub(super) fn new(
        program: &'a Program,
        table: &'a Table,
        pool: &'a Arc<BlockPool>,
        weight: usize,
    ) -> Self {
        Self {
            program,
            table,
            pool,
            frontier: 0,
            returned: BTreeMap::new(),
            weight_per_row: weight as f64 / table.rows().max(1) as f64,
            early: BTreeMap::new(),
            early_weight: 0,
            deliveries: VecDeque::new(),
            assemblies: HashMap::new(),
        }
    }

    /// Whether there are rows to hand out, without more than `window` of results being early.
    pub(super) fn can_claim(&self, window: usize) -> bool {
        !self.returned.is_empty()
            || (self.frontier < self.table.rows() && self.early_weight <= window)
    }

    /// The weight of the rows that are yet to be handed out, roughly.
    pub(super) fn open_weight(&self) -> usize {
        let returned: usize = self.returned.iter().map(|(start, (end, _))| end - start).sum();
        ((returned + self.table.rows() - self.frontier) as f64 * self.weight_per_row) as usize
    }

    /// The first open rows that may weigh about `limit`.
    pub(super) fn claim(&mut self, limit: usize) -> Range<usize> {
        let wanted = ((limit as f64 / self.weight_per_row).ceil() as usize).max(1);
        if let Some((start, (end, most))) = self.returned.pop_first() {
            let rows = snap(self.table, start..end.min(start + wanted.min(most)));
            self.give_back(rows.end..end, most);
            return rows;
        }
        let rows = snap(
            self.table,
            self.frontier..self.table.rows().min(self.frontier.saturating_add(wanted)),
        );
        self.frontier = rows.end;
        rows
    }

    /// They will be handed out again, `most` at a time.
    pub(super) fn give_back(&mut self, rows: Range<usize>, most: usize) {
        if !rows.is_empty() {
            self.returned.insert(rows.start, (rows.end, most.clamp(1, rows.len())));
        }
    }

    /// Learns from rows that were weighed. One odd chunk moves the guess only so far.
    pub(super) fn note_weight(&mut self, rows: usize, weight: usize) {
        const MAX_CHANGE: f64 = 4.0;
        let (known, seen) = (self.weight_per_row, weight as f64 / rows as f64);
        self.weight_per_row = seen.clamp(known / MAX_CHANGE, known * MAX_CHANGE);
    }

    /// Takes a chunk's result. For each result that is now next in row order, it reserves room in
    /// the batch's output and queues the copies that will fill it.
    pub(super) fn submit(&mut self, piece: Piece) -> Result<()> {
        let batch = self.table.batch_at(piece.rows.start);
        let rows = self.table.rows_of(batch);
        let assembly = self.assemblies.entry(batch).or_insert_with(|| Assembly {
            sinks: self.program.output_types().map(Sink::new).collect(),
            next: rows.start,
            weight: 0,
            expected_weight: self.table.estimated_weight(rows.clone()),
        });
        self.early_weight += piece.cost.weight;
        self.early.insert(piece.rows.start, piece);
        while assembly.next < rows.end
            && let Some(Piece { rows: own, outputs, cost }) = self.early.remove(&assembly.next)
        {
            self.early_weight -= cost.weight;
            (assembly.next, assembly.weight) = (own.end, assembly.weight + cost.weight);
            let weights = [assembly.weight, assembly.expected_weight];
            let forecast = Forecast::new(self.pool, [own.end - rows.start, rows.len()], weights);
            let mut delivery = Delivery { from_host: Vec::new(), from_device: Vec::new(), cost };
            for (output, sink) in assembly.sinks.iter_mut().enumerate() {
                match &outputs {
                    Outputs::Host(arrays) => {
                        sink.add_array(&arrays[output], &forecast, &mut delivery.from_host)?
                    }
                    Outputs::Device(parts) => {
                        parts[output].reserve(sink, &forecast, &mut delivery.from_device)?
                    }
                }
            }
            self.deliveries.push_back(delivery);
        }
        Ok(())
    }
}

/// The start of `rows` that is either several whole batches, or a part of one.
pub(super) fn snap(table: &Table, rows: Range<usize>) -> Range<usize> {
    let first = table.rows_of(table.batch_at(rows.start));
    let end = match rows.end {
        end if end < first.end => end - (end - first.start) % bit_alignment(rows.len()),
        _ if rows.start > first.start => first.end,
        end if end == table.rows() => end,
        end => table.rows_of(table.batch_at(end)).start,
    };
    rows.start..end
}

/// Bits are sliced and joined fastest at whole words. If a chunk ends inside a byte, one thread must
/// shift the bits of the next into place.
fn bit_alignment(rows: usize) -> usize {
    match rows {
        4096.. => 64,
        16.. => 8,
        _ => 1,
    }
}

#[cfg(test)]
mod tests {
    use arrow_array::{Array, NullArray};

    use super::*;

    #[test]
    fn a_part_of_a_batch_ends_at_a_whole_byte_of_its_bits() {
        let batches = [3, 10_000, 5, 100].map(NullArray::new);
        let table = Table::of_column(batches.iter().map(|batch| batch as &dyn Array));
        assert_eq!(snap(&table, 3..3 + 606), 3..3 + 600);
        // A few long rows cannot be rounded, but the chunk after them is back in step.
        assert_eq!(snap(&table, 3..3 + 5), 3..3 + 5);
        assert_eq!(snap(&table, 3 + 5..3 + 5005), 3 + 5..3 + 4992);
        assert_eq!(snap(&table, 3 + 9000..10_050), 3 + 9000..10_003);
        assert_eq!(snap(&table, 0..10_050), 0..10_008);
        assert_eq!(snap(&table, 0..10_108), 0..10_108);
    }
}
