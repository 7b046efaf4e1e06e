//! The cache saves replays, and never changes an answer.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use crate::fixture::{FARES, verdicts_in};
use crate::support::{RETROCHECK, Sandbox};

const CHECK: &str = "check -v --format jsonl";

/// Three runs with different traces, and a fourth like the first.
fn fleet() -> Sandbox {
    let sandbox = Sandbox::with_fares("--record=inputs");
    for age in ["3", "6", "40", "3"] {
        sandbox.record(age, &format!("fares {age}"));
    }
    sandbox
}

/// For each replay in the log, how many assertions it was for.
fn replays(output: &Output) -> Vec<usize> {
    let log = String::from_utf8_lossy(&output.stderr);
    let lines = log.lines().filter(|line| line.contains("replayed explain="));
    let counts = lines.map(|line| line.rsplit_once("assertions=").unwrap().1.parse().unwrap());
    let mut counts = Vec::from_iter(counts);
    counts.sort_unstable();
    counts
}

/// The replays of a check, which must answer as one without the cache does.
fn check(sandbox: &Sandbox, arguments: &str) -> Vec<usize> {
    let (cached, fresh) = (sandbox.retrocheck(arguments), sandbox.retrocheck(&format!("{arguments} --no-cache")));
    assert!(!fresh.stdout.is_empty(), "{fresh:?}");
    assert_eq!(String::from_utf8_lossy(&cached.stdout), String::from_utf8_lossy(&fresh.stdout));
    assert_eq!(cached.status, fresh.status);
    replays(&cached)
}

