//! The course of a turn: open it, let the agent work, then accept the work or put it aside.

use std::sync::Arc;

use parking_lot::Mutex;
use takeback_app::{App, HeldSlot, TurnRecord, WriteLock};
use takeback_checks::inspector;
use takeback_error::Result;
use takeback_proto::{
    EventKind, Topic,
    api::{Turn, TurnMode, TurnStatus},
    inspect,
    model::{ModelGrant, ModelProfile, ModelSource, Secret},
    random_name,
};
use takeback_record::now;
use takeback_sandbox::blocking;
use tokio::sync::{Notify, mpsc};

use crate::{
    attachments::folder::provide_attachments,
    attempts,
    checks::browser_storage,
    conversation::Conversation,
    git_copy, memory,
    meter::TurnMeter,
    notes,
    open_close::{conclude, open_turn, store_turn},
    plans::{building, planning},
    recorder,
    request::Request,
    runner::TurnRunner,
    scratch::Scratch,
    setup::Setup,
    slot::Slot,
    work::{Ending, Work},
};

pub(crate) fn spawn(slot: Slot, record: TurnRecord, request: Request) {
    tokio::spawn(run(slot, record, request));
}

async fn run(slot: Slot, mut record: TurnRecord, request: Request) {
    if !record.turn.attempts.is_empty() {
        return attempts::run(slot, record, request).await;
    }
    let (runner, app) = (slot.runner.clone(), slot.app.clone());
    let in_use = app.mark_in_use();
    let mut lock = None;
    // Waking may have to wait for the template's packages, and Stop must not.
    let ending = match slot.held.stop.run_until_cancelled(app.wake()).await {
        None => Ok(Ending::Stopped),
        Some(Err(error)) => Err(error),
        Some(Ok(_)) => run_agent(&slot, lock.insert(app.lock().await), &mut record, &request).await,
    };

    record.turn.finished_at = Some(now());
    (record.turn.status, record.turn.error) =
        match ending.unwrap_or_else(|error| Ending::Failed(error.into())) {
            Ending::Done if request.mode.keeps_nothing() => (TurnStatus::Unchanged, None),
            Ending::Done => (TurnStatus::Accepted, None),
            Ending::Rejected(setback) => (TurnStatus::Rejected, setback),
            Ending::Stopped if app.engine.shutting_down.is_cancelled() || !app.lease.is_open() => {
                (TurnStatus::Interrupted, None)
            }
            Ending::Stopped => (TurnStatus::Cancelled, None),
            Ending::Failed(error) => (TurnStatus::Failed, Some(app.scrubber().all(error))),
        };
    if !matches!(record.turn.status, TurnStatus::Accepted | TurnStatus::Rejected) {
        // It was cut short, so the files may have changed since they were checked.
        record.report = None;
    }
    slot.held.begin_ending();
    let (id, end) = (record.turn.id.clone(), record.clone());
    let ended = match lock {
        Some(lock) => lock.run(move |writer| conclude(writer, record)).await,
        None => {
            let app = app.clone();
            blocking(move || store_turn(&app, &record)).await
        }
    };
    planning::end(&app);
    app.forget_authors().await;
    if let Err(error) = ended {
        tracing::error!("the end of a turn of {} is not stored yet: {error}", app.id);
        app.store_end_later(end, &error);
    }
    let turn = app.find_turn(id).await.ok().inspect(|turn| count_and_log_end(&runner, &app, turn));
    // Whoever hears that the turn is over may need this sandbox's place in the maker's quota at once.
    drop(in_use);
    let went_well = turn.filter(|turn| matches!(turn.status, TurnStatus::Accepted | TurnStatus::Unchanged));
    runner.advance_queue(&app, slot, went_well).await;
    // A client that read the app at the turn's last event may have seen the turn still running.
    app.announce_async(Topic::App).await;
    [Topic::Browser, Topic::Files].into_iter().for_each(|topic| app.hint(topic));
}

