//! Hints that tell an open page what to read again.

use std::{convert::Infallible, sync::Arc};

use axum::{
    extract::State,
    response::{IntoResponse, Sse, sse},
};
use futures::{Stream, StreamExt, stream};
use takeback_accounts as accounts;
use takeback_api::{Allow, Pass, routes};
use takeback_app::Engine;
use takeback_proto::{ChangeHint, UserId};

use crate::server::{Routes, Server};

pub fn routes() -> Routes {
    routes![changes => Allow::SIGNED_IN]
}

/// Follow hints that something should be read again. They are not stored, so read everything again after a reconnect
#[utoipa::path(get, path = "/changes", tag = "server", responses((status = OK, body = ChangeHint, content_type = "text/event-stream")))]
async fn changes(State(server): State<Arc<Server>>, pass: Pass) -> impl IntoResponse {
    respond(visible_to(&server.engine, pass.caller.id))
}

/// The hints about the whole server and about the user's apps. It ends if the client falls so far behind that it has
/// missed one.
pub fn visible_to(engine: &Arc<Engine>, user: UserId) -> impl Stream<Item = sse::Event> + use<> {
    stream::unfold((engine.changes.subscribe(), engine.clone(), user), async |(mut hints, engine, user)| {
        loop {
            let hint = hints.recv().await.ok()?;
            let may_see = match &hint.app {
                Some(app) => accounts::access_to(&engine, app.clone(), user.clone()).await.is_ok(),
                None => true,
            };
            if may_see {
                let event =
                    sse::Event::default().event("change").json_data(hint).expect("a hint is plain data");
                return Some((event, (hints, engine, user)));
            }
        }
    })
}

/// An event stream that sends something at once, so that the client knows that it is connected.
pub fn respond<S: Stream<Item = sse::Event> + Send + 'static>(events: S) -> impl IntoResponse + use<S> {
    let greeting = stream::iter([sse::Event::default().comment("connected")]);
    Sse::new(greeting.chain(events).map(Ok::<_, Infallible>)).keep_alive(sse::KeepAlive::default())
}
