//! Stores that are copied while programs write, in any order and more than once.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use retrocheck_traces::{Store, StoreError};

use crate::bench::{Bench, bytes, callback, content, pattern};

#[test]
fn an_early_copy_never_hides_a_later_one() {
    let bench = Bench::new("process");
    let mut child = bench.command(&["echo"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(&pattern(400_000)).unwrap();
    bench.runs();
    bench.shell("cp -r .retrocheck early");
    assert!(child.wait().unwrap().success());
    let whole = bench.portraits();
    bench.shell("cp -r .retrocheck late");

    for order in ["early late", "late early", "early pack late", "late pack early late", "early pack early late pack"] {
        bench.clear();
        for step in order.split(' ') {
            if step == "pack" { bench.pack() } else { bench.shell(&format!("cp -r {step}/. .retrocheck")) }
        }
        assert_eq!(bench.portraits(), whole, "{order}");
        bench.pack();
        assert_eq!((bench.portraits(), bench.files().len(), bench.packs().len()), (whole.clone(), 0, 1), "{order}");
    }
}

#[test]
fn copies_that_were_pruned_differently_give_all_their_runs() {
    let bench = Bench::after("calls", &["6"]);
    let all = bench.portraits();
    bench.shell("cp -r .retrocheck original");
    bench.prune(all[..3].iter().map(|run| run.id));
    bench.shell("mv .retrocheck one && mv original .retrocheck");
    bench.prune(all[4..].iter().map(|run| run.id));
    bench.shell("cp -r one/. .retrocheck");
    assert_eq!(bench.portraits(), all);
    bench.pack();
    bench.prune([all[3].id]);
    assert_eq!(bench.portraits(), [&all[..3], &all[4..]].concat());
}

#[test]
fn a_sound_copy_stands_in_for_a_damaged_one() {
    let bench = Bench::after("process", &["long"]);
    let ([log], whole) = (bench.files().try_into().unwrap(), bench.portraits());
    let mut damaged = fs::read(&log).unwrap();
    bench.pack();
    damaged[2000] ^= 1;
    fs::write(&log, damaged).unwrap();
    let (store, listing) = (bench.store(), bench.store().runs().unwrap());
    assert!(matches!(&listing.problems[..], [StoreError::Damaged { path, .. }] if *path == log));
    assert_eq!([crate::bench::Portrait::of(&listing.runs[0], &store.trace(&listing.runs[0]).unwrap())], *whole);
}

#[test]
fn a_copy_of_a_busy_process_holds_only_what_it_wrote() {
    let bench = Bench::new("process");
    for _ in 0..10 {
        fs::write(bench.path("progress"), [0; 8]).unwrap();
        let mut command = bench.command(&["endless"]);
        let mut child = command.env("RETROCHECK_STORE", "busy").stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let wait_for_keeper = || Store::open(&bench.path("busy")).unwrap().runs().unwrap();
        wait_for_keeper();
        bench.shell("cp -r busy .retrocheck");
        child.kill().unwrap();
        child.wait().unwrap();
        wait_for_keeper();
        let read = content(&bench.only_run().1.streams[0]);
        assert!(bytes![callback(0), pattern(read.len())].starts_with(&read));
        bench.shell("rm -r busy .retrocheck");
    }
}

#[test]
fn files_are_shared_only_as_far_as_the_stores_folder_says() {
    let bench = Bench::new("process");
    for (store, folder, file) in [
        (0o755, 0o700, 0o600),
        (0o750, 0o750, 0o640),
        (0o2775, 0o2770, 0o660),
        (0o777, 0o777, 0o666),
        (0o1777, 0o1777, 0o600),
    ] {
        bench.shell(&format!("mkdir -m {store:o} .retrocheck && umask 077 && RETROCHECK_STORE= ./program short"));
        let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o7777;
        assert_eq!([bench.path(".retrocheck/runs"), bench.files().remove(0)].map(mode), [folder, file], "{store:o}");
        bench.pack();
        assert_eq!([bench.path(".retrocheck/packs"), bench.packs().remove(0)].map(mode), [folder, file], "{store:o}");
        bench.clear();
    }
}