/// Prepares the sandbox and the agent, and lets the agent work. Afterwards it is ended and its grant withdrawn.
async fn run_agent(
    slot: &Slot,
    lock: &WriteLock,
    record: &mut TurnRecord,
    request: &Request,
) -> Result<Ending> {
    let Slot { runner, app, questions, held: HeldSlot { stop, .. } } = slot;
    let agent = runner.config.agents.get(&request.agent)?;
    agent.check_model(&request.model)?;
    let opening = record.clone();
    let (base, sandbox) =
        lock.run(move |writer| Ok((open_turn(writer, opening)?, writer.wake()?.sandbox.clone()))).await?;
    record.turn.base = base;

    let (its_sandbox, its_agent) = (sandbox.clone(), agent.clone());
    let (files, continues) = (request.files.clone(), request.continues.clone());
    let recalled = lock.run(move |writer| {
        let briefing = provide_attachments(writer.app, &its_sandbox.guest, &files)?;
        let recalled = memory::recall(writer.app, &its_sandbox, &its_agent, continues.as_ref())?;
        Ok(recalled.with_note(notes::for_agent(writer.app)?).with_note(briefing))
    });
    let readied = async {
        let guest = &sandbox.guest;
        let in_sandbox = async {
            tokio::join!(
                inspector::start(guest),
                git_copy::refresh(app, guest, base),
                app.until_packages_installed()
            )
            .0
        };
        tokio::join!(in_sandbox, profile_of(runner, app, &request.model))
    };
    let (recollection, Some((inspector, profile))) =
        tokio::join!(recalled, stop.run_until_cancelled(readied))
    else {
        return Ok(Ending::Stopped);
    };

    let profile = profile?;
    if inspector.is_ok() {
        browser_storage::give_to_agent(app, &sandbox.guest).await;
    }

    let meter =
        Arc::new(TurnMeter::new(runner.clone(), app.clone(), record.turn.id.clone(), profile.is_unpriced));
    let token = Secret::new(random_name(32));
    let grant = ModelGrant { token, source: request.model.clone(), profile, meter: meter.clone() };
    let (updates, received) = mpsc::channel(256);
    let recollection = recollection?.with_note(crate::attempts::note(app)).with_note(match request.mode {
        TurnMode::Plan => Some(planning::begin(app, record.turn.id.clone()).await?),
        TurnMode::Build => building::note(app, record.turn.id.clone()).await?,
        TurnMode::Ask => None,
    });
    if !agent.spec.reports_steps {
        app.authors.commands.begin("the whole turn");
    }
    let scratch = Scratch::begin(app, &sandbox.guest);
    let mcp_url = format!("{}?{}", inspect::mcp_url(), crate::tools::agent_query(app, &record.turn.id));
    let setup = Setup {
        agent: agent.clone(),
        grant: grant.clone(),
        recollection,
        authors: app.authors.clone(),
        mcp_servers: inspector.iter().map(|()| ("takeback".into(), mcp_url.clone())).collect(),
        read_only: request.mode == TurnMode::Ask,
        on_permission: questions.clone().handler(runner.config.ask_permission, &updates),
        retry_for: runner.config.retry_for,
        updates: updates.clone(),
    };
    let (id, heard) = (record.turn.id.clone(), Notify::new());
    let talk = async {
        let mut conversation = Conversation::new(app, &sandbox, setup);
        let work =
            Work { slot, lock, sandbox: &sandbox, scratch: &scratch, meter: &meter, updates, heard: &heard };
        sandbox.grant.send_replace(Some(grant));
        let ending = stop.run_until_cancelled(work.run(&mut conversation, request, record)).await;
        sandbox.grant.send_replace(None);
        (ending.unwrap_or(Ok(Ending::Stopped)), conversation.end().await)
    };
    let ((ending, session), answer) = tokio::join!(talk, recorder::record(app, &id, received, &heard, stop));
    (record.answer, record.turn.usage) = (recorder::end_of(&answer), meter.total().await);
    browser_storage::take_from_agent(app, &sandbox.guest).await;
    scratch.end(app).await;
    if request.mode == TurnMode::Plan && matches!(ending, Ok(Ending::Done)) {
        planning::read_answer(app, id, &answer).await?;
    }

    if let Some(session) = session.filter(|_| !matches!(ending, Ok(Ending::Rejected(_)))) {
        let memory = lock.run(move |writer| memory::capture(writer.app, &sandbox, &agent, session)).await;
        // A turn that was cut short keeps its own ending. Its memory only helps the turn that continues it.
        record.memory = if let Ok(Ending::Done) = ending { memory? } else { memory.ok().flatten() };
    }
    ending
}

/// The warnings about the model that an app's chat has already shown, so that each is shown once.
#[derive(Default)]
struct ModelWarnings(Mutex<Vec<String>>);

async fn profile_of(runner: &TurnRunner, app: &Arc<App>, model: &ModelSource) -> Result<ModelProfile> {
    let ModelSource::Live(settings) = model else { return Ok(ModelProfile::default()) };
    let profile = (runner.config.profile_model)(settings.clone()).await?;
    let told = std::mem::replace(&mut *app.state::<ModelWarnings>().0.lock(), profile.warnings.clone());
    for message in profile.warnings.iter().filter(|warning| !told.contains(warning)).cloned() {
        app.tell_async(EventKind::Notice { message }).await;
    }
    Ok(profile)
}

fn count_and_log_end(runner: &TurnRunner, app: &App, turn: &Turn) {
    *runner.ended.lock().entry(turn.status).or_default() += 1;
    tracing::info!(
        app = %app.id,
        turn = %turn.id,
        status = serde_json::json!(turn.status).as_str(),
        seconds = now().duration_since(turn.created_at).as_secs(),
        tokens = turn.usage.tokens(),
        "a turn ended"
    );
}
