//! Packing and pruning leave every other run exactly as it was.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use retrocheck_traces::Ending::Lost;
use retrocheck_traces::StreamKind::Main;
use retrocheck_traces::{RunId, Upkeep};

use crate::bench::{Bench, Portrait, shape, succeed};

/// A store with runs that end in every way.
fn of_every_kind() -> Bench {
    let bench = Bench::empty();
    let programs: [(&str, &[&str]); 3] = [
        ("process", &["short", "long", "crash 0", "crash 20000", "threads", "abandoned-thread", "late", "no-files"]),
        ("fork", &["plain", "killed", "company"]),
        ("calls", &["30 label signal timeout plain", "first fork last", "thread 3 kill", "label fork exit"]),
    ];
    for (program, cases) in programs {
        bench.link(program, "program", &Default::default(), &[]);
        for case in cases {
            bench.command(&Vec::from_iter(case.split(' '))).env("RETROCHECK_LABEL", case).status().unwrap();
        }
    }
    bench
}

fn stored_bytes(bench: &Bench) -> Vec<u8> {
    bench.files().into_iter().chain(bench.packs()).flat_map(|file| fs::read(file).unwrap()).collect()
}

#[test]
fn packing_changes_no_run() {
    let bench = of_every_kind();
    let before = bench.portraits();
    bench.pack();
    assert_eq!((bench.files().len(), bench.packs().len()), (0, 1));
    assert_eq!(bench.portraits(), before);

    let pack = bench.packs();
    bench.pack();
    assert_eq!(bench.packs(), pack);
    bench.run(&["one more"]);
    bench.pack();
    assert_eq!((bench.packs().len(), &bench.portraits()[..before.len()]), (1, &before[..]));
}

#[test]
fn pruning_any_runs_changes_no_other_and_leaves_nothing_in_the_end() {
    let bench = of_every_kind();
    bench.shell("cp -r .retrocheck original");
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        bench.shell("cp -r original/. .retrocheck");
        let mut left = bench.portraits();
        while !left.is_empty() {
            if random.u8(..3) == 0 {
                bench.pack();
            }
            let doomed = Vec::from_iter(left.extract_if(.., |_| random.u8(..5) < 2));
            bench.prune(doomed.iter().map(|run| run.id));
            assert_eq!(bench.portraits(), left, "seed {seed}");
        }
        assert!(stored_bytes(&bench).is_empty(), "seed {seed}");
    }
}

fn has(bench: &Bench, text: &str) -> bool {
    stored_bytes(bench).windows(text.len()).any(|it| it == text.as_bytes())
}

fn erase(bench: &Bench, runs: impl IntoIterator<Item = RunId>) {
    Upkeep::begin(&bench.store(), || ()).unwrap().erase(&Default::default(), &runs.into_iter().collect()).unwrap();
}

#[test]
fn nothing_stays_of_a_pruned_run_but_what_its_child_inherits_and_that_can_be_erased() {
    let bench = Bench::new("calls");
    succeed(bench.command(&["first", "fork", "label"]).env("RETROCHECK_LABEL", "of the job"));
    let runs = bench.runs();
    assert!(["first", "parent", "child", "ticket"].iter().all(|text| has(&bench, text)));
    let child = runs.iter().find(|(_, trace)| trace.streams[0].inherited > 0).unwrap().0.id;
    bench.prune(runs.iter().map(|(run, _)| run.id).filter(|&id| id != child));
    assert!(bench.only_run().0.complete && has(&bench, "child"));
    assert_eq!(["first", "parent", "ticket"].map(|text| has(&bench, text)), [false; 3]);

    let store = bench.store();
    let pasts =
        Vec::from_iter(Upkeep::begin(&store, || ()).unwrap().pasts().iter().map(|it| (it.id, it.label.clone())));
    drop(store);
    let [(past, label)] = pasts.try_into().unwrap();
    assert_eq!(&*label, "forking");
    erase(&bench, [past]);
    let (run, trace) = bench.only_run();
    assert_eq!((run.id, run.complete, trace.streams[0].remaining()), (child, false, 0));
    assert!(!has(&bench, "child"));
}

#[test]
fn erasing_a_run_takes_it_from_all_its_descendants_and_from_no_ancestor() {
    let bench = Bench::after("fork", &["plain"]);
    let before = bench.portraits();
    erase(&bench, [before[1].id]);
    let [parent, (grandchild, trace)] = bench.runs().try_into().unwrap();
    assert_eq!(Portrait::of(&parent.0, &parent.1), before[0]);
    assert_eq!((grandchild.id, grandchild.complete, shape(&trace)), (before[2].id, false, vec![(Main, Lost)]));
    assert!(!has(&bench, "child"));
}

#[test]
fn a_running_process_is_left_alone() {
    let bench = Bench::new("process");
    let mut child = bench.command(&["echo"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let (id, files) = (bench.only_run().0.id, bench.files());
    assert!(Upkeep::begin(&bench.store(), || ()).unwrap().fixed_runs().contains(&id));
    bench.pack();
    bench.prune([id]);
    assert_eq!(bench.files(), files);

    assert!(child.wait().unwrap().success());
    bench.pack();
    assert!(bench.only_run().0.complete && bench.files().is_empty());
}

#[test]
fn a_damaged_log_of_version_1_that_is_given_up_takes_its_buffer_along() {
    let bench = Bench::of_version_1();
    bench.shell("rm -r .retrocheck/packs .retrocheck/runs/*.run");
    let [_buffer, log] = bench.files().try_into().unwrap();
    fs::write(&log, [7; 100]).unwrap();
    let store = bench.store();
    let mut upkeep = Upkeep::begin(&store, || ()).unwrap();
    assert_eq!(upkeep.abandon_damaged(), [log]);
    upkeep.prune(&Default::default()).unwrap();
    assert!(bench.files().is_empty());
}

#[test]
fn damage_in_a_pack_costs_one_run_and_stays_until_it_is_given_up() {
    let bench = Bench::new("process");
    (0..5).for_each(|_| _ = bench.run(&["short"]));
    bench.pack();
    let ([pack], all) = (bench.packs().try_into().unwrap(), bench.portraits());
    let original = fs::read(&pack).unwrap();
    // A version that is damaged passes for a newer one, which is never given up.
    let is_version = |index: usize| index >= 8 && original[index / 8 * 8 - 8..].starts_with(b"RETRO");
    for index in (0..original.len()).step_by(7).filter(|&index| !is_version(index)) {
        let mut damaged = original.clone();
        damaged[index] ^= 1 << (index % 8);
        bench.shell("rm .retrocheck/packs/*");
        fs::write(&pack, &damaged).unwrap();
        let store = bench.store();
        let mut upkeep = Upkeep::begin(&store, || ()).unwrap();
        upkeep.pack().unwrap();
        assert_eq!(fs::read(&pack).unwrap(), damaged);
        if index % 5 == 0 {
            let abandoned = upkeep.abandon_damaged();
            upkeep.prune(&Default::default()).unwrap();
            let left = bench.portraits();
            assert!(left.len() + abandoned.len() >= all.len() && left.iter().all(|run| all.contains(run)), "{index}");
        }
    }
}
