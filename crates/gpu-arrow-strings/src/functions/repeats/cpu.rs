//! Repeated n-grams, by a hash table for each list.

use std::hash::{BuildHasher, Hasher};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, Int64Array, StructArray};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType;
use foldhash::fast::RandomState;
use hashbrown::hash_table::{Entry, HashTable};

use crate::column::layout::Layout;
use crate::column::operands::{OnCpu, item_type};
use crate::column::texts::Texts;
use crate::error::Result;
use crate::functions::ngrams::{NgramShape, Ngrams};
use crate::functions::search::cpu::chars;

/// The n-grams of one list that have been met. Each has its first place, and how often it was met.
struct Met<'a> {
    grams: &'a Ngrams<'a>,
    hasher: &'a RandomState,
    table: HashTable<(u32, u32)>,
}

impl<'a> Met<'a> {
    fn new(grams: &'a Ngrams<'a>, hasher: &'a RandomState) -> Self {
        Self { grams, hasher, table: HashTable::with_capacity(grams.count()) }
    }

    /// Meets the n-gram at this place.
    #[inline]
    fn add(&mut self, place: usize, gram: &str) -> (u32, u32) {
        let hash = |gram: &str| {
            let mut hasher = self.hasher.build_hasher();
            hasher.write(gram.as_bytes());
            hasher.finish()
        };
        let text = |(first, _): &(u32, u32)| self.grams.get(*first as usize);
        match self.table.entry(hash(gram), |own| text(own) == gram, |own| hash(text(own))) {
            Entry::Vacant(slot) => *slot.insert((place as u32, 1)).get(),
            Entry::Occupied(mut slot) => {
                slot.get_mut().1 += 1;
                *slot.get()
            }
        }
    }
}

pub(super) fn duplicates(call: &OnCpu, shape: &NgramShape) -> Result<ArrayRef> {
    let (hasher, mut counts, mut characters) = (RandomState::default(), Vec::new(), Vec::new());
    shape.for_each_list(call.first().as_list(), |grams, pace| {
        let (mut met, mut place, mut count, mut total) = (Met::new(grams, &hasher), 0, 0, 0);
        while place < grams.count() {
            let gram = grams.get(place);
            if !pace.allows(gram.len()) {
                break;
            }
            match met.add(place, gram) {
                (_, 1) => place += 1,
                _ => (place, count, total) = (place + grams.n(), count + 1, total + chars(gram)),
            }
        }
        counts.push(count);
        characters.push(total as i64);
    })?;
    let nulls = call.first().nulls().cloned();
    let column = |values: Vec<i64>| Arc::new(Int64Array::new(values.into(), nulls.clone())) as _;
    structs(call, vec![column(counts), column(characters)], nulls.clone())
}

pub(super) fn mode(call: &OnCpu, shape: &NgramShape) -> Result<ArrayRef> {
    let layout = Layout::of(item_type(call.operands[0].data_type))?;
    let (hasher, mut values, mut counts) =
        (RandomState::default(), Texts::in_layout(layout, call, 0), Vec::new());
    shape.for_each_list(call.first().as_list(), |grams, pace| {
        let (mut met, mut best_place, mut best_count) = (Met::new(grams, &hasher), 0, 0);
        for place in 0..grams.count() {
            let gram = grams.get(place);
            if !pace.allows(gram.len()) {
                break;
            }
            let (first, count) = met.add(place, gram);
            if count > best_count || (count == best_count && first < best_place) {
                (best_place, best_count) = (first, count);
            }
        }
        values.add_string((best_count > 0).then(|| grams.get(best_place as usize)));
        counts.push(i64::from(best_count));
    })?;
    let values = values.finish()?;
    let nulls = values.nulls().cloned();
    structs(call, vec![values, Arc::new(Int64Array::new(counts.into(), nulls.clone()))], nulls)
}

fn structs(call: &OnCpu, columns: Vec<ArrayRef>, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let DataType::Struct(fields) = call.result_type else { unreachable!("the result is a struct") };
    Ok(Arc::new(StructArray::try_new(fields.clone(), columns, nulls)?))
}
