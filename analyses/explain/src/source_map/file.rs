//! The text of a source file, by lines.

use retrocheck_program::source::Span;

pub struct MappedFile<'a> {
    /// As it was on the machine that compiled it.
    pub path: &'a str,
    /// The path without the folders that all the build's own files share.
    pub name: &'a str,
    pub text: &'a [u8],
    line_starts: Vec<u32>,
}

impl<'a> MappedFile<'a> {
    pub(super) fn new(path: &'a str, text: &'a [u8]) -> Self {
        let ends_line = |at: &usize| text[*at] == b'\n' || (text[*at] == b'\r' && text.get(at + 1) != Some(&b'\n'));
        let starts = (0..text.len()).filter(ends_line).map(|end| end as u32 + 1);
        Self { path, name: path, text, line_starts: [0].into_iter().chain(starts).collect() }
    }

    pub(super) fn line_of(&self, offset: u32) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    pub(super) fn lines_of(&self, span: Span) -> [u32; 2] {
        [span.start, span.end.saturating_sub(1)].map(|offset| self.line_of(offset))
    }

    /// The text of a line, counted from 1, with its line ending.
    pub fn line(&self, number: u32) -> &'a [u8] {
        let start = |index: usize| self.line_starts.get(index).map_or(self.text.len(), |&start| start as usize);
        &self.text[start((number as usize).saturating_sub(1))..start(number as usize)]
    }

    pub fn lines(&self) -> impl Iterator<Item = &'a [u8]> {
        (1..=self.line_starts.len() as u32).map(|number| self.line(number)).filter(|line| !line.is_empty())
    }
}
