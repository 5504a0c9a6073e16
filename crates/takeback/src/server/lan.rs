//! LAN mode. With no DNS there are no host names to tell apps apart by, so each gets a port of its own.
//!
//! A port is an origin, which keeps pages and their storage apart. But it is easy to guess, and browsers share
//! cookies between ports. So a preview's door asks for a pass, and every door keeps our cookies from the app.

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
use http::{
    HeaderMap, HeaderValue,
    header::{COOKIE, HOST, ORIGIN, SET_COOKIE},
};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use takeback_proto::ErrorCode;
use tempfile::NamedTempFile;
use tokio::sync::mpsc;

use super::cookies;
use crate::api::Problem;

/// How many ports after the server's own are dealt out.
const PORTS: u16 = 1_000;
pub const PASS: &str = "takeback-pass";
/// Every cookie of ours begins so.
const OURS: &str = "takeback-";
/// The one that all previews are meant to share.
const DEVICE: &str = "takeback-device=";

pub struct Doors {
    listen: SocketAddr,
    file: PathBuf,
    state: Mutex<State>,
    opened: mpsc::UnboundedSender<(Door, TcpListener)>,
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    /// A label keeps its port, and so its browser storage, until all the others have been dealt.
    labels: BTreeMap<u16, String>,
    dealt: u16,
    #[serde(skip)]
    open: HashMap<String, Door>,
}

/// `label` is a preview's key or a site's name.
#[derive(Clone)]
pub struct Door {
    pub label: String,
    pub port: u16,
}

/// What a preview's door makes of a request.
pub enum Verdict {
    LetIn,
    /// The app's members are let in all the same, by the builder's cookie.
    HasNoPass,
    Reply(Response),
}

impl Doors {
    /// Opens the doors that were open before. `opened` is sent each listener, now and later.
    pub fn new(
        listen: SocketAddr,
        data_dir: &Path,
        opened: mpsc::UnboundedSender<(Door, TcpListener)>,
    ) -> Self {
        let file = data_dir.join("lan-ports.json");
        let state: State =
            fs::read(&file).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        let labels = state.labels.clone();
        let doors = Self { listen, file, state: Mutex::new(state), opened };
        labels.iter().for_each(|(&port, label)| drop(doors.open(&mut doors.state.lock(), label, port)));
        doors
    }

    /// Opens a door if need be. `None` if every port is taken.
    pub fn port_of(&self, label: &str) -> Option<u16> {
        let state = &mut *self.state.lock();
        if let Some(door) = state.open.get(label) {
            return Some(door.port);
        }
        let earlier = state.labels.iter().find(|(_, known)| *known == label).map(|(&port, _)| port);
        if let Some(port) = earlier.filter(|&port| self.open(state, label, port).is_ok()) {
            return Some(port);
        }
        let port = (0..PORTS).find_map(|_| {
            state.dealt = state.dealt % PORTS + 1;
            let port = self.listen.port().checked_add(state.dealt)?;
            self.open(state, label, port).is_ok().then_some(port)
        })?;
        state.labels.retain(|_, known| known != label);
        state.labels.insert(port, label.into());
        if let Err(error) = self.store(state) {
            tracing::warn!("port {port} may be another app's after a restart: {error}");
        }
        Some(port)
    }

    /// Its listener is gone.
    pub fn close(&self, label: &str) {
        self.state.lock().open.remove(label);
    }

    fn open(&self, state: &mut State, label: &str, port: u16) -> io::Result<()> {
        let listener = TcpListener::bind((self.listen.ip(), port))?;
        listener.set_nonblocking(true)?;
        let door = Door { label: label.into(), port };
        state.open.insert(label.into(), door.clone());
        self.opened.send((door, listener)).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn store(&self, state: &State) -> io::Result<()> {
        let mut draft = NamedTempFile::new_in(self.file.parent().expect("it is in the data folder"))?;
        draft.write_all(&serde_json::to_vec(state)?)?;
        draft.persist(&self.file).map(drop).map_err(|error| error.error)
    }
}

impl Door {
    pub fn judge(&self, request: &Request) -> Verdict {
        let (headers, uri) = (request.headers(), request.uri());
        let is_pass = |pass: &[u8]| bool::from(pass.ct_eq(self.label.as_bytes()));
        let (passes, rest): (Vec<_>, Vec<_>) =
            uri.query().unwrap_or_default().split('&').partition(|pair| pair.starts_with(PASS));
        if passes.iter().any(|pair| pair.split_once('=').is_some_and(|(_, pass)| is_pass(pass.as_bytes()))) {
            let cookie = format!(
                "{}pass={}; Path=/; HttpOnly; SameSite=Lax; Max-Age=31536000",
                self.prefix(),
                self.label
            );
            let onward = format!("/{}?{}", uri.path().trim_start_matches(['/', '\\']), rest.join("&"));
            return Verdict::Reply(
                ([(SET_COOKIE, cookie)], Redirect::to(onward.trim_end_matches('?'))).into_response(),
            );
        }
        let name = format!("{}pass=", self.prefix());
        let has_pass =
            cookies(headers).filter_map(|cookie| cookie.strip_prefix(name.as_bytes())).any(is_pass);
        // The pages behind the other doors would send those cookies too.
        let own_origin = headers.get(HOST).map(|host| [b"http://", host.as_bytes()].concat());
        let is_own =
            headers.get(ORIGIN).is_none_or(|origin| own_origin.is_some_and(|own| own == origin.as_bytes()));
        match (is_own, has_pass) {
            (false, _) => Verdict::Reply(Self::refusal()),
            (true, false) => Verdict::HasNoPass,
            (true, true) => Verdict::LetIn,
        }
    }

    pub fn refusal() -> Response {
        Problem::new(ErrorCode::Forbidden, "Open this app with the whole link that you were given.")
            .into_response()
    }

    /// Leaves the app's cookies, and those of ours that were set behind this door.
    pub fn sift_cookies(&self, headers: &mut HeaderMap) {
        let prefix = self.prefix();
        let sift = |cookie: &[u8]| match cookie.strip_prefix(prefix.as_bytes()) {
            Some(inner) => inner.starts_with(OURS.as_bytes()).then(|| inner.to_vec()),
            None => (!cookie.starts_with(OURS.as_bytes()) || cookie.starts_with(DEVICE.as_bytes()))
                .then(|| cookie.to_vec()),
        };
        let kept = cookies(headers).filter_map(sift).collect::<Vec<_>>().join(b"; ".as_slice());
        match HeaderValue::from_bytes(&kept) {
            Ok(kept) if !kept.is_empty() => headers.insert(COOKIE, kept),
            _ => headers.remove(COOKIE),
        };
    }

    /// Gives the cookies of ours that a reply sets a name that only this door knows them by.
    pub fn mark_cookies(&self, headers: &mut HeaderMap) {
        for (_, value) in headers.iter_mut().filter(|(name, _)| *name == SET_COOKIE) {
            let cookie = value.as_bytes();
            if cookie.starts_with(OURS.as_bytes()) && !cookie.starts_with(DEVICE.as_bytes()) {
                *value = HeaderValue::from_bytes(&[self.prefix().as_bytes(), cookie].concat())
                    .expect("it was a header");
            }
        }
    }

    fn prefix(&self) -> String {
        format!("{OURS}door-{}-", self.port)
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
