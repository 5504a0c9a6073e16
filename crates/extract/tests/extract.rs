//! Files as people save them. Those in `files/` were written by openpyxl, xlwt, msoffcrypto, fpdf2, pypdf
//! and Chromium.

use std::fs;

use takeback_extract::{Extracted, extract};

fn file(name: &str) -> Vec<u8> {
    fs::read(format!("{}/tests/files/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[track_caller]
fn assert_warns(extracted: &Extracted, cause: &str) {
    let warning = extracted.warning.as_deref().unwrap_or_default();
    assert!(warning.contains(cause) && warning.is_empty() == cause.is_empty(), "{extracted:?}");
}

#[test]
fn documents_give_their_text() {
    let menu = "## Page 1\nCafé menu\n\n## Page 3\nSoup 4.50\n";
    let prices = "## Sheet: Prices\nitem,price,since,opens\nяблоко,1.5,2024-02-01,09:30:00\n\
                  \"pear, \"\"ripe\"\"\",2,2024-02-01 18:05:00,\ntotal,=SUM(B2:B3),,\n\n## Sheet: Staff\nZoë,007\n";
    for (name, text, warning) in [
        ("menu.pdf", menu, "may be scanned: 2."),
        ("read-only.pdf", menu, "may be scanned: 2."),
        ("menu.docx", "Café menu_2 *new*\n\n| item | price |\n| --- | --- |\n| яблоко | 1.50 |", ""),
        ("prices.xlsx", prices, "no saved result"),
        ("prices.xls", "## Sheet: Prices\nяблоко,1.5\n", ""),
    ] {
        let extracted = extract(name, &file(name));
        assert_eq!(extracted.text.as_deref(), Some(text), "{name}");
        assert_warns(&extracted, warning);
        assert_eq!(extract("renamed.csv", &file(name)), extracted);
    }
}

#[test]
fn a_pdf_keeps_its_words_rows_and_columns() {
    let text = extract("printed.pdf", &file("printed.pdf")).text.unwrap();
    let line = |start| text.lines().find(|line| line.trim().starts_with(start)).unwrap();
    let words = |start| line(start).split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(
        ["Leek", "яблоко", "Open"].map(words),
        ["Leek and potato 5", "яблоко 12 1.50", "Open in office hours"]
    );
    let column = |start, cell| line(start).split_once(cell).unwrap().0.chars().count();
    assert_eq!(column("pear", "2.00"), column("Item", "Price"), "{text}");
}

#[test]
fn text_is_the_same_in_any_encoding() {
    let clean = "товар;цена\nяблоко;12\nгруша;15\n";
    let utf16 =
        |order: fn(u16) -> [u8; 2]| format!("\u{feff}{clean}").encode_utf16().flat_map(order).collect();
    for (content, warning) in [
        (clean.into(), ""),
        (format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(), ""),
        (clean.replace('\n', "\r").into(), ""),
        (utf16(u16::to_le_bytes), ""),
        (utf16(u16::to_be_bytes), ""),
        (encoding_rs::WINDOWS_1251.encode(clean).0.into_owned(), "read as windows-1251"),
    ] {
        let extracted = extract("prices.csv", &content);
        assert_eq!(extracted.text.as_deref(), Some(clean));
        assert_warns(&extracted, warning);
    }
    assert_warns(&extract("export.xls", b"<table><tr><td>1</table>"), "plain text");
}

#[test]
fn a_file_with_no_text_names_the_cause() {
    let half = |name| file(name)[..file(name).len() / 2].to_vec();
    for (name, content, cause) in [
        ("scanned.pdf", file("scanned.pdf"), "scanned"),
        ("locked.pdf", file("locked.pdf"), "password"),
        ("locked.xlsx", file("locked.xlsx"), "password"),
        ("menu.pdf", half("menu.pdf"), "damaged"),
        ("menu.docx", half("menu.docx"), "damaged"),
        ("prices.xlsx", half("prices.xlsx"), "damaged"),
        ("prices.xls", half("prices.xls"), "damaged"),
        ("empty.csv", Vec::new(), "empty"),
        ("wide.csv", b"a\0,\0b\0".into(), "UTF-16"),
        ("song.mp3", b"ID3\x04\0\0".into(), "this kind of file"),
    ] {
        let extracted = extract(name, &content);
        assert_eq!(extracted.text, None, "{name}");
        assert_warns(&extracted, cause);
    }
}
