//! One page that works offline, with no script.

use std::io::{self, Write};

use retrocheck_batch::wording::escape;
use retrocheck_mutate::Mutant;

use super::{DIFF_HEAD, MutationReport, diff_lines};
use crate::report::output::html::STYLES;

const PAGE: &str = include_str!("../../../web/mutants.html");

fn html(text: &str) -> String {
    quick_xml::escape::escape(escape(text)).into_owned()
}

fn element(tag: &str, class: &str, text: &str) -> String {
    format!("<{tag} class=\"{class}\">{}</{tag}>", html(text))
}

fn code(text: &str) -> String {
    format!("<code>{}</code>", html(text))
}

/// A message, which has code between backticks unless they do not pair up.
fn prose(text: &str) -> String {
    if text.matches('`').count() % 2 == 1 {
        return html(text);
    }
    text.split('`').enumerate().map(|(index, part)| if index % 2 == 1 { code(part) } else { html(part) }).collect()
}

fn title(mutant: &Mutant) -> String {
    format!("{}:{}: {}", html(&mutant.file.to_string_lossy()), mutant.line, mutant.summary_with(code))
}

fn row(tag: &str, cells: &[String]) -> String {
    format!("<tr>{}</tr>\n", String::from_iter(cells.iter().map(|cell| element(tag, "", cell))))
}

impl MutationReport<'_> {
    pub(super) fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut totals = self.totals();
        let summary = element("h1", "", &totals.remove(1))
            + &String::from_iter(totals.iter().map(|it| element("p", "quiet", it)));
        let catches = self
            .catches()
            .into_iter()
            .enumerate()
            .map(|(index, cells)| row(if index == 0 { "th" } else { "td" }, &cells));
        let survivors = self.survivors().into_iter().rev().map(|(mutant, result)| {
            let lines = diff_lines(mutant).into_iter().skip(DIFF_HEAD).map(|line| match line.as_bytes().first() {
                Some(b'-') => element("del", "violated", &line),
                Some(b'+') => element("ins", "holds", &line),
                _ => element("span", "", &line),
            });
            let head = format!("<h3>{}</h3><p class=\"quiet\">{}</p>", title(mutant), prose(&self.outcome(result)));
            format!("<li>{head}<code class=\"diff\">{}</code></li>\n", String::from_iter(lines))
        });
        let others = self.all().filter(|(_, result)| !result.fate.is_missed());
        let others = others.map(|(mutant, result)| {
            format!("<tr><td>{}</td><td>{}</td></tr>\n", title(mutant), prose(&self.outcome(result)))
        });
        let smallest = element("p", "quiet", &self.smallest_set().unwrap_or_default());
        let parts = [STYLES.concat(), summary, smallest, catches.collect(), survivors.collect(), others.collect()];
        // Each gap is filled once, so nothing that a user wrote can pass for one.
        let mut pieces = PAGE.split("/* gap */").zip(parts.into_iter().chain([String::new()]));
        pieces.try_for_each(|(piece, part)| write!(out, "{piece}{part}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backticks_in_pairs_mark_code() {
        assert_eq!(prose("no `a<b` in `f`"), "no <code>a&lt;b</code> in <code>f</code>");
        assert_eq!(prose("a stray ` <"), "a stray ` &lt;");
    }
}
