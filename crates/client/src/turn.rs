//! Starting a turn, and showing it as it runs.

use std::{
    collections::HashSet,
    io::{self, Read},
};

use serde_json::json;
use takeback_proto::{
    ErrorCode, EventKind, PermissionStatus, Progress, TurnId,
    api::{App, CheckStatus, Turn, TurnMode, TurnStatus, Turns},
    limits::{MAX_ATTEMPTS, MAX_PROMPT_BYTES},
};
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::{
    apps::print_created,
    args::{New, Prompt},
    connection::Connection,
    failure::{Exit, Failure, Outcome},
    follow::Events,
    history::version,
    output::{BOLD, DIM, GREEN, Output, PLAIN, RED, api_name},
};

pub async fn new(server: &Connection, out: &Output, new: New) -> Outcome {
    let prompt = new.prompt.map(read_prompt).transpose()?;
    out.busy("Making the app");
    let app: App =
        server.post("/apps", json!({ "name": new.name, "prompt": prompt, "agent": new.turn.agent })).await?;
    let ctrl_c = signal(SignalKind::interrupt())?;
    print_created(server, out, &app)?;
    let Turns { turns, .. } = server.get(&format!("/apps/{}/turns?limit=1", app.id)).await?;
    let first = turns.into_iter().next();
    let Some(first) = first.as_ref().filter(|_| !new.turn.detach) else {
        out.json(&json!({ "app": app, "turn": first }))?;
        return Ok(());
    };
    let events = Events::open(server, &app.id, false).await?;
    let ended = Watcher::new(server, out, &app, &first.id).watch(events, ctrl_c).await?;
    let app: App = server.get(&format!("/apps/{}", app.id)).await?;
    out.json(&json!({ "app": app, "turn": ended.turn }))?;
    ended.conclude(server, out, &app).await
}

pub async fn prompt(server: &Connection, out: &Output, new: Prompt) -> Outcome {
    let (app, prompt) = (new.which.find(server).await?, read_prompt(new.prompt)?);
    let events = Events::open(server, &app.id, true).await?;
    let mode = if new.ask { TurnMode::Ask } else { TurnMode::Build };
    // A count that is too large is left for the server to refuse.
    let ways = vec![json!({ "use_secrets": new.use_secrets }); new.attempts.unwrap_or(0).min(MAX_ATTEMPTS)];
    let body = json!({ "prompt": prompt, "agent": new.turn.agent, "mode": mode, "attempts": new.attempts, "ways": ways });
    let turn: Turn = server.post(&format!("/apps/{}/turns", app.id), body).await?;
    if new.turn.detach {
        out.json(&turn)?;
        return Ok(out.line(PLAIN, &format!("The agent is at work: {}", server.page(&app)))?);
    }
    let ended =
        Watcher::new(server, out, &app, &turn.id).watch(events, signal(SignalKind::interrupt())?).await?;
    out.json(&ended.turn)?;
    ended.conclude(server, out, &app).await
}

fn read_prompt(argument: String) -> Outcome<String> {
    if argument != "-" {
        return Ok(argument);
    }
    let mut bytes = Vec::new();
    if io::stdin().take(MAX_PROMPT_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_PROMPT_BYTES {
        let message = format!("A prompt can be at most {MAX_PROMPT_BYTES} bytes.");
        return Err(Failure::new(ErrorCode::TooLarge, message));
    }
    let text = String::from_utf8(bytes)
        .map_err(|_| Failure::new(ErrorCode::BadRequest, "The prompt is not UTF-8. Save it as UTF-8."))?;
    Ok(text.trim_start_matches('\u{feff}').trim_end().to_owned())
}

struct Watcher<'a> {
    server: &'a Connection,
    out: &'a Output,
    app: &'a App,
    turn: &'a TurnId,
    /// The agent's text since its last line end.
    partial_line: String,
    /// Whether the agent has said anything since its last step. Until then, blank lines are dropped.
    is_speaking: bool,
    finished_steps: HashSet<String>,
}

