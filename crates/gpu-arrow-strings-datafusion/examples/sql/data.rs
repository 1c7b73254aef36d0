//! Seeded tables of a customer number and a line of text.

use std::fmt::{self, Write};
use std::sync::Arc;

use anyhow::Result;
use datafusion::arrow::array::{Int32Array, RecordBatch, StringViewBuilder};
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use fastrand::Rng;

const BATCH_ROWS: usize = 8192;
const CUSTOMERS: i32 = 100_000;
const SITES: f64 = 100_000.0;
const WORDS: [&str; 24] = [
    "account",
    "blue",
    "carefully",
    "catalog",
    "daily",
    "deposits",
    "express",
    "final",
    "forum",
    "garden",
    "images",
    "market",
    "news",
    "orders",
    "packages",
    "pending",
    "quickly",
    "regular",
    "requests",
    "search",
    "silent",
    "special",
    "travel",
    "video",
];

pub type WriteRow = fn(&mut Rng, &mut String) -> fmt::Result;

pub fn schema() -> SchemaRef {
    Arc::new(Schema::new(vec![
        Field::new("customer", DataType::Int32, false),
        Field::new("text", DataType::Utf8View, false),
    ]))
}

/// Batches with at least `bytes` of text in all.
pub fn batches(write_row: WriteRow, bytes: usize, seed: u64) -> Result<Vec<RecordBatch>> {
    let mut rng = Rng::with_seed(seed);
    let (mut batches, mut row, mut written) = (Vec::new(), String::new(), 0);
    while written < bytes {
        let mut customers = Vec::with_capacity(BATCH_ROWS);
        let mut texts = StringViewBuilder::with_capacity(BATCH_ROWS);
        while customers.len() < BATCH_ROWS && written < bytes {
            row.clear();
            write_row(&mut rng, &mut row)?;
            written += row.len();
            texts.append_value(&row);
            customers.push(rng.i32(0..CUSTOMERS));
        }
        let (customers, texts) = (Int32Array::from(customers), texts.finish());
        batches.push(RecordBatch::try_new(schema(), vec![Arc::new(customers), Arc::new(texts)])?);
    }
    Ok(batches)
}

/// A referrer. A few sites have most of the visits, and some rows are empty or not ASCII.
pub fn url(rng: &mut Rng, row: &mut String) -> fmt::Result {
    if rng.u8(..20) == 0 {
        return Ok(());
    }
    let site = SITES.powf(rng.f64()) as usize;
    let (scheme, www) = (pick(rng, &["http", "https"]), pick(rng, &["", "www."]));
    write!(row, "{scheme}://{www}{}{site}.example", WORDS[site % WORDS.len()])?;
    for _ in 0..rng.u8(2..9) {
        row.extend(["/", pick(rng, &WORDS)]);
    }
    let term = if rng.u8(..10) == 0 { "погода" } else { pick(rng, &WORDS) };
    write!(row, "?id={}&q={term}", rng.u32(..))
}

/// A line of an application's log. Three in a hundred leak something.
pub fn log_line(rng: &mut Rng, row: &mut String) -> fmt::Result {
    let (day, hour, minute) = (rng.u8(10..29), rng.u8(10..24), rng.u8(10..60));
    let level = pick(rng, &["INFO", "INFO", "DEBUG", "WARN"]);
    write!(row, "2025-03-{day} {hour}:{minute} {level} 10.0.{}.{} ", rng.u8(..), rng.u8(..))?;
    write!(row, "request_id={:x} ", rng.u32(..))?;
    comment(rng, row)?;
    match rng.u8(..100) {
        0 => write!(row, " from {}@{}.example", pick(rng, &WORDS), pick(rng, &WORDS))?,
        1 => (0..4).try_for_each(|_| write!(row, " {}", rng.u16(1000..10_000)))?,
        2 => write!(row, " API_KEY={:016x}", rng.u64(..))?,
        _ => {}
    }
    write!(row, " took {}ms", rng.u16(..2000))
}

/// A remark on an order.
pub fn comment(rng: &mut Rng, row: &mut String) -> fmt::Result {
    row.push_str(pick(rng, &WORDS));
    for _ in 0..rng.u8(2..10) {
        row.extend([" ", pick(rng, &WORDS)]);
    }
    Ok(())
}

fn pick(rng: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[rng.usize(..choices.len())]
}
