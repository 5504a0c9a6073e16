//! The SQL for an app's own tables.

pub(crate) mod added_services;
pub(crate) mod apps;
pub(crate) mod bin;
pub(crate) mod data;
pub(crate) mod data_changes;
pub(crate) mod devices;
pub(crate) mod ledger;
pub(crate) mod makers;
pub(crate) mod published_copies;
pub(crate) mod reports;
pub(crate) mod run_choices;
pub(crate) mod schema;
pub(crate) mod spending;
pub(crate) mod turns;
pub(crate) mod versions;
