//! What cannot be stored is counted, and a keeper that is killed or stopped harms no program.

use std::fs;
use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

use retrocheck_traces::Ending::{Died, Lost};
use retrocheck_traces::StreamKind::Main;
use retrocheck_traces::{Cause, Upkeep};

use crate::bench::{Bench, bytes, callback, content, pattern, shape, succeed};

/// A program that records what it is sent, once it has started.
fn echoing(bench: &Bench) -> Child {
    let mut child = bench.command(&["echo"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    child
}

/// It is the process that has the lock on the store's only log.
fn signal_keeper(bench: &Bench, signal: &str) {
    let [log] = bench.files().try_into().unwrap();
    let has_log = |process: &fs::DirEntry| {
        let mut descriptors = fs::read_dir(process.path().join("fd")).into_iter().flatten().flatten();
        descriptors.any(|descriptor| fs::read_link(descriptor.path()).is_ok_and(|file| file == log))
    };
    let keeper = fs::read_dir("/proc").unwrap().flatten().find(has_log).expect("only root sees a keeper's files");
    succeed(Command::new("kill").arg(signal).arg(keeper.file_name()));
}

fn is_root() -> bool {
    succeed(Command::new("id").arg("-u")) == "0\n"
}

#[test]
fn a_run_with_no_room_at_all_is_counted() {
    let bench = Bench::after("process", &["short"]);
    bench.shell("rm .retrocheck/runs/*; ulimit -f 0; RETROCHECK_STORE= ./program threads");
    assert_eq!((bench.runs().len(), bench.missing()), (0, vec![(Cause::SizeLimit, Some(1))]));
}

#[test]
fn a_run_that_outgrows_its_room_keeps_its_start_and_names_the_cause() {
    let bench = Bench::new("process");
    let mut random = fastrand::Rng::with_seed(1);
    let noise = Vec::from_iter(std::iter::repeat_with(|| random.u8(..)).take(3_000_000));
    fs::write(bench.path("noise"), &noise).unwrap();
    bench.shell("ulimit -f 2000; RETROCHECK_STORE= ./program echo <noise | cat");
    let (run, trace) = bench.only_run();
    assert_eq!((run.complete, shape(&trace)), (false, vec![(Main, Lost)]));
    let read = content(&trace.streams[0]);
    assert!(read.len() > 4 && bytes![callback(0), noise].starts_with(&read));
    assert_eq!(bench.missing(), [(Cause::SizeLimit, None)]);
}

#[test]
fn stored_and_missing_calls_add_up() {
    let bench = Bench::after("calls", &["1"]);
    bench.shell("rm .retrocheck/runs/*; ulimit -f 8; RETROCHECK_STORE= ./program 30000");
    let [(Cause::SizeLimit, Some(missing))] = bench.missing()[..] else { panic!("{:?}", bench.missing()) };
    assert_eq!(bench.runs().len() as u64 + missing, 30_000);
}

#[test]
fn a_killed_keeper_shows_in_its_own_store_until_that_is_forgotten() {
    if !is_root() {
        return eprintln!("skipped: only root can find the keeper");
    }
    let bench = Bench::new("process");
    let mut child = echoing(&bench);
    assert_eq!((shape(&bench.only_run().1), bench.missing()), (vec![(Main, Died)], vec![]));
    signal_keeper(&bench, "-KILL");
    child.stdin.as_mut().unwrap().write_all(&pattern(20_000_000)).unwrap();
    assert!(child.wait().unwrap().success());
    let expected = (vec![(Main, Lost)], vec![(Cause::KeeperKilled, None)]);
    assert_eq!((shape(&bench.only_run().1), bench.missing()), expected);
    bench.pack();
    assert_eq!((shape(&bench.only_run().1), bench.missing()), expected);

    let store = bench.store();
    let upkeep = Upkeep::begin(&store, || ()).unwrap();
    upkeep.missing().iter().for_each(|missing| upkeep.forget(missing).unwrap());
    assert_eq!(bench.missing(), []);
}

#[test]
fn no_signal_but_a_kill_ends_a_keeper() {
    if !is_root() {
        return eprintln!("skipped: only root can find the keeper");
    }
    let bench = Bench::new("process");
    let mut child = echoing(&bench);
    ["-TERM", "-HUP", "-INT", "-QUIT"].into_iter().for_each(|signal| signal_keeper(&bench, signal));
    assert!(child.wait().unwrap().success() && bench.only_run().0.complete);
}

#[test]
fn a_copy_of_a_running_program_is_no_loss() {
    let bench = Bench::new("process");
    let mut child = echoing(&bench);
    bench.runs();
    bench.shell("cp -r .retrocheck copy");
    assert!(child.wait().unwrap().success());
    bench.clear();
    bench.shell("mv copy .retrocheck");
    assert_eq!((shape(&bench.only_run().1), bench.missing()), (vec![(Main, Lost)], vec![]));
}

#[test]
fn an_old_copy_over_a_live_log_costs_nothing() {
    for copy_back in ["cp -r old/. .retrocheck", "cp -r --remove-destination old/. .retrocheck"] {
        let bench = Bench::new("process");
        let mut child = echoing(&bench);
        let input = pattern(3_000_000);
        for (round, part) in input.chunks(1_000_000).enumerate() {
            // A younger log has no mirror yet.
            std::thread::sleep(std::time::Duration::from_millis(25));
            bench.runs();
            bench.shell(if round == 0 { "cp -r .retrocheck old" } else { copy_back });
            child.stdin.as_mut().unwrap().write_all(part).unwrap();
        }
        assert!(child.wait().unwrap().success());
        let (run, streams) = bench.only_run_read();
        assert!(run.complete && streams == [bytes![callback(0), input]] && bench.missing().is_empty(), "{copy_back}");
    }
}

#[test]
fn a_child_that_an_interrupting_handler_forked_is_counted_and_leaves_its_parent_alone() {
    let bench = Bench::after("signals", &["fork"]);
    let (run, streams) = bench.only_run_read();
    assert!(run.complete && streams[0] == bytes![callback(0), "parent"]);
    assert_eq!(bench.missing(), [(Cause::ForkedByHandler, Some(1))]);
}
