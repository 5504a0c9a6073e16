//! An app's server side: routes under `/api`, and Drizzle on its database. docs/database.md describes it.
//!
//! [`scaffold`] gives an app the files, [`dev_server`] serves the routes, and [`stand_in`] serves them to the checks.

mod scaffold;
mod stand_in;

use serde_json::{Value, json};
use takeback_proto::{guest::layout::DEV_PORT, inspect};
use takeback_sandbox::Command;

pub use self::scaffold::Scaffold;

/// Not through npm, which would cost a second Node process and a tenth of a second.
pub fn dev_server() -> Command {
    let settings =
        json!({ "port": DEV_PORT, "standInPort": stand_in::PORT, "checkMark": inspect::CHECK_MARK });
    let mut command = node_file("dev-server", include_str!("dev_server.js"), &settings);
    // Unread, but what people and agents look for in a list of processes.
    command.argv.push("node_modules/.bin/vite".into());
    command
}

/// Runs a module that imports from the app's packages, and finds `settings` in `process.argv[1]`.
fn node(script: &str, settings: &Value) -> Command {
    Command::new(["node", "--input-type=module", "--eval", script, &settings.to_string()])
}

/// As [`node`], with `settings` in `process.argv[2]`, for a module that loads the app's Vite plugins. A worker or
/// child that one of those starts inherits Node's flags, and `--input-type` would make it fail.
fn node_file(name: &str, script: &str, settings: &Value) -> Command {
    let launch = r#"file=node_modules/.takeback/$0.mjs
        [[ -f $file && $(<"$file") == "$1" ]] || { mkdir -p "${file%/*}" && printf %s "$1" >"$file"; }
        exec node "$file" "${@:2}""#;
    Command::new(["bash", "-c", launch, name, script.trim_end(), &settings.to_string()])
}
