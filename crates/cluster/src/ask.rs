//! Sending a [`Message`] to the servers that it is for, and answering one.

use std::{hash::Hash, sync::Arc};

use axum::{
    body::{Body, to_bytes},
    extract::Request,
    response::Response,
};
use futures::future::join_all;
use http::header::HOST;
use takeback_app::Engine;
use takeback_error::Result;
use takeback_proto::{ApiError, AppId};
use takeback_sandbox::blocking;
use takeback_store::Peer;
use tokio::time::timeout;

use crate::{
    cluster::Cluster,
    error::ClusterError,
    forward::Routed,
    message::{Message, decode, encode},
    trip::Trip,
};

/// The message's name follows it. A query names the app whose holder must answer.
const PATH: &str = "/.takeback/messages/";

/// Asks every other server.
pub async fn ask_peers<M: Message>(engine: &Engine, message: &M) -> Vec<Result<M::Reply>> {
    let Some(cluster) = Cluster::of(engine) else { return Vec::new() };
    join_all(cluster.peers().iter().map(|peer| cluster.ask(peer, message))).await
}

/// As [`ask_peers`], without those that do not answer.
pub async fn gather<M: Message>(engine: &Engine, message: &M) -> Vec<M::Reply> {
    ask_peers(engine, message).await.into_iter().flatten().collect()
}

/// Tells every other server of a change that is stored already. One that does not confirm it will
/// [catch up](Message::catch_up) within two heartbeats.
pub async fn tell_peers<M: Message>(engine: &Engine, message: &M) {
    let Some(cluster) = Cluster::of(engine) else { return };
    // A server that has only just joined may have read the old state too.
    let member = cluster.member().clone();
    let peers = blocking(move || member.read_peers()).await.unwrap_or_else(|_| cluster.peers());
    cluster.tell(peers, message).await;
}

/// Has the server that holds the app handle the message, which may be this one.
pub async fn ask_holder<M: Message>(engine: &Arc<Engine>, app: &AppId, message: M) -> Result<M::Reply> {
    let Some(cluster) = Cluster::of(engine) else { return message.handle(engine).await };
    match cluster.route_to_holder(app.clone(), Trip::OWN, request_for(&message, Some(app))).await? {
        Routed::Here(_, _lease) => message.handle(engine).await,
        Routed::Answered(response) => Ok(read_reply::<M>(response).await??),
    }
}

/// Has the one server that keeps count of `what` handle the message. While that is away, this server stands in.
pub async fn ask_keeper<M: Message>(engine: &Arc<Engine>, what: impl Hash, message: M) -> Result<M::Reply> {
    if let Some((cluster, keeper)) = Cluster::of(engine).and_then(|it| Some((it, it.keeper_of(what)?)))
        && let Ok(reply) = cluster.deliver(&keeper, &message).await
    {
        return Ok(reply?);
    }
    message.handle(engine).await
}

impl Cluster {
    pub fn is_message(trip: Trip, request: &Request) -> bool {
        trip.is_from_peer() && request.uri().path().starts_with(PATH)
    }

    pub async fn answer_message(&self, trip: Trip, request: Request) -> Response {
        let failed = |error| Response::new(encode(&Err::<(), _>(ApiError::from(error))).into());
        self.handle_message(trip, request).await.unwrap_or_else(failed)
    }

    async fn handle_message(&self, trip: Trip, request: Request) -> Result<Response> {
        let routed = match request.uri().query().and_then(|app| app.parse().ok()) {
            Some(app) => self.route_to_holder(app, trip, request).await?,
            None => Routed::Here(request, None),
        };
        let (request, lease) = match routed {
            Routed::Here(request, lease) => (request, lease),
            Routed::Answered(response) => return Ok(response),
        };
        let handler =
            self.handlers.iter().find(|it| request.uri().path().strip_prefix(PATH) == Some(it.name));
        let handle = handler.ok_or(ClusterError::NotUnderstood)?.handle;
        let json = to_bytes(request.into_body(), usize::MAX).await.map_err(|_| ClusterError::PeerSilent)?;
        // In a task of its own, so that a sender who stops waiting leaves nothing half done.
        let handled = tokio::spawn(handle(self.engine.clone(), json)).await;
        drop(lease);
        Ok(Response::new(handled??.into()))
    }

    pub(crate) async fn tell<M: Message>(&self, peers: Vec<Peer>, message: &M) {
        let tell = async |peer: Peer| {
            if self.ask(&peer, message).await.is_err() {
                self.member().note_missed_message(Some(&peer));
            }
        };
        join_all(peers.into_iter().map(tell)).await;
    }

    async fn ask<M: Message>(&self, peer: &Peer, message: &M) -> Result<M::Reply> {
        Ok(self.deliver(peer, message).await??)
    }

    /// The outer error says that no reply came.
    async fn deliver<M: Message>(&self, peer: &Peer, message: &M) -> Result<Result<M::Reply, ApiError>> {
        let deliver = async {
            match self.forward(peer, Trip::OWN, request_for(message, None)).await {
                Ok(Routed::Answered(response)) => read_reply::<M>(response).await,
                _ => Err(ClusterError::PeerSilent.into()),
            }
        };
        timeout(M::TIMEOUT, deliver).await.map_err(|_| ClusterError::PeerSilent)?
    }
}

fn request_for<M: Message>(message: &M, holder_of: Option<&AppId>) -> Request {
    let query = holder_of.map(|app| format!("?{app}")).unwrap_or_default();
    let request = Request::post(format!("{PATH}{}{query}", M::NAME)).header(HOST, "localhost");
    request.body(Body::from(encode(message))).expect("names and ids are plain")
}

async fn read_reply<M: Message>(response: Response) -> Result<Result<M::Reply, ApiError>> {
    decode(&to_bytes(response.into_body(), usize::MAX).await.map_err(|_| ClusterError::PeerSilent)?)
}
