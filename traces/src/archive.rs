//! Archives: sealed parts, and the module files that hold them. What a part's payload means is not known here.
//!
//! A module's id covers its link record and its units. A unit lists the hashes of the *shared* parts that it needs, so
//! the id covers those too, though the program never has to read them to find it.

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;
use xxhash_rust::xxh64::xxh64;

use crate::error::{StoreError, check_format};
use crate::words::take_words;
use crate::{files, format};

/// The most that a module may take or unpack to. A shared part counts each time that it is used.
const MAX_MODULE_BYTES: usize = 1 << 31;
const ARCHIVE_COMPRESSION_LEVEL: i32 = 9;

/// One of a run's modules, as the store keeps it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StoredModule {
    /// An executable or shared library: the payload of its link record, and its units in the order of their function
    /// numbers. `version` says how they are encoded.
    Linked { version: u64, link: Vec<u8>, units: Vec<StoredUnit> },
    /// The words of [`format::bindings`].
    Bindings(Vec<u64>),
}

/// The payloads that were given to [`SealedUnit::new`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredUnit {
    pub own: Vec<u8>,
    pub shared: Vec<Arc<[u8]>>,
}

/// A hash of all that a module holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ModuleId(pub [u64; 2]);

impl fmt::Display for ModuleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}{:016x}", self.0[0], self.0[1])
    }
}

/// A payload that has been compressed and given its header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SealedPart {
    pub bytes: Vec<u8>,
    /// Of `bytes`.
    pub hash: [u64; 2],
}

impl SealedPart {
    pub fn of(bytes: Vec<u8>) -> Self {
        Self { hash: hash_of(&bytes), bytes }
    }

    fn seal(header: impl IntoIterator<Item = u64>, payload: &[u8]) -> Self {
        let mut bytes = Vec::from_iter(header.into_iter().flat_map(u64::to_le_bytes));
        bytes.extend(zstd::bulk::compress(payload, ARCHIVE_COMPRESSION_LEVEL).expect("zstd compresses any bytes"));
        Self::of(bytes)
    }

    /// As it stands in a module file: after its length.
    pub fn framed(&self) -> Vec<u8> {
        [&(self.bytes.len() as u64).to_le_bytes(), &self.bytes[..]].concat()
    }
}

/// A unit as its object file carries it. A link record is sealed as a unit without shared parts.
pub struct SealedUnit {
    pub own: SealedPart,
    /// Each once.
    pub shared: Vec<SealedPart>,
}

impl SealedUnit {
    pub fn new(own: &[u8], shared: &[Vec<u8>]) -> Self {
        let seal = |payload: &Vec<u8>| SealedPart::seal([format::SHARED_MAGIC, format::VERSION], payload);
        let mut shared = Vec::from_iter(shared.iter().map(seal));
        let header = [format::UNIT_MAGIC, format::VERSION, shared.len() as u64];
        let own = SealedPart::seal(header.into_iter().chain(shared.iter().flat_map(|part| part.hash)), own);
        shared.sort_unstable_by_key(|part| part.hash);
        shared.dedup();
        Self { own, shared }
    }
}

/// The archive of an executable or shared library, as the binary holds it.
pub struct SealedModule {
    /// The link record, and then the units.
    pub parts: Vec<SealedPart>,
    /// The shared parts end to end, each [`SealedPart::framed`].
    pub shared: Vec<u8>,
}

impl SealedModule {
    /// A module file is its magic and version, and then each part after its length.
    pub(crate) fn file(&self) -> (ModuleId, Vec<u8>) {
        let mut file = [format::MODULE_MAGIC, format::VERSION].map(u64::to_le_bytes).concat();
        self.parts.iter().for_each(|part| file.extend(part.framed()));
        file.extend(&self.shared);
        (module_id(self.parts.iter().map(|part| part.hash)), file)
    }
}

fn module_id(hashes: impl Iterator<Item = [u64; 2]>) -> ModuleId {
    ModuleId(hashes.fold([0; 2], |id, hash| format::extend_module_id(id, hash, xxh64)))
}

fn has_magic(part: &[u8], magic: u64) -> bool {
    part.starts_with(&magic.to_le_bytes())
}

fn hash_of(sealed: &[u8]) -> [u64; 2] {
    if has_magic(sealed, format::bindings::MAGIC) {
        return format::bindings::hash(sealed, xxh64);
    }
    let hash = xxh3_128(sealed);
    [hash as u64, (hash >> 64) as u64]
}

