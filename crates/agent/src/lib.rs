//! The built-in ACP agent and its tools. docs/design/agent.md describes how it behaves.
//!
//! `acp` is the only module that knows the protocol. It hands each prompt to `turn`, which asks the `model`,
//! runs the `tools` and appends both to the `transcript`. `context` builds every request anew from the
//! transcript, so there is no other state to lose.

mod acp;
pub mod chat;
mod config;
mod content;
mod context;
mod images;
mod model;
pub mod probe;
mod report;
mod summary;
mod text_calls;
mod tools;
mod transcript;
mod turn;

use std::error::Error;
use std::process::ExitCode;

pub use config::ModelConfig;

/// Serves ACP on stdin and stdout until stdin closes.
pub fn main() -> ExitCode {
    match serve() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("takeback agent: {error}");
            ExitCode::FAILURE
        }
    }
}

fn serve() -> Result<(), Box<dyn Error>> {
    let config = config::Config::from_env()?;
    model::warm_up();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(acp::serve(config));
    // A blocked read of stdin or a long search must not hold up the exit.
    runtime.shutdown_background();
    Ok(served?)
}
