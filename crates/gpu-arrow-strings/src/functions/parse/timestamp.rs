//! Reading one timestamp. chrono's own parser gives `%f`, `%Y`, `%y`, `%z` and `%Z` other meanings
//! than POSIX and Python do, so only its calendar is used.

use chrono::{Datelike, NaiveDate, NaiveTime, TimeDelta};

use super::format::{Field, Item, Number, TimeFormat};

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
];
const WEEKDAYS: [&str; 7] =
    ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
/// That of a format with no year, as in Python.
const DEFAULT_YEAR: i64 = 1900;

/// In microseconds since 1970, in UTC.
pub(super) fn read(text: &str, format: &TimeFormat) -> Option<i64> {
    let (mut reader, mut fields) = (Reader { text, at: 0 }, Fields([None; Field::COUNT]));
    for item in &format.items {
        if let (Some(value), Some(field)) = (reader.item(item)?, item.field()) {
            // A field that comes twice must agree with itself.
            (*fields.0[field as usize].get_or_insert(value) == value).then_some(())?;
        }
    }
    (reader.at == text.len()).then(|| fields.microseconds())?
}

struct Reader<'a> {
    text: &'a str,
    /// It may stand inside a character, between the bytes of a literal one.
    at: usize,
}

impl Reader<'_> {
    /// `None` if the row does not have the item here, and `Some(None)` if that gives no number.
    fn item(&mut self, item: &Item) -> Option<Option<i64>> {
        let value = match *item {
            Item::Byte(byte) => return self.take(&[byte]).then_some(None),
            Item::Space => {
                let follows_digit =
                    self.text.as_bytes()[..self.at].last().is_some_and(u8::is_ascii_digit);
                let joins_numbers = follows_digit && self.digit().is_some();
                self.skip_space();
                return (!joins_numbers).then_some(None);
            }
            Item::TimeSeparator => return (self.take(b"T") || self.take(b" ")).then_some(None),
            Item::ZoneName { is_any: false } => return self.take_utc().then_some(None),
            Item::ZoneName { is_any: true } => {
                let is_of_name = |byte: &&u8| byte.is_ascii_alphabetic() || b"/_".contains(byte);
                let length = self.rest().iter().take_while(is_of_name).count();
                self.at += length;
                // Zones with no name are written as their offset.
                return (length > 0 || self.offset().is_some()).then_some(None);
            }
            Item::Number(number) => self.number(number)?,
            Item::MonthName => self.name(&MONTHS)? + 1,
            Item::WeekdayName => self.name(&WEEKDAYS)?,
            Item::AmOrPm => [b"am", b"pm"].iter().position(|half| self.take(*half))? as i64,
            Item::Fraction { most, is_exact } => {
                self.fraction(if is_exact { most } else { 1 }, most.into())?
            }
            Item::DottedFraction { .. } if !self.take(b".") => return Some(None),
            Item::DottedFraction { exactly } => {
                self.fraction(exactly.unwrap_or(1), exactly.map_or(usize::MAX, usize::from))?
            }
            Item::Offset => self.offset()?,
            Item::OffsetOrUtc => {
                self.skip_space();
                if self.take_utc() { 0 } else { self.offset()? }
            }
            Item::Epoch => {
                self.skip_space();
                let (start, _) = (self.at, self.take(b"-"));
                self.at += self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
                let (seconds, is_negative) =
                    (self.text.get(start..self.at)?, self.text[start..].starts_with('-'));
                // The sign belongs to the fraction too, so it is kept apart, in the lowest bit.
                seconds.parse::<i64>().ok()?.checked_abs()?.checked_mul(2)? + i64::from(is_negative)
            }
        };
        Some(Some(value))
    }

    fn rest(&self) -> &[u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// Takes `text` in either case, if it comes next.
    fn take(&mut self, text: &[u8]) -> bool {
        let is_next =
            self.rest().get(..text.len()).is_some_and(|next| next.eq_ignore_ascii_case(text));
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    fn take_utc(&mut self) -> bool {
        self.take(b"UTC") || self.take(b"GMT") || self.take(b"Z")
    }

    fn skip_space(&mut self) {
        if self.digit().is_none() {
            self.at = self.text.len() - self.text[self.at..].trim_start().len();
        }
    }

    fn digit(&self) -> Option<i64> {
        self.rest().first().filter(|byte| byte.is_ascii_digit()).map(|digit| (digit - b'0').into())
    }

    fn take_digit(&mut self) -> Option<i64> {
        self.digit().inspect(|_| self.at += 1)
    }

    fn number(&mut self, Number { field, min, max, needs_all_digits }: Number) -> Option<i64> {
        self.skip_space();
        let (min, max, mut value) = (i64::from(min), i64::from(max), self.take_digit()?);
        for _ in 0..max.ilog10() {
            match (value * 10 <= max).then(|| self.take_digit()).flatten() {
                Some(digit) => value = value * 10 + digit,
                None if needs_all_digits => return None,
                None => break,
            }
        }
        (min..=max).contains(&value).then_some(if field == Field::Weekday {
            value % 7
        } else {
            value
        })
    }

    /// The place of a name, which may be whole or cut to three letters.
    fn name(&mut self, names: &[&str]) -> Option<i64> {
        let place = names.iter().position(|name| self.take(&name.as_bytes()[..3]))?;
        self.take(&names[place].as_bytes()[3..]);
        Some(place as i64)
    }

    /// In microseconds; further digits are cut off.
    fn fraction(&mut self, least: u8, most: usize) -> Option<i64> {
        let (start, mut unit, mut value) = (self.at, 100_000, 0);
        while self.at - start < most
            && let Some(digit) = self.take_digit()
        {
            (value, unit) = (value + digit * unit, unit / 10);
        }
        (self.at - start >= least.into()).then_some(value)
    }

    fn offset(&mut self) -> Option<i64> {
        self.skip_space();
        if self.take(b"Z") {
            return Some(0);
        }
        let is_west = self.take(b"-") || self.take("\u{2212}".as_bytes());
        (is_west || self.take(b"+")).then_some(())?;
        let mut seconds = self.two_digits().filter(|hours| *hours < 24)? * 3600;
        let separator: &[u8] = if self.rest().starts_with(b":") { b":" } else { b"" };
        for unit in [60, 1] {
            let before = self.at;
            let Some(count) = self.take(separator).then(|| self.two_digits()).flatten() else {
                self.at = before;
                break;
            };
            seconds += Some(count).filter(|count| *count < 60)? * unit;
        }
        Some(if is_west { -seconds } else { seconds })
    }

    fn two_digits(&mut self) -> Option<i64> {
        Some(self.take_digit()? * 10 + self.take_digit()?)
    }
}

struct Fields([Option<i64>; Field::COUNT]);

impl Fields {
    fn get(&self, field: Field) -> Option<i64> {
        self.0[field as usize]
    }

    fn agrees(&self, field: Field, value: impl FnOnce() -> i64) -> bool {
        self.get(field).is_none_or(|given| given == value())
    }

    fn microseconds(&self) -> Option<i64> {
        let or_zero = |field| self.get(field).unwrap_or(0);
        if let Some(epoch) = self.get(Field::Epoch) {
            let size =
                (epoch / 2).checked_mul(1_000_000)?.checked_add(or_zero(Field::Microsecond))?;
            return Some(if epoch % 2 == 1 { -size } else { size });
        }
        let of_12 =
            self.get(Field::HourOf12).map(|hour| hour % 12 + 12 * or_zero(Field::Afternoon));
        let hour = self.get(Field::Hour).or(of_12).unwrap_or(0);
        let is_one_hour = self.agrees(Field::Afternoon, || hour / 12)
            && self.agrees(Field::HourOf12, || (hour + 11) % 12 + 1);
        let midnight = self.date().filter(|_| is_one_hour)?.and_time(NaiveTime::MIN);
        let seconds = (hour * 60 + or_zero(Field::Minute)) * 60 + or_zero(Field::Second);
        let seconds = midnight.and_utc().timestamp() + seconds - or_zero(Field::Offset);
        Some(seconds * 1_000_000 + or_zero(Field::Microsecond))
    }

    /// A weekday or a week beside a whole date is not checked against it, as in Python.
    fn date(&self) -> Option<NaiveDate> {
        use Field::*;
        let near_2000 = |year| if year < 69 { 2000 + year } else { 1900 + year };
        let by_century =
            self.get(Century).map(|own| own * 100 + self.get(YearOfCentury).unwrap_or(0));
        let given_year = self.get(Year).or(by_century).or(self.get(YearOfCentury).map(near_2000));
        let iso_year = self.get(IsoYear).or(self.get(IsoYearOfCentury).map(near_2000));
        let year = given_year.unwrap_or(DEFAULT_YEAR) as i32;
        let has_day = self.get(Month).is_some() && self.get(Day).is_some();
        let week = [(WeekFromSunday, 0), (WeekFromMonday, 1)].into_iter();
        let week = week.filter_map(|(field, first_day)| Some((self.get(field)?, first_day))).next();

        let date = match (iso_year, self.get(IsoWeek), self.get(Weekday), week) {
            (Some(iso_year), Some(week), Some(weekday), _) if !has_day || given_year.is_none() => {
                let weekday = chrono::Weekday::try_from(((weekday + 6) % 7) as u8).ok()?;
                NaiveDate::from_isoywd_opt(iso_year as i32, week as u32, weekday)?
            }
            _ if let Some(day) = self.get(DayOfYear) => NaiveDate::from_yo_opt(year, day as u32)?,
            (_, _, Some(weekday), Some((week, first_day))) if !has_day => {
                let new_year = NaiveDate::from_yo_opt(year, 1)?;
                let into_week = |weekday: i64| (weekday + 7 - first_day) % 7;
                let late = into_week(new_year.weekday().num_days_from_sunday().into());
                // Week 1 starts on the year's first `first_day`, and week 0 holds New Year's Day.
                let week_start = if week == 0 { -late } else { (7 - late) % 7 + 7 * (week - 1) };
                // This may lie in another year than the one that was given.
                return Some(new_year + TimeDelta::days(week_start + into_week(weekday)));
            }
            _ => {
                let month = self.get(Month).or(self.get(Quarter).map(|quarter| 3 * quarter - 2));
                let day = self.get(Day).unwrap_or(1);
                NaiveDate::from_ymd_opt(year, month.unwrap_or(1) as u32, day as u32)?
            }
        };
        let is_consistent = self.agrees(Year, || date.year().into())
            && self.agrees(Century, || (date.year() / 100).into())
            && self.agrees(YearOfCentury, || (date.year() % 100).into())
            && self.agrees(Quarter, || (date.month0() / 3 + 1).into())
            && self.agrees(Month, || date.month().into())
            && self.agrees(Day, || date.day().into());
        is_consistent.then_some(date)
    }
}
