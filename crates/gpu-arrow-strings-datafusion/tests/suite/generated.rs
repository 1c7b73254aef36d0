//! Generated queries over generated text, with and without the rule.

use datafusion::prelude::SessionConfig;
use fastrand::Rng;
use gpu_arrow_strings_datafusion::Offload;

use crate::support::{Pair, batch, gpu, layouts, run, slices};

const QUERIES_PER_LAYOUT: u64 = 60;
const GUARDED_QUERIES: u64 = 200;
pub const ROWS: usize = 150;
const TEXT: &[&str] = &[
    "a",
    "a",
    "b",
    "ab",
    "B",
    "k",
    "s",
    "1",
    "42",
    " ",
    ".",
    "/",
    "%",
    "_",
    "\\",
    "\n",
    "é",
    "É",
    "ß",
    "ſ",
    "\u{212a}",
    "Σ",
    "İ",
    "語",
    "ǆ",
    "ﬁ",
    "<",
    "🦀",
    "longer than a view",
];
const NEEDLES: &[&str] = &["a", "b", "ab", "B", "s", "4", " ", "é", "ß", "語", "%", "$1", r"\1"];
const LIKE_PARTS: &[&str] = &["%", "%", "_", "a", "b", "k", "S", "É", r"\%", r"\_", r"\\"];
const ATOMS: &[&str] =
    &["a", "b", "k", "é", ".", r"\d", r"\w", r"\s", "[ab]", "[^a/]", "(a|b1)", "(?:ab)", "(s)"];
const REPEATS: &[&str] = &["", "", "", "+", "*", "?", "+?", "{2}"];
pub const COMPARISONS: &[&str] = &["=", "<>", "<", "<=", ">", ">="];
const TEMPLATES: &[&str] = &[
    "", "-", r"\1", r"<\1\2>", r"\0\0", "$1", "é$$", r"\\1x", "$1_old", "$5", r"\g<1>", r"\\\1",
    "${no}1", "$2$$1",
];

pub struct Generator(pub Rng);

