//! A PDF's text, page by page, so that one bad page does not cost the others.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pdf_extract::{Document, Error, PlainTextOutput, output_doc_page};

use crate::{DAMAGED, ENCRYPTED, Extracted};

const NAMED_PAGES: usize = 20;

pub fn read(content: &[u8]) -> Extracted {
    // Loading also decrypts a file that opens with no password, such as one that only forbids editing.
    let document = match Document::load_mem(content) {
        Ok(document) if !document.is_encrypted() => document,
        Ok(_) | Err(Error::Decryption(_) | Error::InvalidPassword) => {
            return Extracted::unreadable(ENCRYPTED);
        }
        Err(_) => return Extracted::unreadable(DAMAGED),
    };
    let (mut pages, mut blank, mut failed) = (Vec::new(), Vec::new(), Vec::new());
    for number in document.get_pages().into_keys() {
        match page_text(&document, number).as_deref().map(str::trim) {
            None => failed.push(number),
            Some("") => blank.push(number),
            Some(text) => pages.push(format!("## Page {number}\n{text}\n")),
        }
    }
    if pages.is_empty() {
        return Extracted::unreadable(match (blank.is_empty(), failed.is_empty()) {
            (true, true) => DAMAGED,
            (false, true) => {
                "It has no text, so it is probably scanned. Attach its pages as images, or run it through OCR."
            }
            (_, false) => {
                "It is damaged, or its fonts cannot be read. Print it to a new PDF, and attach that."
            }
        });
    }
    let warnings: Vec<_> = [(blank, "have no text, and may be scanned"), (failed, "could not be read")]
        .into_iter()
        .filter(|(numbers, _)| !numbers.is_empty())
        .map(|(numbers, why)| format!("These pages {why}: {}.", list(&numbers)))
        .collect();
    Extracted { text: Some(pages.join("\n")), warning: (!warnings.is_empty()).then(|| warnings.join(" ")) }
}

fn page_text(document: &Document, number: u32) -> Option<String> {
    let mut text = String::new();
    let read = AssertUnwindSafe(|| output_doc_page(document, &mut PlainTextOutput::new(&mut text), number));
    catch_unwind(read).ok()?.ok()?;
    Some(text.replace('\0', ""))
}

fn list(numbers: &[u32]) -> String {
    let named: Vec<_> = numbers.iter().take(NAMED_PAGES).map(u32::to_string).collect();
    named.join(", ") + if numbers.len() > NAMED_PAGES { " and more" } else { "" }
}
