//! Where things are inside every sandbox, whatever its back end.

pub const APP: &str = "/app";
pub const HOME: &str = "/home/app";
pub const DATA: &str = "/data";
/// The folders that a stop keeps.
pub const DISK: [&str; 3] = [APP, HOME, DATA];
/// Of the sandbox's user and group. PostgreSQL and Chromium refuse to run as root.
pub const USER_ID: u32 = 1000;
/// Every bash that runs a command reads this first, so a variable set there reaches an agent that already runs.
pub const SHELL_VARIABLES: &str = "/home/app/.takeback/variables";
/// Holds two links to a folder with `bin/node`: `current`, which is first on the PATH, and `default`.
pub const NODE_LINKS: &str = "/home/app/.takeback/node";
pub const BINARY: &str = "/opt/takeback/bin/takeback";
/// Only where [`APP`] is an overlay: its upper folder, read-only, in which the app's own files really lie.
pub const UPPER: &str = "/opt/takeback/upper";
/// Only in a sandbox that shares its base: the npm cache that the base was installed with, read-only.
pub const NPM_CACHE: &str = "/opt/takeback/npm-cache";
/// The bases that the back end has been asked to show, and maybe others, as `KEY/app/node_modules`.
pub const BASES: &str = "/opt/takeback/bases";

/// A variable of every process: the bytes of memory that the whole sandbox may use.
pub const MEMORY_LIMIT: &str = "SANDBOX_MEMORY_BYTES";

/// The guest relays this loopback port to the gateway: an HTTP proxy, and the model under [`MODEL_PATH`].
pub const GATEWAY_PORT: u16 = 3128;
pub const MODEL_PATH: &str = "/model";
/// On the gateway: what the engine does for the sandbox's own app, such as tools and mail.
pub const OWN_APP_PATH: &str = "/app";
/// Below [`OWN_APP_PATH`].
pub const MAIL_PATH: &str = "/mail";
pub const DEV_PORT: u16 = 5173;
pub const DATABASE_PORT: u16 = 5432;

/// The word after `takeback guest`. With none, the guest is already its user, and serves its stdin and stdout.
pub mod guest_mode {
    /// It starts as root, and syncs its disk before it exits.
    pub const CONTAINER: &str = "container";
    /// As in a container, but it serves the stdin and stdout of a [`BRIDGE`].
    pub const POD: &str = "pod";
    pub const BRIDGE: &str = "bridge";
}

/// How a back end tells the guest which limits to watch. A limit that is not given is not watched.
pub mod watchdog {
    /// Variables in the guest's environment, which its children don't get.
    pub const MEMORY_BYTES: &str = "GUEST_MEMORY_BYTES";
    pub const PROCESSES: &str = "GUEST_PROCESSES";
    pub const DISK_BYTES: &str = "GUEST_DISK_BYTES";

    /// The counters of the cgroup that enforces a limit, where `/sys/fs/cgroup` does not show them.
    pub const MEMORY_EVENTS: &str = "/opt/takeback/cgroup/memory.events";
    pub const PIDS_EVENTS: &str = "/opt/takeback/cgroup/pids.events";
}
