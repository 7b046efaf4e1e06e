//! Random expressions under random flags: an annotation must give each the value that the build computes.
//!
//! A plain build prints the values. Each then becomes a claim that must hold, and its negation one that must be violated.

mod generate;

use fastrand::Rng;

use self::generate::{Claim, Form, Program};
use crate::campaign::{Tally, campaign, tested_retrocheck};
use crate::support::{CLANG, Sandbox, parse_rows};

/// At most one of each group is given.
const FLAGS: &[&[&str]] = &[
    &["-funsigned-char", "-fsigned-char", "-fno-signed-char"],
    &["-fshort-wchar"],
    &["-fshort-enums"],
    &["-mlong-double-64", "-mlong-double-128"],
    &["-fpack-struct", "-fpack-struct=2", "-mms-bitfields"],
    &["-std=gnu11", "-std=gnu23"],
    &["-O1", "-O2"],
];

#[test]
fn annotations_agree_with_the_build() {
    campaign("expressions", 6, round);
}

fn round(seed: u64, sandbox: &Sandbox, tally: &mut Tally) -> Result<(), String> {
    let mut random = Rng::with_seed(seed);
    let mut flags = vec!["-w", "-Wno-parentheses", "-fwrapv", "-DNDEBUG"];
    flags.extend(FLAGS.iter().filter_map(|group| group.get(random.usize(..2 * group.len()))));
    let Program { declarations, claims } = Program::new(&mut random);
    sandbox.write("flags", flags.join(" "));

    let prints = claims.iter().map(|Claim { text, .. }| format!("SHOW({text});"));
    let show = r#"#define SHOW(...) printf("%s%lu\n", (__VA_ARGS__) < 0 ? "-" : "", \
        (unsigned long)((__VA_ARGS__) < 0 ? -(__int128)(__VA_ARGS__) : (__int128)(__VA_ARGS__)))"#;
    sandbox.write("plain.c", source(&format!("#include <stdio.h>\n{show}\n{declarations}"), prints));
    succeed(sandbox.command(CLANG).args(&flags).args(["plain.c", "-o", "plain"]))?;
    let values = String::from_utf8_lossy(&succeed(&mut sandbox.command(sandbox.path("plain")))?).into_owned();

    let pairs = claims.iter().zip(values.lines()).flat_map(|(claim, value)| ["==", "!="].map(|it| (claim, it, value)));
    let pairs = Vec::from_iter(pairs);
    let assertions = pairs.iter().enumerate().map(|(index, (Claim { text, form }, relation, value))| match form {
        Form::Annotation => format!("//@ assert claim_{index}: {text} {relation} {value};"),
        Form::InMacro => format!(
            "#define IS_{index}(it) ((it) {relation} {text})\n//@ assert claim_{index}: IS_{index}(zero + {value});"
        ),
        Form::CAssert => format!("assert((__int128)({text}) {relation} {}u);", value.replace('-', "-(__int128)")),
    });
    sandbox.write("case.c", source(&format!("#include <assert.h>\n{declarations}"), assertions));
    succeed(sandbox.command(tested_retrocheck()).arg("cc").args(&flags).args(["case.c", "-o", "case"]))?;
    succeed(&mut sandbox.command(sandbox.path("case")))?;
    let mut check = sandbox.command(tested_retrocheck());
    let checked =
        check.args(["check", "case.c", "--c-asserts", "--format=jsonl"]).output().map_err(|it| it.to_string())?;
    let rows = parse_rows(&checked.stdout).unwrap_or_default();
    if rows.len() != pairs.len() {
        return Err(format!("no verdicts: {}", String::from_utf8_lossy(&checked.stderr)));
    }

    // C's `assert`s come after the annotations.
    let (in_c, annotated): (Vec<_>, Vec<_>) = pairs.into_iter().partition(|(claim, ..)| claim.form == Form::CAssert);
    let mut faults = Vec::new();
    for ((claim, relation, value), row) in annotated.into_iter().chain(in_c).zip(rows) {
        let truth = if relation == "==" { "holds" } else { "violated" };
        tally.add(format!("{:?} {}", claim.form, if row.verdict == truth { "right" } else { &row.verdict }));
        if row.verdict != truth {
            faults.push(format!("`{} {relation} {value}` is {} {:?}", claim.text, row.verdict, row.reason));
        }
    }
    faults.first().map_or(Ok(()), |first| Err(format!("{} faults; {first}", faults.len())))
}

fn source(declarations: &str, statements: impl Iterator<Item = String>) -> String {
    format!("{declarations}\nint main(void) {{\n{}\nreturn 0;\n}}\n", Vec::from_iter(statements).join("\n"))
}

fn succeed(command: &mut assert_cmd::Command) -> Result<Vec<u8>, String> {
    let output = command.output().map_err(|error| error.to_string())?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr))),
    }
}
