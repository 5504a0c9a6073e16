//! The SQL for users, their tokens, and what they share.

pub(crate) mod addresses;
pub(crate) mod members;
pub(crate) mod schema;
pub(crate) mod tokens;
pub(crate) mod users;
