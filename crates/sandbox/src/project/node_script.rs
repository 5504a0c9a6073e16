//! Commands that run one of our own scripts on the app's packages.

use serde_json::Value;
use takeback_proto::scratch::EXPLORER_MARK;

use crate::Command;

/// Runs a module that imports from the app's packages, and finds `settings` in `process.argv[1]`.
pub fn node_script(script: &str, settings: &Value) -> Command {
    Command::new(["node", "--input-type=module", "--eval", script, &settings.to_string()])
}

/// As [`node_script`], with `settings` in `process.argv[2]`, for a module that loads the app's Vite plugins. A worker or
/// child that one of those starts inherits Node's flags, and `--input-type` would make it fail.
pub fn node_file(name: &str, script: &str, settings: &Value) -> Command {
    let launch = r#"file=node_modules/.takeback/$0.mjs
        [[ -f $file && $(<"$file") == "$1" ]] || { mkdir -p "${file%/*}" && printf %s "$1" >"$file"; }
        exec node "$file" "${@:2}""#;
    Command::new(["bash", "-c", launch, name, script.trim_end(), &settings.to_string()])
}

/// Has each Node that an app's server starts load a CommonJS script first, and then `hold_writes.cjs`.
pub fn with_server_preload(command: Command, name: &str, script: &str) -> Command {
    let script =
        format!("{script}\nconst EXPLORER_MARK = {EXPLORER_MARK:?};\n{}", include_str!("hold_writes.cjs"));
    let launch = ["bash", "-c", include_str!("preload.sh"), name, script.trim_end()];
    Command { argv: launch.map(String::from).into_iter().chain(command.argv).collect(), ..command }
}
