//! Passing a request on to the server that must answer it, with its stream or socket.

use std::{
    io,
    task::Poll,
    time::{Duration, Instant},
};

use axum::{
    body::{Body, HttpBody},
    extract::Request,
    response::Response,
};
use futures::{FutureExt, StreamExt, stream};
use http::{
    StatusCode,
    header::{CONNECTION, EXPECT, UPGRADE},
};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use takeback_app::PublishedCopyRows;
use takeback_error::Result;
use takeback_proto::AppId;
use takeback_sandbox::blocking;
use takeback_store::{LeaseUse, Peer, Place, WhenFree};
use tokio::time::sleep;

use crate::{cluster::Cluster, error::ClusterError, trip::Trip};

/// A request waits this long for an app that is between two servers.
const PATIENCE: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

pub enum Routed {
    /// Hold the lease until the request has been answered.
    Here(Request, Option<LeaseUse>),
    Answered(Response),
}

impl Cluster {
    pub(crate) async fn route_to_holder(
        &self,
        app: AppId,
        trip: Trip,
        mut request: Request,
    ) -> Result<Routed> {
        let Some(app) = &self.original_of(app).await? else { return Ok(Routed::Here(request, None)) };
        let began = Instant::now();
        while began.elapsed() < PATIENCE && !trip.is_too_long() {
            match self.place(app, trip).await? {
                Place::Here(lease) => return Ok(Routed::Here(request, Some(lease))),
                Place::There(peer) if !self.is_at(&peer) => match self.forward(&peer, trip, request).await? {
                    Routed::Here(unsent, _) => request = unsent,
                    answered => return Ok(answered),
                },
                Place::There(_) | Place::Moving => {}
                Place::Nowhere => return Err(ClusterError::NoServer.into()),
            }
            self.holders.invalidate(app);
            sleep((began.elapsed() / 4).clamp(LONGEST_PAUSE / 25, LONGEST_PAUSE)).await;
        }
        Err(ClusterError::HolderUnreachable.into())
    }

    /// `None` if there is no such app, which any server can say.
    async fn original_of(&self, app: AppId) -> Result<Option<AppId>> {
        if let Some(known) = self.originals.get(&app) {
            return Ok(Some(known));
        }
        let id = app.clone();
        let original = self.engine.read(move |tables| tables.original_of(&id)).await?;
        Ok(original.inspect(|original| self.originals.insert(app, original.clone())))
    }

    async fn place(&self, app: &AppId, trip: Trip) -> Result<Place> {
        // Two servers with stale guesses would pass a request back and forth, so only the first one guesses.
        let guess = || self.holders.get(app).filter(|_| !trip.is_from_peer()).map(Place::There);
        if let Some(place) = self.leases.place_here(app).or_else(guess) {
            return Ok(place);
        }
        let (leases, id) = (self.leases.clone(), app.clone());
        let when_free = if trip.is_from_peer() { WhenFree::ThisServer } else { WhenFree::BestServer };
        let place = blocking(move || leases.place(&id, when_free)).await?;
        if let Place::There(peer) = &place {
            self.holders.insert(app.clone(), peer.clone());
        }
        Ok(place)
    }

    /// The request comes back if it can safely be tried again: it was never sent, or it changes nothing.
    pub(crate) async fn forward(&self, peer: &Peer, trip: Trip, request: Request) -> Result<Routed> {
        let mut gone = self.until_gone(peer).boxed();
        let Ok(connection) = self.connections.open(peer).await else {
            return Ok(Routed::Here(request, None));
        };
        let (head, body) = request.into_parts();
        let empty_body = (head.method.is_safe() && body.is_end_stream()).then(Body::empty);

        let mut onward = Request::new(body);
        (*onward.method_mut(), *onward.uri_mut()) = (head.method.clone(), head.uri.clone());
        let headers = onward.headers_mut();
        headers.clone_from(&head.headers);
        headers.remove(EXPECT);
        if !headers.contains_key(UPGRADE) {
            headers.remove(CONNECTION);
        }
        trip.extend(headers, &self.engine.seal.key_for_server(&peer.id));

        let sent = tokio::select! {
            sent = connection.send(onward) => sent,
            () = &mut gone => Err(None),
        };
        match sent {
            Ok(response) => Ok(Routed::Answered(relay(response, head.extensions.get().cloned(), gone))),
            Err(unsent) => {
                let body = unsent.or(empty_body).ok_or(ClusterError::HolderLost)?;
                Ok(Routed::Here(Request::from_parts(head, body), None))
            }
        }
    }
}

/// A frozen server closes nothing, so its streams and sockets are broken off once it is `gone`.
fn relay(
    mut response: Response,
    client: Option<OnUpgrade>,
    mut gone: impl Future<Output = ()> + Send + Unpin + 'static,
) -> Response {
    if let Some(client) = client.filter(|_| response.status() == StatusCode::SWITCHING_PROTOCOLS) {
        let server = hyper::upgrade::on(&mut response);
        tokio::spawn(async move {
            let Ok((client, server)) = tokio::try_join!(client, server) else { return };
            let (mut client, mut server) = (TokioIo::new(client), TokioIo::new(server));
            tokio::select! {
                _ = tokio::io::copy_bidirectional(&mut client, &mut server) => {}
                () = gone => {}
            }
        });
        return response;
    }
    response.headers_mut().remove(CONNECTION);
    if response.body().is_end_stream() {
        return response;
    }
    response.map(|body| {
        let mut chunks = body.into_data_stream();
        Body::from_stream(stream::poll_fn(move |context| match chunks.poll_next_unpin(context) {
            Poll::Pending => {
                gone.poll_unpin(context).map(|()| Some(Err(io::Error::other("its server is gone"))))
            }
            Poll::Ready(chunk) => Poll::Ready(chunk.map(|chunk| chunk.map_err(io::Error::other))),
        }))
    })
}
