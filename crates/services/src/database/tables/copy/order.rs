//! The order in which tables are written, so that a row comes after those that it refers to.

use crate::database::tables::{
    catalog::{Reference, Table},
    sql::identifier,
};

#[derive(Default)]
pub struct Order {
    /// Positions in the list of tables.
    pub positions: Vec<usize>,
    /// The start of an `ALTER` for each foreign key that no order can satisfy, and that can't be deferred as it is.
    /// Such a key leads to its own table, or round in a circle.
    pub circular_keys: Vec<String>,
}

impl Order {
    pub fn of(tables: &[&Table]) -> Self {
        let (mut order, mut left) = (Self::default(), Vec::from_iter(0..tables.len()));
        while !left.is_empty() {
            let is_left = |key: &&Reference| left.iter().any(|&at| key.leads_to(tables[at]));
            let is_ready = |&at: &usize| {
                tables[at].references.iter().filter(is_left).all(|key| key.leads_to(tables[at]))
            };
            let next = left.iter().position(is_ready).unwrap_or(0);
            let table = tables[left[next]];
            for key in table.references.iter().filter(is_left).filter(|key| !key.is_deferrable) {
                let name = identifier(&key.name);
                order.circular_keys.push(format!("ALTER TABLE {} ALTER CONSTRAINT {name}", table.sql_name));
            }
            order.positions.push(left.remove(next));
        }
        order
    }
}
