//! Finding the row that names the columns, and the table's column for each name.

use super::types::{Cell, Row};

/// How many rows are searched. A title or a note may stand above the header.
pub const SEARCHED_ROWS: usize = 20;

pub struct Header {
    pub row: usize,
    pub headings: Vec<Heading>,
}

pub enum Heading {
    /// The index of the table's column.
    Known(usize),
    Unknown(String),
    Blank,
}

impl Header {
    /// The row that names the most columns, and the first of several such. `None` if no row names any.
    pub fn find(rows: impl Iterator<Item = Row>, columns: &[String]) -> Option<Self> {
        let loose_columns: Vec<_> = columns.iter().map(|name| loose(name)).collect();
        let heading = |cell: &Option<Cell>| {
            let name = cell.as_ref().map_or("", Cell::text);
            if let Some(exact) = columns.iter().position(|column| column == name) {
                return Heading::Known(exact);
            }
            let wanted = loose(name);
            let mut alike = (0..columns.len()).filter(|&index| loose_columns[index] == wanted);
            match (alike.next(), alike.next()) {
                _ if name.trim().is_empty() => Heading::Blank,
                (Some(only), None) => Heading::Known(only),
                _ => Heading::Unknown(name.trim().into()),
            }
        };
        rows.filter(|row| row.cells.iter().any(Option::is_some))
            .take(SEARCHED_ROWS)
            .map(|row| Self { row: row.number, headings: row.cells.iter().map(heading).collect() })
            .filter(|header| header.known() > 0)
            .min_by_key(|header| usize::MAX - header.known())
    }

    /// How many of the table's columns it names.
    pub fn known(&self) -> usize {
        let mut known: Vec<_> = self.headings.iter().filter_map(Heading::column).collect();
        known.sort_unstable();
        known.dedup();
        known.len()
    }
}

impl Heading {
    pub fn column(&self) -> Option<usize> {
        if let Self::Known(column) = self { Some(*column) } else { None }
    }
}

/// "First Name", "first_name" and "firstName" are all the same.
fn loose(name: &str) -> String {
    name.to_lowercase().replace(|letter: char| letter.is_whitespace() || "_-".contains(letter), "")
}
