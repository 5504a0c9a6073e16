//! Giving the published copy another release: a move, with visitors held back until the new server answers.
//!
//! The release has passed its [`Trial`] by then. The move snapshots the data before the release's migrations
//! run, so that a rollback can return to it if they fail all the same. No visitor has written since.

use std::{fs::File, sync::Arc};

use takeback_app::{App, Draft, Engine, Move, Route, Target};
use takeback_error::{Error, Result};
use takeback_history::{Change, Entry, EntryKind, PackWriter, Repository, Trees};
use takeback_proto::{
    AppId, RelPath, Sha,
    api::{DataChoice, Moved, OperationKind, PreviewStatus, PublishStage, Version},
};
use takeback_record::CopyFor;
use takeback_sandbox::blocking;
use takeback_workspace::{SandboxStore, Stores};

use crate::error::failed;
use crate::{
    error::{UNCHANGED, did_not_start, with_outcome},
    files::{manifest_of, release_folder},
    progress::set_stage,
    rollback::{reverse_unfinished_switch, roll_back, settled_head},
    tables::{ReleaseRecord, SiteRows, published_copy_in_use},
    traffic::Traffic,
    trial::judge::{Clearance, Trial},
};

/// The published copy's version that holds a release.
enum ReleaseVersion {
    Known(Sha),
    /// It is written, and joins the history only with the switch.
    New(Box<Version>),
}

/// `commit` makes the release live, and is given the version that it runs as. Also gives notes for the maker.
pub(crate) async fn switch_server<T, Commit: Future<Output = Result<T>>>(
    engine: &Arc<Engine>,
    owner: &Arc<App>,
    record: &ReleaseRecord,
    seed: Seed,
    choice: DataChoice,
    commit: impl FnOnce(Option<Sha>) -> Commit,
) -> Result<(T, Vec<String>)> {
    let number = record.release.number;
    let Some(id) = owner.read(published_copy_in_use).await? else {
        set_stage(owner, Some(PublishStage::Starting)).await;
        engine.delete_published_copy(&owner.id).await?;
        let live = engine.app(&create_copy_for(owner, record, seed).await?).await?;
        return match async { commit(Some(until_serving(&live, number).await?)).await }.await {
            Ok(committed) => Ok((committed, Vec::new())),
            Err(error) => {
                engine.delete_published_copy(&owner.id).await.and(Err(with_outcome(error, UNCHANGED)))
            }
        };
    };

    set_stage(owner, Some(PublishStage::Trying)).await;
    let live = engine.app(&id).await?;
    reverse_unfinished_switch(&live).await?;
    let gap = prepare_copy(&live, owner).await?;
    let target = target_for(&live, owner, record, choice).await?;
    let trial = Trial {
        owner: owner.clone(),
        live: live.clone(),
        release: record.release.clone(),
        version: match &target {
            ReleaseVersion::Known(sha) => *sha,
            ReleaseVersion::New(version) => version.sha,
        },
        earlier_versions: versions_that_held(owner, record).await?,
        choice,
        gap,
    };
    let Clearance { restore, mut notes } = trial.run().await?;

    set_stage(owner, Some(PublishStage::Starting)).await;
    let _alone = live.state::<Traffic>().switching.lock().await;
    let _held_back = live.state::<Traffic>().gate.shut().await;
    let switch = async {
        if go_to(&live, target).await?.saved.is_some() {
            notes.push(
                "The server had changed files that were part of its release, and they were replaced. What \
                 must last belongs in the database or in /data."
                    .into(),
            );
        }
        if let Some(data) = restore {
            let wanted = [SandboxStore::Database, SandboxStore::Files].map(|store| (store, data[store]));
            live.change(move |writer| writer.make_move(Route::RestoreData(wanted.into()))).await?;
            let note =
                "The live data was restored. What it replaced is among the live snapshots, in the Data tab.";
            notes.insert(0, note.into());
        }
        live.restart_dev_server();
        let head = until_serving(&live, number).await?;
        let committed = commit(Some(head)).await?;
        *settled_head(&live).lock() = head;
        Ok(committed)
    };
    match switch.await {
        Ok(committed) => Ok((committed, notes)),
        Err(error) => Err(with_outcome(error, &roll_back(&live).await)),
    }
}

