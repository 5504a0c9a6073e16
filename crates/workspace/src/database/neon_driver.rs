//! Having Node load `neon_driver.cjs` before each program of an app that has a database.

use takeback_error::Result;
use takeback_proto::guest::layout::HOME;
use takeback_sandbox::{Command, Guest, wait};

use super::server::TIMEOUT;

/// Relative to the home folder.
const FILE: &str = ".takeback/neon-driver.cjs";

pub fn variable() -> (String, String) {
    ("NODE_OPTIONS".into(), format!("--require={HOME}/{FILE}"))
}

/// Node does not start without the file, so it is written whether or not PostgreSQL then starts.
pub fn install(guest: &Guest) -> Result<()> {
    let script = format!(r#"mkdir -p .takeback; [[ $(cat {FILE}) == "$0" ]] || printf %s "$0" >{FILE}"#);
    let write = Command::new(["bash", "-c", &script, include_str!("neon_driver.cjs").trim_end()]);
    Ok(wait(guest.exec(write.cwd(HOME), TIMEOUT, 0)).map(drop)?)
}
