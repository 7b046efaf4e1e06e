//! Whole processes: how they start and end, their threads, and stores that fail them.

use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use retrocheck_program::archive::LinkRecord;
use retrocheck_traces::Ending::{Died, Ended};
use retrocheck_traces::StreamKind::{Main, Thread};
use retrocheck_traces::{RunKind, StoredModule};

use crate::bench::{Bench, RETURNED, bytes, callback, content, pattern, shape, succeed};

#[test]
fn a_short_run_leaves_one_small_private_file() {
    let bench = Bench::new("process");
    succeed(bench.command(&["short"]).env("RETROCHECK_LABEL", "job 7"));
    let (run, trace) = bench.only_run();
    assert_eq!((&*run.label, run.seq, run.complete), ("job 7", 0, true));
    assert!(run.program.ends_with("/program") && run.started.elapsed().unwrap() < Duration::from_secs(3600));
    assert_eq!((trace.kind, shape(&trace), trace.unrecorded_activity), (RunKind::Process, vec![(Main, Ended)], false));
    assert_eq!(content(&trace.streams[0]), bytes![callback(0), "hello"]);
    let module = bench.store().module(&run.modules[0]).unwrap();
    assert!(matches!(module, StoredModule::Linked { units, .. } if units.iter().map(|it| &it.own).eq([b"process"])));

    let [file] = bench.files().try_into().unwrap();
    let metadata = fs::metadata(file).unwrap();
    assert!(metadata.len() < 512 && metadata.len() == run.stored_bytes);
    assert_eq!(metadata.permissions().mode() & 0o077, 0);
}

#[test]
fn a_long_run_is_compressed_and_reads_back() {
    let (run, trace) = Bench::after("process", &["long"]).only_run_read();
    assert!(trace == [bytes![callback(0), pattern(3_000_000)]]);
    assert!(run.complete && run.stored_bytes < 300_000, "{}", run.stored_bytes);
}

#[test]
fn any_mix_of_repeats_and_noise_reads_back() {
    let bench = Bench::new("process");
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let length = [1020, 12_284 + (128 << 10), 1_500_000][seed as usize % 3] + random.usize(..40);
        let (largest_byte, longest_part) = (random.u8(..) >> random.u8(..8), 4 << random.u8(..17));
        let mut input = vec![0];
        while input.len() < length {
            let (from, part) = (random.bool().then(|| random.usize(..input.len())), random.usize(..longest_part));
            for index in 0..part.min(length - input.len()) {
                input.push(from.map_or_else(|| random.u8(..=largest_byte), |from| input[from + index]));
            }
        }
        fs::write(bench.path("input"), &input).unwrap();
        succeed(bench.command(&["echo"]).stdin(fs::File::open(bench.path("input")).unwrap()));
        assert!(bench.only_run_read().1 == [bytes![callback(0), input]], "seed {seed}");
        bench.clear();
    }
}

#[test]
fn numbers_bytes_and_strings_are_encoded() {
    let (_, trace) = Bench::after("process", &["values"]).only_run_read();
    let numbers = bytes![[0xac, 2], [0xff; 9], [1], [0], [4]];
    let large = bytes![[0xe0, 0xdc, 0x2a], vec![b'x'; 700_000]];
    assert!(trace == [bytes![callback(0), numbers, [2, 2], "ab", [0], [1, 2], [0, 42], large]]);
}

#[test]
fn a_program_relabels_its_run() {
    assert_eq!(&*Bench::after("process", &["label"]).only_run().0.label, "from inside");
}

#[test]
fn exit_handlers_and_destructors_are_part_of_the_run() {
    let (run, trace) = Bench::after("process", &["exit"]).only_run_read();
    assert_eq!(trace, [bytes![callback(0), callback(2), "atexit", callback(3), "destructor"]]);
    assert!(run.complete);
}

#[test]
fn code_that_runs_after_the_last_handler_is_part_of_the_run() {
    let (run, streams) = Bench::after("process", &["late"]).only_run_read();
    assert_eq!((run.complete, streams), (true, vec![bytes![callback(0), callback(4), "late"]]));
}

#[test]
fn a_daemon_records_and_sees_no_descriptor_of_ours() {
    let (run, trace) = Bench::after("process", &["daemon"]).only_run_read();
    assert!(run.complete && trace == [bytes![callback(0), pattern(600_000)]]);
}

#[test]
fn the_runtime_calls_nothing_that_a_program_may_define() {
    assert!(Bench::after("own_libc", &[]).only_run_read().1 == [bytes![callback(0), pattern(600_000)]]);
}

#[test]
fn a_killed_run_has_exactly_what_it_committed() {
    let bench = Bench::new("process");
    for count in [0, 100, 15_500, 20_000, 700_000] {
        assert!(!bench.command(&["crash", &count.to_string()]).status().unwrap().success());
        let (run, trace) = bench.only_run();
        assert_eq!((run.complete, shape(&trace)), (false, vec![(Main, Died)]));
        assert!(content(&trace.streams[0]) == bytes![callback(0), pattern(count)], "{count}");
        bench.clear();
    }
}

