//! Collecting the rows below a header, whichever kind of file they come from.

use takeback_proto::{
    limits::{MAX_TABLE_FILE_BYTES, MAX_TABLE_FILE_CELLS, MAX_TABLE_FILE_ROWS},
    text::shorten,
};

use super::{
    header::{Header, Heading},
    types::{Cell, Fault, Row, Sheet, Wanted},
};

/// Blank rows are skipped, so an export writes this into the first cell of a row that is NULL throughout.
pub const NULL_ROW: &str = r"\N";

/// Whether the text is [`NULL_ROW`], after any number of backslashes. Real text of that form gets one more
/// backslash if it is alone in its row.
pub fn is_null_row_marker(text: &str) -> bool {
    text.starts_with('\\') && text.trim_start_matches('\\') == "N"
}

pub fn collect(
    rows: impl Iterator<Item = Result<Row, Fault>>,
    header: &Header,
    wanted: &Wanted,
) -> Result<Sheet, Fault> {
    let mut sheet = match_columns(header, wanted)?;
    let named = header.headings.iter().rposition(|heading| heading.column().is_some()).map_or(0, |at| at + 1);
    let (mut bytes, mut has_title) = (0, false);
    for row in rows {
        let Row { number, cells } = row?;
        if is_blank(&cells) || number <= header.row {
            has_title |= number < header.row && !is_blank(&cells);
            continue;
        }
        if cells.len() < named {
            return Err(Fault::ShortRow { row: number, values: cells.len(), columns: named });
        }
        let mut kept = Vec::with_capacity(sheet.columns.len());
        for (index, cell) in cells.into_iter().enumerate() {
            match (header.headings.get(index), cell) {
                (Some(Heading::Known(_)), cell) => kept.push(cell),
                // A value past the header's end means that the row is split wrongly, so it is never skipped.
                (Some(_), _) if wanted.skip_unknown => {}
                (_, Some(cell)) if !cell.text().trim().is_empty() => {
                    return Err(Fault::UnnamedValue { row: number, value: shorten(cell.text(), 50) });
                }
                _ => {}
            }
        }
        read_null_row_marker(&mut kept);
        bytes += kept.iter().flatten().map(|cell| cell.text().len()).sum::<usize>();
        sheet.rows.push(Row { number, cells: kept });
        let count = sheet.rows.len();
        if count > MAX_TABLE_FILE_ROWS
            || count * sheet.columns.len() > MAX_TABLE_FILE_CELLS
            || bytes > MAX_TABLE_FILE_BYTES
        {
            return Err(Fault::TooLarge);
        }
    }
    if has_title {
        sheet.notes.push(format!("Row {} names the columns, so what is above it was left out.", header.row));
    }
    Ok(sheet)
}

fn match_columns(header: &Header, wanted: &Wanted) -> Result<Sheet, Fault> {
    let (mut sheet, mut skipped) = (Sheet::default(), Vec::new());
    for heading in &header.headings {
        match heading {
            Heading::Known(column) if sheet.columns.contains(column) => {
                return Err(Fault::RepeatedColumn { name: wanted.columns[*column].clone() });
            }
            Heading::Known(column) => sheet.columns.push(*column),
            Heading::Unknown(name) if wanted.skip_unknown => skipped.push(name.as_str()),
            Heading::Unknown(name) => return Err(Fault::UnknownColumn { name: shorten(name, 100) }),
            Heading::Blank => {}
        }
    }
    if !skipped.is_empty() {
        sheet.notes.push(format!("These columns were left out: {}.", skipped.join(", ")));
    }
    Ok(sheet)
}

fn is_blank(cells: &[Option<Cell>]) -> bool {
    cells.iter().all(Option::is_none)
}

fn read_null_row_marker(cells: &mut [Option<Cell>]) {
    if let [first, rest @ ..] = cells
        && let Some(Cell::Text(text)) = first
        && is_null_row_marker(text)
        && is_blank(rest)
    {
        *first = (text != NULL_ROW).then(|| Cell::Text(text[1..].into()));
    }
}
