//! Giving the live side another release: a move, with visitors held back until the new server answers.
//!
//! The move snapshots the data before the release's migrations run. If they fail, or the server does, or
//! we do, a second move returns to the last release and to that snapshot. No visitor has written since.

use std::{fs::File, sync::Arc};

use takeback_history::{Change, Entry, EntryKind, PackWriter, Position, Repository, Trees};
use takeback_proto::{
    AppId, ErrorCode, RelPath, Sha,
    api::{DataChoice, DataStore, Moved, OperationKind, PreviewStatus, Version},
};

use super::{Seed, failed, live_side_in_use};
use crate::{
    App, Engine, Error, Move, Result,
    app::{Draft, Rescue, Route},
    blocking,
    data::{Stores, rule},
    store::ReleaseRecord,
};

const SHOWN_LOG_LINES: usize = 30;

impl Engine {
    /// `commit` makes the release live, and is given the version that it runs as. Also gives notes for the maker.
    pub(super) async fn switch_server<T, Commit: Future<Output = Result<T>>>(
        &self,
        owner: &Arc<App>,
        record: &ReleaseRecord,
        seed: Seed,
        data: DataChoice,
        commit: impl FnOnce(Option<Sha>) -> Commit,
    ) -> Result<(T, Vec<String>)> {
        let number = record.release.number;
        let Some(id) = owner.read(live_side_in_use).await? else {
            self.delete_live_side(&owner.id).await?;
            let live = self.app(&owner.found_live_side(record, seed).await?).await?;
            let started = async { commit(Some(live.until_serving(number).await?)).await }.await;
            if started.is_err() {
                self.delete_live_side(&owner.id).await?;
            }
            return Ok((started?, Vec::new()));
        };

        let live = self.app(&id).await?;
        live.settle().await?;
        let known = record.runs_as.filter(|&version| live.version(version).is_ok());
        let data = live.prepare(owner, number, known, data).await?;

        let _alone = live.as_live().switching.lock().await;
        let _held_back = live.as_live().gate.shut().await;
        let switch = async {
            let moved = match known {
                Some(version) => live.go(Move::Revert(version), data).await?,
                None => live.go_to_new(owner.clone(), number).await?,
            };
            live.restart_dev_server();
            let head = live.until_serving(number).await?;
            let committed = commit(Some(head)).await?;
            *live.as_live().settled.lock() = head;
            Ok((committed, notes(&moved)))
        };
        let switched = switch.await;
        if switched.is_err() {
            live.go_back().await?;
        }
        switched
    }
}

/// On the live side.
impl App {
    pub(super) fn is_settled(&self) -> bool {
        self.record().position.head == *self.as_live().settled.lock()
    }

    /// Reverses a switch that a crash cut short, if there was one.
    pub(super) async fn settle(self: &Arc<Self>) -> Result<()> {
        let _alone = self.as_live().switching.lock().await;
        if self.is_settled() {
            return Ok(());
        }
        let _held_back = self.as_live().gate.shut().await;
        self.go_back().await
    }

    async fn go_back(self: &Arc<Self>) -> Result<()> {
        if self.is_settled() {
            return Ok(());
        }
        let back = Move::Revert(*self.as_live().settled.lock());
        match self.go(back, DataChoice::Restore).await {
            Err(error) if error.code() == ErrorCode::DataNotRestored => {
                tracing::warn!("the data of {} stays as a failed release left it: {error}", self.id);
                self.go(back, DataChoice::Keep).await
            }
            moved => moved,
        }?;
        self.restart_dev_server();
        Ok(())
    }

