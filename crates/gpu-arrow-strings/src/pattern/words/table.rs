//! The tables that `words.cu` reads.
//!
//! A gram is the first bytes of a word. A tier is one length of grams, and each word takes the
//! longest that it can. A slot of the hash table names the words that have its gram,
//! which are sorted.

use std::sync::Arc;

use arrow_buffer::ToByteSlice;

use super::{NONE, Words};
use crate::pattern::automaton::Blob;
use crate::process::{LazyLock, Mutex};

const MAX_GRAM_BYTES: usize = 8;
/// Shorter grams pass at most places of any text, so they get a tier of their own.
const SELECTIVE_BYTES: usize = 4;
/// So few words do not repay another tier.
const FEW_WORDS: usize = 512;
/// With four bits set for each gram, about one place in 300 of real text then passes by chance.
const FILTER_BITS_PER_GRAM: usize = 48;
const MIN_FILTER_BYTES: usize = 8 << 10;

pub(crate) struct WordTable {
    /// The slots, then the entries, then the words' text.
    pub blob: Blob,
    pub entries_at: usize,
    pub words_at: usize,
    pub slot_shift: u32,
    /// Ascending.
    pub tiers: Vec<u8>,
    pub longest: u32,
    /// Each with its length.
    grams: Vec<(u64, u8)>,
    /// One for each size that a card has asked for.
    filters: Mutex<Vec<Arc<Blob>>>,
}

impl WordTable {
    pub(super) fn new(words: &Words) -> Self {
        let texts =
            Vec::from_iter((0..words.entries.len()).map(|entry| words.text(entry).as_bytes()));
        let tiers = tiers(&texts);
        let tier_of = |entry: &usize| {
            tiers.partition_point(|length| usize::from(*length) <= texts[*entry].len()) - 1
        };
        let gram_of = |entry: &usize| &texts[*entry][..tiers[tier_of(entry)].into()];
        let mut order = Vec::from_iter(0..texts.len());
        order.sort_by_key(tier_of);
        let (mut grams, mut filled, mut first) = (Vec::new(), Vec::new(), 0);
        for run in order.chunk_by(|left, right| gram_of(left) == gram_of(right)) {
            let (tier, bytes) = (tier_of(&run[0]), gram_of(&run[0]));
            let gram = bytes.iter().rfold(0, |gram, byte| gram << 8 | u64::from(*byte));
            grams.push((gram, tiers[tier]));
            filled.push([gram as u32, (gram >> 32) as u32, first, (tier << 30 | run.len()) as u32]);
            first += run.len() as u32;
        }

        // Probes run on past the last slot, up to an empty one.
        let mut slots = vec![[0; 4]; (3 * grams.len()).next_power_of_two().max(2)];
        let slot_shift = 32 - slots.len().ilog2();
        for ((gram, _), slot) in grams.iter().zip(filled) {
            let home = (gram.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32 >> slot_shift) as usize;
            match slots[home..].iter_mut().find(|other| other[3] == 0) {
                Some(free) => *free = slot,
                None => slots.push(slot),
            }
        }
        // An even number lets each entry lie in one sector of the cache.
        slots.resize((slots.len() + 1).next_multiple_of(2), [0; 4]);

        let (slots, entries) = (slots.as_flattened().to_byte_slice(), &entries(words, &order)[..]);
        Self {
            blob: Blob::new([slots, entries, words.list.joined.as_bytes()].concat()),
            entries_at: slots.len(),
            words_at: slots.len() + entries.len(),
            slot_shift,
            tiers,
            longest: texts.iter().map(|text| text.len() as u32).max().unwrap_or(0),
            grams,
            filters: Mutex::default(),
        }
    }

    /// A Bloom filter of the grams, of up to `max_bytes`.
    pub(crate) fn filter(&self, max_bytes: usize) -> Arc<Blob> {
        let bytes =
            (self.grams.len() * FILTER_BITS_PER_GRAM / 8).max(MIN_FILTER_BYTES).min(max_bytes);
        let (count, mut filters) = (bytes / 16 * 4, self.filters.lock());
        if let Some(known) = filters.iter().find(|filter| filter.bytes.len() == 4 * count) {
            return known.clone();
        }
        let mut bits = vec![0_u32; count];
        for &(gram, length) in &self.grams {
            let low = 0x9E37_79B1_u32 << (8 * (4 - length.min(4)));
            let high = 0x85EB_CA6B_u32.unbounded_shl(8 * u32::from(8 - length));
            let hash = (gram as u32)
                .wrapping_mul(low)
                .wrapping_add(((gram >> 32) as u32).wrapping_mul(high));
            let place = (u64::from(hash) * count as u64) >> 32;
            bits[place as usize] |=
                u32::from_le_bytes([0, 4, 8, 12].map(|digit| 1 << ((hash >> digit) % 8)));
        }
        filters.push_mut(Blob::new(bits.to_byte_slice().to_vec()).into()).clone()
    }
}

/// Each one's first sixteen bytes, and then its `Entry`.
fn entries(words: &Words, order: &[usize]) -> Vec<u8> {
    let (mut places, mut shortest) = (vec![0; order.len()], Vec::new());
    (0..).zip(order).for_each(|(place, entry)| places[*entry] = place);
    for entry in 0..order.len() {
        let own = words.text(entry).len().min(0xFF) as u32;
        shortest.push(words.parent(entry).map_or(own, |parent| shortest[parent]));
    }
    let mut bytes = Vec::with_capacity(32 * order.len());
    for &entry in order {
        let (text, index) = (words.text(entry), words.entries[entry].index);
        let parent = words.parent(entry).map_or(NONE, |parent| places[parent]);
        let fields = [
            words.list.offsets[index as usize],
            text.len() as u32,
            parent,
            shortest[entry] << 24 | index,
        ];
        bytes.extend(text.bytes().chain([0; 16]).take(16));
        bytes.extend(fields.to_byte_slice());
    }
    bytes
}

fn tiers(words: &[&[u8]]) -> Vec<u8> {
    let shortest_from = |least| {
        words
            .iter()
            .map(|word| word.len().min(MAX_GRAM_BYTES) as u8)
            .filter(|length| usize::from(*length) >= least)
            .min()
    };
    let longest = if words.len() > FEW_WORDS { MAX_GRAM_BYTES } else { SELECTIVE_BYTES };
    let mut tiers =
        Vec::from_iter([1, SELECTIVE_BYTES, longest].into_iter().filter_map(shortest_from));
    tiers.dedup();
    tiers
}

/// A bit for each code point: whether it is a `\w`.
pub(crate) fn word_characters() -> &'static [u8] {
    static BITS: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let mut bits = vec![0; char::MAX as usize / 8 + 1];
        let members = crate::pattern::automaton::WORD.iter().flat_map(|(start, end)| *start..*end);
        members.for_each(|c| bits[c as usize / 8] |= 1 << (c % 8));
        bits
    });
    &BITS
}
