//! Giving the published copy another release: a move, with visitors held back until the new server answers.
//!
//! The release has passed its [`Trial`] by then. The move snapshots the data before the release's migrations
//! run, so that a rollback can return to it if they fail all the same. No visitor has written since.

use std::{fs::File, sync::Arc};

use takeback_app::{App, AppHandle, Draft, Engine, Move, Route, Target};
use takeback_error::{Error, Result};
use takeback_history::{Change, Entry, EntryKind, PackWriter, Repository, Trees};
use takeback_proto::{
    AppId, RelPath, Sha,
    api::{DataChoice, DataStore, Moved, OperationKind, PreviewStatus, PublishStage, Version},
};
use takeback_record::CopyFor;
use takeback_sandbox::blocking;
use takeback_workspace::{SandboxStore, Stores, database::sign_ins::end_sign_ins};

use crate::{
    error::{Outcome, PublishError},
    files::{Encoding, manifest_of, release_folder},
    progress::set_stage,
    rollback::{reverse_unfinished_switch, roll_back, settled_head},
    tables::{ReleaseRecord, SiteRows, published_copy_in_use},
    traffic::Traffic,
    trial::judge::{Clearance, LiveData, Trial},
};

/// The published copy's version that holds a release.
enum ReleaseVersion {
    Known(Sha),
    /// It is written, and joins the history only with the switch.
    New(Box<Version>),
}

/// Starts the release on the published copy, and then calls `make_live` with the version that it runs as. Returns
/// that call's result, and notes for the maker.
pub(crate) async fn switch_server<T, MakeLive: Future<Output = Result<T>>>(
    engine: &Arc<Engine>,
    app: &Arc<App>,
    record: &ReleaseRecord,
    seed: Seed,
    choice: DataChoice,
    make_live: impl FnOnce(Option<Sha>) -> MakeLive,
) -> Result<(T, Vec<String>)> {
    let number = record.release.number;
    let Some(id) = app.read(published_copy_in_use).await? else {
        set_stage(app, Some(PublishStage::Starting)).await;
        engine.delete_published_copy(&app.id).await?;
        let published = engine.app(&create_copy_for(app, record, seed).await?).await?;
        let start = async {
            let head = until_serving(&published, number).await?;
            if seed.data && published.record().data.has_database {
                let database = AppHandle::from(published.clone()).open_database().await?;
                end_sign_ins(&database.connect("").await?).await?;
            }
            make_live(Some(head)).await
        };
        return match start.await {
            Ok(made_live) => Ok((made_live, Vec::new())),
            Err(error) => {
                engine.delete_published_copy(&app.id).await?;
                Err(PublishError::after_switch(&error, Outcome::Unchanged).into())
            }
        };
    };

    set_stage(app, Some(PublishStage::Trying)).await;
    let published = engine.app(&id).await?;
    reverse_unfinished_switch(&published).await?;
    let gap = prepare_copy(&published, app).await?;
    let target = target_for(&published, app, record, choice).await?;
    let merged = match target {
        ReleaseVersion::Known(sha) if choice == DataChoice::Merge => {
            published.change(move |writer| writer.data_after_merge(sha)).await?
        }
        _ => None,
    };
    let trial = Trial {
        app: app.clone(),
        published: published.clone(),
        release: record.release.clone(),
        version: match &target {
            ReleaseVersion::Known(sha) => *sha,
            ReleaseVersion::New(version) => version.sha,
        },
        earlier_versions: versions_that_held(app, record).await?,
        choice,
        merged,
        gap,
    };
    let Clearance { data, mut notes } = trial.run().await?;

    set_stage(app, Some(PublishStage::Starting)).await;
    let _switching = published.state::<Traffic>().switching.lock().await;
    let _held_back = published.state::<Traffic>().gate.shut().await;
    let switch = async {
        let earlier_head = published.record().position.head;
        let moved = go_to(&published, target, &data).await?;
        for outcome in
            moved.data.iter().filter(|outcome| outcome.merged && outcome.store == DataStore::Database)
        {
            let hint = if outcome.left_behind.is_empty() {
                ""
            } else {
                " They are in the Data tab, under Snapshots."
            };
            notes.push(format!("The live data was merged. {}{hint}", outcome.reason));
        }
        if moved.saved.is_some() {
            notes.push(
                "The published app had changed some of its own files, and they were replaced. If it saves \
                 things there, ask the agent to keep them in the database or in `/data`."
                    .into(),
            );
        }
        if let LiveData::Restore(data) = data {
            let wanted = [SandboxStore::Database, SandboxStore::Files].map(|store| (store, data[store]));
            published.change(move |writer| writer.make_move(Route::RestoreData(wanted.into()))).await?;
            let note =
                "The live data was restored. What it replaced is among the live snapshots, in the Data tab.";
            notes.insert(0, note.into());
        }
        let before_start = published.record().data.stored;
        published.restart_dev_server();
        let head = until_serving(&published, number).await?;
        // Visitors are held back, so what the start did to the data was the release's migrations.
        if matches!(data, LiveData::Keep) && published.version(head)?.parent == Some(earlier_head) {
            published.change(move |writer| writer.attribute_data_to_head(before_start)).await?;
        }
        let made_live = make_live(Some(head)).await?;
        *settled_head(&published).lock() = head;
        Ok(made_live)
    };
    match switch.await {
        Ok(made_live) => Ok((made_live, notes)),
        Err(error) => {
            let outcome = roll_back(&published).await;
            Err(PublishError::after_switch(&error, outcome).into())
        }
    }
}

