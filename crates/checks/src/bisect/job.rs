//! One bisect, from the request to the answer. It belongs to the server, and is known only in memory.

use std::sync::Arc;

use parking_lot::Mutex;
use takeback_app::App;
use takeback_error::Result;
use takeback_history::Snapshot;
use takeback_proto::{
    Sha, Topic,
    api::{
        Bisect, BisectRun, BisectStatus, JOURNEYS_FOLDER, JourneyStep, NewBisect, SavedJourney, StepFailure,
        actions,
    },
    inspect::{Replay, ReplayRequest},
    limits::MAX_BISECT_RUNS,
    text::{count, shorten},
};
use takeback_sandbox::{DEV_SERVER, blocking};
use takeback_workbench::VersionSandbox;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{
    earliest::{first_with_labels, last_marked},
    search::{self, Search},
};
use crate::{
    error::ChecksError,
    in_version::unless_given_up,
    inspector,
    journeys::{journeys_at, line_to_head, with_server_log},
};

#[derive(Default)]
struct Latest(Mutex<Option<Arc<Job>>>);

struct Job {
    /// The versions from the first to head.
    line: Vec<Sha>,
    steps: Vec<JourneyStep>,
    symptom: Option<String>,
    earliest: usize,
    /// Head's `journeys` folder. Every version gets it, for the roles and the files that the steps name.
    journeys: Snapshot,
    state: watch::Sender<Bisect>,
    cancelled: CancellationToken,
}

/// Returns once it has begun.
pub async fn start_bisect(app: &Arc<App>, new: NewBisect) -> Result<Bisect> {
    app.engine.refuse_if_draining()?;
    let its_app = app.clone();
    let job = Arc::new(blocking(move || Job::plan(&its_app, new)).await?);
    let mut latest = app.state::<Latest>().0.lock();
    if latest.as_ref().is_some_and(|job| job.state.borrow().status == BisectStatus::Running) {
        return Err(ChecksError::BisectUnderWay.into());
    }
    let begun = latest.insert(job.clone()).state.borrow().clone();
    app.engine.tasks.spawn(job.run(app.clone()));
    Ok(begun)
}

pub fn latest_bisect(app: &App) -> Result<Bisect> {
    Ok(latest(app)?.state.borrow().clone())
}

pub async fn finished_bisect(app: &App) -> Result<Bisect> {
    let mut state = latest(app)?.state.subscribe();
    state.wait_for(|bisect| bisect.status != BisectStatus::Running).await.ok();
    Ok(state.borrow().clone())
}

pub async fn cancel_bisect(app: &App) -> Result<Bisect> {
    latest(app)?.cancelled.cancel();
    finished_bisect(app).await
}

/// A redaction gives the versions new ids, and the pictures of the old ones may show what it removed.
fn latest(app: &App) -> Result<Arc<Job>> {
    let job = app.state::<Latest>().0.lock().clone();
    Ok(job.filter(|job| app.version(job.head()).is_ok()).ok_or(ChecksError::NoBisect)?)
}

impl Job {
    fn plan(app: &App, new: NewBisect) -> Result<Self> {
        let line = line_to_head(app);
        let (head, symptom) = (line[line.len() - 1], new.symptom.clone());
        let (steps, marked) = match new {
            NewBisect { steps: Some(steps), journey: None, .. } => (steps, None),
            NewBisect { steps: None, journey: Some(name), symptom: None } => {
                let file = SavedJourney::file_for(&name);
                let journey = journeys_at(app, head)?.into_iter().find(|journey| journey.file == file);
                match journey.ok_or_else(|| ChecksError::NoSuchJourney(shorten(&file, 200)))? {
                    SavedJourney { problem: Some(problem), .. } => {
                        return Err(ChecksError::InvalidJourney { file, problem }.into());
                    }
                    journey => (journey.steps, last_marked(app, &line, &file)?),
                }
            }
            _ => return Err(ChecksError::StepsOrJourney.into()),
        };
        let actions = actions(&steps).map_err(ChecksError::InvalidSteps)?;
        // A control may have been at fault since it came, so the version before it must be tried too.
        let earliest = marked.map_or_else(|| first_with_labels(app, &line, &actions), Ok)?;
        let earliest = earliest.saturating_sub(usize::from(symptom.is_some()));
        let files = app.history.trees().list(app.history.tree_of(head)?)?.into_iter();
        let of_journeys = files.filter(|(path, _)| {
            path.parent().is_some() && path.parts().next() == Some(JOURNEYS_FOLDER.as_bytes())
        });
        let state = Bisect {
            status: BisectStatus::Running,
            broken_by: None,
            message: String::new(),
            runs: Vec::new(),
        };
        Ok(Self {
            journeys: Snapshot { paths: of_journeys.map(|(path, entry)| (path, Some(entry))).collect() },
            state: watch::Sender::new(state),
            cancelled: app.engine.shutting_down.child_token(),
            line,
            steps,
            symptom,
            earliest,
        })
    }

