//! `takeback unzip` runs in a scratch sandbox, so that the server never parses an untrusted archive.
//!
//! It reads a zip from standard input, unpacks it as [`FOLDER`] in its working folder, and prints an
//! [`Outcome`] as JSON.

mod listing;
mod unpack;

use std::{
    error::Error,
    io::{self, BufReader},
    path::Path,
    process::ExitCode,
};

use serde::{Deserialize, Serialize};
use takeback_proto::limits::MAX_UNPACKED_BYTES;

use self::listing::{Archive, Contents};

pub const FOLDER: &str = "unzipped";
/// Notepad puts one at the start of a file, and Vite cannot read a package.json that has it.
pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub type Outcome = Result<Unzipped, Refusal>;

/// Facts about the zip that the unpacked files no longer show.
#[derive(Serialize, Deserialize)]
pub struct Unzipped {
    /// The name of the zip's single top-level folder, which was stripped. Empty if there was none.
    pub folder_name: String,
    pub had_repository: bool,
}

/// Why a zip was refused. Each variant holds a sentence for the maker.
#[derive(Serialize, Deserialize)]
pub enum Refusal {
    Unfit(String),
    TooLarge(String),
}

impl Refusal {
    pub fn past_the_limit() -> Self {
        Self::TooLarge(format!("It unpacks to more than {} MiB.", MAX_UNPACKED_BYTES >> 20))
    }

    /// The library's own words, such as "Could not find EOCD", would not help the maker.
    fn damaged(_: impl Error) -> Self {
        Self::Unfit("It is no zip, or is damaged or cut short. Make or download it again.".into())
    }
}

pub fn main() -> ExitCode {
    match unzip() {
        Ok(outcome) => {
            println!("{}", serde_json::to_string(&outcome).expect("it is plain data"));
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

/// An `io::Error` means that the sandbox failed. A `Refusal` means that the zip is at fault.
fn unzip() -> io::Result<Outcome> {
    // A zip's directory is at its end, so it must be in a seekable file.
    let mut file = tempfile::tempfile_in(".")?;
    io::copy(&mut io::stdin().lock(), &mut file)?;
    let listed = Archive::new(BufReader::new(file))
        .map_err(Refusal::damaged)
        .and_then(|mut archive| Ok((Contents::of(&mut archive)?, archive)));
    match listed {
        Ok((contents, mut archive)) => unpack::unpack(&mut archive, contents, Path::new(FOLDER)),
        Err(refusal) => Ok(Err(refusal)),
    }
}
