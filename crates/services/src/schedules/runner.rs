//! Calling an app when one of its schedules is due.

use std::{sync::Arc, time::Duration};

use axum::body::Body;
use futures::StreamExt;
use http::{Request, StatusCode, header::AUTHORIZATION};
use jiff::SignedDuration;
use takeback_error::{Error, Result};
use takeback_proto::{ErrorCode, limits::MAX_SCHEDULE_SECONDS, text::shorten};
use takeback_record::now;
use tokio::{
    sync::Semaphore,
    time::{sleep, timeout},
};

use super::{
    tables::{Claim, ScheduleRows},
    types::{RunStatus, ScheduleRun},
};
use crate::web::Context;

pub const SERVICE: &str = "schedules";
/// The variable with the key by which the app knows a schedule's request.
pub const KEY: &str = "TAKEBACK_SCHEDULE_KEY";

/// Many apps are due at nine, and each run may start a sandbox.
const RUNS_AT_ONCE: usize = 8;
const RETRY_AFTER: [SignedDuration; 2] = [SignedDuration::from_mins(1), SignedDuration::from_mins(10)];
const ANSWER_BYTES: usize = 4_000;

/// Looks for work as each minute begins, for as long as the server runs.
pub async fn keep_time(context: Context) {
    let places = Arc::new(Semaphore::new(RUNS_AT_ONCE));
    let cut_short = "The server stopped before the app had answered.";
    log(context.server.write(|tables| tables.end_interrupted_runs(cut_short)).await);
    loop {
        for claim in log(claim_due(&context).await).unwrap_or_default() {
            let (context, places) = (context.clone(), places.clone());
            tokio::spawn(async move {
                let _place = places.acquire().await;
                log(run(&context, claim).await);
            });
        }
        sleep(Duration::from_millis(60_000 - now().as_millisecond().rem_euclid(60_000).unsigned_abs())).await;
    }
}

async fn claim_due(context: &Context) -> Result<Vec<Claim>> {
    match context.server.read(|tables| tables.has_work_due(now())).await? {
        true => context.server.write(|tables| tables.claim_due(now())).await,
        false => Ok(Vec::new()),
    }
}

/// Calls the app, and stores how that went. A site that is offline has no run.
pub async fn run(context: &Context, Claim { app, path, run }: Claim) -> Result<Option<ScheduleRun>> {
    let server = &context.server;
    server.announce(SERVICE, &app);
    let request = Request::post(path)
        .header(AUTHORIZATION, format!("Bearer {}", server.key_of(&app, KEY)))
        // The same for each attempt, so that the app can tell what it has done already.
        .header("takeback-run", format!("{}-{}", run.started_at.as_second(), run.id))
        .body(Body::empty())
        .expect("the path was checked");
    let call = async {
        let Some(response) = (context.call_app)(app.clone(), request).await? else { return Ok(None) };
        let (status, mut start) = (response.status(), Vec::new());
        // The work may go on for as long as the answer does.
        let mut chunks = response.into_body().into_data_stream();
        while let Some(Ok(chunk)) = chunks.next().await {
            start.extend(chunk.iter().take(ANSWER_BYTES - start.len()));
        }
        let text = server.app(&app).await?.scrubber().all(String::from_utf8_lossy(&start).into_owned());
        Ok::<_, Error>(Some((status, shorten(text.trim(), 300))))
    };
    let (status, may_retry, answer) = match timeout(Duration::from_secs(MAX_SCHEDULE_SECONDS), call).await {
        Ok(Ok(Some((status, text)))) => (
            if status.is_success() { RunStatus::Done } else { RunStatus::Failed },
            status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS,
            format!("{} {text}", status.as_u16()),
        ),
        Ok(Err(error)) if error.code() != ErrorCode::NotFound => {
            (RunStatus::Failed, true, error.for_user().message)
        }
        Ok(_) => {
            server.write(move |tables| tables.forget_run(run.id)).await?;
            server.announce(SERVICE, &app);
            return Ok(None);
        }
        Err(_) => {
            (RunStatus::Unconfirmed, false, format!("No answer came in {MAX_SCHEDULE_SECONDS} seconds."))
        }
    };
    let wait = RETRY_AFTER.get(run.attempts as usize - 1).filter(|_| may_retry && run.due_at.is_some());
    let ended = ScheduleRun { status, answer, retry_at: wait.map(|&wait| now() + wait), ..run };
    let ended = server.write(move |tables| tables.end_run(&ended).map(|()| ended)).await;
    server.announce(SERVICE, &app);
    ended.map(Some)
}

fn log<T>(outcome: Result<T>) -> Option<T> {
    outcome.inspect_err(|error| tracing::warn!("running schedules: {error}")).ok()
}
