//! A workbook's sheets, each as CSV under a heading.

use std::io::Cursor;

use calamine::{Data, ExcelDateTime, Range, Reader, SheetType, Xls, XlsError, open_workbook_auto_from_rs};

use crate::{DAMAGED, ENCRYPTED, Extracted};

/// `None` if it is no workbook.
pub fn read(content: &[u8]) -> Option<Extracted> {
    let Ok(mut workbook) = open_workbook_auto_from_rs(Cursor::new(content)) else {
        let is_encrypted = matches!(Xls::new(Cursor::new(content)), Err(XlsError::Password));
        return is_encrypted.then(|| Extracted::unreadable(ENCRYPTED));
    };
    let (mut sheets, mut uncalculated) = (Vec::new(), false);
    let listed = workbook.sheets_metadata().to_vec();
    for sheet in listed.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet) {
        let Ok(mut cells) = workbook.worksheet_range(&sheet.name) else {
            return Some(Extracted::unreadable(DAMAGED));
        };
        uncalculated |=
            show_formulas(&mut cells, &workbook.worksheet_formula(&sheet.name).unwrap_or_default());
        if !cells.is_empty() {
            sheets.push(format!("## Sheet: {}\n{}", sheet.name, as_csv(&cells)));
        }
    }
    let warning = "Some of its formulas have no saved result, so they are shown as formulas.";
    Some(Extracted { text: Some(sheets.join("\n")), warning: uncalculated.then(|| warning.into()) })
}

/// Puts formulas into cells that have no saved result, which would otherwise look empty. Workbooks that
/// programs write often have such cells. Returns whether there were any.
fn show_formulas(cells: &mut Range<Data>, formulas: &Range<String>) -> bool {
    let (top, left) = formulas.start().unwrap_or_default();
    let mut found = false;
    for (row, column, formula) in formulas.used_cells() {
        let place = (top + row as u32, left + column as u32);
        let is_settable = cells.start().is_some_and(|(top, left)| place.0 >= top && place.1 >= left);
        if matches!(cells.get_value(place), None | Some(Data::Empty)) && is_settable {
            cells.set_value(place, Data::String(format!("={formula}")));
            found = true;
        }
    }
    found
}

fn as_csv(cells: &Range<Data>) -> String {
    let mut csv = csv::Writer::from_writer(Vec::new());
    for row in cells.rows() {
        let fields = row.iter().map(|cell| match cell {
            Data::DateTime(time) => date_or_time(time),
            other => other.to_string(),
        });
        csv.write_record(fields).expect("the rows are equally long");
    }
    String::from_utf8(csv.into_inner().expect("a vector takes any bytes")).expect("the fields are text")
}

/// Formats a date, a time or a duration. Excel stores all three as a number of days.
pub fn date_or_time(time: &ExcelDateTime) -> String {
    if time.is_duration() || time.as_f64() < 1.0 {
        let seconds = (time.as_f64().abs() * 86_400.0).round() as u64;
        let sign = if time.as_f64() < 0.0 { "-" } else { "" };
        return format!("{sign}{:02}:{:02}:{:02}", seconds / 3_600, seconds / 60 % 60, seconds % 60);
    }
    match time.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}
