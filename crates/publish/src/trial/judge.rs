//! Starting a release on each kind of data, and deciding whether it may go live.

use std::sync::Arc;

use takeback_app::{App, SnapshotRows};
use takeback_error::{Error, Result};
use takeback_proto::{
    ApiError, DataChoices, ErrorCode, Sha,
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
    error::{UNCHANGED, did_not_start, with_outcome},
    scratch::in_scratch_sandbox,
    traffic::Traffic,
};

const SHOWN_PROBLEMS: usize = 8;

/// How the switch may go ahead.
#[derive(Default)]
pub struct Clearance {
    /// The data that is to replace the live data, if the maker chose to restore.
    pub restore: Option<Stores>,
    /// For the maker.
    pub notes: Vec<String>,
}

#[derive(PartialEq)]
enum Restoring {
    Helps,
    DoesNotHelp,
    WasChosenAndFails,
}

pub struct Trial {
    pub owner: Arc<App>,
    pub live: Arc<App>,
    pub release: Release,
    /// The published copy's version that holds the release.
    pub version: Sha,
    /// The published copy's versions that have held this release, or another build of the same code.
    pub earlier_versions: Vec<Sha>,
    pub choice: DataChoice,
    /// Why the latest snapshot lacks some of the live data, if it does.
    pub gap: Option<String>,
}

impl Trial {
    /// Changes nothing on the published copy. A release that would not work is refused with a question, unless the
    /// maker has already chosen to keep the data.
    pub async fn run(self) -> Result<Clearance> {
        let owner = self.owner.clone();
        in_scratch_sandbox(&owner, |sandbox| Arc::new(self).run_in(sandbox)).await
    }

