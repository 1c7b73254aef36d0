//! Generated regexes and replacement templates.

use fastrand::Rng;

use super::text::{Alphabet, pick, text_up_to};

/// What patterns are made of, and the text that they are tried on.
pub struct Dialect {
    pub atoms: Alphabet<'static>,
    pub assertions: Alphabet<'static>,
    /// For `(?flags:...)` groups.
    pub flags: Alphabet<'static>,
    pub text: Alphabet<'static>,
}

/// Almost every pattern matches, in many ways, so priorities and groups decide the answer.
pub const AMBIGUOUS: Dialect = Dialect {
    atoms: &["a", "a", "b", "b", "c", "ab", "[ab]", "[bc]", ".", ""],
    assertions: &["^", "$", r"\b", r"\B"],
    flags: &["", "U"],
    text: &["a", "a", "a", "b", "b", "b", "c", " "],
};

pub const LINES: Dialect = Dialect {
    atoms: &["a", "b", ".", r"\n", r"\r", r"\r\n", r"\s", r"\S", "[^a]", r"[^\n]", ""],
    assertions: &["^", "$", "^", "$", r"\A", r"\z", "(?m:^)", "(?m:$)", "(?mR:^)", "(?mR:$)"],
    flags: &["m", "s", "R", "mR", "-m", "ms"],
    text: &["a", "a", "b", " ", "\n", "\n", "\r", "\r\n"],
};

#[rustfmt::skip]
pub const UNICODE: Dialect = Dialect {
    atoms: &[
        "a", "b", "k", "s", "é", "ß", "σ", "語", "😀", r"\x20", "-", ".", ".", r"\w", r"\W", r"\d",
        r"\D", r"\s", r"\pL", r"\p{Lu}", r"\P{Ll}", r"\p{Greek}", r"\p{Han}", r"(?-u:\w)", "[a-é]",
        "[^aé]", r"[\w--a]", "[[:alpha:]]", "[[:^digit:]]", r"[\x{800}-\x{1F600}]", "[a&&b]", "",
    ],
    assertions: &[
        r"\b", r"\b", r"\B", r"\b{start}", r"\b{end}", r"\b{start-half}",
        r"\b{end-half}", r"(?-u:\b)", r"(?-u:\B)", r"(?-u:\b{start})", r"(?-u:\b{end})",
        r"(?-u:\b{start-half})", r"(?-u:\b{end-half})", "^", "$",
    ],
    flags: &["i", "i", "-i", "s", "U", "x"],
    text: &[
        "a", "a", "a", "b", "b", "A", "k", "\u{212A}", "S", "ſ", "é", "É", "ß", "ẞ", "σ", "ς", "Σ",
        "語", "😀", "𐐀", "1", "٣", "_", " ", " ", "-", "\u{301}", "\u{2003}", "\n", "\0",
    ],
};

const REPEATS: Alphabet = &["*", "*", "+", "+", "?", "?", "{2}", "{0,2}", "{1,3}", "{2,}", "{3,4}"];

impl Dialect {
    pub fn pattern(&self, rng: &mut Rng) -> String {
        let depth = pick(rng, &[0, 1, 1, 2, 2, 3]);
        self.alternation(rng, depth, &mut 0)
    }

    fn alternation(&self, rng: &mut Rng, depth: usize, groups: &mut usize) -> String {
        let branches = (0..pick(rng, &[1, 1, 1, 2, 2, 3]))
            .map(|_| (0..rng.usize(1..4)).map(|_| self.item(rng, depth, groups)).collect());
        branches.collect::<Vec<String>>().join("|")
    }

    fn item(&self, rng: &mut Rng, depth: usize, groups: &mut usize) -> String {
        let item = match rng.u8(..10) {
            0 => return pick(rng, self.assertions).to_owned(),
            1..=3 if depth > 0 && *groups < 6 => {
                *groups += 1;
                let opening = match rng.u8(..5) {
                    0 | 1 => format!("(?{}:", pick(rng, self.flags)),
                    2 => format!("(?<g{groups}>"),
                    _ => "(".to_owned(),
                };
                format!("{opening}{})", self.alternation(rng, depth - 1, groups))
            }
            _ => match pick(rng, self.atoms) {
                "" => "(?:)".to_owned(),
                atom => atom.to_owned(),
            },
        };
        match rng.u8(..10) {
            0..=2 => format!("{item}{}", pick(rng, REPEATS)),
            3 => format!("{item}{}?", pick(rng, REPEATS)),
            _ => item,
        }
    }
}

pub fn template(rng: &mut Rng) -> String {
    text_up_to(rng, &["$0", "$1", "${1}", "${2}", "$3", "${g1}", "$g2", "$$", "<", "é", "-"], 9)
}
