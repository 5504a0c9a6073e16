//! What bubblewrap does for a guest, and a container runtime leaves to the guest itself.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use rustix::process::{Gid, Uid};
use rustix::thread::{self, CapabilitySet, CapabilitySets};
use takeback_proto::guest::layout::{DISK, USER_ID};

/// A runtime gives capabilities only to root, so the guest starts as root and keeps the one that it needs.
///
/// These calls change one thread, so there must be no other yet.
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
    // This lets an app back in that has taken away its own access to one.
    DISK.into_iter().try_for_each(|folder| fs::set_permissions(folder, Permissions::from_mode(0o700)))
}

/// The host takes the exit code 0 to mean that this was done.
pub fn leave_disk_whole() -> io::Result<()> {
    // SAFETY: `kill` touches no memory. We are pid 1, so -1 means the others in our own pid namespace.
    unsafe { libc::kill(-1, libc::SIGKILL) };
    DISK.into_iter().try_for_each(|folder| Ok(rustix::fs::syncfs(File::open(folder)?)?))
}
