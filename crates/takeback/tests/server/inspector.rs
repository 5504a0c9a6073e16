//! The checks and the agent's browser, in real sandboxes.

mod checks;
mod tools;

use takeback_testkit::harness::{App, Server};

async fn inspected_app() -> (Server, App) {
    let server = crate::server().await;
    let app = server.new_app().await;
    app.start_inspector().await;
    (server, app)
}
