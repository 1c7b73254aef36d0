//! Finding the matches of needles, patterns and words: how many, where, and with which groups.

pub(crate) mod needle;
pub(crate) mod occurrences;
pub(crate) mod one_pass;
pub(crate) mod paths;
pub(crate) mod regex;
pub(crate) mod rows;
pub(crate) mod runs;
pub(crate) mod spans;
pub(crate) mod words;
