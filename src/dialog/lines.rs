//! Maps the line numbers of the last listing in the terminal to today's files, which the review has since added to.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail};
use retrocheck_batch::sources::{AlignedFile, version};
use retrocheck_review::InsertionPoint;

#[derive(Default)]
pub struct ShownLines {
    ranges: Vec<(String, RangeInclusive<u32>)>,
    /// The version of each file that was listed or written to, as the review last knew it.
    versions: BTreeMap<String, String>,
    /// The listed lines before which the review has since inserted one.
    added: Vec<(String, u32)>,
}

fn version_now(file: &str) -> String {
    version(&std::fs::read(file).unwrap_or_default())
}

impl ShownLines {
    /// Notes that a function was listed. `lines` are its first and last in the build.
    pub fn show(&mut self, listing: &AlignedFile, lines: [u32; 2]) {
        let Some(file) = &listing.path else { return };
        let numbers = || listing.between(lines).iter().filter_map(|row| row.today);
        self.ranges.extend(numbers().min().zip(numbers().max()).map(|(first, last)| (file.clone(), first..=last)));
        self.versions.insert(file.clone(), listing.version.clone());
    }

    /// A file that someone else has written to.
    pub fn changed(&self) -> Option<&str> {
        self.versions.iter().find(|(file, known)| version_now(file) != **known).map(|(file, _)| &**file)
    }

    /// Notes that the review has written to the files, and inserted a line before `added` if that is given.
    pub fn note_writing(&mut self, added: Option<(String, u32)>) {
        self.versions.extend(added.iter().map(|(file, _)| (file.clone(), String::new())));
        self.versions.iter_mut().for_each(|(file, known)| *known = version_now(file));
        self.added.extend(added);
    }

    /// Where a line of the listing is now.
    pub fn place(&self, (file, line): &(String, u32)) -> InsertionPoint {
        let above = self.added.iter().filter(|(other, added)| other == file && added <= line).count();
        let version = self.versions.get(file).cloned().unwrap_or_else(|| version_now(file));
        InsertionPoint { file: file.clone(), line: line.saturating_add(above as u32), version }
    }

    /// Splits an answer of the form `LINE: TEXT` or `FILE:LINE: TEXT`.
    pub fn read<'t>(&self, answer: &'t str) -> Result<((String, u32), &'t str)> {
        const FORM: &str = "start with a line's number and a colon, or with FILE:LINE:";
        let (first, rest) = answer.split_once(':').context(FORM)?;
        let Ok(line) = first.trim().parse() else {
            let (line, text) = rest.split_once(':').context(FORM)?;
            return Ok(((first.trim().to_owned(), line.trim().parse().ok().context(FORM)?), text));
        };
        let mut files = self.ranges.iter().filter(|(_, lines)| lines.contains(&line)).map(|(file, _)| file);
        match files.next() {
            Some(file) if files.all(|other| other == file) => Ok(((file.clone(), line), rest)),
            Some(_) => bail!("several of the files shown have a line {line}; start with FILE:{line}:"),
            None => bail!("line {line} is not among those shown; start with FILE:{line}:"),
        }
    }
}