    /// What is slow or may be refused, while visitors are still served. Says what is to become of the data.
    async fn prepare(
        self: &Arc<Self>,
        owner: &Arc<App>,
        number: u32,
        known: Option<Sha>,
        data: DataChoice,
    ) -> Result<DataChoice> {
        if owner.record().data.has_database && !self.record().data.has_database {
            self.provision_database().await?;
        }
        if owner.read(|tables, app| tables.audience(app)).await?.is_some() {
            self.open_audience().await?;
        }
        self.change(move |writer| {
            writer.wake()?;
            writer.list_data()?;
            if let Some(gap) = writer.wake()?.data.gap_in_database() {
                return Err(failed(format!("Nothing was published, because migrations need a snapshot. {gap}")));
            }
            let live = writer.app;
            let (head, now) = (live.record().position.head, live.record().data.stored.database);
            let Some(version) = known.filter(|&version| version != head && data == DataChoice::Auto) else {
                return Ok(if data == DataChoice::Restore { data } else { DataChoice::Keep });
            };
            match rule::loss(live, DataStore::Database, live.last_seen(version)?.database, now)? {
                None => Ok(DataChoice::Keep),
                Some(loss) => Err(Error::new(
                    ErrorCode::DataChoiceNeeded,
                    format!(
                        "Release {number} may not be able to read the live database: {loss}. Choose whether to keep \
                         the data as it is, or to restore it to when that release was last live."
                    ),
                )),
            }
        })
        .await
    }

    async fn go_to_new(self: &Arc<Self>, owner: Arc<App>, number: u32) -> Result<Moved> {
        self.change(move |writer| {
            let head = writer.app.record().position.head;
            let made = owner.commit_release(number, &writer.app.history, Some(head))?;
            let position = Position::at(made.sha);
            let route =
                Route { kind: OperationKind::Revert, position, made: Some(made), data: DataChoice::Keep };
            writer.travel(route, Rescue::Edits("Changed by the server"))
        })
        .await
    }

    /// Gives the version that is being served.
    async fn until_serving(self: &Arc<Self>, number: u32) -> Result<Sha> {
        let Err(PreviewStatus::Failed { message, log }) = self.preview().await? else {
            return Ok(self.record().position.head);
        };
        let lines: Vec<_> =
            if log.trim().is_empty() { message.lines() } else { log.trim().lines() }.collect();
        let mut said = lines[lines.len().saturating_sub(SHOWN_LOG_LINES)..].join("\n");
        self.scrubber().text(&mut said);
        Err(failed(format!(
            "Release {number} did not go live, because its migrations failed or its server did not come to \
             listen on PORT. Nothing has changed for visitors.\n{said}"
        )))
    }
}

/// On the maker's app.
impl App {
    async fn found_live_side(self: &Arc<Self>, record: &ReleaseRecord, seed: Seed) -> Result<AppId> {
        // So that it gets the data as it is now. A busy or sleeping app has just saved it.
        if let Some(lock) = self.try_lock().filter(|_| seed.data) {
            lock.run(|writer| writer.save_work()).await.ok();
        }
        let (owner, number, sha) = (self.clone(), record.release.number, record.release.sha);
        blocking(move || {
            let data =
                if seed.data { Stores { env: None, ..owner.data_of(sha)? } } else { Stores::default() };
            owner.create_live_side(data, seed, |history| owner.commit_release(number, history, None))
        })
        .await
    }

    /// Writes a release into the live side's history.
    fn commit_release(&self, number: u32, history: &Repository, parent: Option<Sha>) -> Result<Version> {
        let (folder, mut pack) = (self.release_folder(), history.objects().writer());
        let mut changes = vec![ignore_everything(&mut pack)?];
        for (path, file) in self.release_files(number)?.into_iter().filter(|(path, _)| path != ".gitignore") {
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
}

/// A move leaves ignored files alone, so what the server has written beside its code outlasts a switch.
fn ignore_everything(pack: &mut PackWriter) -> Result<Change> {
    let entry = Entry { kind: EntryKind::File, sha: pack.write_blob(b"*\n")? };
    Ok(Change { path: RelPath::new(".gitignore").expect("it is a plain name"), old: None, new: Some(entry) })
}

fn notes(moved: &Moved) -> Vec<String> {
    let restored = moved.data.iter().any(|outcome| outcome.restored).then_some(
        "The live data was restored. What it replaced is among the live snapshots, in the Data tab.",
    );
    let overwritten = moved.saved.map(|_| {
        "The server had changed files that were part of its release, and they were replaced. What must last \
         belongs in the database or in /data."
    });
    restored.into_iter().chain(overwritten).map(Into::into).collect()
}
