//! Reading a CSV file. It uses the `csv` crate's core, because only that shows whether a value was quoted.

use std::cmp::Reverse;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::{
    csv_text::{DELIMITERS, needs_quotes, unprotect},
    header::Header,
    rows,
    types::{Cell, Fault, Row, Sheet, Wanted},
};
use crate::plain;

/// No text holds a NUL, so with this delimiter each line is one value.
const NO_DELIMITER: char = '\0';
/// More than a spreadsheet has.
const MAX_FIELDS: usize = 20_000;

struct Record {
    number: usize,
    fields: Vec<Field>,
}

struct Field {
    text: String,
    is_quoted: bool,
}

/// The writer's habits, as its header shows them.
#[derive(Clone, Copy, Default)]
struct Habits {
    /// It quotes what needs no quotes, so its `""` is only a blank and not empty text.
    quotes_freely: bool,
    /// It puts a space after each delimiter.
    pads: bool,
}

pub fn read(content: &[u8], wanted: &Wanted) -> Result<Sheet, Fault> {
    let decoded = plain::read(content).ok_or(Fault::NotText)?;
    let text = decoded.text.unwrap_or_default();
    if text.trim().is_empty() {
        return Err(Fault::Empty);
    }
    let header_with = |delimiter| {
        let rows = Records::new(&text, delimiter).map_while(Result::ok);
        Some((
            delimiter,
            Header::find(rows.map(|record| record.into_row(Habits::default())), &wanted.columns)?,
        ))
    };
    let found = DELIMITERS.into_iter().filter_map(header_with);
    let (delimiter, header) =
        found.min_by_key(|(_, header)| Reverse(header.known())).ok_or(Fault::NoHeader)?;
    let delimiter = if header.headings.len() == 1 { NO_DELIMITER } else { delimiter };

    let names = Records::new(&text, delimiter).map_while(Result::ok).find(|it| it.number == header.row);
    let habits = names.map(|names| Habits::of(&names.fields)).unwrap_or_default();
    let records = Records::new(&text, delimiter).map(|record| Ok(record?.into_row(habits)));
    let mut sheet = rows::collect(records, &header, wanted)?;
    sheet.has_semicolons = delimiter == ';';
    sheet.notes.extend(decoded.warning);
    Ok(sheet)
}

impl Habits {
    fn of(names: &[Field]) -> Self {
        Self {
            quotes_freely: names.iter().any(|name| name.is_quoted && !needs_quotes(&name.text)),
            pads: names.iter().any(|name| !name.is_quoted && name.text.starts_with(' ')),
        }
    }
}

impl Record {
    fn into_row(self, habits: Habits) -> Row {
        let is_alone = self.fields.len() == 1;
        let cell = |Field { text, is_quoted }| {
            let is_spacing = !is_quoted && (habits.pads || is_alone && text.trim().is_empty());
            let text = if is_spacing { text.trim() } else { text.as_str() };
            let is_value = !text.is_empty() || is_quoted && !habits.quotes_freely;
            is_value.then(|| Cell::Text(unprotect(text).into()))
        };
        Row { number: self.number, cells: self.fields.into_iter().map(cell).collect() }
    }
}

struct Records<'a> {
    reader: Reader,
    delimiter: char,
    text: &'a str,
    position: usize,
    /// The spreadsheet's number for the last row. Blank lines count, and line breaks inside a value do not.
    number: usize,
}

impl<'a> Records<'a> {
    fn new(text: &'a str, delimiter: char) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter as u8).build();
        Self { reader, delimiter, text, position: 0, number: 0 }
    }

    fn next_record(&mut self) -> Result<Option<Record>, Fault> {
        let rest = &self.text[self.position..];
        let gap = &rest[..rest.len() - rest.trim_start_matches(['\r', '\n']).len()];
        // The reader ends a record at the CR of a CRLF.
        let is_after_cr = self.text[..self.position].ends_with('\r');
        let gap = if is_after_cr { gap.strip_prefix('\n').unwrap_or(gap) } else { gap };
        self.number += 1 + gap.len() - gap.matches("\r\n").count();

        let mut fields = Vec::new();
        while let Some((field, is_last)) = self.next_field()? {
            fields.push(field);
            if is_last {
                return Ok(Some(Record { number: self.number, fields }));
            }
            if fields.len() > MAX_FIELDS {
                return Err(Fault::TooLarge);
            }
        }
        Ok(None)
    }

    /// The next field, and whether it ends its record.
    fn next_field(&mut self) -> Result<Option<(Field, bool)>, Fault> {
        let (start, mut bytes, mut chunk) = (self.position, Vec::new(), [0; 256]);
        let is_last = loop {
            let (result, read, written) =
                self.reader.read_field(&self.text.as_bytes()[self.position..], &mut chunk);
            self.position += read;
            bytes.extend_from_slice(&chunk[..written]);
            match result {
                ReadFieldResult::Field { record_end } => break record_end,
                ReadFieldResult::End => return Ok(None),
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
            }
        };
        let source = self.text[start..self.position].trim_matches(['\r', '\n', self.delimiter]).trim_end();
        let is_quoted = source.starts_with('"');
        // The reader would take the rows after a stray quote as part of this value.
        if is_quoted && !(source.ends_with('"') && source.matches('"').count().is_multiple_of(2)) {
            return Err(Fault::OpenQuote { row: self.number });
        }
        Ok(Some((Field { text: String::from_utf8_lossy(&bytes).into_owned(), is_quoted }, is_last)))
    }
}

impl Iterator for Records<'_> {
    type Item = Result<Record, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_record().transpose()
    }
}
