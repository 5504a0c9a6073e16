//! Splitting SQL into statements, and a dump's `COPY` blocks into rows, as psql does. It streams, and never
//! panics, whatever the input.

use bstr::ByteSlice;
use takeback_error::Result;

use crate::error::RowsError;

pub const MAX_STATEMENT_BYTES: usize = 256 << 20;
/// Begins a comment that tells the loader what follows. The four constants below are the directives.
pub const DIRECTIVE: &str = "-- takeback: ";
pub const ROLES: &str = "roles";
pub const DATABASE: &str = "database";
/// Followed by the name of a relation that has stored values, as JSON.
pub const HAS_STORED_VALUES: &str = "has stored values: ";
pub const STORED_VALUES: &str = "stored values";
const END_OF_ROWS: &[u8] = b"\\.\n";

#[derive(Debug, PartialEq, Eq)]
pub enum Item {
    /// A whole statement, with its semicolon.
    Statement(Vec<u8>),
    /// What follows the last semicolon.
    Unfinished(Vec<u8>),
    /// A `COPY … FROM stdin;`, whose data [`Script::rows`] gives next.
    Copy(Vec<u8>),
    Directive(String),
}

/// The tokens that matter for finding the end of a `BEGIN ATOMIC` body, which has semicolons of its own.
#[derive(Clone, Copy, PartialEq)]
enum Token {
    Begin,
    StartOfInnerStatement,
    EndOfBody,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Sql,
    StartOfRow,
    InsideRow,
}

pub struct Script<I> {
    chunks: I,
    buffer: Vec<u8>,
    /// How much of the buffer is used up. Every offset below counts from here.
    used: usize,
    place: Place,
    /// `standard_conforming_strings` is off.
    backslashes_escape: bool,
    /// All that was read since [`take_text`](Self::take_text) was last called, except rows. `None` before that.
    text: Option<Vec<u8>>,
}

impl<I: Iterator<Item = Result<Vec<u8>>>> Script<I> {
    pub fn new(chunks: I) -> Self {
        Self { chunks, buffer: Vec::new(), used: 0, place: Place::Sql, backslashes_escape: false, text: None }
    }

    /// The exact bytes that were read since the last call, with comments but without rows.
    pub(crate) fn take_text(&mut self) -> Vec<u8> {
        self.text.replace(Vec::new()).unwrap_or_default()
    }

    /// Passes over comments, psql's own commands, and any rows that were not read.
    pub fn next_item(&mut self) -> Result<Option<Item>> {
        while self.rows()?.is_some() {}
        while let Some(byte) = self.byte(0)? {
            if self.has(0, DIRECTIVE.as_bytes())? {
                let end = self.after(0, b"\n")?;
                return Ok(Some(Item::Directive(
                    self.take(end)[DIRECTIVE.len()..].trim().to_str_lossy().into(),
                )));
            }
            let skipped = match byte {
                b'\\' => self.after(0, b"\n")?,
                b';' => 1,
                _ => self.after_blank(0)?,
            };
            if skipped == 0 {
                return self.statement().map(Some);
            }
            self.skip(skipped);
        }
        Ok(None)
    }

    /// The next piece of a `COPY`'s data. A long row comes in several.
    pub fn rows(&mut self) -> Result<Option<Vec<u8>>> {
        if self.place == Place::StartOfRow && self.has(0, END_OF_ROWS)? {
            self.skip(END_OF_ROWS.len());
            self.place = Place::Sql;
        }
        if self.place == Place::Sql {
            return Ok(None);
        }
        self.byte(0)?.ok_or(RowsError::DumpEndsInTable)?;
        let unread = &self.buffer[self.used..];
        let last_newline = unread.find(b"\n\\.\n").or_else(|| unread.rfind_byte(b'\n'));
        self.place = if last_newline.is_some() { Place::StartOfRow } else { Place::InsideRow };
        let rows = unread[..last_newline.map_or(unread.len(), |at| at + 1)].to_vec();
        self.used += rows.len();
        Ok(Some(rows))
    }

