//! Columns past 32-bit offsets, and past the device's cap.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};
use arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, BooleanBufferBuilder, LargeStringArray,
};
use arrow::buffer::{BooleanBuffer, Buffer, OffsetBuffer};
use arrow::compute::{concat, nullif};
use benches::call::{Call, Function::*};
use benches::demanded_engine;
use benches::expected::Expected;
use benches::workloads::text;
use gpu_arrow_strings::Engine;
use rayon::prelude::*;

use crate::calls;
use crate::memory::{MB, Memory};
use crate::report::Report;

const STREAMED_BYTES: usize = 10_000 * MB;
const DEVICE_CAP: usize = 512 * MB;
const UPLOADED_BYTES: usize = (4 << 30) + 200 * MB;
const TILE_ROWS: usize = 500_000;

pub fn run(engine: &Engine, shrink: usize, report: &Report) -> Result<()> {
    let tile = tile(TILE_ROWS.div_ceil(shrink))?;
    let tiles = |bytes: usize| (bytes / shrink).div_ceil(tile.as_string::<i32>().values().len());
    let column = repeat(&tile, tiles(STREAMED_BYTES));
    let check = |call: &Call, rows: &ArrayRef, run: &dyn Fn() -> Result<ArrayRef>| {
        report.check(call, || {
            let start = Instant::now();
            let answer = run()?;
            println!("  {call:<32} {:.2?}", start.elapsed());
            Expected::new(call, &tile)?.repeated(rows.len() / tile.len()).check(&answer)
        });
    };

    println!("{} MB from host memory, under a cap of {} MB", megabytes(&column), DEVICE_CAP / MB);
    let capped = demanded_engine(Engine::builder().device_memory_limit(DEVICE_CAP))?;
    let streamed = calls::of(&[(Contains, "status=500"), (RegexpCount, r"\d+"), (ToUpper, "")])?;
    let ((), peak) = Memory::peak_during(&[&capped], || {
        streamed.iter().for_each(|call| check(call, &column, &|| call.on_host(&capped, &column)));
    })?;
    println!("at most {peak}");
    report.check("the cap", || {
        ensure!(peak.device <= DEVICE_CAP, "the engine held {} bytes", peak.device);
        calls::ensure_no_fallback(&capped)
    });
    drop(capped);

    // The tail, whose very first offset is already past 32 bits.
    let rows = tiles(UPLOADED_BYTES) * tile.len();
    let tail = column.slice(column.len() - rows, rows);
    println!("{} MB, uploaded; times include the download", megabytes(&tail));
    let uploaded = engine.upload(&tail)?;
    for call in calls::of(&[
        (Rfind, "e"),
        (EndsWith, "timeout"),
        (RegexpIsMatch, r"\w+@\w+"),
        (RegexpExtract, r"user=(\w+)@(\w+)"),
        (ToLower, ""),
        (RegexpReplace, r"status=5\d+"),
    ])? {
        check(&call, &tail, &|| call.run(&uploaded)?.download());
    }
    report.check("the back end", || calls::ensure_no_fallback(engine));
    Ok(())
}

/// Log lines, then rows that change width with case, with nulls among both. The tile's size is no
/// power of two, so an address that wraps at 32 bits reads other text.
fn tile(rows: usize) -> Result<ArrayRef> {
    let text = concat(&[&text::logs(rows), &text::multilingual(rows / 50 + 1, 61)])?;
    let nulls = BooleanBuffer::collect_bool(text.len(), |row| row % 101 == 7);
    Ok(nullif(&text, &BooleanArray::new(nulls, None))?)
}

/// The reference has only the tile to answer, however large the column.
fn repeat(tile: &ArrayRef, times: usize) -> ArrayRef {
    let tile = tile.as_string::<i32>();
    let (rows, bytes) = (tile.len(), tile.values().len());
    let mut text = vec![0; times * bytes];
    text.par_chunks_mut(bytes).for_each(|copy| copy.copy_from_slice(tile.values()));
    let offset = |row: usize| (row / rows * bytes) as i64 + i64::from(tile.offsets()[row % rows]);
    let offsets: Vec<_> = (0..times * rows + 1).into_par_iter().map(offset).collect();
    let nulls = tile.nulls().map(|nulls| {
        let mut repeated = BooleanBufferBuilder::new(times * rows);
        (0..times).for_each(|_| repeated.append_buffer(nulls.inner()));
        repeated.finish().into()
    });
    // SAFETY: the text is copies of a valid array whose rows span all its bytes, and each offset
    // is one of that array's, moved to its copy. Checking would take longer than the calls.
    Arc::new(unsafe {
        LargeStringArray::new_unchecked(
            OffsetBuffer::new(offsets.into()),
            Buffer::from_vec::<u8>(text),
            nulls,
        )
    })
}

fn megabytes(column: &ArrayRef) -> usize {
    let offsets = column.as_string::<i64>().offsets();
    (offsets[column.len()] - offsets[0]) as usize / MB
}
