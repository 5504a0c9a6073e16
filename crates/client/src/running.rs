//! How a command finds the server that is running on a data folder.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

const FILE_NAME: &str = "server.json";

#[derive(Serialize, Deserialize)]
pub struct RunningServer {
    pub address: SocketAddr,
    pub token: String,
}

/// Holds the file's lock. A server that is killed leaves the file but loses the lock, so its token is never
/// sent to whatever takes its port next.
pub struct Announcement {
    path: PathBuf,
    _locked: File,
}

impl RunningServer {
    /// Writes the file, which only its owner can read. It appears complete and already locked.
    pub fn announce(mut self, data_dir: &Path) -> io::Result<Announcement> {
        match self.address {
            SocketAddr::V4(ref mut any) if any.ip().is_unspecified() => any.set_ip(Ipv4Addr::LOCALHOST),
            SocketAddr::V6(ref mut any) if any.ip().is_unspecified() => any.set_ip(Ipv6Addr::LOCALHOST),
            _ => {}
        }
        let (mut file, path) = (NamedTempFile::new_in(data_dir)?, data_dir.join(FILE_NAME));
        file.write_all(&serde_json::to_vec(&self)?)?;
        file.as_file().lock()?;
        Ok(Announcement { _locked: file.persist(&path)?, path })
    }

    pub fn find(data_dir: &Path) -> io::Result<Option<Self>> {
        let file = match File::open(data_dir.join(FILE_NAME)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            file => file?,
        };
        match file.try_lock_shared() {
            Ok(()) => Ok(None),
            Err(TryLockError::WouldBlock) => Ok(Some(serde_json::from_reader(io::BufReader::new(file))?)),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

impl Drop for Announcement {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}
