//! Three shapes of query, each over a generated table in memory and in Parquet files.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use datafusion::arrow::array::RecordBatch;
use datafusion::datasource::MemTable;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::basic::Compression;
use datafusion::parquet::file::properties::WriterProperties;
use datafusion::prelude::ParquetReadOptions;
use futures::future::try_join_all;

use crate::comparison::{HEADER, Sessions};
use crate::data::{self, WriteRow};

const ROW_GROUP_ROWS: usize = 128 << 10;

#[derive(Clone, Copy)]
pub struct Shape {
    pub name: &'static str,
    write_row: WriteRow,
    sql: &'static str,
}

pub const SHAPES: [Shape; 3] = [
    // The shape of ClickBench's Q28.
    Shape {
        name: "host",
        write_row: data::url,
        sql: r"SELECT regexp_replace(text, '^https?://(?:www\.)?([^/]+)/.*$', '\1') AS host,
                      avg(length(text)) AS mean_length, count(*) AS visits, min(text)
               FROM t WHERE text <> ''
               GROUP BY host HAVING count(*) > 10 ORDER BY mean_length DESC, host LIMIT 25",
    },
    // Log lines that leak an e-mail address, a card number or an access key.
    Shape {
        name: "regexes",
        write_row: data::log_line,
        sql: r"SELECT count(*), count(DISTINCT customer) FROM t
               WHERE text ~ '[a-z0-9._]+@[a-z0-9-]+\.[a-z]{2,}'
                  OR text ~ '[0-9]{4}[ -][0-9]{4}[ -][0-9]{4}[ -][0-9]{4}'
                  OR text ~* '[a-z]+_(key|token)=[0-9a-f]{8}'",
    },
    // The shape of TPC-H's Q13, which the rule should leave alone.
    Shape {
        name: "like",
        write_row: data::comment,
        sql: "SELECT orders, count(*) AS customers
              FROM (SELECT customer, count(*) AS orders FROM t
                    WHERE text NOT LIKE '%special%requests%' GROUP BY customer)
              GROUP BY orders ORDER BY customers DESC, orders DESC",
    },
];

/// Prints a line for each shape and input. Each table holds `bytes` of text.
pub async fn run(sessions: &Sessions, bytes: usize, only: Option<&str>) -> Result<()> {
    println!("{} MB of text a table\n{HEADER}", bytes / 1_000_000);
    for shape in SHAPES.iter().filter(|shape| only.is_none_or(|name| name == shape.name)) {
        let folder = tempfile::tempdir()?;
        let partitions = generate(shape, bytes, sessions.partitions(), folder.path()).await?;

        let table = MemTable::try_new(data::schema(), partitions)?;
        sessions.stock.register_table("t", Arc::new(table))?;
        measure(sessions, shape, "memory").await?;

        let path = folder.path().to_str().context("the temporary folder's name is not UTF-8")?;
        sessions.stock.register_parquet("t", path, ParquetReadOptions::default()).await?;
        measure(sessions, shape, "Parquet").await?;
    }
    Ok(())
}

async fn measure(sessions: &Sessions, shape: &Shape, input: &str) -> Result<()> {
    let comparison = sessions.compare(shape.sql).await?;
    ensure!(comparison.answer.iter().any(|batch| batch.num_rows() > 0), "the answer is empty");
    println!("{}", comparison.line(shape.name, input));
    sessions.stock.deregister_table("t")?;
    Ok(())
}

/// Makes the batches of each partition, and writes them to a file each.
async fn generate(
    shape: &Shape,
    bytes: usize,
    partitions: usize,
    folder: &Path,
) -> Result<Vec<Vec<RecordBatch>>> {
    let tasks = (0..partitions).map(|partition| {
        let (write_row, path) = (shape.write_row, folder.join(format!("{partition}.parquet")));
        tokio::task::spawn_blocking(move || {
            let batches = data::batches(write_row, bytes.div_ceil(partitions), partition as u64)?;
            write_parquet(&batches, &path)?;
            Ok(batches)
        })
    });
    try_join_all(tasks).await?.into_iter().collect()
}

fn write_parquet(batches: &[RecordBatch], path: &Path) -> Result<()> {
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_max_row_group_row_count(Some(ROW_GROUP_ROWS));
    let file = File::create(path).with_context(|| format!("cannot create {}", path.display()))?;
    let mut writer = ArrowWriter::try_new(file, data::schema(), Some(properties.build()))?;
    batches.iter().try_for_each(|batch| writer.write(batch))?;
    writer.close()?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use gpu_arrow_strings_datafusion::{Backend, Engine, GpuStrings, Offload};

    use super::*;

    #[tokio::test]
    async fn every_shape_gives_the_stock_answer_on_the_gpu() -> Result<()> {
        simulated_driver::load();
        for shape in SHAPES {
            let engine = Engine::builder().backend(Backend::Gpu).build()?;
            let gpu = GpuStrings::with_engine(engine).with_offload(Offload::Always);
            run(&Sessions::new(&gpu, 1, false), 100_000, Some(shape.name)).await?;
            let stats = gpu.engine().stats();
            assert!(stats.gpu_rows > 0 && stats.cpu_rows == 0, "{}: {stats}", shape.name);
        }
        Ok(())
    }
}
