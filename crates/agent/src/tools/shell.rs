//! The shell tool. A command always returns, and a cancel kills it.

use std::collections::VecDeque;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use schemars::JsonSchema;
use serde::Deserialize;
use takeback_proto::limits::MAX_OUTPUT_BYTES as MAX_PRINTED_BYTES;
use takeback_proto::model::agent_env;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;
use tokio::process::{Child, Command};
use tokio::time::{Instant, interval_at, sleep};

use super::Output;

const DEFAULT_SECONDS: u64 = 120;
const MAX_SECONDS: u64 = 600;
/// What is kept of the start of the output, and again of its end.
const KEPT_BYTES: usize = 8_000;
const PIPE_BYTES: usize = 1 << 16;
const PROGRESS_EVERY: Duration = Duration::from_secs(2);

/// Run a bash command in the app's folder, and get its output and exit code. Each call has a fresh
/// shell with no terminal and no input. Of long output you get the start and the end. To leave
/// something running, send its output to a file under /tmp and end the command with &.
#[derive(Deserialize, JsonSchema)]
pub struct Shell {
    command: String,
    /// Seconds until it is killed: 120 unless given, 600 at most.
    timeout_s: Option<u64>,
}

impl Shell {
    pub async fn run(self, cwd: &Path, progress: &(dyn Fn(&str) + Sync)) -> Result<Output, String> {
        self.watch(cwd, progress).await.map_err(|error| format!("Could not run the command: {error}."))
    }

    async fn watch(self, cwd: &Path, progress: &(dyn Fn(&str) + Sync)) -> io::Result<Output> {
        let seconds =
            self.timeout_s.filter(|&seconds| seconds > 0).unwrap_or(DEFAULT_SECONDS).min(MAX_SECONDS);
        let (mut job, mut pipe) = Job::start(&self.command, cwd)?;
        let mut timeout = std::pin::pin!(sleep(Duration::from_secs(seconds)));
        let mut ticks = interval_at(Instant::now() + PROGRESS_EVERY, PROGRESS_EVERY);
        let (mut printed, mut buffer, mut open) = (CapturedOutput::default(), vec![0; PIPE_BYTES], true);
        let problem = loop {
            tokio::select! {
                read = pipe.read(&mut buffer), if open => {
                    let count = read?;
                    open = count > 0;
                    printed.push(&buffer[..count]);
                    if printed.total > MAX_PRINTED_BYTES {
                        break Some(format!("Killed after printing {} MiB", MAX_PRINTED_BYTES >> 20));
                    }
                }
                // Wait for bash to exit, not for the pipe to close: a background child may hold the pipe open
                // forever.
                status = job.bash.wait() => {
                    let status = status?;
                    job.detach();
                    break match (status.code(), status.signal()) {
                        (Some(0), _) => None,
                        (Some(code), _) => Some(format!("Exit code {code}")),
                        (None, signal) => Some(format!("Ended by signal {}", signal.unwrap_or(0))),
                    };
                }
                () = &mut timeout => break Some(format!("Killed after {seconds} s: see timeout_s")),
                _ = ticks.tick() => progress(&printed.text()),
            }
        };
        drop(job);
        // All that bash wrote is in the pipe by now, and one read takes it.
        let count = rustix::io::read(&pipe, &mut buffer[..]).unwrap_or(0);
        printed.push(&buffer[..count]);
        tokio::spawn(discard(pipe, buffer));

        let summary = problem.as_deref().unwrap_or("Exit code 0");
        let text = format!("{}\n[{summary}.]", printed.text().trim_end());
        Ok(Output { failed: problem.is_some(), ..Output::text(text.trim_start_matches('\n')) })
    }
}

/// Keeps draining the pipe, slowly, so that a background child does not die of SIGPIPE.
async fn discard(mut pipe: Receiver, mut buffer: Vec<u8>) {
    while pipe.read(&mut buffer).await.is_ok_and(|count| count > 0) {
        sleep(Duration::from_millis(50)).await;
    }
}

/// A command and all that it starts. Dropping it kills them, unless bash has ended by itself.
struct Job {
    bash: Child,
    /// Leads the process group, and kills it when its stdin closes, which happens if the agent is killed.
    watchdog: Child,
    group: Option<Pid>,
}

impl Job {
    fn start(command: &str, cwd: &Path) -> io::Result<(Self, Receiver)> {
        let watchdog = Command::new("sh")
            .args(["-c", "read _; kill -s KILL 0"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let group = pid(&watchdog).ok_or(io::ErrorKind::NotFound)?;
        let (reader, writer) = io::pipe()?;
        let bash = Command::new("bash")
            .args(["-c", "--", command])
            .current_dir(cwd)
            .env_remove(agent_env::TOKEN)
            .envs([("NO_COLOR", "1"), ("TERM", "dumb"), ("PAGER", "cat"), ("GIT_TERMINAL_PROMPT", "0")])
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .process_group(group.as_raw_nonzero().get())
            .spawn()?;
        Ok((Self { bash, watchdog, group: Some(group) }, Receiver::from_owned_fd(reader.into())?))
    }

    /// Leaves running what the command put in the background.
    fn detach(&mut self) {
        self.group = None;
        _ = self.watchdog.start_kill();
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        let Some(group) = self.group else { return };
        // Programs such as `timeout` leave the group, so the tree is killed too. Any may be gone already.
        for member in pid(&self.bash).map(process_tree).unwrap_or_default() {
            _ = kill_process(member, Signal::KILL);
        }
        _ = kill_process_group(group, Signal::KILL);
    }
}

fn pid(child: &Child) -> Option<Pid> {
    Pid::from_raw(child.id()?.try_into().ok()?)
}

/// A process and its descendants.
fn process_tree(root: Pid) -> Vec<Pid> {
    let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        let parent = stat.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?;
        Some((pid, Pid::from_raw(parent)?))
    });
    let processes: Vec<_> = processes.collect();
    let (mut process_tree, mut next) = (vec![root], 0);
    while let Some(&member) = process_tree.get(next) {
        process_tree.extend(
            processes.iter().filter(|(pid, parent)| *parent == member && *pid != root).map(|(pid, _)| *pid),
        );
        next += 1;
    }
    process_tree
}

/// The start and the end of any amount of output.
#[derive(Default)]
struct CapturedOutput {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: usize,
}

impl CapturedOutput {
    fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len();
        let (head, rest) = bytes.split_at(bytes.len().min(KEPT_BYTES - self.head.len()));
        self.head.extend(head);
        self.tail.extend(&rest[rest.len().saturating_sub(KEPT_BYTES)..]);
        self.tail.drain(..self.tail.len().saturating_sub(KEPT_BYTES));
    }

    fn text(&self) -> String {
        static ESCAPES: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]|\x00").expect("a valid pattern"));
        let mut bytes = self.head.clone();
        let left_out = self.total - self.head.len() - self.tail.len();
        if left_out > 0 {
            bytes.extend(format!("\n[… {left_out} bytes left out …]\n").bytes());
        }
        bytes.extend(&self.tail);
        ESCAPES.replace_all(&String::from_utf8_lossy(&bytes), "").into_owned()
    }
}
