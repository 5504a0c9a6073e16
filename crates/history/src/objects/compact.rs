//! Merging packs, copying objects between stores, and clearing up after a crash.

use std::{
    ffi::OsString,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use gix_pack::Bundle;
use takeback_proto::Sha;

use super::{BIG_BLOB, Objects, sync_dir, writer::TEMP_PREFIX};
use crate::{
    error::{IoContext, Result},
    git,
};

/// Every lookup may try every pack, so they are merged once there are this many.
const MANY_PACKS: usize = 48;

impl Objects {
    pub fn has_many_packs(&self) -> bool {
        self.packs.read().len() >= MANY_PACKS
    }

    pub fn size_on_disk(&self) -> u64 {
        self.packs.read().iter().map(|bundle| bundle.pack.data_len() as u64).sum()
    }

    /// Merges the smaller packs into one, with deltas. It drops no object, reachable or not, so it is
    /// safe beside readers and writers. Each object is rewritten a logarithmic number of times.
    ///
    /// Packs of up to `also_up_to` bytes are merged regardless. That costs more, and is what lets a changed
    /// file become a delta of its first version.
    pub fn compact(&self, also_up_to: usize) -> Result<()> {
        let _alone = self.compacting.lock();
        let mut packs = self.packs.read().clone();
        packs.retain(|bundle| bundle.index.path().exists());
        packs.sort_by_key(|bundle| bundle.pack.data_len());
        let sizes: Vec<_> = packs.iter().map(|bundle| bundle.pack.data_len()).collect();
        packs.truncate(worth_merging(&sizes).max(sizes.partition_point(|&size| size <= also_up_to)));
        if packs.len() > 1 {
            let names = lines(packs.iter().filter_map(|bundle| bundle.pack.path().file_name()?.to_str()));
            let merged = self.pack_into(self, &["--stdin-packs"], &names)?;
            self.retire(&packs, &merged)?;
        }
        // Somebody else's `git gc` may have replaced packs that we still had open.
        self.load_packs()?;
        self.packs.write().retain(|bundle| bundle.index.path().exists());
        Ok(())
    }

    /// Drops every object but `live`. The caller must keep writers out meanwhile.
    pub fn keep_only(&self, live: impl IntoIterator<Item = Sha>) -> Result<()> {
        self.keep(&[], &lines(live))
    }

    /// Drops every object that these commits do not lead back to. The caller must keep writers out meanwhile.
    pub fn keep_only_history(&self, tips: impl IntoIterator<Item = Sha>) -> Result<()> {
        self.keep(&["--revs"], &lines(tips))
    }

    fn keep(&self, selection: &[&str], input: &str) -> Result<()> {
        let _alone = self.compacting.lock();
        // A pack that a failed write left unopened must go too.
        self.adopt_strays()?;
        let packs = self.packs.read().clone();
        let kept = self.pack_into(self, selection, input)?;
        self.retire(&packs, &kept)
    }

    /// Copies these objects, and nothing that they point to.
    pub fn copy_objects(&self, shas: impl IntoIterator<Item = Sha>, to: &Self) -> Result<()> {
        let _alone = self.compacting.lock();
        self.pack_into(to, &[], &lines(shas)).map(drop)
    }

    /// Copies these commits and all that they lead back to.
    pub fn copy_history(&self, tips: impl IntoIterator<Item = Sha>, to: &Self) -> Result<()> {
        let _alone = self.compacting.lock();
        self.pack_into(to, &["--revs"], &lines(tips)).map(drop)
    }

    /// Has git write what `input` names as a durable pack of `to`. Returns the paths of the indexes.
    pub(crate) fn pack_into(&self, to: &Self, selection: &[&str], input: &str) -> Result<Vec<PathBuf>> {
        let options =
            ["pack-objects", "--quiet", "--non-empty", "--delta-base-offset", "--threads=1", "--depth=20"];
        let mut args: Vec<OsString> = options.iter().chain(selection).map(Into::into).collect();
        args.push(to.pack_dir.join("pack").into());
        let indexes: Vec<_> = git::run(&self.git_dir, &args, input.as_bytes())?
            .lines()
            .map(|checksum| to.pack_dir.join(format!("pack-{checksum}.idx")))
            .collect();
        sync_dir(&to.pack_dir)?;
        indexes.iter().try_for_each(|index| to.add_pack(index))?;
        Ok(indexes)
    }

    fn retire(&self, old: &[Arc<Bundle>], new: &[PathBuf]) -> Result<()> {
        // A pack is named for its content, so a new one can be an old one.
        for bundle in old.iter().filter(|bundle| !new.iter().any(|index| index == bundle.index.path())) {
            self.packs.write().retain(|open| !Arc::ptr_eq(open, bundle));
            for file in [bundle.index.path(), bundle.pack.path()] {
                fs::remove_file(file).doing("removing", file)?;
            }
        }
        Ok(())
    }

    /// Removes what an interrupted write left behind. No writer may be at work.
    pub(crate) fn sweep(&self) -> Result<()> {
        for file in fs::read_dir(&self.pack_dir).doing("listing", &self.pack_dir)?.flatten() {
            if file.file_name().as_encoded_bytes().starts_with(TEMP_PREFIX.as_bytes()) {
                fs::remove_file(file.path()).doing("removing", &file.path())?;
            }
        }
        Ok(())
    }

    /// Packs the loose objects that another program wrote, and indexes packs that lost their index.
    pub(crate) fn adopt_strays(&self) -> Result<()> {
        let root = self.git_dir.join("objects");
        let mut loose = String::new();
        for folder in entries(&root).filter(|folder| name(folder).len() == 2) {
            loose += &lines(entries(&folder).flat_map(|file| (name(&folder) + &name(&file)).parse::<Sha>()));
        }
        if !loose.is_empty() {
            self.pack_into(self, &[], &loose)?;
            git::run(&self.git_dir, &["prune-packed", "--quiet"], b"")?;
        }
        for pack in entries(&self.pack_dir).filter(|file| name(file).ends_with(".pack")) {
            if self.add_pack(&pack.with_extension("idx")).is_err() {
                // Git will not write over a damaged index.
                fs::remove_file(pack.with_extension("idx")).ok();
                git::run(&self.git_dir, &["index-pack".as_ref(), pack.as_os_str()], b"")?;
                self.add_pack(&pack.with_extension("idx"))?;
            }
        }
        Ok(())
    }

    /// What the repository's config must say for `pack-objects` to suit this store.
    pub(crate) fn git_config() -> String {
        format!("[core]\n\tbigFileThreshold = {BIG_BLOB}\n[pack]\n\twriteReverseIndex = false\n")
    }
}

/// How many of these ascending sizes to merge, so that each one left is over twice all below it.
fn worth_merging(sizes: &[usize]) -> usize {
    let (mut below, mut count) = (0, 0);
    for (position, &size) in sizes.iter().enumerate() {
        if size <= 2 * below {
            count = position + 1;
        }
        below += size;
    }
    count
}

fn lines(items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    items.into_iter().fold(String::new(), |mut text, item| {
        writeln!(text, "{item}").expect("a string takes any text");
        text
    })
}

fn entries(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::worth_merging;

    #[test]
    fn large_packs_are_left_alone() {
        assert_eq!(worth_merging(&[5, 5, 6, 1_000]), 3);
        assert_eq!(worth_merging(&[5, 5, 6, 30, 1_000]), 4);
        assert_eq!(worth_merging(&[5, 100, 1_000]), 0);
    }
}
