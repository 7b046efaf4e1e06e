//! The directives in a case's comments. `tests/README.md` describes them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

#[derive(Clone, Copy)]
pub enum Level {
    Path,
    Inputs,
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Self::Path => "path",
            Self::Inputs => "inputs",
        }
    }
}

pub struct Case {
    /// The file with its annotations. It need not be UTF-8.
    pub source: Vec<u8>,
    /// The older source that is recorded in its place.
    pub built_from: Option<PathBuf>,
    pub flags: Vec<String>,
    pub executions: Vec<Execution>,
    /// Whether all executions must leave the same bytes in their traces.
    pub has_one_trace: bool,
}

/// One `RUN` line.
pub struct Execution {
    pub text: String,
    pub arguments: Vec<String>,
    pub stdin: String,
    /// For each assertion named, a verdict for each run that the execution makes.
    pub expected: Vec<(String, Vec<Expected>)>,
}

pub struct Expected {
    verdict: String,
    /// `possible` and `unknown` pass too.
    lenient: bool,
}

impl Case {
    pub fn read(path: &Path, level: Level) -> Result<Self> {
        Self::parse(fs::read(path).with_context(|| format!("cannot read {}", path.display()))?, path, level)
    }

    /// `path` is where the source stands.
    pub fn parse(source: Vec<u8>, path: &Path, level: Level) -> Result<Self> {
        let (mut built_from, mut flags, mut executions) = (None, Vec::new(), Vec::new());
        for line in String::from_utf8_lossy(retrocheck_util::text::without_bom(&source)).lines() {
            if let Some(rest) = line.strip_prefix("// RUN ") {
                executions.push(Execution::parse(rest, level).with_context(|| format!("in `{line}`"))?);
            } else if let Some(rest) = line.strip_prefix("// FLAGS ") {
                flags.extend(words(rest)?);
            } else if let Some(rest) = line.strip_prefix("// BUILT-FROM ") {
                built_from = Some(path.with_file_name(rest.trim()));
            }
        }
        let has_one_trace = String::from_utf8_lossy(&source).lines().any(|line| line == "// SAME-TRACE");
        Ok(Self { source, built_from, flags, executions, has_one_trace })
    }

    pub fn mentions(&self, word: &str) -> bool {
        String::from_utf8_lossy(&self.source).contains(word)
    }
}

impl Execution {
    fn parse(line: &str, level: Level) -> Result<Self> {
        let (call, verdicts) = line.rsplit_once("=>").context("there is no `=>`")?;
        let (arguments, stdin) = call.split_once("<<<").unwrap_or((call, ""));
        let mut expected = Vec::new();
        for pair in verdicts.split_whitespace() {
            let (name, list) = pair.split_once('=').with_context(|| format!("`{pair}` is not NAME=VERDICT"))?;
            let list = list.split(',').map(|each| Expected::parse(each, level)).collect::<Result<_>>()?;
            expected.push((name.to_owned(), list));
        }
        ensure!(!expected.is_empty(), "it expects no verdict");
        Ok(Self {
            text: call.trim().to_owned(),
            arguments: words(arguments)?,
            stdin: stdin.trim().replace("\\n", "\n"),
            expected,
        })
    }
}

impl Expected {
    fn parse(text: &str, level: Level) -> Result<Self> {
        let text = match (text.split_once('/'), level) {
            (Some((at_path, _)), Level::Path) => at_path,
            (Some((_, at_inputs)), Level::Inputs) => at_inputs,
            (None, _) => text,
        };
        let verdict = text.trim_start_matches('~');
        if !["holds", "violated", "possible", "unreached", "unknown"].contains(&verdict) {
            bail!("`{verdict}` is not a verdict");
        }
        Ok(Self { verdict: verdict.to_owned(), lenient: text.starts_with('~') })
    }

    /// What is amiss with a verdict: `weak` if it is honest but undecided, `WRONG` if it is false.
    pub fn fault(&self, verdict: &str) -> Option<String> {
        let undecided = matches!(verdict, "possible" | "unknown");
        if verdict == self.verdict || (self.lenient && undecided) {
            return None;
        }
        Some(format!("{}: {verdict}, not {}", if undecided { "weak" } else { "WRONG" }, self.verdict))
    }
}

fn words(text: &str) -> Result<Vec<String>> {
    shlex::split(text).context("a quote is not closed")
}
