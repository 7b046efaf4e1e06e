//! Expands a unit's macros in its annotations, in one run of clang's preprocessor.
//!
//! Each annotation becomes one line that starts with a marker, among the unit's directives. It is written from its
//! tokens, so it holds no line break, comment or `#`, and cannot be a directive.
//!
//! The checker must know where each macro's expansion starts and ends, so each use of one stands between two more
//! markers. To find the macros that others use, all is expanded a second time with those markers in the definitions
//! too. That result counts only if it has the same tokens, since a marker can get in the way of `#` and `##`.

use std::cmp::Reverse;
use std::fmt::Write;
use std::fs::File;
use std::io::{self, Seek};
use std::ops::Range;
use std::process::{Command, Stdio};

use retrocheck_program::source::MacroDirective;
use retrocheck_util::child;
use rustc_hash::FxHashSet;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::directives::MacroHistory;
use super::expansions::{Expansion, Expansions};
use crate::c::words;
use crate::diagnostics::{Message, Problem};
use crate::limits;
use crate::syntax::tokens::{self, Kind, Token, span_of};

const MARKER: &str = "__retrocheck_annotation_";
/// Stands for a token that C does not have, or that a macro must not touch.
const STAND_IN: &str = "__retrocheck_token_";
const OPEN: &str = "__retrocheck_open";
const CLOSE: &str = "__retrocheck_close";
/// Built into the preprocessor, where they would act on it, read files, or speak of our scratch text.
const DISABLED: &str = "_Pragma __has_include __has_include_next __has_embed __LINE__ __FILE__ __FILE_NAME__ \
    __BASE_FILE__ __COUNTER__ __DATE__ __TIME__ __TIMESTAMP__ __INCLUDE_LEVEL__";
/// The compiler's functions behind `INFINITY`, `NAN`, `isnan` and the like, in an assertion's own terms.
const BUILT_IN: [&str; 12] = [
    "__builtin_inff() ((float)1e39)",
    "__builtin_inf() ((double)__builtin_inff())",
    "__builtin_huge_valf() __builtin_inff()",
    "__builtin_huge_val() __builtin_inf()",
    "__builtin_huge_vall() ((long double)__builtin_inff())",
    "__builtin_nanf(payload) ((float)(__builtin_inff() - __builtin_inff()))",
    "__builtin_nan(payload) ((double)__builtin_nanf(payload))",
    "__builtin_isnan(x) ((x) != (x))",
    "__builtin_isfinite(x) (-__builtin_inff() < (x) && (x) < __builtin_inff())",
    "__builtin_isinf(x) ((x) == __builtin_inff() || (x) == -__builtin_inff())",
    "__builtin_isinf_sign(x) ((x) == __builtin_inff() ? 1 : (x) == -__builtin_inff() ? -1 : 0)",
    "__builtin_expect(x, expected) ((long)(x))",
];
/// In longer expansions, every message points to the whole condition.
const MAX_DIFFED_TOKENS: usize = 4_000;

pub struct ExpansionRequest<'a> {
    /// The annotation's tokens, including the one that ends the condition.
    pub tokens: &'a [Token],
    /// How many directives come before it.
    pub macros: usize,
}

/// One result for each request. `Err` says why clang gave none.
pub fn expand(
    macros: &MacroHistory,
    requests: &[ExpansionRequest],
    expansions: &Expansions,
) -> Result<Vec<Result<Vec<Token>, Problem>>, String> {
    let (output, errors) = expansions.of(input(macros, requests), preprocess)?;
    let mut lines = vec![None; 2 * requests.len()];
    for part in output.split(MARKER).skip(1) {
        let (number, text) = part.split_at(part.find(|digit: char| !digit.is_ascii_digit()).unwrap_or(part.len()));
        if let Some(line) = number.parse().ok().and_then(|number: usize| lines.get_mut(number)) {
            *line = Some(text);
        }
    }
    let (lines, marked_lines) = lines.split_at(requests.len());
    let results = requests.iter().zip(lines).enumerate().map(|(number, (request, line))| {
        let prefix = format!("{MARKER}{number}:");
        let error = errors.lines().filter(|line| line.starts_with(&prefix)).find_map(|line| line.split_once("error: "));
        let span = span_of(&request.tokens[..request.tokens.len() - 1]);
        match (error, line) {
            (Some((_, text)), _) => Err(Problem::Syntax(Message::new(span, text))),
            (None, Some(line)) => Ok(retokenise(line, marked_lines[number], request.tokens)),
            (None, None) => {
                Err(Problem::Unsupported(Message::new(span, "clang did not expand this annotation's macros")))
            }
        }
    });
    Ok(results.collect())
}

