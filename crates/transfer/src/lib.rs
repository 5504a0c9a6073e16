//! Apps on their way in and out: git, imports and backups. Also the two tools that go through all that is stored of
//! an app, which are redaction and `fsck`.

mod backup;
mod fsck;
mod git;
mod import;
mod listener;
mod redaction;
mod source_zip;

pub use self::backup::online::save_all_for_backup;
pub use self::{
    backup::{
        app::{Export, ExportSecrets},
        check::check_backup_main,
        online::{export_app, import_app},
        server::{Restored, back_up_app, back_up_server, restore_backup},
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
