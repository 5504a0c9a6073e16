//! Reading a table's rows: filtered, sorted, and a page at a time.

use takeback_error::Result;
use takeback_proto::limits::MAX_PAGE_ROWS;
use takeback_workspace::postgres;
use tokio_postgres::Row;

use super::{
    error::TableError,
    open_table::OpenTable,
    refusal::refused,
    spelling::Spelling,
    sql,
    types::{ColumnKind, FilterTest, Paging, RowFilter, RowId, Selection, TableColumn, TablePage, TableRow},
};

const DEFAULT_PAGE_ROWS: u64 = 50;
/// How much of each value a page holds.
const PAGE_VALUE_CHARS: usize = 500;

/// The rows that a [`Selection`] names, in a transaction that sees them as they were when it began.
pub struct Selected {
    pub filters: Vec<RowFilter>,
    /// `FROM … WHERE …`
    pub source: String,
    /// `ORDER BY …`
    pub order: String,
    pub total: u64,
}

pub async fn select(open: &OpenTable, selection: &Selection) -> Result<Selected> {
    let filters: Vec<RowFilter> = serde_json::from_str(selection.filters.as_deref().unwrap_or("[]"))
        .map_err(|cause| TableError::BadJson { parameter: "filters", cause })?;
    let mut conditions = vec!["true".to_owned()];
    for filter in &filters {
        conditions.push(condition(open, filter).await?);
    }
    let source = format!("FROM {} AS t WHERE {}", open.table.sql_name, conditions.join(" AND "));

    let direction = if selection.descending == Some(true) { " DESC" } else { "" };
    let mut terms = Vec::new();
    if let Some(name) = &selection.sort {
        let column = open.table.column(name)?;
        let value = comparable(open, column).await;
        // The database's own collation puts Z before a.
        if column.kind == ColumnKind::Text {
            terms.push(format!("lower({value}){direction} NULLS LAST"));
        }
        terms.push(format!("{value}{direction}{}", if column.is_nullable { " NULLS LAST" } else { "" }));
    }
    // The key breaks ties, so that no row is on two pages.
    terms.extend(sql::key(&open.table).into_iter().map(|column| column + direction));

    open.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
    let counted =
        open.client().query_typed_one(&format!("SELECT count(*) {source}"), &[]).await.map_err(refused)?;
    let total = counted.try_get::<_, i64>(0).map_err(postgres)?.unsigned_abs();
    Ok(Selected { filters, source, order: format!("ORDER BY {}", terms.join(", ")), total })
}

pub async fn read_page(open: &OpenTable, selection: &Selection, paging: &Paging) -> Result<TablePage> {
    let limit = paging.limit.unwrap_or(DEFAULT_PAGE_ROWS).max(1);
    if limit > MAX_PAGE_ROWS as u64 {
        return Err(TableError::TooManyRows.into());
    }
    let Selected { filters, source, order, total } = select(open, selection).await?;
    let last_page = total.saturating_sub(1) / limit * limit;
    let offset = paging.offset.map_or(0, |offset| if offset < total { offset } else { last_page });
    // The inner query picks the rows, so that only those are hashed and turned into text.
    let page = format!("(SELECT t.*, t.tableoid, t.ctid {source} {order} LIMIT {limit} OFFSET {offset})");
    let rows = read_rows(open, &format!("FROM {page} AS t {order}"), Some(PAGE_VALUE_CHARS)).await?;
    let (columns, cascades_to) = (open.table.columns.clone(), open.table.cascades_to.clone());
    Ok(TablePage { columns, rows, offset, total, filters, cascades_to })
}

pub async fn read_row(open: &OpenTable, key: &[String]) -> Result<TableRow> {
    let source =
        format!("FROM {} AS t WHERE {} LIMIT 1", open.table.sql_name, sql::has_key(&open.table, key)?);
    Ok(read_rows(open, &source, None).await?.pop().ok_or(TableError::RowGone)?)
}

async fn read_rows(open: &OpenTable, source: &str, max_chars: Option<usize>) -> Result<Vec<TableRow>> {
    let value = |column| match max_chars {
        Some(max) => format!("left({}, {})", sql::as_text(column), max + 1),
        None => sql::as_text(column),
    };
    let values = open.table.columns.iter().map(value).collect::<Vec<_>>().join(", ");
    let (key, version) = (sql::key(&open.table).join("::text, "), sql::version(&open.table));
    let query = format!("SELECT ARRAY[{key}::text], {version}, ARRAY[{values}]::text[] {source}");
    let rows = open.client().query_typed(&query, &[]).await.map_err(refused)?;
    rows.iter().map(|row| table_row(row, max_chars).map_err(postgres)).collect()
}

fn table_row(row: &Row, max_chars: Option<usize>) -> Result<TableRow, tokio_postgres::Error> {
    let (mut values, mut is_cut) = (row.try_get::<_, Vec<Option<String>>>(2)?, false);
    for text in values.iter_mut().flatten() {
        if let Some((end, _)) = max_chars.and_then(|max| text.char_indices().nth(max)) {
            text.truncate(end);
            is_cut = true;
        }
    }
    Ok(TableRow { id: RowId { key: row.try_get(0)?, version: row.try_get(1)? }, values, is_cut })
}

async fn condition(open: &OpenTable, RowFilter { column, test, value }: &RowFilter) -> Result<String> {
    let column = open.table.column(column)?;
    let literal = |kind| match Spelling::default().read(value, kind) {
        Ok(text) => Ok(sql::literal(&text)),
        Err(cause) => Err(cause.at(None, &column.name)),
    };
    let text = sql::as_text(column);
    let operator = match test {
        FilterTest::Contains => {
            return Ok(format!("strpos(lower({text}), lower({})) > 0", literal(ColumnKind::Text)?));
        }
        FilterTest::IsNull => return Ok(format!("{text} IS NULL")),
        FilterTest::IsNotNull => return Ok(format!("{text} IS NOT NULL")),
        FilterTest::Is => "=",
        FilterTest::IsNot => "IS DISTINCT FROM",
        FilterTest::LessThan => "<",
        FilterTest::AtMost => "<=",
        FilterTest::GreaterThan => ">",
        FilterTest::AtLeast => ">=",
    };
    let value = literal(column.kind)?;
    Ok(format!("{} {operator} {value}", comparable(open, column).await))
}

/// The column, or its text if its type has no order, as `json` and `point` have none.
async fn comparable(open: &OpenTable, column: &TableColumn) -> String {
    let value = sql::column(&column.name);
    let trial = format!("SELECT FROM {} AS t ORDER BY {value} LIMIT 0", open.table.sql_name);
    let has_order = column.kind != ColumnKind::Other || open.client().batch_execute(&trial).await.is_ok();
    if has_order { value } else { sql::as_text(column) }
}
