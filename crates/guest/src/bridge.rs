//! How the host connects to a guest in a pod.
//!
//! Kubernetes logs everything that a pod's first process prints, and the connection carries files and
//! secrets. So the host executes a second process, the bridge, whose output is not logged. It relays its
//! stdin and stdout to the guest.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::thread;
use std::time::{Duration, Instant};

/// The guest deletes this socket before any of the app's code runs.
const SOCKET: &str = "/tmp/.guest";
/// A pod whose server died before it could connect ends after this long.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(120);

/// Called by the guest: waits for the bridge to connect.
pub fn accept() -> io::Result<UnixStream> {
    let listener = UnixListener::bind(SOCKET)?;
    listener.set_nonblocking(true)?;
    let (host, _) = retry_until_timeout(|| listener.accept())?;
    fs::remove_file(SOCKET)?;
    Ok(host)
}

/// Runs the bridge. It stays root, so that neither the app nor a freeze can signal it.
pub fn run() -> io::Result<()> {
    let guest = retry_until_timeout(|| UnixStream::connect(SOCKET))?;
    let to_guest = guest.try_clone()?;
    thread::spawn(move || {
        let _ = copy(io::stdin(), &to_guest);
        to_guest.shutdown(Shutdown::Both)
    });
    copy(&guest, File::from(io::stdout().as_fd().try_clone_to_owned()?))
}

fn retry_until_timeout<T>(attempt: impl Fn() -> io::Result<T>) -> io::Result<T> {
    let deadline = Instant::now() + CONNECT_TIMEOUT;
    loop {
        match attempt() {
            Err(_) if Instant::now() < deadline => thread::sleep(Duration::from_millis(5)),
            Err(error) => return Err(io::Error::other(format!("no connection was made: {error}"))),
            done => return done,
        }
    }
}

/// Not `io::copy`, which would splice: a splice that waits for input keeps its pipe locked against the
/// reader.
fn copy(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut buffer = vec![0; 64 << 10];
    loop {
        match from.read(&mut buffer)? {
            0 => return Ok(()),
            count => to.write_all(&buffer[..count])?,
        }
    }
}
