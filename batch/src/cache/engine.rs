//! Identifies this version of retrocheck and its libraries, without the time that hashing 200 MB of code would take.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::hash::{Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{fs, io};

/// Feeds `hasher` the inode, size and times of the binary and of each loaded library, such as Z3.
///
/// Any write to a file alters its change time. A file that was replaced since it was loaded is an error.
pub fn identify(hasher: &mut impl Hasher) -> io::Result<()> {
    let mappings = fs::read("/proc/self/maps")?;
    let paths: BTreeSet<&Path> = mappings.split(|&byte| byte == b'\n').filter_map(path_of_code).collect();
    for path in paths.into_iter().chain([Path::new("/proc/self/exe")]) {
        let file = fs::metadata(path)?;
        (file.ino(), file.size(), file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()).hash(hasher);
    }
    Ok(())
}

/// The file of an executable mapping, from a line such as `ADDRESSES r-xp OFFSET DEVICE INODE /PATH`.
fn path_of_code(line: &[u8]) -> Option<&Path> {
    let permissions = line.split(|&byte| byte == b' ').nth(1)?;
    let start = line.iter().position(|&byte| byte == b'/')?;
    permissions.contains(&b'x').then(|| Path::new(OsStr::from_bytes(&line[start..])))
}
