//! The guest's entry point. It runs as pid 1 and serves one connection. When that closes, it exits, which
//! ends the sandbox.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::process::ExitCode;
use std::sync::Arc;

use rustix::process::{DumpableBehavior, Resource, Rlimit};
use rustix::thread::CapabilitySet;
use takeback_proto::guest::layout::guest_mode;
use tokio::net::unix::pipe;

use crate::dispatch::Guest;
use crate::isolation::Isolation;
use crate::wire::{Connection, Side};
use crate::{bridge, container, freezer::Freezer, relay};

const OPEN_FILES: u64 = 65_536;

/// Serves the host, in the [`guest_mode`] that the command line names. Call it before any thread is started.
pub fn main() -> ExitCode {
    let ran = match std::env::args().nth(2).as_deref() {
        None => run(take_stdio, Isolation::Bubblewrap),
        Some(guest_mode::CONTAINER) => run(take_stdio, Isolation::Container),
        Some(guest_mode::POD) => run(take_bridge, Isolation::Container),
        Some(guest_mode::BRIDGE) => bridge::run(),
        Some(mode) => Err(io::Error::other(format!("this version has no mode `{mode}`"))),
    };
    match ran {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("takeback guest: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(connect: fn() -> io::Result<(OwnedFd, OwnedFd)>, isolation: Isolation) -> io::Result<()> {
    let freezer = Freezer::for_pid_1()?;
    let (input, output) = connect()?;
    if isolation == Isolation::Container {
        container::become_user()?;
    }
    keep_privileges_from_children()?;
    prepare_for_files()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(serve(freezer, isolation, input, output));
    // When pid 1 exits, the kernel kills every other process, frozen or not. So there is no need to wait for
    // tasks.
    runtime.shutdown_background();
    if isolation == Isolation::Container {
        container::kill_all_and_sync()?;
    }
    served
}

async fn serve(freezer: Freezer, isolation: Isolation, input: OwnedFd, output: OwnedFd) -> io::Result<()> {
    let guest = Arc::new(Guest::start(freezer, isolation)?);
    let gateway = relay::listen_for_gateway().await?;
    let io = tokio::io::join(
        pipe::Receiver::from_owned_fd_unchecked(input)?,
        pipe::Sender::from_owned_fd_unchecked(output)?,
    );
    let on_stream = move |stream| drop(tokio::spawn(guest.clone().serve(stream)));
    let host = Connection::new(io, Side::Guest, on_stream).await?;
    tokio::select! {
        () = host.closed() => {}
        () = relay::to_gateway(gateway, &host) => {}
    }
    Ok(())
}

/// Moves the connection (a socket or two pipes) off stdin and stdout, so that children don't inherit it and a
/// stray print can't corrupt it.
fn take_stdio() -> io::Result<(OwnedFd, OwnedFd)> {
    let input = io::stdin().as_fd().try_clone_to_owned()?;
    let output = io::stdout().as_fd().try_clone_to_owned()?;
    rustix::io::ioctl_fionbio(&input, true)?;
    rustix::io::ioctl_fionbio(&output, true)?;
    let null = File::options().read(true).write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdin(&null)?;
    rustix::stdio::dup2_stdout(&null)?;
    Ok((input, output))
}

fn take_bridge() -> io::Result<(OwnedFd, OwnedFd)> {
    let host = bridge::accept()?;
    host.set_nonblocking(true)?;
    Ok((host.try_clone()?.into(), host.into()))
}

fn keep_privileges_from_children() -> io::Result<()> {
    for entry in std::fs::read_dir("/proc/self/fd")? {
        if let Ok(fd @ 3..) = entry?.file_name().to_string_lossy().parse() {
            // SAFETY: this sets a flag on a descriptor and touches no memory.
            unsafe { libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
    }
    // Emptying the inheritable set empties the ambient one, so every capability ends at `exec`.
    let mut capabilities = rustix::thread::capabilities(None)?;
    capabilities.inheritable = CapabilitySet::empty();
    rustix::thread::set_capabilities(None, capabilities)?;
    rustix::thread::set_no_new_privs(true)?;
    // Children share our uid, and could otherwise read our memory and open our descriptors.
    Ok(rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?)
}

fn prepare_for_files() -> io::Result<()> {
    // SAFETY: ignoring a signal installs no handler. SIGIO comes when a file lease is broken.
    unsafe { libc::signal(libc::SIGIO, libc::SIG_IGN) };
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o022));
    let maximum = rustix::process::getrlimit(Resource::Nofile).maximum;
    let current = Some(maximum.map_or(OPEN_FILES, |maximum| maximum.min(OPEN_FILES)));
    Ok(rustix::process::setrlimit(Resource::Nofile, Rlimit { current, maximum })?)
}
