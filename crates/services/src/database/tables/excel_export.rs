//! Writing rows as an Excel workbook. A value that Excel would round or misread is written as text.

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet, XlsxError};

use super::{
    catalog::Table,
    error::{TableError, ValueError},
    types::ColumnKind,
};

const EXCEL_DIGITS: usize = 15;
/// Excel takes 1900 for a leap year, so its earlier dates are off by one.
const FIRST_DATE: &str = "1900-03-01";
/// How many rows decide the columns' widths.
const MEASURED_ROWS: usize = 100;

pub fn write(table: &Table, rows: &[Vec<Option<String>>]) -> Result<Vec<u8>, TableError> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    // If Excel does not allow the table's name, the sheet keeps its default one.
    sheet.set_name(&table.name).ok();
    sheet.set_freeze_panes(1, 0)?.set_formula_result_default("");

    let heading = Format::new().set_bold().set_num_format("@");
    for (x, column) in (0..).zip(&table.columns) {
        let values = rows.iter().take(MEASURED_ROWS).filter_map(|row| row[usize::from(x)].as_ref());
        let widest = values.chain([&column.name]).map(|text| text.chars().count()).max().unwrap_or_default();
        sheet.set_column_width(x, widest.clamp(8, 50) as f64 + 2.0)?;
        if let Some(format) = number_format(column.kind) {
            sheet.set_column_format(x, &Format::new().set_num_format(format))?;
        }
        sheet.write_string_with_format(0, x, &column.name, &heading)?;
    }
    for (y, row) in (1..).zip(rows) {
        for ((x, column), text) in (0..).zip(&table.columns).zip(row) {
            let Some(text) = text else { continue };
            write_cell(sheet, y, x, text, column.kind).map_err(|error| match error {
                XlsxError::MaxStringLengthExceeded => {
                    ValueError::TooLongForExcel.at(Some(y as usize), &column.name)
                }
                other => other.into(),
            })?;
        }
    }
    Ok(workbook.save_to_buffer()?)
}

/// With `@`, text stays text even after its cell is edited.
fn number_format(kind: ColumnKind) -> Option<&'static str> {
    match kind {
        ColumnKind::Text | ColumnKind::Other | ColumnKind::Time => Some("@"),
        ColumnKind::Integer => Some("0"),
        ColumnKind::Date => Some("yyyy-mm-dd"),
        ColumnKind::Timestamp => Some("yyyy-mm-dd hh:mm:ss"),
        ColumnKind::Decimal | ColumnKind::Float | ColumnKind::Boolean => None,
    }
}

fn write_cell(sheet: &mut Worksheet, y: u32, x: u16, text: &str, kind: ColumnKind) -> Result<(), XlsxError> {
    if let Some(number) = exact_number(text, kind) {
        sheet.write_number(y, x, number)?;
    } else if let Some(date) = exact_date(text, kind) {
        sheet.write_datetime(y, x, date)?;
    } else if kind == ColumnKind::Boolean && ["true", "false"].contains(&text) {
        sheet.write_boolean(y, x, text == "true")?;
    } else if text.is_empty() {
        // A blank cell is NULL. Only a formula can give empty text.
        sheet.write_formula(y, x, "=\"\"")?;
    } else {
        sheet.write_string(y, x, text)?;
    }
    Ok(())
}

fn exact_number(text: &str, kind: ColumnKind) -> Option<f64> {
    let fits = match kind {
        ColumnKind::Float => true,
        ColumnKind::Integer | ColumnKind::Decimal => {
            let digits = if text.contains('.') { text.trim_end_matches('0') } else { text };
            digits.bytes().filter(u8::is_ascii_digit).count() <= EXCEL_DIGITS
        }
        _ => false,
    };
    fits.then(|| text.parse().ok()).flatten().filter(|number: &f64| number.is_finite())
}

/// Excel has no time zones, no microseconds and no years BC.
fn exact_date(text: &str, kind: ColumnKind) -> Option<ExcelDateTime> {
    let shape = match kind {
        ColumnKind::Date => "2024-02-01",
        ColumnKind::Timestamp => "2024-02-01 18:05:00",
        _ => return None,
    };
    (text.len() == shape.len() && text >= FIRST_DATE)
        .then(|| ExcelDateTime::parse_from_str(text).ok())
        .flatten()
}
