//! A source file with comments added in memory, so that they can be checked before they are written.

use std::fs;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use retrocheck_util::text::{self, decode_line, lines};
use tempfile::NamedTempFile;

/// Invariant: `text` differs from `original` only in comments.
#[derive(Clone)]
pub struct SourceDraft {
    /// As the user gave it.
    pub path: PathBuf,
    canonical: PathBuf,
    original: Vec<u8>,
    text: Vec<u8>,
}

impl SourceDraft {
    pub fn open(path: &Path) -> Result<Self> {
        let read = || Ok::<_, std::io::Error>((path.canonicalize()?, fs::read(path)?));
        let (canonical, original) = read().with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path: path.to_owned(), canonical, text: original.clone(), original })
    }

    /// The entry for [`retrocheck_spec::ReadOptions::drafts`] with which annotations are read from this text.
    pub fn overlay(&self) -> (PathBuf, Vec<u8>) {
        (self.canonical.clone(), self.text.clone())
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    fn span(&self, line: u32) -> Result<Range<usize>> {
        let start = text::start(&self.text);
        let mut spans = lines(&self.text[start..]).scan(start, |end, line| {
            *end += line.len();
            Some(*end - line.len()..*end)
        });
        let span = line.checked_sub(1).and_then(|index| spans.nth(index as usize));
        span.with_context(|| format!("{} has no line {line}", self.path.display()))
    }

    pub fn line(&self, line: u32) -> Result<String> {
        Ok(decode_line(&self.text[self.span(line)?]))
    }

    /// Puts a comment on lines of its own before `line`, with the indentation and the line end of its neighbours.
    pub fn insert(&mut self, line: u32, comment: &str) -> Result<()> {
        let span = self.span(line)?;
        let (before, here) = (&self.text[..span.start], &self.text[span.clone()]);
        let above = lines(before).filter(|line| !line.trim_ascii().is_empty()).last().unwrap_or(here);
        let is_in_block_above = matches!(here.trim_ascii_start().first(), None | Some(b'}'));
        let model = if is_in_block_above { above } else { here };
        let indent = model.iter().take_while(|byte| b" \t".contains(byte));
        let end = [&b"\r\n"[..], b"\n", b"\r"].into_iter().find(|end| above.ends_with(end)).unwrap_or(b"\n");
        let added = comment.split('\n').flat_map(|line| indent.clone().chain(line.as_bytes()).chain(end));
        let added = Vec::from_iter(added.copied());
        self.replace(span.start..span.start, &added, line)
    }

    /// Replaces the last `old` on that line.
    pub fn rewrite(&mut self, line: u32, old: &str, new: &str) -> Result<()> {
        let span = self.span(line)?;
        let at = self.text[span.clone()].windows(old.len()).rposition(|bytes| bytes == old.as_bytes());
        let start = span.start + at.with_context(|| format!("{}:{line} has changed", self.path.display()))?;
        self.replace(start..start + old.len(), new.as_bytes(), line)
    }

    fn replace(&mut self, span: Range<usize>, bytes: &[u8], line: u32) -> Result<()> {
        let text = [&self.text[..span.start], bytes, &self.text[span.end..]].concat();
        let is_harmless = retrocheck_spec::is_same_code(&self.original, &text);
        ensure!(is_harmless, "that comment would change the code at {}:{line}", self.path.display());
        self.text = text;
        Ok(())
    }

    /// The file is replaced whole or not at all, and not if someone else has changed it.
    pub fn save(&self) -> Result<()> {
        let write = || {
            ensure!(fs::read(&self.canonical)? == self.original, "it has changed meanwhile");
            let permissions = fs::metadata(&self.canonical)?.permissions();
            ensure!(!permissions.readonly(), "it is read-only");
            let mut file = NamedTempFile::new_in(self.canonical.parent().context("it has no folder")?)?;
            file.write_all(&self.text)?;
            file.as_file().set_permissions(permissions)?;
            file.as_file().sync_all()?;
            file.persist(&self.canonical)?;
            Ok(())
        };
        write().with_context(|| format!("cannot write {}", self.path.display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_comment(text: &[u8], line: u32, comment: &str) -> Result<Vec<u8>> {
        let mut draft =
            SourceDraft { path: "a.c".into(), canonical: "a.c".into(), original: text.into(), text: text.into() };
        draft.insert(line, comment).map(|()| draft.text)
    }

    #[test]
    fn a_comment_is_laid_out_as_its_neighbours_are() {
        assert_eq!(with_comment(b"{\r\n\tf(\xe9);\r\n}", 2, "//").unwrap(), b"{\r\n\t//\r\n\tf(\xe9);\r\n}");
        assert_eq!(with_comment(b"{\r  f();\r}", 3, "//").unwrap(), b"{\r  f();\r  //\r}");
        assert_eq!(with_comment(b"\xef\xbb\xbfint x;", 1, "//").unwrap(), b"\xef\xbb\xbf//\nint x;");
    }

    #[test]
    fn no_comment_changes_the_code() {
        assert!(with_comment(b"#define A \\\n  1\n", 2, "// a").is_err());
        assert!(with_comment(b"/* a\n b */\n", 2, "// */ int x; /*").is_err());
        assert!(with_comment(b"int x;\n", 1, "// a \\").is_err());
        assert!(with_comment(b"int x;\n", 1, "// a\nint y;").is_err());
        assert!(with_comment(b"int x;\n", 2, "//").is_err() && with_comment(b"int x;\n", 0, "//").is_err());
    }
}
