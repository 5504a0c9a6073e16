//! LAN mode. With no DNS there are no host names to tell apps apart by, so each gets a port of its own.
//!
//! A port is an origin, which keeps pages and their storage apart. But it is easy to guess, and browsers share
//! cookies between ports. So a preview's port asks for the preview's key, and every port keeps our cookies
//! from the app.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    io::{self, Write},
    net::{IpAddr, SocketAddr, TcpListener, UdpSocket},
    path::{Path, PathBuf},
};

use axum::{
    extract::Request,
    response::{IntoResponse, Redirect, Response},
};
use cookie::time::Duration;
use http::{
    HeaderMap, HeaderValue,
    header::{HOST, ORIGIN, SET_COOKIE},
};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use takeback_api::{Problem, cookies};
use takeback_proto::ErrorCode;
use tempfile::NamedTempFile;
use tokio::sync::mpsc;

/// How many ports after the server's own can be assigned.
const PORTS: u16 = 1_000;
/// The query parameter that holds the key in a preview's link.
pub const KEY_PARAMETER: &str = "takeback-pass";
/// How the name of each of our cookies begins.
const OURS: &str = "takeback-";
/// The one cookie of ours that all previews share.
const DEVICE: &str = "takeback-device=";

pub struct LanPorts {
    listen: SocketAddr,
    file: PathBuf,
    state: Mutex<State>,
    opened: mpsc::UnboundedSender<(LanPort, TcpListener)>,
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    /// A label keeps its port, and so its browser storage, until all the others have been assigned.
    labels: BTreeMap<u16, String>,
    /// How far after the server's own port the last assigned one is.
    #[serde(rename = "dealt")]
    last_offset: u16,
    #[serde(skip)]
    open: HashMap<String, LanPort>,
}

/// One app's own port. `label` is a preview's key or a site's name.
#[derive(Clone)]
pub struct LanPort {
    pub label: String,
    pub number: u16,
}

/// Whether a request to a preview's port gets through.
pub enum Admission {
    Allowed,
    /// The request lacks the key. It is still allowed if the builder's cookie belongs to one of the app's members.
    NoKey,
    Reply(Response),
}

impl LanPorts {
    /// Opens the ports that were open before. `opened` is sent each listener, now and later.
    pub fn new(
        listen: SocketAddr,
        data_dir: &Path,
        opened: mpsc::UnboundedSender<(LanPort, TcpListener)>,
    ) -> Self {
        let file = data_dir.join("lan-ports.json");
        let state: State =
            fs::read(&file).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        let labels = state.labels.clone();
        let ports = Self { listen, file, state: Mutex::new(state), opened };
        labels.iter().for_each(|(&port, label)| drop(ports.open(&mut ports.state.lock(), label, port)));
        ports
    }

    /// The label's port, which is opened if need be. `None` if every port is taken.
    pub fn port_of(&self, label: &str) -> Option<u16> {
        let state = &mut *self.state.lock();
        if let Some(open) = state.open.get(label) {
            return Some(open.number);
        }
        let earlier = state.labels.iter().find(|(_, known)| *known == label).map(|(&port, _)| port);
        if let Some(port) = earlier.filter(|&port| self.open(state, label, port).is_ok()) {
            return Some(port);
        }
        let port = (0..PORTS).find_map(|_| {
            state.last_offset = state.last_offset % PORTS + 1;
            let port = self.listen.port().checked_add(state.last_offset)?;
            self.open(state, label, port).is_ok().then_some(port)
        })?;
        state.labels.retain(|_, known| known != label);
        state.labels.insert(port, label.into());
        if let Err(error) = self.save(state) {
            tracing::warn!("port {port} may be another app's after a restart: {error}");
        }
        Some(port)
    }

    /// Notes that the label's listener has been dropped.
    pub fn close(&self, label: &str) {
        self.state.lock().open.remove(label);
    }

