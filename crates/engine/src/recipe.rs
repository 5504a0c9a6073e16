//! How an app's packages are installed and its dev server started: as its files suggest, or as the maker says.

use std::sync::Arc;

use serde_json::Value;
use takeback_proto::{
    ErrorCode, EventKind, Sha,
    api::{PackageManager, RunChoices, RunSettings},
    guest::layout::{APP, DEV_PORT},
};
use takeback_sandbox::Command;

use crate::{App, Error, Result, blocking, store::Survives};

const VITE: &str = "vite --host 127.0.0.1 --port $PORT --strictPort";
/// Scripts that [`VITE`] stands for.
const PLAIN_VITE: [&str; 3] = ["vite", "vite dev", "vite --config server/vite.config.ts"];
/// If an app has several, the first counts. A stray package-lock.json is the commonest accident.
pub const LOCKFILES: [(&str, PackageManager); 5] = [
    ("pnpm-lock.yaml", PackageManager::Pnpm),
    ("yarn.lock", PackageManager::Yarn),
    ("bun.lock", PackageManager::Bun),
    ("package-lock.json", PackageManager::Npm),
    ("bun.lockb", PackageManager::Bun),
];
const MAX_COMMAND_CHARS: usize = 1_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe {
    pub manager: PackageManager,
    pub dev_command: String,
}

impl Default for Recipe {
    fn default() -> Self {
        Self { manager: PackageManager::Npm, dev_command: VITE.into() }
    }
}

impl Recipe {
    /// `None` for plain Vite, which the sandbox starts in a quicker way of its own.
    pub fn own_dev_server(&self) -> Option<Command> {
        let setup =
            format!("export PORT={DEV_PORT} HOST=127.0.0.1 BROWSER=none PATH={APP}/node_modules/.bin:$PATH");
        (self.dev_command != VITE).then(|| Command::shell(format!("{setup}\n{}", self.dev_command)))
    }
}

impl App {
    pub(crate) async fn recipe(self: &Arc<Self>, version: Sha) -> Recipe {
        let app = self.clone();
        match blocking(move || app.settings_at(version)).await {
            Ok(RunSettings { chosen, detected_package_manager, detected_dev_command }) => Recipe {
                manager: chosen.package_manager.unwrap_or(detected_package_manager),
                dev_command: chosen.dev_command.unwrap_or(detected_dev_command),
            },
            Err(error) => {
                tracing::warn!("{} is run as the template is: {error}", self.id);
                Recipe::default()
            }
        }
    }

    pub async fn run_settings(self: &Arc<Self>) -> Result<RunSettings> {
        let (app, head) = (self.clone(), self.record().position.head);
        blocking(move || app.settings_at(head)).await
    }

    /// A running app installs its packages and starts again.
    pub async fn choose_how_to_run(self: &Arc<Self>, mut choices: RunChoices) -> Result<()> {
        choices.dev_command =
            choices.dev_command.map(|line| line.trim().to_owned()).filter(|line| !line.is_empty());
        let is_bad = |line: &String| line.chars().count() > MAX_COMMAND_CHARS || line.contains(['\0', '\n']);
        if choices.dev_command.as_ref().is_some_and(is_bad) {
            let message =
                format!("The dev command must be one line of at most {MAX_COMMAND_CHARS} characters.");
            return Err(Error::new(ErrorCode::BadRequest, message));
        }
        self.change(move |writer| {
            let app = writer.app;
            app.transact(Survives::PowerCut, |record, tables| {
                record.packages_stale = true;
                tables.put_run_choices(&app.id, &choices)?;
                app.log(tables, EventKind::Changed)
            })?;
            app.reinstall();
            Ok(())
        })
        .await
    }

    fn settings_at(&self, version: Sha) -> Result<RunSettings> {
        let chosen = self.shared.store.read(|tables| tables.run_choices(&self.id))?;
        let files = self.history.trees().top_level(self.history.tree_of(version)?)?;
        let file = files.get(&b"package.json"[..]).filter(|entry| entry.is_file());
        let text =
            file.map(|entry| self.history.objects().read_blob(entry.sha)).transpose()?.unwrap_or_default();
        let package =
            serde_json::from_slice(text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&text)).unwrap_or_default();
        let detected_package_manager = manager_of(&package, |name| files.contains_key(name.as_bytes()));
        let detected_dev_command =
            dev_command(&package, chosen.package_manager.unwrap_or(detected_package_manager));
        Ok(RunSettings { chosen, detected_package_manager, detected_dev_command })
    }
}

