//! The slots of groups that a move sets.

use foldhash::HashMap;

pub(super) const END_OF_SAVES: u16 = u16::MAX;

/// Lists of slots, each stored once. Index 0 is the empty list.
pub(super) struct Saves {
    pub lists: Vec<u16>,
    indexes: HashMap<Vec<usize>, u16>,
    pub overflowed: bool,
}

impl Saves {
    pub(super) fn new() -> Self {
        Self {
            lists: vec![END_OF_SAVES],
            indexes: HashMap::from_iter([(Vec::new(), 0)]),
            overflowed: false,
        }
    }

    pub(super) fn index(&mut self, slots: &[usize]) -> u16 {
        if self.overflowed || slots.is_empty() {
            return 0;
        }
        // The whole match's slots are known already.
        let slots = slots.iter().copied().filter(|slot| *slot >= 2).collect();
        *self.indexes.entry(slots).or_insert_with_key(|slots| {
            let index = self.lists.len();
            self.overflowed = slots.iter().chain([&index]).any(|n| *n >= END_OF_SAVES.into());
            self.lists.extend(slots.iter().map(|slot| *slot as u16).chain([END_OF_SAVES]));
            index as u16
        })
    }
}

#[cfg(test)]
simulated_driver::same_in_cuda! { "rows.cuh": END_OF_SAVES; }
