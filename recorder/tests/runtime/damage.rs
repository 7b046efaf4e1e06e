//! Stores that are damaged, too new or not there.

use std::fs;

use retrocheck_traces::{Store, StoreError};

use crate::bench::Bench;

/// Each run's completeness and content, or the first error's message.
fn read_all(store: &Store) -> Result<Vec<(bool, Vec<u8>)>, String> {
    let listing = store.runs().unwrap();
    if let Some(problem) = listing.problems.first() {
        return Err(problem.to_string());
    }
    let read = |run| {
        let (mut trace, mut bytes) = (store.trace(run)?, Vec::new());
        while let Some(block) = trace.streams[0].next_block()? {
            bytes.extend(block);
        }
        Ok((run.complete, bytes))
    };
    listing.runs.iter().map(read).collect::<Result<_, StoreError>>().map_err(|error| error.to_string())
}

#[test]
fn any_changed_byte_is_named_and_no_cut_looks_complete() {
    for (program, arguments) in [("process", &["short"][..]), ("process", &["crash", "100"]), ("calls", &["7"])] {
        let bench = Bench::new(program);
        bench.command(arguments).status().unwrap();
        let [log] = bench.files().try_into().unwrap();
        let (store, original) = (bench.store(), fs::read(&log).unwrap());
        let whole = read_all(&store).unwrap();
        for index in 0..original.len() {
            let mut damaged = original.clone();
            damaged[index] ^= 1 << (index % 8);
            fs::write(&log, damaged).unwrap();
            assert!(read_all(&store).unwrap_err().contains(log.to_str().unwrap()), "byte {index}");

            fs::write(&log, &original[..index]).unwrap();
            for ((complete, bytes), (_, all)) in read_all(&store).unwrap_or_default().iter().zip(&whole) {
                assert!(
                    all.starts_with(bytes) && (!complete || (program == "calls" && bytes == all)),
                    "cut at {index}"
                );
            }
        }
    }
}

#[test]
fn each_kind_of_file_refuses_a_newer_version() {
    let bench = Bench::new("process");
    bench.command(&["crash", "100"]).status().unwrap();
    let (store, id) = (bench.store(), bench.only_run().0.modules[0]);
    let [log] = bench.files().try_into().unwrap();
    let module = bench.path(&format!(".retrocheck/modules/{id}.module"));
    for file in [&log, &module] {
        let mut bytes = fs::read(file).unwrap();
        bytes[8] = 200;
        fs::write(file, bytes).unwrap();
        let error = store.module(&id).err().unwrap_or_else(|| store.runs().unwrap().problems.remove(0));
        assert!(matches!(error, StoreError::NewerFormat { path, version: 200 } if path == *file));
    }
}

#[test]
fn what_is_not_a_store_is_named() {
    let bench = Bench::empty();
    assert!(Store::open(&bench.path("")).unwrap().runs().unwrap().runs.is_empty());
    assert!(matches!(Store::open(&bench.path("file")), Err(StoreError::Missing(_))));
    fs::write(bench.path("file"), "").unwrap();
    assert!(matches!(Store::open(&bench.path("file")), Err(StoreError::NotAStore(_))));
    assert!(matches!(Store::open(&bench.path("")), Err(StoreError::NotAStore(_))));
}
