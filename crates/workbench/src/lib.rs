//! What a maker does by hand beside the chat: editing files, running commands, browsing history and snapshots,
//! and previewing old versions.
//!
//! Each of these is a function on an [`App`](takeback_app::App). An app needs none of them in order to run.

mod chat;
mod error;
mod exec;
mod files;
mod history;
mod left_behind;
mod run_settings;
mod snapshots;
mod terminal;
mod version_runs;
mod zip;

use takeback_cluster::Handler;

use self::version_runs::registry::{CountRuns, FindRun};
pub use self::{
    chat::chat_page,
    exec::exec,
    files::{
        edit::{
            Expected, WriteOptions, check_file_size, delete_file, delete_folder, make_folder, rename_path,
            write_file,
        },
        read::{file_tag, list_folder, read_file, search_files},
    },
    history::{diff, operations, outline, search_versions, version_cards},
    left_behind::{left_behind_contents, left_behind_file, list_left_behind},
    run_settings::{run_settings, set_run_choices},
    snapshots::{SnapshotFile, list_snapshots, snapshot_contents, snapshot_file},
    terminal::{Terminal, open_terminal},
    version_runs::{
        registry::{
            app_of_version_run, end_version_runs, find_version_run, start_version_run, version_run_with_key,
            version_runs,
        },
        run::VersionRun,
        sandbox::VersionSandbox,
    },
    zip::write_zip,
};

pub const MESSAGES: &[Handler] = &[Handler::of::<CountRuns>(), Handler::of::<FindRun>()];
