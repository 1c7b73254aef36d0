//! A BPE model as the hash tables of `tokens.cu`.

use arrow_buffer::ToByteSlice;
use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::steps::MAX_ID;
use crate::pattern::automaton::Blob;

/// No id.
pub(super) const NONE: u32 = u32::MAX;
const MAX_PIECE_BYTES: usize = 1024;
const ID_BITS: u32 = MAX_ID.count_ones();
const RANK_BITS: u32 = 22;
const NO_RANK: u32 = (1 << RANK_BITS) - 1;
const INLINE_BYTES: usize = 12;
const JOINABLE_WORDS: usize = 2048;

/// `Vocabulary` in `tokens.cu` says what each holds, and `token_pieces_cut` what `joinable` does.
pub(crate) struct Vocabulary {
    pub tokens: Blob,
    pub spellings: Blob,
    pub pairs: Blob,
    pub merged: Blob,
    pub byte_ids: Blob,
    pub byte_ranks: Blob,
    /// `None` if a part of a piece must not be looked up as a whole piece is.
    pub joinable: Option<Blob>,
    pub token_bits: u32,
    pub pair_bits: u32,
}

struct Merges {
    ranks: HashMap<[u32; 2], u32>,
    merged: Vec<u32>,
    byte_ids: [u32; 256],
}

impl Vocabulary {
    /// `None` for a model that repeats an id or a merge, which leaves its meaning to the CPU's engine.
    pub(super) fn new(model: &Value) -> Option<Self> {
        let (ids, bytes_of) = (model["vocab"].as_object()?, stand_ins());
        let ids = ids.iter().map(|(token, id)| Some((token.as_str(), id.as_u64()? as u32)));
        let ids = ids.collect::<Option<HashMap<_, _>>>()?;
        let spelt = |token: &str| {
            token.chars().map(|c| bytes_of.get(&c).copied()).collect::<Option<Vec<_>>>()
        };
        let mut tokens =
            Vec::from_iter(ids.iter().filter_map(|(token, id)| Some((spelt(token)?, *id))));
        tokens.retain(|(bytes, _)| !bytes.is_empty());
        // Frequent tokens have low ids, and so get the first slots that a look-up tries.
        tokens.sort_unstable_by_key(|(_, id)| *id);
        if HashSet::from_iter(ids.values()).len() < ids.len() {
            return None;
        }
        let merges = Merges::new(model["merges"].as_array()?, &ids, &tokens)?;

        let mut joinable = vec![0u32; JOINABLE_WORDS];
        for [first, second] in tokens.iter().flat_map(|(bytes, _)| bytes.array_windows()) {
            joinable[usize::from(first / 32) * 256 + usize::from(*second)] |= 1 << (first % 32);
        }
        tokens.retain(|(bytes, _)| bytes.len() <= MAX_PIECE_BYTES);
        let is_reached = |(bytes, id): &(Vec<u8>, u32)| merges.applied_to(bytes) == [*id];
        let may_cut = if model["ignore_merges"] == true {
            tokens.iter().all(is_reached)
        } else {
            tokens.retain(is_reached);
            true
        };

        let ((token_slots, spellings), pair_slots) = (token_table(&tokens), merges.table());
        let byte_ranks = (0..=u16::MAX).map(|two| {
            merges.rank(two.to_le_bytes().map(|byte| merges.byte_ids[usize::from(byte)]))
        });
        let blob = |words: &[u32]| Blob::new(words.to_byte_slice().into());
        Some(Self {
            tokens: blob(token_slots.as_flattened()),
            spellings: Blob::new(spellings),
            pairs: Blob::new(pair_slots.to_byte_slice().into()),
            merged: blob(&merges.merged),
            byte_ids: blob(&merges.byte_ids),
            byte_ranks: blob(&Vec::from_iter(byte_ranks)),
            joinable: may_cut.then(|| blob(&joinable)),
            token_bits: token_slots.len().ilog2(),
            pair_bits: pair_slots.len().ilog2(),
        })
    }
}

/// The byte that each character of a token stands for. The bytes that do not print follow U+00FF.
fn stand_ins() -> HashMap<char, u8> {
    let (printed, others): (Vec<u8>, Vec<u8>) =
        (0..=255).partition(|byte| matches!(byte, 33..=126 | 161..=172 | 174..));
    printed.into_iter().map(|byte| (byte.into(), byte)).chain(('\u{100}'..).zip(others)).collect()
}

