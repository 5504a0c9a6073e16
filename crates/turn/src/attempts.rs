//! A turn with attempts: handing it to the crate that runs them.
//!
//! It holds the app's slot as any turn does, so Stop, the queue and "continue" work for it. It runs no agent itself.

use std::sync::{Arc, OnceLock};

use futures::future::BoxFuture;
use takeback_app::{App, MakerRows, PromptImage, TurnRecord, TurnRows};
use takeback_error::Result;
use takeback_proto::{
    Topic, TurnId,
    api::{Attempt, NewTurn, Retry, Turn, TurnMode},
};
use takeback_record::now;
use takeback_sandbox::blocking;
use tokio_util::sync::CancellationToken;

use crate::{
    open_close::store_turn,
    plans::{building, steps::step_built_by},
    request::Request,
    runner::TurnRunner,
    slot::Slot,
    ways::renamed,
};

const USUAL_RETRIES: usize = 3;
const DIFFERENTLY: &str =
    "This was tried before. Do it in a clearly different way from the most obvious one.";

/// Runs all of a turn's attempts, and gives the turn as it ends.
type RunAttempts = fn(AttemptsTurn) -> BoxFuture<'static, Turn>;

pub struct AttemptsTurn {
    pub runner: Arc<TurnRunner>,
    pub app: Arc<App>,
    /// The turn as it began.
    pub turn: Turn,
    pub stop: CancellationToken,
    request: Request,
}

impl AttemptsTurn {
    /// The turn that was cut short, and whose attempts this one carries on with.
    pub fn continues(&self) -> Option<&TurnId> {
        self.request.continues.as_ref()
    }

    /// Begins the attempt as an ordinary turn of `copy`, with the attempt's id.
    pub async fn begin(&self, copy: &Arc<App>, attempt: &Attempt, continues: Option<TurnId>) -> Result<Turn> {
        let Request { prompt, images, files, model, .. } = &self.request;
        let plan = building::note(&self.app, attempt.id.clone()).await?.map(|note| format!("\n\n{note}"));
        let direction = attempt.direction.as_ref().map(|it| format!("\n\nThe direction to take: {it}"));
        let image =
            |it: &PromptImage| PromptImage { media_type: it.media_type.clone(), content: it.content.clone() };
        let request = Request {
            prompt: prompt.clone() + &plan.unwrap_or_default() + &direction.unwrap_or_default(),
            images: images.iter().map(image).collect(),
            files: files.clone(),
            model: renamed(model, attempt.model.as_deref()),
            agent: attempt.agent.clone(),
            mode: TurnMode::Build,
            continues,
            attempts: Vec::new(),
            step: None,
        };
        self.runner.begin_turn_as(copy, attempt.id.clone(), request).await
    }
}

impl TurnRunner {
    /// Call it before the first turn.
    pub fn run_attempts_with(&self, run: RunAttempts) {
        self.engine.state::<OnceLock<RunAttempts>>().get_or_init(|| run);
    }

    /// Begins attempts at an earlier turn's prompt, from the version that it started from.
    pub async fn retry_turn(self: &Arc<Self>, app: &Arc<App>, id: TurnId, retry: Retry) -> Result<Turn> {
        let mut earlier = app.find_turn(id).await?;
        if let Some(whole) = earlier.attempt_of {
            earlier = app.find_turn(whole).await?;
        }
        let new = app.scrubber().all(NewTurn {
            prompt: retry.prompt.unwrap_or_else(|| earlier.prompt.clone()),
            mode: Some(earlier.mode),
            attempts: retry.attempts.or(retry.ways.is_empty().then_some(USUAL_RETRIES)),
            ways: retry.ways,
            ..NewTurn::default()
        });
        let (base, files, agent) = (earlier.base, earlier.attachments.clone(), app.record().agent.clone());
        let (images, step, maker) = app
            .read(move |tables, app| {
                Ok((
                    tables.images_of(app, &earlier)?,
                    step_built_by(tables, app, &earlier)?,
                    tables.maker_of(app)?,
                ))
            })
            .await?;
        let mut request = Request { images, files, step, ..Request::live(self, new, &agent, &maker)? };
        for attempt in &mut request.attempts {
            attempt.base = Some(base);
            attempt.direction.get_or_insert_with(|| DIFFERENTLY.into());
        }
        self.begin_turn(app, request).await
    }
}

/// Tells the agent where it is, if this app is an attempt's copy.
pub(crate) fn note(app: &App) -> Option<String> {
    let offline = " The web is out of reach, apart from npm. Calls to other services fail now and will work \
                   afterwards, so do not remove them or work around them.";
    app.attempt_of.as_ref().map(|_| {
        format!(
            "<note>For this request only: yours is one of several attempts, on a copy of the app and its data. If the \
             maker keeps it, your changes to both become real.{}</note>",
            if app.is_offline_attempt() { offline } else { "" }
        )
    })
}

pub(crate) async fn run(slot: Slot, record: TurnRecord, request: Request) {
    let (runner, app, stop) = (slot.runner.clone(), slot.app.clone(), slot.held.stop.clone());
    let begun = AttemptsTurn { runner: runner.clone(), app: app.clone(), turn: record.turn, stop, request };
    let run_attempts = runner.engine.state::<OnceLock<RunAttempts>>().get().expect("it is set at the start");
    let turn = run_attempts(begun).await;
    slot.held.begin_ending();
    let record = TurnRecord { turn: Turn { finished_at: Some(now()), ..turn }, ..record };
    let (its_app, end) = (app.clone(), record.clone());
    if let Err(error) = blocking(move || store_turn(&its_app, &end)).await {
        app.store_end_later(record, &error);
    }
    // A queued prompt counts on this turn's work, and the maker has yet to choose that.
    runner.advance_queue(&app, slot, None).await;
    app.announce_async(Topic::App).await;
}
