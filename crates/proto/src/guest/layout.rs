//! Where things are inside every sandbox, whatever its back end.

pub const APP: &str = "/app";
pub const HOME: &str = "/home/app";
pub const DATA: &str = "/data";
/// The sandbox's disk: the folders that survive a stop.
pub const DISK: [&str; 3] = [APP, HOME, DATA];
/// The uid and gid of the sandbox's user. PostgreSQL and Chromium refuse to run as root.
pub const USER_ID: u32 = 1000;
/// Every bash that runs a command reads this first, so a variable set there reaches an agent that already runs.
pub const SHELL_VARIABLES: &str = "/home/app/.takeback/variables";
/// Holds two links to a folder with `bin/node`: `current`, which is first on the PATH, and `default`.
pub const NODE_LINKS: &str = "/home/app/.takeback/node";
pub const BINARY: &str = "/opt/takeback/bin/takeback";
/// The upper folder of the overlay at [`APP`], read-only. It holds the app's own files, and is missing if
/// there is no overlay.
pub const UPPER: &str = "/opt/takeback/upper";
/// The npm cache that the sandbox's base was installed with, read-only. It is missing if the base is not
/// shared.
pub const NPM_CACHE: &str = "/opt/takeback/npm-cache";
/// Holds the bases that the back end has made available to this sandbox, each as `KEY/app/node_modules`.
pub const BASES: &str = "/opt/takeback/bases";

/// The name of an environment variable in every process: the bytes of memory that the whole sandbox may use.
pub const MEMORY_LIMIT: &str = "SANDBOX_MEMORY_BYTES";
/// The same for the bytes of its disk.
pub const DISK_LIMIT: &str = "SANDBOX_DISK_BYTES";

/// The guest relays this loopback port to the gateway: an HTTP proxy, and the model under [`MODEL_PATH`].
pub const GATEWAY_PORT: u16 = 3128;
pub const MODEL_PATH: &str = "/model";
/// The gateway's path for services that the server gives to the sandbox's own app, such as tools and mail.
pub const OWN_APP_PATH: &str = "/app";
/// Below [`OWN_APP_PATH`].
pub const MAIL_PATH: &str = "/mail";
pub const DEV_PORT: u16 = 5173;
pub const DATABASE_PORT: u16 = 5432;

/// The argument after `takeback guest`. Without one, the guest already runs as the sandbox's user, and talks
/// to the host on stdin and stdout.
pub mod guest_mode {
    /// The guest starts as root, drops to the sandbox's user, and syncs its disk before it exits.
    pub const CONTAINER: &str = "container";
    /// Like [`CONTAINER`], but the guest talks to the host through a [`BRIDGE`].
    pub const POD: &str = "pod";
    /// Not a guest, but a second process in a pod that connects its own stdin and stdout to the guest.
    pub const BRIDGE: &str = "bridge";
}

/// How a back end tells the guest which limits to watch. A limit that is not given is not watched.
pub mod watchdog {
    /// The names of variables in the guest's environment. Its children do not inherit them.
    pub const MEMORY_BYTES: &str = "GUEST_MEMORY_BYTES";
    pub const PROCESSES: &str = "GUEST_PROCESSES";
    pub const DISK_BYTES: &str = "GUEST_DISK_BYTES";

    /// The counters of the cgroup that enforces a limit, where `/sys/fs/cgroup` does not show them.
    pub const MEMORY_EVENTS: &str = "/opt/takeback/cgroup/memory.events";
    pub const PIDS_EVENTS: &str = "/opt/takeback/cgroup/pids.events";
}