    fn head(&self) -> Sha {
        self.line[self.line.len() - 1]
    }

    async fn run(self: Arc<Self>, app: Arc<App>) {
        let mut sandbox = None;
        let found = async {
            let sandbox = sandbox.insert(VersionSandbox::claim(&app).await?);
            unless_given_up(&app, self.head(), &self.cancelled, self.search(&app, sandbox)).await.transpose()
        };
        let (status, broken_by, message) = match found.await {
            Ok(Some((broken_by, message))) => (BisectStatus::Done, broken_by, message),
            Ok(None) => (BisectStatus::Failed, None, "The search was cancelled.".into()),
            Err(error) => (BisectStatus::Failed, None, error.for_user().message),
        };
        let shown = broken_by.map_or(&[][..], |place| &self.line[place - 1..=place]);
        self.update(&app, |bisect| {
            bisect.runs.iter_mut().filter(|run| !shown.contains(&run.sha)).for_each(|run| run.picture = None);
            (bisect.status, bisect.broken_by, bisect.message) = (status, shown.last().copied(), message);
        });
        if let Some(sandbox) = sandbox {
            sandbox.destroy().await;
        }
    }

    /// The place of the version that broke the steps, and a sentence about it.
    async fn search(&self, app: &Arc<App>, sandbox: &mut VersionSandbox) -> Result<(Option<usize>, String)> {
        let Some(at_head) = self.try_version(app, sandbox, self.head()).await? else {
            return Ok((None, "It works in the current version.".into()));
        };
        let (mut search, mut runs) = (Search::new(self.earliest, self.line.len() - 1), 1);
        while let Some(next) = search.next().filter(|_| runs < MAX_BISECT_RUNS) {
            let result = match self.try_version(app, sandbox, self.line[next]).await? {
                None => search::Result::Passes,
                Some(step) if step < at_head => search::Result::FailsEarlier,
                Some(_) => search::Result::Fails,
            };
            search.note(next, result);
            runs += 1;
        }
        let message = match search.broken_by() {
            Some(place) => {
                format!("It stopped working in version {}.", app.version(self.line[place])?.number)
            }
            None if runs == self.line.len() => "It has not worked in any version.".into(),
            None => format!("It fails now, and {} did not show when that began.", count(runs as u64, "run")),
        };
        Ok((search.broken_by(), message))
    }

    /// The number of the step that fails, if one does.
    async fn try_version(
        &self,
        app: &Arc<App>,
        sandbox: &mut VersionSandbox,
        sha: Sha,
    ) -> Result<Option<usize>> {
        let guest = sandbox.guest();
        let request =
            ReplayRequest { steps: self.steps.clone(), symptom: self.symptom.clone(), wants_picture: true };
        let (started, _) = tokio::join!(sandbox.start(sha, &self.journeys, |_| {}), inspector::start(&guest));
        let (failure, picture) = match started? {
            Ok(()) => match inspector::replay(&guest, &request).await {
                Ok(Replay { failure, picture }) => (failure, picture),
                Err(why) => return Err(ChecksError::CannotReplay(shorten(&why, 300)).into()),
            },
            Err(detail) => {
                (Some(StepFailure { step: 0, summary: "The app does not start.".into(), detail }), None)
            }
        };
        let failure = match failure {
            // The finding did not come about, since the version lacks what leads to it.
            Some(StepFailure { step, .. })
                if self.symptom.is_some() && (1..=self.steps.len()).contains(&step) =>
            {
                None
            }
            Some(failure) => Some(with_server_log(app, failure, &guest.service_log(DEV_SERVER).await?)),
            None => None,
        };
        let step = failure.as_ref().map(|failure| failure.step);
        self.update(app, |bisect| bisect.runs.push(BisectRun { sha, failure, picture }));
        Ok(step)
    }

    fn update(&self, app: &App, change: impl FnOnce(&mut Bisect)) {
        self.state.send_modify(change);
        app.hint(Topic::Runs);
    }
}
