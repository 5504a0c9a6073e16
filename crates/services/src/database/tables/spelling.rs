//! Rewriting numbers, dates and booleans as people write them into what PostgreSQL reads.
//!
//! What could mean two things is refused. What is not recognised is passed on, for PostgreSQL to judge.

use std::sync::LazyLock;

use regex::Regex;
use takeback_proto::text::shorten;

use super::{
    error::ValueError,
    types::{ColumnKind, DateOrder, DecimalMark},
};

/// Separators of thousands that are never a decimal mark.
const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];
/// What Excel writes in German, French, Spanish, Italian, Portuguese and Dutch.
const TRUE: [&str; 6] = ["wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar"];
const FALSE: [&str; 4] = ["falsch", "faux", "falso", "onwaar"];

static POINT_NUMBER: LazyLock<Regex> = LazyLock::new(|| number_pattern(',', '.'));
static COMMA_NUMBER: LazyLock<Regex> = LazyLock::new(|| number_pattern('.', ','));
static YEAR_LAST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([0-9]{1,2})([./-]) ?([0-9]{1,2})[./-] ?([0-9]{1,4}),?(\s.*)?$").expect("it is valid")
});
/// A spreadsheet's count of days, which PostgreSQL might read as a year and a day.
static SERIAL_DATE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[0-9]{5}([.,][0-9]+)?$").expect("it is valid"));

/// How to read the values that could mean two things.
#[derive(Default)]
pub struct Spelling {
    pub dates: Option<DateOrder>,
    pub decimal: Option<DecimalMark>,
    /// Unless this is set, 1.234 in a column with decimals is a little over one.
    pub distrusts_points: bool,
}

/// A date such as 01/02/2024, and whatever follows it.
struct YearLast<'a> {
    first: u8,
    second: u8,
    year: &'a str,
    rest: &'a str,
    has_dots: bool,
}