    fn open(&self, state: &mut State, label: &str, port: u16) -> io::Result<()> {
        let listener = TcpListener::bind((self.listen.ip(), port))?;
        listener.set_nonblocking(true)?;
        let lan_port = LanPort { label: label.into(), number: port };
        state.open.insert(label.into(), lan_port.clone());
        self.opened.send((lan_port, listener)).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn save(&self, state: &State) -> io::Result<()> {
        let mut draft = NamedTempFile::new_in(self.file.parent().expect("it is in the data folder"))?;
        draft.write_all(&serde_json::to_vec(state)?)?;
        draft.persist(&self.file).map(drop).map_err(|error| error.error)
    }
}

impl LanPort {
    pub fn admit(&self, request: &Request) -> Admission {
        let (headers, uri) = (request.headers(), request.uri());
        let is_key = |key: &str| bool::from(key.as_bytes().ct_eq(self.label.as_bytes()));
        let cookie_name = format!("{}pass", self.prefix());
        let (keys, rest): (Vec<_>, Vec<_>) =
            uri.query().unwrap_or_default().split('&').partition(|pair| pair.starts_with(KEY_PARAMETER));
        if keys.iter().any(|pair| pair.split_once('=').is_some_and(|(_, key)| is_key(key))) {
            let cookie = cookies::build(cookie_name, &self.label).max_age(Duration::days(365)).to_string();
            let onward = format!("/{}?{}", uri.path().trim_start_matches(['/', '\\']), rest.join("&"));
            return Admission::Reply(
                ([(SET_COOKIE, cookie)], Redirect::to(onward.trim_end_matches('?'))).into_response(),
            );
        }
        let has_key = cookies::values(headers, &cookie_name).iter().any(|key| is_key(key));
        // Pages on the other ports would send that cookie too, so the origin is checked.
        let own_origin = headers.get(HOST).map(|host| [b"http://", host.as_bytes()].concat());
        let is_own =
            headers.get(ORIGIN).is_none_or(|origin| own_origin.is_some_and(|own| own == origin.as_bytes()));
        match (is_own, has_key) {
            (false, _) => Admission::Reply(Self::refusal()),
            (true, false) => Admission::NoKey,
            (true, true) => Admission::Allowed,
        }
    }

    pub fn refusal() -> Response {
        Problem::new(ErrorCode::Forbidden, "Open this app with the whole link that you were given.")
            .into_response()
    }

    /// Leaves the app's cookies, and those of ours that were set on this port.
    pub fn filter_cookies(&self, headers: &mut HeaderMap) {
        let prefix = self.prefix();
        cookies::filter_map(headers, |cookie| match cookie.strip_prefix(prefix.as_bytes()) {
            Some(inner) => inner.starts_with(OURS.as_bytes()).then_some(inner),
            None => (!cookie.starts_with(OURS.as_bytes()) || cookie.starts_with(DEVICE.as_bytes()))
                .then_some(cookie),
        });
    }

    /// Renames the cookies of ours that a reply sets, so that only this port passes them on.
    pub fn prefix_cookies(&self, headers: &mut HeaderMap) {
        for (_, value) in headers.iter_mut().filter(|(name, _)| *name == SET_COOKIE) {
            let cookie = value.as_bytes();
            if cookie.starts_with(OURS.as_bytes()) && !cookie.starts_with(DEVICE.as_bytes()) {
                *value = HeaderValue::from_bytes(&[self.prefix().as_bytes(), cookie].concat())
                    .expect("it was a header");
            }
        }
    }

    fn prefix(&self) -> String {
        format!("{OURS}door-{}-", self.number)
    }
}

/// The address by which others on the network know this machine.
pub fn own_address(listen: SocketAddr) -> io::Result<IpAddr> {
    if !listen.ip().is_unspecified() {
        return Ok(listen.ip());
    }
    // This sends nothing. It only has the system choose a route, to an address that is kept for examples.
    let socket = UdpSocket::bind("0.0.0.0:0")?;
    socket.connect("192.0.2.1:9")?;
    Ok(socket.local_addr()?.ip())
}
