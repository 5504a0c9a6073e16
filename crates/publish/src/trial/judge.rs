//! Starting a release on each kind of data, and deciding whether it may go live.

use std::sync::Arc;

use takeback_app::{App, SnapshotRows};
use takeback_error::{Error, Result};
use takeback_proto::{
    DataChoices, Sha,
    api::{DataChoice, DataStore, Release},
};
use takeback_sandbox::{SourceTree, blocking};
use takeback_workspace::{AppSandbox, Contents, SandboxStore, Stores, TableColumns};

use super::{
    compare::{Answer, Needs, Observation, Start},
    rehearsal::Rehearsal,
    source::Source,
};
use crate::{
    error::{PublishError, TrialFinding, list_problems},
    scratch::in_scratch_sandbox,
    traffic::Traffic,
};

/// How the switch may go ahead.
#[derive(Default)]
pub(crate) struct Clearance {
    pub data: LiveData,
    /// Notes for the maker.
    pub notes: Vec<String>,
}

#[derive(Default)]
pub(crate) enum LiveData {
    #[default]
    Keep,
    Merge,
    /// With the data that is to replace it.
    Restore(Stores),
}

/// What restoring earlier data would do for a release that fails on the live data.
#[derive(PartialEq)]
enum Restoring {
    Helps,
    DoesNotHelp,
    WasChosenAndFails,
}

pub(crate) struct Trial {
    pub app: Arc<App>,
    pub published: Arc<App>,
    pub release: Release,
    /// The published copy's version that holds the release.
    pub version: Sha,
    /// The published copy's versions that have held this release, or another build of the same code.
    pub earlier_versions: Vec<Sha>,
    pub choice: DataChoice,
    /// What a merge would make of the live data, if the maker chose one and it has anything to take back.
    pub merged: Option<Stores>,
    /// Why the latest snapshot lacks some of the live data, if it does.
    pub gap: Option<String>,
}

impl Trial {
    /// Changes nothing on the published copy. A release that would not work is refused with a question, unless the
    /// maker has already chosen to keep the data.
    pub async fn run(self) -> Result<Clearance> {
        let app = self.app.clone();
        in_scratch_sandbox(&app, |sandbox| Arc::new(self).run_in(sandbox)).await
    }

    async fn run_in(self: Arc<Self>, sandbox: Arc<AppSandbox>) -> Result<Clearance> {
        let (number, trial) = (self.release.number, self.clone());
        let (source, preview) = blocking(move || trial.read_the_makers_version()).await?;
        let visited = self.published.state::<Traffic>().working_paths();
        let paths = visited.iter().cloned().chain(source.paths()).collect();
        let rehearsal = Rehearsal::prepare(&self.published, sandbox, self.version, paths).await?;

        let now = self.published.record().data.stored;
        let mut on_copy = rehearsal.start_on(now).await?;
        if let (Start::Failed(_), Some(gap)) = (&on_copy.start, &self.gap) {
            on_copy.start =
                Start::NoCopy(format!("It did not start on the copy, but the copy is not whole. {gap}"));
        }
        // Only code that has been live can have earlier data to start on.
        let may_restore = self.choice != DataChoice::Keep && !self.earlier_versions.is_empty();
        if let Start::Failed(log) = &on_copy.start
            && !may_restore
        {
            return Err(PublishError::did_not_start(number, log).into());
        }
        let needs = Needs::of(rehearsal.start_on(Stores::default()).await?, &source, &preview.shape, visited);
        if let Some(merged) = self.merged {
            let on_merged = rehearsal.start_on(merged).await?;
            if needs.unmet_by(&on_merged).is_empty() {
                return Ok(Clearance {
                    data: LiveData::Merge,
                    notes: on_merged.caveat().into_iter().collect(),
                });
            }
        }
        for path in self.failing_already(needs.unexplained_failures(&on_copy), now).await? {
            on_copy.answers.insert(path, Answer::Unknown);
        }
        let problems = needs.unmet_by(&on_copy);
        let as_it_is = Clearance { data: LiveData::Keep, notes: on_copy.caveat().into_iter().collect() };
        match self.choice {
            DataChoice::Auto | DataChoice::Keep | DataChoice::Merge if problems.is_empty() => {
                return Ok(as_it_is);
            }
            DataChoice::Keep => {
                let note = format!(
                    "You kept the data, so parts of the site may fail.\n{}",
                    list_problems(&problems)
                );
                return Ok(Clearance { data: LiveData::Keep, notes: vec![note] });
            }
            // A restore would discard data whose only other copy does not load.
            _ if matches!(on_copy.start, Start::NoCopy(_)) => {
                return Err(self.question(&on_copy, &problems, Restoring::DoesNotHelp));
            }
            DataChoice::Auto | DataChoice::Restore | DataChoice::Merge => {}
        }

        let (trial, needs) = (self.clone(), Arc::new(needs));
        let (its_needs, tables, fits_now) = (needs.clone(), on_copy.tables.clone(), problems.is_empty());
        let earlier = blocking(move || trial.earlier_data(&its_needs, &tables, fits_now)).await?;
        let Some(earlier) = earlier.filter(|&earlier| earlier != now) else {
            return if fits_now {
                Ok(as_it_is)
            } else {
                Err(self.question(&on_copy, &problems, Restoring::DoesNotHelp))
            };
        };
        let on_earlier = rehearsal.start_on(earlier).await?;
        let problems_then = needs.unmet_by(&on_earlier);
        match (self.choice, problems_then.is_empty()) {
            (DataChoice::Restore, true) => Ok(Clearance {
                data: LiveData::Restore(earlier),
                notes: on_earlier.caveat().into_iter().collect(),
            }),
            (DataChoice::Restore, false) => {
                Err(self.question(&on_copy, &problems_then, Restoring::WasChosenAndFails))
            }
            (_, true) => Err(self.question(&on_copy, &problems, Restoring::Helps)),
            (_, false) => Err(self.question(&on_copy, &problems, Restoring::DoesNotHelp)),
        }
    }

