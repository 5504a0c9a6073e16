use futures::future::BoxFuture;
use http::Request;
use hyper::body::Incoming;

use crate::reply::Reply;

/// All that the gateway knows of the app that a sandbox belongs to.
pub trait SandboxApp: Send + Sync {
    /// Answers a request below `/app`, such as a tool call or an email to send.
    fn answer(&self, request: Request<Incoming>) -> BoxFuture<'_, Reply>;

    /// Takes the app's secrets out of a JSON request to a model. `None` if it holds none.
    fn remove_secrets(&self, json: &[u8]) -> Option<Vec<u8>>;

    /// Set while the sandbox may not reach the web, whatever the server's policy allows.
    fn offline(&self) -> Option<Offline> {
        None
    }
}

pub struct Offline {
    pub why: &'static str,
    /// The npm registry stays open.
    pub may_install: bool,
}
