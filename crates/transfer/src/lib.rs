//! Moving apps in and out: git, imports and backups.
//!
//! Redaction and `fsck` are here too, because they also go through everything that is stored of an app.

mod backup;
mod error;
mod fsck;
mod git;
mod import;
mod listener;
mod redaction;
mod source_zip;

use takeback_cluster::Handler;

pub use self::{
    backup::{
        app::{Export, ExportSecrets},
        check::check_backup_main,
        online::{export_app, import_app, save_all_for_backup},
        server::{Restored, back_up_app, back_up_server, restore_backup, restore_backup_to_store},
    },
    fsck::{
        loads::{Loads, check_loads},
        objects::{FsckReport, fsck},
    },
    git::{
        address::Address,
        receive::receive_push,
        remote::{describe_remote, push_to_remote, remove_remote, set_remote},
        serve::upload_pack,
    },
    import::{
        create::{import_repository, import_zip},
        imported::tidy_name,
    },
    listener::{TRANSFER_SCHEMA, TransferListener},
    redaction::{leftovers::redact, rewrite::KeepText},
    source_zip::{backup_file_name, source_zip},
};

pub const MESSAGES: &[Handler] =
    &[Handler::of::<backup::online::SaveAll>(), Handler::of::<redaction::leftovers::SearchApp>()];
