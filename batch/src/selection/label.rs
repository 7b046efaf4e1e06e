//! `--label`: a run's label, with wildcards.

use glob::Pattern;

#[derive(Clone)]
pub struct LabelPattern {
    /// As the user wrote it.
    pub text: String,
    pattern: Pattern,
}

impl LabelPattern {
    /// Only `*` is special, and `\*` is a star: labels are full of brackets and question marks.
    pub fn parse(text: &str) -> Result<Self, glob::PatternError> {
        let with_wildcards = |part: &str| {
            let mut pattern = Vec::from_iter(part.split('*').map(Pattern::escape)).join("*");
            while pattern.contains("**") {
                pattern = pattern.replace("**", "*");
            }
            pattern
        };
        let pattern = Pattern::new(&Vec::from_iter(text.split("\\*").map(with_wildcards)).join("[*]"))?;
        Ok(Self { text: text.to_owned(), pattern })
    }

    pub fn matches(&self, label: &str) -> bool {
        self.pattern.matches(label)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_star_is_a_wildcard() {
        let matches = |pattern, label| LabelPattern::parse(pattern).unwrap().matches(label);
        assert!(matches("batch-*", "batch-2026/03") && matches("a**b", "a.b") && matches("", ""));
        assert!(matches("job [1]?", "job [1]?") && matches(r"5\*", "5*"));
        assert!(!matches("job [1]", "job 1") && !matches("why?", "whys") && !matches(r"5\*", "55"));
        assert!(!matches("P1", "P10") && !matches("", "a"));
    }
}
