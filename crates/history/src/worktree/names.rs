//! Rules that depend only on a path's name.

use bstr::ByteSlice;
use gix_validate::path::component::{Mode, Options};
use takeback_proto::RelPath;

/// Folders of build output and caches, which tools can regenerate. A folder counts as one only if it is also
/// ignored.
const CACHES: [&[u8]; 17] = [
    b".astro",
    b".cache",
    b".next",
    b".nuxt",
    b".output",
    b".parcel-cache",
    b".pnpm-store",
    b".svelte-kit",
    b".turbo",
    b".venv",
    b".vite",
    b"__pycache__",
    b"build",
    b"coverage",
    b"dist",
    b"dist-ssr",
    b"target",
];

/// `.env` files hold secrets and are in no commit, whatever `.gitignore` says.
pub fn is_private(path: &RelPath) -> bool {
    path.parts().any(|part| part.starts_with(b".env") && part != b".env.example")
}

pub(super) fn is_cache(folder: &[u8]) -> bool {
    folder.rsplit_str("/").next().is_some_and(|name| CACHES.contains(&name))
}

/// Git refuses to check out a name that some file system takes for `.git`, or a link named `.gitmodules`.
pub(crate) fn git_refuses(path: &RelPath, is_link: bool) -> bool {
    let options = Options { protect_windows: false, protect_hfs: true, protect_ntfs: true };
    let refuses = |part: &[u8], mode| gix_validate::path::component(part.as_bstr(), mode, options).is_err();
    // NTFS also treats a backslash as a separator.
    let names = || {
        path.as_bytes()
            .split(|byte| b"/\\".contains(byte))
            .filter(|name| !matches!(*name, b"" | b"." | b".."))
    };
    names().any(|name| refuses(name, None))
        || is_link && names().any(|name| refuses(name, Some(Mode::Symlink)))
}