impl Generator {
    pub fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.0.usize(..choices.len())]
    }

    pub fn several(&mut self, choices: &[&'static str], most: usize) -> String {
        (0..self.0.usize(0..=most)).map(|_| self.pick(choices)).collect()
    }

    pub fn row(&mut self) -> Option<String> {
        (self.0.u8(..8) > 0).then(|| self.several(TEXT, 9))
    }

    /// Never plain text, which DataFusion would turn into a comparison.
    fn regex(&mut self) -> String {
        let mut regex = self.pick(&["", "", "", "^", r"\b"]).to_owned();
        regex += self.pick(&[r"(\w)", "[a-k]+", r"\S", "([^b]*)"]);
        for _ in 0..self.0.u8(0..3) {
            regex.extend([self.pick(ATOMS), self.pick(REPEATS)]);
        }
        regex + self.pick(&["", "", "", "$", "|ß"])
    }

    pub fn subject(&mut self) -> String {
        match self.0.u8(..3) {
            0 => self.text(),
            _ => self.pick(&["s", "s", "r"]).to_owned(),
        }
    }

    fn text(&mut self) -> String {
        let subject = self.subject();
        match self.0.u8(..12) {
            0 => format!("upper({subject})"),
            1 => format!("lower({subject})"),
            2 => format!(
                "replace({subject}, '{}', '{}')",
                self.pick(NEEDLES),
                self.several(NEEDLES, 2)
            ),
            3 => format!("initcap(upper({subject}))"),
            4 => format!(
                "{}({subject}{})",
                self.pick(&["btrim", "ltrim", "rtrim"]),
                self.pick(&["", ", 'ab'", ", ' é語'"])
            ),
            5 => match self.0.u8(..4) {
                0 => format!("{}({subject}, {})", self.pick(&["left", "right"]), self.0.u8(1..6)),
                1 => format!("substr({subject}, {})", self.0.i8(-2..6)),
                _ => format!("substr({subject}, {}, {})", self.0.i8(-2..6), self.0.u8(..15)),
            },
            6 => format!(
                "split_part({subject}, '{}', {})",
                self.pick(NEEDLES),
                self.pick(&["1", "2", "3", "-1", "-2"])
            ),
            7 => format!(
                "{}({subject}, {}{})",
                self.pick(&["lpad", "rpad"]),
                self.0.u8(..20),
                self.pick(&["", ", '0'", ", 'é'"])
            ),
            8 => format!("(lower({subject}) || {})", self.pick(&["r", "'/é'", "'-' || s"])),
            9 if self.0.bool() => {
                let otherwise = self.pick(&["", "ELSE 'é'", "ELSE upper(r)"]);
                format!("CASE WHEN {} THEN lower({subject}) {otherwise} END", self.test())
            }
            _ => {
                let (regex, template) = (self.regex(), self.pick(TEMPLATES));
                let flags = self.pick(&["", "", ", 'g'", ", 'i'", ", 'gi'", ", 'gs'", ", 'm'"]);
                // DataFusion keeps some patterns of this form, which dialect.rs covers.
                format!(
                    "regexp_replace({subject}, '{}', '{template}'{flags})",
                    regex.replace(".*$", ".+$")
                )
            }
        }
    }

    fn number(&mut self) -> String {
        let subject = self.subject();
        match self.0.u8(..3) {
            0 => format!("strpos({subject}, '{}')", self.several(NEEDLES, 2)),
            1 => format!("{}({subject})", self.pick(&["length", "octet_length"])),
            _ => format!(
                "regexp_count({subject}, '{}'{})",
                self.regex(),
                self.pick(&["", ", 1", ", 1, 'i'"])
            ),
        }
    }

    pub fn test(&mut self) -> String {
        let subject = self.subject();
        match self.0.u8(..8) {
            0 | 1 => {
                let operator = self.pick(&["LIKE", "NOT LIKE", "ILIKE", "NOT ILIKE"]);
                let (head, tail) = (self.several(LIKE_PARTS, 2), self.several(LIKE_PARTS, 2));
                format!(
                    "{subject} {operator} '{head}{}{tail}'",
                    self.pick(&["%a%", "_", "%k", "s%"])
                )
            }
            2 | 3 => {
                format!("{subject} {} '{}'", self.pick(&["~", "~*", "!~", "!~*"]), self.regex())
            }
            4 => format!(
                "regexp_like({subject}, '{}'{})",
                self.regex(),
                self.pick(&["", ", 'i'", ", 's'"])
            ),
            5 => format!("contains({subject}, '{}')", self.pick(NEEDLES)),
            6 => {
                let (text, operator) = (self.text(), self.pick(COMPARISONS));
                format!("{text} {operator} {}", self.pick(&["''", "'b'", "'é'", "r"]))
            }
            _ => format!("{} {} 2", self.number(), self.pick(COMPARISONS)),
        }
    }

    fn predicate(&mut self) -> String {
        let test = self.test();
        match self.0.u8(..8) {
            0 => format!("({test}) AND ({})", self.predicate()),
            1 => format!("({test}) OR ({})", self.predicate()),
            2 => format!("id % 3 <> 0 AND ({test})"),
            3 => format!("NOT (({test}) OR id % 5 = 0)"),
            4 => format!("({test}) IS NOT TRUE"),
            5 => format!("NOT (({test}) AND {} IS NOT NULL)", self.text()),
            _ => test,
        }
    }

    fn value(&mut self) -> String {
        match self.0.u8(..6) {
            0 | 1 => self.text(),
            2 => self.number(),
            3 => self.predicate(),
            4 => format!("CASE WHEN {} THEN {} ELSE r END", self.test(), self.text()),
            _ => format!("concat({}, '|', s)", self.text()),
        }
    }

    /// A query, and the `ORDER BY` that it needs on more than one partition.
    fn query(&mut self) -> (String, &'static str) {
        let sql = match self.0.u8(..8) {
            0 => format!("SELECT id, s FROM t WHERE {}", self.predicate()),
            1 => format!("SELECT id, {} AS a, {} AS b FROM t", self.value(), self.value()),
            2 | 6 => {
                format!("SELECT id, {} AS a FROM t WHERE {}", self.value(), self.predicate())
            }
            7 => format!(
                "SELECT {} AS a, max({}) AS b FROM t WHERE {} GROUP BY 1 ORDER BY 1",
                self.text(),
                self.number(),
                self.predicate()
            ),
            3 => format!(
                "SELECT {} AS a, sum({}) AS b, count(*) FILTER (WHERE {}) AS c FROM t \
                 GROUP BY 1 ORDER BY 1",
                self.text(),
                self.number(),
                self.predicate()
            ),
            4 => format!("SELECT id, {} AS a FROM t ORDER BY a, id LIMIT 9", self.text()),
            _ => format!(
                "SELECT id, a FROM (SELECT id, {} AS a FROM t) x \
                 JOIN (SELECT id FROM t WHERE {}) y USING (id) ORDER BY id",
                self.value(),
                self.predicate()
            ),
        };
        let order = if sql.contains("ORDER BY") { "" } else { " ORDER BY id" };
        (sql, order)
    }
}

