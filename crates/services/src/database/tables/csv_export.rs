//! Writing rows as CSV. The `csv` crate can't write NULL and empty text differently, so the quoting is done here.

use std::borrow::Cow;

use takeback_extract::table::csv_text::{needs_quotes, protect};

use super::types::{ColumnKind, TableColumn};

/// Without it, Excel does not read the file as UTF-8.
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub fn write(columns: &[TableColumn], rows: &[Vec<Option<String>>]) -> Vec<u8> {
    let mut file = String::from(BYTE_ORDER_MARK);
    add_line(&mut file, columns.iter().map(|column| Some(protect(&column.name))));
    for row in rows {
        let cells = row.iter().zip(columns);
        add_line(&mut file, cells.map(|(text, column)| Some(spelled(text.as_deref()?, column.kind))));
    }
    file.into_bytes()
}

/// Numbers, dates and booleans are left for the spreadsheet to recognise.
fn spelled(text: &str, kind: ColumnKind) -> Cow<'_, str> {
    let is_text = match kind {
        ColumnKind::Text | ColumnKind::Other => true,
        ColumnKind::Boolean => false,
        // `-Infinity` would be taken for a formula.
        _ => !text.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit()),
    };
    if is_text { protect(text) } else { text.into() }
}

fn add_line<'a>(file: &mut String, cells: impl Iterator<Item = Option<Cow<'a, str>>>) {
    for (index, cell) in cells.enumerate() {
        if index > 0 {
            file.push(',');
        }
        match cell {
            Some(text) if needs_quotes(&text) => file.extend(["\"", &text.replace('"', "\"\""), "\""]),
            Some(text) => file.push_str(&text),
            None => {}
        }
    }
    file.push_str("\r\n");
}
