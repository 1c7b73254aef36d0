//! The table that the tests query, and the answers of stock DataFusion in one process.

use std::sync::LazyLock;

use datafusion::arrow::util::pretty::pretty_format_batches;
use datafusion::prelude::SessionContext;
use gpu_arrow_strings_datafusion::register_functions;
use tempfile::TempDir;
use tokio::runtime::Runtime;

const ROWS: usize = 48_000;
pub const HOSTS: &str = r"
    SELECT regexp_replace(url, '^https?://(?:www\.)?([^/]+)/.*$', '\1') AS host, day,
           count(*) AS visits, sum(strpos(url, 'é')) AS positions, max(gpu_swap_case(url)) AS last
    FROM t GROUP BY host, day ORDER BY host, day";
pub const MATCHES: &str = r"
    SELECT id, gpu_rfind(url, '/'), gpu_regexp_split(url, '[/.]+') FROM t
    WHERE id % 50 = 1 AND url ~* '[A-Z]+[0-3]\.\w+' OR url NOT LIKE 'http%' ORDER BY id";
/// The library's functions of rows, of lists and of whole columns, with options of each kind.
pub const KINDS: &str = r"
    SELECT id % 3 AS third,
           max(gpu_pad(gpu_regexp_extract(url, '(?P<n>\d+)$', 'n'), 7, side => 'end', fill => '.')),
           sum(gpu_list_length(gpu_split(url, '/'))), sum(gpu_count_any(url, ['site1', 'é'])),
           max(gpu_field(gpu_regexp_extract_groups(url, '(?P<site>site\d)'), 'site')),
           gpu_true_count(gpu_contains(url, day)), gpu_any(url LIKE '%/47998'),
           gpu_all(url ~ '[a-z]+\d', skip_nulls => false)
    FROM t WHERE id % 11 < 2 OR id > 47990 GROUP BY third ORDER BY third";

/// Parquet files in a folder for each day.
pub struct Table {
    /// The statement that names them `t`.
    pub create: String,
    one_process: SessionContext,
    _folder: TempDir,
}

impl Table {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = format!("{}/", folder.path().to_str().unwrap().replace('\'', "''"));
        let one_process = SessionContext::new();
        register_functions(&one_process);
        let create = format!("CREATE EXTERNAL TABLE t STORED AS PARQUET LOCATION '{path}'");
        let table = Self { create, one_process, _folder: folder };
        table.answer(&format!(
            "COPY (SELECT value AS id, CAST(value % 4 AS VARCHAR) AS day,
                          CASE WHEN value % 13 > 0
                          THEN concat('https://www.site', value % 7, '.example/Café/', value) END AS url
                   FROM range({ROWS}))
             TO '{path}' STORED AS PARQUET PARTITIONED BY (day)"
        ));
        table.answer(&table.create);
        table
    }

    pub fn answer(&self, sql: &str) -> String {
        static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
        let batches = RUNTIME.block_on(async { self.one_process.sql(sql).await?.collect().await });
        format!("{}\n", pretty_format_batches(&batches.unwrap()).unwrap())
    }
}