fn input(macros: &MacroHistory, requests: &[ExpansionRequest]) -> String {
    let written = requests.iter().flat_map(|request| request.tokens).map(|token| token.text.as_str());
    let needed = macros.needed_for(written.chain(BUILT_IN.into_iter().flat_map(words)).collect());
    let count_before = |count: usize| needed.partition_point(|&(position, _)| position < count);
    let mut order: Vec<usize> = (0..requests.len()).collect();
    order.sort_by_key(|&number| requests[number].macros);
    let mut lines: Vec<String> = DISABLED.split(' ').map(|name| format!("#undef {name}")).collect();
    for is_marked in [false, true] {
        lines.extend(BUILT_IN.map(|definition| format!("#define {definition}")));
        let (mut written, mut names) = (0, FxHashSet::default());
        for &index in &order {
            let (request, number) = (&requests[index], index + if is_marked { requests.len() } else { 0 });
            for (_, each) in &needed[count_before(written)..count_before(request.macros)] {
                lines.push(directive(each, is_marked));
                names.insert(each.name.as_str());
            }
            written = request.macros;
            lines.push(format!("#line 1 \"{MARKER}{number}\""));
            lines.push(format!("{MARKER}{number}{}", annotation(&request.tokens[..request.tokens.len() - 1], &names)));
            lines.push("#line 1 \"macros\"".to_owned());
        }
        lines.extend(names.iter().map(|name| format!("#undef {name}")));
    }
    let mut text = String::new();
    for line in lines {
        // The comment keeps a final backslash from joining two lines.
        let _ = writeln!(text, "{} /**/", line.replace(['\n', '\r'], " "));
    }
    text
}

/// Spells an annotation for the preprocessor, with markers around each outermost use of one of `macros`.
fn annotation(tokens: &[Token], macros: &FxHashSet<&str>) -> String {
    // Inside a use, how many of its brackets are open.
    let (mut line, mut depth) = (String::new(), None);
    for (index, token) in tokens.iter().enumerate() {
        if depth.is_none() && macros.contains(token.text.as_str()) {
            let _ = write!(line, " {OPEN}");
            depth = Some(0);
        }
        let is_acsl =
            token.kind == Kind::Builtin || ["==>", "<==>", "-->", "<-->", "^^", ".."].contains(&token.text.as_str());
        let _ = if is_acsl { write!(line, " {STAND_IN}{index}") } else { write!(line, " {}", token.text) };
        depth = depth.map(|depth| depth + i32::from(token.is("(")) - i32::from(token.is(")")));
        if depth == Some(0) && !tokens.get(index + 1).is_some_and(|next| next.is("(")) {
            let _ = write!(line, " {CLOSE}");
            depth = None;
        }
    }
    line
}

fn directive(MacroDirective { name, definition }: &MacroDirective, is_marked: bool) -> String {
    let Some(definition) = definition else { return format!("#undef {name}") };
    let head = if definition.starts_with('(') { definition.find(')').map_or(0, |at| at + 1) } else { 0 };
    let (parameters, body) = definition.split_at(head);
    if name.starts_with("__DBL_") && body.contains('.') {
        // `DBL_MAX` is that double, and not the decimal number that rounds to it.
        format!("#define {name} ((double){body})")
    } else if body.trim_start().starts_with("__tobody") {
        // In an optimised build, glibc wraps `tolower` and `toupper` in statements. The functions do the same.
        format!("#undef {name}")
    } else if is_marked && body.contains(|letter| "(+-*/%<>=~!&|^?".contains(letter)) {
        format!("#define {name}{parameters} {OPEN} {body} {CLOSE}")
    } else {
        format!("#define {name}{definition}")
    }
}

