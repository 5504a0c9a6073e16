//! Rows that are about to be written, from a form or from a file, and the statements that write them.

use std::collections::BTreeMap;

use super::{
    catalog::Table,
    error::{TableError, ValueError},
    spelling::Spelling,
    sql::{identifier, literal},
    types::TableColumn,
};

#[derive(Default)]
pub struct Input {
    pub columns: Vec<TableColumn>,
    pub rows: Vec<InputRow>,
}

pub struct InputRow {
    /// Its number in a file.
    pub number: Option<usize>,
    /// One for each of [`Input::columns`].
    pub values: Vec<Value>,
}

pub enum Value {
    Null,
    Default,
    Text(String),
}

impl Input {
    /// The one row that the maker has typed.
    pub fn typed(table: &Table, typed: &BTreeMap<String, Option<String>>) -> Result<Self, TableError> {
        let (mut columns, mut values) = (Vec::new(), Vec::new());
        for (name, text) in typed {
            let column = table.column(name)?;
            let value = match text {
                _ if column.is_read_only => Err(ValueError::ReadOnly),
                Some(text) => Spelling::default().read(text, column.kind).map(Value::Text),
                None => Ok(Value::Null),
            };
            values.push(value.map_err(|cause| cause.at(None, name))?);
            columns.push(column.clone());
        }
        Ok(Self { columns, rows: vec![InputRow { number: None, values }] })
    }

    pub fn position(&self, column: &str) -> Option<usize> {
        self.columns.iter().position(|it| it.name == column)
    }

    /// The row's text in each of these columns, if it has text in all.
    pub fn texts(&self, row: &InputRow, columns: &[String]) -> Option<Vec<String>> {
        columns.iter().map(|name| Some(row.values[self.position(name)?].text()?.to_owned())).collect()
    }

    pub fn insert(&self, table: &Table, row: &InputRow) -> String {
        if self.columns.is_empty() {
            return format!("INSERT INTO {} DEFAULT VALUES", table.sql_name);
        }
        let names: Vec<_> = self.columns.iter().map(|column| identifier(&column.name)).collect();
        let values: Vec<_> = row.values.iter().map(Value::sql).collect();
        let (names, values) = (names.join(", "), values.join(", "));
        format!("INSERT INTO {} ({names}) OVERRIDING SYSTEM VALUE VALUES ({values})", table.sql_name)
    }

    /// If no column can be set, the statement only counts the rows that meet the condition.
    pub fn update(&self, table: &Table, row: &InputRow, condition: &str) -> String {
        let settable = self.columns.iter().zip(&row.values).filter(|(column, _)| !column.is_read_only);
        let assignments: Vec<_> = settable
            .map(|(column, value)| format!("{} = {}", identifier(&column.name), value.sql()))
            .collect();
        if assignments.is_empty() {
            return format!("SELECT FROM {} AS t WHERE {condition}", table.sql_name);
        }
        format!("UPDATE {} AS t SET {} WHERE {condition}", table.sql_name, assignments.join(", "))
    }
}

impl Value {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    fn sql(&self) -> String {
        match self {
            Self::Null => "NULL".into(),
            Self::Default => "DEFAULT".into(),
            Self::Text(text) => literal(text),
        }
    }
}
