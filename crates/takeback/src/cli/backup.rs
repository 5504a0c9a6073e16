//! `takeback backup` and `takeback restore`.

use std::{
    fs::File,
    io::{self, BufWriter, IsTerminal, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result, bail};
use clap::Args;
use serde_json::Value;
use takeback_client::{Connection, DataDir, Failure, RunningServer};
use takeback_proto::{AppId, model::Secret};
use takeback_transfer::{
    FsckReport, Loads, Restored, back_up_app, back_up_server, restore_backup, restore_backup_to_store,
};
use tempfile::NamedTempFile;

use super::{
    loads::LoadOptions,
    options::SecretKey,
    store::{StoreOptions, scratch_in},
};
use crate::features::SCHEMA;

#[derive(Args)]
pub struct BackupOptions {
    #[command(flatten)]
    data: DataDir,
    #[command(flatten)]
    key: SecretKey,
    /// Only the app with this id
    #[arg(long, value_name = "ID")]
    app: Option<AppId>,
    /// The file to write, or - for standard output
    file: PathBuf,
    #[command(flatten)]
    loads: LoadOptions,
    #[command(flatten)]
    store: StoreOptions,
}

#[derive(Args)]
pub struct RestoreOptions {
    #[command(flatten)]
    data: DataDir,
    #[command(flatten)]
    key: SecretKey,
    /// The backup, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    loads: LoadOptions,
    #[command(flatten)]
    store: StoreOptions,
}

pub fn backup(options: &BackupOptions) -> Result<ExitCode> {
    if let Err(error) = save_unsaved_work(&options.data) {
        eprintln!("The backup may lack what is in no version yet. {error:#}");
    }
    let (dir, key) =
        (options.store.readable(options.data.path()?, options.app.as_ref())?, options.key.given());
    let back_up = |out: &mut dyn Write| write_backup(&dir.path, key.as_ref(), options.app.as_ref(), out);
    let verdict = if options.file == Path::new("-") {
        if io::stdout().is_terminal() {
            bail!("A backup is no text. Name a file, or send the output to one.");
        }
        back_up(&mut io::stdout().lock())?
    } else {
        // An earlier backup of that name stays until this one is whole.
        let path = std::path::absolute(&options.file)?;
        let (folder, writing) = (path.parent().unwrap_or(&path), || format!("writing {}", path.display()));
        let mut file = NamedTempFile::new_in(folder).with_context(writing)?;
        let verdict = back_up(&mut file)?;
        file.as_file().sync_all().with_context(writing)?;
        file.persist(&path).with_context(writing)?;
        File::open(folder).and_then(|folder| folder.sync_all()).with_context(writing)?;
        verdict
    };
    let which = options.app.clone().map_or(Loads::Current, Loads::CurrentOf);
    Ok(exit_code(report("Backed up", &verdict) & databases_load(&options.loads, &dir.path, &which)))
}

pub fn restore(options: &RestoreOptions) -> Result<ExitCode> {
    let file: Box<dyn io::Read> = match options.file == Path::new("-") {
        true => Box::new(io::stdin().lock()),
        false => Box::new(
            File::open(&options.file).with_context(|| format!("opening {}", options.file.display()))?,
        ),
    };
    let (root, key) = (options.data.path()?, options.key.given());
    let restored = match options.store.connect("command")? {
        Some(store) => {
            restore_backup_to_store(&store, scratch_in(&root)?.path(), &SCHEMA, key.as_ref(), file)?
        }
        None => restore_backup(&root, &SCHEMA, key.as_ref(), file)?,
    };
    let (is_whole, only) = match restored {
        Restored::Server(verdict) => (report("Restored", &verdict), None),
        Restored::App(id) => {
            println!("{id}");
            (true, Some(id))
        }
    };
    let dir = options.store.readable(root, only.as_ref())?;
    Ok(exit_code(
        is_whole & databases_load(&options.loads, &dir.path, &only.map_or(Loads::Current, Loads::CurrentOf)),
    ))
}

fn write_backup(
    dir: &Path,
    key: Option<&Secret>,
    app: Option<&AppId>,
    out: &mut dyn Write,
) -> Result<FsckReport> {
    let out = BufWriter::new(out);
    Ok(match app {
        Some(app) => back_up_app(dir, &SCHEMA, key, app, out)?,
        None => back_up_server(dir, &SCHEMA, out)?,
    })
}

/// Asks the folder's server, if one is running, to refresh the working snapshots.
fn save_unsaved_work(data: &DataDir) -> Result<()> {
    if let Some(running) = RunningServer::find(&data.path()?)? {
        let saved = async { Connection::local(running)?.post::<Value>("/save-work", Value::Null).await };
        match tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(saved) {
            Err(Failure::Refused(error)) => bail!(error),
            Err(Failure::Unreachable(why)) => bail!(why),
            Ok(_) | Err(Failure::Reported(_)) => {}
        }
    }
    Ok(())
}

/// Prints the outcome, and returns whether it is free of faults.
fn report(done: &str, verdict: &FsckReport) -> bool {
    eprintln!("{done} {} app(s) with {} version(s).", verdict.apps, verdict.versions);
    for fault in &verdict.faults {
        eprintln!("Damaged already, and copied as it is: {fault}");
    }
    verdict.faults.is_empty()
}

/// A machine that can't run sandboxes can still make and unpack backups, so that is only a warning.
fn databases_load(options: &LoadOptions, dir: &Path, which: &Loads) -> bool {
    let mut verdict = FsckReport::default();
    if let Err(error) = options.check(dir, which, &mut verdict) {
        eprintln!("Warning: {error:#}");
    }
    verdict.notes.iter().for_each(|note| eprintln!("Warning: {note}"));
    verdict.faults.iter().for_each(|fault| eprintln!("Copied, but not usable: {fault}"));
    verdict.faults.is_empty()
}

fn exit_code(is_success: bool) -> ExitCode {
    if is_success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
