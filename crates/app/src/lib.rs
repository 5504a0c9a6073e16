//! Apps: each one's record, timeline and writer lock, and the life of its sandbox.
//!
//! Start at [`Engine`], which opens a data folder and hands out [`App`]s. Whatever changes an app's files is a
//! method of its [`Writer`]: blocking code, run one at a time, that a closed connection cannot cancel.
//!
//! Features live in the crates above. They plug in as a [`Service`], a [`Listener`] or the [`Quotas`].

mod app;
mod apps;
mod changes;
mod config;
mod data;
mod describe;
mod engine;
mod event_signals;
mod events;
mod files;
pub mod input;
mod life;
mod owner;
mod runs;
mod service;
mod state;
mod tables;
mod turn_ends;
mod turn_slot;
mod versions;
mod writer;

pub use self::{
    app::App,
    apps::{
        create::{add_app, create_from_template, create_with, new_record},
        deletion::Deletion,
    },
    config::{Config, Tour},
    data::{
        browser::{
            pages::{CaughtUp, Standing, Visitor},
            redaction::Holders,
        },
        database::{BeforeSql, OpenDatabase},
        hosting::{Hosting, NeonConfig},
    },
    describe::describe_stopped,
    engine::{Engine, Features, Listener, Permit, Quotas, Reservation, SandboxFor},
    files::{
        edit::{Expected, WriteOptions, check_file_size},
        read::file_tag,
        terminal::Terminal,
        zip::write_zip,
    },
    life::state::Awake,
    runs::run::VersionRun,
    service::{
        definition::{AppHandle, Service},
        environment::{Stored, Variable},
        handle::{Origin, ServerHandle, Transaction},
        scaffold::Scaffold,
    },
    tables::{
        apps::{AppRecord, AppRows, PREVIEW_KEY_CHARS, app_from_row, new_preview_key, no_such_app},
        bin::BinRows,
        data::SnapshotRows,
        devices::DeviceRows,
        ledger::{LedgerRows, Occasion},
        makers::{MakerRows, ORIGINAL_APP},
        published_copies::PublishedCopyRows,
        reports::{Faults, ReportRows, VersionReport},
        schema::APP_SCHEMA,
        spending::SpendingRows,
        turns::{Memory, PromptImage, TurnRecord, TurnRows, TurnTrace, turn_from_row},
        versions::VersionRows,
    },
    turn_slot::HeldSlot,
    versions::{
        draft::{BY_HAND, Draft},
        history_cache::HistoryPage,
        incoming::as_versions,
        moves::Move,
        progress::TurnProgress,
        reading::{no_such_version, page_size},
        route::{Route, Target},
    },
    writer::{WriteLock, Writer, turn_under_way},
};
