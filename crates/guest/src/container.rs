//! Set-up and shutdown steps that bubblewrap does for the guest, but a container runtime does not.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use rustix::process::{Gid, Uid};
use rustix::thread::{self, CapabilitySet, CapabilitySets};
use takeback_proto::guest::layout::{DISK, USER_ID};

/// A runtime gives capabilities only to root, so the guest starts as root and keeps the one that it needs.
///
/// These system calls affect only the calling thread, so no other thread may exist yet.
pub fn become_user() -> io::Result<()> {
    let (user, group) = (Uid::from_raw(USER_ID), Gid::from_raw(USER_ID));
    for folder in DISK {
        if fs::metadata(folder)?.uid() != USER_ID {
            rustix::fs::chown(folder, Some(user), Some(group))?;
        }
    }
    thread::set_keep_capabilities(true)?;
    thread::set_thread_groups(&[])?;
    thread::set_thread_res_gid(group, group, group)?;
    thread::set_thread_res_uid(user, user, user)?;
    let kept = CapabilitySet::DAC_OVERRIDE;
    let inheritable = CapabilitySet::empty();
    thread::set_capabilities(None, CapabilitySets { effective: kept, permitted: kept, inheritable })?;
    // Restores access for an app that has removed its own permissions from one of these folders.
    DISK.into_iter().try_for_each(|folder| fs::set_permissions(folder, Permissions::from_mode(0o700)))
}

/// The host reads the guest's exit code 0 as proof that this succeeded.
pub fn kill_all_and_sync() -> io::Result<()> {
    // SAFETY: `kill` touches no memory. We are pid 1, so -1 means the others in our own pid namespace.
    unsafe { libc::kill(-1, libc::SIGKILL) };
    DISK.into_iter().try_for_each(|folder| Ok(rustix::fs::syncfs(File::open(folder)?)?))
}
