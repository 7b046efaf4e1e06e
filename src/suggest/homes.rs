//! Where in today's files a function's contract goes.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::Result;
use retrocheck_replay::story::Panel;
use retrocheck_spec::{Spec, definitions, token_spans};
use rustc_hash::FxHashMap;

use crate::sources::{self, Draft, line_finder};

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Home {
    pub file: PathBuf,
    /// The first of the definition.
    pub line: u32,
    pub function: String,
    /// The conditions that it has, without white space.
    pub written: Vec<String>,
    pub has_assigns: bool,
}

pub struct Homes<'a> {
    paths: &'a [PathBuf],
    homes: Vec<Home>,
    drafts: BTreeMap<PathBuf, Draft>,
}

pub fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

impl<'a> Homes<'a> {
    /// A function has none if its name is not its file's alone, or if it does not begin a line.
    pub fn find(spec: &'a Spec) -> Result<Self> {
        let (mut homes, mut drafts) = (Vec::new(), BTreeMap::new());
        for path in spec.paths() {
            let draft = Draft::open(path)?;
            let (text, line_of) = (draft.text(), line_finder(draft.text()));
            let (functions, tokens) = (definitions(text), token_spans(text));
            let (source_lines, mut namesakes) = (Vec::from_iter(sources::lines(text)), FxHashMap::default());
            functions.iter().for_each(|(name, _)| *namesakes.entry(name).or_insert(0) += 1);
            for (name, bytes) in &functions {
                let line = line_of(bytes.start);
                let previous = tokens[..tokens.partition_point(|token| token.start < bytes.start)].last();
                let above = previous.map_or(0, |token| token.end);
                let first_line = sources::text_of(source_lines[line as usize - 1]);
                let begins_line = first_line.trim_start().as_bytes().first() == text.get(bytes.start);
                if namesakes[name] > 1 || !begins_line || previous.is_some_and(|it| line_of(it.end - 1) == line) {
                    continue;
                }
                let lines: RangeInclusive<u32> = line_of(above)..=line;
                let is_here = |(file, line): (&Path, u32)| file == path && lines.contains(&line);
                let own = spec.assertions().iter().filter(|it| is_here(spec.written_at(it)));
                let comments = String::from_utf8_lossy(&text[above..bytes.start]);
                let assigns =
                    comments.split_once("assigns ").and_then(|(_, rest)| rest.split(';').next()?.rsplit(':').next());
                let written = own.map(|assertion| assertion.text.as_str()).chain(assigns).map(squeezed).collect();
                let has_assigns = assigns.is_some();
                homes.push(Home { file: path.clone(), line, function: name.clone(), written, has_assigns });
            }
            drafts.insert(path.clone(), draft);
        }
        Ok(Self { paths: spec.paths(), homes, drafts })
    }

    pub fn has(&self, function: &str) -> bool {
        self.homes.iter().any(|home| home.function == function)
    }

    pub fn of(&self, panel: &Panel) -> Option<&Home> {
        let archived = Path::new(&panel.source.files[panel.function.file.0 as usize].path);
        let file = sources::counterpart(archived, self.paths);
        let mut namesakes = self.homes.iter().filter(|home| home.function == panel.function.name);
        // A function that has moved is known by its name, if that is unique.
        namesakes
            .clone()
            .find(|home| Some(&home.file) == file)
            .or(namesakes.next().filter(|_| namesakes.next().is_none()))
    }

    /// The files with each of these clauses in a contract before its function, a clause to a line.
    pub fn with<'h>(&self, clauses: impl Iterator<Item = (&'h Home, String)>) -> Result<Vec<Draft>> {
        let mut contracts = BTreeMap::<_, Vec<String>>::new();
        clauses.for_each(|(home, clause)| contracts.entry(home).or_default().push(clause));
        let mut drafts = BTreeMap::new();
        for (home, clauses) in contracts.into_iter().rev() {
            let draft = drafts.entry(&home.file).or_insert_with(|| self.drafts[&home.file].clone());
            draft.insert(home.line, &contract(&clauses))?;
        }
        Ok(drafts.into_values().collect())
    }
}

pub fn contract(clauses: &[String]) -> String {
    format!("/*@ {}\n*/", clauses.join("\n    "))
}
