//! Starts every child process. As pid 1, it also reaps orphans.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use rustix::fs::{Mode, OFlags};
use rustix::process::{DumpableBehavior, Pid, Resource, Rlimit, WaitOptions};
use takeback_proto::guest::{Command, JobId};
use tokio::net::unix::pipe;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use super::{Job, environment, job};
use crate::freezer::Freezer;
use crate::watchdog::Watchdog;

pub enum Stdin {
    Empty,
    Piped,
}

pub struct Child {
    pub job: Job,
    pub stdin: Option<pipe::Sender>,
    pub stdout: pipe::Receiver,
    pub stderr: pipe::Receiver,
}

pub struct Spawner {
    freezer: Arc<Freezer>,
    watchdog: Arc<Watchdog>,
    environment: Vec<(OsString, OsString)>,
    next_job: AtomicU64,
    exits: Mutex<HashMap<Pid, watch::Sender<Option<i32>>>>,
}

impl Spawner {
    pub fn start(freezer: Arc<Freezer>, watchdog: Arc<Watchdog>) -> io::Result<Arc<Self>> {
        let environment = environment::base();
        let spawner =
            Arc::new(Self { freezer, watchdog, environment, next_job: 1.into(), exits: Mutex::default() });
        let mut child_signals = signal(SignalKind::child())?;
        let reaper = spawner.clone();
        tokio::spawn(async move {
            while child_signals.recv().await.is_some() {
                reaper.reap();
            }
        });
        Ok(spawner)
    }

    /// Starts a process. If the sandbox is frozen, it waits for the thaw.
    pub async fn spawn(&self, command: &Command, stdin: Stdin) -> io::Result<Child> {
        let stdin = match stdin {
            Stdin::Empty => Stdio::null(),
            Stdin::Piped => Stdio::piped(),
        };
        let (job, mut child) =
            self.launch(command, [stdin, Stdio::piped(), Stdio::piped()], || Ok(())).await?;
        Ok(Child {
            job,
            stdin: child.stdin.take().map(|pipe| pipe::Sender::from_owned_fd(pipe.into())).transpose()?,
            stdout: pipe::Receiver::from_owned_fd(child.stdout.take().expect("piped above").into())?,
            stderr: pipe::Receiver::from_owned_fd(child.stderr.take().expect("piped above").into())?,
        })
    }

    /// The terminal becomes the child's controlling one, so Ctrl-C and job control work.
    pub async fn spawn_on_terminal(&self, command: &Command, terminal: OwnedFd) -> io::Result<Job> {
        let stdio = [terminal.try_clone()?, terminal.try_clone()?, terminal].map(Stdio::from);
        let take_control = || Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?);
        Ok(self.launch(command, stdio, take_control).await?.0)
    }

    /// `before_exec` runs in the child, and may make only system calls.
    async fn launch(
        &self,
        command: &Command,
        [stdin, stdout, stderr]: [Stdio; 3],
        before_exec: fn() -> io::Result<()>,
    ) -> io::Result<(Job, std::process::Child)> {
        self.freezer.running().await;
        // No await from here on, so that neither a freeze nor the reaper can run between the fork and the
        // entry in `exits`.
        let (program, arguments) =
            command.argv.split_first().ok_or_else(|| io::Error::other("the command is empty"))?;
        if !Path::new(&command.cwd).is_dir() {
            return Err(io::Error::other(format!("there is no folder {} to run in", command.cwd)));
        }
        let id = JobId(self.next_job.fetch_add(1, Ordering::Relaxed));
        let mut process = std::process::Command::new(program);
        process
            .args(arguments)
            .current_dir(&command.cwd)
            .env_clear()
            .envs(self.environment.iter().cloned())
            .envs(command.env.iter().cloned())
            .env(job::ID_VARIABLE, id.0.to_string())
            .stdin(stdin)
            .stdout(stdout)
            .stderr(stderr);
        let rlimits = self.watchdog.rlimits();
        // SAFETY: the hook makes only system calls, and neither allocates nor locks.
        unsafe { process.pre_exec(move || prepare_child(&rlimits).and_then(|()| before_exec())) };
        let child =
            process.spawn().map_err(|error| io::Error::new(error.kind(), format!("{program}: {error}")))?;

        let pid = Pid::from_child(&child);
        let (exited, exit) = watch::channel(None);
        self.exits.lock().insert(pid, exited);
        Ok((Job::new(id, pid, exit), child))
    }

    fn reap(&self) {
        while let Ok(Some((pid, status))) = rustix::process::wait(WaitOptions::NOHANG) {
            let Some(exited) = self.exits.lock().remove(&pid) else { continue };
            let code = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
            if code != Some(0) {
                // If a resource limit caused the exit, the host should learn of that first.
                self.watchdog.check_processes();
            }
            exited.send_replace(Some(code.unwrap_or(1)));
        }
    }
}

/// Runs between `fork` and `exec`.
fn prepare_child(rlimits: &[(Resource, u64)]) -> io::Result<()> {
    rustix::process::setsid()?;
    // SAFETY: these calls are async-signal-safe, install no handler, and use only the local set.
    unsafe {
        for signal in 1..=libc::SIGRTMAX() {
            libc::signal(signal, libc::SIG_DFL);
        }
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
    }
    for &(resource, limit) in rlimits {
        // This fails only where the limit that we inherited is lower still.
        let _ = rustix::process::setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
    }
    // When memory runs out, the kernel should kill the app rather than the guest or the server. A process can
    // write its own `oom_score_adj` only while it is dumpable.
    rustix::process::set_dumpable_behavior(DumpableBehavior::Dumpable)?;
    if let Ok(score) = rustix::fs::open(c"/proc/self/oom_score_adj", OFlags::WRONLY, Mode::empty()) {
        let _ = rustix::io::write(score, b"900");
    }
    Ok(())
}
