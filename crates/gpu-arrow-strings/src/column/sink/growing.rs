//! One buffer of a result, in which room is reserved before its final size is known.

use std::ptr::copy_nonoverlapping;
use std::sync::Arc;

use arrow_buffer::Buffer;

use crate::column::memory::{Block, BlockPool};
use crate::column::workers::Workers;
use crate::error::Result;

/// The allocator reuses smaller blocks by itself, and copying them costs less than pinning them.
/// From this size on, glibc may give them back to the system.
const MIN_POOLED_BYTES: usize = 128 << 10;
/// A result keeps its block if that is no more than twice its size, and this much.
const MAX_SPARE_BYTES: usize = 16 << 10;
/// Bytes that one thread moves when blocks are joined.
const JOIN_BYTES: usize = 4 << 20;
/// A result's size is predicted from its first chunks. The growth that is predicted is capped at
/// this multiple of the input that is still to be processed.
const MAX_EXPECTED_GROWTH: usize = 8;

/// How much larger a result will be once the rest of its input is through.
#[derive(Clone, Copy)]
pub(crate) struct Forecast<'a> {
    pool: &'a Arc<BlockPool>,
    pub(super) by_rows: f64,
    pub(super) by_weight: f64,
    most_to_come: usize,
}

impl<'a> Forecast<'a> {
    /// `rows` and `weight` are each `[so far, total]` for the input, where "so far" includes the
    /// present chunk.
    pub(crate) fn new(pool: &'a Arc<BlockPool>, rows: [usize; 2], weight: [usize; 2]) -> Self {
        let weight = [weight[0], if rows[0] == rows[1] { weight[0] } else { weight[1] }];
        let [by_rows, by_weight] =
            [rows, weight].map(|[so_far, all]| (all as f64 / so_far.max(1) as f64).max(1.0));
        let most_to_come = MAX_EXPECTED_GROWTH * weight[1].saturating_sub(weight[0]);
        Self { pool, by_rows, by_weight, most_to_come }
    }

    /// For a result of one chunk.
    pub(crate) fn exact(pool: &'a Arc<BlockPool>) -> Self {
        Self::new(pool, [1, 1], [1, 1])
    }

    /// The items of lists go by the size of the rows, not by their number.
    pub(crate) fn for_items(&self) -> Self {
        Self { by_rows: self.by_weight, ..*self }
    }
}

/// Reserved room, which only its holder may write to.
#[derive(Clone)]
pub(crate) struct Place {
    pub block: Arc<Block>,
    pub at: usize,
}

impl Place {
    pub(crate) fn pointer(&self, bytes: usize) -> *mut u8 {
        self.block.pointer(self.at, bytes)
    }

    pub(crate) fn after(&self, bytes: usize) -> Self {
        Self { block: self.block.clone(), at: self.at + bytes }
    }
}

/// Mostly one block, of the expected size; what does not fit goes to further ones.
#[derive(Default)]
pub(super) struct Growing {
    /// Each with the bytes that are reserved in it.
    blocks: Vec<(Arc<Block>, usize)>,
    len: usize,
}

impl Growing {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn blocks(&self) -> usize {
        self.blocks.len()
    }

    /// Room at the end, where the whole is expected to grow by `factor` after it. No block is
    /// filled past `most`.
    pub(super) fn reserve(
        &mut self,
        bytes: usize,
        factor: f64,
        most: usize,
        forecast: &Forecast,
    ) -> Result<Place> {
        if bytes == 0 {
            return Ok(Place { block: Block::unpooled(0)?, at: 0 });
        }
        self.len += bytes;
        if self.blocks.last().is_none_or(|(block, used)| used + bytes > block.capacity().min(most))
        {
            let to_come = ((self.len as f64 * (factor - 1.0)) as usize).min(forecast.most_to_come);
            // Pages cost nothing until they are written, so a fresh block allows for a bad guess.
            let (expected, generous) = (most.min(bytes + to_come), most.min(bytes + 2 * to_come));
            let block = new_block(forecast.pool, expected, generous)
                .or_else(|_| new_block(forecast.pool, bytes, bytes))?;
            self.blocks.push((block, 0));
        }
        let (block, used) = self.blocks.last_mut().expect("there is one now");
        *used += bytes;
        Ok(Place { block: block.clone(), at: *used - bytes })
    }

    /// One buffer of all.
    ///
    /// # Safety
    /// All that was reserved must have been written.
    pub(super) unsafe fn join(
        mut self,
        pool: &Arc<BlockPool>,
        workers: &Workers,
    ) -> Result<Buffer> {
        if let [(block, _)] = &mut self.blocks[..] {
            block.shrink(with_slack(self.len));
            if block.capacity() <= 2 * self.len + MAX_SPARE_BYTES {
                // SAFETY: the caller vouches for the bytes.
                return Ok(unsafe { self.blocks.remove(0).0.into_buffer(self.len) });
            }
        }
        let (joined, mut moves, mut to) = (new_block(pool, self.len, self.len)?, Vec::new(), 0);
        for (block, used) in &self.blocks {
            let pieces = (0..*used).step_by(JOIN_BYTES);
            moves.extend(pieces.map(|at| (block, at, to + at, JOIN_BYTES.min(used - at))));
            to += used;
        }
        workers.map(moves, |(block, from, to, bytes)| {
            // SAFETY: the source is written, and no two moves have the same target.
            unsafe {
                copy_nonoverlapping(block.pointer(from, bytes), joined.pointer(to, bytes), bytes)
            }
        });
        // SAFETY: the moves cover these bytes.
        Ok(unsafe { joined.into_buffer(self.len) })
    }

    /// A buffer for each block.
    ///
    /// # Safety
    /// As for [`Self::join`].
    pub(super) unsafe fn into_buffers(
        self,
        pool: &Arc<BlockPool>,
        workers: &Workers,
    ) -> Result<Vec<Buffer>> {
        let alone = |(block, len)| Self { blocks: vec![(block, len)], len };
        // SAFETY: the caller vouches for the bytes.
        self.blocks.into_iter().map(|block| unsafe { alone(block).join(pool, workers) }).collect()
    }
}

/// So that a block serves again for a result that is a little larger.
fn with_slack(bytes: usize) -> usize {
    bytes + bytes / 8
}

fn new_block(pool: &Arc<BlockPool>, expected: usize, generous: usize) -> Result<Arc<Block>> {
    match expected < MIN_POOLED_BYTES {
        true => Block::unpooled(generous),
        false => pool.take(expected, expected + expected / 2, with_slack(generous)),
    }
}