struct Ended {
    turn: Turn,
    by_ctrl_c: bool,
}

impl<'a> Watcher<'a> {
    fn new(server: &'a Connection, out: &'a Output, app: &'a App, turn: &'a TurnId) -> Self {
        Self {
            server,
            out,
            app,
            turn,
            partial_line: String::new(),
            is_speaking: false,
            finished_steps: HashSet::new(),
        }
    }

    /// The first Ctrl-C is the page's Stop. The second leaves without waiting for it.
    async fn watch(mut self, mut events: Events<'_>, mut ctrl_c: Signal) -> Outcome<Ended> {
        let (server, out) = (self.server, self.out);
        let cancel = format!("/apps/{}/turns/{}/cancel", self.app.id, self.turn);
        out.busy("Starting");
        let follow = async {
            loop {
                match events.next().await?.kind {
                    event if event.turn_id().is_some_and(|turn| turn != self.turn) => {}
                    EventKind::Turn { turn } if turn.finished_at.is_some() => return Outcome::Ok(turn),
                    event => self.show(event)?,
                }
            }
        };
        let ended = tokio::select! {
            turn = follow => Ended { turn: turn?, by_ctrl_c: false },
            _ = ctrl_c.recv() => {
                out.note("Stopping the agent. Press Ctrl-C again to leave without waiting.");
                out.busy("Stopping");
                tokio::select! {
                    turn = server.post(&cancel, json!({})) => Ended { turn: turn?, by_ctrl_c: true },
                    _ = ctrl_c.recv() => return Err(Failure::Reported(Exit::Interrupted)),
                }
            }
        };
        self.end_line()?;
        Ok(ended)
    }

    fn show(&mut self, event: EventKind) -> io::Result<()> {
        let out = self.out;
        if matches!(event, EventKind::Step { .. } | EventKind::Checks { .. } | EventKind::Permission { .. }) {
            self.end_line()?;
        }
        match event {
            EventKind::Text { text, .. } => {
                let text = if self.is_speaking { &text } else { text.trim_start_matches('\n') };
                self.is_speaking |= !text.is_empty();
                self.partial_line += text;
                if let Some((lines, rest)) = self.partial_line.rsplit_once('\n') {
                    out.line(PLAIN, lines.trim_end_matches('\r'))?;
                    self.partial_line = rest.to_owned();
                }
                out.busy(if self.partial_line.is_empty() { "Writing" } else { &self.partial_line });
            }
            EventKind::Thought { .. } => out.busy("Thinking"),
            EventKind::Step { step, .. } if matches!(step.status, Progress::Pending | Progress::Running) => {
                out.busy(&step.title);
            }
            EventKind::Step { step, .. } if self.finished_steps.insert(step.id.clone()) => {
                let (style, mark) = if step.status == Progress::Done { (DIM, '✓') } else { (RED, '✗') };
                out.progress(style, &format!("{mark} {}", step.title.lines().next().unwrap_or_default()));
                out.busy("Thinking");
            }
            EventKind::Checks { checks: None, .. } => out.busy("Checking the app"),
            EventKind::Repair { .. } => {
                out.progress(DIM, "The checks found problems. The agent is repairing them.")
            }
            EventKind::Permission { permission, .. } if permission.status == PermissionStatus::Waiting => {
                let page = self.server.page(self.app);
                out.note(&format!("The agent asks for leave: {}\nAnswer it at {page}", permission.title));
                out.busy("Waiting for your answer");
            }
            EventKind::Attempt { index, attempt, .. } => {
                let activity = attempt.activity.unwrap_or_else(|| api_name(attempt.status));
                out.busy(&format!("Attempt {}: {activity}", index + 1));
            }
            EventKind::Notice { message } => out.progress(PLAIN, &message),
            _ => {}
        }
        Ok(())
    }

