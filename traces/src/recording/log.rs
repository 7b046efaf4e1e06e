//! Reads a log's records, passing over the bodies of a long log's blocks.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::time::{Duration, UNIX_EPOCH};

use xxhash_rust::xxh64::xxh64;

use super::block::check;
use super::{
    Block, BlockSlice, Inheritance, Progress, RecordedStream, Recording, Source, StreamData, StreamKey, version1,
};
use crate::error::check_format;
use crate::format::log::{self, HeaderWords, RecordHeader};
use crate::format::{self, MAX_MODULES, MAX_TEXT_BYTES, chunk};
use crate::id::ProcessId;
use crate::words::{read_words, take_words};
use crate::{Ending, ModuleId, StoreError};

/// The blocks of a log up to this size are read with it, in one system call.
pub const SMALL_LOG: u64 = 8192;

/// The length of a log that may be growing, with a reader at its start; `None` if it is empty.
///
/// The header is read first, so that it cannot count a stream that lies past that length.
pub fn length_of_growing(file: File) -> io::Result<Option<(u64, BufReader<File>)>> {
    let mut reader = BufReader::new(file);
    if reader.fill_buf()?.is_empty() {
        return Ok(None);
    }
    Ok(Some((reader.get_ref().metadata()?.len(), reader)))
}

/// What a log says of itself, beside what it says of its process.
pub struct Framing {
    pub version: u64,
    /// Of the file that its keeper was to end, or 0.
    pub identity: u64,
    /// False if its header counts more streams than it opens.
    pub has_all_streams: bool,
    /// Whether its last record is an end.
    pub has_end: bool,
}

/// Reads the records that are whole.
pub fn read(source: &Source, reader: &mut BufReader<File>) -> Result<(Recording, Framing), StoreError> {
    let Source { path, length, .. } = source;
    let unreadable = StoreError::unreadable(path);
    let words @ [magic, version, third, fourth] = read_words(reader).map_err(&unreadable)?;
    check_format(path, [magic, version], format::LOG_MAGIC)?;
    let (status, further_streams, identity) = if version == 1 { (third, fourth, 0) } else { (0, 0, third) };
    if ![version1::STATUS_INTACT, version1::STATUS_LOST].contains(&status) {
        return Err(StoreError::damaged(path, "its status is wrong"));
    }
    if version > 1 && words != log::header(identity, xxh64) {
        return Err(StoreError::damaged(path, "its header is wrong"));
    }

    let mut recording = Recording {
        origin: source.process,
        started: UNIX_EPOCH,
        program: String::new(),
        label: Default::default(),
        modules: Vec::new(),
        streams: Vec::with_capacity(1),
        calls: BTreeMap::new(),
        one_in: 1,
        ancestry: 0,
        lost_activity: status == version1::STATUS_LOST,
        exited: false,
        is_end_known: false,
        is_only_a_past: false,
        progress: Progress::default(),
    };
    let (mut offset, mut body, mut end) = (log::FIRST_RECORD, Vec::new(), None);
    let mut streams_at_gaps = BTreeSet::new();
    while offset + RecordHeader::SIZE <= *length {
        let mut words = HeaderWords::default();
        reader.read_exact(words.as_flattened_mut()).map_err(&unreadable)?;
        let header = RecordHeader::from_words(words, offset, xxh64)
            .filter(|header| header.stored_length <= header.length && header.length as usize <= log::MAX_BODY_BYTES)
            .filter(|header| header.kind == log::BLOCK || header.stored_length == header.length)
            .filter(|header| (header.kind == log::START) == (offset == log::FIRST_RECORD))
            .filter(|header| (header.kind == log::RESUME) == end.is_some())
            .ok_or_else(|| StoreError::damaged(path, "a record's header is wrong"))?;
        let body_offset = offset + RecordHeader::SIZE;
        let next = body_offset + u64::from(header.stored_length);
        if next > *length {
            break;
        }
        let is_read = header.kind != log::BLOCK || *length <= SMALL_LOG;
        if is_read {
            body.resize(header.stored_length as usize, 0);
            reader.read_exact(&mut body).map_err(&unreadable)?;
        } else {
            reader.seek_relative(header.stored_length.into()).map_err(&unreadable)?;
        }
        let fits = if header.kind == log::BLOCK {
            let kept = is_read.then(|| body[..].into());
            let block = Block::in_log(path.clone(), source.start + body_offset, header, kept);
            let slice = BlockSlice::whole(block);
            let slice = slice.map(|it| BlockSlice { follows_gap: streams_at_gaps.remove(&header.stream), ..it });
            open_stream(&mut recording, &header).map(|stream| stream.data.slices.extend(slice))
        } else if header.kind == log::GAP {
            check(path, &header, &body)?;
            open_stream(&mut recording, &header).map(|_| _ = streams_at_gaps.insert(header.stream))
        } else {
            check(path, &header, &body)?;
            end = (header.kind == log::END).then(|| body.clone());
            apply(&mut recording, source.process, &header, &body)
        };
        fits.ok_or_else(|| StoreError::damaged(path, "a record does not belong where it is"))?;
        offset = next;
    }
    recording.progress.logged = offset;
    if let Some(body) = &end {
        apply_end(&mut recording, body).ok_or_else(|| StoreError::damaged(path, "its end does not fit its streams"))?;
    }
    let has_all_streams = further_streams < recording.streams.len().max(1) as u64;
    Ok((recording, Framing { version, identity, has_all_streams, has_end: end.is_some() }))
}

