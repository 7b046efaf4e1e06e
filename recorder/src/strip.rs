//! Finds the archive in an executable or shared library, so that it can be taken out.

use std::mem::offset_of;
use std::ops::Range;

use object::{Object, ObjectKind, ObjectSection};
use retrocheck_traces::format::UNIT_MAGIC;
use retrocheck_traces::protocol::{ARCHIVE_SECTION, LINK_SECTION, SHARED_SECTION, UNITS_SECTION, UnitDescriptor};
use retrocheck_traces::{SealedModule, SealedPart};

/// The words before the link record in its section.
const LINK_HEADER_BYTES: usize = 40;

#[derive(Debug, thiserror::Error)]
pub enum StripError {
    #[error("it is not an executable or shared library for Linux")]
    NotLinked,
    #[error("it was not linked by `retrocheck cc`, or has lost its section headers")]
    NotRecorded,
    #[error("its archive is damaged")]
    Damaged,
}

/// Gives the archive, and leaves zeros where it was. Nothing else moves, so the program is the same.
///
/// `None` if that was done before.
pub fn take_archive(binary: &mut [u8]) -> Result<Option<SealedModule>, StripError> {
    let file = object::File::parse(&*binary).map_err(|_| StripError::NotLinked)?;
    if !matches!(file.kind(), ObjectKind::Executable | ObjectKind::Dynamic) {
        return Err(StripError::NotLinked);
    }
    let [link, descriptors, archive, shared] =
        [LINK_SECTION, UNITS_SECTION, ARCHIVE_SECTION, SHARED_SECTION].map(|name| {
            let (start, length) = file.section_by_name(name)?.file_range()?;
            Some(start as usize..start.checked_add(length)? as usize).filter(|range| range.end <= binary.len())
        });
    let (link, archive) = (link.ok_or(StripError::NotRecorded)?, archive.unwrap_or_default());
    let (record, hash) = link_record(binary, link).ok_or(StripError::Damaged)?;
    if binary[record.clone()].iter().all(|&byte| byte == 0) {
        return Ok(None);
    }

    let mut parts = vec![sealed(&binary[record.clone()], hash).ok_or(StripError::Damaged)?];
    // Descriptors point to their archives only once the loader has relocated them, so those are found by content.
    let mut starts = Vec::from_iter(memchr::memmem::find_iter(&binary[archive.clone()], &UNIT_MAGIC.to_le_bytes()));
    for descriptor in binary[descriptors.unwrap_or_default()].chunks(size_of::<UnitDescriptor>()) {
        let unit = take_unit(descriptor, &binary[archive.clone()], &mut starts);
        parts.push(unit.ok_or(StripError::Damaged)?);
    }
    let shared = shared.unwrap_or_default();
    let module = SealedModule { parts, shared: binary[shared.clone()].to_vec() };
    [record, archive, shared].into_iter().for_each(|range| binary[range].fill(0));
    Ok(Some(module))
}

fn link_record(binary: &[u8], section: Range<usize>) -> Option<(Range<usize>, [u64; 2])> {
    let [_, low, high, length] = words(&binary[section.clone()], 0)?;
    let start = section.start + LINK_HEADER_BYTES;
    let end = start.checked_add(length as usize).filter(|&end| end <= section.end)?;
    Some((start..end, [low, high]))
}

/// Linkers keep both sections in one order, so the first of `starts` is nearly always the one.
fn take_unit(descriptor: &[u8], archive: &[u8], starts: &mut [usize]) -> Option<SealedPart> {
    let [length] = words(descriptor, offset_of!(UnitDescriptor, archive_length))?;
    let hash = words(descriptor, offset_of!(UnitDescriptor, hash))?;
    let found =
        |(index, &start): (usize, &usize)| Some((index, sealed(archive[start..].get(..length as usize)?, hash)?));
    let (index, unit) = starts.iter().enumerate().find_map(found)?;
    // Equal units may share one archive, so it stays a candidate.
    starts.rotate_left(index + 1);
    Some(unit)
}

fn sealed(bytes: &[u8], hash: [u64; 2]) -> Option<SealedPart> {
    Some(SealedPart::of(bytes.to_vec())).filter(|unit| unit.hash == hash)
}

fn words<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u64; N]> {
    Some(bytes.get(offset..)?.as_chunks().0.first_chunk()?.map(u64::from_le_bytes))
}
