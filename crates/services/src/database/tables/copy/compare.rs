//! Finding the preview's rows that the published app lacks, or has with other values.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use takeback_error::Result;
use takeback_proto::{api, text::shorten};

use super::{
    error::CopyError,
    sides::{Pair, Sides, is_never_copied},
    types::{DifferentRow, DifferentValue, ReferredTable, TableComparison},
};
use crate::database::tables::{
    catalog::Table,
    input::{Input, InputRow, Value},
    open_table::{OpenTable, TextRow},
    sql,
    types::{TableColumn, TableName},
};

const EXAMPLE_ROWS: usize = 5;
const EXAMPLE_CHARS: usize = 80;

pub struct Difference {
    /// The preview's rows that the published app lacks.
    pub missing: Input,
    /// The preview's rows that the published app has with other values.
    pub different: Input,
    /// The published app's values for each of `different`.
    published: Vec<TextRow>,
}

pub async fn compare_all(sides: &Sides, tables: Vec<api::Table>) -> Result<Vec<TableComparison>> {
    let mut comparisons = Vec::new();
    for api::Table { schema, name, .. } in tables {
        if is_never_copied(&schema, &name) {
            continue;
        }
        let table = TableName { schema: Some(schema.clone()), table: name.clone() };
        let comparison = match compare_one(sides, &table).await {
            Err(error) if error.downcast_ref::<CopyError>().is_some() => {
                TableComparison { problem: Some(error.to_string()), ..TableComparison::default() }
            }
            compared => compared?,
        };
        comparisons.push(TableComparison { schema, name, ..comparison });
    }
    Ok(comparisons)
}

async fn compare_one(sides: &Sides, name: &TableName) -> Result<TableComparison> {
    let pair = sides.pair(name).await?;
    let (difference, table) = (Difference::of(&pair).await?, &pair.published.table);
    Ok(TableComparison {
        missing: difference.missing.rows.len() as u64,
        different: difference.different.rows.len() as u64,
        examples: difference.examples(table),
        fingerprint: difference.fingerprint(),
        refers_to: (table.references.iter())
            .map(|to| ReferredTable { schema: to.schema.clone(), name: to.table.clone() })
            .collect(),
        ..TableComparison::default()
    })
}

impl Difference {
    pub async fn of(Pair { preview, published }: &Pair) -> Result<Self> {
        let mut columns = preview.table.columns.clone();
        columns.retain(|column| !preview.table.generated.contains(&column.name));
        let identity = identity(&preview.table, &columns);

        let ours = read(preview, &identity, &columns, "true").await?;
        // The published table may be far larger, so only the rows that match one of the preview's are read.
        let wanted: serde_json::Value = ours.iter().map(|(identity, _)| identity.as_str()).collect();
        let is_wanted =
            format!("{identity} IN (SELECT json_array_elements_text({}))", sql::literal(&wanted.to_string()));
        // Without a primary key, several rows can be equal. Each one then matches one of the preview's.
        let mut theirs: HashMap<String, Vec<TextRow>> = HashMap::new();
        for (identity, row) in read(published, &identity, &columns, &is_wanted).await? {
            theirs.entry(identity).or_default().push(row);
        }

        let no_rows = || Input { columns: columns.clone(), rows: Vec::new() };
        let mut difference = Self { missing: no_rows(), different: no_rows(), published: Vec::new() };
        for (identity, row) in ours {
            let other = theirs.get_mut(&identity).and_then(Vec::pop);
            let values = row.into_iter().map(|text| text.map_or(Value::Null, Value::Text)).collect();
            let row = InputRow { number: None, values };
            match other {
                None => difference.missing.rows.push(row),
                Some(other) if different_values(&columns, &row, &other).is_empty() => {}
                Some(other) => {
                    difference.different.rows.push(row);
                    difference.published.push(other);
                }
            }
        }
        Ok(difference)
    }

    /// Changes whenever one of the differing rows does, on either side, or another row comes to differ.
    pub fn fingerprint(&self) -> Option<String> {
        let mut hasher = DefaultHasher::new();
        self.published.hash(&mut hasher);
        for value in self.different.rows.iter().flat_map(|row| &row.values) {
            value.text().hash(&mut hasher);
        }
        (!self.published.is_empty()).then(|| format!("{:016x}", hasher.finish()))
    }

    fn examples(&self, table: &Table) -> Vec<DifferentRow> {
        let example = |(row, other): (&InputRow, &TextRow)| {
            let key = self.different.texts(row, &table.key).unwrap_or_default();
            let key: Vec<_> =
                table.key.iter().zip(key).map(|(name, value)| format!("{name} {value}")).collect();
            let values = different_values(&self.different.columns, row, other);
            DifferentRow { key: shorten(&key.join(", "), EXAMPLE_CHARS), values }
        };
        self.different.rows.iter().zip(&self.published).take(EXAMPLE_ROWS).map(example).collect()
    }
}

/// The SQL for a text by which a row is matched with one on the other side.
fn identity(table: &Table, columns: &[TableColumn]) -> String {
    let parts = if table.key.is_empty() {
        columns.iter().map(|it| sql::column(&it.name)).collect()
    } else {
        sql::key(table)
    };
    format!("ROW({})::text", parts.join(", "))
}

/// Returns each row's identity and values, in the order of the table's key.
async fn read(
    open: &OpenTable,
    identity: &str,
    columns: &[TableColumn],
    condition: &str,
) -> Result<Vec<(String, TextRow)>> {
    let mut selected: Vec<_> = columns.iter().map(sql::as_text).collect();
    selected.push(identity.into());
    let (table, order) = (&open.table, sql::key(&open.table).join(", "));
    let query = format!(
        "SELECT {} FROM {} AS t WHERE {condition} ORDER BY {order}",
        selected.join(", "),
        table.sql_name
    );
    let rows = open.read_texts(&query).await?.ok_or_else(|| CopyError::TooLarge(table.name.clone()))?;
    Ok(rows.into_iter().map(|mut row| (row.pop().flatten().unwrap_or_default(), row)).collect())
}

/// Leaves out the columns that only PostgreSQL may set, since a copy can't change them.
fn different_values(columns: &[TableColumn], ours: &InputRow, theirs: &TextRow) -> Vec<DifferentValue> {
    let shown = |text: Option<&str>| text.map(|text| shorten(text, EXAMPLE_CHARS));
    (columns.iter().zip(&ours.values).zip(theirs))
        .filter(|((column, ours), theirs)| !column.is_read_only && ours.text() != theirs.as_deref())
        .map(|((column, ours), theirs)| DifferentValue {
            column: column.name.clone(),
            preview: shown(ours.text()),
            published: shown(theirs.as_deref()),
        })
        .collect()
}
