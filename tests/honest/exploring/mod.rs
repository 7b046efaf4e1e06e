//! Small random functions, run natively on a set of inputs under AddressSanitizer: `explore` may not clear a function
//! that one of those crashes or breaks.

mod functions;

use fastrand::Rng;

use self::functions::{FAMILIES, Function};
use crate::campaign::{Tally, campaign, tested_retrocheck};
use crate::support::Sandbox;

const HEADERS: &str =
    "#include <ctype.h>\n#include <limits.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";

#[test]
fn explore_clears_no_function_that_an_input_breaks() {
    campaign("exploring", 10, round);
}

fn round(seed: u64, sandbox: &Sandbox, tally: &mut Tally) -> Result<(), String> {
    let (family, generate) = FAMILIES[seed as usize % FAMILIES.len()];
    let Function { definition, bound, enumeration } = generate(&mut Rng::with_seed(seed));
    sandbox.write("it.c", format!("{HEADERS}{definition}"));
    sandbox.write("native.c", format!("#include \"it.c\"\nint main(void) {{\n{enumeration}\nreturn 0;\n}}\n"));
    // gcc comes with its sanitizer, and clang does not.
    let flags = ["-w", "-fwrapv", "-fno-builtin", "-no-pie", "-fsanitize=address", "native.c", "-o", "native"];
    sandbox.command("gcc").args(flags).assert().try_success().map_err(|error| error.to_string())?;
    let mut native = sandbox.command(sandbox.path("native"));
    let native = native.env("ASAN_OPTIONS", "detect_leaks=0:symbolize=0").output().map_err(|it| it.to_string())?;

    let mut explore = sandbox.command(tested_retrocheck());
    explore.args(["explore", "it.c", "--function=f", "--jobs=1", "--time-limit=30", &format!("--bound={bound}")]);
    let explored = explore.output().map_err(|error| error.to_string())?;
    let report = String::from_utf8_lossy(&explored.stdout) + String::from_utf8_lossy(&explored.stderr);
    sandbox.write("report", report.as_bytes());
    let outcome = match (native.status.success(), explored.status.code()) {
        (false, Some(0)) => return Err(format!("it is cleared, but natively: {}", native.status)),
        (false, Some(1)) => "broken, and found",
        (false, Some(3)) => "broken, and left open",
        (true, Some(0)) => "sound, and cleared",
        // The native inputs are only some of those within the bound.
        (true, Some(1)) => "broken by another input",
        (true, Some(3)) => "sound, but left open",
        _ => return Err(report.into_owned()),
    };
    tally.add(format!("{family}: {outcome}"));
    Ok(())
}
