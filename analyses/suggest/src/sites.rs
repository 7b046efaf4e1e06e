//! Where in today's files a function's contract goes.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::Result;
use retrocheck_batch::sources::{SourceDraft, counterpart};
use retrocheck_spec::{Spec, definitions, token_spans};
use retrocheck_util::text::{self, line_finder};
use rustc_hash::FxHashMap;

use crate::observe::ProgramPoint;

/// The place before a function's definition.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ContractSite {
    pub file: PathBuf,
    /// The first line of the definition.
    pub line: u32,
    pub function: String,
    /// The conditions of the contract that is already there, without white space.
    pub written: Vec<String>,
    pub has_assigns: bool,
}

pub struct ContractSites<'a> {
    paths: &'a [PathBuf],
    sites: Vec<ContractSite>,
    drafts: BTreeMap<PathBuf, SourceDraft>,
}

pub fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

impl<'a> ContractSites<'a> {
    /// A function has no site if its file defines that name twice, or if its definition does not begin a line.
    pub fn find(spec: &'a Spec) -> Result<Self> {
        let (mut sites, mut drafts) = (Vec::new(), BTreeMap::new());
        for path in spec.paths() {
            let draft = SourceDraft::open(path)?;
            let (text, line_of) = (draft.text(), line_finder(draft.text()));
            let (functions, tokens) = (definitions(text), token_spans(text));
            let (source_lines, mut namesakes) = (Vec::from_iter(text::lines(text)), FxHashMap::default());
            functions.iter().for_each(|(name, _)| *namesakes.entry(name).or_insert(0) += 1);
            for (name, bytes) in &functions {
                let line = line_of(bytes.start);
                let previous = tokens[..tokens.partition_point(|token| token.start < bytes.start)].last();
                let above = previous.map_or(0, |token| token.end);
                let first_line = text::decode_line(source_lines[line as usize - 1]);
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
                let written = own.map(|assertion| assertion.text.as_str()).chain(assigns).map(without_spaces).collect();
                let has_assigns = assigns.is_some();
                sites.push(ContractSite { file: path.clone(), line, function: name.clone(), written, has_assigns });
            }
            drafts.insert(path.clone(), draft);
        }
        Ok(Self { paths: spec.paths(), sites, drafts })
    }

    pub fn has(&self, function: &str) -> bool {
        self.sites.iter().any(|site| site.function == function)
    }

    pub fn of(&self, point: &ProgramPoint) -> Option<&ContractSite> {
        let archived = Path::new(&point.source.files[point.function.file.0 as usize].path);
        let file = counterpart(archived, self.paths);
        let mut namesakes = self.sites.iter().filter(|site| site.function == point.function.name);
        // A function that has moved is known by its name, if that is unique.
        namesakes
            .clone()
            .find(|site| Some(&site.file) == file)
            .or(namesakes.next().filter(|_| namesakes.next().is_none()))
    }

    /// Drafts of the files, with each of these clauses in a contract before its function, a clause to a line.
    pub fn drafts_with<'h>(
        &self,
        clauses: impl Iterator<Item = (&'h ContractSite, String)>,
    ) -> Result<Vec<SourceDraft>> {
        let mut contracts = BTreeMap::<_, Vec<String>>::new();
        clauses.for_each(|(site, clause)| contracts.entry(site).or_default().push(clause));
        let mut drafts = BTreeMap::new();
        for (site, clauses) in contracts.into_iter().rev() {
            let draft = drafts.entry(&site.file).or_insert_with(|| self.drafts[&site.file].clone());
            draft.insert(site.line, &contract(&clauses))?;
        }
        Ok(drafts.into_values().collect())
    }
}

pub fn contract(clauses: &[String]) -> String {
    format!("/*@ {}\n*/", clauses.join("\n    "))
}
