//! What PostgreSQL knows of one table. Every name in our SQL comes from here, and none from a request.

use serde::Deserialize;
use takeback_error::Result;
use takeback_proto::text::shorten;
use takeback_workspace::postgres;
use tokio_postgres::{Client, types::Type};

use super::{
    error::TableError,
    types::{TableColumn, TableName},
};

#[derive(Clone, Deserialize)]
pub struct Table {
    pub schema: String,
    pub name: String,
    /// With its schema, and quoted.
    pub sql_name: String,
    pub columns: Vec<TableColumn>,
    /// The columns that are computed from others.
    pub generated: Vec<String>,
    /// The columns of the primary key, in its order.
    pub key: Vec<String>,
    pub sequences: Vec<Sequence>,
    pub constraints: Vec<Constraint>,
    pub references: Vec<Reference>,
    pub cascades_to: Vec<String>,
}

#[derive(Clone, Deserialize)]
pub struct Sequence {
    pub column: String,
    pub sql_name: String,
    pub increment: i64,
    pub min: i64,
    pub max: i64,
}

#[derive(Clone, Deserialize)]
pub struct Constraint {
    pub name: String,
    pub columns: Vec<String>,
}

/// A foreign key, and the table that it leads to.
#[derive(Clone, Deserialize)]
pub struct Reference {
    pub name: String,
    pub schema: String,
    pub table: String,
    pub is_deferrable: bool,
}

impl Reference {
    pub fn leads_to(&self, table: &Table) -> bool {
        self.schema == table.schema && self.table == table.name
    }
}

impl Table {
    pub async fn find(client: &Client, TableName { schema, table }: &TableName) -> Result<Self> {
        let schema = schema.as_deref().unwrap_or("public");
        let missing = || TableError::NoSuchTable(shorten(table, 100));
        if schema.contains('\0') || table.contains('\0') {
            return Err(missing().into());
        }
        let found = client
            .query_typed_opt(include_str!("catalog.sql"), &[(&schema, Type::TEXT), (table, Type::TEXT)])
            .await;
        let row = found.map_err(postgres)?.ok_or_else(missing)?;
        Ok(serde_json::from_str(row.try_get(0).map_err(postgres)?).map_err(TableError::BadCatalog)?)
    }

    pub fn column(&self, name: &str) -> Result<&TableColumn, TableError> {
        let found = self.columns.iter().find(|column| column.name == name);
        found.ok_or_else(|| TableError::NoSuchColumn(shorten(name, 100)))
    }
}
