//! A whole SARIF log, with what GitHub's code scanning requires and within what it accepts.

mod text;
mod uri;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use retrocheck_batch::wording::{counted, number};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use self::text::message;
use self::uri::SourceRoot;

// GitHub refuses a log with more results or rules, or a rule with more tags.
const MAX_RESULTS: usize = 25_000;
const MAX_TAGS: usize = 20;

const SEVEREST_FIRST: [&str; 4] = ["error", "warning", "note", "none"];

pub struct SarifRule<'a> {
    pub id: &'a str,
    pub description: &'a str,
    pub help: &'a str,
    pub level: &'a str,
    pub tags: &'a [String],
}

/// One alert.
pub struct SarifResult<'a> {
    /// An index into [`SarifLog::rules`].
    pub rule: usize,
    pub kind: &'a str,
    /// `none` unless the kind is `fail`.
    pub level: &'a str,
    /// Its paragraphs, of which the first is a summary.
    pub message: Vec<String>,
    pub file: &'a Path,
    pub line: u32,
    /// What tells it from others in its file, and stays the same when lines move or runs are added.
    pub identity: String,
    pub properties: Value,
}

/// Something that is said of the check itself.
pub struct Notification {
    pub level: &'static str,
    pub text: String,
    pub place: Option<(PathBuf, u32)>,
    pub properties: Option<Value>,
}

#[derive(Default)]
pub struct SarifLog<'a> {
    pub rules: Vec<SarifRule<'a>>,
    pub findings: Vec<SarifResult<'a>>,
    pub notifications: Vec<Notification>,
}

impl SarifLog<'_> {
    pub fn write(mut self, out: &mut dyn Write) -> io::Result<()> {
        self.drop_excess();
        let root = SourceRoot::find()?;
        let log = json!({
            "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": {
                    "driver": {
                        "name": "retrocheck",
                        "version": env!("CARGO_PKG_VERSION"),
                        "rules": Vec::from_iter(self.rules.iter().map(SarifRule::descriptor)),
                    },
                },
                "invocations": [{
                    "executionSuccessful": self.notifications.iter().all(|it| it.level != "error"),
                    "toolExecutionNotifications": Vec::from_iter(self.notifications.iter().map(|it| it.object(&root))),
                }],
                "originalUriBaseIds": root.base_ids(),
                "results": self.results(&root),
            }],
        });
        serde_json::to_writer(&mut *out, &log)?;
        writeln!(out)
    }

    /// Keeps the severest results, and if the rules are too many, only theirs.
    fn drop_excess(&mut self) {
        if self.findings.len() > MAX_RESULTS {
            let excess = counted(self.findings.len() - MAX_RESULTS, "result");
            let text = format!("left out: {excess} beyond the severest {}", number(MAX_RESULTS));
            self.notifications.push(Notification::new("warning", text));
            self.findings.sort_by_key(|finding| SEVEREST_FIRST.iter().position(|level| *level == finding.level));
            self.findings.truncate(MAX_RESULTS);
        }
        if self.rules.len() > MAX_RESULTS {
            let used = Vec::from_iter(BTreeSet::from_iter(self.findings.iter().map(|finding| finding.rule)));
            for finding in &mut self.findings {
                finding.rule = used.partition_point(|&rule| rule < finding.rule);
            }
            let mut indices = 0..;
            self.rules.retain(|_| indices.next().is_some_and(|index| used.binary_search(&index).is_ok()));
        }
    }

    fn results(&self, root: &SourceRoot) -> Vec<Value> {
        let mut occurrences = FxHashMap::<_, usize>::default();
        let results = self.findings.iter().map(|finding| {
            let hash = xxh3_64(finding.identity.as_bytes());
            let occurrence = occurrences.entry((finding.file, hash)).or_default();
            *occurrence += 1;
            json!({
                "ruleId": self.rules[finding.rule].id,
                "ruleIndex": finding.rule,
                "kind": finding.kind,
                "level": finding.level,
                "message": message(&finding.message),
                "locations": [location(root, finding.file, finding.line)],
                // GitHub reads no fingerprint of another name.
                "partialFingerprints": { "primaryLocationLineHash": format!("{hash:016x}:{occurrence}") },
                "properties": finding.properties,
            })
        });
        results.collect()
    }
}

fn location(root: &SourceRoot, file: &Path, line: u32) -> Value {
    json!({ "physicalLocation": { "artifactLocation": root.locate(file), "region": { "startLine": line.max(1) } } })
}

impl Notification {
    pub fn new(level: &'static str, text: impl Into<String>) -> Self {
        Self { level, text: text.into(), place: None, properties: None }
    }

    fn object(&self, root: &SourceRoot) -> Value {
        let mut object = json!({ "level": self.level, "message": message(&[&self.text]) });
        if let Some((file, line)) = &self.place {
            object["locations"] = json!([location(root, file, *line)]);
        }
        if let Some(properties) = &self.properties {
            object["properties"] = properties.clone();
        }
        object
    }
}

impl SarifRule<'_> {
    fn descriptor(&self) -> Value {
        json!({
            "id": self.id,
            "shortDescription": message(&[self.description]),
            "fullDescription": message(&[self.description]),
            "help": message(&[self.help]),
            "defaultConfiguration": { "level": self.level },
            "properties": { "tags": Vec::from_iter(BTreeSet::from_iter(self.tags).into_iter().take(MAX_TAGS)) },
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn beyond_the_limits_the_severest_results_stay_with_their_rules() {
        let ids = Vec::from_iter((0..MAX_RESULTS + 2).map(|index| index.to_string()));
        let level = |index| if index > MAX_RESULTS { "error" } else { "note" };
        let rules = ids.iter().map(|id| SarifRule { id, description: id, help: id, level: "note", tags: &[] });
        let findings = ids.iter().enumerate().map(|(rule, id)| SarifResult {
            rule,
            kind: "fail",
            level: level(rule),
            message: vec![id.clone()],
            file: Path::new("a.c"),
            line: 1,
            identity: String::new(),
            properties: Value::Null,
        });
        let mut log = SarifLog { rules: rules.collect(), findings: findings.collect(), ..SarifLog::default() };
        log.drop_excess();
        assert_eq!((log.rules.len(), log.findings.len()), (MAX_RESULTS, MAX_RESULTS));
        assert_eq!(log.findings[0].level, "error");
        assert!(log.findings.iter().all(|finding| log.rules[finding.rule].id == finding.message[0]));
        assert_eq!(log.notifications[0].text, "left out: 2 results beyond the severest 25,000");
    }

    #[test]
    fn tags_are_distinct_and_few_enough() {
        let tags = Vec::from_iter((0..60).map(|index| format!("tag{}", index / 2)));
        let rule = SarifRule { id: "a", description: "a", help: "a", level: "error", tags: &tags }.descriptor();
        let kept = rule["properties"]["tags"].as_array().unwrap();
        assert_eq!(BTreeSet::from_iter(kept.iter().map(Value::as_str)).len(), MAX_TAGS);
        assert_eq!(kept.len(), MAX_TAGS);
    }
}