/// Under a third of the slots are taken, so that a miss seldom tries two.
fn slots_for(entries: usize) -> usize {
    (3 * entries + 2).next_power_of_two()
}

fn insert<T: Copy + PartialEq>(slots: &mut [T], empty: T, mut slot: usize, entry: T) {
    while slots[slot] != empty {
        slot = (slot + 1) % slots.len();
    }
    slots[slot] = entry;
}

fn token_table(tokens: &[(Vec<u8>, u32)]) -> (Vec<[u32; 4]>, Vec<u8>) {
    let (mut slots, mut spellings) = (vec![[0; 4]; slots_for(tokens.len())], Vec::new());
    for (bytes, id) in tokens {
        let word = |at: usize| {
            bytes.iter().skip(at).take(4).rfold(0, |all, byte| all << 8 | u32::from(*byte))
        };
        let ([x, y, mut z], length) =
            ([0, 4, bytes.len().max(INLINE_BYTES) - 4].map(word), bytes.len() as u32);
        let terms = [(x, 0x9E37_79B1), (y, 0x85EB_CA6B), (z, 0xC2B2_AE35)];
        let hash = terms
            .iter()
            .fold(length, |sum, (word, factor)| sum.wrapping_add(word.wrapping_mul(*factor)));
        let slot = (hash ^ hash >> 15).wrapping_mul(0x2C1B_3C6D) >> (32 - slots.len().ilog2());
        if bytes.len() > INLINE_BYTES {
            z = spellings.len() as u32;
            spellings.extend(bytes);
        }
        insert(&mut slots, [0; 4], slot as usize, [x, y, z, length << ID_BITS | id]);
    }
    (slots, spellings)
}

impl Merges {
    fn new(list: &[Value], ids: &HashMap<&str, u32>, tokens: &[(Vec<u8>, u32)]) -> Option<Self> {
        let mut all = Self { ranks: HashMap::default(), merged: Vec::new(), byte_ids: [NONE; 256] };
        for (bytes, id) in tokens.iter().filter(|(bytes, _)| bytes.len() == 1) {
            all.byte_ids[usize::from(bytes[0])] = *id;
        }
        for (rank, merge) in (0..).zip(list) {
            let [left, right] = [merge[0].as_str()?, merge[1].as_str()?];
            all.merged.push(*ids.get([left, right].concat().as_str())?);
            if rank == NO_RANK
                || all.ranks.insert([*ids.get(left)?, *ids.get(right)?], rank).is_some()
            {
                return None;
            }
        }
        Some(all)
    }

    fn rank(&self, pair: [u32; 2]) -> u32 {
        self.ranks.get(&pair).copied().unwrap_or(NO_RANK)
    }

    /// Merges do not always make a token of its own bytes.
    fn applied_to(&self, bytes: &[u8]) -> Vec<u32> {
        let mut ids = Vec::from_iter(bytes.iter().map(|byte| self.byte_ids[usize::from(*byte)]));
        while let Some((rank @ ..NO_RANK, at)) =
            ids.array_windows().map(|pair| self.rank(*pair)).zip(0..).min()
        {
            ids[at] = self.merged[rank as usize];
            ids.remove(at + 1);
        }
        ids
    }

    fn table(&self) -> Vec<u64> {
        let mut slots = vec![u64::MAX; slots_for(self.ranks.len())];
        let mut by_rank = Vec::from_iter(self.ranks.iter().map(|(pair, rank)| (*rank, *pair)));
        by_rank.sort_unstable();
        for (rank, [left, right]) in by_rank {
            let key = u64::from(left) << ID_BITS | u64::from(right);
            let slot = key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - slots.len().ilog2());
            insert(&mut slots, u64::MAX, slot as usize, key << RANK_BITS | u64::from(rank));
        }
        slots
    }
}

#[cfg(test)]
simulated_driver::same_in_cuda! {
    "tokens.cu": NONE, MAX_PIECE_BYTES, ID_BITS, RANK_BITS, NO_RANK, INLINE_BYTES;
    "token_pieces.cu": JOINABLE_WORDS;
}
