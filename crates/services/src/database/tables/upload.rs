//! Turning an uploaded file into rows for a table. The file itself is parsed in a scratch sandbox.

use takeback_app::AppHandle;
use takeback_error::Result;
use takeback_extract::table::{Cell, Fault, Row, Sheet, Wanted};
use takeback_proto::{
    limits::{MAX_TABLE_FILE_BYTES, MAX_TABLE_FILE_CELLS},
    text::shorten,
};
use tokio::task::spawn_blocking;

use super::{
    catalog::Table,
    error::{TableError, ValueError},
    input::{Input, InputRow, Value},
    spelling::Spelling,
    types::{ColumnKind, ImportOptions, TableColumn},
};

/// The most text, with room for JSON's escapes and for what it puts around each cell.
const MAX_PARSED_BYTES: u64 = (3 * MAX_TABLE_FILE_BYTES + 16 * MAX_TABLE_FILE_CELLS) as u64;
const EXCEL_DIGITS: usize = 15;
const MAX_NOTES: usize = 5;

pub struct Upload {
    pub input: Input,
    pub notes: Vec<String>,
}

pub async fn read(app: &AppHandle, table: &Table, options: &ImportOptions, file: Vec<u8>) -> Result<Upload> {
    let wanted = Wanted {
        columns: table.columns.iter().map(|column| column.name.clone()).collect(),
        sheet: options.sheet.clone(),
        skip_unknown: options.skip_unknown == Some(true),
    };
    let mut request = serde_json::to_vec(&wanted).expect("it is plain data");
    request.push(b'\n');
    request.extend(file);
    let parsed = app.parse_untrusted("extract-table", request, MAX_PARSED_BYTES).await?;
    let parsed = parsed.ok_or(TableError::TooComplex)?;

    let table = table.clone();
    let spelling = Spelling { dates: options.dates, decimal: options.decimal, distrusts_points: false };
    let convert = move || match serde_json::from_str::<Result<Sheet, Fault>>(parsed.get()) {
        Ok(Ok(sheet)) => convert(sheet, &table, spelling),
        Ok(Err(fault)) => Err(TableError::Unreadable { fault, columns: wanted.columns }),
        Err(_) => Err(TableError::TooComplex),
    };
    Ok(spawn_blocking(convert).await??)
}

fn convert(sheet: Sheet, table: &Table, mut spelling: Spelling) -> Result<Upload, TableError> {
    // The answer comes from a sandbox, so its shape is checked.
    let columns: Option<Vec<_>> = sheet.columns.iter().map(|&index| table.columns.get(index)).collect();
    let columns = columns.filter(|columns| sheet.rows.iter().all(|row| row.cells.len() == columns.len()));
    let columns = columns.ok_or(TableError::TooComplex)?;
    if sheet.rows.is_empty() {
        return Err(TableError::NoRows);
    }

    spelling.distrusts_points = sheet.has_semicolons;
    let cells = sheet.rows.iter().flat_map(|row| row.cells.iter().zip(&columns));
    spelling.learn(cells.filter_map(|(cell, column)| match cell {
        Some(Cell::Text(text)) => Some((text.as_str(), column.kind)),
        _ => None,
    }));

    let is_generated = |column: &TableColumn| table.generated.contains(&column.name);
    let mut rows = Vec::new();
    for Row { number, cells } in sheet.rows {
        let kept = cells.into_iter().zip(&columns).filter(|(_, column)| !is_generated(column));
        let values = kept.map(|(cell, column)| {
            value(cell, column, &spelling).map_err(|cause| cause.at(Some(number), &column.name))
        });
        rows.push(InputRow { number: Some(number), values: values.collect::<Result<_, _>>()? });
    }
    let (generated, columns): (Vec<_>, Vec<_>) = columns.into_iter().cloned().partition(is_generated);
    let mut notes: Vec<_> = sheet.notes.iter().take(MAX_NOTES).map(|note| shorten(note, 500)).collect();
    notes.extend(generated.iter().map(|it| format!("The database works out “{}” itself.", it.name)));
    Ok(Upload { input: Input { columns, rows }, notes })
}

fn value(cell: Option<Cell>, column: &TableColumn, spelling: &Spelling) -> Result<Value, ValueError> {
    use ColumnKind::{Date, Decimal, Float, Integer, Other, Text, Timestamp};
    match (cell, column.kind) {
        (None, _) => blank(column),
        (Some(Cell::Error(error)), _) => Err(ValueError::CellError(shorten(&error, 50))),
        (Some(Cell::Uncalculated), _) => Err(ValueError::Uncalculated),
        (Some(Cell::Number(number)), Integer | Text) if whole_digits(&number) > EXCEL_DIGITS => {
            Err(ValueError::Rounded(shorten(&number, 50)))
        }
        // A workbook's number has only one meaning, however the file's text is spelled.
        (Some(Cell::Number(number)), Integer | Decimal | Float) => {
            spelling.read(&number, Text).map(Value::Text)
        }
        (Some(Cell::Number(number)), Date | Timestamp) if number.len() < "20240201".len() => {
            Err(ValueError::SerialDate(number))
        }
        (Some(Cell::Text(text) | Cell::Number(text)), kind) => {
            let is_blank =
                !matches!(kind, Text | Other) && ["", "NULL", "null", r"\N"].contains(&text.trim());
            if is_blank { blank(column) } else { spelling.read(&text, kind).map(Value::Text) }
        }
    }
}

fn blank(column: &TableColumn) -> Result<Value, ValueError> {
    match column {
        TableColumn { is_nullable: true, .. } => Ok(Value::Null),
        TableColumn { has_default: true, .. } => Ok(Value::Default),
        TableColumn { kind: ColumnKind::Text, is_key: false, .. } => Ok(Value::Text(String::new())),
        _ => Err(ValueError::Missing),
    }
}

fn whole_digits(number: &str) -> usize {
    number.trim_start_matches('-').bytes().take_while(u8::is_ascii_digit).count()
}
