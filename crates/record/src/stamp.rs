//! A count of durable transactions, kept both in the record and in a file beside it.
//!
//! The file is written after the record has synced, so it is never ahead of its own record. If it is ahead, the
//! record has been replaced by an older copy.

use std::{
    fs::{self, File},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use takeback_error::Result;

use crate::tables::Tables;

const SETTING: &str = "commits";

pub struct Stamp(pub PathBuf);

impl Stamp {
    pub fn beside(record: &Path) -> Self {
        Self(record.with_file_name("store.stamp"))
    }

    /// 0 if there is none, as in a folder of release 0.1.0.
    pub(crate) fn read(&self) -> u64 {
        fs::read_to_string(&self.0).ok().and_then(|text| text.trim().parse().ok()).unwrap_or(0)
    }

    /// Overwrites the file in place, which works on a full disk. It is not synced, since a stamp that lags is
    /// harmless.
    pub(crate) fn write(&self, count: u64) {
        let file = File::options().create(true).write(true).truncate(false).open(&self.0);
        if let Err(error) = file.and_then(|file| file.write_all_at(format!("{count:020}\n").as_bytes(), 0)) {
            tracing::debug!("{} was not written: {error}", self.0.display());
        }
    }
}

impl Tables<'_> {
    pub fn durable_transactions(self) -> Result<u64> {
        Ok(self.setting(SETTING)?.unwrap_or(0))
    }

    pub(crate) fn count_durable_transaction(self) -> Result<u64> {
        let count = self.durable_transactions()?.saturating_add(1);
        self.set_setting(SETTING, &count).map(|()| count)
    }
}
