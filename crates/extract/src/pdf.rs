//! A PDF's text, laid out as on the page. pdf-inspector can also write Markdown, but it runs the rows of a table
//! together when it does not recognise one, and a price would then belong to the wrong item.

use std::collections::BTreeMap;

use pdf_inspector::{PdfError, TextItem, classify_pdf_mem, extract_text_with_positions_mem, types::ItemType};

use crate::{DAMAGED, ENCRYPTED, Extracted};

const MAX_LISTED_PAGES: usize = 20;
/// The width of one column of the text output, in PDF points.
const COLUMN_POINTS: f32 = 6.0;
const MAX_COLUMN: usize = 300;

pub fn read(content: &[u8]) -> Extracted {
    let parsed = classify_pdf_mem(content)
        .and_then(|pdf| Ok((pdf.page_count, extract_text_with_positions_mem(content)?)));
    let (page_count, items) = match parsed {
        Ok(parsed) => parsed,
        Err(PdfError::Encrypted) => return Extracted::unreadable(ENCRYPTED),
        Err(_) => return Extracted::unreadable(DAMAGED),
    };
    let mut pages = BTreeMap::<_, Vec<_>>::new();
    for item in items {
        if matches!(item.item_type, ItemType::Text | ItemType::FormField) && !item.text.trim().is_empty() {
            pages.entry(item.page).or_default().push(item);
        }
    }
    if pages.is_empty() {
        return Extracted::unreadable(
            "It has no text, so it is probably scanned. Attach its pages as images, or run it through OCR.",
        );
    }
    let blank: Vec<_> = (1..=page_count).filter(|number| !pages.contains_key(number)).collect();
    let pages: Vec<_> =
        pages.into_iter().map(|(number, items)| format!("## Page {number}\n{}", lay_out(items))).collect();
    let text = pages.join("\n").replace('\0', "\u{fffd}");
    let warnings = [
        (!blank.is_empty())
            .then(|| format!("These pages have no text, and may be scanned: {}.", list(&blank))),
        text.contains('\u{fffd}').then(|| "Some of its letters could not be read from its fonts.".into()),
    ];
    Extracted {
        text: Some(text),
        warning: warnings.into_iter().flatten().reduce(|all, next| all + " " + &next),
    }
}

/// Puts pieces with the same baseline on one line, and pads wide gaps so that columns stay under their headings.
fn lay_out(mut items: Vec<TextItem>) -> String {
    items.sort_by(|a, b| b.y.total_cmp(&a.y));
    let margin = items.iter().map(|item| item.x).fold(f32::INFINITY, f32::min);
    let (mut text, mut rest) = (String::new(), &mut items[..]);
    while let Some(first) = rest.first() {
        let shares_line = |item: &&TextItem| first.y - item.y <= first.font_size.min(item.font_size) * 0.4;
        let count = rest.iter().take_while(shares_line).count().max(1);
        let (row, below) = rest.split_at_mut(count);
        row.sort_by(|a, b| a.x.total_cmp(&b.x));
        text += line(row, margin).trim_end();
        text.push('\n');
        rest = below;
    }
    text
}

fn line(row: &[TextItem], margin: f32) -> String {
    let (mut line, mut end) = (String::new(), margin);
    for item in row {
        let (gap, column) = (item.x - end, ((item.x - margin) / COLUMN_POINTS) as usize);
        let spaces = match gap / item.font_size {
            ..0.15 => 0,
            ..1.0 => usize::from(!line.is_empty() && !line.ends_with(' ')),
            _ => column.min(MAX_COLUMN).saturating_sub(line.chars().count()).max(2),
        };
        // Cells that overlap, as when a long text is clipped, must not run into one word.
        let overlaps = gap < -item.font_size && !line.is_empty();
        line += &" ".repeat(spaces.max(overlaps.into()));
        line += &item.text;
        end = item.x + item.width;
    }
    line
}

fn list(numbers: &[u32]) -> String {
    let named: Vec<_> = numbers.iter().take(MAX_LISTED_PAGES).map(u32::to_string).collect();
    named.join(", ") + if numbers.len() > MAX_LISTED_PAGES { " and more" } else { "" }
}
