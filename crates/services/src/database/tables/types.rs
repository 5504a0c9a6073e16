//! The parameters and bodies of the table editor's routes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TableName {
    /// `public` by default.
    pub schema: Option<String>,
    pub table: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Selection {
    /// The column to sort by. The default is the primary key.
    pub sort: Option<String>,
    pub descending: Option<bool>,
    /// A JSON list of filters, like a page's `filters`. A row must pass all of them.
    pub filters: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// How many rows to skip. Past the end, it gives the last page.
    pub offset: Option<u64>,
    /// 50 by default.
    pub limit: Option<u64>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RowKey {
    /// The row's `key`, as JSON.
    pub key: String,
}

#[derive(Clone, Copy, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Safety {
    /// Write even if no snapshot can be taken. Otherwise that fails with `conflict`.
    pub without_snapshot: Option<bool>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ImportOptions {
    /// Update each row whose primary key the table already has. Otherwise such a row is an error.
    pub update: Option<bool>,
    /// Leave out the file's columns that the table lacks. Otherwise such a column is an error.
    pub skip_unknown: Option<bool>,
    /// The sheet of a workbook. By default it is the one that names the most columns.
    pub sheet: Option<String>,
    /// How to read 01/02/2024, if the file's other dates do not show it.
    #[param(inline)]
    pub dates: Option<DateOrder>,
    /// How to read 1,234 and 1.234, if the file's other numbers do not show it.
    #[param(inline)]
    pub decimal: Option<DecimalMark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DecimalMark {
    Point,
    Comma,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ExportOptions {
    #[param(inline)]
    pub format: FileFormat,
}

#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileFormat {
    Csv,
    Xlsx,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct RowFilter {
    pub column: String,
    pub test: FilterTest,
    /// `is_null` and `is_not_null` need none.
    #[serde(default)]
    pub value: String,
}

/// `contains` ignores case. `is_not` also passes NULL.
#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FilterTest {
    Contains,
    Is,
    IsNot,
    LessThan,
    AtMost,
    GreaterThan,
    AtLeast,
    IsNull,
    IsNotNull,
}

#[derive(Serialize, ToSchema)]
pub struct TablePage {
    pub columns: Vec<TableColumn>,
    pub rows: Vec<TableRow>,
    /// How many rows come before these.
    pub offset: u64,
    /// How many rows pass the filters.
    pub total: u64,
    pub filters: Vec<RowFilter>,
    /// The tables in which deleting one of these rows also deletes the rows that refer to it.
    pub cascades_to: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct TableColumn {
    pub name: String,
    /// As in SQL, such as `numeric(10,2)`.
    pub r#type: String,
    pub kind: ColumnKind,
    /// It is part of the primary key.
    pub is_key: bool,
    pub is_nullable: bool,
    /// A new row gets a value here if it is given none.
    pub has_default: bool,
    /// It is generated from other columns, or is an identity that only PostgreSQL may set.
    pub is_read_only: bool,
    /// The labels of an enum.
    pub choices: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ColumnKind {
    Text,
    Integer,
    Decimal,
    Float,
    Boolean,
    Date,
    Timestamp,
    Time,
    Other,
}

#[derive(Serialize, ToSchema)]
pub struct TableRow {
    pub id: RowId,
    /// PostgreSQL's text for each column's value.
    pub values: Vec<Option<String>>,
    /// Some values are cut short. `GET /database/row` has them whole.
    pub is_cut: bool,
}

/// Names a row as it was when it was read.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct RowId {
    /// The values of its primary key. In a table with no such key, it is the row's place on the disk.
    pub key: Vec<String>,
    /// A hash of its values. A write fails with `row_changed` if the row has other values by now.
    pub version: String,
}

#[derive(Deserialize, ToSchema)]
pub struct NewRow {
    /// Text or null, by column. A column that is left out gets its default.
    pub values: BTreeMap<String, Option<String>>,
}

#[derive(Deserialize, ToSchema)]
pub struct RowEdit {
    pub row: RowId,
    /// Text or null, for each column that is to change.
    pub values: BTreeMap<String, Option<String>>,
}

#[derive(Deserialize, ToSchema)]
pub struct RowIds {
    pub rows: Vec<RowId>,
}

#[derive(Default, Serialize, ToSchema)]
pub struct RowsWritten {
    pub added: u64,
    pub updated: u64,
    pub deleted: u64,
    /// What the maker should know about how a file was read, as sentences.
    pub notes: Vec<String>,
    /// Restoring this snapshot puts the database back as it was before.
    pub snapshot: Option<u64>,
    /// Why `snapshot` is null.
    pub no_snapshot: Option<String>,
}