/// Queries that fail on some rows, unless DataFusion skips those.
impl Generator {
    fn number_or_not(&mut self, nulls: bool) -> Option<String> {
        match self.0.u8(..20) {
            0 | 1 => Some(self.pick(&["n/a", "", "é"]).to_owned()),
            2 if nulls => None,
            _ => Some(format!("{}{}", self.pick(&["", " "]), self.0.u8(..100))),
        }
    }

    fn cheap_term(&mut self) -> &'static str {
        self.pick(&[
            "id % 10 = 0",
            "id % 6 = 1",
            "id % 4 = 2",
            "id % 9 <> 0",
            "id < 25",
            "id > 120",
            "nullif(id % 12, 5) = 0",
            "btrim(r) > '8'",
        ])
    }

    /// A test that the rule moves, its opposite, and a term that can fail where the test does not
    /// hold.
    fn guarded(&mut self) -> (&'static str, &'static str, &'static str) {
        let guards = [
            (r"s ~ '\d+'", r"s !~ '\d+'"),
            (r"s ~ '[1-3]\d'", r"s !~ '[1-3]\d'"),
            (r"regexp_count(s, '\d') > 0", r"regexp_count(s, '\d') = 0"),
            (r"s LIKE '%7%'", r"s NOT LIKE '%7%'"),
        ];
        let (guard, opposite) = guards[self.0.usize(..guards.len())];
        let risky = self.pick(&[
            "CAST(btrim(s) AS INT) > 30",
            "CAST(btrim(s) AS INT) % 2 = 0",
            "CAST(replace(s, ' ', '') AS INT) < 70",
            r"10 / regexp_count(s, '[0-9]') > 5",
            r"10 / coalesce(regexp_count(s, '[0-9]'), 0) > 5",
        ]);
        (guard, opposite, risky)
    }

    fn guarded_predicate(&mut self) -> String {
        let (cheap, (guard, opposite, risky)) = (self.cheap_term(), self.guarded());
        match self.0.u8(..11) {
            0..=2 => format!("{cheap} AND {guard} AND {risky}"),
            3 => format!("{guard} AND {risky}"),
            4 => format!("{cheap} AND ({opposite} OR {risky})"),
            5 => format!("NOT ({cheap}) OR {opposite} OR {risky}"),
            6 => format!("{cheap} AND CASE WHEN {guard} THEN {risky} ELSE id > 70 END"),
            7 => format!("CASE WHEN {cheap} THEN {guard} AND {risky} ELSE {opposite} END"),
            8 => format!("{guard} AND length(r) > 1 AND {risky}"),
            9 => format!("{opposite} OR length(r) > 1 OR {risky}"),
            _ => format!(r"{cheap} AND {guard} AND {risky} AND r ~ '\d[0-6]'"),
        }
    }

    fn guarded_query(&mut self) -> String {
        let (predicate, cheap) = (self.guarded_predicate(), self.cheap_term());
        let filter = format!(r"{cheap} AND r ~ '[0-8]+'");
        match self.0.u8(..7) {
            0 | 1 => format!("SELECT id FROM t WHERE {predicate}"),
            2 => format!("SELECT id FROM t WHERE {predicate} LIMIT 2"),
            3 => format!("SELECT id, {predicate} AS a FROM t"),
            4 => format!("SELECT id, {predicate} AS a FROM t WHERE {filter}"),
            5 => format!("SELECT count(*) FILTER (WHERE {predicate}) FROM t WHERE {filter}"),
            _ => format!("SELECT {predicate} AS a, count(*) FROM t GROUP BY 1 ORDER BY 1"),
        }
    }
}

