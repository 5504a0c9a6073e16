//! Checking an uploaded backup by restoring it in a scratch sandbox.
//!
//! The server parses its archive, its SQLite file and its packs only if that works.

use std::{
    fs::File,
    io::{self, Seek},
    path::Path,
    process::ExitCode,
    time::Duration,
};

use serde::{Deserialize, Serialize};
use takeback_error::{Error, Result};
use takeback_proto::{
    ErrorCode, UserId,
    guest::layout::{BINARY, HOME},
    text::shorten,
};
use takeback_record::{DataDir, Schema, Seal};
use takeback_sandbox::{Command, Guest, Packages, Sandbox, Sandboxes};
use takeback_store::Lease;
use tokio::time::timeout;

use super::app::import_upload;
use crate::error::BackupError;

const TIMEOUT: Duration = Duration::from_secs(30 * 60);
const MAX_OUTCOME_BYTES: u64 = 64 << 10;

#[derive(Serialize, Deserialize)]
enum Outcome {
    Restored,
    /// The backup was refused, with this message for the user.
    Unfit(String),
    /// The same, because of its size.
    TooLarge(String),
    /// The app in it is damaged, with this cause for the log.
    Damaged(String),
}

/// `takeback check-backup LIMIT`, inside a sandbox. It restores standard input into its working folder, and
/// prints the outcome as JSON.
pub fn check_backup_main(schema: &'static Schema) -> ExitCode {
    let Some(limit) = std::env::args().nth(2).and_then(|limit| limit.parse().ok()) else {
        return ExitCode::FAILURE;
    };
    let restore = || {
        let dir = DataDir::claim(Path::new("restored"), schema)?;
        let (record, seal) = (dir.open_record()?, Seal::load(&dir, None)?);
        import_upload(
            io::stdin().lock(),
            limit,
            &dir,
            |_| Ok(Lease::of_folder(record)),
            &seal,
            &UserId::owner(),
        )
    };
    let outcome = match restore() {
        Ok(_) => Outcome::Restored,
        Err(error) if error.code() == ErrorCode::DiskFull => {
            Outcome::TooLarge(BackupError::NoRoom.to_string())
        }
        Err(error) if error.is_refusal() => match error.code() {
            ErrorCode::TooLarge => Outcome::TooLarge(error.to_string()),
            _ => Outcome::Unfit(error.to_string()),
        },
        Err(error) => Outcome::Damaged(error.to_string()),
    };
    // The host reads the outcome only once it has sent the whole file.
    io::copy(&mut io::stdin().lock(), &mut io::sink()).ok();
    println!("{}", serde_json::to_string(&outcome).expect("it is plain data"));
    ExitCode::SUCCESS
}

/// `limit` is the most that `file` may unpack to.
pub(crate) async fn in_sandbox(sandboxes: &Sandboxes, file: File, limit: u64) -> Result<()> {
    let check = async |sandbox: Sandbox| Ok(timeout(TIMEOUT, run(&sandbox.guest, file, limit)).await);
    let outcome = sandboxes.with_scratch(Packages::None, check).await?;
    let too_slow = |_| BackupError::DamagedApp { fault: "checking it took more than half an hour".into() };
    let error = match outcome.map_err(too_slow)?? {
        Outcome::Restored => return Ok(()),
        Outcome::Unfit(message) => BackupError::CheckRefused { message: shorten(&message, 1_000) },
        Outcome::TooLarge(message) => BackupError::CheckFoundTooLarge { message: shorten(&message, 1_000) },
        Outcome::Damaged(cause) => BackupError::DamagedApp { fault: shorten(&cause, 1_000) },
    };
    Err(error.into())
}

async fn run(guest: &Guest, mut file: File, limit: u64) -> Result<Outcome> {
    file.rewind().map_err(Error::io("the upload"))?;
    let command = Command::new([BINARY, "check-backup", &limit.to_string()]).cwd(HOME);
    let process = guest.spawn(command).await?;
    let (outcome, handle) = process.exchange_json(tokio::fs::File::from_std(file), MAX_OUTCOME_BYTES).await;
    match handle.wait().await? {
        0 => outcome.map_err(Error::files),
        code => {
            let fault = format!("its check ended with code {code}: {}", handle.stderr_tail().trim());
            Err(BackupError::DamagedApp { fault }.into())
        }
    }
}
