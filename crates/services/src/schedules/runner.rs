//! Calling an app when one of its schedules is due.

use std::{sync::Arc, time::Duration};

use axum::body::Body;
use futures::{StreamExt, future::join_all};
use http::{Request, StatusCode, header::AUTHORIZATION};
use jiff::SignedDuration;
use takeback_app::AppHandle;
use takeback_error::{Error, Result};
use takeback_proto::{AppId, ErrorCode, limits::MAX_SCHEDULE_SECONDS, text::shorten};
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
const APPS_AT_ONCE: usize = 8;
/// A time that falls while its app is between two servers is late by this much.
const LOOK_EVERY_MS: i64 = 15_000;
const RETRY_AFTER: [SignedDuration; 2] = [SignedDuration::from_mins(1), SignedDuration::from_mins(10)];
const ANSWER_BYTES: usize = 4_000;

/// Looks for work on the minute and a few times between, for as long as the server runs. Of several servers, the
/// one that holds an app runs its schedules.
pub async fn keep_time(context: Context) {
    let places = Arc::new(Semaphore::new(APPS_AT_ONCE));
    loop {
        for app in
            log(context.server.read(|tables| tables.apps_with_work_due(now())).await).unwrap_or_default()
        {
            let (context, place) = (context.clone(), places.clone().acquire_owned().await);
            tokio::spawn(async move {
                let _place = place;
                log(run_due(&context, &app).await);
            });
        }
        let since_last = now().as_millisecond().rem_euclid(LOOK_EVERY_MS);
        sleep(Duration::from_millis(LOOK_EVERY_MS.abs_diff(since_last))).await;
    }
}

async fn run_due(context: &Context, app: &AppId) -> Result<()> {
    let Some(_stays_here) = context.server.claim(app).await? else { return Ok(()) };
    let app = context.server.app(app).await?;
    let claims = app.write_quietly(|tables, app| tables.claim_due(app, now())).await?;
    join_all(claims.into_iter().map(|claim| run(context, &app, claim)))
        .await
        .into_iter()
        .try_for_each(|it| it.map(drop))
}

/// Calls the app, and stores how that went. A site that is offline has no run.
pub async fn run(
    context: &Context,
    handle: &AppHandle,
    Claim { app, path, run }: Claim,
) -> Result<Option<ScheduleRun>> {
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
        let text = handle.scrubber().all(String::from_utf8_lossy(&start).into_owned());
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
            handle.write_quietly(move |tables, _| tables.forget_run(run.id)).await?;
            server.announce(SERVICE, &app);
            return Ok(None);
        }
        Err(_) => {
            (RunStatus::Unconfirmed, false, format!("No answer came in {MAX_SCHEDULE_SECONDS} seconds."))
        }
    };
    let wait = RETRY_AFTER.get(run.attempts as usize - 1).filter(|_| may_retry && run.due_at.is_some());
    let ended = ScheduleRun { status, answer, retry_at: wait.map(|&wait| now() + wait), ..run };
    let ended = handle.write_quietly(move |tables, _| tables.end_run(&ended).map(|()| ended)).await;
    server.announce(SERVICE, &app);
    ended.map(Some)
}

fn log<T>(outcome: Result<T>) -> Option<T> {
    outcome.inspect_err(|error| tracing::warn!("running schedules: {error}")).ok()
}
