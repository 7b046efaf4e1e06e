//! Today's source files: which line of an archived file is which of theirs, and how comments are added to them.

mod draft;
mod listing;

pub use self::draft::Draft;
pub use self::listing::{Listing, counterpart};

/// Stands for a file's bytes. A line's number means something only in the version that it was seen in.
pub fn version(text: &[u8]) -> String {
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(text))
}

/// Each with its end, which may be that of any system.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.chunk_by(|&byte, &next| byte != b'\n' && (byte != b'\r' || next == b'\n'))
}

/// Without the line's end, or the mark with which a file may begin.
pub fn text_of(line: &[u8]) -> String {
    String::from_utf8_lossy(line).trim_start_matches('\u{feff}').trim_end().to_owned()
}

/// Tells the line of an offset, from 1.
pub fn line_finder(text: &[u8]) -> impl Fn(usize) -> u32 + use<> {
    let ends = lines(text).scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    let ends = Vec::from_iter(ends);
    move |offset| ends.partition_point(|&end| end <= offset) as u32 + 1
}