#[tokio::test]
async fn what_datafusion_answers_in_spite_of_bad_rows_has_the_same_answer() {
    let gpu = gpu(Offload::Always);
    let (mut answered, mut on_gpu) = (0, 0);
    for seed in 0..GUARDED_QUERIES {
        let mut generator = Generator(Rng::with_seed(seed));
        let nulls = generator.0.u8(..4) == 0;
        let rows: Vec<_> = (0..ROWS).map(|_| generator.number_or_not(nulls)).collect();
        let layout = &layouts()[generator.0.usize(..4)];
        let batches = slices(&batch(&rows, layout), generator.0.usize(10..80));
        let config = SessionConfig::new().with_batch_size(generator.0.usize(4..100));
        let pair = Pair::with_config(gpu.clone(), config.with_target_partitions(1));
        let pair = pair.with_table(batches);
        let sql = generator.guarded_query();
        match run(&pair.stock, &sql).await {
            Ok(_) => {
                answered += 1;
                on_gpu += u64::from(pair.agree(&sql).await.metric("gpu_rows") > 0);
            }
            Err(error) => {
                let error = error.to_string();
                assert!(
                    error.contains("Cast error") || error.contains("by zero"),
                    "{sql}: {error}"
                );
            }
        }
    }
    // The inputs must lie on both sides of what the guards hold back.
    assert!((GUARDED_QUERIES / 5..GUARDED_QUERIES * 9 / 10).contains(&answered), "{answered}");
    assert!(on_gpu >= answered * 9 / 10, "{on_gpu} of {answered}");
}

async fn queries_agree(layout: usize) {
    let first_seed = layout as u64 * QUERIES_PER_LAYOUT;
    for seed in first_seed..first_seed + QUERIES_PER_LAYOUT {
        let mut generator = Generator(Rng::with_seed(seed));
        let rows: Vec<_> = (0..ROWS).map(|_| generator.row()).collect();
        let batches = slices(&batch(&rows, &layouts()[layout]), generator.0.usize(10..60));
        let partitions = generator.0.usize(1..=2);
        let pair = Pair::new(gpu(Offload::Always), partitions).with_table(batches);
        let (sql, order) = generator.query();
        // One partition has an order of its own, which the rule must keep.
        pair.agree_on_gpu(&(sql + if partitions > 1 { order } else { "" })).await;
    }
}

#[tokio::test]
async fn queries_over_views_agree() {
    queries_agree(0).await;
}

#[tokio::test]
async fn queries_over_utf8_agree() {
    queries_agree(1).await;
}

#[tokio::test]
async fn queries_over_large_utf8_agree() {
    queries_agree(2).await;
}

#[tokio::test]
async fn queries_over_dictionaries_agree() {
    for layout in 3..layouts().len() {
        queries_agree(layout).await;
    }
}
