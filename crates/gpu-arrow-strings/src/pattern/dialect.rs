//! The syntax that regex-syntax lacks, rewritten as syntax that it has.
//!
//! Each look-around, atomic group and back-reference becomes a plain capture group, and a list says
//! what each such group really is. Groups lose their names, since the parser refuses one used twice.

use std::fmt::Display;
use std::ops::Range;

use regex_syntax::ast::Span;

use super::options::RegexOptions;
use super::syntax_error::describe;
use crate::error::{Error, Result};

/// Starts a pattern whose `$`, repeats and empty matches are those of Python's `re`.
const PYTHON: &str = "(*PYTHON)";

/// What a capture group of the rewritten text stands for.
pub(super) enum Construct<'a> {
    Group { name: Option<&'a str> },
    Around { behind: bool, negated: bool },
    Atomic,
    Reference { target: Target<'a>, ignore_case: bool },
    LenientDollar,
}

#[derive(Clone, Copy)]
pub(super) enum Target<'a> {
    Number(usize),
    Name(&'a str),
}

pub(super) struct Source<'a> {
    original: &'a str,
    /// For regex-syntax to parse.
    pub text: String,
    /// Places in `text` from which it is a copy again, each with its place in the original.
    copies: Vec<(usize, usize)>,
    pub is_python: bool,
}

/// Each with where it opens in the original. The first is capture group 1.
pub(super) type Constructs<'a> = Vec<(Construct<'a>, Range<usize>)>;

impl<'a> Source<'a> {
    pub(super) fn new(pattern: &'a str, options: &RegexOptions) -> Result<(Self, Constructs<'a>)> {
        let is_python = pattern.starts_with(PYTHON);
        let mut lexer = Lexer {
            source: Self {
                original: pattern,
                text: String::new(),
                copies: vec![(0, 0)],
                is_python,
            },
            constructs: Vec::new(),
            at: 0,
            copied: 0,
            flags: Flags {
                ignore_case: options.flags.contains('i'),
                ignore_space: options.flags.contains('x'),
            },
            outer_flags: Vec::new(),
        };
        if lexer.eat(PYTHON) {
            lexer.replace(0, "");
        }
        lexer.run()?;
        lexer.replace(pattern.len(), "");
        Ok((lexer.source, lexer.constructs))
    }

    /// For a fault at this place in the rewritten text.
    pub(super) fn error(&self, span: &Span, cause: &dyn Display) -> Error {
        self.error_in_original(self.origin(span.start.offset)..self.origin(span.end.offset), cause)
    }

    pub(super) fn error_in_original(&self, place: Range<usize>, cause: &dyn Display) -> Error {
        describe(self.original, place, cause)
    }

    fn origin(&self, at: usize) -> usize {
        let (copy, origin) = self.copies[self.copies.partition_point(|copy| copy.0 <= at) - 1];
        self.original.floor_char_boundary(origin + at - copy)
    }
}

#[derive(Clone, Copy)]
struct Flags {
    ignore_case: bool,
    ignore_space: bool,
}

/// Passes over what it does not know, and leaves most faults for the parser to find.
struct Lexer<'a> {
    source: Source<'a>,
    constructs: Constructs<'a>,
    at: usize,
    /// How much of the original the text stands for.
    copied: usize,
    flags: Flags,
    outer_flags: Vec<Flags>,
}

impl<'a> Lexer<'a> {
    fn run(&mut self) -> Result<()> {
        loop {
            self.skip_space();
            let start = self.at;
            match self.next() {
                None => return Ok(()),
                Some('\\') => self.escape(start)?,
                Some('[') => self.class()?,
                Some('(') => self.group(start)?,
                Some(')') => self.flags = self.outer_flags.pop().unwrap_or(self.flags),
                Some('{') => self.brace(start)?,
                Some(_) => {}
            }
        }
    }