/// Gives the published copy the database and the variables that the app has gained, and snapshots its data, while
/// visitors are still served. Returns what the snapshot lacks.
async fn prepare_copy(published: &Arc<App>, app: &Arc<App>) -> Result<Option<String>> {
    if app.record().data.has_database && !published.record().data.has_database {
        published.provision_database().await?;
    }
    published
        .change(move |writer| {
            writer.app.load_environment()?;
            writer.wake()?;
            writer.keep_data_snapshots()?;
            if let Some(gap) = writer.wake()?.data.why_database_is_unsaved() {
                return Err(PublishError::NoSnapshot { gap: gap.into() }.into());
            }
            Ok(writer.data_gap())
        })
        .await
}

async fn target_for(
    published: &Arc<App>,
    app: &Arc<App>,
    record: &ReleaseRecord,
    choice: DataChoice,
) -> Result<ReleaseVersion> {
    let (head, number) = (published.record().position.head, record.release.number);
    // A restore has to leave head, because a rollback returns to the data that head was left with.
    let is_usable =
        |&sha: &Sha| published.version(sha).is_ok() && (sha != head || choice != DataChoice::Restore);
    if let Some(sha) = record.runs_as.filter(is_usable) {
        return Ok(ReleaseVersion::Known(sha));
    }
    let (published, app) = (published.clone(), app.clone());
    blocking(move || {
        Ok(ReleaseVersion::New(commit_release(&app, number, &published.history, Some(head))?.into()))
    })
    .await
}

/// Moves the code. The data is kept, unless it is merged.
async fn go_to(published: &Arc<App>, target: ReleaseVersion, data: &LiveData) -> Result<Moved> {
    let choice = if matches!(data, LiveData::Merge) { DataChoice::Merge } else { DataChoice::Keep };
    let made = match target {
        ReleaseVersion::Known(sha) => return published.move_to(Move::Revert(sha), choice).await,
        ReleaseVersion::New(version) => *version,
    };
    let target = Target {
        unsaved_message: "Changed by the server",
        ..Target::new_version(OperationKind::Revert, made)
    };
    published.change(move |writer| writer.make_move(Route::To(Box::new(target)))).await
}

/// Waits for the server to start, and returns the version that it serves.
async fn until_serving(published: &Arc<App>, number: u32) -> Result<Sha> {
    let Err(PreviewStatus::Failed { message, log }) = published.preview().await? else {
        return Ok(published.record().position.head);
    };
    let log = published.scrubber().all(if log.trim().is_empty() { message } else { log });
    Err(PublishError::did_not_start(number, &log).into())
}

/// The published copy's versions that have held this release, and then those of other builds of the same code.
async fn versions_that_held(app: &Arc<App>, record: &ReleaseRecord) -> Result<Vec<Sha>> {
    let mut releases = app.read(|tables, app| tables.releases(app)).await?;
    releases.retain(|it| it.release.sha == record.release.sha);
    Ok(record.runs_as.into_iter().chain(releases.iter().filter_map(|it| it.runs_as)).collect())
}

async fn create_copy_for(app: &Arc<App>, record: &ReleaseRecord, seed: Seed) -> Result<AppId> {
    // The copy must get the data as it is now. If a turn is running, the data was saved when that began.
    if seed.data {
        app.unless_in_a_turn(|writer| writer.save_working_snapshot()).await?;
    }
    let (app, number, sha) = (app.clone(), record.release.number, record.release.sha);
    blocking(move || {
        let data =
            if seed.data { app.data_of(sha)?.with(SandboxStore::Env, None) } else { Stores::default() };
        app.create_published_copy(data, &seed.occasions(), |history| {
            commit_release(&app, number, history, None)
        })
    })
    .await
}

/// Writes a release into the published copy's history.
fn commit_release(app: &App, number: u32, history: &Repository, parent: Option<Sha>) -> Result<Version> {
    let (folder, mut pack) = (release_folder(app), history.objects().writer());
    let mut changes = vec![ignore_everything(&mut pack)?];
    for (path, file) in manifest_of(app, number)?.into_iter().filter(|(path, _)| path != ".gitignore") {
        let source = folder.path(file.digest, Encoding::Plain);
        let sha =
            pack.write_stream(file.size, &mut File::open(&source).map_err(Error::io(&source))?, None)?;
        let kind = if file.executable { EntryKind::Executable } else { EntryKind::File };
        let path = RelPath::new(path)
            .map_err(|error| PublishError::BadPathInManifest { problem: error.to_string() })?;
        changes.push(Change { path, old: None, new: Some(Entry { kind, sha }) });
    }
    let tree = history.trees().edit(Trees::EMPTY, &changes, &mut pack)?;
    let version = Draft::edit(format!("Release {number}")).commit(tree, parent, &mut pack)?;
    pack.finish()?;
    Ok(version)
}

/// A move leaves ignored files alone, so what the server has written beside its code outlasts a switch.
fn ignore_everything(pack: &mut PackWriter) -> Result<Change> {
    let entry = Entry { kind: EntryKind::File, sha: pack.write_blob(b"*\n")? };
    Ok(Change { path: RelPath::new(".gitignore").expect("it is a plain name"), old: None, new: Some(entry) })
}

/// What a new published copy takes from the preview.
#[derive(Clone, Copy, Default)]
pub(crate) struct Seed {
    pub data: bool,
    pub secrets: bool,
}

impl Seed {
    fn occasions(self) -> Vec<CopyFor> {
        let chosen = [
            (true, CopyFor::Publish),
            (self.data, CopyFor::PublishWithData),
            (self.secrets, CopyFor::PublishWithSecrets),
        ];
        chosen.into_iter().filter_map(|(is_chosen, occasion)| is_chosen.then_some(occasion)).collect()
    }
}
