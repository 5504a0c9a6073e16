//! Switches that tests use on a debug build. A release build ignores them.

use std::{
    cell::Cell,
    env, fs, io, process,
    sync::{Mutex, OnceLock},
};

/// Names a file that says `crash N` or `full N`. The [`step`] after the next `N` then crashes the process or
/// meets a full disk, and the file becomes `fired STEP`.
pub const SWITCH_VARIABLE: &str = "TAKEBACK_FAULT_SWITCH";

/// Holds a shell script that sandboxes run in place of Vite, which takes most of a short test's time.
pub const DEV_SERVER_VARIABLE: &str = "TAKEBACK_TEST_DEV_SERVER";

/// The same, for an engine inside a test's own process.
pub static DEV_SERVER: OnceLock<String> = OnceLock::new();

/// The script that a test has set in place of Vite.
pub fn dev_server_script() -> Option<String> {
    if cfg!(debug_assertions) {
        DEV_SERVER.get().cloned().or_else(|| env::var(DEV_SERVER_VARIABLE).ok())
    } else {
        None
    }
}

/// Marks a step after which the process may die, or at which a write may fail.
#[inline]
pub fn step(name: &str) -> io::Result<()> {
    if cfg!(debug_assertions) && !IS_ASIDE.get() { consult_switch(name) } else { Ok(()) }
}

thread_local! {
    static IS_ASIDE: Cell<bool> = const { Cell::new(false) };
}

/// Runs work that may come at any moment. Its steps do not count, or they would take the fault of the act under test.
pub fn aside<T>(work: impl FnOnce() -> T) -> T {
    let before = IS_ASIDE.replace(true);
    let result = work();
    IS_ASIDE.set(before);
    result
}

fn consult_switch(step: &str) -> io::Result<()> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let Some(switch) = env::var_os(SWITCH_VARIABLE) else { return Ok(()) };
    let _guard = ONE_AT_A_TIME.lock();
    let order = fs::read_to_string(&switch).unwrap_or_default();
    let Some((fault, Ok(to_skip))) = order.split_once(' ').map(|(fault, n)| (fault, n.parse::<u32>())) else {
        return Ok(());
    };
    if to_skip > 0 {
        return fs::write(&switch, format!("{fault} {}", to_skip - 1));
    }
    fs::write(&switch, format!("fired {step}"))?;
    match fault {
        "crash" => process::abort(),
        _ => Err(io::ErrorKind::StorageFull.into()),
    }
}
