//! The table editor: reading and changing rows, importing and exporting them as CSV and Excel files, and copying them
//! to the published app.

mod catalog;
mod copy;
mod csv_export;
mod edit;
mod error;
mod excel_export;
mod export;
mod import;
mod input;
mod open_table;
mod read;
mod refusal;
mod routes;
mod sequences;
mod spelling;
mod sql;
mod types;
mod upload;

pub use self::{copy::copy_routes, routes::table_routes};
