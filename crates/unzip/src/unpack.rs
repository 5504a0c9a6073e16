//! Writing out contents that have been checked. No path among them leads through a link.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::{self, Read, Write},
    os::unix::{
        ffi::OsStrExt,
        fs::{OpenOptionsExt, symlink},
    },
    path::Path,
};

use takeback_proto::guest::files::Node;

use crate::{
    BYTE_ORDER_MARK, Outcome, Refusal, Unzipped,
    listing::{Archive, Contents},
};

/// The `.gitignore` for a zip that has none. Without it, a dev server's output would end up in every version.
const IGNORE_RULES: &str =
    "node_modules/\ndist/\n.next/\n.nuxt/\n.svelte-kit/\n.astro/\n.env*\n!.env.example\n";

pub fn unpack(archive: &mut Archive, contents: Contents, into: &Path) -> io::Result<Outcome> {
    let Contents { folder_name, items, had_repository } = contents;
    for (path, item) in items {
        let place = into.join(OsStr::from_bytes(path.as_bytes()));
        // A zip need not list its folders.
        fs::create_dir_all(place.parent().expect("it is inside the folder"))?;
        match item.node {
            Node::File { executable, size } => {
                let content = match inflate(archive, item.index, size) {
                    Ok(content) => content,
                    Err(_) => {
                        return Ok(Err(Refusal::Unfit(format!(
                            "{path} is damaged in it. Make or download it again."
                        ))));
                    }
                };
                let unmarked =
                    content.strip_prefix(BYTE_ORDER_MARK).filter(|_| path.name() == b"package.json");
                create(&place, executable, unmarked.unwrap_or(&content))?;
            }
            Node::Link { target } => symlink(OsStr::from_bytes(&target), place)?,
            _ => fs::create_dir(place)?,
        }
    }
    let rules = into.join(".gitignore");
    if rules.symlink_metadata().is_err() {
        create(&rules, false, IGNORE_RULES.as_bytes())?;
    }
    Ok(Ok(Unzipped { folder_name, had_repository }))
}

/// Reads one byte more than the declared size, to reach the end of the entry, where its checksum is verified.
fn inflate(archive: &mut Archive, index: usize, size: u64) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    if archive.by_index(index)?.take(size + 1).read_to_end(&mut content)? as u64 != size {
        return Err(io::Error::other("it is not the size that it says"));
    }
    Ok(content)
}

fn create(place: &Path, executable: bool, content: &[u8]) -> io::Result<()> {
    let mode = if executable { 0o755 } else { 0o644 };
    File::options().write(true).create_new(true).mode(mode).open(place)?.write_all(content)
}