fn files(sandbox: &Sandbox, folder: &str) -> Vec<PathBuf> {
    fs::read_dir(sandbox.path(".retrocheck").join(folder)).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn only_what_is_new_is_replayed() {
    let sandbox = fleet();
    assert_eq!(check(&sandbox, CHECK), [3, 3, 3]);
    assert_eq!(check(&sandbox, CHECK), [0; 0]);

    let more = FARES.replace("    if (age < 0)", "    //@ assert young: age < 30;\n    if (age < 0)");
    sandbox.write("fares.c", &more);
    sandbox.record("7", "fares 7");
    assert_eq!(check(&sandbox, CHECK), [1, 1, 1, 4]);

    sandbox.write("fares.c", more.replace("cents <= 250", "cents <= 200"));
    assert_eq!(check(&sandbox, CHECK), [1, 1, 1, 1]);
    assert_eq!(sandbox.verdicts("capped"), ["3=holds", "6=violated", "40=violated", "3=holds", "7=violated"]);
}

#[test]
fn macros_are_expanded_once_for_each_meaning() {
    let sandbox = Sandbox::new();
    let expansions = |sandbox: &Sandbox| {
        String::from_utf8_lossy(&sandbox.retrocheck(CHECK).stderr).matches("expanding macros").count()
    };
    for (label, limit, unused) in [("first", 5, 1), ("second", 5, 2), ("third", 1, 2)] {
        let macros = format!("#define BASE {limit}\n#define LIMIT (BASE + 1)\n#define UNUSED {unused}\n");
        let main = "int main(void) {\n    int count = 3;\n    //@ assert few: count < LIMIT;\n    return !count;\n}\n";
        sandbox.compile("count", &(macros + main), "");
        sandbox.record(label, "count");
    }
    assert_eq!([expansions(&sandbox), expansions(&sandbox)], [2, 0]);
    assert_eq!(sandbox.verdicts("few"), ["first=holds", "second=holds", "third=violated"]);
}

#[test]
fn another_build_with_the_same_trace_has_its_own_verdicts() {
    let sandbox = fleet();
    check(&sandbox, CHECK);
    sandbox.compile("fares", &FARES.replace("cents = 250", "cents = 300"), "--record=inputs");
    sandbox.record("dearer", "fares 40");
    assert_eq!(check(&sandbox, CHECK), [3]);
    assert_eq!(sandbox.verdicts("capped").last().unwrap(), "dearer=violated");
}

#[test]
fn the_values_of_the_text_report_are_kept_too() {
    let sandbox = fleet();
    assert_eq!(check(&sandbox, "check -v"), [1, 3, 3, 3]);
    assert_eq!(check(&sandbox, "check -v"), [0; 0]);
    assert!(sandbox.transcript("check").contains("age == 6"));
}

#[test]
fn no_cache_neither_reads_nor_writes() {
    let sandbox = fleet();
    sandbox.retrocheck("check --no-cache");
    assert!(!sandbox.path(".retrocheck/cache").exists());
    sandbox.retrocheck(CHECK);
    assert_eq!(replays(&sandbox.retrocheck(&format!("{CHECK} --no-cache"))), [3, 3, 3]);
}

#[test]
fn files_are_private_and_damage_to_them_heals() {
    let sandbox = fleet();
    check(&sandbox, CHECK);
    let mut cached = files(&sandbox, "cache");
    // The listing comes last.
    cached.sort();
    for path in cached.iter().chain([&sandbox.path(".retrocheck/cache")]) {
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
    // One assertion gets another's verdicts, and that one's lose their end.
    let bytes = fs::read(&cached[1]).unwrap();
    fs::write(&cached[0], &bytes).unwrap();
    fs::write(&cached[1], &bytes[..bytes.len() - 1]).unwrap();
    assert_eq!(check(&sandbox, CHECK), [2, 2, 2]);
    assert_eq!(check(&sandbox, CHECK), [0; 0]);
}

#[test]
fn the_verdicts_of_another_store_or_binary_do_not_count() {
    let sandbox = fleet();
    check(&sandbox, CHECK);
    sandbox.command("cp").args(["-a", ".retrocheck", "copy"]).assert().success();
    assert_eq!(check(&sandbox, &format!("{CHECK} --store copy")), [3, 3, 3]);

    sandbox.command("cp").args([RETROCHECK, "other"]).assert().success();
    let output = sandbox.command(sandbox.path("other")).args(CHECK.split(' ')).output().unwrap();
    assert_eq!(replays(&output), [3, 3, 3]);
}

#[test]
fn a_run_that_was_damaged_since_is_not_answered() {
    let sandbox = Sandbox::with_fares("--record=inputs");
    sandbox.record("", "fares 1 2 3");
    check(&sandbox, CHECK);
    let log = &files(&sandbox, "runs")[0];
    let sound = fs::read(log).unwrap();
    for offset in (0..sound.len()).step_by(13) {
        let mut bytes = sound.clone();
        bytes[offset] ^= 4;
        fs::write(log, bytes).unwrap();
        let output = sandbox.retrocheck(CHECK);
        assert_eq!(output.status.code(), Some(2), "at byte {offset}");
        assert!(!String::from_utf8_lossy(&output.stdout).contains("holds"), "at byte {offset}");
    }
    fs::write(log, sound).unwrap();
    assert_eq!(check(&sandbox, CHECK), [0; 0]);
}

#[test]
fn a_run_that_goes_on_is_checked_anew() {
    const WAITS: &str = "#include <unistd.h>
        int main(void) {
            char byte;
            if (write(1, \"\\n\", 1) == 1 && read(0, &byte, 1) == 1) {
                //@ assert no_input: 0;
            }
        }\n";
    let sandbox = Sandbox::new();
    sandbox.compile("waits", WAITS, "");
    let mut program = Command::new(sandbox.path("waits"));
    program.env_clear().current_dir(sandbox.path("")).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut program = program.spawn().unwrap();
    BufReader::new(program.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    assert_ne!(sandbox.verdicts("no_input"), ["=violated"]);

    program.stdin.take().unwrap().write_all(b"x").unwrap();
    program.wait().unwrap();
    assert_eq!(sandbox.verdicts("no_input"), ["=violated"]);
}

#[test]
fn a_store_without_room_for_a_cache_is_checked_all_the_same() {
    let sandbox = fleet();
    let set_mode = |mode| fs::set_permissions(sandbox.path(".retrocheck"), Permissions::from_mode(mode)).unwrap();
    // Permissions alone would not stop root.
    sandbox.write(".retrocheck/cache", "");
    set_mode(0o500);
    let output = sandbox.retrocheck("check --format jsonl");
    set_mode(0o700);
    assert_eq!(verdicts_in(&output, "children_free"), ["3=holds", "6=violated", "40=holds", "3=holds"]);
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(1), &b""[..]));
}

#[test]
fn checks_at_the_same_time_agree() {
    let sandbox = fleet();
    let outputs = std::thread::scope(|scope| {
        [(); 6].map(|()| scope.spawn(|| sandbox.retrocheck(CHECK).stdout)).map(|thread| thread.join().unwrap())
    });
    let fresh = sandbox.retrocheck(&format!("{CHECK} --no-cache")).stdout;
    assert!(outputs.iter().all(|output| *output == fresh));
    assert_eq!(check(&sandbox, CHECK), [0; 0]);
}
