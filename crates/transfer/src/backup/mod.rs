//! Backups of a whole server, and of one app. docs/operate/backup.md describes the file.
//!
//! Either is first put together as a small data folder, checked, and then archived. All of it works beside a
//! running server, and from another process.

pub(crate) mod app;
pub(crate) mod archive;
pub(crate) mod check;
pub(crate) mod online;
pub(crate) mod server;
pub(crate) mod staging;