/// Unpacks only the first `units` units.
pub(crate) fn read_module(path: &Path, id: &ModuleId, units: usize) -> Result<StoredModule, StoreError> {
    let ((file, metadata), mut bytes) = (files::open(path)?, Vec::new());
    if metadata.len() >= MAX_MODULE_BYTES as u64 {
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
    let (shared, parts): (Vec<_>, Vec<_>) = parts.into_iter().partition(|part| has_magic(part, format::SHARED_MAGIC));
    if module_id(parts.iter().map(|part| hash_of(part))) != *id {
        return Err(StoreError::damaged(path, MISNAMED));
    }

    let mut first = *parts.first().ok_or_else(cut_short)?;
    let [magic, version] = take_words(&mut first).ok_or_else(cut_short)?;
    if magic == format::bindings::MAGIC {
        check_format(path, [magic, version], format::bindings::MAGIC)?;
        return Ok(StoredModule::Bindings(first.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()));
    }

    let sealed = shared.into_iter().map(|part| (hash_of(part), part)).collect();
    let mut unpacker = Unpacker { path, sealed, unpacked: FxHashMap::default(), room: MAX_MODULE_BYTES };
    let link = unpacker.unit(parts[0])?.own;
    let units = parts[1..].iter().take(units).map(|part| unpacker.unit(part)).collect::<Result<_, _>>()?;
    Ok(StoredModule::Linked { version, link, units })
}

const MISNAMED: &str = "its contents do not match its name";

/// Unpacks the parts of one module file.
struct Unpacker<'a> {
    path: &'a Path,
    /// The shared parts, by their hashes.
    sealed: FxHashMap<[u64; 2], &'a [u8]>,
    /// The payloads of those that a unit has needed.
    unpacked: FxHashMap<[u64; 2], Arc<[u8]>>,
    /// What is left of [`MAX_MODULE_BYTES`].
    room: usize,
}

impl Unpacker<'_> {
    fn unit(&mut self, mut part: &[u8]) -> Result<StoredUnit, StoreError> {
        let [magic, version] = self.words(&mut part)?;
        check_format(self.path, [magic, version], format::UNIT_MAGIC)?;
        let [count] = if version == 1 { [0] } else { self.words(&mut part)? };
        let shared = (0..count).map(|_| self.words(&mut part).and_then(|hash| self.shared(hash)));
        let (shared, own) = (shared.collect::<Result<_, _>>()?, self.decompress(part)?);
        self.spend(own.len())?;
        Ok(StoredUnit { own, shared })
    }

    fn shared(&mut self, hash: [u64; 2]) -> Result<Arc<[u8]>, StoreError> {
        if !self.unpacked.contains_key(&hash) {
            let mut part = *self.sealed.get(&hash).ok_or_else(|| StoreError::damaged(self.path, MISNAMED))?;
            check_format(self.path, self.words(&mut part)?, format::SHARED_MAGIC)?;
            self.unpacked.insert(hash, self.decompress(part)?.into());
        }
        let payload = self.unpacked[&hash].clone();
        self.spend(payload.len()).map(|()| payload)
    }

    /// Stops just past the room that is left, so that [`Self::spend`] then fails.
    fn decompress(&self, frame: &[u8]) -> Result<Vec<u8>, StoreError> {
        let mut payload = Vec::new();
        let decoder = zstd::Decoder::with_buffer(frame);
        let unpacked = decoder.and_then(|decoder| decoder.take(self.room as u64 + 1).read_to_end(&mut payload));
        unpacked.map(|_| payload).map_err(|_| self.damaged())
    }

    fn spend(&mut self, bytes: usize) -> Result<(), StoreError> {
        self.room = self.room.checked_sub(bytes).ok_or_else(|| self.damaged())?;
        Ok(())
    }

    fn words<const N: usize>(&self, part: &mut &[u8]) -> Result<[u64; N], StoreError> {
        take_words(part).ok_or_else(|| self.damaged())
    }

    fn damaged(&self) -> StoreError {
        StoreError::damaged(self.path, "a unit cannot be unpacked")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its two units both have the part `header`, and one has it twice.
    fn sample() -> (StoredModule, ModuleId, Vec<u8>) {
        let (link, header) = (b"link".to_vec(), b"header".to_vec());
        let payloads =
            [(b"first".to_vec(), vec![header.clone(), Vec::new(), header.clone()]), (Vec::new(), vec![header])];
        let [first, second] = payloads.each_ref().map(|(own, shared)| SealedUnit::new(own, shared));
        let shared = first.shared.iter().flat_map(SealedPart::framed).collect();
        let (id, file) =
            SealedModule { parts: vec![SealedUnit::new(&link, &[]).own, first.own, second.own], shared }.file();
        let units =
            payloads.map(|(own, shared)| StoredUnit { own, shared: shared.into_iter().map(Arc::from).collect() });
        (StoredModule::Linked { version: format::VERSION, link, units: units.into() }, id, file)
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
