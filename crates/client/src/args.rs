//! The commands that talk to a running server. They use only its HTTP API.

mod apps;
mod connection;
mod failure;
mod follow;
mod history;
mod names;
mod output;
mod turn;

use std::process::ExitCode;

use clap::{Args, Subcommand, ValueEnum};
use serde::Serialize;

pub use self::{connection::Connection, failure::Failure};
use self::{failure::Outcome, output::Output};
use super::options::DataDir;

#[derive(Subcommand)]
pub enum Command {
    /// Make an app, and build it from a prompt
    New(With<New>),
    /// Send a prompt to an app, and follow the agent's work
    #[command(allow_missing_positional = true)]
    Prompt(With<Prompt>),
    /// List the apps
    Ls(With<Nothing>),
    /// List an app's versions, newest first
    Log(With<Log>),
    /// Move one version back
    Undo(With<Step>),
    /// Move one version forward
    Redo(With<Step>),
    /// Move to any version
    #[command(allow_missing_positional = true)]
    Revert(With<Revert>),
    /// Show what a version changed, or compare two
    Diff(With<Compare>),
    /// Make an independent app from a version
    Fork(With<Fork>),
    /// Open an app in the browser
    Open(With<Open>),
}

/// A command's own arguments, and those that all of them take.
#[derive(Args)]
pub struct With<T: Args> {
    #[command(flatten)]
    own: T,
    /// Print the result, or the error, as one line of JSON
    #[arg(long)]
    json: bool,
    /// The server's address; its token is read from TAKEBACK_TOKEN [default: the one on the data folder]
    #[arg(long, env = "TAKEBACK_SERVER", hide_env_values = true, value_name = "URL")]
    server: Option<String>,
    #[command(flatten)]
    data_dir: DataDir,
}

#[derive(Args)]
pub struct Nothing {}

#[derive(Args)]
struct WhichApp {
    /// The app's name, its id or the start of its id [default: the only app]
    app: Option<String>,
}

#[derive(Args)]
struct TurnFlags {
    /// The agent that takes the turn
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Return once the turn has begun
    #[arg(long)]
    detach: bool,
}

#[derive(Args)]
pub struct New {
    /// What to build; - reads it from standard input [default: an empty app]
    prompt: Option<String>,
    /// The app's name [default: taken from the prompt]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    turn: TurnFlags,
}

#[derive(Args)]
pub struct Prompt {
    #[command(flatten)]
    which: WhichApp,
    /// What to change; - reads it from standard input
    prompt: String,
    /// Only answer, and change nothing
    #[arg(long)]
    ask: bool,
    #[command(flatten)]
    turn: TurnFlags,
}

#[derive(Args)]
pub struct Log {
    #[command(flatten)]
    which: WhichApp,
    /// How many versions to show
    #[arg(long, short = 'n', default_value = "20", value_name = "COUNT", value_parser = clap::value_parser!(u16).range(1..=10_000))]
    limit: u16,
}

#[derive(Args)]
pub struct Step {
    #[command(flatten)]
    which: WhichApp,
    /// What becomes of the app's data
    #[arg(long, default_value = "auto")]
    data: Data,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
enum Data {
    /// Restore it if a turn on the way changed it, or if that version could not read it
    Auto,
    /// Leave it as it is now
    Keep,
    /// Put back what that version last saw
    Restore,
}

#[derive(Args)]
pub struct Revert {
    #[command(flatten)]
    step: Step,
    /// The version's number, its name or the start of its sha
    version: String,
}

#[derive(Args)]
pub struct Compare {
    #[command(flatten)]
    which: WhichApp,
    /// One version to see what it changed, or two to compare them [default: the current one]
    #[arg(num_args = 0..=2, value_name = "VERSION")]
    versions: Vec<String>,
    /// Only list the files, and how many lines changed in each
    #[arg(long)]
    stat: bool,
}

#[derive(Args)]
pub struct Fork {
    #[command(flatten)]
    which: WhichApp,
    /// The version's number, its name or the start of its sha [default: the current one]
    version: Option<String>,
    /// The new app's name
    #[arg(long)]
    name: Option<String>,
}

#[derive(Args)]
pub struct Open {
    #[command(flatten)]
    which: WhichApp,
    /// Open the running app alone, without the builder
    #[arg(long)]
    preview: bool,
    /// Only print a link that also signs a browser in; it holds the token
    #[arg(long, conflicts_with = "preview")]
    sign_in: bool,
}

impl Command {
    pub async fn run(self) -> ExitCode {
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
        }
    }
}

impl<T: Args> With<T> {
    async fn run(self, command: impl AsyncFnOnce(&Connection, &Output, T) -> Outcome) -> ExitCode {
        let out = Output::new(self.json);
        let outcome = async {
            let server = Connection::find(self.server.as_deref(), &self.data_dir)?;
            command(&server, &out, self.own).await
        };
        outcome.await.map_or_else(|failure| failure.report(&out), |()| ExitCode::SUCCESS)
    }
}
