//! `--record-label`: which expression goes with which function, and compiling it in that function's scope.

use retrocheck_program::source::{SourceFunction, SourceModel};
use retrocheck_traces::protocol::label::{SIGNED, TEXT, UNSIGNED};

use super::Driver;
use crate::clang::Job;
use crate::error::RecorderError;
use crate::instrument::labels::{END_LABEL, Label};
use crate::source_index::{Source, SourceIndex};

/// These would add calls to the expression's code.
const NO_INSTRUMENTATION: &[&str] =
    &["-fno-sanitize=undefined,integer,nullability", "-fno-profile-instr-generate", "-fno-coverage-mapping"];

const TEXT_TYPES: &[&str] = &["char", "signed char", "unsigned char", "void"];

/// One `--record-label` of the command line.
#[derive(Debug)]
pub struct LabelOption {
    pub expression: String,
    /// How many `--record-fn` options came before it.
    pub functions_before: usize,
}

/// The expression for the `--record-fn` at that position: the first after it, or else the last.
fn expression_for(options: &[LabelOption], position: usize) -> Option<&str> {
    options.iter().find(|option| option.functions_before > position).or(options.last()).map(|it| &*it.expression)
}

impl Driver<'_> {
    /// The labels of the functions that this source defines.
    pub(super) fn labels(&self, source: &Source, job: &Job, index: &SourceIndex) -> Result<Vec<Label>, RecorderError> {
        let names = &self.arguments.recording.record_functions;
        let mut labels = Vec::new();
        for function in &index.model().functions {
            let position = names.iter().position(|name| *name == function.symbol);
            let Some(expression) = position.and_then(|it| expression_for(&self.arguments.labels, it)) else { continue };
            let failure = |problem: String| RecorderError::Label {
                expression: expression.into(),
                function: function.name.clone(),
                problem,
            };
            if !has_own_braces(index.model(), function) {
                return Err(failure("a macro gives the braces of its body".into()));
            }
            let copies = index.copies_with_prelude(function, &prelude(expression));
            let clang = self.making_bitcode(source, job).args(NO_INSTRUMENTATION);
            let clang = clang.frontend_args(["-disable-O0-optnone"]).args(["-x", source.language()]);
            let output = source.feed(clang, &copies, self.scratch)?.output()?;
            if !output.status.success() {
                let diagnostics = String::from_utf8_lossy(&output.stderr);
                return Err(failure(format!("it does not compile\n{}", diagnostics.trim_end())));
            }
            labels.extend(Label::extract(&output.stdout, &function.symbol).map_err(|it| failure(it.to_string()))?);
        }
        Ok(labels)
    }
}

fn has_own_braces(model: &SourceModel, function: &SourceFunction) -> bool {
    let body = model.files[function.file.0 as usize].text.get(function.body.start as usize..function.body.end as usize);
    matches!(body, Some([b'{', .., b'}']))
}

/// The statements that evaluate the expression and never go on to the function's own.
fn prelude(expression: &str) -> String {
    let (value, length) = split_at_comma(expression);
    // Clang's errors then name the option, and not a line of the program.
    let quoted = |text: &str| format!("(\n# 1 \"--record-label\"\n{text}\n)");
    let (has_length, value, length) = (u8::from(length.is_some()), quoted(value), quoted(length.unwrap_or("-1")));
    let texts = String::from_iter(TEXT_TYPES.iter().map(|ty| format!("{ty} *: 1, const {ty} *: 1, ")));
    // The `?:` makes a pointer of an array and an integer of a bit-field. Class 1 is that of integers.
    format!(
        "void {END_LABEL}(unsigned, unsigned long, unsigned long);
        __auto_type __rc_value = 1 ? {value} : 0;
        __auto_type __rc_length = 1 ? {length} : 0;
        enum {{ __rc_is_text = _Generic(__rc_value, {texts} default: 0) }};
        enum {{ __rc_is_integer = __builtin_classify_type(__rc_value) == 1 && sizeof __rc_value <= 8 }};
        enum {{ __rc_is_count = __builtin_classify_type(__rc_length) == 1 && (__rc_is_text || !{has_length}) }};
        # 1 \"--record-label\"
        _Static_assert(__rc_is_text || __rc_is_integer, \"a label must be text or an integer\");
        _Static_assert(__rc_is_count, \"a label with a comma must be text and its length\");
        {END_LABEL}(__rc_is_text ? {TEXT} : (__typeof__(__rc_value))-1 < 0 ? {SIGNED} : {UNSIGNED},
            (unsigned long)__rc_value, __rc_length);
        __builtin_unreachable();"
    )
    .replace("\n        ", "\n")
}

/// Splits `TEXT, LENGTH` at the first comma that is outside all brackets and quotes.
fn split_at_comma(expression: &str) -> (&str, Option<&str>) {
    let (mut depth, mut quote, mut characters) = (0, None, expression.char_indices());
    while let Some((at, character)) = characters.next() {
        match (character, quote) {
            ('\\', _) => _ = characters.next(),
            (_, Some(open)) => quote = (character != open).then_some(open),
            ('"' | '\'', _) => quote = Some(character),
            ('(' | '[' | '{', _) => depth += 1,
            (')' | ']' | '}', _) => depth -= 1,
            (',', _) if depth == 0 => return (&expression[..at], Some(&expression[at + 1..])),
            _ => {}
        }
    }
    (expression, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_outer_comma_begins_the_length() {
        assert_eq!(split_at_comma("r->uri.data, r->uri.len"), ("r->uri.data", Some(" r->uri.len")));
        for whole in ["KEY(a, b)", "c == ',' ? \"a,\\\",\" : name"] {
            assert_eq!(split_at_comma(whole), (whole, None));
        }
    }
}
