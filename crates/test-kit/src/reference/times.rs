//! The reference for `parse_timestamp`, which reads each field as Python's `strptime` does.

use chrono::{DateTime, Month, NaiveDate, NaiveDateTime};

const FIELDS: [&str; 11] = ["%Y", "%m", "%d", "%H", "%M", "%S", "%b", "%f", "%.f", "%z", "%%"];

pub(super) struct Format<'a> {
    text: &'a str,
    /// Fields and single characters. `None` if a field is not among ours, where chrono's meaning holds.
    parts: Option<Vec<&'a str>>,
}

/// What has been read of a row, and what is left of it.
struct Reading<'a> {
    rest: &'a str,
    date: (u32, u32, u32),
    time: (u32, u32, u32),
    microseconds: u32,
    seconds_east: i64,
}

impl<'a> Format<'a> {
    pub fn new(text: &'a str) -> Self {
        let (mut rest, mut parts) = (text, Vec::new());
        while let Some(c) = rest.chars().next() {
            let field = FIELDS.iter().find(|field| rest.starts_with(**field));
            let (part, after) = rest.split_at(field.map_or(c.len_utf8(), |field| field.len()));
            parts.push(part);
            rest = if c.is_whitespace() { after.trim_start() } else { after };
        }
        Self { text, parts: Some(parts).filter(|parts| !parts.contains(&"%")) }
    }

    pub fn microseconds(&self, row: &str) -> Option<i64> {
        let Some(parts) = &self.parts else { return by_chrono(row, self.text) };
        let (date, time) = ((1900, 1, 1), (0, 0, 0));
        let mut read = Reading { rest: row, date, time, microseconds: 0, seconds_east: 0 };
        for part in parts {
            read.take(part, &row[..row.len() - read.rest.len()])?;
        }
        let ((year, month, day), (hour, minute, second)) = (read.date, read.time);
        let day = NaiveDate::from_ymd_opt(year as i32, month, day)?;
        let minute = day.and_hms_opt(hour, minute, 0)?.and_utc().timestamp();
        let seconds = minute + i64::from(second) - read.seconds_east;
        (read.rest.is_empty() && year > 0 && second <= 60)
            .then(|| seconds * 1_000_000 + i64::from(read.microseconds))
    }
}

impl<'a> Reading<'a> {
    fn take(&mut self, part: &str, before: &str) -> Option<()> {
        match part {
            "%Y" => self.date.0 = self.skip_space().digits(4, 4)?.parse().ok()?,
            "%m" => self.date.1 = self.small_number(b'1')?,
            "%d" => self.date.2 = self.small_number(b'3')?,
            "%H" => self.time.0 = self.small_number(b'2')?,
            "%M" => self.time.1 = self.small_number(b'5')?,
            "%S" => self.time.2 = self.small_number(b'6')?,
            "%b" => self.date.1 = self.month()?,
            "%f" => self.fraction(9)?,
            "%.f" if starts_with_digit(self.rest.strip_prefix('.').unwrap_or("")) => {
                self.literal(".")?.fraction(usize::MAX)?;
            }
            "%.f" => {}
            "%z" => self.seconds_east = self.skip_space().zone()?,
            "%%" => _ = self.literal("%")?,
            // White space may be missing, unless it parts two numbers.
            _ if part.starts_with(char::is_whitespace) => {
                let joins = before.ends_with(is_digit) && starts_with_digit(self.rest);
                (!joins).then(|| self.skip_space())?;
            }
            _ => _ = self.literal(part)?,
        }
        Some(())
    }

    fn skip_space(&mut self) -> &mut Self {
        self.rest = self.rest.trim_start();
        self
    }

    /// Letters match in either case.
    fn literal(&mut self, text: &str) -> Option<&mut Self> {
        let found = self.rest.split_at_checked(text.len());
        self.rest = found.filter(|(own, _)| own.eq_ignore_ascii_case(text))?.1;
        Some(self)
    }

    fn digits(&mut self, least: usize, most: usize) -> Option<&'a str> {
        let count = self.rest.bytes().take(most).take_while(u8::is_ascii_digit).count();
        let digits;
        (digits, self.rest) = (count >= least).then(|| self.rest.split_at(count))?;
        Some(digits)
    }

    /// Two digits if the first is at most `highest`, and else one.
    fn small_number(&mut self, highest: u8) -> Option<u32> {
        let first = *self.skip_space().rest.as_bytes().first()?;
        self.digits(1, if first <= highest { 2 } else { 1 })?.parse().ok()
    }

    fn fraction(&mut self, most_digits: usize) -> Option<()> {
        let digits = self.digits(1, most_digits)?.bytes().chain([b'0'; 5]).take(6);
        self.microseconds = digits.fold(0, |sum, digit| 10 * sum + u32::from(digit - b'0'));
        Some(())
    }

    fn month(&mut self) -> Option<u32> {
        let month: Month = self.rest.get(..3)?.parse().ok()?;
        if self.literal(month.name()).is_none() {
            self.rest = &self.rest[3..];
        }
        Some(month.number_from_month())
    }

    /// `Z`, or a sign and hours, with minutes and seconds that all have a colon or all have none.
    fn zone(&mut self) -> Option<i64> {
        if self.literal("Z").is_some() {
            return Some(0);
        }
        let sign = if self.rest.starts_with('+') { 1 } else { -1 };
        self.rest = self.rest.strip_prefix(['+', '-', '−'])?;
        let mut numbers = [self.digits(2, 2)?.parse::<i64>().ok()?, 0, 0];
        let separator = if self.rest.starts_with(':') { ":" } else { "" };
        for number in &mut numbers[1..] {
            let before = self.rest;
            match self.literal(separator).and_then(|read| read.digits(2, 2)) {
                Some(digits) => *number = digits.parse().ok()?,
                None => self.rest = before,
            }
        }
        let [hours, minutes, seconds] = numbers;
        (hours < 24 && minutes < 60 && seconds < 60)
            .then_some(sign * (hours * 3600 + minutes * 60 + seconds))
    }
}

fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(is_digit)
}

fn by_chrono(row: &str, format: &str) -> Option<i64> {
    let (mut row, mut format) = (row.to_owned(), format.to_owned());
    if !["%H", "%I", "%T", "%s", "%+"].iter().any(|time| format.contains(time)) {
        (row, format) = (row + "|00:00", format + "|%H:%M");
    }
    let time = match ["%z", "%:z", "%+"].iter().any(|zone| format.contains(zone)) {
        true => DateTime::parse_from_str(&row, &format).map(|time| time.to_utc()),
        false => NaiveDateTime::parse_from_str(&row, &format).map(|time| time.and_utc()),
    };
    time.ok().map(|time| time.timestamp_micros())
}
