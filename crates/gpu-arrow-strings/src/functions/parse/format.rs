//! The format of a timestamp, as POSIX and Python's `strptime` read it, with chrono's additions.

use std::fmt;

use crate::error::{Result, excerpt, invalid};

/// A number that a row may give.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(crate) enum Field {
    Year,
    Century,
    YearOfCentury,
    IsoYear,
    IsoYearOfCentury,
    Quarter,
    Month,
    Day,
    DayOfYear,
    IsoWeek,
    WeekFromSunday,
    WeekFromMonday,
    /// From 0 for Sunday, which may also be 7.
    Weekday,
    Hour,
    HourOf12,
    /// 1 in the afternoon.
    Afternoon,
    Minute,
    Second,
    Microsecond,
    /// In seconds east of UTC.
    Offset,
    /// Seconds since 1970.
    Epoch,
}

impl Field {
    pub(crate) const COUNT: usize = Self::Epoch as usize + 1;
}

#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub(crate) enum Item {
    /// A letter matches in either case.
    Byte(u8),
    /// Any white space, or none unless it is to part two numbers.
    Space,
    Number(Number),
    MonthName,
    WeekdayName,
    AmOrPm,
    /// From one to `most` digits of a second, or just `most` if `is_exact`.
    Fraction {
        most: u8,
        is_exact: bool,
    },
    /// A dot and digits, or nothing. With `exactly`, the number of digits.
    DottedFraction {
        exactly: Option<u8>,
    },
    /// `Z`, or a sign and hours, perhaps with minutes and seconds.
    Offset,
    /// Only a name of UTC, unless an offset says what the name means.
    ZoneName {
        is_any: bool,
    },
    Epoch,
    /// The `T` of RFC 3339, or a space in its place.
    TimeSeparator,
    /// `Offset`, or a name of UTC.
    OffsetOrUtc,
}

/// Digits, after any white space. Reading stops where another digit would pass `max`.
#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub(crate) struct Number {
    pub field: Field,
    pub min: u16,
    pub max: u16,
    /// A year that is cut short would be another year.
    pub needs_all_digits: bool,
}

#[derive(Hash, PartialEq)]
pub(crate) struct TimeFormat {
    text: String,
    pub items: Vec<Item>,
}

impl TimeFormat {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let bad = |cause| invalid(format!("bad format {:?}: {cause}", excerpt(text, 200)));
        let mut format = Self { text: text.to_owned(), items: Vec::new() };
        format.add(text).map_err(bad)?;
        format.check().map_err(|cause| bad(cause.into()))?;

