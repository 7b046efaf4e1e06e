//! A file of the cache: records that any number of checks append, each a length, a checksum and a body.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::SystemTime;

use bincode::config::{Config, legacy};
use bincode::serde::{decode_from_slice, encode_to_vec};
use nix::fcntl::OFlag;
use nix::unistd::geteuid;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{CacheKey, MAX_BYTES};

/// All the records of a file. A damaged file is an error, and is removed so that later records start a sound one.
pub fn read<T: DeserializeOwned>(path: &Path, key: CacheKey) -> io::Result<Vec<T>> {
    let file = open(path, OpenOptions::new().read(true))?;
    // Where the file system has no locks, an append under way may look like damage, which only costs a replay.
    let _ = file.lock_shared();
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(MAX_BYTES) as usize);
    (&file).take(MAX_BYTES).read_to_end(&mut bytes)?;
    let Some(records) = parse(&bytes, key) else {
        fs::remove_file(path)?;
        return Err(ErrorKind::InvalidData.into());
    };
    // Trimming goes by this time. Setting it fails harmlessly in a read-only store.
    let _ = file.set_modified(SystemTime::now());
    Ok(records)
}

pub fn append(path: &Path, key: CacheKey, record: &impl Serialize) -> io::Result<()> {
    let body = encode_to_vec(record, encoding()).map_err(io::Error::other)?;
    let header = [body.len() as u64, checksum(&body, key)].map(u64::to_le_bytes);
    let mut file = open(path, OpenOptions::new().append(true).create(true).mode(0o600))?;
    let _ = file.lock();
    file.write_all(&[header.as_flattened(), &body].concat())
}

/// Opens only a plain file of this user's: not a link to another file, nor a pipe that would block.
fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    let file = options.custom_flags((OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK).bits()).open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() && metadata.uid() == geteuid().as_raw() {
        Ok(file)
    } else {
        Err(ErrorKind::PermissionDenied.into())
    }
}

fn parse<T: DeserializeOwned>(mut bytes: &[u8], key: CacheKey) -> Option<Vec<T>> {
    let mut records = Vec::new();
    while !bytes.is_empty() {
        let (length, rest) = bytes.split_first_chunk()?;
        let (sum, rest) = rest.split_first_chunk()?;
        let (body, rest) = rest.split_at_checked(usize::from_le_bytes(*length))?;
        (u64::from_le_bytes(*sum) == checksum(body, key)).then_some(())?;
        records.push(decode_from_slice(body, encoding()).ok()?.0);
        bytes = rest;
    }
    Some(records)
}

/// Seeded with the key, so that a record is not valid under another file's name.
fn checksum(body: &[u8], key: CacheKey) -> u64 {
    xxh3_64_with_seed(body, key.0 as u64)
}

fn encoding() -> impl Config {
    legacy().with_limit::<{ MAX_BYTES as usize }>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_damage_changes_a_record() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let records = ["holds", "violated"].map(String::from);
        records.iter().for_each(|record| append(&path, CacheKey(1), record).unwrap());
        assert_eq!(read::<String>(&path, CacheKey(1)).unwrap(), records);

        let bytes = fs::read(&path).unwrap();
        for bit in 0..bytes.len() * 8 {
            let mut flipped = bytes.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            assert_eq!(parse::<String>(&flipped, CacheKey(1)), None, "bit {bit}");
            assert!(records.starts_with(&parse(&bytes[..bit / 8], CacheKey(1)).unwrap_or_default()));
        }
        assert!(read::<String>(&path, CacheKey(2)).is_err());
        assert!(!path.exists());
    }
}
