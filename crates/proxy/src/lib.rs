//! Takes every request, and serves apps to browsers: each preview from its dev server, and each published app from
//! its release. The rest goes to the builder's router.

mod listener;
mod notice;
mod own_call;
mod preview;
mod published;
mod tunnel;
mod upstream;

use takeback_cluster::Handler;

pub use self::{
    listener::{
        Arrival, Destination, Dispatcher, Hosts, Ingress, LanPorts, Probe, RequestCounters, Subjects, domain,
        own_address, serve,
    },
    own_call::call_app,
    preview::{Previews, Scripts},
    published::is_custom_domain,
};

pub const MESSAGES: &[Handler] = &[Handler::of::<listener::probe::ProbeArrived>()];
