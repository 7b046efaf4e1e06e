//! The store's readers on mutated files. `FUZZ_ROUNDS` and `FUZZ_FIRST` make a campaign of it.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;

use fastrand::Rng;
use retrocheck_traces::format::BUFFER_EXTENSION;
use retrocheck_traces::format::log::{FIRST_RECORD, RecordHeader};
use retrocheck_traces::{Run, Store, StoreError, Trace, Upkeep};
use xxhash_rust::xxh64::xxh64;

use crate::bench::{Bench, Portrait, content};

/// Small files of every kind, loose and packed, with their contents.
fn corpus() -> (Bench, Vec<(PathBuf, Vec<u8>)>) {
    let bench = Bench::of_version_1();
    // Its buffer is the one kind of file that no later version makes.
    bench.shell("rm -r .retrocheck/packs .retrocheck/runs/*.run && mv .retrocheck/runs old");
    let programs: [(&str, &[&str]); 2] = [
        ("process", &["short", "crash 20000", "late", "abandoned-thread"]),
        ("calls", &["5 label fork timeout", "2 kill"]),
    ];
    for is_packed in [true, false] {
        for (program, cases) in programs {
            bench.link(program, "program", &Default::default(), &[]);
            let cases = cases.iter().filter(|&&case| !is_packed || case != "abandoned-thread");
            for case in cases {
                bench.command(&Vec::from_iter(case.split(' '))).env("RETROCHECK_MAX_BYTES", "30k").status().unwrap();
            }
        }
        if is_packed {
            bench.pack();
        }
    }
    bench.shell("mv old/* .retrocheck/runs");
    let modules = fs::read_dir(bench.path(".retrocheck/modules")).unwrap().map(|entry| entry.unwrap().path());
    let files = bench.files().into_iter().chain(bench.packs()).chain(modules);
    let files = files.map(|file| (file.clone(), fs::read(file).unwrap())).collect();
    (bench, files)
}

fn seeds() -> Range<u64> {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let first = setting("FUZZ_FIRST", 0);
    first..first + setting("FUZZ_ROUNDS", 400)
}

fn mutate(bytes: &mut Vec<u8>, random: &mut Rng) {
    for _ in 0..random.usize(1..4) {
        // Most of the structure is near the start.
        let within = bytes.len().min(16 << random.usize(..16));
        let at = random.usize(..=within);
        let part = at..bytes.len().min(at + random.usize(1..48));
        match random.u8(..7) {
            0 => bytes.truncate(at),
            1 => drop(bytes.drain(part)),
            2 => drop(bytes.splice(at..at, bytes[part].to_vec())),
            3 => bytes[part].iter_mut().take(8).for_each(|byte| *byte = 0xff),
            4 => bytes[part].iter_mut().take(1).for_each(|byte| *byte = random.u8(..9)),
            _ => bytes[part].iter_mut().take(1).for_each(|byte| *byte ^= 1 << random.u8(..8)),
        }
    }
}

/// Mutates a log's records and gives them true checksums, so that the readers behind those are reached.
fn forge(log: &[u8], random: &mut Rng) -> Vec<u8> {
    let (mut records, mut offset) = (Vec::new(), FIRST_RECORD as usize);
    while let Some(words) = log[offset..].as_chunks().0.first_chunk::<4>() {
        let header = RecordHeader::from_words(*words, offset as u64, xxh64).unwrap();
        let start = offset + RecordHeader::SIZE as usize;
        offset = start + header.stored_length as usize;
        records.push((header, log[start..offset].to_vec()));
    }
    let [index, other] = [(); 2].map(|()| random.usize(..records.len()));
    let was_plain = records[index].0.length == records[index].0.stored_length;
    match random.u8(..8) {
        0 => records.swap(index, other),
        1 => records.insert(other, records[index].clone()),
        2 => drop(records.remove(index)),
        3 => (records[index].0.kind, records[index].0.stream) = (random.u32(..13), random.u32(..3)),
        4 => records[index].0.length = random.u32(..) >> random.u8(..32),
        _ => {
            let (header, body) = &mut records[index];
            mutate(body, random);
            header.stored_length = body.len() as u32;
            header.length = if was_plain { header.stored_length } else { header.length };
        }
    }
    let mut forged = log[..FIRST_RECORD as usize].to_vec();
    for (header, body) in records {
        let header = RecordHeader { checksum: xxh64(&body, 0), ..header };
        forged.extend(header.to_words(forged.len() as u64, xxh64).as_flattened());
        forged.extend(body);
    }
    forged
}

