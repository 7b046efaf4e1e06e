//! An assertion or a condition as a person types it: with or without `//@`, a keyword, a name and a semicolon.

use anyhow::{Result, ensure};

const KEYWORDS: [&str; 5] = ["assert", "assume", "requires", "ensures", "loop invariant"];

#[derive(Debug, PartialEq)]
pub struct TypedClause {
    pub keyword: Option<&'static str>,
    pub name: Option<String>,
    pub condition: String,
}

impl TypedClause {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.replace(char::is_control, " ");
        let text = text.trim().trim_start_matches("//@").trim_end_matches([';', ' ']).trim();
        let after = |keyword| text.strip_prefix(keyword).filter(|rest: &&str| rest.starts_with([' ', '(']));
        let keyword = KEYWORDS.into_iter().find(|&keyword| after(keyword).is_some());
        let text = keyword.and_then(after).unwrap_or(text);
        let (name, condition) = match text.split_once(':').filter(|(name, _)| is_name(name.trim())) {
            Some((name, condition)) => (Some(name.trim().to_owned()), condition.trim()),
            None => (None, text.trim()),
        };
        ensure!(!condition.is_empty(), "give a condition, such as `total == 30`");
        Ok(Self { keyword, name, condition: condition.to_owned() })
    }
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The names in the `assuming <...>` that ends a one-line assertion. Empty for a draft, which ends in a bare
/// `assuming`, and `None` for any other line.
pub fn premises(line: &str) -> Option<&str> {
    let (_, list) = line.trim().strip_prefix("//@")?.strip_suffix(';')?.rsplit_once(" assuming")?;
    let names = list.strip_prefix(" <").and_then(|list| list.strip_suffix('>'));
    names.filter(|names| !names.contains('>')).or(list.is_empty().then_some(list))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_surrounds_a_condition_is_optional() {
        let parts = |text| TypedClause::parse(text).map(|it| (it.keyword, it.name, it.condition)).unwrap();
        assert_eq!(parts(" //@ assert top: m == a[1]; "), (Some("assert"), Some("top".into()), "m == a[1]".into()));
        assert_eq!(parts("asserted ? a : b"), (None, None, "asserted ? a : b".into()));
        assert_eq!(parts("assert(x\n> 0);"), (Some("assert"), None, "(x > 0)".into()));
        assert!(TypedClause::parse("name: ;").is_err());
    }

    #[test]
    fn premises_are_read_from_one_list() {
        let lines =
            ["//@ assert x assuming;", " //@ assert x assuming <a, b>;", "//@ assert x assuming <a>, <b>;", "x;"];
        assert_eq!(lines.map(premises), [Some(""), Some("a, b"), None, None]);
    }
}
