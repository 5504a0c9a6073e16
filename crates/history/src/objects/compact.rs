//! Merging packs, copying objects between object stores, and cleaning up after a crash.

use std::{
    ffi::OsString,
    fmt::Write,
    fs::{self, File},
    path::{Path, PathBuf},
    sync::Arc,
};

use gix_pack::Bundle;
use takeback_proto::{Sha, random_name};
use tempfile::{NamedTempFile, TempPath};

use super::{
    BIG_BLOB, Objects,
    blobs::{NewPack, Origin, TEMP_PREFIX, is_temporary},
};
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

    /// Merges the smaller packs into one, with deltas. It drops no object, reachable or not, so it is safe
    /// while others read and write. Each object is rewritten a logarithmic number of times.
    ///
    /// Every pack of up to `also_up_to` bytes is merged too. That costs more, but lets a changed file become
    /// a delta of its first version.
    pub fn compact(&self, also_up_to: usize) -> Result<()> {
        let _exclusive = self.compacting.lock();
        let mut packs = self.packs.read().clone();
        packs.retain(|bundle| bundle.index.path().exists());
        packs.sort_by_key(|bundle| bundle.pack.data_len());
        let sizes: Vec<_> = packs.iter().map(|bundle| bundle.pack.data_len()).collect();
        packs.truncate(count_to_merge(&sizes).max(sizes.partition_point(|&size| size <= also_up_to)));
        if packs.len() > 1 {
            let names = lines(packs.iter().filter_map(|bundle| bundle.pack.path().file_name()?.to_str()));
            let merged = self.pack_into(self, &["--stdin-packs"], &names)?;
            self.remove_replaced(&packs, &merged)?;
        }
        // Somebody else's `git gc` may have replaced packs that we still had open.
        self.load_packs()?;
        self.packs.write().retain(|bundle| bundle.index.path().exists());
        Ok(())
    }

    /// Drops every object but `live`. The caller must prevent writes meanwhile.
    pub fn keep_only(&self, live: impl IntoIterator<Item = Sha>) -> Result<()> {
        self.keep(&[], &lines(live))
    }

    /// Drops every object that is not reachable from these commits. The caller must prevent writes meanwhile.
    pub fn keep_only_history(&self, tips: impl IntoIterator<Item = Sha>) -> Result<()> {
        self.keep(&["--revs"], &lines(tips))
    }

    fn keep(&self, selection: &[&str], input: &str) -> Result<()> {
        let _exclusive = self.compacting.lock();
        // A failed write may have left a pack that is not open. Open it, so that its objects are dropped too.
        self.repair_packs()?;
        let packs = self.packs.read().clone();
        let kept = self.pack_into(self, selection, input)?;
        self.remove_replaced(&packs, &kept)
    }

    /// Copies these objects, and nothing that they point to.
    pub fn copy_objects(&self, shas: impl IntoIterator<Item = Sha>, to: &Self) -> Result<()> {
        let _exclusive = self.compacting.lock();
        self.pack_into(to, &[], &lines(shas)).map(drop)
    }

    /// Copies these commits and everything that is reachable from them.
    pub fn copy_history(&self, tips: impl IntoIterator<Item = Sha>, to: &Self) -> Result<()> {
        let _exclusive = self.compacting.lock();
        self.pack_into(to, &["--revs"], &lines(tips)).map(drop)
    }

    /// Runs `git pack-objects` on `input`, and stores the result in `to`. Returns the paths of the new
    /// indexes.
    pub(crate) fn pack_into(&self, to: &Self, selection: &[&str], input: &str) -> Result<Vec<PathBuf>> {
        let options =
            ["pack-objects", "--quiet", "--non-empty", "--delta-base-offset", "--threads=1", "--depth=20"];
        let mut args: Vec<OsString> = options.iter().chain(selection).map(Into::into).collect();
        // Git names its files `PREFIX-CHECKSUM.pack` and `PREFIX-CHECKSUM.idx`, and prints each checksum.
        let prefix = format!("{TEMP_PREFIX}{}", random_name(12));
        args.push(to.folder.dir.join(&prefix).into());
        let add = |checksum: &str| {
            let file =
                |extension| open_temporary(&to.folder.dir.join(format!("{prefix}-{checksum}.{extension}")));
            let (data, index) = (file("pack")?, file("idx")?);
            to.add_pack(NewPack { checksum: checksum.into(), data, index, origin: Origin::Repack })
        };
        git::run(&self.git_dir, &args, input.as_bytes())?.lines().map(add).collect()
    }

    fn remove_replaced(&self, old: &[Arc<Bundle>], new: &[PathBuf]) -> Result<()> {
        // A pack is named after its content, so a new pack may be the same file as an old one.
        for bundle in old.iter().filter(|bundle| !new.iter().any(|index| index == bundle.index.path())) {
            self.folder.remove(bundle.index.path())?;
            self.packs.write().retain(|open| !Arc::ptr_eq(open, bundle));
        }
        Ok(())
    }

    /// Removes what an interrupted write left behind. No write may be in progress.
    pub(crate) fn remove_temporary_files(&self) -> Result<()> {
        for file in fs::read_dir(&self.folder.dir).doing("listing", &self.folder.dir)?.flatten() {
            if is_temporary(&file.path()) {
                fs::remove_file(file.path()).doing("removing", &file.path())?;
            }
        }
        Ok(())
    }

    /// Packs the loose objects that another program wrote, and indexes packs that lost their index.
    pub(crate) fn repair_packs(&self) -> Result<()> {
        let root = self.git_dir.join("objects");
        let mut loose = String::new();
        for folder in entries(&root).filter(|folder| name(folder).len() == 2) {
            loose += &lines(entries(&folder).flat_map(|file| (name(&folder) + &name(&file)).parse::<Sha>()));
        }
        if !loose.is_empty() {
            self.pack_into(self, &[], &loose)?;
            git::run(&self.git_dir, &["prune-packed", "--quiet"], b"")?;
        }
        for pack in
            entries(&self.folder.dir).filter(|file| name(file).ends_with(".pack") && !is_temporary(file))
        {
            if self.open_pack(&pack.with_extension("idx")).is_err() {
                // Git will not write over a damaged index.
                fs::remove_file(pack.with_extension("idx")).ok();
                git::run(&self.git_dir, &["index-pack".as_ref(), pack.as_os_str()], b"")?;
                self.open_pack(&pack.with_extension("idx"))?;
            }
        }
        Ok(())
    }

    /// The git configuration that `pack-objects` needs for this object store.
    pub(crate) fn git_config() -> String {
        format!("[core]\n\tbigFileThreshold = {BIG_BLOB}\n[pack]\n\twriteReverseIndex = false\n")
    }
}

/// How many of these ascending sizes to merge, so that each remaining pack is more than twice as large as all
/// smaller ones together.
fn count_to_merge(sizes: &[usize]) -> usize {
    let (mut smaller_total, mut count) = (0, 0);
    for (position, &size) in sizes.iter().enumerate() {
        if size <= 2 * smaller_total {
            count = position + 1;
        }
        smaller_total += size;
    }
    count
}

/// Takes over a file that git wrote, so that it is deleted unless it is stored.
fn open_temporary(path: &Path) -> Result<NamedTempFile> {
    let open = || Ok(NamedTempFile::from_parts(File::open(path)?, TempPath::try_from_path(path)?));
    open().doing("opening", path)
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
    use super::count_to_merge;

    #[test]
    fn large_packs_are_left_alone() {
        assert_eq!(count_to_merge(&[5, 5, 6, 1_000]), 3);
        assert_eq!(count_to_merge(&[5, 5, 6, 30, 1_000]), 4);
        assert_eq!(count_to_merge(&[5, 100, 1_000]), 0);
    }
}