#[test]
fn no_byte_is_lost_or_doubled_whenever_the_kill_or_the_reader_comes() {
    let bench = Bench::new("process");
    let mut random = fastrand::Rng::with_seed(1);
    let read_prefix = || {
        let (_, trace) = bench.only_run();
        let read = content(&trace.streams[0]);
        assert!(read == bytes![callback(0), pattern(read.len() - 4)]);
        (read.len() as u64 - 4, shape(&trace))
    };
    for round in 0..30 {
        fs::write(bench.path("progress"), [0; 8]).unwrap();
        let mut child = bench.command(&["endless"]).stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        std::thread::sleep(Duration::from_micros(random.u64(..2000)));
        let live = (round % 5 == 0).then(|| bench.store().runs());
        child.kill().unwrap();
        child.wait().unwrap();

        let (length, shape) = read_prefix();
        assert!(length >= u64::from_le_bytes(fs::read(bench.path("progress")).unwrap().try_into().unwrap()));
        assert_eq!(shape, [(Main, Died)]);
        if let Some(listing) = live {
            let read = content(&bench.store().trace(&listing.unwrap().runs[0]).unwrap().streams[0]);
            assert!(bytes![callback(0), pattern(length as usize)].starts_with(&read));
        }
        bench.clear();
    }
}

#[test]
fn each_thread_has_a_stream() {
    let bench = Bench::after("process", &["threads"]);
    let (run, trace) = bench.only_run();
    assert_eq!(shape(&trace), [vec![(Main, Ended)], vec![(Thread, Ended); 8]].concat());
    assert!(trace.streams[1..].iter().all(|stream| content(stream) == bytes![callback(1), pattern(300_000)]));
    assert!(run.complete && bench.files().len() == 1);
}

#[test]
fn a_thread_that_is_running_at_exit_dies() {
    let bench = Bench::after("process", &["abandoned-thread"]);
    let (run, trace) = bench.only_run();
    assert_eq!((run.complete, shape(&trace)), (false, vec![(Main, Ended), (Thread, Died)]));
    let read = content(&trace.streams[1]);
    assert!(read.len() > 300_000 && read == bytes![callback(1), pattern(read.len() - 4)]);
}

#[test]
fn limits_that_the_program_sets_do_not_bind_its_keeper() {
    let (run, streams) = Bench::after("process", &["no-files"]).only_run_read();
    assert!(run.complete && streams == [bytes![callback(0), "kept"], bytes![callback(1), pattern(300_000)]]);
}

#[test]
fn more_threads_than_buffers_make_the_arena_grow() {
    let (run, streams) = Bench::after("process", &["crowd"]).only_run_read();
    assert!(run.complete && streams[1..] == vec![bytes![callback(1), RETURNED, "here"]; 1200]);
}

#[test]
fn a_store_that_cannot_be_written_does_no_harm() {
    let bench = Bench::new("process");
    for store in ["program/store".to_owned(), "long/".repeat(2000)] {
        for case in ["long", "values", "threads", "label"] {
            succeed(bench.command(&[case]).env("RETROCHECK_STORE", &store));
        }
    }
    succeed(
        Command::new("sh").current_dir(bench.path("")).args(["-c", "ulimit -f 0; RETROCHECK_STORE= ./program long"]),
    );
    assert!(bench.runs().is_empty());
}

#[test]
fn the_store_is_the_variable_or_else_the_links_or_else_a_units() {
    let bench = Bench::empty();
    bench.link("process", "program", &LinkRecord::default(), &["-DUNIT_STORE=\"of/unit\""]);
    bench.run(&["short"]);
    let record = LinkRecord { store: Some("of link é".into()), ..LinkRecord::default() };
    bench.link("process", "program", &record, &["-DUNIT_STORE=\"of/unit\""]);
    bench.run(&["short"]);
    succeed(bench.command(&["short"]).env("RETROCHECK_STORE", bench.path("of/variable")));
    for store in ["of/unit", "of link é", "of/variable"] {
        assert_eq!(retrocheck_traces::Store::open(&bench.path(store)).unwrap().runs().unwrap().runs.len(), 1);
    }
}

#[test]
fn many_processes_write_at_once_and_stores_merge_by_copying() {
    let bench = Bench::new("process");
    let start =
        |index: usize| bench.command(&["short"]).env("RETROCHECK_STORE", ["a", "b"][index % 2]).spawn().unwrap();
    for mut child in (0..200).map(start).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    for store in ["a/.", "b/."] {
        succeed(Command::new("cp").current_dir(bench.path("")).args(["-r", store, ".retrocheck"]));
    }
    let runs = bench.runs();
    let ids: std::collections::HashSet<_> = runs.iter().map(|(run, _)| &run.id).collect();
    assert_eq!(ids.len(), 200);
    assert!(runs.is_sorted_by_key(|(run, _)| run.started));
    assert!(
        runs.iter()
            .all(|(run, trace)| run.complete && trace.fingerprint().unwrap() == runs[0].1.fingerprint().unwrap())
    );
    assert_eq!(fs::read_dir(bench.path(".retrocheck/modules")).unwrap().count(), 1);
}