/// The runs that read to their end, and whether anything was named.
fn read_all(store: &Store) -> (Vec<(Run, Trace)>, bool) {
    let listing = store.runs().unwrap();
    let read = |run: &Run| {
        run.modules.iter().try_for_each(|id| store.module(id).map(drop))?;
        let trace = store.trace(run)?;
        for mut stream in trace.streams.clone() {
            while stream.next_block()?.is_some() {}
        }
        assert_eq!(store.fingerprint(run)?, trace.fingerprint()?);
        Ok::<_, StoreError>((run.clone(), trace))
    };
    let runs = Vec::from_iter(listing.runs.iter().filter_map(|run| read(run).ok()));
    let is_named = !listing.problems.is_empty() || runs.len() < listing.runs.len();
    (runs, is_named)
}

#[test]
fn damage_never_changes_what_a_run_is_said_to_have_done() {
    let (bench, mut files) = corpus();
    // A buffer of version 1 has no checksum.
    files.retain(|(path, _)| path.extension().unwrap() != BUFFER_EXTENSION);
    let (store, originals) = (bench.store(), bench.runs());
    for seed in seeds() {
        let random = &mut Rng::with_seed(seed);
        let (path, original) = &files[random.usize(..files.len())];
        let mut bytes = original.clone();
        mutate(&mut bytes, random);
        fs::write(path, &bytes).unwrap();
        let (runs, is_named) = read_all(&store);
        for (before, whole) in &originals {
            match runs.iter().find(|(run, _)| run.id == before.id) {
                Some((run, trace)) if Portrait::of(run, trace) == Portrait::of(before, whole) => {}
                // An open log that is cut between two records looks like an early copy.
                Some((run, trace)) => {
                    assert!(!run.complete || trace.streams.len() == 1, "seed {seed}");
                    let mut pairs = trace.streams.iter().zip(&whole.streams);
                    assert!(pairs.all(|(part, all)| content(all).starts_with(&content(part))), "seed {seed}");
                }
                None => assert!(is_named || path.extension().unwrap() == "open", "seed {seed}"),
            }
        }
        fs::write(path, original).unwrap();
    }
}

#[test]
fn no_forgery_makes_a_reader_or_upkeep_panic() {
    let (bench, files) = corpus();
    let loose = Vec::from_iter(files.iter().filter(|(path, _)| path.parent().unwrap().ends_with("runs")));
    let store = bench.store();
    for seed in seeds() {
        let random = &mut Rng::with_seed(seed);
        let (path, original) = loose[random.usize(..loose.len())];
        let mut bytes = original.clone();
        if path.extension().unwrap() == BUFFER_EXTENSION {
            mutate(&mut bytes, random)
        } else {
            bytes = forge(original, random)
        }
        fs::write(path, &bytes).unwrap();
        let (runs, _) = read_all(&store);
        if seed % 10 == 0 {
            // A forged block may not unpack, which stops the packing and changes nothing.
            let _ = Upkeep::begin(&store, || ()).unwrap().pack();
            let (packed, _) = read_all(&store);
            assert!(runs.iter().all(|(run, _)| packed.iter().any(|(other, _)| other.id == run.id)), "seed {seed}");
            bench.packs().iter().for_each(|it| fs::remove_file(it).unwrap());
            files.iter().for_each(|(path, original)| fs::write(path, original).unwrap());
        }
        fs::write(path, original).unwrap();
    }
}
