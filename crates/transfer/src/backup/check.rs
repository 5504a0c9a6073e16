//! An uploaded backup is first restored in a throwaway sandbox. The server parses its archive, its SQLite file and
//! its packs only if that works.

use std::{fs::File, io, path::Path, process::ExitCode, time::Duration};

use serde::{Deserialize, Serialize};
use takeback_error::{Error, Result};
use takeback_proto::{
    ErrorCode, UserId,
    guest::layout::{BINARY, HOME},
    text::shorten,
};
use takeback_record::{DataDir, Schema, Seal};
use takeback_sandbox::{Command, Guest, Packages, Process, Sandbox, Sandboxes};
use tokio::{
    io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt},
    time::timeout,
};

use super::app::{damaged, import_upload};

const PATIENCE: Duration = Duration::from_secs(30 * 60);
const MAX_OUTCOME_BYTES: u64 = 64 << 10;

#[derive(Serialize, Deserialize)]
enum Outcome {
    Restored,
    /// Each of these two holds a message for the user.
    Unfit(String),
    TooLarge(String),
    /// With the cause, for the log.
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
        let (store, seal) = (dir.open_record()?, Seal::load(&dir, None)?);
        import_upload(io::stdin().lock(), limit, &dir, &store, &seal, &UserId::owner())
    };
    let outcome = match restore() {
        Ok(_) => Outcome::Restored,
        Err(error) if error.code() == ErrorCode::DiskFull => {
            Outcome::TooLarge("The server has no room to unpack this backup. Nothing was changed.".into())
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
    let check = async |sandbox: Sandbox| Ok(timeout(PATIENCE, run(&sandbox.guest, file, limit)).await);
    let outcome = sandboxes.with_scratch(Packages::None, check).await?;
    let refuse = |code, message: String| Err(Error::new(code, shorten(&message, 1_000)));
    match outcome.map_err(|_| damaged("checking it took more than half an hour"))?? {
        Outcome::Restored => Ok(()),
        Outcome::Unfit(message) => refuse(ErrorCode::BadRequest, message),
        Outcome::TooLarge(message) => refuse(ErrorCode::TooLarge, message),
        Outcome::Damaged(cause) => Err(damaged(&shorten(&cause, 1_000))),
    }
}

async fn run(guest: &Guest, file: File, limit: u64) -> Result<Outcome> {
    let command = Command::new([BINARY, "check-backup", &limit.to_string()]).cwd(HOME);
    let Process { mut stdin, stdout, handle } = guest.spawn(command).await?;
    let (mut file, mut printed) = (tokio::fs::File::from_std(file), Vec::new());
    let exchanged = async {
        file.rewind().await?;
        tokio::io::copy(&mut file, &mut stdin).await?;
        stdin.shutdown().await?;
        stdout.take(MAX_OUTCOME_BYTES).read_to_end(&mut printed).await
    };
    let exchanged = exchanged.await;
    drop(stdin);
    match handle.wait().await? {
        0 => exchanged.and_then(|_| Ok(serde_json::from_slice(&printed)?)).map_err(Error::files),
        code => Err(damaged(&format!("its check ended with code {code}: {}", handle.stderr_tail().trim()))),
    }
}
