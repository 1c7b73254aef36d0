//! Bounds on how close a name is to each of several rows, which rule out nearly every name.
//!
//! Each row is a lane of bit masks, as in `fuzzy.cuh`, and the compiler makes vector code of the loops
//! over lanes. That is several times quicker than one pair at a time, which is all that the
//! `rapidfuzz` crate offers.

use std::array::from_fn;

use foldhash::HashMap;

pub(super) const LANES: usize = 16;
/// A lane holds no more of its row.
pub(super) const MAX_CHARACTERS: usize = 32;

type Lanes = [u32; LANES];

pub(super) struct RowGroup<'a> {
    /// Up to [`LANES`].
    pub rows: Vec<&'a str>,
    pub longest: &'a str,
    /// Where each character stands in each row.
    page_zero: Vec<Lanes>,
    others: HashMap<char, Lanes>,
    /// A bit for each character that a lane holds.
    held: Lanes,
    /// The characters of each row, and how many of them its lane does not hold.
    sizes: Lanes,
    beyond: Lanes,
}

impl<'a> RowGroup<'a> {
    pub(super) fn new(rows: Vec<&'a str>) -> Self {
        let (mut page_zero, mut others) = (vec![[0; LANES]; 256], HashMap::<_, Lanes>::default());
        let (mut held, mut sizes) = ([0; LANES], [0; LANES]);
        for (lane, row) in rows.iter().enumerate() {
            for (place, c) in row.chars().take(MAX_CHARACTERS).enumerate() {
                page_zero.get_mut(c as usize).unwrap_or_else(|| others.entry(c).or_default())
                    [lane] |= 1 << place;
                held[lane] |= 1 << place;
            }
            sizes[lane] = row.chars().count().min(i32::MAX as usize) as u32;
        }
        let longest = rows.iter().copied().max_by_key(|row| row.len()).unwrap_or_default();
        let beyond = sizes.map(|size| size.saturating_sub(MAX_CHARACTERS as u32));
        Self { rows, longest, page_zero, others, held, sizes, beyond }
    }

    #[inline(always)]
    fn places(&self, c: char) -> &Lanes {
        self.page_zero.get(c as usize).or_else(|| self.others.get(&c)).unwrap_or(&[0; LANES])
    }

    /// No distance is under these. They are exact for the rows that their lanes hold whole.
    #[inline]
    pub(super) fn least_distances(&self, name: &str) -> Lanes {
        let (mut up, mut down, mut count) = ([u32::MAX; LANES], [0; LANES], 0u32);
        for c in name.chars() {
            for ((equal, up), down) in self.places(c).iter().zip(&mut up).zip(&mut down) {
                let same = ((equal & *up).wrapping_add(*up) ^ *up) | equal | *down;
                let (rises, falls) = ((*down | !(same | *up)) << 1 | 1, (same & *up) << 1);
                (*up, *down) = (falls | !(same | rises), rises & same);
            }
            count += 1;
        }
        from_fn(|lane| {
            let [up, down] =
                [up[lane], down[lane]].map(|bits| (bits & self.held[lane]).count_ones());
            let to_held = count + up - down;
            to_held.saturating_sub(self.beyond[lane]).max(self.sizes[lane].abs_diff(count))
        })
    }

    /// No Jaro-Winkler similarity is over these, but for rounding. They take all pairs to be in order.
    #[inline]
    pub(super) fn greatest_similarities(&self, name: &str) -> [f32; LANES] {
        let Some(first) = name.chars().next() else { return [1.0; LANES] };
        let count = name.chars().count() as i32;
        let reach = self.sizes.map(|size| ((size as i32).max(count) / 2 - 1).max(0));
        let mut window = reach.map(|reach| u32::MAX >> (31 - reach.min(31)));
        let mut paired = [0; LANES];
        for (place, c) in (0..).zip(name.chars()) {
            let equal = self.places(c);
            for lane in 0..LANES {
                let open = equal[lane] & window[lane] & !paired[lane];
                paired[lane] |= open & open.wrapping_neg();
                window[lane] = window[lane] << 1 | u32::from(place < reach[lane]);
            }
        }
        let at_start = self.places(first);
        from_fn(|lane| {
            let pairs = ((paired[lane].count_ones() + self.beyond[lane]) as i32).min(count) as f32;
            let jaro =
                (pairs / (self.sizes[lane] as i32).max(1) as f32 + pairs / count as f32 + 1.0)
                    / 3.0;
            if at_start[lane] & 1 == 1 { 0.6 * jaro + 0.4 } else { jaro }
        })
    }
}
