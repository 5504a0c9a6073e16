//! Tables as people save them. `files/orders.xlsx` was written by openpyxl.

use std::fs;

use takeback_extract::table::{
    Cell, Fault, Sheet, Wanted,
    csv_text::{protect, unprotect},
    read,
};
use takeback_proto::limits::MAX_TABLE_FILE_ROWS;

fn file(name: &str) -> Vec<u8> {
    fs::read(format!("{}/tests/files/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn wanted(columns: &[&str]) -> Wanted {
    Wanted { columns: columns.iter().map(|name| name.to_string()).collect(), ..Wanted::default() }
}

fn people(content: impl AsRef<[u8]>) -> Result<Sheet, Fault> {
    read(content.as_ref(), &wanted(&["id", "full_name"]))
}

/// Each row's cells in the table's order, such as "1|Zoë", with "∅" for a blank.
fn lines(sheet: &Sheet) -> Vec<String> {
    let line = |cells: &[Option<Cell>]| {
        let mut cells: Vec<_> = sheet.columns.iter().zip(cells).collect();
        cells.sort_by_key(|(column, _)| **column);
        cells.iter().map(|(_, cell)| cell.as_ref().map_or("∅", Cell::text)).collect::<Vec<_>>().join("|")
    };
    sheet.rows.iter().map(|row| line(&row.cells)).collect()
}

#[test]
fn every_way_to_save_a_csv_file_gives_the_same_rows() {
    let clean = "id,full_name\n1,Zoë Müller\n2,\"José, \"\"Pepe\"\"\"\n3,\n";
    let with = |delimiter| clean.replace(',', delimiter).replace(&format!("é{delimiter}"), "é,").into_bytes();
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants: [Vec<u8>; 14] = [
        clean.into(),
        clean.trim_end().into(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
        clean.replace('\n', "\r").into(),
        utf16,
        encoding_rs::WINDOWS_1252.encode(clean).0.into(),
        with(";"),
        with("\t"),
        [b"sep=;\n".to_vec(), with(";")].concat(),
        format!("People, as of May\n\n{clean}\n,\n  \n").into(),
        clean.replace('\n', ",\n").into(),
        " Full Name ,ID\nZoë Müller,1\n\"José, \"\"Pepe\"\"\",2\n,3".into(),
        "id, full_name\n1, Zoë Müller\n2,\"José, \"\"Pepe\"\"\"\n3, \n".into(),
        "\"id\",\"full_name\"\n\"1\",\"Zoë Müller\"\n\"2\",\"José, \"\"Pepe\"\"\"\n\"3\",\"\"\n".into(),
    ];
    for content in variants {
        let shown = String::from_utf8_lossy(&content);
        let sheet = people(&content).unwrap_or_else(|fault| panic!("{fault:?} for {shown:?}"));
        assert_eq!(lines(&sheet), ["1|Zoë Müller", "2|José, \"Pepe\"", "3|∅"], "{shown:?}");
    }
}

#[test]
fn rows_are_numbered_as_in_a_spreadsheet_and_empty_text_is_not_blank() {
    let sheet = people("\r\nid,full_name\r\n1,\"two\r\nlines\"\r\n\r\n2,\"\"\r\n\\N,\r\n\\\\N,\r\n").unwrap();
    assert_eq!(lines(&sheet), ["1|two\r\nlines", "2|", "∅|∅", "\\N|∅"]);
    assert_eq!(sheet.rows.iter().map(|row| row.number).collect::<Vec<_>>(), [3, 5, 6, 7]);
    assert_eq!(lines(&people("full_name\nSmith, Jo\n").unwrap()), ["Smith, Jo"]);
}

#[test]
fn a_file_that_could_be_misread_is_refused() {
    for (content, fault) in [
        (" \n", Fault::Empty),
        ("i\0d\0", Fault::NotText),
        ("PK\x03\x04 cut short", Fault::Damaged),
        ("1,Zoë\n", Fault::NoHeader),
        ("id,age\n1,2\n", Fault::UnknownColumn { name: "age".into() }),
        ("id,ID\n1,2\n", Fault::RepeatedColumn { name: "id".into() }),
        ("id,full_name\n1,Smith,Jo\n", Fault::UnnamedValue { row: 2, value: "Jo".into() }),
        ("id,full_name\n1,Jo\n2", Fault::ShortRow { row: 3, values: 1, columns: 2 }),
        ("id,full_name\n1,\"Jo\n2,Al\n", Fault::OpenQuote { row: 2 }),
        ("id,full_name\n1,\"Jo\n2,\"Al\"\n", Fault::OpenQuote { row: 2 }),
        (&format!("id\n{}", "1\n".repeat(MAX_TABLE_FILE_ROWS + 1)), Fault::TooLarge),
    ] {
        assert_eq!(people(content), Err(fault));
    }
    assert_eq!(people(file("locked.xlsx")), Err(Fault::Encrypted));
}

#[test]
fn a_workbook_gives_the_sheet_that_fits() {
    let mut orders = wanted(&["code", "price", "paid", "due", "sent_at"]);
    let sheet = read(&file("orders.xlsx"), &orders).unwrap();
    assert_eq!(
        lines(&sheet),
        ["007|1.234|true|2024-02-01|2024-02-01 18:05:00.250", "42|2|false|13/02/2024|∅"]
    );
    assert_eq!((sheet.rows[1].number, &sheet.rows[1].cells[1]), (6, &Some(Cell::Number("2".into()))));
    assert!(sheet.notes[0].starts_with("Row 3 names") && sheet.notes[1].contains("“Orders”"), "{sheet:?}");

    orders.sheet = Some("read me".into());
    assert_eq!(read(&file("orders.xlsx"), &orders), Err(Fault::NoHeader));
    orders.sheet = Some("Sales".into());
    let sheets = vec!["Read me".into(), "Orders".into()];
    assert_eq!(read(&file("orders.xlsx"), &orders), Err(Fault::NoSuchSheet { sheets }));

    let prices = Wanted { skip_unknown: true, ..wanted(&["price", "opens"]) };
    let sheet = read(&file("prices.xlsx"), &prices).unwrap();
    assert_eq!(lines(&sheet)[0], "1.5|09:30:00");
    assert_eq!(sheet.rows[2].cells[0], Some(Cell::Uncalculated));
    let both = Wanted { skip_unknown: true, ..wanted(&["item", "Zoë"]) };
    let sheets = vec!["Prices".into(), "Staff".into()];
    assert_eq!(read(&file("prices.xlsx"), &both), Err(Fault::SeveralSheets { sheets }));
}

#[test]
fn only_text_that_a_spreadsheet_would_change_is_protected() {
    let at_risk = [
        "=1+1", "+49 30", "-x", "@home", " =A1", "\tx", "007", "1e5", "1/2", "$5", "SEPT2", "TRUE", "#N/A",
        "'007",
    ];
    for text in at_risk {
        assert_eq!(protect(text), format!("'{text}"));
        assert_eq!(unprotect(&protect(text)), text);
    }
    for text in ["", "milk", "'tis", "'", "a=b", "12 Main Street", "May", "#1 fan"] {
        assert_eq!((&*protect(text), unprotect(text)), (text, text));
    }
}
