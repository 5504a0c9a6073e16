//! Rewrites versions and snapshots without a redacted text. The old objects stay until the caller drops them.

use std::{
    collections::{BTreeMap, HashMap},
    rc::Rc,
};

use bstr::ByteSlice;
use gix_object::Kind;
use takeback_proto::{RelPath, Sha};

use crate::{
    Change, Chunked, Entry, Objects, PackWriter, Redactor, Repository, Snapshot, Timeline, Trees,
    chunked::{self, reader},
    commit::RawCommit,
    error::Result,
    git,
    large_file::write_file,
    redactor::masker,
};

/// What is known of a commit once it has been rewritten, which its children start from.
#[derive(Clone)]
struct Rewritten {
    original_tree: Sha,
    /// For each file that holds the text: the change that removes it, and the one that adds its redacted copy.
    replacements: Rc<BTreeMap<RelPath, [Change; 2]>>,
}

pub struct Rewrite<'a> {
    redactor: &'a Redactor,
    history: &'a Repository,
    private: &'a Objects,
    /// The new sha of each commit and snapshot that changed.
    pub renamed: HashMap<Sha, Sha>,
    /// Whether the text was in any file or data, and not only in messages.
    pub touched_files: bool,
    blobs: HashMap<Sha, Sha>,
    chunked_files: HashMap<Entry, Entry>,
    has_fragment: HashMap<Sha, bool>,
}

impl<'a> Rewrite<'a> {
    pub fn new(redactor: &'a Redactor, history: &'a Repository, private: &'a Objects) -> Self {
        let (renamed, blobs, chunked_files, has_fragment) = Default::default();
        Self { redactor, history, private, renamed, touched_files: false, blobs, chunked_files, has_fragment }
    }

    /// Rewrites every commit. The cost of each follows its diff, and each distinct file is read once.
    pub fn versions(&mut self, timeline: &Timeline) -> Result<()> {
        let (history, mut pack) = (self.history, self.history.objects().writer());
        let mut done = HashMap::<Sha, Rewritten>::new();
        let empty = Rewritten { original_tree: Trees::EMPTY, replacements: Rc::default() };
        for (commit, parents) in commits_oldest_first(history, timeline)? {
            let Rewritten { original_tree: before, mut replacements } =
                parents.first().map_or(&empty, |parent| &done[parent]).clone();
            let tree = history.tree_of(commit)?;
            for Change { path, new: old, .. } in history.trees().diff(before, tree)? {
                if replacements.contains_key(&path) {
                    Rc::make_mut(&mut replacements).remove(&path);
                }
                let (clean, new) = self.file(&path, old, &mut pack)?;
                if old.is_some() && (&clean, new) != (&path, old) {
                    let (removal, addition) = (
                        Change { path: path.clone(), old, new: None },
                        Change { path: clean, old: None, new },
                    );
                    Rc::make_mut(&mut replacements).insert(path, [removal, addition]);
                }
            }
            let edits: Vec<_> = replacements.values().flatten().cloned().collect();
            let new_tree =
                if edits.is_empty() { tree } else { history.trees().edit(tree, &edits, &mut pack)? };
            self.commit(commit, new_tree, &parents, &mut pack)?;
            done.insert(commit, Rewritten { original_tree: tree, replacements });
        }
        pack.finish()
    }

    /// Rewrites snapshots, both sets of files and chunked streams.
    pub fn snapshots(&mut self, snapshots: impl IntoIterator<Item = Sha>) -> Result<()> {
        let private = self.private;
        let mut pack = private.writer();
        // Snapshots are read only from the private object store, so it needs its own copy of each redacted
        // file.
        self.blobs.retain(|old, new| old == new);
        for sha in snapshots {
            let new = match private.read_blob(sha)?.first() {
                Some(&chunked::FORMAT) => self.stream(sha, &mut pack)?,
                _ => {
                    let files = Snapshot::load(private, Some(sha))?.paths.into_iter();
                    let paths = files.map(|(path, entry)| self.file(&path, entry, &mut pack));
                    Snapshot { paths: paths.collect::<Result<_>>()? }.store(&mut pack)?.unwrap_or(sha)
                }
            };
            if new != sha {
                self.touched_files = true;
                self.renamed.insert(sha, new);
            }
        }
        pack.finish()
    }

