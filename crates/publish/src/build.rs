//! Building a version into a release, in a scratch sandbox that holds no secrets.

use std::{sync::Arc, time::Duration};

use takeback_app::App;
use takeback_error::Result;
use takeback_history::{EntryKind, Snapshot, is_private};
use takeback_proto::{
    Sha,
    api::{PublishStage, Release},
    guest::{files::Root, layout::NODE_LINKS},
    limits::MAX_BUILD_SECONDS,
};
use takeback_record::{Survives, now};
use takeback_sandbox::{Command, Recipe, Sandbox, SourceTree, blocking, program};
use takeback_workspace::{SandboxStore, replace_template};

use crate::{
    error::PublishError,
    files::manifest_of,
    manifest::Manifest,
    output::{self, Source},
    plan::{Plan, Server},
    progress::set_stage,
    project::Project,
    scratch::in_scratch_sandbox,
    tables::{ReleaseRecord, SiteRows},
};

const SHOWN_OUTPUT_BYTES: usize = 4_000;
const SCRIPTS: [(&str, &str); 10] = [
    ("package.json", r#"{ "type": "module" }"#),
    ("compile.js", include_str!("scripts/compile.js")),
    ("files.js", include_str!("scripts/files.js")),
    ("handler.js", include_str!("scripts/handler.js")),
    ("home_screen.js", include_str!("scripts/home_screen.js")),
    ("main.js", include_str!("scripts/main.js")),
    ("page.js", include_str!("scripts/page.js")),
    ("plain.js", include_str!("scripts/plain.js")),
    ("server.js", include_str!("scripts/server.js")),
    ("svelte_adapter.js", include_str!("scripts/svelte_adapter.js")),
];
/// Takes a Node, the settings, and then the name and text of each script.
const RUN_SCRIPTS: &str = r#"node=$1 settings=$2
shift 2
mkdir /tmp/publish
while (($#)); do printf %s "$2" >"/tmp/publish/$1"; shift 2; done
exec "$node" /tmp/publish/main.js "$settings""#;

pub(crate) struct Built {
    pub record: ReleaseRecord,
    pub server: Server,
    /// Notes for the maker.
    pub notes: Vec<String>,
}

pub(crate) async fn build_release(app: &Arc<App>, sha: Sha) -> Result<Built> {
    set_stage(app, Some(PublishStage::Installing)).await;
    in_scratch_sandbox(app, |sandbox| async move { build_in(app, &sandbox, sha).await }).await
}

/// Makes a static release from the page of the release `whole`, without its server.
pub(crate) async fn release_page_of(app: &Arc<App>, whole: &Release) -> Result<ReleaseRecord> {
    let (app, number, sha) = (app.clone(), whole.number, whole.sha);
    blocking(move || {
        let files = manifest_of(&app, number)?.into_values();
        let page =
            files.filter_map(|file| Some((file.url.as_ref()?.trim_start_matches('/').to_owned(), file)));
        add_release(&app, sha, false, &page.collect())
    })
    .await
}

async fn build_in(app: &Arc<App>, sandbox: &Sandbox, sha: Sha) -> Result<Built> {
    let recipe = app.recipe(sha).await;
    let (its_app, disk, layout) = (app.clone(), sandbox.guest.files(Root::App), recipe.layout.clone());
    let (source, project, packages_differ) = blocking(move || {
        let source = source_for_build(&its_app, sha)?;
        let project = Project::of(&SourceTree::at(&its_app.history, sha)?, &layout);
        let packages_differ =
            replace_template(its_app.as_ref(), &its_app.engine.sandboxes.template, &disk, source.clone())?;
        Ok((source, project, packages_differ))
    })
    .await?;
    if !(project.is_plain || project.needs_build || project.start) {
        return Err(PublishError::NoBuildScript { package_json: recipe.layout.in_app("package.json") }.into());
    }
    let runs_nothing = project.is_plain && project.back_end.is_none();
    if !runs_nothing && (packages_differ || !recipe.runs_as_the_template()) {
        let installed = sandbox.install_packages(&recipe, drop).await?;
        installed.map_err(|failure| PublishError::InstallForBuild { failure: failure.to_string() })?;
    }

    set_stage(app, Some(PublishStage::Building)).await;
    let plan = run_build(app, sandbox, &project, &recipe).await?;
    let published = app.engine.published_copy_of(&app.id).await?;
    let (app, disk) = (app.clone(), sandbox.guest.files(Root::App));
    blocking(move || {
        let files = output::collect(&app, published.as_deref(), &disk, &source, &plan)?;
        let record = add_release(&app, sha, plan.server != Server::None, &files)?;
        Ok(Built { record, server: plan.server, notes: app.scrubber().all(plan.notes) })
    })
    .await
}

fn add_release(app: &App, sha: Sha, has_server: bool, files: &Manifest) -> Result<ReleaseRecord> {
    let bytes = files.values().map(|file| file.size).sum();
    app.transact(Survives::PowerCut, |_, tables| {
        let number = tables.releases(&app.id)?.first().map_or(1, |last| last.release.number + 1);
        let release = Release { number, sha, has_server, bytes, built_at: now(), live_at: None };
        tables.add_release(&app.id, &release, files)?;
        Ok(ReleaseRecord { release, runs_as: None })
    })
}

/// The version's files and its `.env` files, from which a bundler takes the settings that are meant for the page.
fn source_for_build(app: &App, sha: Sha) -> Result<Source> {
    let mut source = app.history.trees().list(app.history.tree_of(sha)?)?;
    Snapshot::load(app.snapshots.objects(), app.data_of(sha)?[SandboxStore::Env])?.lay_over(&mut source);
    // A bundler copies these folders as they are, and follows a link in them to anywhere.
    source.retain(|path, entry| {
        let is_copied = path.parts().any(|name| name == b"public" || name == b"static");
        !(is_copied && (entry.kind == EntryKind::Link || is_private(path)))
    });
    Ok(source)
}

/// The scripts run on the default Node, and the app's build on the one that it asks for.
async fn run_build(app: &App, sandbox: &Sandbox, project: &Project, recipe: &Recipe) -> Result<Plan> {
    let mut settings = serde_json::to_value(project).expect("it is plain data");
    settings["name"] = app.record().name.clone().into();
    settings["manager"] = program(recipe.manager).into();
    let (node, settings) = (format!("{NODE_LINKS}/default/bin/node"), settings.to_string());
    let words = ["bash", "-ec", RUN_SCRIPTS, "build", &node, &settings].into_iter();
    let command = Command::new(words.chain(SCRIPTS.into_iter().flat_map(|(name, text)| [name, text])));
    let time_limit = Duration::from_secs(MAX_BUILD_SECONDS);
    let output = sandbox.guest.exec(command.env("NO_COLOR", "1"), time_limit, SHOWN_OUTPUT_BYTES).await?;
    if output.exit_code == 0 {
        return Ok(serde_json::from_str(&output.stdout).map_err(PublishError::BadBuildReport)?);
    }
    // The bundler's own stack trace would bury the cause.
    let is_not_stack = |line: &&str| !line.trim_start().starts_with("at ");
    let mut printed =
        (output.stdout + &output.stderr).lines().filter(is_not_stack).collect::<Vec<_>>().join("\n");
    app.scrubber().text(&mut printed);
    let printed = printed.trim().into();
    Err(match output.timed_out {
        true => PublishError::BuildTimedOut { output: printed }.into(),
        false => PublishError::BuildFailed { output: printed }.into(),
    })
}
