//! An archived file line by line, with each line's number in today's file and today's new lines in between.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use retrocheck_replay::story::File;
use retrocheck_spec::is_same_code;
use serde::Serialize;
use similar::{Algorithm, DiffTag};

use super::{lines, text_of, version};

/// After this, more lines than need be count as changed.
const TIME_TO_COMPARE: Duration = Duration::from_secs(2);

#[derive(Serialize)]
pub struct Listing {
    /// Today's file, as it was given.
    pub path: Option<String>,
    /// Of that file.
    pub version: String,
    /// Whether its code is another than that which ran.
    pub differs: bool,
    pub rows: Vec<Row>,
}

#[derive(Serialize)]
pub struct Row {
    /// Its number in the build, unless it came later.
    pub old: Option<u32>,
    pub today: Option<u32>,
    /// Whether it is code that the build lacks.
    pub is_new_code: bool,
    pub text: String,
}

impl Listing {
    pub fn new(file: &File, given: &[PathBuf]) -> Self {
        let path = counterpart(Path::new(file.path), given);
        let today = path.and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
        let path = path.map(|path| path.to_string_lossy().into_owned());
        let is_same = is_same_code(file.text, &today);
        let (differs, rows) = (path.is_some() && !is_same, align(file.text, &today, is_same));
        Self { path, version: version(&today), differs, rows }
    }

    /// The rows from one line of the build to another.
    pub fn between(&self, [first, last]: [u32; 2]) -> &[Row] {
        let find = |line| self.rows.iter().position(|row| row.old == Some(line));
        find(first).zip(find(last)).and_then(|(first, last)| self.rows.get(first..=last)).unwrap_or_default()
    }
}

/// The given file whose path ends most like the archived one, unless another does so as much.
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

fn align(archived: &[u8], today: &[u8], is_same: bool) -> Vec<Row> {
    let [old, new] = [archived, today].map(|text| Vec::from_iter(lines(text).map(text_of)));
    let [old_keys, new_keys] = [&old, &new].map(|lines| Vec::from_iter(lines.iter().map(|line| key(line))));
    let [old_comments, new_comments] = [&old, &new].map(|lines| comment_lines(lines));
    let deadline = Some(Instant::now() + TIME_TO_COMPARE);
    let number = |index: usize| Some(index as u32 + 1);
    let new_row = |b: usize| Row { old: None, today: number(b), is_new_code: false, text: new[b].clone() };
    // A comment that has since been changed or deleted could pass for an annotation that is checked.
    let old_row = |a: usize| {
        let is_gone = old_comments[a] && !today.is_empty();
        (!is_gone).then(|| Row { old: number(a), today: None, is_new_code: false, text: old[a].clone() })
    };
    let mut rows = Vec::new();
    for change in similar::capture_diff_slices_deadline(Algorithm::Patience, &old_keys, &new_keys, deadline) {
        let (tag, olds, news) = change.as_tag_tuple();
        if tag == DiffTag::Equal {
            rows.extend(olds.zip(news).map(|(a, b)| Row { old: number(a), ..new_row(b) }));
            continue;
        }
        // Each comment comes after as many lines of the old code as it has of the new, and after all if it has all.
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
                rows.extend((!is_same).then(|| Row { is_new_code: true, ..new_row(b) }));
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

/// A line stays the same when it is indented, or an annotation is put at its end.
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
