//! The commands that talk to a running server, such as `takeback undo`. They use only its HTTP API.

mod apps;
mod args;
mod connection;
mod data_dir;
mod eval;
mod failure;
mod follow;
mod history;
mod names;
mod output;
mod running;
mod turn;

use std::{path::PathBuf, process::ExitCode};

use clap::Args;

pub use self::{
    args::Command,
    connection::Connection,
    data_dir::{DataDir, xdg},
    failure::Failure,
    running::RunningServer,
};
use self::{args::WithCommon, failure::Outcome, output::Output};

impl Command {
    /// `config` is the file that `--config` names.
    pub async fn run(self, config: Option<PathBuf>) -> ExitCode {
        match self {
            Self::New(with) => with.run(turn::new).await,
            Self::Prompt(with) => with.run(turn::prompt).await,
            Self::Ls(with) => with.run(apps::list).await,
            Self::Log(with) => with.run(history::log).await,
            Self::Undo(with) => with.run(history::undo).await,
            Self::Redo(with) => with.run(history::redo).await,
            Self::Revert(with) => with.run(history::revert).await,
            Self::Diff(with) => with.run(history::diff).await,
            Self::Fork(with) => with.run(apps::fork).await,
            Self::Open(with) => with.run(apps::open).await,
            Self::Eval(with) => {
                let out = Output::new(with.json);
                let outcome = eval::run(with.server.as_deref(), &with.data_dir, config, &out, with.own).await;
                outcome.map_or_else(|failure| failure.report(&out), |()| ExitCode::SUCCESS)
            }
        }
    }
}

impl<T: Args> WithCommon<T> {
    async fn run(self, command: impl AsyncFnOnce(&Connection, &Output, T) -> Outcome) -> ExitCode {
        let out = Output::new(self.json);
        let outcome = async {
            let server = Connection::find(self.server.as_deref(), &self.data_dir)?;
            command(&server, &out, self.own).await
        };
        outcome.await.map_or_else(|failure| failure.report(&out), |()| ExitCode::SUCCESS)
    }
}
