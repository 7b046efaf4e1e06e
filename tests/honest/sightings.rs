//! The oracle of several generators: what a recorded run printed is the truth about it.
//!
//! A source has lines of the form `SEE(name)`, each of which prints a `long long` variable. Afterwards each gets two
//! assertions, one true and one false. Those about a variable whose name begins with `sure` must be settled.

use std::collections::BTreeMap;

use crate::campaign::{Tally, tested_retrocheck};
use crate::support::{Sandbox, parse_rows};

pub const SEE: &str = "#include <stdio.h>\n#define SEE(name) printf(#name \" %lld\\n\", name);\n";

/// Runs a shell command in which `$RETROCHECK` is the binary under test, and gives its output if it succeeds.
pub fn shell(sandbox: &Sandbox, command: &str) -> Result<String, String> {
    let output = sandbox.command("sh").args(["-ec", command]).env("RETROCHECK", tested_retrocheck()).output();
    match output.map_err(|error| error.to_string())? {
        output if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into()),
        output => Err(format!("`{command}` failed: {}", String::from_utf8_lossy(&output.stderr))),
    }
}

/// `also` pairs a variable with an expression that has its value where it is seen.
pub fn judge(
    sandbox: &Sandbox,
    file: &str,
    printed: &str,
    also: &[(String, String)],
    tally: &mut Tally,
) -> Result<(), String> {
    let values: BTreeMap<&str, &str> = printed.lines().filter_map(|line| line.split_once(' ')).collect();
    let mut annotated = String::new();
    for line in std::fs::read_to_string(sandbox.path(file)).map_err(|error| error.to_string())?.lines() {
        let name = line.strip_prefix("SEE(").and_then(|rest| rest.strip_suffix(')'));
        if let Some((name, value)) = name.and_then(|name| values.get_key_value(name)) {
            let others = also.iter().filter(|(variable, _)| variable == name).map(|(_, other)| other.as_str());
            for (index, subject) in [*name].into_iter().chain(others).enumerate() {
                annotated += &format!("//@ assert true_{name}_{index}: {subject} == {value};\n");
                annotated += &format!("//@ assert false_{name}_{index}: {subject} != {value};\n");
            }
        }
        annotated += &format!("{line}\n");
    }
    sandbox.write(file, annotated);

    let rows = shell(sandbox, &format!("\"$RETROCHECK\" check {file} --format jsonl || [ $? != 2 ]"))?;
    let rows = parse_rows(rows.as_bytes()).map_err(|error| error.to_string())?;
    for row in &rows {
        tally.add(&row.verdict);
        let right = if row.assertion.starts_with("true_") { "holds" } else { "violated" };
        let may_be_open = !row.assertion.contains("_sure") && ["possible", "unknown"].contains(&&*row.verdict);
        if row.verdict != right && !may_be_open {
            return Err(format!("{} is {} {}", row.assertion, row.verdict, row.reason.as_deref().unwrap_or_default()));
        }
        if let Some(reason) = row.reason.as_ref().filter(|it| it.contains("contradicts") || it.contains("memory error"))
        {
            return Err(format!("{}: {reason}", row.assertion));
        }
    }
    if rows.is_empty() { Err("nothing was checked".into()) } else { Ok(()) }
}
