//! Reads a log's records, passing over the bodies of a long log's blocks.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use xxhash_rust::xxh64::xxh64;

use super::block::unpack;
use super::{Block, Inheritance, Piece, ProcessId, RecordedStream, Recording, ending_of, take_words};
use crate::error::check_format;
use crate::format::log::{self, HeaderWords, RecordHeader};
use crate::format::{self, buffer};
use crate::{ModuleId, StoreError};

/// The blocks of a log up to this size are kept, since opening it again would cost as much as listing it did.
const SMALL_LOG: u64 = 1024;

/// A process that dies while it appends leaves half a record, and then it `has_buffers` too.
pub(super) fn read(id: ProcessId, path: &Path, has_buffers: bool) -> Result<Option<Recording>, StoreError> {
    let unreadable = StoreError::unreadable(path);
    let file = File::open(path).map_err(&unreadable)?;
    let size = file.metadata().map_err(&unreadable)?.len();
    if size == 0 {
        return Ok(None);
    }
    let mut reader = BufReader::new(file);
    let mut words = [[0; 8]; 3];
    reader.read_exact(words.as_flattened_mut()).map_err(&unreadable)?;
    let [magic, version, status] = words.map(u64::from_le_bytes);
    check_format(path, [magic, version], format::LOG_MAGIC)?;
    if ![log::STATUS_INTACT, log::STATUS_LOST].contains(&status) {
        return Err(StoreError::damaged(path, "its status is wrong"));
    }

    let mut recording = Recording {
        path: path.to_owned(),
        started: UNIX_EPOCH,
        program: String::new(),
        label: String::new(),
        modules: Vec::new(),
        streams: BTreeMap::new(),
        calls: BTreeMap::new(),
        parent_had_company: false,
        lost_activity: status == log::STATUS_LOST,
        exited: false,
        stored_bytes: size,
    };
    let shared_path: Arc<Path> = path.into();
    let mut offset = log::FIRST_RECORD;
    while offset + RecordHeader::SIZE <= size {
        let mut words = HeaderWords::default();
        reader.read_exact(words.as_flattened_mut()).map_err(&unreadable)?;
        let header = RecordHeader::from_words(words, offset, xxh64)
            .filter(|header| header.stored_length <= header.length && header.length as usize <= buffer::SIZE)
            .filter(|header| (header.kind == log::START) == (offset == log::FIRST_RECORD))
            .ok_or_else(|| StoreError::damaged(path, "a record's header is wrong"))?;
        let body_offset = offset + RecordHeader::SIZE;
        let end = body_offset + u64::from(header.stored_length);
        if end > size {
            break;
        }
        let fits = if header.kind == log::BLOCK {
            let mut kept = (size <= SMALL_LOG).then(|| vec![0; header.stored_length as usize].into_boxed_slice());
            match &mut kept {
                Some(body) => reader.read_exact(body).map_err(&unreadable)?,
                None => reader.seek_relative(header.stored_length.into()).map_err(&unreadable)?,
            }
            let block = Block::in_log(shared_path.clone(), body_offset, header, kept);
            open_stream(&mut recording, &header).map(|stream| stream.pieces.extend(Piece::whole(block)))
        } else {
            let mut stored = vec![0; header.stored_length as usize];
            reader.read_exact(&mut stored).map_err(&unreadable)?;
            apply(&mut recording, id, &header, &unpack(path, &header, stored)?)
        };
        fits.ok_or_else(|| StoreError::damaged(path, "a record does not belong where it is"))?;
        offset = end;
    }
    if offset != size && !has_buffers {
        return Err(StoreError::damaged(path, "it is cut short"));
    }
    Ok(Some(recording))
}

fn open_stream<'a>(recording: &'a mut Recording, header: &RecordHeader) -> Option<&'a mut RecordedStream> {
    recording.streams.get_mut(&header.stream).filter(|stream| stream.ending.is_none())
}

/// `None` if the record makes no sense.
fn apply(recording: &mut Recording, id: ProcessId, header: &RecordHeader, mut body: &[u8]) -> Option<()> {
    match header.kind {
        log::START => {
            let [high, low, nanoseconds, flags] = take_words(&mut body)?;
            (id == ProcessId([high, low])).then_some(())?;
            recording.started = UNIX_EPOCH + Duration::from_nanos(nanoseconds);
            recording.parent_had_company = flags & log::PARENT_HAD_COMPANY != 0;
        }
        log::PROGRAM => recording.program = String::from_utf8_lossy(body).into_owned(),
        log::MODULES => {
            while !body.is_empty() {
                recording.modules.push(ModuleId(take_words(&mut body)?));
            }
        }
        log::LABEL => recording.label = String::from_utf8_lossy(body).into_owned(),
        log::OPEN => {
            let [kind] = take_words(&mut body).filter(|&[kind]| kind <= format::STREAM_CALLS)?;
            let stream = RecordedStream { kind, inheritance: None, pieces: Vec::new(), ending: None };
            recording.streams.insert(header.stream, stream).is_none().then_some(())?;
            // These words share a record with the kind so that no kill can leave a child without its past.
            if let Some([high, low, stream, seq, length]) = take_words(&mut body) {
                let (process, stream) = (ProcessId([high, low]), stream.try_into().ok()?);
                open_stream(recording, header)?.inheritance = Some(Inheritance { process, stream, seq, length });
            }
        }
        log::CLOSE => {
            let [ending] = take_words(&mut body)?;
            open_stream(recording, header)?.ending = Some(ending_of(ending)?);
        }
        log::EXIT => recording.exited = true,
        _ => return None,
    }
    Some(())
}