/// A stream that it does not name is lost.
fn apply_end(recording: &mut Recording, mut body: &[u8]) -> Option<()> {
    let [flags] = take_words(&mut body)?;
    (recording.exited, recording.is_end_known) = (flags & log::EXITED != 0, flags & log::UNSEEN == 0);
    while !body.is_empty() {
        let [word] = take_words(&mut body)?;
        let position = recording.position_of(word as u32)?;
        let stream = Some(&mut recording.streams[position]).filter(|stream| !stream.is_closed)?;
        (stream.data.ending, stream.data.disturbed) = (Ending::of_word(word >> 32 & 0xff)?, (word >> 40) as u8);
    }
    recording.streams.iter_mut().for_each(|stream| stream.is_closed = true);
    Some(())
}

fn open_stream<'a>(recording: &'a mut Recording, header: &RecordHeader) -> Option<&'a mut RecordedStream> {
    let position = recording.position_of(header.stream)?;
    Some(&mut recording.streams[position]).filter(|stream| !stream.is_closed)
}

/// `None` if the record makes no sense.
fn apply(recording: &mut Recording, id: ProcessId, header: &RecordHeader, mut body: &[u8]) -> Option<()> {
    match header.kind {
        log::START => {
            let [high, low, nanoseconds, flags] = take_words(&mut body)?;
            (id == ProcessId([high, low])).then_some(())?;
            recording.started = UNIX_EPOCH + Duration::from_nanos(nanoseconds);
            recording.ancestry = flags & log::ANCESTRY;
            recording.is_only_a_past = flags & log::ONLY_A_PAST != 0;
            if let Some([one_in, high, low]) = take_words(&mut body) {
                (recording.one_in, recording.origin) = (one_in.max(1), ProcessId([high, low]));
            }
        }
        log::PROGRAM => recording.program = text(body)?.into_owned(),
        log::MODULES => {
            while !body.is_empty() {
                (recording.modules.len() < MAX_MODULES).then_some(())?;
                recording.modules.push(ModuleId(take_words(&mut body)?));
            }
        }
        log::LABEL => recording.label = text(body)?.into(),
        log::OPEN => {
            let [kind] = take_words(&mut body).filter(|&[kind]| kind <= format::STREAM_CALLS)?;
            // Threads that start at once may be logged out of turn.
            let position = recording.streams.binary_search_by_key(&header.stream, |stream| stream.number).err()?;
            let mut data = StreamData::default();
            // These words share a record with the kind so that no kill can leave a child without its past.
            if let Some([high, low, stream, seq, length]) = take_words(&mut body) {
                let is_call = kind == format::STREAM_CALLS;
                let key = if is_call { StreamKey::Call(seq) } else { StreamKey::Stream(stream.try_into().ok()?) };
                data.inheritance = Some(Box::new(Inheritance { process: ProcessId([high, low]), key, length }));
            }
            if kind == format::STREAM_CALLS {
                // Only the stream's end can say better of a call that is left under way.
                data.disturbed = chunk::BY_THREAD | chunk::BY_HANDLER;
            }
            recording.streams.insert(position, RecordedStream { number: header.stream, kind, is_closed: false, data });
        }
        log::CLOSE => {
            let ([ending], stream) = (take_words(&mut body)?, open_stream(recording, header)?);
            (stream.is_closed, stream.data.ending) = (true, Ending::of_word(ending)?);
        }
        log::EXIT => (recording.exited, recording.is_end_known) = (true, true),
        log::LOST => recording.lost_activity = true,
        log::END | log::RESUME => {}
        _ => return None,
    }
    Some(())
}

/// A byte that is not UTF-8 becomes three, and a rewritten log keeps those.
pub fn text(bytes: &[u8]) -> Option<std::borrow::Cow<'_, str>> {
    Some(String::from_utf8_lossy(bytes)).filter(|text| text.len() <= 3 * MAX_TEXT_BYTES)
}
