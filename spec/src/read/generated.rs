//! C that a tool such as bison or flex made: where its `#line` directives point, and what the grammar has that it
//! lacks.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::AnnotatedFile;
use super::clauses::is_keyword;
use super::written::Written;
use crate::Spec;
use crate::diagnostics::{Message, Text};

/// The file and line that a compiler would report for an offset.
pub fn presumed_place(file: &AnnotatedFile, offset: usize) -> (PathBuf, u32) {
    let (text, directives) = (&file.text, &file.code.line_directives);
    let earlier = &directives[..directives.partition_point(|directive| directive.end <= offset)];
    let mut live = earlier.iter().rev().filter(|directive| !file.code.is_dead(directive.gap));
    let Some(last) = live.clone().next() else { return (text.path.clone(), text.line(offset)) };
    let path = live.find_map(|directive| directive.file.as_deref()).map(|name| resolve(&text.path, Path::new(name)));
    let lines_since = text.line(offset).saturating_sub(text.line(last.end) + 1);
    (path.unwrap_or_else(|| text.path.clone()), last.number.saturating_add(lines_since).max(1))
}

/// The name is relative to where the generator ran, which is most often the folder of its output or one above.
fn resolve(generated: &Path, name: &Path) -> PathBuf {
    let Some(found) = generated.ancestors().skip(1).map(|folder| folder.join(name)).find(|path| path.is_file()) else {
        return name.to_owned();
    };
    let inside = || Some(found.canonicalize().ok()?.strip_prefix(std::env::current_dir().ok()?).ok()?.to_owned());
    inside().filter(|_| generated.is_relative()).unwrap_or(found)
}

/// Whether an offset lies in the rules of a grammar, between the first `%%` and the second.
pub fn is_in_rules(file: &AnnotatedFile, offset: usize) -> bool {
    let marks = || file.text.content()[..offset].lines().filter(|line| line.starts_with("%%")).count();
    super::files::is_grammar(&file.canonical) && marks() == 1
}

pub const GRAMMAR_HELP: &str =
    "generate the C file again, with its `#line` directives, and check that: it need not be compiled";

/// Warns of each annotation that no file which was read has a copy of. A grammar is not C, so this goes by lines.
pub fn warn_of_grammar(spec: &mut Spec, grammar: &Text) {
    let canonical = grammar.path.canonicalize().ok();
    let copy = |written: &Written| {
        let file = &spec.files[written.file];
        let (path, _) = presumed_place(file, written.keyword.start);
        let is_ours =
            || path.canonicalize().map_or(path.file_name() == grammar.path.file_name(), |it| Some(it) == canonical);
        let is_copy = file.code.line_directives.is_empty() || is_ours();
        is_copy.then(|| first_line(&file.text.content()[written.keyword.start..]).to_owned())
    };
    let copies = FxHashSet::from_iter(spec.written.iter().filter_map(copy));
    let content = grammar.content();
    for (at, _) in content.match_indices("//@").chain(content.match_indices("/*@")) {
        let rest = content[at + 3..].trim_start_matches(|it: char| it.is_whitespace() || it == '@');
        let word = rest.split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap_or_default();
        let is_clause = is_keyword(word) || (!word.is_empty() && rest[word.len()..].starts_with(':'));
        let line = first_line(rest);
        // A clause is not always read from its first word, as after `behavior b:`.
        let is_copied =
            copies.contains(line) || spec.files.iter().any(|it| word != "assert" && it.text.content().contains(line));
        if is_clause && !is_copied {
            let start = content.len() - rest.len();
            let text = "this annotation is not checked: no C file that was given has a copy of it";
            spec.warnings.warning(grammar, &Message::new(start..start + word.len(), text).help(GRAMMAR_HELP));
        }
    }
}

/// Up to the end of the line or of the comment, after which the generator may have rewritten `$1`.
fn first_line(text: &str) -> &str {
    let line = text.lines().next().unwrap_or_default();
    line.split_once("*/").map_or(line, |(comment, _)| comment).trim_end()
}
