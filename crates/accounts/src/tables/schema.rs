//! This crate's part of the record's schema.

use takeback_record::{Migration, SchemaPart, TableSpec};

pub const ACCOUNTS_SCHEMA: SchemaPart = SchemaPart {
    migrations: &[Migration { number: 3, sql: include_str!("3_sharing.sql") }],
    tables: &[TableSpec { text: &["name"], ..TableSpec::new("share_links", &[]) }],
};
