//! The reference for `parse_timestamp`: a regex for each field, as in Python's `strptime`.

use std::collections::HashMap;
use std::sync::LazyLock;

use chrono::{DateTime, NaiveDate, NaiveDateTime};
use regex::Regex;

const MONTHS: &str = "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|\
                      sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?";

static FIELDS: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
    let fields = [
        ("%Y", r"\s*([0-9]{4})".into()),
        ("%m", r"\s*([01]?[0-9])".into()),
        ("%d", r"\s*([0-3]?[0-9])".into()),
        ("%H", r"\s*([0-2]?[0-9])".into()),
        ("%M", r"\s*([0-5]?[0-9])".into()),
        ("%S", r"\s*([0-6]?[0-9])".into()),
        ("%b", format!("(?i-u)({MONTHS})")),
        ("%f", "([0-9]{1,9})".into()),
        ("%.f", r"\.([0-9]+)|()".into()),
        ("%z", r"\s*([Zz]|[-+−][0-9]{2}(?:(?::[0-9]{2}){1,2}|(?:[0-9]{2}){0,2}))".into()),
        ("%%", "(%)".into()),
    ];
    let compile =
        |(name, pattern): (_, String)| (name, Regex::new(&format!("^(?:{pattern})")).unwrap());
    fields.into_iter().map(compile).collect()
});

/// In microseconds. For fields that have no regex here, chrono's meaning is ours.
pub fn timestamp(row: &str, format: &str) -> Option<i64> {
    let known = FIELDS.iter().fold(format.to_owned(), |rest, (name, _)| rest.replace(name, ""));
    if known.contains('%') { by_chrono(row, format) } else { microseconds(&fields(row, format)?) }
}

fn fields<'a>(row: &'a str, mut format: &str) -> Option<HashMap<&'static str, &'a str>> {
    let (mut rest, mut found) = (row, HashMap::new());
    while let Some(c) = format.chars().next() {
        if let Some((name, regex)) = FIELDS.iter().find(|(name, _)| format.starts_with(name)) {
            let groups = regex.captures(rest)?;
            found.insert(*name, groups.get(1).map_or("", |group| group.as_str()));
            (rest, format) = (&rest[groups[0].len()..], &format[name.len()..]);
        } else if c.is_whitespace() {
            let is_digit = |c: char| c.is_ascii_digit();
            let joins =
                row[..row.len() - rest.len()].ends_with(is_digit) && rest.starts_with(is_digit);
            (rest, format) = (Some(rest.trim_start()).filter(|_| !joins)?, format.trim_start());
        } else {
            rest = rest.strip_prefix(|own: char| own.eq_ignore_ascii_case(&c))?;
            format = &format[c.len_utf8()..];
        }
    }
    rest.is_empty().then_some(found)
}

fn microseconds(fields: &HashMap<&str, &str>) -> Option<i64> {
    let number =
        |name, default| fields.get(name).map_or(default, |own| own.parse::<u32>().unwrap());
    let named = fields.get("%b").map(|name| name[..3].parse::<chrono::Month>().unwrap());
    let month = named.map_or(number("%m", 1), |month| month.number_from_month());
    let year = Some(number("%Y", 1900)).filter(|year| *year > 0)?;
    let day = NaiveDate::from_ymd_opt(year as i32, month, number("%d", 1))?;
    let minute = day.and_hms_opt(number("%H", 0), number("%M", 0), 0)?.and_utc().timestamp();
    let second = Some(number("%S", 0)).filter(|second| *second <= 60)?;
    let fraction = fields.get("%f").or(fields.get("%.f")).unwrap_or(&"");
    let zone = fields.get("%z").unwrap_or(&"Z");
    let digits = format!("{:0<6}", zone.replace(|c: char| !c.is_ascii_digit(), ""));
    let [hours, minutes, seconds] = [0, 2, 4].map(|at| digits[at..at + 2].parse::<i64>().unwrap());
    (hours < 24 && minutes < 60 && seconds < 60).then_some(())?;
    let east = (hours * 3600 + minutes * 60 + seconds) * if zone.starts_with('+') { 1 } else { -1 };
    let micros: i64 = format!("{fraction:0<6}")[..6].parse().unwrap();
    Some((minute + i64::from(second) - east) * 1_000_000 + micros)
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
