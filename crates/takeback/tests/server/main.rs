//! The real binary over HTTP, with real sandboxes, Vite and git, and a scripted model.

mod inspector;
mod lifecycle;
mod story;

use takeback_testkit::harness::Server;

async fn unstarted() -> Server {
    Server::new(env!("CARGO_BIN_EXE_takeback")).await
}

async fn server() -> Server {
    let mut server = unstarted().await;
    server.start().await;
    server
}
