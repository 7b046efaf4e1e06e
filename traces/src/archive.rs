//! Archives: sealed units, and the module files that hold them.

use std::fmt;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::{xxh3::xxh3_128, xxh64::xxh64};

use crate::error::{StoreError, check_format};
use crate::recording::take_words;
use crate::{files, format};

/// The most that a module may take or unpack to.
const LARGEST_PAYLOAD: usize = 1 << 31;
const ARCHIVE_COMPRESSION_LEVEL: i32 = 3;

/// One of a run's modules, as the store keeps it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StoredModule {
    /// An executable or shared library: the payloads of its link record, and of its units in the order of their
    /// function numbers. `version` says how they are encoded.
    Linked { version: u64, link: Vec<u8>, units: Vec<Vec<u8>> },
    /// The words of [`format::bindings`].
    Bindings(Vec<u64>),
}

/// A hash of all that a module holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ModuleId(pub [u64; 2]);

impl fmt::Display for ModuleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}{:016x}", self.0[0], self.0[1])
    }
}

/// What a `UnitDescriptor` carries.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SealedUnit {
    pub bytes: Vec<u8>,
    /// Of `bytes`. The store checks it, as part of the module's id.
    pub hash: [u64; 2],
}

impl SealedUnit {
    pub fn of(bytes: Vec<u8>) -> Self {
        Self { hash: hash_of(&bytes), bytes }
    }
}

pub fn seal_unit(payload: &[u8]) -> SealedUnit {
    let mut bytes = [format::UNIT_MAGIC, format::VERSION].map(u64::to_le_bytes).concat();
    bytes.extend(zstd::bulk::compress(payload, ARCHIVE_COMPRESSION_LEVEL).expect("zstd compresses any bytes"));
    SealedUnit::of(bytes)
}

fn is_bindings(part: &[u8]) -> bool {
    part.starts_with(&format::bindings::MAGIC.to_le_bytes())
}

fn hash_of(sealed: &[u8]) -> [u64; 2] {
    if is_bindings(sealed) {
        return format::bindings::hash(sealed, xxh64);
    }
    let hash = xxh3_128(sealed);
    [hash as u64, (hash >> 64) as u64]
}

/// A module file is its magic and version, and then sealed parts, each after its length: the link record and the units.
pub(crate) fn module_file(parts: &[SealedUnit]) -> (ModuleId, Vec<u8>) {
    let (mut id, mut file) = ([0; 2], [format::MODULE_MAGIC, format::VERSION].map(u64::to_le_bytes).concat());
    for part in parts {
        id = format::extend_module_id(id, part.hash, xxh64);
        file.extend((part.bytes.len() as u64).to_le_bytes());
        file.extend(&part.bytes);
    }
    (ModuleId(id), file)
}

/// Unpacks only the first `units` units.
pub(crate) fn read_module(path: &Path, id: &ModuleId, units: usize) -> Result<StoredModule, StoreError> {
    let ((file, metadata), mut bytes) = (files::open(path)?, Vec::new());
    if metadata.len() >= LARGEST_PAYLOAD as u64 {
        return Err(StoreError::damaged(path, "it is larger than 2 GiB"));
    }
    file.take(metadata.len()).read_to_end(&mut bytes).map_err(StoreError::unreadable(path))?;
    parse_module(path, id, &bytes, units)
}

fn parse_module(path: &Path, id: &ModuleId, mut bytes: &[u8], units: usize) -> Result<StoredModule, StoreError> {
    let cut_short = || StoreError::damaged(path, "it is cut short");
    check_format(path, take_words(&mut bytes).ok_or_else(cut_short)?, format::MODULE_MAGIC)?;
    let mut parts = Vec::new();
    while !bytes.is_empty() {
        let [length] = take_words(&mut bytes).ok_or_else(cut_short)?;
        parts.push(bytes.split_off(..length as usize).ok_or_else(cut_short)?);
    }
    if parts.iter().fold([0; 2], |id, part| format::extend_module_id(id, hash_of(part), xxh64)) != id.0 {
        return Err(StoreError::damaged(path, "its contents do not match its name"));
    }

    let mut first = *parts.first().ok_or_else(cut_short)?;
    let (has_bindings, [magic, version]) = (is_bindings(first), take_words(&mut first).ok_or_else(cut_short)?);
    if has_bindings {
        check_format(path, [magic, version], format::bindings::MAGIC)?;
        return Ok(StoredModule::Bindings(first.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()));
    }

    let mut room = LARGEST_PAYLOAD;
    let mut payloads = parts.into_iter().map(|part| unseal(path, part, room).inspect(|payload| room -= payload.len()));
    let link = payloads.next().ok_or_else(cut_short)??;
    Ok(StoredModule::Linked { version, link, units: payloads.take(units).collect::<Result<_, _>>()? })
}

fn unseal(path: &Path, mut sealed: &[u8], room: usize) -> Result<Vec<u8>, StoreError> {
    let damaged = || StoreError::damaged(path, "a unit cannot be unpacked");
    check_format(path, take_words(&mut sealed).ok_or_else(damaged)?, format::UNIT_MAGIC)?;
    let mut payload = Vec::new();
    let unpacked =
        zstd::Decoder::with_buffer(sealed).and_then(|decoder| decoder.take(room as u64).read_to_end(&mut payload));
    match unpacked {
        Ok(length) if length < room => Ok(payload),
        _ => Err(damaged()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> (StoredModule, ModuleId, Vec<u8>) {
        let link = b"link".to_vec();
        let units = vec![b"first".to_vec(), Vec::new()];
        let (id, file) = module_file(&[seal_unit(&link), seal_unit(&units[0]), seal_unit(&units[1])]);
        (StoredModule::Linked { version: format::VERSION, link, units }, id, file)
    }

    #[test]
    fn a_module_reads_back() {
        let (module, id, file) = sample();
        assert_eq!(parse_module(Path::new("m"), &id, &file, 2).unwrap(), module);
    }

    #[test]
    fn any_flipped_bit_or_cut_is_refused() {
        let (_, id, file) = sample();
        for bit in 0..file.len() * 8 {
            let mut damaged = file.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert!(parse_module(Path::new("m"), &id, &damaged, 2).is_err(), "bit {bit}");
            assert!(parse_module(Path::new("m"), &id, &file[..bit / 8], 2).is_err(), "cut at {}", bit / 8);
        }
    }
}