    fn statement(&mut self) -> Result<Item> {
        let (mut at, mut depth, mut in_body, mut previous) = (0, 0usize, false, Token::Other);
        loop {
            let Some(byte) = self.byte(at)? else { return Ok(Item::Unfinished(self.take(at))) };
            if let end = self.after_blank(at)?
                && end > at
            {
                at = end;
                continue;
            }
            let (start, mut token) = (at, Token::Other);
            at += 1;
            match byte {
                b';' if depth == 0 && (!in_body || previous == Token::EndOfBody) => break,
                b';' => token = Token::StartOfInnerStatement,
                b'(' => depth += 1,
                b')' => depth = depth.saturating_sub(1),
                b'\'' => at = self.after_quote(at, byte, self.backslashes_escape)?,
                b'"' => at = self.after_quote(at, byte, false)?,
                b'e' | b'E' if self.has(at, b"'")? => at = self.after_quote(at + 1, b'\'', true)?,
                b'$' => at = self.after_dollar(at)?,
                _ if is_in_name(byte) => {
                    at = self.after_all(at, |byte| is_in_name(byte) || byte == b'$')?;
                    let is = |word: &str| self.slice(start, at).eq_ignore_ascii_case(word.as_bytes());
                    if is("begin") {
                        token = Token::Begin;
                    } else if is("atomic") && previous == Token::Begin && depth == 0 {
                        (in_body, token) = (true, Token::StartOfInnerStatement);
                    } else if is("end") && previous == Token::StartOfInnerStatement {
                        token = Token::EndOfBody;
                    }
                }
                _ => {}
            }
            previous = token;
        }
        let sql = self.take(at);
        if let Some(value) = sql.strip_prefix(b"SET standard_conforming_strings = ") {
            self.backslashes_escape = value == b"off;";
        }
        if sql.starts_with(b"COPY ") && sql.ends_with(b" FROM stdin;") {
            let rest_of_line = self.after(0, b"\n")?;
            self.skip(rest_of_line);
            self.place = Place::StartOfRow;
            return Ok(Item::Copy(sql));
        }
        Ok(Item::Statement(sql))
    }

    /// The end of the one space or comment that begins at `at`, or else `at`.
    fn after_blank(&mut self, mut at: usize) -> Result<usize> {
        match self.byte(at)? {
            Some(byte) if byte.is_ascii_whitespace() => return Ok(at + 1),
            Some(b'-') if self.has(at, b"--")? => return self.after(at, b"\n"),
            Some(b'/') if self.has(at, b"/*")? => {}
            _ => return Ok(at),
        }
        let mut depth = 0usize;
        while self.byte(at)?.is_some() {
            if self.has(at, b"/*")? {
                (at, depth) = (at + 2, depth + 1);
            } else if self.has(at, b"*/")? {
                (at, depth) = (at + 2, depth - 1);
            } else {
                at += 1;
            }
            if depth == 0 {
                break;
            }
        }
        Ok(at)
    }

    fn after_quote(&mut self, mut at: usize, quote: u8, backslashes_escape: bool) -> Result<usize> {
        while let Some(byte) = self.byte(at)? {
            at += 1;
            let next = self.byte(at)?;
            if byte == quote && next != Some(quote) {
                break;
            }
            if (byte == quote || byte == b'\\' && backslashes_escape) && next.is_some() {
                at += 1;
            }
        }
        Ok(at)
    }

    /// `at` follows a `$`, which begins either `$tag$…$tag$` or a parameter such as `$1`.
    fn after_dollar(&mut self, at: usize) -> Result<usize> {
        let end = self.after_all(at, is_in_name)?;
        if !self.has(end, b"$")? || self.slice(at, end).first().is_some_and(u8::is_ascii_digit) {
            return Ok(end);
        }
        let tag = self.slice(at - 1, end + 1).to_vec();
        self.after(end + 1, &tag)
    }

    /// The offset just after the next `text`, or the end of the script if there is none.
    fn after(&mut self, mut at: usize, text: &[u8]) -> Result<usize> {
        while self.byte(at)?.is_some() {
            if self.has(at, text)? {
                return Ok(at + text.len());
            }
            at += 1;
        }
        Ok(at)
    }

    fn after_all(&mut self, mut at: usize, belongs: impl Fn(u8) -> bool) -> Result<usize> {
        while self.byte(at)?.is_some_and(&belongs) {
            at += 1;
        }
        Ok(at)
    }

