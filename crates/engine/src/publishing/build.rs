//! Building one version in a sandbox that is new, holds no secret, belongs to no app, and is then destroyed.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use serde_json::{Value, json};
use takeback_history::{Entry, EntryKind, Snapshot, is_private};
use takeback_proto::{
    RelPath, Sha,
    api::{PublishStage, Release},
    guest::files::Root,
    limits::MAX_BUILD_SECONDS,
};
use takeback_sandbox::Command;

use super::{
    failed,
    output::{self, Layout},
};
use crate::{
    App, Result,
    app::now,
    blocking,
    sandboxes::Sandbox,
    store::{ReleaseRecord, Survives},
};

const SHOWN_OUTPUT_BYTES: usize = 3_000;
/// A `start` script that names one of these is for development, or only serves files.
const NOT_SERVERS: [&str; 9] =
    ["dev", "http-server", "ng", "parcel", "react-scripts", "serve", "vite", "webpack", "webpack-dev-server"];

pub type Source = BTreeMap<RelPath, Entry>;

/// The scripts in a version's package.json.
pub struct Scripts(Value);

impl Scripts {
    pub fn of(app: &App, source: &Source) -> Result<Self> {
        let Some(entry) = source.get(&b"package.json"[..]).filter(|entry| entry.is_file()) else {
            return Ok(Self(Value::Null));
        };
        let text = app.history.objects().read_blob(entry.sha)?;
        let json = serde_json::from_slice::<Value>(text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&text));
        Ok(Self(json.ok().and_then(|json| json.get("scripts").cloned()).unwrap_or_default()))
    }

    pub fn start_a_server(&self) -> bool {
        // What comes before the last command only prepares it.
        let start = self.0["start"].as_str().and_then(|start| start.rsplit(['&', ';', '|']).next());
        start.is_some_and(|start| !start.split_whitespace().any(|word| NOT_SERVERS.contains(&word)))
    }

    fn can_build(&self) -> bool {
        self.0["build"].is_string()
    }
}

impl App {
    pub(super) async fn build_release(self: &Arc<Self>, sha: Sha) -> Result<ReleaseRecord> {
        self.enter(Some(PublishStage::Installing)).await;
        let sandboxes = &self.shared.sandboxes;
        let sandbox = sandboxes.create().await?;
        let built = tokio::select! {
            built = self.build_in(&sandbox, sha) => built,
            () = self.shared.shutting_down.cancelled() => Err(failed("The server stopped during the build.")),
            () = self.until_deleted() => Err(failed("The app was deleted during the build.")),
        };
        sandbox.guest.close();
        sandboxes.destroy(&sandbox.id).await;
        built
    }

    pub(super) fn files_at(&self, sha: Sha) -> Result<Source> {
        Ok(self.history.trees().list(self.history.tree_of(sha)?)?)
    }

    async fn build_in(self: &Arc<Self>, sandbox: &Sandbox, sha: Sha) -> Result<ReleaseRecord> {
        let (app, disk) = (self.clone(), sandbox.guest.files(Root::App));
        let (source, scripts, packages_differ) = blocking(move || {
            let source = app.source_for_build(sha)?;
            let scripts = Scripts::of(&app, &source)?;
            let packages_differ = app.replace_template(&disk, source.clone())?;
            Ok((source, scripts, packages_differ))
        })
        .await?;
        let has_server = scripts.start_a_server();
        if !has_server && !scripts.can_build() {
            return Err(failed(
                "Nothing was published, because this version's package.json has no \"build\" script, or cannot be \
                 read. Ask the agent to add one that writes the site to dist/.",
            ));
        }
        if packages_differ {
            sandbox.install_packages(&self.recipe(sha).await).await?.map_err(failed)?;
        }

        self.enter(Some(PublishStage::Building)).await;
        self.run_step(sandbox, "The build", Command::shell("npm run build --if-present --silent 2>&1"))
            .await?;
        let settings = json!({ "name": self.record().name, "folders": Layout::page_folders(has_server) });
        let script = include_str!("home_screen.js");
        let command = Command::new(["node", "--input-type=module", "--eval", script, &settings.to_string()]);
        self.run_step(sandbox, "Adding the home screen's icon", command).await?;

        let (app, disk) = (self.clone(), sandbox.guest.files(Root::App));
        blocking(move || {
            let files = output::collect(&app, &disk, &source, has_server)?;
            let bytes = files.values().map(|file| file.size).sum();
            app.transact(Survives::PowerCut, |_, tables| {
                let number = tables.releases(&app.id)?.first().map_or(1, |last| last.release.number + 1);
                let release = Release { number, sha, has_server, bytes, built_at: now(), live_at: None };
                tables.add_release(&app.id, &release, &files)?;
                Ok(ReleaseRecord { release, runs_as: None })
            })
        })
        .await
    }

    /// With the version's `.env` files, from which a bundler takes the settings that are meant for the page.
    fn source_for_build(&self, sha: Sha) -> Result<Source> {
        let mut source = self.files_at(sha)?;
        Snapshot::load(self.private.objects(), self.data_of(sha)?.env)?.lay_over(&mut source);
        // A bundler copies these folders as they are, and follows a link in them to anywhere.
        source.retain(|path, entry| {
            let is_copied = path.parts().next().is_some_and(output::is_copied_folder);
            !(is_copied && (entry.kind == EntryKind::Link || is_private(path)))
        });
        Ok(source)
    }

    async fn run_step(&self, sandbox: &Sandbox, step: &str, command: Command) -> Result<()> {
        let (command, patience) = (command.env("NO_COLOR", "1"), Duration::from_secs(MAX_BUILD_SECONDS));
        let output = sandbox.guest.exec(command, patience, SHOWN_OUTPUT_BYTES).await?;
        if output.exit_code == 0 {
            return Ok(());
        }
        let ending = match output.timed_out {
            true => format!("took more than {} minutes", MAX_BUILD_SECONDS / 60),
            false => "failed".into(),
        };
        // The bundler's own stack would bury the cause.
        let is_telling = |line: &&str| !line.trim_start().starts_with("at ");
        let mut printed =
            (output.stdout + &output.stderr).lines().filter(is_telling).collect::<Vec<_>>().join("\n");
        self.scrubber().text(&mut printed);
        Err(failed(format!("{step} {ending}, so nothing was published.\n{}", printed.trim())))
    }
}
