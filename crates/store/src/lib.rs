//! The shared store: a record in PostgreSQL and a bucket in S3, which any number of servers use at once.
//!
//! A server joins as a [`Member`], and holds each app that it works on by a [`Lease`]. Its data folder only caches
//! the app's files. With no shared store, a lease is a plain way to the record, and costs nothing.
//!
//! Everything here blocks, but for the futures of a lease. docs/design/cluster.md gives the reasons.

mod app_files;
mod bucket;
mod error;
mod folders;
mod garbage;
mod lease;
mod leases;
mod member;
mod objects;
mod shared;
mod term;

pub use self::{
    app_files::AppFiles,
    error::StoreError,
    folders::{copy_into_folder, move_folder_in, move_folder_out},
    garbage::collect_garbage,
    lease::{Lease, LeaseUse},
    leases::{Leases, Place, WhenFree},
    member::{Member, Peer, Roster},
    objects::ObjectRows,
    shared::{SharedStore, StoreAddress},
};
