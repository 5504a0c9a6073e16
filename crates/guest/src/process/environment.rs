//! The environment that every process in the sandbox starts with.

use std::ffi::OsString;

use takeback_proto::guest::layout::{self, watchdog};

const LOOPBACK: &str = "localhost,127.0.0.1,::1";

/// The back end's variables (`PATH`, certificates, the npm registry), and those that every sandbox shares.
pub fn base() -> Vec<(OsString, OsString)> {
    let proxy = format!("http://127.0.0.1:{}", layout::GATEWAY_PORT);
    let node = format!("{}/current", layout::NODE_LINKS);
    // Package managers other than npm are installed in ~/.local, when an app needs one.
    let path =
        format!("{node}/bin:{}:{}/.local/bin", std::env::var("PATH").unwrap_or_default(), layout::HOME);
    let shared = [
        ("PATH", &*path),
        ("HOME", layout::HOME),
        ("USER", "app"),
        ("SHELL", "/bin/bash"),
        ("BASH_ENV", layout::SHELL_VARIABLES),
        ("DATA_DIR", layout::DATA),
        ("LANG", "C.UTF-8"),
        ("HTTP_PROXY", &proxy),
        ("HTTPS_PROXY", &proxy),
        ("http_proxy", &proxy),
        ("https_proxy", &proxy),
        ("NO_PROXY", LOOPBACK),
        ("no_proxy", LOOPBACK),
        ("NODE_USE_ENV_PROXY", "1"),
        // node-gyp would otherwise fetch Node's headers from nodejs.org.
        ("npm_package_config_node_gyp_nodedir", &node),
        ("NEXT_TELEMETRY_DISABLED", "1"),
        ("npm_config_audit", "false"),
        ("npm_config_fund", "false"),
        ("npm_config_update_notifier", "false"),
        // npm's default retry delays would postpone a failure by 70 seconds.
        ("npm_config_fetch_retry_mintimeout", "1000"),
        ("npm_config_fetch_retry_factor", "3"),
        ("npm_config_fetch_retry_maxtimeout", "2000"),
        // Some releases of Node drop a new connection through a proxy now and then.
        ("npm_config_fetch_retries", "4"),
        // A lockfile then works with any mirror of the registry.
    ];
    let private = ["PWD", watchdog::MEMORY_BYTES, watchdog::PROCESSES, watchdog::DISK_BYTES];
    std::env::vars_os()
        .filter(|(name, _)| private.iter().all(|private| name != private))
        .chain(shared.map(|(name, value)| (name.into(), value.into())))
        .chain(std::env::var_os(watchdog::MEMORY_BYTES).map(|bytes| (layout::MEMORY_LIMIT.into(), bytes)))
        .chain(std::env::var_os(watchdog::DISK_BYTES).map(|bytes| (layout::DISK_LIMIT.into(), bytes)))
        .collect()
}
