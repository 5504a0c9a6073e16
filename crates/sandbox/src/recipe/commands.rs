//! The package manager and the command lines that a project's files suggest.

use takeback_proto::api::PackageManager;

use super::{
    layout::Layout,
    page_tool::page_tool,
    source_tree::{Package, SourceTree, join, split},
};

pub const VITE: &str = "vite --host 127.0.0.1 --port $PORT --strictPort";
/// Scripts that [`VITE`] stands for.
const PLAIN_VITE: [&str; 4] = ["vite", "vite dev", "vite serve", "vite --config server/vite.config.ts"];
/// If an app has several lockfiles, the first in this list decides. A stray package-lock.json is the most
/// common accident.
pub const LOCKFILES: [(&str, PackageManager); 5] = [
    ("pnpm-lock.yaml", PackageManager::Pnpm),
    ("yarn.lock", PackageManager::Yarn),
    ("bun.lock", PackageManager::Bun),
    ("package-lock.json", PackageManager::Npm),
    ("bun.lockb", PackageManager::Bun),
];
/// A script that names one of these starts several servers, which cannot all have `$PORT`.
const TASK_RUNNERS: [&str; 6] = ["&", "concurrently", "npm-run-all", "nx", "run-p", "turbo"];

pub fn program(manager: PackageManager) -> &'static str {
    match manager {
        PackageManager::Npm => "npm",
        PackageManager::Pnpm => "pnpm",
        PackageManager::Yarn => "yarn",
        PackageManager::Bun => "bun",
    }
}

pub fn manager_of(files: &SourceTree, layout: &Layout) -> PackageManager {
    let folder = layout.install_folders()[0];
    let package = files.package(folder);
    let named = package.0["packageManager"].as_str().and_then(|field| field.split('@').next());
    let by_name = LOCKFILES.iter().find(|(_, manager)| named == Some(program(*manager)));
    match by_name.or_else(|| LOCKFILES.iter().find(|(file, _)| files.has(&join(folder, file)))) {
        Some(&(_, manager)) => manager,
        None if layout.is_workspace && files.has("pnpm-workspace.yaml") => PackageManager::Pnpm,
        None => PackageManager::Npm,
    }
}

/// The dev command: one line of bash, to run in the project's root.
pub fn dev_command(files: &SourceTree, layout: &Layout, manager: PackageManager) -> String {
    let page = in_folder(&layout.app, &serve(&files.package(&layout.app), manager));
    let back_end = layout.server.as_ref().and_then(|folder| {
        let run = format!("env -u PORT {} run {}", program(manager), files.package(folder).dev_script()?.0);
        Some(format!("({}) & ", in_folder(folder, &run)))
    });
    back_end.unwrap_or_default() + &page
}

pub fn in_folder(folder: &str, command: &str) -> String {
    if folder.is_empty() { command.into() } else { format!("cd {} && {command}", quote(folder)) }
}

/// The package's own dev script, with the flags that make it listen on the preview's port.
fn serve(package: &Package, manager: PackageManager) -> String {
    let prepares = package.script("predev").is_some();
    let Some((name, script)) = package.dev_script().filter(|(_, script)| prepares || !is_plain_vite(script))
    else {
        return VITE.into();
    };
    let run = format!("{} run {name}", program(manager));
    if script.split_whitespace().any(|word| TASK_RUNNERS.contains(&word)) {
        return format!("env -u PORT {run}");
    }
    match page_tool(script) {
        None | Some("") => run,
        Some(flags) => format!("{run} {}{flags}", if manager == PackageManager::Npm { "-- " } else { "" }),
    }
}

/// Whether the script only starts Vite. Flags for the host and the port are ignored, since the preview sets
/// those.
fn is_plain_vite(script: &str) -> bool {
    let is_address = |word: &&str| {
        ["--host", "--open", "--port", "--strictPort"].iter().any(|flag| word.starts_with(flag))
            || word.chars().all(|letter| letter.is_ascii_digit() || letter == '.')
    };
    let rest: Vec<_> = script.split_whitespace().filter(|word| !is_address(word)).collect();
    PLAIN_VITE.contains(&rest.join(" ").as_str())
}

/// In a workspace, builds the packages that the app imports by their build output, dependencies first.
pub fn sibling_builds(files: &SourceTree, layout: &Layout, manager: PackageManager) -> Vec<String> {
    let folders = files.paths().map(split).filter(|found| layout.is_workspace && found.1 == "package.json");
    let members: Vec<_> = folders.map(|(folder, _)| (folder, files.package(folder))).collect();
    let (mut seen, mut order) = (layout.parts().collect(), Vec::new());
    for part in layout.parts() {
        visit(&files.package(part), &members, &mut seen, &mut order);
    }
    let build = format!("{} run build", program(manager));
    let needed = order.into_iter().filter(|folder| files.package(folder).script("build").is_some());
    needed.map(|folder| in_folder(folder, &build)).collect()
}

fn visit<'f>(
    package: &Package,
    members: &[(&'f str, Package)],
    seen: &mut Vec<&'f str>,
    order: &mut Vec<&'f str>,
) {
    for (folder, member) in members {
        if member.0["name"].as_str().is_some_and(|name| package.depends_on(&[name])) && !seen.contains(folder)
        {
            seen.push(folder);
            visit(member, members, seen, order);
            order.push(folder);
        }
    }
}

/// Quotes a path as one word of bash that cannot be taken for an option.
pub fn quote(path: &str) -> String {
    let path = if path.starts_with('-') { format!("./{path}") } else { path.to_owned() };
    let is_safe = path.chars().all(|letter| letter.is_ascii_alphanumeric() || "/._-".contains(letter));
    if is_safe { path } else { format!("'{}'", path.replace('\'', r"'\''")) }
}
