//! The scratch server of an app with its own dev command: that command again, in a copy of the project.
//!
//! In the project itself it would share build folders such as `.next` with the dev server, and spoil the preview.

use std::io;

use serde_json::json;
use takeback_sandbox::{Command, Guest, ProcessHandle};

use super::{
    environment::{Variables, on_copy},
    script::{FOLDER, run, script},
};

/// Whether the app has files in `/data`, or code that may put some there.
pub(super) async fn uses_data_folder(guest: &Guest) -> bool {
    let search = r#"[[ -n $(ls -A /data) ]] || grep -rqsE "DATA_DIR|[\"'\`=]/data[/\"'\`]" /app \
        --include='*.'{js,jsx,cjs,mjs,ts,tsx,mts,astro} --include='.env*' --exclude-dir={node_modules,'.?*'}"#;
    run(guest, script(search)).await.is_ok()
}

pub(super) async fn log(guest: &Guest) -> String {
    run(guest, script(r#"tail -c 8000 "$SCRATCH/project.log""#)).await.unwrap_or_default()
}

/// `running` is the server that was started before, if it may be kept. The code that it sees is brought up to date.
pub(super) async fn refresh(
    guest: &Guest,
    running: Option<ProcessHandle>,
    command: Command,
    variables: &Variables,
    copy: &str,
) -> io::Result<ProcessHandle> {
    let project = format!("{FOLDER}/project");
    if running.is_none() {
        run(guest, script(include_str!("require_memory.sh"))).await?;
    }
    let settings = json!({ "copy": project, "isFresh": running.is_none() });
    let mirror = takeback_sandbox::node_script(include_str!("copy_project.js"), &settings);
    let has_new_packages = !run(guest, mirror).await?.is_empty();
    match running {
        Some(running) if !has_new_packages => return Ok(running),
        Some(running) => running.kill().await,
        None => {}
    }
    // Nothing reads its output, so that goes to a file, and its end to stderr if it exits.
    let logged = r#""$@" </dev/null >"$0" 2>&1; tail -n 5 "$0" >&2"#;
    let mut argv = Command::new(["bash", "-c", logged, &format!("{project}.log")]).argv;
    argv.extend(command.argv);
    let command = on_copy(Command::new(argv).cwd(project), variables, copy);
    Ok(guest.spawn(command).await.map_err(io::Error::other)?.handle)
}
