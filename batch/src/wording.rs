//! Pieces of messages for people: errors, counts and times, and users' text made harmless.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::time::SystemTime;

use indicatif::HumanCount;
use jiff::Timestamp;
use jiff::tz::TimeZone;

/// As many hexadecimal digits as a build's id has.
const COMMIT_DIGITS: usize = 12;

/// An error that comes with what to do about it.
#[derive(Debug)]
pub struct Advice {
    problem: String,
    pub remedy: &'static str,
}

impl Advice {
    pub fn new(problem: impl Display, remedy: &'static str) -> Self {
        Self { problem: problem.to_string(), remedy }
    }
}

impl Display for Advice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.problem)
    }
}

impl std::error::Error for Advice {}

/// An error with its causes, leaving out those that it already quotes.
pub fn describe(error: &anyhow::Error) -> String {
    let mut text = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !text.contains(&cause) {
            text = format!("{text}: {cause}");
        }
    }
    text
}

/// Spells out the characters with which text could move the cursor, start a line or reorder what is around it, and
/// those that XML forbids.
pub fn escape(text: &str) -> Cow<'_, str> {
    let is_active = |c: char| {
        c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(is_active) {
        return text.into();
    }
    let mut escaped = String::new();
    for c in text.chars() {
        if is_active(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    escaped.into()
}

/// `10,000`.
pub fn number(count: usize) -> HumanCount {
    HumanCount(count as u64)
}

/// `1 run`, `10,000 runs`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

pub fn local_time(time: SystemTime) -> String {
    match Timestamp::try_from(time) {
        Ok(time) => time.to_zoned(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string(),
        Err(_) => "unknown time".to_owned(),
    }
}

/// Shortens a hash, and keeps what follows it.
pub fn short_commit(commit: &str) -> String {
    let (hash, rest) = commit.split_at(commit.find(|it: char| !it.is_ascii_hexdigit()).unwrap_or(commit.len()));
    format!("{}{rest}", &hash[..hash.len().min(COMMIT_DIGITS)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_characters_that_act_are_escaped() {
        assert_eq!(escape("Zoë's \"naïve\" C:\\ 患者"), "Zoë's \"naïve\" C:\\ 患者");
        assert_eq!(escape("a\x1b[2J\r\n\u{9b}\u{202e}é"), r"a\u{1b}[2J\r\n\u{9b}\u{202e}é");
    }

    #[test]
    fn a_cause_is_told_once() {
        let error = anyhow::anyhow!("disk full").context("cannot write: disk full").context("run 7");
        assert_eq!(describe(&error), "run 7: cannot write: disk full");
    }
}
