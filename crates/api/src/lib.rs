//! What a handler of the HTTP API needs, in whichever crate it lives.
//!
//! A module lists its handlers in [`routes!`], each with the [`Allow`] that says who may call it. The [`Guard`]
//! checks that before the handler runs, and hands it a [`Pass`]. A handler can get its app only from the pass.

mod allow;
pub mod cookies;
mod download;
mod extract;
mod fair_use;
mod guard;
mod idempotency;
mod pass;
mod problem;
mod request;
mod response;
mod routes;
mod sessions;
mod throttle;
mod viewers;

use takeback_cluster::Handler;
/// For [`routes!`].
#[doc(hidden)]
pub use utoipa_axum;

pub use self::{
    allow::Allow,
    download::attachment,
    extract::{AppPath, Body, Path, Query, ThisApp, WITH_IMAGES},
    guard::Guard,
    idempotency::IDEMPOTENCY_KEY,
    pass::{Pass, unguarded},
    problem::{Problem, Reply},
    request::{ClientAddress, bearer, declared_length, host_name, wants_page},
    response::{hold_until_sent, is_endless},
    routes::{PREFIX, Routes},
    sessions::{Origin, Sessions},
    throttle::Throttle,
    viewers::{event_without_logs, restrict_app},
};

pub const MESSAGES: &[Handler] =
    &[Handler::of::<fair_use::CountRedaction>(), Handler::of::<throttle::SignIn>()];