/// Runs clang's preprocessor.
fn preprocess(input: &str) -> Result<Expansion, String> {
    let clang = retrocheck_util::clang::program();
    let run = || -> io::Result<Expansion> {
        let [mut source, output, errors] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
        io::Write::write_all(&mut source, input.as_bytes())?;
        source.rewind()?;
        let child = Command::new(&clang)
            .args(["-E", "-P", "-undef", "-nostdinc", "-w", "-ferror-limit=0", "-fno-caret-diagnostics"])
            .args([
                "-fno-color-diagnostics",
                "-fno-crash-diagnostics",
                "-fintegrated-cc1",
                "-std=gnu23",
                "-x",
                "c",
                "-",
            ])
            .stdin(Stdio::from(source))
            .stdout(output.try_clone()?)
            .stderr(errors.try_clone()?)
            .spawn()?;
        let is_too_long = || !output.metadata().is_ok_and(|it| it.len() <= limits::MAX_EXPANSION_BYTES);
        let Some(status) = child::wait(child, limits::MAX_EXPANSION_TIME, is_too_long)? else {
            let (seconds, mebibytes) = (limits::MAX_EXPANSION_TIME.as_secs(), limits::MAX_EXPANSION_BYTES >> 20);
            return Err(io::Error::other(format!("the expansion went past {seconds} seconds or {mebibytes} MiB")));
        };
        let (output, errors) = (contents(output)?, contents(errors)?);
        match status.success() || (status.code() == Some(1) && errors.contains(MARKER)) {
            true => Ok((output, errors)),
            false => Err(io::Error::other(format!("{status}: {}", errors.lines().next().unwrap_or_default()))),
        }
    };
    tracing::debug!(bytes = input.len(), "expanding macros");
    run().map_err(|error| format!("cannot expand macros with `{}`: {error}", clang.display()))
}

fn contents(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    io::Read::read_to_end(&mut file, &mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The tokens of a line but for its markers, and the ranges of them that those enclose.
fn unmark(line: &str) -> (Vec<Token>, Vec<Range<usize>>) {
    let (mut tokens, mut starts, mut ranges) = (Vec::new(), Vec::new(), Vec::new());
    for token in tokens::lex(line, 0..line.len()) {
        match token.text.as_str() {
            OPEN => starts.push(tokens.len()),
            CLOSE => ranges.extend(starts.pop().map(|start| start..tokens.len())),
            _ => tokens.push(token),
        }
    }
    (tokens, ranges)
}

/// The brackets inside these ranges, with what they hold: the best sign of a macro where no marker shows it.
fn bracketed(tokens: &[Token], ranges: &[Range<usize>]) -> Vec<Range<usize>> {
    let (mut starts, mut groups) = (Vec::new(), Vec::new());
    for range in ranges {
        for index in range.clone() {
            match tokens[index].text.as_str() {
                "(" => starts.push(index),
                ")" => groups.extend(starts.pop().map(|start| start..index + 1)),
                _ => {}
            }
        }
        starts.clear();
    }
    groups
}

/// The tokens of `line`, each with the span of what it came from.
fn retokenise(line: &str, marked_line: Option<&str>, written: &[Token]) -> Vec<Token> {
    let (written, end) = written.split_at(written.len() - 1);
    let ((mut expanded, outermost), (marked, all)) = (unmark(line), unmark(marked_line.unwrap_or_default()));
    let mut expansions = match marked.iter().map(|token| &token.text).eq(expanded.iter().map(|token| &token.text)) {
        true => all,
        false => [bracketed(&expanded, &outermost), outermost].concat(),
    };
    for token in &mut expanded {
        let index = token.text.strip_prefix(STAND_IN).and_then(|index| index.parse::<usize>().ok());
        if let Some(original) = index.and_then(|index| written.get(index)) {
            token.clone_from(original);
        }
        token.is_expanded = true;
    }
    let whole = span_of(written);
    expanded.iter_mut().for_each(|token| token.span = whole.clone());
    if written.len() + expanded.len() <= MAX_DIFFED_TOKENS {
        let texts = |tokens: &[Token]| tokens.iter().map(|token| token.text.clone()).collect::<Vec<_>>();
        for step in capture_diff_slices(Algorithm::Myers, &texts(written), &texts(&expanded)) {
            match step.as_tag_tuple() {
                (DiffTag::Equal, old, new) => expanded[new].clone_from_slice(&written[old]),
                (DiffTag::Replace, old, new) => {
                    let span = span_of(&written[old]);
                    expanded[new].iter_mut().for_each(|token| token.span = span.clone());
                }
                _ => {}
            }
        }
    }
    expansions.sort_by_key(|range| (range.start, Reverse(range.end)));
    expansions.dedup();
    for range in expansions.into_iter().filter(|range| !range.is_empty()) {
        expanded[range.start].expansions.push(range.len());
    }
    expanded.extend_from_slice(end);
    expanded
}
