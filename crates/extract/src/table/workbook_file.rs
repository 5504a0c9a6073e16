//! Reading one sheet of an Excel or OpenDocument workbook.

use std::io::Cursor;

use calamine::{
    Data, ExcelDateTime, Range, Reader, SheetType, SheetVisible, Xls, XlsError, Xlsx, XlsxError,
    open_workbook_auto_from_rs,
};

use super::{
    header::Header,
    rows,
    types::{Cell, Fault, Row, Sheet, Wanted},
};
use crate::workbook::date_or_time;

/// A cell can't hold empty text, so an export writes this formula for it.
const EMPTY_TEXT: &str = "\"\"";

struct Candidate {
    name: String,
    values: Range<Data>,
    header: Header,
}

pub fn read(content: &[u8], wanted: &Wanted) -> Result<Sheet, Fault> {
    let mut workbook = open_workbook_auto_from_rs(Cursor::new(content)).map_err(|_| why_unopened(content))?;
    let mut listed = workbook.sheets_metadata().to_vec();
    listed.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheets: Vec<_> = listed.iter().map(|sheet| sheet.name.clone()).collect();
    listed.retain(|sheet| match &wanted.sheet {
        Some(name) => sheet.name.trim().to_lowercase() == name.trim().to_lowercase(),
        None => sheet.visible == SheetVisible::Visible,
    });
    if listed.is_empty() {
        return Err(Fault::NoSuchSheet { sheets });
    }

    let mut candidates = Vec::new();
    for sheet in listed {
        let values = workbook.worksheet_range(&sheet.name).map_err(|_| Fault::Damaged)?;
        let header = Header::find(rows_of(&values, &Range::empty()), &wanted.columns);
        candidates.extend(header.map(|header| Candidate { name: sheet.name, values, header }));
    }
    let most = candidates.iter().map(|it| it.header.known()).max().ok_or(Fault::NoHeader)?;
    candidates.retain(|it| it.header.known() == most);
    let [Candidate { name, values, header }] = &candidates[..] else {
        return Err(Fault::SeveralSheets { sheets: candidates.into_iter().map(|it| it.name).collect() });
    };

    let formulas = workbook.worksheet_formula(name).unwrap_or_default();
    let mut sheet = rows::collect(rows_of(values, &formulas).map(Ok), header, wanted)?;
    if sheets.len() > 1 && wanted.sheet.is_none() {
        sheet.notes.push(format!("Only the sheet “{name}” was read."));
    }
    Ok(sheet)
}

fn why_unopened(content: &[u8]) -> Fault {
    let is_encrypted = matches!(Xlsx::new(Cursor::new(content)), Err(XlsxError::Password))
        || matches!(Xls::new(Cursor::new(content)), Err(XlsError::Password));
    if is_encrypted { Fault::Encrypted } else { Fault::Damaged }
}

fn rows_of<'a>(values: &'a Range<Data>, formulas: &'a Range<String>) -> impl Iterator<Item = Row> + 'a {
    let ((top, left), (bottom, right)) =
        (values.start().unwrap_or_default(), values.end().unwrap_or_default());
    // The last rows may hold only formulas with no result.
    let bottom = bottom.max(formulas.end().unwrap_or_default().0);
    (top..=bottom).map(move |row| {
        let cell_at = |column| {
            let formula = formulas.get_value((row, column)).map_or("", String::as_str);
            cell(values.get_value((row, column)).unwrap_or(&Data::Empty), formula)
        };
        Row { number: row as usize + 1, cells: (left..=right).map(cell_at).collect() }
    })
}

fn cell(value: &Data, formula: &str) -> Option<Cell> {
    Some(match value {
        _ if formula == EMPTY_TEXT => Cell::Text(String::new()),
        Data::Empty if formula.is_empty() => return None,
        Data::Empty => Cell::Uncalculated,
        Data::String(text) if text.is_empty() => return None,
        Data::Int(_) | Data::Float(_) => Cell::Number(value.to_string()),
        Data::DateTime(time) => Cell::Text(with_milliseconds(time)),
        Data::Error(_) => Cell::Error(value.to_string()),
        _ => Cell::Text(value.to_string()),
    })
}

fn with_milliseconds(time: &ExcelDateTime) -> String {
    let text = date_or_time(time);
    let has_date_and_time = text.contains(' ');
    match has_date_and_time.then(|| time.to_ymd_hms_milli().6) {
        None | Some(0) => text,
        Some(milliseconds) => format!("{text}.{milliseconds:03}"),
    }
}