        let has_offset = format.gives(Field::Offset);
        for place in 0..format.items.len() {
            let precedes_number = matches!(format.items.get(place + 1), Some(Item::Number(_)));
            match &mut format.items[place] {
                Item::ZoneName { is_any } => *is_any = has_offset,
                // Python's `%f` has six digits at most. Logs often have nine.
                Item::Fraction { most, is_exact: false } if precedes_number => *most = 6,
                _ => {}
            }
        }
        Ok(format)
    }

    fn add(&mut self, mut text: &str) -> Result<(), String> {
        while let Some(c) = text.chars().next() {
            let (own, rest) = text.split_at(c.len_utf8());
            text = rest;
            match c {
                '%' => text = self.add_directive(rest)?,
                _ if !c.is_whitespace() => self.items.extend(own.bytes().map(Item::Byte)),
                _ if self.items.last() != Some(&Item::Space) => self.items.push(Item::Space),
                _ => {}
            }
        }
        Ok(())
    }

    /// Adds what follows a `%`, and returns the text after that.
    fn add_directive<'a>(&mut self, text: &'a str) -> Result<&'a str, String> {
        // These choose padding or a locale's other forms, and change nothing that is read.
        let bare = text.strip_prefix(['-', '_', '0', 'E', 'O']).unwrap_or(text);
        let modifiers =
            bare.find(|c| !".:#369".contains(c)).ok_or("it ends in the middle of a % field")?;
        let (name, rest) = bare.split_at(bare.ceil_char_boundary(modifiers + 1));
        let number =
            |field, min, max| Item::Number(Number { field, min, max, needs_all_digits: false });
        let year =
            |field, min, max| Item::Number(Number { field, min, max, needs_all_digits: true });
        let digits = || name.bytes().find(u8::is_ascii_digit).map(|digit| digit - b'0');
        let item = match name {
            "Y" => year(Field::Year, 1, 9999),
            "y" => year(Field::YearOfCentury, 0, 99),
            "G" => year(Field::IsoYear, 1, 9999),
            "g" => year(Field::IsoYearOfCentury, 0, 99),
            "C" => number(Field::Century, 0, 99),
            "q" => number(Field::Quarter, 1, 4),
            "m" => number(Field::Month, 1, 12),
            "d" | "e" => number(Field::Day, 1, 31),
            "j" => number(Field::DayOfYear, 1, 366),
            "V" => number(Field::IsoWeek, 1, 53),
            "U" => number(Field::WeekFromSunday, 0, 53),
            "W" => number(Field::WeekFromMonday, 0, 53),
            "w" => number(Field::Weekday, 0, 6),
            "u" => number(Field::Weekday, 1, 7),
            "H" | "k" => number(Field::Hour, 0, 23),
            "I" | "l" => number(Field::HourOf12, 1, 12),
            "M" => number(Field::Minute, 0, 59),
            // The sixtieth second is a leap second.
            "S" => number(Field::Second, 0, 60),
            "b" | "B" | "h" => Item::MonthName,
            "a" | "A" => Item::WeekdayName,
            "p" | "P" => Item::AmOrPm,
            "f" | "3f" | "6f" | "9f" => {
                Item::Fraction { most: digits().unwrap_or(9), is_exact: digits().is_some() }
            }
            ".f" | ".3f" | ".6f" | ".9f" => Item::DottedFraction { exactly: digits() },
            "z" | ":z" | "::z" | ":::z" | "#z" => Item::Offset,
            "Z" => Item::ZoneName { is_any: false },
            "s" => Item::Epoch,
            "%" => Item::Byte(b'%'),
            "+" => {
                self.add("%F")?;
                self.items.push(Item::TimeSeparator);
                self.add("%T%.f")?;
                Item::OffsetOrUtc
            }
            _ => {
                let parts = match name {
                    "F" => "%Y-%m-%d",
                    "D" | "x" => "%m/%d/%y",
                    "v" => "%d-%b-%Y",
                    "T" | "X" => "%H:%M:%S",
                    "R" => "%H:%M",
                    "r" => "%I:%M:%S %p",
                    "c" => "%a %b %d %H:%M:%S %Y",
                    "n" | "t" => " ",
                    _ => return Err(format!("there is no field %{}", excerpt(name, 20))),
                };
                return self.add(parts).map(|()| rest);
            }
        };
        self.items.push(item);
        Ok(rest)
    }

    /// Refuses a format that could give no time, or whose fields would be dropped.
    fn check(&self) -> Result<(), &'static str> {
        use Field::*;
        let any = |fields: &[Field]| fields.iter().any(|field| self.gives(*field));
        let has_day = any(&[DayOfYear]) || (any(&[Month]) && any(&[Day]));
        let has_year = any(&[Year, YearOfCentury, Century]);
        let has_iso_date = any(&[IsoYear, IsoYearOfCentury]) && any(&[IsoWeek]) && any(&[Weekday]);
        if self.items.iter().all(|item| item.field().is_none()) {
            Err("it has no field, such as the three of %Y-%m-%d")
        } else if any(&[IsoYear, IsoYearOfCentury, IsoWeek])
            && !has_iso_date
            && !(has_year && has_day)
        {
            Err("an ISO week date needs all of %G, %V and a weekday such as %u")
        } else if any(&[WeekFromSunday, WeekFromMonday]) && !any(&[Weekday]) && !has_day {
            Err("a week, %U or %W, needs a weekday such as %w")
        } else if any(&[Afternoon]) && !any(&[Hour, HourOf12]) {
            Err("%p needs an hour, such as %I")
        } else if self.gives(Epoch)
            && self
                .items
                .iter()
                .filter_map(Item::field)
                .any(|own| !matches!(own, Epoch | Microsecond | Offset))
        {
            Err("%s gives the whole time, so only a fraction or an offset may stand beside it")
        } else {
            Ok(())
        }
    }

    fn gives(&self, field: Field) -> bool {
        self.items.iter().any(|item| item.field() == Some(field))
    }
}

impl Item {
    pub(crate) fn field(&self) -> Option<Field> {
        match self {
            Self::Number(number) => Some(number.field),
            Self::MonthName => Some(Field::Month),
            Self::WeekdayName => Some(Field::Weekday),
            Self::AmOrPm => Some(Field::Afternoon),
            Self::Fraction { .. } | Self::DottedFraction { .. } => Some(Field::Microsecond),
            Self::Offset | Self::OffsetOrUtc => Some(Field::Offset),
            Self::Epoch => Some(Field::Epoch),
            Self::Byte(_) | Self::Space | Self::ZoneName { .. } | Self::TimeSeparator => None,
        }
    }
}

impl fmt::Display for TimeFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.text)
    }
}
