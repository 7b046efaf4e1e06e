//! JUnit XML: a test case for each assertion.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use retrocheck_replay::Verdict;

use super::omissions::{HOW_TO_FORGET, Omissions};
use super::tally::Tally;
use super::text::write_violations;
use super::warnings::Warning;
use crate::results::{Results, Violation};
use crate::terminal::escape;

pub struct Case {
    pub name: String,
    pub file: String,
    pub line: u32,
    /// The element that says how it ended, unless it passed.
    pub ending: Option<&'static str>,
    pub message: String,
    pub details: String,
}

/// `failing` has the verdicts that fail a check.
pub fn write(
    out: &mut dyn Write,
    results: &Results,
    listed: &[Vec<Violation>],
    errors: &[String],
    omissions: &Omissions,
    failing: &[Verdict],
) -> io::Result<()> {
    let mut cases = Vec::new();
    for (index, assertion) in results.assertions.iter().enumerate() {
        let tally = Tally::of_assertion(results, index);
        let fails = assertion.severity().is_none() && failing.iter().any(|&verdict| tally.count(verdict) > 0);
        let mut details = format!("{}\n", escape(&assertion.text)).into_bytes();
        write_violations(&mut details, results, index, &listed[index])?;
        cases.push(Case {
            name: assertion.name.clone(),
            file: assertion.file.to_string_lossy().into_owned(),
            line: assertion.line,
            // What was not shown to hold has not passed.
            ending: if fails { Some("failure") } else { (tally.worst() != Some(Verdict::Holds)).then_some("skipped") },
            message: tally.to_string(),
            details: String::from_utf8_lossy(&details).into_owned(),
        });
    }
    let of_the_check = |name: &str, ending, message: &String, details: &str| Case {
        name: name.to_owned(),
        file: "retrocheck".to_owned(),
        line: 1,
        ending: Some(ending),
        message: message.clone(),
        details: details.to_owned(),
    };
    let Omissions { missing, sample } = omissions;
    cases.extend(errors.first().map(|first| of_the_check("every run is checked", "error", first, &errors.join("\n"))));
    cases.extend(missing.iter().map(|missing| of_the_check("every run is stored", "error", missing, HOW_TO_FORGET)));
    cases.extend(sample.iter().map(|sample| of_the_check("every run is recorded", "skipped", sample, "")));
    let warnings = Vec::from_iter(Warning::all(results).iter().map(ToString::to_string));
    let of_warnings = |first| of_the_check("no annotation has a warning", "skipped", first, &warnings.join("\n"));
    cases.extend(warnings.first().map(of_warnings));
    write_cases(out, &cases)
}

pub fn write_cases(out: &mut dyn Write, cases: &[Case]) -> io::Result<()> {
    let count = |ending| cases.iter().filter(|case| case.ending == Some(ending)).count().to_string();
    let totals = [
        ("tests", cases.len().to_string()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
    ];
    let attributes =
        || [("name", "retrocheck")].into_iter().chain(totals.iter().map(|(name, value)| (*name, &**value)));
    let mut xml = Writer::new_with_indent(&mut *out, b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(attributes());
        suite.write_inner_content(|xml| cases.iter().try_for_each(|case| case.write(xml))).map(drop)
    })?;
    writeln!(out)
}

impl Case {
    fn write(&self, xml: &mut Writer<impl Write>) -> io::Result<()> {
        let [name, file, message] = [&self.name, &self.file, &self.message].map(|text| escape(text));
        let line = self.line.to_string();
        let attributes = [("name", &*name), ("classname", &file), ("file", &file), ("line", &line)];
        let details = Vec::from_iter(self.details.lines().map(escape)).join("\n");
        let element = xml.create_element("testcase").with_attributes(attributes).write_inner_content(|xml| {
            match self.ending {
                Some(ending) => xml
                    .create_element(ending)
                    .with_attribute(("message", &*message))
                    .write_text_content(BytesText::new(&details)),
                None => xml.create_element("system-out").write_text_content(BytesText::new(&message)),
            }
            .map(drop)
        });
        element.map(drop)
    }
}
