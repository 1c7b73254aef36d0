//! The table with which a backtracker tries a pattern's paths in order of preference.
//!
//! A walker is a place in the NFA, and what lies behind it in the text if an assertion asks. A cell
//! says, for a walker and the class of the next character, which walker comes next. Its extra has
//! the cell to try if that path fails, the slots saved on the way, and perhaps a command.
//!
//! A command reads no character, and may move to another position. So its cell names an entrance:
//! a row that gives the walker for each class of the character behind.

mod blob;
mod build;
mod search;

pub(super) use build::table;
pub(crate) use search::{Backtracker, GaveUp};

use crate::pattern::nfa::Command;

/// The first rows. Paths end at the first two.
const FAILED: u32 = 0;
const MATCHED: u32 = 1;
/// The entrance for a start, and that for a start just after one that has failed.
const START: u32 = 2;
const RETRY: u32 = 3;
/// It is `FAILED` for the classes that the head before a probe cannot take.
const HEAD: u32 = 4;

#[derive(Clone, Copy, Default, Hash, PartialEq, Eq)]
struct Cell {
    target: u32,
    /// An index, which is 0 for nothing.
    extra: u32,
}

#[derive(Clone, Copy, Default, Hash, PartialEq, Eq)]
struct Extra {
    otherwise: Cell,
    /// Where its list of slots begins.
    saves: u16,
    command: Option<Command>,
}

pub(crate) struct Paths {
    classes: usize,
    /// By row and class.
    cells: Vec<Cell>,
    extras: Vec<Extra>,
    saves: Vec<u16>,
    /// From a character to its class, as `Alphabet::pages` has them.
    index: Vec<u16>,
    pages: Vec<u16>,
    final_newline: u16,
    is_anchored: bool,
    counts_every_empty_match: bool,
    /// The fewest bytes of a match.
    shortest: usize,
    opening_bytes: Option<[u8; 256]>,
    /// With the most characters of the head before it.
    probe: Option<(Box<Paths>, usize)>,
}

impl Paths {
    pub(crate) fn memory_usage(&self) -> usize {
        size_of_val(&self.cells[..]) + size_of_val(&self.extras[..]) + size_of_val(&self.pages[..])
    }

    #[inline(always)]
    fn cell(&self, row: u32, class: u16) -> Cell {
        self.cells[row as usize * self.classes + usize::from(class)]
    }
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "backtrack.cuh": FAILED, MATCHED, START, RETRY, HEAD; }
