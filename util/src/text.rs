//! Text files as any editor saves them: with or without a byte-order mark, in any encoding, with any line ends.

use std::io;
use std::path::Path;

/// The text after its UTF-8 byte-order mark, if it has one.
pub fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// The offset at which the text starts: past its byte-order mark, or 0.
pub fn start(text: &[u8]) -> usize {
    text.len() - without_bom(text).len()
}

/// Reads a file without its byte-order mark. Where offsets into the file matter, keep its bytes and use [`start`].
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut text = std::fs::read(path)?;
    text.drain(..start(&text));
    Ok(text)
}

/// Splits after each `\n`, `\r\n` and lone `\r`. The lines keep their ends.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.chunk_by(|&byte, &next| byte != b'\n' && (byte != b'\r' || next == b'\n'))
}

/// Decodes one line, without a byte-order mark, trailing white space or line end.
pub fn decode_line(line: &[u8]) -> String {
    String::from_utf8_lossy(without_bom(line)).trim_end().to_owned()
}

/// Gives a function from a byte offset in `text` to its line number, counted from 1.
pub fn line_finder(text: &[u8]) -> impl Fn(usize) -> u32 + use<> {
    let ends = lines(text).scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    let ends = Vec::from_iter(ends);
    move |offset| ends.partition_point(|&end| end <= offset) as u32 + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_line_end_ends_a_line() {
        let text = b"\xef\xbb\xbfa\r\nb\rc \n\n\xe9";
        assert_eq!(Vec::from_iter(lines(text).map(decode_line)), ["a", "b", "c", "", "\u{fffd}"]);
        assert_eq!([start(text), 5, 6, 8, 11, 12].map(line_finder(text)), [1, 1, 2, 3, 4, 5]);
    }
}
