//! A stored dump, with the knowledge of which of its chunks hold which table's rows.
//!
//! That knowledge is not stored. It comes from reading the SQL, so a dump of any age can be patched and merged.

use std::{
    collections::{HashMap, HashSet},
    hash::{DefaultHasher, Hasher},
    sync::{Arc, LazyLock},
};

use bstr::ByteSlice;
use regex::Regex;
use takeback_error::Result;
use takeback_history::{Chunked, Objects, PackWriter};
use takeback_proto::Sha;

use crate::{
    chunks::{Chunk, Cutter, Fullness, hash_key},
    script::{Item, STORED_VALUES, Script},
    text::{NAME, Row, decode, names_in, parse_copy, project},
};

/// Text other than rows is cut into chunks this much at a time.
const TEXT_BYTES: usize = 1 << 20;
/// `pg_dump` names a table's key only after its rows, so they are first hashed by this guess.
const USUAL_KEY: &[usize] = &[0];

static PRIMARY_KEY: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(
        r"^ALTER TABLE ONLY ({NAME}\.{NAME})\s+ADD CONSTRAINT {NAME} PRIMARY KEY \(({NAME}(?:, {NAME})*)\)"
    );
    Regex::new(&pattern).expect("it is valid")
});
static SETVAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)^SELECT pg_catalog\.setval\('(.*)', (-?\d+), (true|false)\);$").expect("it is valid")
});

/// The default is an empty database, which has no snapshot. A clone shares its chunks.
#[derive(Clone, Default)]
pub struct Dump {
    pub snapshot: Option<Sha>,
    pub(crate) parts: Vec<Part>,
    /// A hash of all but the tables' rows and the sequences' values.
    pub definitions: u64,
    /// Whether it makes roles, which belong to the whole cluster.
    pub has_roles: bool,
}

#[derive(Clone)]
pub(crate) enum Part {
    Text(Sha),
    Table(Table),
    Sequence(Sequence, Sha),
}

#[derive(Clone)]
pub struct Table {
    pub name: String,
    /// Generated columns are not among them.
    pub columns: Vec<String>,
    /// The positions of the primary key's columns. Empty if it has none.
    pub key: Vec<usize>,
    pub(crate) chunks: Vec<Arc<Chunk>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sequence {
    pub name: String,
    pub value: i64,
    /// Whether `value` has been handed out, or is the next.
    pub is_called: bool,
}

/// A row that a search found, and the position of its chunk.
pub(crate) struct Found {
    pub chunk: usize,
    pub row: Row,
}

impl Dump {
    /// Writes the SQL's chunks. Nothing refers to them until [`store`](Self::store) is called.
    pub fn write(sql: impl Iterator<Item = Result<Vec<u8>>>, pack: &mut PackWriter) -> Result<Self> {
        let (mut script, mut writer) = (Script::new(sql), DumpWriter::default());
        let mut is_in_stored_values = false;
        script.take_text();
        while let Some(item) = script.next_item()? {
            writer.text.extend(script.take_text());
            match item {
                Item::Directive(directive) => is_in_stored_values |= directive == STORED_VALUES,
                Item::Statement(sql) => writer.note_statement(&sql, pack)?,
                Item::Copy(sql) => match parse_copy(&sql.to_str_lossy()).filter(|_| !is_in_stored_values) {
                    Some((name, columns)) => writer.add_table(name, columns, &mut script, pack)?,
                    None => {
                        while let Some(rows) = script.rows()? {
                            writer.text.extend(rows);
                            writer.cut_text(TEXT_BYTES, pack)?;
                        }
                    }
                },
                Item::Unfinished(_) => {}
            }
            writer.cut_text(TEXT_BYTES, pack)?;
        }
        writer.text.extend(script.take_text());
        writer.cut_text(1, pack)?;
        Ok(Self { definitions: writer.definitions.finish(), ..writer.dump })
    }