    fn has(&mut self, at: usize, text: &[u8]) -> Result<bool> {
        for (offset, &byte) in text.iter().enumerate() {
            if self.byte(at + offset)? != Some(byte) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Reads chunks until the buffer has the byte at this offset.
    fn byte(&mut self, at: usize) -> Result<Option<u8>> {
        while self.used + at >= self.buffer.len() {
            if at > MAX_STATEMENT_BYTES {
                return Err(RowsError::TooLong { max_bytes: MAX_STATEMENT_BYTES }.into());
            }
            let Some(chunk) = self.chunks.next() else { return Ok(None) };
            self.buffer.drain(..std::mem::take(&mut self.used));
            self.buffer.extend(chunk?);
        }
        Ok(Some(self.buffer[self.used + at]))
    }

    fn slice(&self, start: usize, end: usize) -> &[u8] {
        &self.buffer[self.used + start..self.used + end]
    }

    fn take(&mut self, length: usize) -> Vec<u8> {
        let taken = self.slice(0, length).to_vec();
        self.skip(length);
        taken
    }

    fn skip(&mut self, length: usize) {
        if let Some(text) = &mut self.text {
            text.extend(&self.buffer[self.used..self.used + length]);
        }
        self.used += length;
    }
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each item's text, and each table's data, from chunks of this size.
    fn split(text: &[u8], chunk: usize) -> Result<Vec<String>> {
        let (mut script, mut found) = (Script::new(text.chunks(chunk).map(|it| Ok(it.to_vec()))), Vec::new());
        while let Some(item) = script.next_item()? {
            found.push(match item {
                Item::Statement(sql) | Item::Unfinished(sql) => sql.to_str_lossy().into(),
                Item::Directive(text) => text,
                Item::Copy(_) => {
                    let mut data = Vec::new();
                    while let Some(rows) = script.rows()? {
                        data.extend(rows);
                    }
                    data.to_str_lossy().into()
                }
            });
        }
        Ok(found)
    }

    const STATEMENTS: &[&str] = &[
        "SELECT ';', 'it''s;', '\\', \"a;\"\"b\";",
        "SELECT E'\\';', e'a''\\';', date'\\';",
        "SELECT $$;$$, $a$ $$; $a$, $1, a$b$c;",
        "SELECT /* ; /* ; */ ; */ 1 -- ;\n;",
        "CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2;);",
        "CREATE FUNCTION begin() RETURNS int BEGIN ATOMIC SELECT t.begin; SELECT CASE WHEN a THEN 1 END;\nEND;",
        "CREATE PROCEDURE p() BEGIN ATOMIC END;",
        "BEGIN;",
        "SELECT '\nCOPY t FROM stdin;\n-- takeback: roles\n';",
        "SET standard_conforming_strings = off;",
        "SELECT '\\';';",
    ];

    #[test]
    fn a_statement_ends_only_at_its_own_semicolon() {
        let text = format!("\\restrict key\n-- a; b\n{}\n", STATEMENTS.join("\n"));
        for chunk in [1, 3, 4096] {
            assert_eq!(split(text.as_bytes(), chunk).unwrap(), STATEMENTS);
        }
    }

    #[test]
    fn rows_end_only_at_their_own_mark() {
        let text =
            "COPY t FROM stdin;\n';\\\\.\n\n\\\\.\n\\.\n-- takeback: next\nCOPY u FROM stdin;\n\\.\nSELECT 1";
        for chunk in 1..text.len() {
            assert_eq!(
                split(text.as_bytes(), chunk).unwrap(),
                ["';\\\\.\n\n\\\\.\n", "next", "", "SELECT 1"]
            );
        }
        assert!(split(b"COPY t FROM stdin;\n1\n", 5).unwrap_err().to_string().contains("breaks off"));
    }

    #[test]
    fn a_script_that_is_cut_anywhere_keeps_its_whole_statements() {
        let text = STATEMENTS.join("\n");
        for end in 0..text.len() {
            let found = split(&text.as_bytes()[..end], 7).unwrap();
            let whole = found.len().saturating_sub(1);
            assert_eq!(found[..whole], STATEMENTS[..whole]);
        }
    }
}