    fn group(&mut self, start: usize) -> Result<()> {
        self.skip_space();
        let around = |behind, negated| Construct::Around { behind, negated };
        let known = [
            ("?=", around(false, false)),
            ("?!", around(false, true)),
            ("?<=", around(true, false)),
            ("?<!", around(true, true)),
            ("?>", Construct::Atomic),
        ];
        let construct = if let Some((_, known)) = known.into_iter().find(|it| self.eat(it.0)) {
            known
        } else if self.eat("?P=") {
            let name = self.name(start, ')')?;
            self.reference(start, Target::Name(name));
            return Ok(());
        } else if self.eat("?P<") || self.eat("?<") {
            Construct::Group { name: Some(self.name(start, '>')?) }
        } else if self.eat("?(") {
            return Err(self.error(start, &"conditional groups, (?(...)...), are not supported"));
        } else if self.eat("?#") {
            return Err(self.error(start, &"comment groups, (?#...), are not supported"));
        } else if self.eat("?") {
            self.set_flags();
            return Ok(());
        } else {
            Construct::Group { name: None }
        };
        self.outer_flags.push(self.flags);
        self.constructs.push((construct, start..self.at));
        self.replace(start, "(");
        // Or else the parser would read the two as the start of some other group.
        self.skip_space();
        match self.eat("?") {
            true => Err(self.error(self.at - 1, &"repetition operator missing expression")),
            false => Ok(()),
        }
    }

    /// Reads the rest of `(?flags)` or `(?flags:`.
    fn set_flags(&mut self) {
        let (outer, mut enables) = (self.flags, true);
        for letter in self.take_while(|c| c.is_ascii_alphabetic() || c == '-').chars() {
            match letter {
                '-' => enables = false,
                'i' => self.flags.ignore_case = enables,
                'x' => self.flags.ignore_space = enables,
                _ => {}
            }
        }
        if !self.eat(")") {
            self.outer_flags.push(outer);
        }
    }

