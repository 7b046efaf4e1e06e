//! An archived file line by line, with each line's number in today's file and today's new lines in between.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use retrocheck_spec::is_same_code;
use retrocheck_util::text::{decode_line, lines};
use serde::Serialize;
use similar::{Algorithm, DiffTag};

/// After this long the diff stops looking for matches, and counts the rest as changed.
const TIME_TO_COMPARE: Duration = Duration::from_secs(2);

/// A diff of a build's file against today's, which shows the code that ran with today's annotations.
#[derive(Serialize)]
pub struct AlignedFile {
    /// Today's file, as the user gave it. `None` if no given file corresponds.
    pub path: Option<String>,
    /// The [`version`] of today's file.
    pub version: String,
    /// Whether today's code, apart from comments, differs from the code that ran.
    pub differs: bool,
    pub rows: Vec<AlignedLine>,
}

#[derive(Serialize)]
pub struct AlignedLine {
    /// The line's number in the build. `None` if it was added since.
    pub old: Option<u32>,
    /// Its number in today's file. `None` if it is gone.
    pub today: Option<u32>,
    /// Whether it is code that the build lacks.
    pub is_new_code: bool,
    pub text: String,
}

impl AlignedFile {
    /// Aligns a build's file, which had that path and text, with its counterpart among today's `given` files.
    pub fn new(archived_path: &str, archived: &[u8], given: &[PathBuf]) -> Self {
        let path = counterpart(Path::new(archived_path), given);
        let today = path.and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
        let path = path.map(|path| path.to_string_lossy().into_owned());
        let is_same = is_same_code(archived, &today);
        let (differs, rows) = (path.is_some() && !is_same, align(archived, &today, is_same));
        Self { path, version: version(&today), differs, rows }
    }

    /// The rows from one line of the build to another.
    pub fn between(&self, [first, last]: [u32; 2]) -> &[AlignedLine] {
        let find = |line| self.rows.iter().position(|row| row.old == Some(line));
        find(first).zip(find(last)).and_then(|(first, last)| self.rows.get(first..=last)).unwrap_or_default()
    }
}

/// A hash of a file's bytes. A line's number means something only in the version that it was seen in.
pub fn version(text: &[u8]) -> String {
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(text))
}

/// Today's file for an archived one: that whose path shares the longest ending with it. `None` in a tie.
pub fn counterpart<'a>(archived: &Path, given: &'a [PathBuf]) -> Option<&'a PathBuf> {
    let likeness = |path: &PathBuf| {
        let path = path.canonicalize().unwrap_or_default();
        path.components().rev().zip(archived.components().rev()).take_while(|(a, b)| a == b).count()
    };
    let namesakes = given.iter().filter(|path| path.file_name() == archived.file_name());
    let mut ranked = Vec::from_iter(namesakes.map(|path| (likeness(path), path)));
    ranked.sort();
    let (best, path) = ranked.pop()?;
    ranked.last().is_none_or(|(next, _)| *next < best).then_some(path)
}

