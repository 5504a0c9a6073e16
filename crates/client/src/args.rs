//! The commands' arguments. Their doc comments are the text of `--help`.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use serde::Serialize;

use crate::data_dir::DataDir;

#[derive(Subcommand)]
pub enum Command {
    /// Make an app, and build it from a prompt
    New(WithCommon<New>),
    /// Send a prompt to an app, and follow the agent's work
    #[command(allow_missing_positional = true)]
    Prompt(WithCommon<Prompt>),
    /// List the apps
    Ls(WithCommon<NoArgs>),
    /// List an app's versions, newest first
    Log(WithCommon<Log>),
    /// Move one version back
    Undo(WithCommon<MoveArgs>),
    /// Move one version forward
    Redo(WithCommon<MoveArgs>),
    /// Move to any version
    #[command(allow_missing_positional = true)]
    Revert(WithCommon<Revert>),
    /// Show what a version changed, or compare two
    Diff(WithCommon<Compare>),
    /// Make an independent app from a version
    Fork(WithCommon<Fork>),
    /// Open an app in the browser
    Open(WithCommon<Open>),
    /// Build each prompt of a file, have the model try its test cases, and report how that went
    Eval(WithCommon<Eval>),
}

/// A command's own arguments, and those that all of them take.
#[derive(Args)]
pub struct WithCommon<T: Args> {
    #[command(flatten)]
    pub(crate) own: T,
    /// Print the result, or the error, as one line of JSON
    #[arg(long)]
    pub(crate) json: bool,
    /// The server's address; its token is read from TAKEBACK_TOKEN [default: the one on the data folder]
    #[arg(long, env = "TAKEBACK_SERVER", hide_env_values = true, value_name = "URL")]
    pub(crate) server: Option<String>,
    #[command(flatten)]
    pub(crate) data_dir: DataDir,
}

#[derive(Args)]
pub struct NoArgs {}

#[derive(Args)]
pub(crate) struct WhichApp {
    /// The app's name, its id or the start of its id [default: the only app]
    pub(crate) app: Option<String>,
}

#[derive(Args)]
pub(crate) struct TurnFlags {
    /// The agent that takes the turn
    #[arg(long, value_name = "NAME")]
    pub(crate) agent: Option<String>,
    /// Return once the turn has begun
    #[arg(long)]
    pub(crate) detach: bool,
}

#[derive(Args)]
pub struct New {
    /// What to build; - reads it from standard input [default: an empty app]
    pub(crate) prompt: Option<String>,
    /// The app's name [default: taken from the prompt]
    #[arg(long)]
    pub(crate) name: Option<String>,
    #[command(flatten)]
    pub(crate) turn: TurnFlags,
}

#[derive(Args)]
pub struct Prompt {
    #[command(flatten)]
    pub(crate) which: WhichApp,
    /// What to change; - reads it from standard input
    pub(crate) prompt: String,
    /// Only answer, and change nothing
    #[arg(long)]
    pub(crate) ask: bool,
    /// Try it in 2 to 4 ways at once, and keep one afterwards with `revert`
    #[arg(long, value_name = "COUNT", conflicts_with = "ask")]
    pub(crate) attempts: Option<usize>,
    /// Let the attempts reach the web, though the app has secrets
    #[arg(long, requires = "attempts")]
    pub(crate) use_secrets: bool,
    #[command(flatten)]
    pub(crate) turn: TurnFlags,
}

#[derive(Args)]
pub struct Log {
    #[command(flatten)]
    pub(crate) which: WhichApp,
    /// How many versions to show
    #[arg(long, short = 'n', default_value = "20", value_name = "COUNT", value_parser = clap::value_parser!(u16).range(1..=10_000))]
    pub(crate) limit: u16,
}

#[derive(Args)]
pub struct MoveArgs {
    #[command(flatten)]
    pub(crate) which: WhichApp,
    /// What becomes of the app's data
    #[arg(long, default_value = "merge")]
    pub(crate) data: Data,
}

#[derive(Clone, Copy, ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Data {
    /// Take back what the turns on the way did to it, and keep what people did
    Merge,
    /// Restore it whole if a turn on the way changed it, or if that version could not read it
    Auto,
    /// Leave it as it is now
    Keep,
    /// Put back what that version last saw
    Restore,
}

#[derive(Args)]
pub struct Revert {
    #[command(flatten)]
    pub(crate) step: MoveArgs,
    /// The version's number, its name or the start of its sha
    pub(crate) version: String,
}

#[derive(Args)]
pub struct Compare {
    #[command(flatten)]
    pub(crate) which: WhichApp,
    /// One version to see what it changed, or two to compare them [default: the current one]
    #[arg(num_args = 0..=2, value_name = "VERSION")]
    pub(crate) versions: Vec<String>,
    /// Only list the files, and how many lines changed in each
    #[arg(long)]
    pub(crate) stat: bool,
}

#[derive(Args)]
pub struct Fork {
    #[command(flatten)]
    pub(crate) which: WhichApp,
    /// The version's number, its name or the start of its sha [default: the current one]
    pub(crate) version: Option<String>,
    /// The new app's name
    #[arg(long)]
    pub(crate) name: Option<String>,
}

#[derive(Args)]
pub struct Open {
    #[command(flatten)]
    pub(crate) which: WhichApp,
    /// Open the running app alone, without the builder
    #[arg(long)]
    pub(crate) preview: bool,
    /// Only print a link that also signs a browser in; it holds the token
    #[arg(long, conflicts_with = "preview")]
    pub(crate) sign_in: bool,
}

#[derive(Args)]
pub struct Eval {
    /// JSON lines, each with an `instruction` and `ui_instruct: [{task, expected_result}]`
    pub(crate) prompts: PathBuf,
    /// The folder for the report and its pictures
    #[arg(long, default_value = "eval-report", value_name = "FOLDER")]
    pub(crate) out: PathBuf,
    /// Take only the first prompts
    #[arg(long, value_name = "COUNT")]
    pub(crate) limit: Option<usize>,
    /// Keep the apps, which otherwise go to the bin
    #[arg(long)]
    pub(crate) keep: bool,
}
