//! Importing a repository. It is cloned in a scratch sandbox, and the pack that comes out is untrusted.

use std::{fs::File, io::Seek, time::Duration};

use takeback_app::{Draft, Engine, as_versions};
use takeback_error::{Error, Result};
use takeback_history::{Change, Entry, ExcludedEntry, Incoming, Repository, Snapshot, Transit, TreeFilter};
use takeback_proto::{RelPath, Sha, api::Version, guest::layout::GATEWAY_PORT, limits::MAX_TRANSFER_BYTES};
use takeback_sandbox::{Command, Guest, Packages, Process, Sandbox, gateway_refusal};
use takeback_unzip::BYTE_ORDER_MARK;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    time::timeout,
};

use super::imported::{Imported, name_first_few};
use crate::{
    error::{GitError, ImportError},
    git::address::Address,
};

const TIMEOUT: Duration = Duration::from_secs(600);

/// Returns the tip, and a pack of its history.
pub(crate) async fn download(engine: &Engine, address: &Address) -> Result<(Sha, File)> {
    let pack = engine.data_dir.spool()?;
    let too_slow = |_| Err(address.explain("it took more than ten minutes."));
    let clone = async |sandbox: Sandbox| {
        timeout(TIMEOUT, clone(&sandbox.guest, address, pack)).await.unwrap_or_else(too_slow)
    };
    engine.sandboxes.with_scratch(Packages::None, clone).await
}

async fn clone(guest: &Guest, address: &Address, pack: File) -> Result<(Sha, File)> {
    let (branch, most) =
        (address.branch.as_deref().unwrap_or_default(), (MAX_TRANSFER_BYTES >> 10).to_string());
    let script =
        Command::new(["bash", "-c", include_str!("clone.sh"), "clone", address.url.as_str(), branch, &most]);
    let Process { stdout, handle, .. } = guest.spawn(Command { env: address.variables(), ..script }).await?;
    let (mut stdout, mut tip, mut pack) =
        (BufReader::new(stdout), String::new(), tokio::fs::File::from_std(pack));
    (&mut stdout).take(100).read_line(&mut tip).await.map_err(Error::files)?;
    let size =
        tokio::io::copy(&mut stdout.take(MAX_TRANSFER_BYTES), &mut pack).await.map_err(Error::files)?;
    pack.flush().await.map_err(Error::files)?;

    let exit_code = if size < MAX_TRANSFER_BYTES { Some(handle.wait().await?) } else { None };
    let stderr = handle.stderr_tail();
    if exit_code.is_none() || ["signal 25", "File too large"].iter().any(|sign| stderr.contains(sign)) {
        return Err(ImportError::HistoryTooLarge.into());
    }
    if exit_code != Some(0) {
        let refusal = gateway_refusal(guest.connect_port(GATEWAY_PORT).await?, &address.url).await;
        return Err(match refusal {
            Some(reason) => GitError::RefusedByGateway { reason }.into(),
            None => address.explain(&stderr),
        });
    }
    let tip = tip
        .trim()
        .parse()
        .map_err(|_| address.explain("only repositories that use SHA-1 can be imported."))?;
    let mut pack = pack.into_std().await;
    pack.rewind().map_err(Error::files)?;
    Ok((tip, pack))
}

pub(crate) struct Cloned {
    transit: Transit,
    line: Vec<Incoming>,
    /// The forbidden files of the latest commit that had any.
    excluded: Vec<ExcludedEntry>,
    private: Snapshot,
}

impl Cloned {
    /// Commits keep their ids up to the first that holds a forbidden file. From there on they are rewritten without
    /// such files.
    pub fn unpack(engine: &Engine, tip: Sha, pack: File) -> Result<Self> {
        let transit = Transit::new(&engine.data_dir.transit(), None)?;
        transit.take_pack(pack)?;
        let mut line = transit.first_parents(tip)?;
        let objects = transit.repository().objects();
        let (mut tree_filter, mut pack) = (TreeFilter::new(objects), objects.writer());
        let (mut parent, mut excluded, mut private) = (None, Vec::new(), Snapshot::default());
        for commit in &mut line {
            let (tree, found) = tree_filter.clean(commit.tree, &mut pack)?;
            private.paths = found
                .iter()
                .filter(|it| it.private.is_some())
                .map(|it| (it.path.clone(), it.private))
                .collect();
            if !found.is_empty() {
                excluded = found;
            }
            if !excluded.is_empty() {
                (commit.sha, commit.tree) = (transit.rewrite(commit.sha, tree, parent, &mut pack)?, tree);
            }
            parent = Some(commit.sha);
        }
        pack.finish()?;
        Ok(Self { transit, line, excluded, private })
    }

    pub fn write_to(self, history: &Repository, private: &Repository) -> Result<Imported> {
        let last = self.line.last().expect("the tip is on its line");
        self.transit.adopt(None, last.sha, history.objects())?;
        let blobs = self.private.files().map(|entry| entry.sha);
        self.transit.repository().objects().copy_objects(blobs, private.objects())?;
        let mut pack = private.objects().writer();
        let env = self.private.store(&mut pack)?;
        pack.finish()?;

        let mut imported = Imported { line: as_versions(None, &self.line), env, ..Imported::default() };
        let number = imported.line.len();
        imported
            .line
            .extend(without_byte_order_mark(history, last)?.map(|version| Version { number, ..version }));
        if !self.excluded.is_empty() {
            let kept = if env.is_some() { " The .env files are in the app, and in no version." } else { "" };
            imported.notices.push(format!(
                "Left out of the imported history: {}. Commits have new ids from the first that held any.{kept}",
                name_first_few(&self.excluded)
            ));
        }
        Ok(imported)
    }
}

/// One more version, if package.json begins with a byte order mark.
fn without_byte_order_mark(history: &Repository, last: &Incoming) -> Result<Option<Version>> {
    let path = RelPath::new("package.json").expect("it is a path");
    let files = history.trees().top_level(last.tree)?;
    let Some(&old) = files.get(path.as_bytes()).filter(|entry| entry.is_file()) else { return Ok(None) };
    let content = history.objects().read_blob(old.sha)?;
    let Some(rest) = content.strip_prefix(BYTE_ORDER_MARK) else { return Ok(None) };
    let mut pack = history.objects().writer();
    let change = Change { path, old: Some(old), new: Some(Entry { sha: pack.write_blob(rest)?, ..old }) };
    let tree = history.trees().edit(last.tree, &[change], &mut pack)?;
    let version = Draft::edit("Remove the byte order mark from package.json").commit(
        tree,
        Some(last.sha),
        &mut pack,
    )?;
    pack.finish()?;
    Ok(Some(version))
}
