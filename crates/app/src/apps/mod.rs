//! All apps together: loading, creating, deleting and looking after them.

pub(crate) mod create;
pub(crate) mod deletion;
pub(crate) mod fork;
pub(crate) mod housekeeping;
pub(crate) mod published_copy;
pub(crate) mod registry;
pub(crate) mod settings;
