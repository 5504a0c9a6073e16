//! Starting and stopping Chromium.

use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;
use std::{env, fs, io};

use takeback_proto::guest::layout::{GATEWAY_PORT, HOME};
use takeback_proto::inspect;
use takeback_proto::scratch::BROWSER_PROFILE;
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};
use tokio::sync::Mutex;

use super::cdp::Session;
use super::cdp::commands::{CloseBrowser, GetVersion};
use crate::clock;
use crate::error::{Error, Result};
use crate::on_demand::Process;
use crate::text::{clip, last_line};

const START_TIMEOUT: Duration = Duration::from_secs(40);
const STOP_TIMEOUT: Duration = Duration::from_secs(5);
const LOG: &str = "/tmp/chromium.log";

const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    "--password-store=basic",
    "--mute-audio",
    "--hide-scrollbars",
    "--disk-cache-size=50000000",
    // There is no GPU, but an app that uses WebGL must still render.
    "--disable-gpu",
    "--enable-unsafe-swiftshader",
    // The agent's page and a check's page must both run as if they were in the foreground.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    // Going back reloads the page, so that its log is complete.
    "--disable-back-forward-cache",
    // Nothing but pages uses the network.
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-field-trial-config",
    "--disable-sync",
    "--no-pings",
    "--disable-features=AutofillServerCommunication,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,\
     Translate,AimEnabled,PreconnectToSearch,SpareRendererForSitePerProcess,PreloadTopChromeWebUI,\
     WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton",
    // These services have no off switch, so they are pointed at port 1, which Chromium refuses to connect to.
    "--gaia-url=http://127.0.0.1:1",
    "--gcm-checkin-url=http://127.0.0.1:1",
    "--component-updater=url-source=http://127.0.0.1:1",
];

pub struct Browser {
    pub(super) session: Session,
    child: Mutex<Child>,
}

impl Process for Browser {
    async fn start() -> Result<Self> {
        let program = find().ok_or(Error::NoChromium)?;
        match Self::launch(&program, &[]).await {
            // Its own sandbox needs nested user namespaces, which not every host allows.
            Err(Error::Launch(why)) => {
                eprintln!("Chromium did not start with its own sandbox on: {why}");
                Self::launch(&program, &["--no-sandbox"]).await
            }
            outcome => outcome,
        }
    }

    fn is_healthy(&self) -> bool {
        self.session.is_open()
    }

    /// Asks the browser to close before killing it, so that it saves its profile.
    async fn stop(&self) {
        self.session.send(CloseBrowser {});
        let mut child = self.child.lock().await;
        if clock::timeout(STOP_TIMEOUT, child.wait()).await.is_none() {
            child.kill().await.ok();
        }
    }
}

impl Browser {
    async fn launch(program: &Path, more_flags: &[&str]) -> Result<Self> {
        let profile = Path::new(BROWSER_PROFILE);
        // A Chromium that was killed leaves its lock behind, with a pid that may be in use again.
        fs::remove_file(profile.join("SingletonLock")).ok();
        let (to_browser, its_input) = pipe::pipe()?;
        let (its_output, from_browser) = pipe::pipe()?;
        let mut command = Command::new(program);
        command
            .args(FLAGS)
            .args(more_flags)
            .arg(format!("--user-data-dir={}", profile.display()))
            .arg(format!("--disk-cache-dir={HOME}/.cache/browser"))
            // Chromium bypasses the proxy for loopback by itself.
            .arg(format!("--proxy-server=http://127.0.0.1:{GATEWAY_PORT}"))
            .current_dir("/")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(fs::File::create(LOG)?)
            .kill_on_drop(true);
        pass_as_3_and_4(&mut command, [its_input.into_blocking_fd()?, its_output.into_blocking_fd()?]);
        let child = command.spawn().map_err(|error| Error::Launch(format!("{error}.")))?;
        // `command` holds the browser's ends of the pipes. While they are open, we would not notice the
        // browser's exit.
        drop(command);

        let session = Session::connect(to_browser, from_browser);
        let greeting = session.call_without_timeout(GetVersion {});
        if clock::timeout(START_TIMEOUT, greeting)
            .await
            .ok_or(Error::TimedOut(START_TIMEOUT.as_secs()))?
            .is_err()
        {
            return Err(Error::Launch(clip(last_line(&fs::read_to_string(LOG)?), 300)));
        }
        Ok(Self { session, child: Mutex::new(child) })
    }
}

fn find() -> Option<PathBuf> {
    let on_path = || inspect::CHROMIUM_NAMES.into_iter().find_map(|name| which::which(name).ok());
    env::var_os(inspect::CHROMIUM).map(PathBuf::from).or_else(on_path)
}

fn pass_as_3_and_4(command: &mut Command, ends: [OwnedFd; 2]) {
    let renumber = move || {
        for (end, number) in ends.iter().zip(3..) {
            // SAFETY: `dup2` touches no memory. The runtime and the listener took 3 and 4 long before these
            // pipes were made, so neither pipe is overwritten, and this child needs neither of those.
            if unsafe { libc::dup2(end.as_raw_fd(), number) } < 0 {
                return Err(io::Error::last_os_error());
            }
        }
        Ok(())
    };
    // SAFETY: the closure neither allocates nor locks, and `dup2` is safe to call after a fork.
    unsafe { command.pre_exec(renumber) };
}
