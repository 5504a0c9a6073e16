//! A switch that tests use to crash a debug build, or fill its disk, at an exact step.
//!
//! A release build holds none of it. In a debug build, [`SWITCH_VARIABLE`] names a file that says
//! `crash N` or `full N`: the step after the next `N` then fails, and the file becomes `fired STEP`.

use std::{env, fs, io, process, sync::Mutex};

pub const SWITCH_VARIABLE: &str = "TAKEBACK_FAULT_SWITCH";

/// Marks a step after which the process may die, or at which a write may fail.
#[inline]
pub fn step(name: &str) -> io::Result<()> {
    if cfg!(debug_assertions) { consult_switch(name) } else { Ok(()) }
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
