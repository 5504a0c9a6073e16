//! Several servers on one shared store, as one product. docs/design/cluster.md gives the reasons.
//!
//! A request about an app is [routed](Cluster::route) to the server that holds it. What a feature keeps in memory,
//! it shares by a [`Message`]. With no shared store there is no [`Cluster`], and a message is a plain call.

mod ask;
mod chores;
mod cluster;
mod connections;
mod error;
mod forward;
mod handover;
mod hints;
mod membership;
mod message;
mod published_data;
mod route;
mod trip;

pub use self::{
    ask::{ask_holder, ask_keeper, ask_peers, gather, tell_peers},
    chores::ClusterListener,
    cluster::Cluster,
    error::cause_of,
    forward::Routed,
    handover::UnderWay,
    message::{Handler, Message},
    published_data::until_changes_are_safe,
    route::Subject,
    trip::Trip,
};