    fn end_line(&mut self) -> io::Result<()> {
        self.is_speaking = false;
        match std::mem::take(&mut self.partial_line) {
            line if line.is_empty() => Ok(()),
            line => self.out.line(PLAIN, &line),
        }
    }
}

impl Ended {
    async fn conclude(self, server: &Connection, out: &Output, app: &App) -> Outcome {
        let Self { turn, by_ctrl_c } = self;
        if !turn.attempts.is_empty() {
            let exit = if by_ctrl_c { Exit::Interrupted } else { Exit::TurnNotKept };
            return if list_attempts(server, out, app, &turn).await? {
                Ok(())
            } else {
                Err(Failure::Reported(exit))
            };
        }
        for check in
            turn.checks.iter().filter(|check| matches!(check.status, CheckStatus::Warn | CheckStatus::Fail))
        {
            let style = if check.status == CheckStatus::Fail { RED } else { PLAIN };
            out.progress(
                style,
                &format!("Check {} ({}): {}", check.name, api_name(check.status), check.detail),
            );
        }
        let made = match turn.sha {
            Some(sha) => Some(version(server, app, sha).await?),
            None => None,
        };
        let cost = turn.usage.cost.map(|cost| format!(" It cost ${cost:.2}.")).unwrap_or_default();
        let why = match (turn.status, &made) {
            (TurnStatus::Accepted, Some(made)) => {
                return Ok(
                    out.line(GREEN, &format!("Saved as version {} ({:.7}).{cost}", made.number, made.sha))?
                );
            }
            (TurnStatus::Unchanged, _) => {
                out.progress(DIM, &format!("Nothing was changed.{cost}"));
                return Ok(());
            }
            (TurnStatus::Rejected, _) => "The change broke the app, and could not be repaired.",
            (TurnStatus::Cancelled, _) => "The turn was stopped.",
            (TurnStatus::Interrupted, _) => "The server stopped during the turn.",
            _ => turn.error.as_ref().map_or("The turn failed.", |error| &error.message),
        };
        out.progress(BOLD, &format!("{why} The app is as it was before.{cost}"));
        if let Some(made) = made {
            out.progress(
                PLAIN,
                &format!("To keep the agent's work anyway: takeback revert {} {}", app.id, made.number),
            );
        }
        Err(Failure::Reported(if by_ctrl_c { Exit::Interrupted } else { Exit::TurnNotKept }))
    }
}

/// Returns whether any attempt went well.
async fn list_attempts(server: &Connection, out: &Output, app: &App, turn: &Turn) -> Outcome<bool> {
    let mut best = None;
    for (number, attempt) in (1..).zip(&turn.attempts) {
        let mut parts = vec![api_name(attempt.status)];
        if let Some(sha) = attempt.sha {
            let made = version(server, app, sha).await?;
            parts.push(format!("version {} ({sha:.7})", made.number));
            best = best.or(attempt.best.then_some(made.number));
        }
        let faulty =
            attempt.checks.iter().filter(|it| matches!(it.status, CheckStatus::Warn | CheckStatus::Fail));
        parts.extend(faulty.map(|check| format!("{}: {}", check.name, api_name(check.status))));
        parts.extend(attempt.usage.cost.map(|cost| format!("${cost:.2}")));
        parts.extend(attempt.best.then(|| "best by the checks".into()));
        parts.extend(attempt.error.as_ref().map(|error| error.message.clone()));
        out.line(
            if attempt.best { GREEN } else { PLAIN },
            &format!("Attempt {number}: {}", parts.join(", ")),
        )?;
    }
    if let Some(number) = best {
        out.progress(PLAIN, &format!("Compare them at {}", server.page(app)));
        out.progress(PLAIN, &format!("To keep the best: takeback revert {} {number}", app.id));
    }
    Ok(best.is_some() || turn.status == TurnStatus::Unchanged)
}
