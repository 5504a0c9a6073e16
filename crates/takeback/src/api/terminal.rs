//! A shell over a WebSocket. It is signed in like any other route, and a preview's Origin is refused there.

use std::{sync::Arc, time::Duration};

use axum::{
    extract::ws::{Message, WebSocket, WebSocketUpgrade, rejection::WebSocketUpgradeRejection},
    response::Response,
};
use futures::{
    SinkExt, StreamExt,
    stream::{SplitSink, SplitStream},
};
use serde::Deserialize;
use takeback_api::{Allow, AppPath, Pass, Problem, Query, ThisApp, routes};
use takeback_app::App;
use takeback_proto::{
    ApiError,
    api::{TerminalEnd, TerminalRequest},
    guest::terminal::{TerminalOutput, TerminalSize},
    limits::MAX_PASTE_BYTES,
};
use takeback_sandbox::Screen;
use takeback_workbench::{self as workbench, Terminal};
use tokio::time::timeout;
use utoipa::{IntoParams, OpenApi};

use crate::server::Routes;

/// Proxies close a socket that stays silent, and a client that has vanished is found only by writing to it.
const PING_AFTER: Duration = Duration::from_secs(25);

#[derive(OpenApi)]
#[openapi(components(schemas(TerminalRequest)))]
struct Description;

pub fn routes() -> Routes {
    routes![
        terminal => Allow::EDITORS,
    ]
    .describe(Description::openapi())
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Size {
    /// 80 by default.
    columns: Option<u16>,
    /// 24 by default.
    rows: Option<u16>,
}

/// Open bash on a terminal, over a WebSocket. Closing the socket hangs up
#[utoipa::path(
    get, path = "/apps/{id}/terminal", tag = "sandbox", params(AppPath, Size),
    responses((status = SWITCHING_PROTOCOLS, body = TerminalEnd, description = "Binary messages carry keys and output. Text messages are a TerminalRequest, or the TerminalEnd"))
)]
async fn terminal(
    ThisApp(app): ThisApp,
    pass: Pass,
    Query(size): Query<Size>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, Problem> {
    let upgrade = upgrade.map_err(|_| Problem::bad_request("Open this route as a WebSocket."))?;
    let size = TerminalSize { columns: size.columns.unwrap_or(80), rows: size.rows.unwrap_or(24) };
    let upgrade = upgrade.max_message_size(MAX_PASTE_BYTES).max_frame_size(MAX_PASTE_BYTES);
    Ok(upgrade.on_upgrade(move |socket| serve(app, pass, size, socket)))
}

/// A browser cannot read why a handshake failed, so the shell starts only after it.
async fn serve(app: Arc<App>, pass: Pass, size: TerminalSize, socket: WebSocket) {
    let (mut to_client, mut from_client) = socket.split();
    let end = match workbench::open_terminal(&app, size).await {
        Ok((terminal, screen)) => tokio::select! {
            end = forward_input(&mut from_client, terminal) => end,
            end = forward_output(screen, &mut to_client) => end,
            () = pass.revoked() => Some(TerminalEnd::Failed { message: "Your access to this app has ended.".into() }),
        },
        Err(error) => Some(failed(error)),
    };
    let close = async {
        if let Some(end) = end {
            to_client.send(Message::text(serde_json::json!(end).to_string())).await.ok();
        }
        to_client.close().await.ok();
        // To drop a socket with something unread would reset it, and could lose the last message.
        while let Some(Ok(_)) = from_client.next().await {}
    };
    timeout(PING_AFTER, close).await.ok();
}

/// Passes the client's keys and requests to the terminal. Returns why it ended, or `None` if the client has gone.
async fn forward_input(client: &mut SplitStream<WebSocket>, mut terminal: Terminal) -> Option<TerminalEnd> {
    loop {
        match client.next().await? {
            Ok(Message::Binary(keys)) => {
                if let Err(error) = terminal.type_in(&keys).await {
                    return Some(failed(error));
                }
            }
            Ok(Message::Text(text)) => match serde_json::from_str(&text) {
                Ok(TerminalRequest::Resize { columns, rows }) => {
                    terminal.resize(TerminalSize { columns, rows }).await;
                }
                Ok(TerminalRequest::Shown { bytes }) => terminal.shown(bytes).await,
                Err(error) => {
                    let message = format!("Keys go in binary messages, and this is no request: {error}.");
                    return Some(TerminalEnd::Failed { message });
                }
            },
            Ok(_) => {}
            Err(error) => return Some(TerminalEnd::Failed { message: format!("{error}.") }),
        }
    }
}

async fn forward_output(
    mut screen: Screen,
    client: &mut SplitSink<WebSocket, Message>,
) -> Option<TerminalEnd> {
    loop {
        let mut next = std::pin::pin!(screen.next());
        let output = loop {
            match timeout(PING_AFTER, &mut next).await {
                Ok(output) => break output,
                Err(_) => client.send(Message::Ping(Default::default())).await.ok()?,
            }
        };
        match output {
            Some(TerminalOutput::Printed(bytes)) => client.send(Message::binary(bytes)).await.ok()?,
            Some(TerminalOutput::Exited(code)) => return Some(TerminalEnd::Exited { code }),
            None => return Some(TerminalEnd::Stopped),
        }
    }
}

fn failed(error: takeback_error::Error) -> TerminalEnd {
    TerminalEnd::Failed { message: ApiError::from(error).message }
}