    /// Whether any part of the text is in this set of files.
    pub fn finds_fragment_in(&mut self, snapshot: Sha) -> Result<bool> {
        for file in Snapshot::load(self.private, Some(snapshot))?.files() {
            if !self.has_fragment.contains_key(&file.sha) {
                self.has_fragment
                    .insert(file.sha, self.redactor.finds_fragment(&self.private.read_entry(file)?));
            }
            if self.has_fragment[&file.sha] {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn new_name(&self, sha: Sha) -> Sha {
        self.renamed.get(&sha).copied().unwrap_or(sha)
    }

    /// Rewrites one commit, if its message, its tree or one of its parents changed.
    fn commit(&mut self, sha: Sha, tree: Sha, parents: &[Sha], pack: &mut PackWriter) -> Result<()> {
        let bytes = self.history.objects().read(sha, Kind::Commit)?;
        let old = RawCommit::parse(&bytes);
        let redacted = self.redactor.words(&old.message.to_str_lossy());
        let has_new_parent = parents.iter().any(|parent| self.renamed.contains_key(parent));
        if redacted.is_none() && !has_new_parent && tree == self.history.tree_of(sha)? {
            return Ok(());
        }
        let message = redacted.as_ref().map_or(old.message, String::as_bytes);
        let mut new = old.copy_with(tree, parents.iter().map(|&parent| self.new_name(parent)), message);
        // Two commits that differed only in the redacted text must stay distinct, so pad the message until
        // this one is new.
        let new = loop {
            match pack.write_new(Kind::Commit, &new)? {
                Some(sha) => break sha,
                None => new.push(b'\n'),
            }
        };
        self.renamed.insert(sha, new);
        Ok(())
    }

    fn file(
        &mut self,
        path: &RelPath,
        entry: Option<Entry>,
        pack: &mut PackWriter,
    ) -> Result<(RelPath, Option<Entry>)> {
        let clean = self.redactor.file(path.as_bytes()).and_then(|clean| RelPath::new(clean).ok());
        let path = clean.unwrap_or_else(|| path.clone());
        if let Some(entry) = entry.filter(|entry| entry.is_chunked()) {
            return Ok((path, Some(self.chunked_file(entry, pack)?)));
        }
        let Some(Entry { kind, sha }) = entry.filter(|entry| !entry.is_folder()) else {
            return Ok((path, entry));
        };
        if !self.blobs.contains_key(&sha) {
            let objects = if self.private.contains(sha) { self.private } else { self.history.objects() };
            let redacted = self.redactor.file(&objects.read_blob(sha)?);
            self.touched_files |= redacted.is_some();
            self.blobs.insert(sha, redacted.map_or(Ok(sha), |content| pack.write_blob(&content))?);
        }
        Ok((path, Some(Entry { kind, sha: self.blobs[&sha] })))
    }

    /// The file is read whole, since the text may lie across two chunks.
    fn chunked_file(&mut self, old: Entry, pack: &mut PackWriter) -> Result<Entry> {
        if !self.chunked_files.contains_key(&old) {
            let new = match self.redactor.file(&self.private.read_entry(old)?) {
                Some(content) => {
                    write_file(pack, old.is_executable(), content.len() as u64, &mut &content[..])?
                }
                None => old,
            };
            self.chunked_files.insert(old, new);
        }
        Ok(self.chunked_files[&old])
    }

    /// Rewrites a chunked stream. Its format is unknown here, so the text is masked in place.
    fn stream(&self, sha: Sha, pack: &mut PackWriter) -> Result<Sha> {
        let old = Chunked::load(self.private, sha)?;
        let (spans, note) =
            (self.redactor.spans(reader(old.read(self.private)?))?, self.redactor.file(&old.note));
        if spans.is_empty() && note.is_none() {
            return Ok(sha);
        }
        let (mut spans, mut at, mut mask) = (spans.into_iter().peekable(), 0, masker());
        let masked = old.read(self.private)?.map(|chunk| {
            let mut chunk = chunk?;
            for byte in &mut chunk {
                spans.next_if(|span| span.end <= at);
                if spans.peek().is_some_and(|span| span.start <= at) {
                    *byte = mask(byte);
                }
                at += 1;
            }
            Ok(chunk)
        });
        let mut new = Chunked::write(reader(masked), pack)?;
        new.note = note.unwrap_or_else(|| old.note.clone());
        new.store(pack)
    }
}

/// Every commit with its parents. This includes the side branches of imported merges, which are not versions.
fn commits_oldest_first(history: &Repository, timeline: &Timeline) -> Result<Vec<(Sha, Vec<Sha>)>> {
    let tips: String = timeline.leaves().map(|leaf| format!("{}\n", leaf.sha)).collect();
    let arguments = ["rev-list", "--topo-order", "--reverse", "--parents", "--stdin"];
    let parse = |line: &str| {
        let mut shas = line.split(' ').filter_map(|sha| sha.parse().ok());
        Some((shas.next()?, shas.collect()))
    };
    Ok(git::run(&history.dir, &arguments, tips.as_bytes())?.lines().filter_map(parse).collect())
}
