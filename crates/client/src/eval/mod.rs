//! `takeback eval`: measuring the configured model, and Takeback with it, on a file of `prompts`.
//!
//! Each prompt gets a `trial`: one turn builds the app, and one more tries each test case. The `report` is written
//! again after each, so a run that is cut short keeps what it has.

mod own_server;
mod prompts;
mod report;
mod trial;

use std::{fs, io, path::PathBuf};

use takeback_proto::ErrorCode;
use tokio::signal::unix::{SignalKind, signal};

use self::{own_server::OwnServer, report::Report};
use crate::{
    args::Eval,
    connection::Connection,
    data_dir::DataDir,
    failure::{Exit, Failure, Outcome},
    output::{BOLD, Output, PLAIN},
};

pub async fn run(
    named: Option<&str>,
    data_dir: &DataDir,
    config: Option<PathBuf>,
    out: &Output,
    eval: Eval,
) -> Outcome {
    let mut prompts = prompts::read(&eval.prompts)?;
    prompts.truncate(eval.limit.unwrap_or(usize::MAX));
    let unwritable = |error: io::Error| {
        Failure::new(ErrorCode::BadRequest, format!("{} can't be written: {error}.", eval.out.display()))
    };
    fs::create_dir_all(&eval.out).map_err(unwritable)?;
    let mut ctrl_c = signal(SignalKind::interrupt())?;
    out.busy("Starting");
    let _own_server =
        if named.is_none() { OwnServer::unless_one_runs(data_dir, config).await? } else { None };
    let server = Connection::find(named, data_dir)?;

    let mut report = Report::default();
    for (number, prompt) in (1..).zip(&prompts) {
        out.busy(&format!("{number} of {}: {}", prompts.len(), prompt.id));
        let app = trial::new_app(&server, prompt).await?;
        let result = tokio::select! {
            result = trial::run(&server, &app, prompt, &eval.out, number) => result,
            _ = ctrl_c.recv() => Err(Failure::Reported(Exit::Interrupted)),
        };
        // This also stops a turn that is still running.
        if !eval.keep {
            server.delete(&format!("/apps/{}", app.id)).await?;
        }
        let result = result?;
        out.progress(PLAIN, &result.summary());
        report.add(result);
        report.write(&eval.out).map_err(unwritable)?;
    }
    out.json(&report)?;
    out.line(BOLD, &report.summary())?;
    Ok(out.line(PLAIN, &format!("The report is in {}", eval.out.join("report.md").display()))?)
}
