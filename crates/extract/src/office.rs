//! Office files: Word and PowerPoint as Markdown, and workbooks through [`workbook`].

use undoc::{
    Error, FormatType,
    render::{RenderOptions, to_markdown},
};

use crate::{DAMAGED, ENCRYPTED, Extracted, workbook};

/// `None` if it is no Office file that can be recognised.
pub fn read(content: &[u8]) -> Option<Extracted> {
    match undoc::detect_format_from_bytes(content) {
        Ok(FormatType::Doc | FormatType::Docx | FormatType::Pptx) => Some(document(content)),
        Err(Error::Encrypted) => Some(Extracted::unreadable(ENCRYPTED)),
        // calamine also knows formats that undoc does not, such as OpenDocument's.
        _ => workbook::read(content),
    }
}

fn document(content: &[u8]) -> Extracted {
    let options = RenderOptions {
        escape_special_chars: false,
        include_headers_footers: true,
        include_images: false,
        preserve_line_breaks: true,
        ..RenderOptions::default()
    };
    match undoc::parse_bytes(content).and_then(|document| to_markdown(&document, &options)) {
        Ok(text) => Extracted::whole(text),
        Err(Error::Encrypted) => Extracted::unreadable(ENCRYPTED),
        Err(_) => Extracted::unreadable(DAMAGED),
    }
}
