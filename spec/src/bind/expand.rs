//! Expands a unit's macros in its annotations, in one run of clang's preprocessor.
//!
//! Each annotation becomes one line that starts with a marker, among the unit's directives. It is written from its
//! tokens, so it holds no line break, comment or `#`, and cannot be a directive.

use std::fmt::Write;
use std::fs::File;
use std::io::{self, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use retrocheck_program::source::MacroDirective;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::diagnostics::{Message, Problem};
use crate::limits;
use crate::syntax::tokens::{self, Kind, Token, span_of};

const MARKER: &str = "__retrocheck_annotation_";
/// Stands for a token that C does not have, or that a macro must not touch.
const STAND_IN: &str = "__retrocheck_token_";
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
const DIFFED_TOKENS: usize = 4_000;

pub struct Request<'a> {
    /// With the token that ends the condition.
    pub tokens: &'a [Token],
    /// How many directives come before it.
    pub macros: usize,
}

/// One result for each request. `Err` says why clang gave none.
pub fn expand(macros: &[MacroDirective], requests: &[Request]) -> Result<Vec<Result<Vec<Token>, Problem>>, String> {
    let (output, errors) = preprocess(&input(macros, requests))?;
    let mut lines = vec![None; requests.len()];
    for part in output.split(MARKER).skip(1) {
        let (number, text) = part.split_at(part.find(|digit: char| !digit.is_ascii_digit()).unwrap_or(part.len()));
        if let Some(line) = number.parse().ok().and_then(|number: usize| lines.get_mut(number)) {
            *line = Some(text);
        }
    }
    let results = requests.iter().zip(lines).enumerate().map(|(number, (request, line))| {
        let prefix = format!("{MARKER}{number}:");
        let error = errors.lines().filter(|line| line.starts_with(&prefix)).find_map(|line| line.split_once("error: "));
        let span = span_of(&request.tokens[..request.tokens.len() - 1]);
        match (error, line) {
            (Some((_, text)), _) => Err(Problem::Syntax(Message::new(span, text))),
            (None, Some(line)) => Ok(retokenise(line, request.tokens)),
            (None, None) => {
                Err(Problem::Unsupported(Message::new(span, "clang did not expand this annotation's macros")))
            }
        }
    });
    Ok(results.collect())
}

fn input(macros: &[MacroDirective], requests: &[Request]) -> String {
    let mut order: Vec<usize> = (0..requests.len()).collect();
    order.sort_by_key(|&number| requests[number].macros);
    let mut text = String::new();
    let mut lines: Vec<String> = DISABLED.split(' ').map(|name| format!("#undef {name}")).collect();
    lines.extend(BUILT_IN.map(|definition| format!("#define {definition}")));
    let mut written = 0;
    for number in order {
        let request = &requests[number];
        lines.extend(macros[written..request.macros].iter().map(directive));
        written = request.macros;
        lines.push(format!("#line 1 \"{MARKER}{number}\""));
        let mut line = format!("{MARKER}{number}");
        for (index, token) in request.tokens[..request.tokens.len() - 1].iter().enumerate() {
            let is_acsl = token.kind == Kind::Builtin
                || ["==>", "<==>", "-->", "<-->", "^^", ".."].contains(&token.text.as_str());
            let _ = if is_acsl { write!(line, " {STAND_IN}{index}") } else { write!(line, " {}", token.text) };
        }
        lines.extend([line, "#line 1 \"macros\"".to_owned()]);
    }
    for line in lines {
        // The comment keeps a final backslash from joining two lines.
        let _ = writeln!(text, "{} /**/", line.replace(['\n', '\r'], " "));
    }
    text
}

fn directive(MacroDirective { name, definition }: &MacroDirective) -> String {
    match definition {
        // `DBL_MAX` is that double, and not the decimal number that rounds to it.
        Some(value) if name.starts_with("__DBL_") && value.contains('.') => format!("#define {name} ((double){value})"),
        Some(definition) => format!("#define {name}{definition}"),
        None => format!("#undef {name}"),
    }
}

/// Clang's output and its errors.
fn preprocess(input: &str) -> Result<(String, String), String> {
    let clang = std::env::var_os("RETROCHECK_CLANG").filter(|name| !name.is_empty()).unwrap_or("clang-22".into());
    let run = || -> io::Result<(String, String)> {
        let [mut source, output, errors] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
        io::Write::write_all(&mut source, input.as_bytes())?;
        source.rewind()?;
        let mut child = Command::new(&clang)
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
        let started = Instant::now();
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            if started.elapsed() > limits::EXPANSION_TIME || output.metadata()?.len() > limits::EXPANSION_BYTES {
                child.kill()?;
                child.wait()?;
                let (seconds, mebibytes) = (limits::EXPANSION_TIME.as_secs(), limits::EXPANSION_BYTES >> 20);
                return Err(io::Error::other(format!("the expansion went past {seconds} seconds or {mebibytes} MiB")));
            }
            std::thread::sleep(Duration::from_millis(2));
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

/// The tokens of `line`, each with the span of what it came from.
fn retokenise(line: &str, written: &[Token]) -> Vec<Token> {
    let (written, end) = written.split_at(written.len() - 1);
    let mut expanded = tokens::lex(line, 0..line.len());
    for token in &mut expanded {
        let index = token.text.strip_prefix(STAND_IN).and_then(|index| index.parse::<usize>().ok());
        if let Some(original) = index.and_then(|index| written.get(index)) {
            token.clone_from(original);
        }
        token.is_expanded = true;
    }
    let whole = span_of(written);
    expanded.iter_mut().for_each(|token| token.span = whole.clone());
    if written.len() + expanded.len() <= DIFFED_TOKENS {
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
    expanded.extend_from_slice(end);
    expanded
}
