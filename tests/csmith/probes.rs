//! The places and variables to look at, and the plain program that reports their values.

use anyhow::{Context, Result};
use fastrand::Rng;
use regex::Regex;

use crate::generate::INCLUDE;

/// The status of a program that loops too long to be worth checking.
pub const ENDLESS: i32 = 77;

/// Counting steps, not seconds, makes the same seeds be skipped on every machine.
const REPORTER: &str = r#"
void _exit(int);
static long steps_left = 20000;
static int step(void) { if (--steps_left == 0) _exit(ENDLESS); return 0; }
#define for(...) for (__VA_ARGS__) if (step()) {} else
#define goto if (step()) {} else goto
static void report(int probe, int is_negative, __uint128_t bits) {
    fprintf(stderr, "%d %d %016lx%016lx\n", probe, is_negative, (unsigned long)(bits >> 64), (unsigned long)bits);
}
#define REPORT(probe, value) report(probe, (value) < 0, (value));
"#;

/// An integer variable, element or member, just before a line.
pub struct Probe {
    pub line: usize,
    pub variable: String,
    pub is_final: bool,
}

/// Every integer in a global at the end of `main`, and one variable before each statement that can take a probe.
pub fn choose(source: &str, random: &mut Rng) -> Result<Vec<Probe>> {
    let lines: Vec<&str> = source.lines().collect();
    let main = lines.iter().position(|line| line.starts_with("int main")).context("there is no main")?;
    let end = lines.iter().position(|line| line.contains("platform_main_end")).context("main has no end")?;
    let globals = hashed(&lines[main..end])?;

    let parameter = Regex::new(r"(?-u)int\d+_t +(p_\d+)")?;
    // Only the outermost block of a function is sure to have run its initialisers.
    let local = Regex::new(r"(?-u)^    (?:const |volatile )*\w*int\d+_t (l_\d+) =")?;
    let statement = Regex::new(r"(?-u)^ +(?:return |if \(|for \([glp]_|\(\*|[glp]_\d+ )")?;
    let global = Regex::new(r"(?-u)g_\d+")?;
    let (mut probes, mut locals) = (Vec::new(), Vec::new());
    for (line, text) in lines[..main].iter().enumerate().skip(1) {
        if text.starts_with("static ") || text.starts_with("inline ") {
            locals = parameter.captures_iter(text).map(|found| found[1].to_owned()).collect();
        } else if let Some(found) = local.captures(text) {
            locals.push(found[1].to_owned());
        } else if statement.is_match(text) && lines[line - 1].trim_end().ends_with([';', '{', '}']) {
            // A union's member may be read only while it is the one last written, which Csmith knows only for the end.
            let nearby: Vec<&str> = global.find_iter(lines[line - 1]).map(|found| found.as_str()).collect();
            let is_nearby = |it: &&String| it.split(['[', '.']).next().is_some_and(|name| nearby.contains(&name));
            let is_readable = |it: &&String| !(it.contains('.') && source.contains("union "));
            let candidates: Vec<&String> =
                globals.iter().filter(is_nearby).filter(is_readable).chain(&locals).collect();
            probes.extend(random.choice(candidates).map(|it| Probe { line, variable: it.clone(), is_final: false }));
        }
    }
    probes.extend(globals.into_iter().map(|variable| Probe { line: end, variable, is_final: true }));
    Ok(probes)
}

/// What `main` puts into its checksum, with its loops over arrays unrolled.
fn hashed(main: &[&str]) -> Result<Vec<String>> {
    let (counting, hashing) =
        (Regex::new(r"(?-u)for \((\w) = 0; \w < (\d+);")?, Regex::new(r"transparent_crc\(([^,]+),")?);
    let (mut lengths, mut variables) = (std::collections::BTreeMap::new(), Vec::new());
    for line in main {
        if let Some(found) = counting.captures(line) {
            lengths.insert(format!("[{}]", &found[1]), found[2].parse::<u32>()?);
        } else if let Some(found) = hashing.captures(line) {
            let mut unrolled = vec![found[1].to_owned()];
            for (index, &length) in lengths.iter().filter(|(index, _)| found[1].contains(*index)) {
                let elements = |array: String| (0..length).map(move |at| array.replace(index, &format!("[{at}]")));
                unrolled = unrolled.into_iter().flat_map(elements).collect();
            }
            variables.extend(unrolled);
        }
    }
    Ok(variables)
}

/// The source with each text on a line of its own before the line that it names. They must be in order.
pub fn inserting(source: &str, texts: impl IntoIterator<Item = (usize, String)>) -> String {
    let (mut texts, mut result) = (texts.into_iter().peekable(), String::new());
    for (number, line) in source.lines().enumerate() {
        while let Some((_, text)) = texts.next_if(|(before, _)| *before == number) {
            result.extend([&text, "\n"]);
        }
        result.extend([line, "\n"]);
    }
    result
}

/// The program that also reports each visit of each probe on its standard error.
pub fn reporting(source: &str, probes: &[Probe]) -> String {
    let reports = probes.iter().enumerate().map(|(index, it)| (it.line, format!("REPORT({index}, {})", it.variable)));
    inserting(source, reports).replacen(INCLUDE, &format!("{INCLUDE}\n#define ENDLESS {ENDLESS}{REPORTER}"), 1)
}

/// An integer of any C type. The order is that of the numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Number {
    Negative(i128),
    Other(u128),
}

impl std::fmt::Display for Number {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Negative(number) => number.fmt(formatter),
            Self::Other(number) => number.fmt(formatter),
        }
    }
}

/// For each probe, its value at each visit.
pub fn read_report(report: &str, probes: usize) -> Result<Vec<Vec<Number>>> {
    let mut visits = vec![Vec::new(); probes];
    for line in report.lines() {
        let [probe, is_negative, bits] = *line.split(' ').collect::<Vec<_>>() else { anyhow::bail!("`{line}`") };
        let bits = u128::from_str_radix(bits, 16)?;
        let number = if is_negative == "1" { Number::Negative(bits as i128) } else { Number::Other(bits) };
        visits[probe.parse::<usize>()?].push(number);
    }
    Ok(visits)
}
