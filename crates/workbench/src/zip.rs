//! Writing stored files as a zip.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Seek},
};

use jiff::{Timestamp, tz::TimeZone};
use takeback_error::{Error, Result};
use takeback_history::{Entry, EntryKind, Objects};
use takeback_proto::RelPath;
use zip::{DateTime, ZipWriter, write::SimpleFileOptions};

/// Writes the zip into `file`, and returns that rewound.
pub fn write_zip<'a>(
    file: File,
    objects: &Objects,
    files: impl Iterator<Item = (&'a RelPath, Entry)>,
    time: Timestamp,
) -> Result<File> {
    let write = || {
        let mut zip = ZipWriter::new(BufWriter::new(file)).set_auto_large_file();
        let options = SimpleFileOptions::default().last_modified_time(dos_time(time));
        for (path, entry) in files {
            add(&mut zip, objects, path, entry, options)?;
        }
        let mut file = zip.finish()?.into_inner()?;
        file.rewind().map(|()| file)
    };
    write().map_err(Error::io("the zip"))
}

fn add(
    zip: &mut ZipWriter<BufWriter<File>>,
    objects: &Objects,
    path: &RelPath,
    entry: Entry,
    options: SimpleFileOptions,
) -> io::Result<()> {
    if entry.is_folder() {
        return Ok(zip.add_directory(path.to_string(), options)?);
    }
    let mut content = objects.open_entry(entry).map_err(io::Error::other)?.content;
    if entry.kind == EntryKind::Link {
        let mut target = Vec::new();
        content.read_to_end(&mut target)?;
        return Ok(zip.add_symlink(path, String::from_utf8_lossy(&target), options)?);
    }
    let mode = if entry.is_executable() { 0o755 } else { 0o644 };
    zip.start_file(path, options.unix_permissions(mode))?;
    io::copy(&mut content, zip).map(drop)
}

fn dos_time(time: Timestamp) -> DateTime {
    let time = TimeZone::UTC.to_datetime(time);
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(i8::unsigned_abs);
    DateTime::from_date_and_time(time.year().unsigned_abs(), month, day, hour, minute, second)
        .unwrap_or_default()
}
