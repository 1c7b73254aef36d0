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
    /// Whether it has look-around, atomic groups and possessive repeats.
    pub is_borrowed: bool,
}

/// Almost every pattern matches, in many ways, so priorities and groups decide the answer.
pub const AMBIGUOUS: Dialect = Dialect {
    atoms: &["a", "a", "b", "b", "c", "ab", "[ab]", "[bc]", ".", ""],
    assertions: &["^", "$", r"\b", r"\B"],
    flags: &["", "U"],
    text: &["a", "a", "a", "b", "b", "b", "c", " "],
    is_borrowed: false,
};

pub const LINES: Dialect = Dialect {
    atoms: &["a", "b", ".", r"\n", r"\r", r"\r\n", r"\s", r"\S", "[^a]", r"[^\n]", ""],
    assertions: &["^", "$", "^", "$", r"\A", r"\z", "(?m:^)", "(?m:$)", "(?mR:^)", "(?mR:$)"],
    flags: &["m", "s", "R", "mR", "-m", "ms"],
    text: &["a", "a", "b", " ", "\n", "\n", "\r", "\r\n"],
    is_borrowed: false,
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
    is_borrowed: false,
};

pub const BORROWED: Dialect = Dialect {
    atoms: &["a", "a", "b", "b", "ab", "[ab]", "[^a]", ".", "é", r"\s", r"\S", r"\n", r"\w", ""],
    assertions: &[
        "^",
        "$",
        r"\b",
        r"\B",
        r"\z",
        "(?=a)",
        r"(?!\S)",
        "(?<=b|^)",
        "(?<![aé])",
        "(?!b|$)",
    ],
    flags: &["", "i", "s", "U"],
    text: &["a", "a", "a", "a", "b", "b", "b", "A", "é", "😀", " ", "\n"],
    is_borrowed: true,
};

const REPEATS: Alphabet = &["*", "*", "+", "+", "?", "?", "{2}", "{0,2}", "{1,3}", "{2,}", "{3,4}"];

impl Dialect {
    pub fn pattern(&self, rng: &mut Rng) -> String {
        let depth = pick(rng, &[0, 1, 1, 2, 2, 3]);
        let pattern = self.alternation(rng, depth, &mut 0, REPEATS);
        // Without any new syntax, it would follow the `regex` crate's rule for empty rounds.
        if self.is_borrowed { format!("(?=){pattern}") } else { pattern }
    }

    fn alternation(
        &self,
        rng: &mut Rng,
        depth: usize,
        groups: &mut usize,
        repeats: Alphabet,
    ) -> String {
        let branches = (0..pick(rng, &[1, 1, 1, 2, 2, 3])).map(|_| {
            (0..rng.usize(1..4)).map(|_| self.item(rng, depth, groups, repeats)).collect()
        });
        branches.collect::<Vec<String>>().join("|")
    }

    fn item(&self, rng: &mut Rng, depth: usize, groups: &mut usize, repeats: Alphabet) -> String {
        let item = match rng.u8(..10) {
            0 => return pick(rng, self.assertions).to_owned(),
            4..=6 if depth > 0 && self.is_borrowed => {
                let opening = pick(rng, &["(?=", "(?!", "(?<=", "(?<!", "(?>", "(?>"]);
                let repeats = if opening.starts_with("(?<") { &["?", "{2}"] } else { repeats };
                let group =
                    format!("{opening}{})", self.alternation(rng, depth - 1, groups, repeats));
                if opening == "(?>" { group } else { return group }
            }
            1..=3 if depth > 0 && *groups < 6 => {
                *groups += 1;
                let opening = match rng.u8(..5) {
                    0 | 1 => format!("(?{}:", pick(rng, self.flags)),
                    2 => format!("(?<g{groups}>"),
                    _ => "(".to_owned(),
                };
                format!("{opening}{})", self.alternation(rng, depth - 1, groups, repeats))
            }
            _ => match pick(rng, self.atoms) {
                "" => "(?:)".to_owned(),
                atom => atom.to_owned(),
            },
        };
        match rng.u8(..10) {
            0..=2 => format!("{item}{}", pick(rng, repeats)),
            3 => format!("{item}{}?", pick(rng, repeats)),
            4 if self.is_borrowed => format!("{item}{}+", pick(rng, repeats)),
            _ => item,
        }
    }
}

pub fn template(rng: &mut Rng) -> String {
    text_up_to(rng, &["$0", "$1", "${1}", "${2}", "$3", "${g1}", "$g2", "$$", "<", "é", "-"], 9)
}