pub fn program(manager: PackageManager) -> &'static str {
    match manager {
        PackageManager::Npm => "npm",
        PackageManager::Pnpm => "pnpm",
        PackageManager::Yarn => "yarn",
        PackageManager::Bun => "bun",
    }
}

fn manager_of(package: &Value, has: impl Fn(&str) -> bool) -> PackageManager {
    let named = package["packageManager"].as_str().and_then(|field| field.split('@').next());
    let by_name = LOCKFILES.iter().find(|(_, manager)| named == Some(program(*manager)));
    by_name.or_else(|| LOCKFILES.iter().find(|(file, _)| has(file))).map(|found| found.1).unwrap_or_default()
}

/// Where it listens does not count, as the preview decides that.
fn is_plain_vite(script: &str) -> bool {
    let is_address = |word: &&str| {
        ["--host", "--open", "--port", "--strictPort"].iter().any(|flag| word.starts_with(flag))
            || word.chars().all(|letter| letter.is_ascii_digit() || letter == '.')
    };
    let rest: Vec<_> = script.split_whitespace().filter(|word| !is_address(word)).collect();
    PLAIN_VITE.contains(&rest.join(" ").as_str())
}

/// The app's own script, with the flags that put its server where the preview looks.
fn dev_command(package: &Value, manager: PackageManager) -> String {
    let script = |name| Some((name, package["scripts"][name].as_str()?.trim()));
    let found = ["dev", "start", "serve"].into_iter().find_map(script);
    let Some((name, script)) = found.filter(|(_, script)| !is_plain_vite(script)) else {
        return VITE.into();
    };
    // Flags are added at the end, so they reach the script's last command.
    let last = script.rsplit(['&', ';', '|']).next().unwrap_or_default();
    let tool =
        last.split_whitespace().find(|word| !word.contains('=') && !["cross-env", "npx"].contains(word));
    let flags = match tool.unwrap_or_default() {
        "vite" => "--host 127.0.0.1 --port $PORT --strictPort",
        "next" => "--hostname 127.0.0.1 --port $PORT",
        "astro" | "ng" | "nuxi" | "nuxt" | "parcel" | "react-router" | "vue-cli-service" | "webpack" => {
            "--host 127.0.0.1 --port $PORT"
        }
        _ => return format!("{} run {name}", program(manager)),
    };
    format!(
        "{} run {name} {}{flags}",
        program(manager),
        if manager == PackageManager::Npm { "-- " } else { "" }
    )
}

#[cfg(test)]
mod tests {
    use PackageManager::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn the_files_say_how_an_app_is_run() {
        let dev = |script: &str| json!({ "scripts": { "dev": script, "start": "node prod.js" } });
        let next = "run dev -- --hostname 127.0.0.1 --port $PORT";
        for (package, files, manager, command) in [
            (json!([]), "", Npm, VITE.into()),
            (dev("vite"), "package-lock.json bun.lockb", Npm, VITE.into()),
            (dev("vite --port=3000 --host 0.0.0.0 --open"), "", Npm, VITE.into()),
            (dev("vite"), "package-lock.json yarn.lock", Yarn, VITE.into()),
            (
                dev("node make.js && A=1 vite --port 3000"),
                "pnpm-lock.yaml",
                Pnpm,
                VITE.replace("vite", "pnpm run dev"),
            ),
            (dev("next dev --turbopack"), "", Npm, format!("npm {next}")),
            (
                json!({ "packageManager": "bun@1.2.0", "scripts": { "start": "bun a.ts" } }),
                "yarn.lock",
                Bun,
                "bun run start".into(),
            ),
        ] {
            let found = manager_of(&package, |name| files.split(' ').any(|file| file == name));
            assert_eq!((found, dev_command(&package, found)), (manager, command), "{package}");
        }
    }
}
