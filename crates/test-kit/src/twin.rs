//! The answers of our regexes by another engine: the `regex` crate, or PCRE2 for what that lacks.

use std::borrow::Cow;
use std::ops::Range;

use arrow::array::StringBuilder;
use arrow::error::Result;
use regex::CaptureLocations;

use crate::Options;
use crate::options::once;
use crate::pcre::{Pcre, Spans};
use crate::plain::Plain;

/// A regex of another engine that means what one of ours does.
#[derive(Clone)]
pub struct Twin(Engine);

#[derive(Clone)]
enum Engine {
    Plain(Plain),
    Pcre(Pcre),
}

impl Options {
    /// That of the option `pattern`.
    pub fn twin(&self) -> Result<&Twin> {
        once(&self.prepared.twin, || Twin::new(self.text("pattern"), self, ""))
    }

    /// One that matches only at a row's start.
    pub(crate) fn anchored_twin(&self) -> Result<&Twin> {
        once(&self.prepared.anchored, || Twin::new(self.text("pattern"), self, r"\A"))
    }

    /// Those of the option `patterns`.
    pub(crate) fn twins(&self) -> Result<&[Twin]> {
        let twin = |pattern: &String| Twin::new(pattern, self, "");
        Ok(once(&self.prepared.twins, || self.texts("patterns").iter().map(twin).collect())?)
    }
}

impl Twin {
    fn new(pattern: &str, options: &Options, anchor: &str) -> Result<Self> {
        let by_pcre = || Pcre::new(pattern, options, anchor).map(Engine::Pcre);
        match Pcre::is_needed_for(pattern) {
            true => by_pcre(),
            false => Plain::new(pattern, options, anchor)
                .map(Engine::Plain)
                .or_else(|error| by_pcre().or(Err(error))),
        }
        .map(Self)
    }

    /// Of each group, from the whole match on.
    pub fn names(&self) -> Vec<Option<&str>> {
        match &self.0 {
            Engine::Plain(plain) => plain.regex.capture_names().collect(),
            Engine::Pcre(pcre) => pcre.names(),
        }
    }

    /// Whether its engine would take too long on this row, as one that backtracks can.
    pub fn is_slow_on(&self, row: &str) -> bool {
        matches!(&self.0, Engine::Pcre(pcre) if pcre.is_slow_on(row))
    }

    /// The groups that have this number or this name.
    pub(crate) fn members(&self, group: &str) -> Vec<usize> {
        let is_meant = |(number, name): &(usize, Option<&str>)| {
            group.parse() == Ok(*number) || *name == Some(group)
        };
        self.names().into_iter().enumerate().filter(is_meant).map(|(number, _)| number).collect()
    }

    pub(crate) fn is_match(&self, row: &str) -> bool {
        match &self.0 {
            Engine::Plain(plain) => plain.is_match(row),
            Engine::Pcre(pcre) => pcre.matches(row).next().is_some(),
        }
    }

    /// Calls `found` with each of the first `max` matches.
    pub(crate) fn for_each_span(&self, row: &str, max: usize, found: impl FnMut(Range<usize>)) {
        match &self.0 {
            Engine::Plain(plain) => {
                let (regex, text) = plain.on(row);
                regex.find_iter(&text).take(max).map(|own| own.range()).for_each(found);
            }
            Engine::Pcre(pcre) => {
                pcre.matches(row).take(max).flat_map(|own| own[0].clone()).for_each(found)
            }
        }
    }

    /// Calls `found` with the first of the `groups` that took part in each match.
    pub(crate) fn for_each_group(
        &self,
        row: &str,
        groups: &[usize],
        found: impl FnMut(Option<Range<usize>>),
    ) {
        match &self.0 {
            Engine::Plain(plain) => {
                let (regex, text) = plain.on(row);
                regex
                    .captures_iter(&text)
                    .map(|own| Some(own.get(groups[0])?.range()))
                    .for_each(found);
            }
            Engine::Pcre(pcre) => {
                pcre.matches(row).map(|own| first_of(&own, groups)).for_each(found)
            }
        }
    }

    /// `max` is not 0.
    pub(crate) fn replace<'a>(
        &self,
        row: &'a str,
        template: &str,
        max: Option<usize>,
    ) -> Cow<'a, str> {
        let pcre = match &self.0 {
            Engine::Pcre(pcre) => pcre,
            Engine::Plain(plain) => {
                return match (plain.on(row), max.unwrap_or(0)) {
                    ((regex, Cow::Borrowed(_)), max) => regex.replacen(row, max, template),
                    ((regex, Cow::Owned(marked)), max) => {
                        regex.replacen(&marked, max, template).replace('\r', "\n").into()
                    }
                };
            }
        };
        let (mut text, mut done) = (String::new(), 0);
        for spans in pcre.matches(row).take(max.unwrap_or(usize::MAX)) {
            let whole = spans[0].clone().unwrap_or_default();
            text.push_str(&row[std::mem::replace(&mut done, whole.end)..whole.start]);
            let append = |group: usize, text: &mut String| {
                text.push_str(&row[spans[group].clone().unwrap_or_default()])
            };
            let named = |name: &str| self.members(name).into_iter().find(|it| spans[*it].is_some());
            regex_automata::util::interpolate::string(template, append, named, &mut text);
        }
        (text + &row[done..]).into()
    }
}

fn first_of(spans: &Spans, groups: &[usize]) -> Option<Range<usize>> {
    groups.iter().find_map(|group| spans[*group].clone())
}

/// Finds the groups of a row's first match.
pub(crate) enum FirstMatch<'a> {
    Plain(&'a Plain, CaptureLocations),
    Pcre(&'a Pcre, Spans),
}

impl<'a> FirstMatch<'a> {
    pub(crate) fn new(twin: &'a Twin) -> Self {
        match &twin.0 {
            Engine::Plain(plain) => Self::Plain(plain, plain.regex.capture_locations()),
            Engine::Pcre(pcre) => Self::Pcre(pcre, Vec::new()),
        }
    }

    pub(crate) fn find(&mut self, row: &str) -> bool {
        match self {
            Self::Plain(plain, spans) => {
                let (regex, text) = plain.on(row);
                regex.captures_read(spans, &text).is_some()
            }
            Self::Pcre(pcre, spans) => pcre.matches(row).next().map(|own| *spans = own).is_some(),
        }
    }

    /// The first of the `groups` that took part.
    pub(crate) fn get<'r>(&self, row: &'r str, groups: &[usize]) -> Option<&'r str> {
        match self {
            Self::Plain(_, spans) => spans.get(groups[0]).map(|(start, end)| &row[start..end]),
            Self::Pcre(_, spans) => first_of(spans, groups).map(|span| &row[span]),
        }
    }

    /// Adds groups 1 and up, if there is a match, and says whether there is.
    pub(crate) fn append(&mut self, row: &str, items: &mut StringBuilder) -> bool {
        let is_found = self.find(row);
        let count = match self {
            Self::Plain(_, spans) => spans.len(),
            Self::Pcre(_, spans) => spans.len(),
        };
        items.extend((1..count).filter(|_| is_found).map(|group| self.get(row, &[group])));
        is_found
    }
}
