//! The two commands that look and report: `doctor` at the machine, `fsck` at the data.

use std::{
    path::Path,
    process::{Command, ExitCode},
};

use anyhow::Result;
use clap::Args;
use rustix::fs::{Access, access};
use takeback_client::DataDir;
use takeback_sandbox::{Finding, Level};
use takeback_transfer::Loads;

use super::{backend::SandboxOptions, loads::LoadOptions, store::StoreOptions, values::CacheDir};

/// The first version of git that has `pack-objects --stdin-packs`.
const OLDEST_GIT: (u32, u32) = (2, 32);

pub fn doctor(data: &DataDir, cache: &CacheDir, sandbox: &SandboxOptions) -> Result<ExitCode> {
    let diagnosis = sandbox.diagnose(data.path()?.join("sandboxes"), cache);
    let mut findings = tokio::runtime::Runtime::new()?.block_on(diagnosis)?;
    findings.extend([
        git(),
        folder("data folder", &data.path()?, "--data-dir"),
        folder("cache folder", &cache.path()?, "--cache-dir"),
    ]);
    for Finding { name, level, detail, fix } in &findings {
        let level = match level {
            Level::Ok => "ok",
            Level::Warn => "warning",
            Level::Missing => "MISSING",
        };
        println!("{level:8} {name}: {detail}");
        fix.as_ref().inspect(|fix| println!("{:8} Fix: {fix}", ""));
    }
    let ready = findings.iter().all(|finding| finding.level != Level::Missing);
    println!(
        "\n{}",
        if ready { "Takeback can run here." } else { "Takeback cannot run until what is missing is fixed." }
    );
    Ok(if ready { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[derive(Args)]
pub struct FsckOptions {
    #[command(flatten)]
    data: DataDir,
    /// Also load every snapshot of a database, in a sandbox. That takes about as long as restoring each
    #[arg(long)]
    load: bool,
    #[command(flatten)]
    loads: LoadOptions,
    #[command(flatten)]
    store: StoreOptions,
}

pub fn fsck(options: &FsckOptions) -> Result<ExitCode> {
    let dir = options.store.readable(options.data.path()?, None)?;
    let mut verdict = takeback_transfer::fsck(&dir.path, &crate::features::SCHEMA)?;
    if options.load {
        options.loads.check(&dir.path, &Loads::All, &mut verdict)?;
    } else {
        eprintln!("To try whether the databases' snapshots load, add --load.");
    }
    verdict.notes.iter().for_each(|note| println!("note: {note}"));
    verdict.faults.iter().for_each(|fault| println!("fault: {fault}"));
    println!(
        "Checked {} apps and {} versions: {} faults.",
        verdict.apps,
        verdict.versions,
        verdict.faults.len()
    );
    Ok(if verdict.faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn git() -> Finding {
    let printed =
        Command::new("git").arg("--version").output().map(|output| output.stdout).unwrap_or_default();
    let version = String::from_utf8_lossy(&printed).split_whitespace().nth(2).unwrap_or_default().to_owned();
    let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0));
    let is_recent = numbers.next().zip(numbers.next()).is_some_and(|found| found >= OLDEST_GIT);
    let fix = format!("Install git {}.{} or later: `sudo apt-get install git`.", OLDEST_GIT.0, OLDEST_GIT.1);
    finding("git", if version.is_empty() { "not found".into() } else { version }, (!is_recent).then_some(fix))
}

fn folder(name: &'static str, path: &Path, flag: &str) -> Finding {
    let nearest = path.ancestors().find(|ancestor| ancestor.exists());
    if nearest.is_some_and(|folder| folder.is_dir() && access(folder, Access::WRITE_OK).is_ok()) {
        return finding(name, path.display().to_string(), None);
    }
    let fix = format!("Fix its owner and permissions, or choose another with {flag}.");
    finding(name, format!("{} cannot be written", path.display()), Some(fix))
}

fn finding(name: &'static str, detail: String, fix: Option<String>) -> Finding {
    Finding { name, level: if fix.is_some() { Level::Missing } else { Level::Ok }, detail, fix }
}
