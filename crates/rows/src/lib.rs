//! The rows in a database's dump, worked on without a PostgreSQL.
//!
//! A [`Dump`] is plain SQL that is stored in chunks of whole rows. So [`patch`] can apply PostgreSQL's log to it, and
//! [`diff`] can compare two, by reading only the chunks that changed. A [`Plan`] carries such a difference over to a
//! database with other tables.
//!
//! Tables and columns are named as SQL spells them, such as `public."Order"`. Values are PostgreSQL's text for them.

mod authors;
mod changes;
mod chunks;
mod diff;
mod dump;
mod edit;
mod error;
mod log;
mod patch;
mod plan;
mod renames;
mod sample;
pub mod script;
mod target;
#[cfg(test)]
mod tests;
mod text;

pub use self::{
    authors::{Authorship, split_by_author},
    changes::{Changes, Names, RowChange, TableChanges},
    diff::{diff, have_same_rows},
    dump::{Dump, Sequence, Table},
    edit::{Edit, EditKind, statements},
    error::RowsError,
    log::{Event, parse_event},
    patch::patch,
    plan::{Outcome, Plan, Source, Winner},
    renames::{Identities, Relation, Renames},
    sample::{SAMPLE_ROWS, sample_dump},
    target::{Reference, Target},
    text::{Row, literal, plain_name},
};