/// Gives it what the preview has gained, and snapshots its data, while visitors are still served. Says
/// what the snapshot lacks.
async fn prepare_copy(app: &Arc<App>, owner: &Arc<App>) -> Result<Option<String>> {
    if owner.record().data.has_database && !app.record().data.has_database {
        app.provision_database().await?;
    }
    app.change(move |writer| {
        writer.wake()?;
        writer.keep_data_snapshots()?;
        if let Some(gap) = writer.wake()?.data.why_database_is_unsaved() {
            return Err(failed(format!("Nothing was published, because migrations need a snapshot. {gap}")));
        }
        Ok(writer.data_gap())
    })
    .await
}

async fn target_for(
    app: &Arc<App>,
    owner: &Arc<App>,
    record: &ReleaseRecord,
    choice: DataChoice,
) -> Result<ReleaseVersion> {
    let (head, number) = (app.record().position.head, record.release.number);
    // A restore has to leave head, because a rollback returns to the data that head was left with.
    let is_usable = |&sha: &Sha| app.version(sha).is_ok() && (sha != head || choice != DataChoice::Restore);
    if let Some(sha) = record.runs_as.filter(is_usable) {
        return Ok(ReleaseVersion::Known(sha));
    }
    let (live, owner) = (app.clone(), owner.clone());
    blocking(move || {
        Ok(ReleaseVersion::New(commit_release(&owner, number, &live.history, Some(head))?.into()))
    })
    .await
}

/// Moves the code, and keeps the data.
async fn go_to(app: &Arc<App>, target: ReleaseVersion) -> Result<Moved> {
    let made = match target {
        ReleaseVersion::Known(sha) => return app.move_to(Move::Revert(sha), DataChoice::Keep).await,
        ReleaseVersion::New(version) => *version,
    };
    let target = Target {
        unsaved_message: "Changed by the server",
        ..Target::new_version(OperationKind::Revert, made)
    };
    app.change(move |writer| writer.make_move(Route::To(Box::new(target)))).await
}

/// Gives the version that is being served.
async fn until_serving(app: &Arc<App>, number: u32) -> Result<Sha> {
    let Err(PreviewStatus::Failed { message, log }) = app.preview().await? else {
        return Ok(app.record().position.head);
    };
    Err(did_not_start(number, &app.scrubber().all(if log.trim().is_empty() { message } else { log })))
}

/// The published copy's versions that have held this release, and then those of other builds of the same code.
async fn versions_that_held(app: &Arc<App>, record: &ReleaseRecord) -> Result<Vec<Sha>> {
    let mut releases = app.read(|tables, app| tables.releases(app)).await?;
    releases.retain(|it| it.release.sha == record.release.sha);
    Ok(record.runs_as.into_iter().chain(releases.iter().filter_map(|it| it.runs_as)).collect())
}

async fn create_copy_for(app: &Arc<App>, record: &ReleaseRecord, seed: Seed) -> Result<AppId> {
    // So that it gets the data as it is now. A turn has saved it as it began.
    if seed.data {
        app.unless_in_a_turn(|writer| writer.save_working_snapshot()).await?;
    }
    let (owner, number, sha) = (app.clone(), record.release.number, record.release.sha);
    blocking(move || {
        let data =
            if seed.data { owner.data_of(sha)?.with(SandboxStore::Env, None) } else { Stores::default() };
        owner.create_published_copy(data, &seed.occasions(), |history| {
            commit_release(&owner, number, history, None)
        })
    })
    .await
}

/// Writes a release into the published copy's history.
fn commit_release(app: &App, number: u32, history: &Repository, parent: Option<Sha>) -> Result<Version> {
    let (folder, mut pack) = (release_folder(app), history.objects().writer());
    let mut changes = vec![ignore_everything(&mut pack)?];
    for (path, file) in manifest_of(app, number)?.into_iter().filter(|(path, _)| path != ".gitignore") {
        let source = folder.path(file.digest, false);
        let sha =
            pack.write_stream(file.size, &mut File::open(&source).map_err(Error::io(&source))?, None)?;
        let kind = if file.executable { EntryKind::Executable } else { EntryKind::File };
        let path = RelPath::new(path).map_err(|error| failed(error.to_string()))?;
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