    pub fn store(&mut self, note: Vec<u8>, pack: &mut PackWriter) -> Result<Sha> {
        let mut chunks = Vec::new();
        for part in &self.parts {
            match part {
                Part::Text(sha) | Part::Sequence(_, sha) => chunks.push(*sha),
                Part::Table(table) => chunks.extend(table.chunks.iter().map(|chunk| chunk.sha)),
            }
        }
        let mut stream = Chunked::of_chunks(&chunks, pack)?;
        stream.note = note;
        Ok(*self.snapshot.insert(stream.store(pack)?))
    }

    /// Reads all of a snapshot. One that was cut elsewhere than between rows is stored again, under another sha.
    pub fn read(objects: &Objects, snapshot: Option<Sha>) -> Result<Self> {
        let Some(snapshot) = snapshot else { return Ok(Self::default()) };
        let (stream, mut pack) = (Chunked::load(objects, snapshot)?, objects.writer());
        let mut dump = Self::write(stream.read(objects)?.map(|chunk| Ok(chunk?)), &mut pack)?;
        dump.store(stream.note, &mut pack)?;
        pack.finish()?;
        Ok(dump)
    }

    pub(crate) fn of_table(table: &Table) -> Self {
        Self { parts: vec![Part::Table(table.clone())], ..Self::default() }
    }

    /// Only for comparing rows: the tables whose names `other` has too.
    pub fn only_tables_of(&self, other: &Self) -> Self {
        let tables = self.tables().filter(|table| other.table(&table.name).is_some());
        Self { parts: tables.cloned().map(Part::Table).collect(), ..Self::default() }
    }

    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.parts.iter().filter_map(|part| if let Part::Table(table) = part { Some(table) } else { None })
    }

    pub fn table(&self, name: &str) -> Option<&Table> {
        self.tables().find(|table| table.name == name)
    }

    pub fn sequences(&self) -> impl Iterator<Item = &Sequence> {
        self.parts.iter().filter_map(|part| if let Part::Sequence(it, _) = part { Some(it) } else { None })
    }

    pub fn bytes_of_rows(&self) -> usize {
        self.bytes_not_in(&Self::default())
    }

    /// The size of the chunks of rows that `other` lacks: a quick measure of how much two dumps differ.
    pub fn bytes_not_in(&self, other: &Self) -> usize {
        let shared: HashSet<_> =
            other.tables().flat_map(|table| &table.chunks).map(|chunk| chunk.sha).collect();
        let chunks = self.tables().flat_map(|table| &table.chunks);
        chunks.filter(|chunk| !shared.contains(&chunk.sha)).map(|chunk| chunk.bytes).sum()
    }
}

impl Table {
    pub fn rows(&self) -> u64 {
        self.chunks.iter().map(|chunk| chunk.rows as u64).sum()
    }

    /// Whether any row has a value in the column.
    pub fn is_filled(&self, column: usize, counts_empty_text: bool) -> bool {
        let enough = if counts_empty_text { Fullness::EmptyText } else { Fullness::Value };
        self.chunks.iter().any(|chunk| chunk.fullest[column] >= enough)
    }

    pub(crate) fn position(&self, column: &str) -> Option<usize> {
        self.columns.iter().position(|name| name == column)
    }

