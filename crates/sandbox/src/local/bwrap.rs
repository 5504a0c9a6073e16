//! The `bwrap` program: what it can do on this machine, and its command line.

use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use takeback_proto::guest::layout::USER_ID;

use super::folders::{self, Trash};
use crate::host::on_path;
use crate::{Error, Result};

/// The host's programs and libraries. The rest of `/usr`, such as `src` and `local/etc`, may be private.
pub const SYSTEM_FOLDERS: [&str; 18] = [
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/usr/bin",
    "/usr/sbin",
    "/usr/include",
    "/usr/lib",
    "/usr/lib32",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/share",
    "/usr/local/bin",
    "/usr/local/include",
    "/usr/local/lib",
    "/usr/local/libexec",
    "/usr/local/share",
];

pub struct Bubblewrap {
    pub program: PathBuf,
    help: String,
}

/// A builder for a `bwrap` command line.
pub struct Invocation {
    pub command: Command,
}

impl Bubblewrap {
    pub fn find() -> Result<Self> {
        let missing = |problem| Error::Unavailable {
            problem,
            fix: "Install it with `sudo apt install bubblewrap`, or your system's equivalent.".into(),
        };
        let program = on_path("bwrap")
            .ok_or_else(|| missing("Apps run inside bubblewrap, and `bwrap` is not on the PATH.".into()))?;
        let help = Command::new(&program).arg("--help").output();
        let help = help.map_err(|error| missing(format!("{} does not run: {error}.", program.display())))?;
        Ok(Self { program, help: String::from_utf8_lossy(&help.stdout).into_owned() })
    }

    pub fn supports(&self, option: &str) -> bool {
        self.help.split_whitespace().any(|word| word == option)
    }

    /// Begins a command line with private namespaces, in which only the system's programs are mounted.
    pub fn invocation(&self) -> Invocation {
        let mut bwrap = Invocation { command: Command::new(&self.program) };
        bwrap.command.env_clear().current_dir("/");
        bwrap.option("--unshare-all", ["--unshare-user", "--die-with-parent", "--new-session"]);
        let user = USER_ID.to_string();
        bwrap.option("--uid", [&user]).option("--gid", [&user]).option("--hostname", ["sandbox"]);
        bwrap.option("--cap-drop", ["ALL"]).option("--proc", ["/proc"]).option("--dev", ["/dev"]);
        for folder in SYSTEM_FOLDERS {
            match fs::read_link(folder) {
                Ok(target) => bwrap.path("--symlink", target, folder),
                Err(_) => bwrap.path("--ro-bind-try", folder, folder),
            };
        }
        bwrap
    }

    pub fn check_namespaces(&self) -> Result<()> {
        let output = self.invocation().command.arg("/bin/true").output();
        let cause = match output {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
            Err(error) => error.to_string(),
        };
        let setting = |name| fs::read_to_string(format!("/proc/sys/{name}")).unwrap_or_default();
        let fix = if setting("kernel/apparmor_restrict_unprivileged_userns").trim() == "1" {
            format!(
                "AppArmor forbids user namespaces. Put `profile bwrap {} flags=(unconfined) {{ userns, }}` \
                 in /etc/apparmor.d/bwrap, then run `sudo apparmor_parser -r /etc/apparmor.d/bwrap`.",
                self.program.display()
            )
        } else if setting("kernel/unprivileged_userns_clone").trim() == "0" {
            "Allow user namespaces with `sudo sysctl kernel.unprivileged_userns_clone=1`.".into()
        } else if setting("user/max_user_namespaces").trim() == "0" {
            "Allow user namespaces with `sudo sysctl user.max_user_namespaces=15000`.".into()
        } else {
            "Run Takeback where it may create user namespaces. Most containers don't allow that.".into()
        };
        Err(Error::Unavailable { problem: format!("bubblewrap can't make a sandbox here ({cause})."), fix })
    }

    /// Tries to mount an overlay, since that needs a recent bubblewrap, a recent kernel and a suitable file
    /// system.
    pub fn overlay_works(&self, trash: &Trash) -> bool {
        let attempt = || {
            let scratch = trash.scratch().ok()?;
            let folder = |name| folders::private(&scratch.join(name)).ok();
            let (lower, upper, work) = (folder("lower")?, folder("upper")?, folder("work")?);
            folder("lower/replaced/inner")?;
            let mut bwrap = self.invocation();
            bwrap.overlay(&lower, &upper, &work, "/app");
            bwrap.command.args([
                "/bin/sh",
                "-c",
                "/bin/rm -r /app/replaced && /bin/mkdir /app/replaced && echo",
            ]);
            let mut child = bwrap.command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
            let answer = child.stdout.take()?.read_exact(&mut [0]);
            // Unmounting an overlay syncs its file system, which the answer need not wait for.
            std::thread::spawn(move || (child.wait(), folders::remove(&scratch)));
            answer.ok()
        };
        self.supports("--overlay") && attempt().is_some()
    }
}

impl Invocation {
    pub fn option(&mut self, name: &str, values: impl IntoIterator<Item = impl AsRef<OsStr>>) -> &mut Self {
        self.command.arg(name).args(values);
        self
    }

    /// Adds an option that maps a path on the host to a path in the sandbox.
    pub fn path(&mut self, name: &str, source: impl AsRef<OsStr>, place: impl AsRef<OsStr>) -> &mut Self {
        self.option(name, [source.as_ref(), place.as_ref()])
    }

    pub fn overlay(&mut self, lower: &Path, upper: &Path, work: &Path, place: &str) -> &mut Self {
        self.option("--overlay-src", [lower]).option("--overlay", [upper, work, Path::new(place)])
    }

    pub fn env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.option("--setenv", [name.as_ref(), value.as_ref()])
    }
}

/// Whether this canonical path is in a system folder, which every sandbox sees at the same path.
pub fn is_system(path: &Path) -> bool {
    SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
}
