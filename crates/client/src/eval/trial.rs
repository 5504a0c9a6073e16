//! Building one prompt's app, and having the model try its test cases.

use std::{
    fs,
    path::Path,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use takeback_proto::{
    EventKind,
    api::{App, Turn, TurnMode, TurnStatus},
};
use tokio::time::timeout;

use super::{
    prompts::{Case, Prompt},
    report::{AppResult, CaseResult, Grade},
};
use crate::{connection::Connection, failure::Outcome, follow::Events};

const TESTER: &str = "You are testing this app, which somebody else has built. Use only your browser, as a user \
    would: do not read or change its files, and run no command. Add whatever data the test needs, and sign up if you \
    must. Leave the browser on the page that shows the outcome. Say in one or two sentences what you saw, and end with \
    one of the lines `RESULT: YES`, `RESULT: PARTLY` or `RESULT: NO`, for whether the expected result came about.";
const FRAME_TIMEOUT: Duration = Duration::from_secs(5);

pub async fn new_app(server: &Connection, prompt: &Prompt) -> Outcome<App> {
    server.post("/apps", json!({ "name": format!("Eval {}", prompt.id) })).await
}

/// Pictures go into `folder`, named by the prompt's `number`.
pub async fn run(
    server: &Connection,
    app: &App,
    prompt: &Prompt,
    folder: &Path,
    number: usize,
) -> Outcome<AppResult> {
    let keep = |name: String, picture: Option<Vec<u8>>| {
        picture.map(|picture| fs::write(folder.join(&name), picture).map(|()| name)).transpose()
    };
    let started = Instant::now();
    let (built, _) = take_turn(server, app, &prompt.instruction, TurnMode::Build).await?;
    let mut result = AppResult::of(prompt, &built, started.elapsed());
    if let Some(sha) = built.sha {
        let thumbnail = download(server, &format!("/apps/{}/versions/{sha}/thumbnail", app.id)).await;
        result.picture = keep(format!("{number}.webp"), thumbnail)?;
    }
    for (case_number, case) in (1..).zip(&prompt.cases) {
        let mut tried = CaseResult {
            case: case.clone(),
            grade: Grade::No,
            said: "No app was built.".into(),
            picture: None,
        };
        if built.status == TurnStatus::Accepted {
            // The tester must know nothing of how the app was built, or of the cases before.
            server.post::<Value>(&format!("/apps/{}/new-conversation", app.id), json!({})).await?;
            let (turn, said) = take_turn(server, app, &ask_to_try(case), TurnMode::Ask).await?;
            result.testing += turn.usage;
            (tried.grade, tried.said) =
                (Grade::in_answer(&said), turn.error.map_or(said, |error| error.message));
            tried.picture = keep(format!("{number}-{case_number}.jpg"), last_screen(server, app).await)?;
        }
        result.cases.push(tried);
    }
    Ok(result)
}

fn ask_to_try(Case { task, expected_result }: &Case) -> String {
    format!("{TESTER}\n\nThe task: {task}\nThe expected result: {expected_result}")
}

/// The finished turn, and what the agent said after its last step.
async fn take_turn(server: &Connection, app: &App, prompt: &str, mode: TurnMode) -> Outcome<(Turn, String)> {
    let (mut events, mut said) = (Events::open(server, &app.id, true).await?, String::new());
    let begun: Turn =
        server.post(&format!("/apps/{}/turns", app.id), json!({ "prompt": prompt, "mode": mode })).await?;
    loop {
        match events.next().await?.kind {
            event if event.turn_id() != Some(&begun.id) => {}
            EventKind::Turn { turn } if turn.finished_at.is_some() => return Ok((turn, said.trim().into())),
            EventKind::Text { text, .. } => said += &text,
            EventKind::Step { .. } => said.clear(),
            _ => {}
        }
    }
}

async fn download(server: &Connection, path: &str) -> Option<Vec<u8>> {
    Some(server.open(path).await.ok()?.bytes().await.ok()?.into())
}

/// The first frame of the live view of the agent's browser, if it has opened one.
async fn last_screen(server: &Connection, app: &App) -> Option<Vec<u8>> {
    let read = async {
        let (mut stream, mut bytes) =
            (server.open(&format!("/apps/{}/browser/screen", app.id)).await.ok()?, Vec::new());
        loop {
            bytes.extend(stream.chunk().await.ok()??);
            let find = |part: &[u8]| bytes.windows(part.len()).position(|window| window == part);
            if let Some((head, end)) = find(b"\r\n\r\n").zip(find(b"\r\n--frame")) {
                return Some(bytes.get(head + 4..end)?.to_vec());
            }
        }
    };
    timeout(FRAME_TIMEOUT, read).await.ok()?
}
