//! What a browser's storage holds, laid out as tables for the maker.

use serde_json::{Map, Value};
use takeback_proto::{
    api::{StorageArea, StoredTable},
    text::shorten,
};

use super::{image::Image, outline::fields_of};

const MAX_TABLES: usize = 200;
const MAX_ROWS: usize = 100;
const MAX_COLUMNS: usize = 30;
const MAX_CELL_CHARS: usize = 300;

pub fn tables(image: &Image) -> Vec<StoredTable> {
    let mut tables = Vec::new();
    for place in &image.places {
        lay_out(place.area, &place.name, &place.value, &mut tables);
    }
    tables
}

/// A list becomes a table. An object becomes a table with one row, and each list in it a table of its own.
fn lay_out(area: StorageArea, name: &str, value: &Value, tables: &mut Vec<StoredTable>) {
    if tables.len() >= MAX_TABLES {
        return;
    }
    let Some(fields) = fields_of(value) else {
        return tables.push(table(
            area,
            name,
            value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice),
        ));
    };
    let mut rest = Map::new();
    for (field, inner) in fields {
        if inner.is_array() || fields_of(inner).is_some_and(|inner| inner.values().any(Value::is_array)) {
            lay_out(area, &format!("{name}.{field}"), inner, tables);
        } else {
            rest.insert(field.clone(), inner.clone());
        }
    }
    if !rest.is_empty() || fields.is_empty() {
        tables.push(table(area, name, &[rest.into()]));
    }
}

fn table(area: StorageArea, name: &str, all: &[Value]) -> StoredTable {
    let shown = &all[..all.len().min(MAX_ROWS)];
    let mut fields = Vec::new();
    if shown.iter().all(|row| fields_of(row).is_some()) {
        for field in shown.iter().filter_map(fields_of).flat_map(Map::keys) {
            if fields.len() < MAX_COLUMNS && !fields.contains(&field) {
                fields.push(field);
            }
        }
    }
    let (columns, rows) = if fields.is_empty() {
        (vec!["value".into()], shown.iter().map(|row| vec![cell(row)]).collect())
    } else {
        let cells = |row: &Value| fields.iter().map(|&field| cell(&row[field])).collect();
        (
            fields.iter().map(|field| shorten(field, MAX_CELL_CHARS)).collect(),
            shown.iter().map(cells).collect(),
        )
    };
    StoredTable { area, name: shorten(name, MAX_CELL_CHARS), count: all.len() as u64, columns, rows }
}

fn cell(value: &Value) -> Value {
    let text = match (value, value["$"].as_str(), &value["v"]) {
        (Value::Null | Value::Bool(_) | Value::Number(_), ..) => return value.clone(),
        (_, Some("undefined"), _) => return Value::Null,
        (Value::String(text), ..) | (_, Some("Date" | "BigInt" | "Number"), Value::String(text)) => {
            text.clone()
        }
        (_, Some(kind @ ("Map" | "Set")), content) => format!("{kind} {content}"),
        (_, Some("File"), parts) => format!("File {}", parts[2]),
        (_, Some(kind), _) => kind.into(),
        (value, None, _) => value.to_string(),
    };
    shorten(&text, MAX_CELL_CHARS).into()
}