    async fn run_in(self: Arc<Self>, sandbox: Arc<AppSandbox>) -> Result<Clearance> {
        let (number, trial) = (self.release.number, self.clone());
        let (source, preview) = blocking(move || trial.read_the_makers_version()).await?;
        let visited = self.live.state::<Traffic>().working_paths();
        let paths = visited.iter().cloned().chain(source.paths()).collect();
        let rehearsal = Rehearsal::prepare(&self.live, sandbox, self.version, paths).await?;

        let now = self.live.record().data.stored;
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
            return Err(with_outcome(did_not_start(number, log), UNCHANGED));
        }
        let needs = Needs::of(rehearsal.start_on(Stores::default()).await?, &source, &preview.shape, visited);
        for path in self.failing_already(needs.unexplained_failures(&on_copy), now).await? {
            on_copy.answers.insert(path, Answer::Unknown);
        }
        let problems = needs.unmet_by(&on_copy);
        let as_it_is = Clearance { restore: None, notes: on_copy.caveat().into_iter().collect() };
        match self.choice {
            DataChoice::Auto | DataChoice::Keep if problems.is_empty() => return Ok(as_it_is),
            DataChoice::Keep => {
                let note = format!("You kept the data, so parts of the site may fail.\n{}", list(&problems));
                return Ok(Clearance { restore: None, notes: vec![note] });
            }
            // A restore would discard data whose only other copy does not load.
            _ if matches!(on_copy.start, Start::NoCopy(_)) => {
                return Err(self.question(&on_copy, &problems, Restoring::DoesNotHelp));
            }
            DataChoice::Auto | DataChoice::Restore => {}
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
            (DataChoice::Restore, true) => {
                Ok(Clearance { restore: Some(earlier), notes: on_earlier.caveat().into_iter().collect() })
            }
            (DataChoice::Restore, false) => {
                Err(self.question(&on_copy, &problems_then, Restoring::WasChosenAndFails))
            }
            (_, true) => Err(self.question(&on_copy, &problems, Restoring::Helps)),
            (_, false) => Err(self.question(&on_copy, &problems, Restoring::DoesNotHelp)),
        }
    }

    /// Those of `paths` that fail on the same data with the code that is live now, and so are not this release's fault.
    async fn failing_already(&self, mut paths: Vec<String>, data: Stores) -> Result<Vec<String>> {
        let live_version = self.live.record().position.head;
        if paths.is_empty() || self.earlier_versions.contains(&live_version) {
            return Ok(Vec::new());
        }
        let asked = paths.iter().cloned().collect();
        let rehearse = async |sandbox| {
            Rehearsal::prepare(&self.live, sandbox, live_version, asked).await?.start_on(data).await
        };
        let seen = in_scratch_sandbox(&self.owner, rehearse).await?;
        paths.retain(|path| seen.answers.get(path) == Some(&Answer::Fails));
        Ok(paths)
    }

    /// The code that the release was built from, and the preview's database as that code knew it.
    fn read_the_makers_version(&self) -> Result<(Source, Contents)> {
        let (owner, sha) = (&self.owner, self.release.sha);
        let preview = Contents::of(
            owner.snapshots.objects(),
            DataStore::Database,
            owner.data_of(sha)?[SandboxStore::Database],
        )?;
        Ok((Source::of(&SourceTree::at(&owner.history, sha)?), preview))
    }

    /// What a restore returns to: the newest data that has the release's tables, from when its code was live.
    /// Code that was never live gets the newest such data of any release, and only if it needs other data.
    fn earlier_data(
        &self,
        needs: &Needs,
        tables_now: &TableColumns,
        fits_now: bool,
    ) -> Result<Option<Stores>> {
        let (live, versions) = (&self.live, &self.earlier_versions);
        if versions.is_empty() && fits_now {
            return Ok(None);
        }
        let mut snapshots = live.engine.record.read(|tables| tables.data_snapshots(&live.id))?;
        snapshots.retain(|it| {
            it.store == DataStore::Database && (versions.is_empty() || versions.contains(&it.version))
        });
        for row in snapshots.into_iter().rev() {
            let contents = Contents::of(live.snapshots.objects(), DataStore::Database, row.snapshot);
            if contents.is_ok_and(|contents| needs.finds_its_tables_in(&contents.shape, tables_now)) {
                return Ok(Some(live.last_seen(row.version)?.with(SandboxStore::Database, row.snapshot)));
            }
        }
        versions.first().map(|&version| live.last_seen(version)).transpose()
    }

    fn question(&self, on_copy: &Observation, problems: &[String], restoring: Restoring) -> Error {
        let number = self.release.number;
        let restore = restoring == Restoring::Helps;
        let keep = match &on_copy.start {
            Start::Failed(log) if !restore => {
                return with_outcome(did_not_start(number, log), UNCHANGED);
            }
            Start::Failed(_) => false,
            _ => true,
        };
        let finding = match (&on_copy.start, restoring) {
            (Start::NoCopy(_), _) => "could not be tried on a copy of the live data",
            (_, Restoring::WasChosenAndFails) => {
                "was tried on a copy of the earlier data, and would not work with it"
            }
            _ => "was tried on a copy of the live data, and would not work with it",
        };
        let ways = match (keep, restore) {
            (true, true) => {
                "Restore the earlier data that it does work with, or keep the data and go live anyway."
            }
            (false, _) => "It does work with earlier data, which you can restore.",
            (true, false) => "Have that fixed and publish again, or keep the data and go live anyway.",
        };
        let message = format!("Release {number} {finding}. {UNCHANGED} {ways}\n{}", list(problems));
        let choices = Some(DataChoices { keep, restore });
        ApiError { choices, ..ApiError::new(ErrorCode::DataChoiceNeeded, self.live.scrubber().all(message)) }
            .into()
    }
}

/// One problem on each line.
fn list(problems: &[String]) -> String {
    let mut lines = problems[..problems.len().min(SHOWN_PROBLEMS)].to_vec();
    lines.extend(
        (problems.len() > SHOWN_PROBLEMS).then(|| format!("And {} more.", problems.len() - SHOWN_PROBLEMS)),
    );
    lines.join("\n")
}
