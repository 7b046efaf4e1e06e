//! One page that works offline, with no script.

use std::io::{self, Write};

use super::{Mutation, diff_lines, title};
use crate::report::html::STYLES;
use crate::terminal::escape;

const PAGE: &str = include_str!("../../../web/mutants.html");

fn element(tag: &str, class: &str, text: &str) -> String {
    format!("<{tag} class=\"{class}\">{}</{tag}>", quick_xml::escape::escape(escape(text)))
}

fn row(tag: &str, cells: &[String]) -> String {
    format!("<tr>{}</tr>\n", String::from_iter(cells.iter().map(|cell| element(tag, "", cell))))
}

impl Mutation<'_> {
    pub(super) fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut totals = self.totals();
        let summary = element("h1", "", &totals.remove(1))
            + &String::from_iter(totals.iter().map(|it| element("p", "quiet", it)));
        let catches = self
            .catches()
            .into_iter()
            .enumerate()
            .map(|(index, cells)| row(if index == 0 { "th" } else { "td" }, &cells));
        let survivors = self.survivors().into_iter().rev().map(|(mutant, trial)| {
            let lines = diff_lines(mutant).into_iter().skip(3).map(|line| match line.as_bytes().first() {
                Some(b'-') => element("del", "violated", &line),
                Some(b'+') => element("ins", "holds", &line),
                _ => element("span", "", &line),
            });
            let (head, outcome) = (element("h3", "", &title(mutant)), element("p", "quiet", &self.outcome(trial)));
            format!("<li>{head}{outcome}<code class=\"diff\">{}</code></li>\n", String::from_iter(lines))
        });
        let others = self.all().filter(|(_, trial)| !trial.fate.is_missed());
        let others = others.map(|(mutant, trial)| row("td", &[title(mutant), self.outcome(trial)]));
        let smallest = element("p", "quiet", &self.smallest_set().unwrap_or_default());
        let parts = [STYLES.concat(), summary, smallest, catches.collect(), survivors.collect(), others.collect()];
        // Each gap is filled once, so nothing that a user wrote can pass for one.
        let mut pieces = PAGE.split("/* gap */").zip(parts.into_iter().chain([String::new()]));
        pieces.try_for_each(|(piece, part)| write!(out, "{piece}{part}"))
    }
}
