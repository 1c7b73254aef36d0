//! The functions of n-grams, which are written out here, and the hashes that one of them takes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, Int64Array, ListBuilder, StringArray, StructArray, UInt64Builder,
};
use arrow::datatypes::{Field, UInt64Type};
use arrow::error::Result;
use gpu_arrow_strings::OptionValue;
use sha1::{Digest, Sha1};
use xxhash_rust::xxh64::xxh64;

use super::Entry;
use super::given::{Given, Strings, erased};
use super::lists::lists;
use super::shapes::ranges;
use crate::Options;

const PRIME: u64 = (1 << 61) - 1;
const SIZES: [i64; 6] = [2, 1, 1, 3, 5, 40];
const SEPARATORS: [&str; 5] = [" ", "", "a", "é", ", and then also "];

pub(super) fn entries() -> Vec<Entry> {
    let of_ngrams =
        |name, answer| Entry::new(name, answer).trying("n", SIZES).trying("separator", SEPARATORS);
    let integers = |values: [u64; 3]| [OptionValue::Integers(values.into())];
    vec![
        of_ngrams("list_duplicates", duplicates),
        of_ngrams("list_mode", mode),
        of_ngrams("minhash", minhash)
            .trying("permutations", [3, 1, 33, 130])
            .trying("seed", [7, 0, u32::MAX])
            .trying("a", integers([1, u64::MAX, 0]))
            .trying("b", integers([0, 1 << 63, PRIME]))
            .mending(|options| match options.get("a").and(options.get("b")) {
                Some(_) => options,
                None => options.set("a", None).set("b", None),
            }),
        Entry::new("hash", |c| {
            erased(c.to_numbers::<UInt64Type>(|row| Some(hash(c, row, c.unsigned("seed")))))
        })
        .trying("seed", [1, 0, 1 << 40, u64::MAX])
        .mending(|options| match options.text("algorithm") {
            "sha1" => options.set("seed", None),
            _ => options,
        }),
        Entry::new("digest", |c| match c.text("algorithm") {
            "md5" => digest::<md5::Md5>(c),
            "sha1" => digest::<Sha1>(c),
            _ => digest::<sha2::Sha256>(c),
        }),
    ]
}

fn hash(options: &Options, text: &str, seed: u64) -> u64 {
    match options.text("algorithm") {
        "sha1" => {
            Sha1::digest(text)[..8].iter().rev().fold(0, |all, byte| all << 8 | u64::from(*byte))
        }
        _ => xxh64(text.as_bytes(), seed),
    }
}

fn digest<D: Digest>(c: &Given) -> Result<ArrayRef> {
    let digits = |byte: u8| [byte / 16, byte % 16].map(|half| char::from_digit(half.into(), 16));
    c.to_texts(|row| D::digest(row).into_iter().flat_map(digits).collect::<Option<String>>())
}

/// What `answer` makes of each list's n-grams, and `n`. The other arguments are the defaults.
fn on_ngrams<T>(
    c: &Given,
    n: usize,
    separator: &str,
    answer: impl Fn(&[String], usize) -> Option<T>,
) -> Result<Vec<Option<T>>> {
    let (n, separator) =
        (c.size("n").unwrap_or(n), c.optional_text("separator").unwrap_or(separator));
    let (lists, items) = (lists(c, 0)?, Strings::of(lists(c, 0)?.values())?);
    let rows = ranges(lists, lists.nulls()).map(|row| {
        let items = Vec::from_iter(row?.filter_map(|item| items.get(item)));
        answer(&Vec::from_iter(items.windows(n).map(|window| window.join(separator))), n)
    });
    Ok(rows.collect())
}

fn structs(columns: [(&str, ArrayRef); 2]) -> Result<ArrayRef> {
    let fields = columns.iter().map(|(name, own)| Field::new(*name, own.data_type().clone(), true));
    let (fields, nulls) = (fields.collect(), columns[0].1.nulls().cloned());
    erased(StructArray::try_new(fields, columns.map(|(_, own)| own).into(), nulls))
}

fn duplicates(c: &Given) -> Result<ArrayRef> {
    let rows = on_ngrams(c, 1, "", |grams, n| {
        let (mut remembered, mut place, mut totals) = (HashSet::new(), 0, [0; 2]);
        while let Some(gram) = grams.get(place) {
            if remembered.insert(gram) {
                place += 1;
            } else {
                totals = [totals[0] + 1, totals[1] + gram.chars().count() as i64];
                place += n;
            }
        }
        Some(totals)
    })?;
    let column = |field: usize| Int64Array::from_iter(rows.iter().map(|row| Some((*row)?[field])));
    structs([("count", Arc::new(column(0))), ("chars", Arc::new(column(1)))])
}

fn mode(c: &Given) -> Result<ArrayRef> {
    let rows = on_ngrams(c, 1, "", |grams, _| {
        let mut counts = HashMap::<&String, i64>::new();
        grams.iter().for_each(|gram| *counts.entry(gram).or_default() += 1);
        let most = *counts.values().max()?;
        Some((grams.iter().find(|gram| counts[gram] == most)?.clone(), most))
    })?;
    let values = StringArray::from_iter(rows.iter().map(|row| Some(&row.as_ref()?.0)));
    let counts = Int64Array::from_iter(rows.iter().map(|row| Some(row.as_ref()?.1)));
    structs([("value", Arc::new(values)), ("count", Arc::new(counts))])
}

fn minhash(c: &Given) -> Result<ArrayRef> {
    let (a, b) = match (c.get("a"), c.get("b")) {
        (Some(OptionValue::Integers(a)), Some(OptionValue::Integers(b))) => (a.clone(), b.clone()),
        _ => {
            // No sample's seed draws one of the values that NumPy would reject.
            let mut twister = rand_mt::Mt::new(c.size("seed").unwrap_or(1) as u32);
            let mut draw = |least: u64| {
                let mut half = || u64::from(twister.next_u32());
                let count = c.size("permutations").unwrap_or(112);
                Vec::from_iter((0..count).map(|_| least + ((half() << 32) + half()) % (1 << 61)))
            };
            (draw(1), draw(0))
        }
    };
    let rows = on_ngrams(c, 5, " ", |grams, _| {
        let hashes = Vec::from_iter(grams.iter().map(|gram| hash(c, gram, 0)));
        let least = |(a, b): (&u64, &u64)| {
            hashes.iter().map(|hash| hash.wrapping_mul(*a).wrapping_add(*b) % PRIME).min()
        };
        a.iter().zip(&b).map(least).collect::<Option<Vec<u64>>>()
    })?;
    let mut lists = ListBuilder::new(UInt64Builder::new());
    rows.into_iter().for_each(|row| lists.append_option(row.map(|row| row.into_iter().map(Some))));
    Ok(Arc::new(lists.finish()))
}
