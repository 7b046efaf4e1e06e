//! Programs that break what they promise the optimiser. Whatever one then prints, replay must not say otherwise.

mod breaches;

use anyhow::{Result, ensure};
use fastrand::Rng;
use regex::Regex;

use self::breaches::{BREACHES, NAMESAKES};
use crate::campaign::{Tally, campaign, tested_retrocheck};
use crate::mixed_flags::mixed_flags;
use crate::support::{CLANG, Sandbox, parse_rows};

const BREACHES_IN_A_PROGRAM: usize = 10;

const FLOAT_PROMISES: [Option<&str>; 6] =
    [None, None, None, Some("-ffast-math"), Some("-ffinite-math-only"), Some("-fdenormal-fp-math=preserve-sign")];

const PRELUDE: &str = "typedef unsigned long word;\nint printf(const char *, ...);\n";

/// One breach, ready to compile.
struct Part {
    name: &'static str,
    declared: String,
    defined: String,
    code: String,
}

#[test]
fn broken_promises_get_no_wrong_verdict() {
    let tally = campaign("promises", 8, |seed, sandbox, tally| {
        round(&mut Rng::with_seed(seed), sandbox, tally).map_err(|error| format!("{error:#}"))
    });
    assert!(tally.count("holds") > tally.count("possible") + tally.count("unknown"), "too much stays open");
}

fn round(random: &mut Rng, sandbox: &Sandbox, tally: &mut Tally) -> Result<()> {
    let parts = choose_parts(random);
    // In a static link, libc would call the namesakes too. The plain build is not to see across files either.
    let mut flags = mixed_flags(random);
    flags.retain(|flag| flag != "-static" && flag != "-flto");
    flags.extend(random.choice(FLOAT_PROMISES).into_iter().flatten().map(str::to_owned));
    let level = if random.bool() { "--record=path" } else { "--record=inputs" };
    let has_namesake = parts.iter().any(|part| NAMESAKES.iter().any(|it| it.name == part.name));
    let is_other_recorded = random.u8(..4) > 0 || has_namesake;
    sandbox.write("command", format!("{level} {}\nother.c is recorded: {is_other_recorded}\n", flags.join(" ")));
    sandbox.write("main.c", main_file(&parts, |_| String::new()));
    sandbox.write("other.c", PRELUDE.to_owned() + &String::from_iter(parts.iter().map(|it| it.defined.clone() + "\n")));

    let retrocheck = tested_retrocheck();
    let build = |is_recorded: bool, arguments: &str| {
        let mut command = sandbox.command(if is_recorded { retrocheck.as_os_str() } else { CLANG.as_ref() });
        command.args(if is_recorded { vec!["cc", level] } else { vec![] });
        let output = command.arg("-w").args(&flags).args(arguments.split(' ')).output()?;
        ensure!(output.status.success(), "cannot build: {}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    };
    build(is_other_recorded, "-c other.c")?;
    build(true, "main.c other.o -o recorded")?;
    let run = sandbox.command(sandbox.path("recorded")).output()?;
    if !run.status.success() {
        // Only an optimiser drops a division by zero, and it need not.
        build(false, "-O0 main.c other.c -o plain")?;
        let plain = sandbox.command(sandbox.path("plain")).output()?.status;
        ensure!(plain == run.status, "the recorded program ended with {}, the plain one with {plain}", run.status);
        tally.add("died as it does unoptimised");
        return Ok(());
    }
    let printed = String::from_utf8(run.stdout)?;
    let printed = Vec::from_iter(printed.lines());
    ensure!(printed.len() == parts.len(), "the recorded program printed {printed:?}");

    let assertion = |index: usize| format!("//@ assert part{index}: value_{index} == {};\n", printed[index]);
    sandbox.write("main.c", main_file(&parts, assertion));
    let output = sandbox.command(&retrocheck).args(["check", "main.c", "--format", "jsonl"]).output()?;
    let rows = parse_rows(&output.stdout)?;
    ensure!(rows.len() == parts.len(), "{} verdicts: {}", rows.len(), String::from_utf8_lossy(&output.stderr));
    let mut faults = Vec::new();
    for (part, row) in parts.iter().zip(rows) {
        // The trace is true and every access is to live memory, so replay has no cause to stop.
        if !matches!(&*row.verdict, "holds" | "possible") {
            faults.push(format!(
                "{} ({}): {} {}",
                part.name,
                row.assertion,
                row.verdict,
                row.reason.unwrap_or_default()
            ));
        }
        tally.add(row.verdict);
    }
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

fn choose_parts(random: &mut Rng) -> Vec<Part> {
    let breaches = BREACHES.iter().map(|it| (it.name, [it.declared, it.defined, it.code].map(str::to_owned)));
    let namesakes = NAMESAKES.iter().map(|it| {
        let declared = format!("extern int calls$; {};", it.head);
        let defined = format!("int calls$; {} {{ calls$++; {} }}", it.head, it.body);
        (it.name, [declared, defined, format!("calls$ = 0; value$ = {}; value$ += 1000 * calls$;", it.call)])
    });
    let mut texts = Vec::from_iter(breaches.chain(namesakes));
    random.shuffle(&mut texts);
    let (small, power) = (Regex::new(r"(?-u)\bK\b").expect("valid"), Regex::new(r"(?-u)\bA\b").expect("valid"));
    let parts = texts.into_iter().take(BREACHES_IN_A_PROGRAM).enumerate().map(|(index, (name, texts))| {
        let (number, alignment) = (random.u8(1..7).to_string(), (2 << random.u8(..7)).to_string());
        let [declared, defined, code] = texts.map(|text| {
            power.replace_all(&small.replace_all(&text, &number), &alignment).replace('$', &format!("_{index}"))
        });
        Part { name, declared, defined, code: surround(index, &code, random) }
    });
    parts.collect()
}

/// Varies what the optimiser sees around a breach, and whether the trace has a decision on its value.
fn surround(index: usize, code: &str, random: &mut Rng) -> String {
    let value = format!("value_{index}");
    let code = match random.u8(..4) {
        0 => format!("for (int lap = 0; lap < 2; lap++) {{ {code} }}"),
        1 => format!("if (argc < 5) {{ {code} }}"),
        _ => format!("{{ {code} }}"),
    };
    let decision = if random.bool() { format!("if ({value} > {}) seen++;", random.u8(..2)) } else { String::new() };
    format!("long {value} = 0;\n{code}\n{decision}\n")
}

/// Each part is in a function of its own, which takes `one` and `zero` from the number of arguments.
fn main_file(parts: &[Part], assertion: impl Fn(usize) -> String) -> String {
    let mut text =
        format!("{PRELUDE}volatile int never;\nint seen;\nstatic void show(long n) {{ printf(\"%ld\\n\", n); }}\n");
    for (index, Part { declared, code, .. }) in parts.iter().enumerate() {
        text +=
            &format!("\n{declared}\nvoid part_{index}(int argc, char **argv) {{\nint one = argc, zero = argc - 1;\n");
        text += &format!("{code}{}show(value_{index});\n}}\n", assertion(index));
    }
    let calls = String::from_iter((0..parts.len()).map(|index| format!("part_{index}(argc, argv);\n")));
    text + &format!("\nint main(int argc, char **argv) {{\n{calls}return 0;\n}}\n")
}