    /// Those of `paths` that fail on the same data with the code that is live now, and so are not this release's fault.
    async fn failing_already(&self, mut paths: Vec<String>, data: Stores) -> Result<Vec<String>> {
        let live_version = self.published.record().position.head;
        if paths.is_empty() || self.earlier_versions.contains(&live_version) {
            return Ok(Vec::new());
        }
        let asked = paths.iter().cloned().collect();
        let rehearse = async |sandbox| {
            Rehearsal::prepare(&self.published, sandbox, live_version, asked).await?.start_on(data).await
        };
        let seen = in_scratch_sandbox(&self.app, rehearse).await?;
        paths.retain(|path| seen.answers.get(path) == Some(&Answer::Fails));
        Ok(paths)
    }

    /// The code that the release was built from, and the preview's database as that code knew it.
    fn read_the_makers_version(&self) -> Result<(Source, Contents)> {
        let (app, sha) = (&self.app, self.release.sha);
        let preview = Contents::of(
            app.snapshots.objects(),
            DataStore::Database,
            app.data_of(sha)?[SandboxStore::Database],
        )?;
        Ok((Source::of(&SourceTree::at(&app.history, sha)?), preview))
    }

    /// What a restore returns to: the newest data that has the release's tables, from when its code was live.
    /// Code that was never live gets the newest such data of any release, and only if it needs other data.
    fn earlier_data(
        &self,
        needs: &Needs,
        tables_now: &TableColumns,
        fits_now: bool,
    ) -> Result<Option<Stores>> {
        let (published, versions) = (&self.published, &self.earlier_versions);
        if versions.is_empty() && fits_now {
            return Ok(None);
        }
        let mut snapshots = published.engine.record.read(|tables| tables.data_snapshots(&published.id))?;
        snapshots.retain(|it| {
            it.store == DataStore::Database && (versions.is_empty() || versions.contains(&it.version))
        });
        for row in snapshots.into_iter().rev() {
            let contents = Contents::of(published.snapshots.objects(), DataStore::Database, row.snapshot);
            if contents.is_ok_and(|contents| needs.finds_its_tables_in(&contents.shape, tables_now)) {
                return Ok(Some(
                    published.last_seen(row.version)?.with(SandboxStore::Database, row.snapshot),
                ));
            }
        }
        versions.first().map(|&version| published.last_seen(version)).transpose()
    }

    /// The error that asks the maker to choose between keeping and restoring the data, if either would help.
    fn question(&self, on_copy: &Observation, problems: &[String], restoring: Restoring) -> Error {
        let number = self.release.number;
        let restore = restoring == Restoring::Helps;
        let keep = match &on_copy.start {
            Start::Failed(log) if !restore => {
                return PublishError::did_not_start(number, log).into();
            }
            Start::Failed(_) => false,
            _ => true,
        };
        let finding = match (&on_copy.start, restoring) {
            (Start::NoCopy(_), _) => TrialFinding::NoCopy,
            (_, Restoring::WasChosenAndFails) => TrialFinding::FailsOnEarlierData,
            _ => TrialFinding::FailsOnLiveData,
        };
        let (choices, problems) =
            (DataChoices { keep, restore }, self.published.scrubber().all(problems.to_vec()));
        PublishError::DataChoiceNeeded { number, finding, choices, problems }.into()
    }
}