impl Spelling {
    /// Settles what is still open by the values that can be read in only one way, if they all agree.
    pub fn learn<'a>(&mut self, values: impl Iterator<Item = (&'a str, ColumnKind)>) {
        let (mut orders, mut marks) = (Vec::new(), Vec::new());
        for (text, kind) in values {
            match kind {
                ColumnKind::Date | ColumnKind::Timestamp => {
                    orders.extend(YearLast::parse(text.trim()).and_then(|date| date.only_order()));
                }
                ColumnKind::Integer | ColumnKind::Decimal | ColumnKind::Float => {
                    match readings(text.trim()) {
                        (Some(_), None) => marks.push(DecimalMark::Point),
                        (None, Some(_)) => marks.push(DecimalMark::Comma),
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        self.distrusts_points |= marks.contains(&DecimalMark::Comma);
        self.dates = self.dates.or(unanimous(&orders));
        self.decimal = self.decimal.or(unanimous(&marks));
    }

    pub fn read(&self, text: &str, kind: ColumnKind) -> Result<String, ValueError> {
        match kind {
            _ if text.contains('\0') => Err(ValueError::Nul),
            ColumnKind::Text | ColumnKind::Other => Ok(text.into()),
            ColumnKind::Integer | ColumnKind::Decimal | ColumnKind::Float => self.number(text.trim(), kind),
            ColumnKind::Date | ColumnKind::Timestamp => self.date(text.trim()),
            ColumnKind::Time => Ok(text.trim().into()),
            ColumnKind::Boolean => Ok(match text.trim().to_lowercase().as_str() {
                word if TRUE.contains(&word) => "true".into(),
                word if FALSE.contains(&word) => "false".into(),
                _ => text.trim().into(),
            }),
        }
    }

    fn number(&self, text: &str, kind: ColumnKind) -> Result<String, ValueError> {
        let is_integer = kind == ColumnKind::Integer;
        let number = match readings(text) {
            (Some(point), Some(comma)) if point != comma => match self.decimal {
                Some(DecimalMark::Point) => point,
                Some(DecimalMark::Comma) => comma,
                None if text.contains('.') && !self.distrusts_points && !is_integer => point,
                None => return Err(ValueError::AmbiguousNumber(text.into())),
            },
            (Some(only), _) | (_, Some(only)) => only,
            (None, None) => text.into(),
        };
        Ok(match number.split_once('.') {
            Some((whole, zeros)) if is_integer && zeros.bytes().all(|digit| digit == b'0') => whole.into(),
            _ => number,
        })
    }

    fn date(&self, text: &str) -> Result<String, ValueError> {
        let shown = || shorten(text, 50);
        if SERIAL_DATE.is_match(text) {
            return Err(ValueError::SerialDate(shown()));
        }
        let Some(date) = YearLast::parse(text) else { return Ok(text.into()) };
        if date.year.len() < 4 {
            return Err(ValueError::ShortYear(shown()));
        }
        let is_plain = date.has_dots || date.first == date.second;
        let (month, day) = match self.dates.or(date.only_order()).or(is_plain.then_some(DateOrder::DayFirst))
        {
            Some(DateOrder::DayFirst) => (date.second, date.first),
            Some(DateOrder::MonthFirst) => (date.first, date.second),
            None => return Err(ValueError::AmbiguousDate(shown())),
        };
        Ok(format!("{}-{month:02}-{day:02}{}", date.year, date.rest))
    }
}

impl<'a> YearLast<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let found = YEAR_LAST.captures(text)?;
        let part = |index| found.get(index).map_or("", |part| part.as_str());
        let (first, second) = (part(1).parse().ok()?, part(3).parse().ok()?);
        Some(Self { first, second, year: part(4), rest: part(5), has_dots: part(2) == "." })
    }

    fn only_order(&self) -> Option<DateOrder> {
        match (self.first > 12, self.second > 12) {
            (true, false) => Some(DateOrder::DayFirst),
            (false, true) => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }
}

/// The number if the decimal mark is a point, and the number if it is a comma.
fn readings(text: &str) -> (Option<String>, Option<String>) {
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        return (Some(text.into()), Some(text.into()));
    }
    let plain = || text.replace(SPACERS, "").replace('−', "-");
    (
        POINT_NUMBER.is_match(text).then(|| plain().replace(',', "")),
        COMMA_NUMBER.is_match(text).then(|| plain().replace('.', "").replace(',', ".")),
    )
}

fn number_pattern(thousands: char, decimal: char) -> Regex {
    let spacers = String::from_iter(SPACERS);
    let grouped = format!("[1-9][0-9]{{0,2}}(([{thousands}][0-9]{{3}})+|([{spacers}][0-9]{{3}})+)");
    Regex::new(&format!("^[+−-]?({grouped}|[0-9]*)([{decimal}][0-9]+)?([eE][+-]?[0-9]+)?$"))
        .expect("it is valid")
}

fn unanimous<T: Copy + PartialEq>(votes: &[T]) -> Option<T> {
    votes.first().copied().filter(|first| votes.iter().all(|vote| vote == first))
}

#[cfg(test)]
mod tests {
    use super::{ColumnKind::*, *};

    /// Reads the first value, in a file that also has the others.
    fn read(values: &[&str], kind: ColumnKind) -> Result<String, ValueError> {
        let mut spelling = Spelling::default();
        spelling.learn(values.iter().map(|text| (*text, kind)));
        spelling.read(values[0], kind)
    }

    #[test]
    fn values_are_read_as_people_write_them() {
        for (values, kind, expected) in [
            (&["1,5"][..], Decimal, "1.5"),
            (&[" −1.234,50 "], Decimal, "-1234.50"),
            (&["1,234.50"], Decimal, "1234.50"),
            (&["1\u{202f}234,567"], Decimal, "1234.567"),
            (&["1.234"], Decimal, "1.234"),
            (&["1.234", "2,5"], Decimal, "1234"),
            (&["1,234", "2.5"], Decimal, "1234"),
            (&["1,5E-3"], Float, "1.5E-3"),
            (&["1,000,000"], Integer, "1000000"),
            (&["3.0"], Integer, "3"),
            (&["1 2"], Integer, "1 2"),
            (&["01/02/2024", "13/02/2024"], Date, "2024-02-01"),
            (&["1/2/2024 6:05 PM", "2/13/2024"], Timestamp, "2024-01-02 6:05 PM"),
            (&["1.2.2024"], Date, "2024-02-01"),
            (&["WAHR"], Boolean, "true"),
            (&[" 1,5 "], Text, " 1,5 "),
        ] {
            assert_eq!(read(values, kind).as_deref(), Ok(expected), "{values:?}");
        }
    }

    #[test]
    fn a_value_with_two_meanings_is_refused() {
        for (values, kind, expected) in [
            (&["1,234"][..], Decimal, ValueError::AmbiguousNumber as fn(_) -> _),
            (&["1.000"], Integer, ValueError::AmbiguousNumber),
            (&["1.234", "2,5", "2.5"], Decimal, ValueError::AmbiguousNumber),
            (&["01/02/2024"], Date, ValueError::AmbiguousDate),
            (&["01/02/2024", "13/02/2024", "02/13/2024"], Date, ValueError::AmbiguousDate),
            (&["13/02/24"], Date, ValueError::ShortYear),
            (&["45123.125"], Timestamp, ValueError::SerialDate),
        ] {
            assert_eq!(read(values, kind), Err(expected(values[0].into())), "{values:?}");
        }
    }
}
