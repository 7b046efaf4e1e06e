//! SARIF's plain text messages, in which braces make a placeholder and `[text](target)` a link.

use retrocheck_batch::wording::escape;
use serde_json::{Value, json};

/// GitHub takes 1,024 characters of a description.
const MAX_BYTES: usize = 1024;
const CUT: &str = "...";

pub fn message(paragraphs: &[impl AsRef<str>]) -> Value {
    let text = Vec::from_iter(paragraphs.iter().map(|paragraph| escape(paragraph.as_ref()))).join("\n");
    // Outside a link, the standard lets brackets and backslashes stand as they are, and a viewer may show their
    // escapes. So `a[0]` and `\result` stay, unless something could pass for a link or an escape.
    let is_ambiguous = ["](", r"\[", r"\]", r"\\"].iter().any(|mark| text.contains(mark));
    let mut written = String::new();
    for c in text.chars() {
        let prefix = match c {
            '{' | '}' => Some(c),
            '[' | ']' | '\\' if is_ambiguous => Some('\\'),
            _ => None,
        };
        if written.len() + usize::from(prefix.is_some()) + c.len_utf8() + CUT.len() > MAX_BYTES {
            written += CUT;
            break;
        }
        written.extend(prefix.into_iter().chain([c]));
    }
    json!({ "text": written })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(text: &str) -> String {
        message(&[text])["text"].as_str().unwrap().to_owned()
    }

    #[test]
    fn users_text_makes_no_placeholder_link_or_paragraph() {
        assert_eq!(text(r"\result == a[0]"), r"\result == a[0]");
        assert_eq!(text("{0} }\n"), r"{{0}} }}\n");
        assert_eq!(text(r"\old(calls[1](0))"), r"\\old(calls\[1\](0))");
        assert_eq!(text(r"C:\[a]"), r"C:\\\[a\]");
    }

    #[test]
    fn a_long_text_is_cut_between_escapes() {
        assert_eq!(text(&"{".repeat(2000)), "{{".repeat(510) + CUT);
        assert_eq!(text(&"患".repeat(2000)), "患".repeat(340) + CUT);
    }
}