    fn name(&mut self, start: usize, closing: char) -> Result<&'a str> {
        let name = self.take_while(|c| c.is_alphanumeric() || "_.[]-".contains(c));
        let cause = match self.next() {
            None => "unclosed capture group name",
            Some(c) if c == closing && name.is_empty() => "empty capture group name",
            Some(c)
                if c == closing && name.starts_with(|c: char| c.is_alphabetic() || c == '_') =>
            {
                return Ok(name);
            }
            Some(_) => "invalid capture group character",
        };
        Err(self.error(start, &cause))
    }

    fn escape(&mut self, start: usize) -> Result<()> {
        let target = match self.next() {
            Some('1'..='9') => {
                self.at -= 1;
                match self.number() {
                    number @ ..100 => Target::Number(number),
                    _ => return Err(self.error(start, &OCTAL)),
                }
            }
            Some('k') if self.eat("<") => Target::Name(self.name(start, '>')?),
            Some('k') if self.eat("{") => Target::Name(self.name(start, '}')?),
            Some('g') => match (self.eat("{"), self.number(), self.eat("}")) {
                (true, number @ 1.., true) => Target::Number(number),
                _ => return Err(self.error(start, &r"write a back-reference as \g{1} or \k<name>")),
            },
            Some('Z') => {
                self.replace(start, r"\z");
                return Ok(());
            }
            Some(letter) => return self.other_escape(start, letter),
            None => return Ok(()),
        };
        self.reference(start, target);
        Ok(())
    }

    /// One that means the same in a class and outside.
    fn other_escape(&mut self, start: usize, letter: char) -> Result<()> {
        let advice = match letter {
            '0'..='9' => OCTAL,
            'h' | 'H' => {
                r"dialects differ on \h: write [0-9A-Fa-f] for a hex digit, or [\t\p{Zs}] for horizontal space"
            }
            'R' => r"\R is not supported: write (?>\r\n|[\n-\r\x85\u2028\u2029]) for a line break",
            'K' => r"\K is not supported: write a look-behind, or a group around what is wanted",
            'p' | 'P' | 'x' | 'u' | 'U' | 'b' => {
                // Its brace is no repeat, and no plain character.
                self.skip_space();
                if letter != 'b' || self.is_at_word_edge() {
                    self.eat("{");
                }
                return Ok(());
            }
            _ => return Ok(()),
        };
        Err(self.error(start, &advice))
    }

    /// Whether the `{start}` of `\b{start}`, or the like, comes next.
    fn is_at_word_edge(&self) -> bool {
        let inside = self.rest().strip_prefix('{').map(str::trim_start);
        inside.is_some_and(|inside| inside.starts_with(char::is_alphabetic))
    }

    fn reference(&mut self, start: usize, target: Target<'a>) {
        let ignore_case = self.flags.ignore_case;
        self.constructs.push((Construct::Reference { target, ignore_case }, start..self.at));
        // The parser would drop the count of a repeat of an empty group.
        self.replace(start, "(x*)");
    }

    /// Follows regex-syntax's reading closely, since only that tells where the class ends.
    fn class(&mut self) -> Result<()> {
        let mut depth = 1;
        self.open_class();
        while depth > 0 && !self.rest().is_empty() {
            if self.eat("[") {
                depth += 1;
                self.open_class();
            } else if self.eat("]") {
                depth -= 1;
            } else if !["&&", "--", "~~"].iter().any(|operator| self.eat(operator)) {
                self.class_item()?;
                let before_dash = self.at;
                if self.eat("-") {
                    self.skip_space();
                    match self.rest().starts_with([']', '-']) {
                        true => self.at = before_dash,
                        false => self.class_item()?,
                    }
                }
            }
            self.skip_space();
        }
        Ok(())
    }

    /// Reads what is a plain character at the start of a class.
    fn open_class(&mut self) {
        self.skip_space();
        self.eat("^");
        self.skip_space();
        if !self.eat("]") {
            while self.eat("-") {
                self.skip_space();
            }
        }
        self.skip_space();
    }

    fn class_item(&mut self) -> Result<()> {
        let start = self.at;
        if self.next() == Some('\\')
            && let Some(letter) = self.next()
        {
            self.other_escape(start, letter)?;
        }
        self.skip_space();
        Ok(())
    }

    fn brace(&mut self, start: usize) -> Result<()> {
        let mut inside = String::new();
        loop {
            self.skip_space();
            match self.take_while(|c| c.is_ascii_digit() || c == ',' || c.is_whitespace()) {
                "" => break,
                more => inside.extend(more.split_whitespace()),
            }
        }
        if !self.eat("}") || inside.is_empty() || inside.matches(',').count() > 1 {
            self.at = start + 1;
            self.replace(start, r"\{");
        } else if inside.starts_with(',') {
            let advice =
                r"dialects differ on {,n}: write {0,n} for the repeat, or \{ for the character";
            return Err(self.error(start, &advice));
        }
        Ok(())
    }

    /// Puts `text` in place of all from `start` to here.
    fn replace(&mut self, start: usize, text: &str) {
        let source = &mut self.source;
        source.text.extend([&source.original[self.copied..start], text]);
        source.copies.push((source.text.len(), self.at));
        self.copied = self.at;
    }

    fn skip_space(&mut self) {
        while self.flags.ignore_space {
            self.take_while(char::is_whitespace);
            if !self.eat("#") {
                break;
            }
            self.take_while(|c| c != '\n');
        }
    }

    /// 0 if there is none.
    fn number(&mut self) -> usize {
        match self.take_while(|c| c.is_ascii_digit()) {
            "" => 0,
            digits => digits.parse().unwrap_or(usize::MAX),
        }
    }

    fn rest(&self) -> &'a str {
        &self.source.original[self.at..]
    }

    fn next(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|c| self.at += c.len_utf8())
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_next = self.rest().starts_with(text);
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    fn take_while(&mut self, takes: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !takes(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn error(&self, start: usize, cause: &dyn Display) -> Error {
        self.source.error_in_original(start..self.at, cause)
    }
}

const OCTAL: &str =
    r"octal escapes are not supported: write \x41 for a character, or \g{100} for a back-reference";