    /// The rows that have these keys.
    pub(crate) fn find(&self, objects: &Objects, keys: &HashSet<Vec<u8>>) -> Result<HashMap<Vec<u8>, Found>> {
        let mut found = HashMap::new();
        if keys.is_empty() || self.key.is_empty() {
            return Ok(found);
        }
        let hashes: HashSet<_> = keys.iter().map(|key| hash_key(key)).collect();
        // Every row's hash is tested, and this is ten times quicker to ask than the set.
        let mut may_be_wanted = vec![false; 1 << 16];
        hashes.iter().for_each(|&hash| may_be_wanted[usize::from(hash as u16)] = true);
        let is_wanted = |hash: &u32| may_be_wanted[usize::from(*hash as u16)] && hashes.contains(hash);

        for (position, chunk) in self.chunks.iter().enumerate() {
            let of_rows = chunk.key_hashes(objects, &self.key)?;
            if !of_rows.iter().any(is_wanted) {
                continue;
            }
            let lines = objects.read_blob(chunk.sha)?;
            for (line, _) in lines.lines_with_terminator().zip(of_rows).filter(|(_, hash)| is_wanted(hash)) {
                let key = project(line, &self.key);
                if keys.contains(&key) {
                    found.insert(key, Found { chunk: position, row: decode(line, self.columns.len())? });
                }
            }
        }
        Ok(found)
    }
}

impl Sequence {
    /// The statement that gives a sequence this value, as `pg_dump` words it.
    pub fn statement(&self) -> String {
        format!(
            "SELECT pg_catalog.setval('{}', {}, {});",
            self.name.replace('\'', "''"),
            self.value,
            self.is_called
        )
    }

    fn parse(sql: &str) -> Option<Self> {
        let (_, [name, value, is_called]) = SETVAL.captures(sql)?.extract();
        Some(Self {
            name: name.replace("''", "'"),
            value: value.parse().ok()?,
            is_called: is_called == "true",
        })
    }
}

#[derive(Default)]
struct DumpWriter {
    dump: Dump,
    definitions: DefaultHasher,
    /// What has been read and is in no part yet.
    text: Vec<u8>,
}

impl DumpWriter {
    /// Cuts the text into chunks, for as long as there is at least this much of it.
    fn cut_text(&mut self, at_least: usize, pack: &mut PackWriter) -> Result<()> {
        while self.text.len() >= at_least {
            let text: Vec<_> = self.text.drain(..self.text.len().min(TEXT_BYTES)).collect();
            self.definitions.write(&text);
            self.dump.parts.extend(Chunked::write_chunks(&text[..], pack)?.into_iter().map(Part::Text));
        }
        Ok(())
    }

    fn add_table(
        &mut self,
        name: String,
        columns: Vec<String>,
        script: &mut Script<impl Iterator<Item = Result<Vec<u8>>>>,
        pack: &mut PackWriter,
    ) -> Result<()> {
        self.cut_text(1, pack)?;
        let mut cutter = Cutter::new(columns.len(), USUAL_KEY);
        while let Some(rows) = script.rows()? {
            cutter.add(&rows, pack)?;
        }
        self.dump.parts.push(Part::Table(Table {
            name,
            columns,
            key: Vec::new(),
            chunks: cutter.finish(pack)?,
        }));
        Ok(())
    }

    /// `sql` is the end of the text.
    fn note_statement(&mut self, sql: &[u8], pack: &mut PackWriter) -> Result<()> {
        self.dump.has_roles |= sql.starts_with(b"CREATE ROLE ");
        let Ok(sql) = str::from_utf8(sql) else { return Ok(()) };
        if let Some(sequence) = Sequence::parse(sql) {
            self.text.truncate(self.text.len() - sql.len());
            self.cut_text(1, pack)?;
            self.dump.parts.push(Part::Sequence(sequence, pack.write_blob(sql.as_bytes())?));
        } else if let Some((_, [table, key])) = PRIMARY_KEY.captures(sql).map(|found| found.extract()) {
            self.set_key(table, key);
        }
        Ok(())
    }

    fn set_key(&mut self, name: &str, key: &str) {
        for part in &mut self.dump.parts {
            if let Part::Table(table) = part
                && table.name == name
            {
                let positions: Option<_> = names_in(key).map(|column| table.position(column)).collect();
                table.key = positions.unwrap_or_default();
                if table.key != USUAL_KEY {
                    table.chunks.iter_mut().for_each(|chunk| *chunk = Arc::new(chunk.without_key_hashes()));
                }
            }
        }
    }
}
