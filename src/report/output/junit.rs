//! JUnit XML: one suite of test cases.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use retrocheck_batch::wording::escape;

pub struct TestCase {
    pub name: String,
    pub file: String,
    pub line: u32,
    /// The element that says how it ended, unless it passed.
    pub ending: Option<&'static str>,
    pub message: String,
    pub details: String,
}

pub fn write_cases(out: &mut dyn Write, cases: &[TestCase]) -> io::Result<()> {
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

impl TestCase {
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
