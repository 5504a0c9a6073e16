//! The browser, the checks and the MCP tools inside a sandbox. docs/design/checks.md describes how they behave.
//!
//! `http` serves the routes in [`takeback_proto::inspect`]. The `checks`, `explore`, a `replay` of `journeys`, the
//! `review` and the agent's tools in `mcp` share one `browser`.
//! The browser and the builder start `on_demand` and stop when idle. The sandbox may be frozen
//! at any moment, so every wait uses `clock`.

mod browser;
mod checks;
mod clock;
mod error;
mod explore;
mod http;
mod journeys;
mod mcp;
mod on_demand;
mod project;
mod replay;
mod review;
mod scripts;
mod text;

use std::io;
use std::net::Ipv4Addr;
use std::process::ExitCode;

use axum::serve::ListenerExt;
use takeback_proto::inspect::PORT;
use tokio::net::TcpListener;

pub use self::scripts::Scripts;

/// Serves until it is killed.
pub fn main(scripts: Scripts) -> ExitCode {
    scripts::SCRIPTS.get_or_init(|| scripts);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    match runtime.and_then(|runtime| runtime.block_on(serve())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("takeback inspector: {error}");
            ExitCode::FAILURE
        }
    }
}

async fn serve() -> io::Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, PORT)).await?;
    axum::serve(listener.tap_io(|stream| drop(stream.set_nodelay(true))), http::router()).await
}
