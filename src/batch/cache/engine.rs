//! Tells this engine from any other, without the time that it would take to read 200 MB of code.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::hash::{Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{fs, io};

/// Feeds `hasher` the identity of the binary and of each library that is loaded, Z3 and LLVM among them.
///
/// No write to a file leaves its change time as it was. One that was replaced since it was loaded is an error.
pub fn identify(hasher: &mut impl Hasher) -> io::Result<()> {
    let mappings = fs::read("/proc/self/maps")?;
    let paths: BTreeSet<&Path> = mappings.split(|&byte| byte == b'\n').filter_map(path_of_code).collect();
    for path in paths.into_iter().chain([Path::new("/proc/self/exe")]) {
        let file = fs::metadata(path)?;
        (file.ino(), file.size(), file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()).hash(hasher);
    }
    Ok(())
}

/// A line is `ADDRESSES r-xp OFFSET DEVICE INODE /PATH`.
fn path_of_code(line: &[u8]) -> Option<&Path> {
    let permissions = line.split(|&byte| byte == b' ').nth(1)?;
    let start = line.iter().position(|&byte| byte == b'/')?;
    permissions.contains(&b'x').then(|| Path::new(OsStr::from_bytes(&line[start..])))
}