fn align(archived: &[u8], today: &[u8], is_same: bool) -> Vec<AlignedLine> {
    let [old, new] = [archived, today].map(|text| Vec::from_iter(lines(text).map(decode_line)));
    let [old_keys, new_keys] = [&old, &new].map(|lines| Vec::from_iter(lines.iter().map(|line| key(line))));
    let [old_comments, new_comments] = [&old, &new].map(|lines| comment_lines(lines));
    let deadline = Some(Instant::now() + TIME_TO_COMPARE);
    let number = |index: usize| Some(index as u32 + 1);
    let new_row = |b: usize| AlignedLine { old: None, today: number(b), is_new_code: false, text: new[b].clone() };
    // Old comments that are gone are left out, since they could pass for annotations that are checked.
    let old_row = |a: usize| {
        let is_gone = old_comments[a] && !today.is_empty();
        (!is_gone).then(|| AlignedLine { old: number(a), today: None, is_new_code: false, text: old[a].clone() })
    };
    let mut rows = Vec::new();
    for change in similar::capture_diff_slices_deadline(Algorithm::Patience, &old_keys, &new_keys, deadline) {
        let (tag, olds, news) = change.as_tag_tuple();
        if tag == DiffTag::Equal {
            rows.extend(olds.zip(news).map(|(a, b)| AlignedLine { old: number(a), ..new_row(b) }));
            continue;
        }
        // In a changed block, a new comment goes after as many old lines of code as it has new ones before it. One that
        // follows all the new code follows all the old code too.
        let is_comment = |b: usize| new_comments[b] || (is_same && tag == DiffTag::Insert);
        let is_code = |&b: &usize| !is_comment(b) && !new[b].is_empty();
        let old_code = Vec::from_iter(olds.clone().filter(|&a| !old_comments[a] && !old[a].is_empty()));
        let (new_code, mut passed, mut next) = (news.clone().filter(is_code).count(), 0, olds.start);
        for b in news {
            if is_code(&b) {
                passed += 1;
                let all = old_code.len();
                let due = if passed == new_code { all } else { passed.min(all.saturating_sub(1)) };
                let end = due.checked_sub(1).map_or(next, |last| old_code[last] + 1);
                rows.extend((next..end).filter_map(old_row));
                rows.extend((!is_same).then(|| AlignedLine { is_new_code: true, ..new_row(b) }));
                next = end;
            } else if is_comment(b) {
                rows.push(new_row(b));
            }
        }
        rows.extend((next..olds.end).filter_map(old_row));
    }
    rows
}

/// For each line, whether it is all comment.
fn comment_lines(lines: &[String]) -> Vec<bool> {
    let mut is_in_block = false;
    let is_comment = |line: &String| {
        let line = line.trim();
        if !is_in_block && !line.starts_with("/*") {
            return line.starts_with("//");
        }
        let after = line.split_once("*/").map(|(_, after)| after);
        is_in_block = after.is_none();
        after.is_none_or(str::is_empty)
    };
    lines.iter().map(is_comment).collect()
}

/// What the diff compares of a line. Indenting it, or adding an annotation at its end, changes nothing.
fn key(line: &str) -> &str {
    line.split_once("//@").map(|(code, _)| code.trim()).filter(|code| !code.is_empty()).unwrap_or(line.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changed_code_is_shown_as_it_ran() {
        let rows = align(b"a;\nb;\nc;\n", b"//@ x;\r\n  a; //@ y;\r\nB;\r\nc;\r\n", false);
        let rows = Vec::from_iter(rows.iter().map(|row| (row.old, row.today, &*row.text)));
        let expected = [
            (None, Some(1), "//@ x;"),
            (Some(1), Some(2), "  a; //@ y;"),
            (Some(2), None, "b;"),
            (None, Some(3), "B;"),
            (Some(3), Some(4), "c;"),
        ];
        assert_eq!(rows, expected);
    }

    #[test]
    fn a_comment_keeps_its_place_among_changed_lines() {
        for (archived, today, expected) in [
            ("a;\nb;\nc;\n", "a;\nB;\n//@ x;\nc;\n", "a; b; B; //@ x; c;"),
            ("a;\nb;\nc;\n", "a;\n//@ x;\nB;\nc;\n", "a; //@ x; b; B; c;"),
            ("a;\n\nb;\n", "A;\n/*@ x\n y; */\nB;\n//@ z;\n", "a; A; /*@ x  y; */  b; B; //@ z;"),
            ("a;\nb;\nc;\n", "ABC;\n//@ x;\n", "a; b; c; ABC; //@ x;"),
            ("a;\n", "A1;\nA2;\n//@ x;\n", "A1; a; A2; //@ x;"),
            ("//@ x;\na;\n//@ y;\n", "//@ z;\na;\n", "//@ z; a;"),
        ] {
            let rows = align(archived.as_bytes(), today.as_bytes(), false);
            assert_eq!(Vec::from_iter(rows.iter().map(|row| &*row.text)).join(" "), expected);
        }
    }
}
