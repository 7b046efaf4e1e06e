//! Builds and runs the programs, and reads back what they recorded.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use retrocheck_program::archive::LinkRecord;
use retrocheck_recorder::runtime::link_inputs;
use retrocheck_traces::protocol::{EVENT_CALLBACK, EVENT_RETURNED};
use retrocheck_traces::{Cause, Ending, Run, RunId, SealedUnit, Store, Stream, StreamKind, Trace, Upkeep};
use tempfile::TempDir;

pub const CLANG: &str = "clang-22";
pub const RETURNED: &[u8] = &[EVENT_RETURNED];

/// Joins parts of a stream.
macro_rules! bytes {
    ($($part:expr),* $(,)?) => { [$(AsRef::<[u8]>::as_ref(&$part)),*].concat() };
}
pub(crate) use bytes;

pub fn callback(function: u32) -> [u8; 4] {
    (function << 2 | u32::from(EVENT_CALLBACK)).to_le_bytes()
}

/// What `pattern(0, count)` of `play.h` writes.
pub fn pattern(count: usize) -> Vec<u8> {
    (0..count).map(|index| (index % 251 + index / 4099) as u8).collect()
}

pub fn content(stream: &Stream) -> Vec<u8> {
    let mut stream = stream.clone();
    std::iter::from_fn(|| stream.next_block().unwrap()).flatten().collect()
}

pub fn shape(trace: &Trace) -> Vec<(StreamKind, Ending)> {
    trace.streams.iter().map(|stream| (stream.kind, stream.ending)).collect()
}

#[derive(Clone, Debug, PartialEq)]
pub struct Portrait {
    pub id: RunId,
    facts: String,
    /// Each with its inherited length and a hash of its content.
    streams: Vec<(StreamKind, Ending, u64, u64)>,
}

impl Portrait {
    pub fn of(run: &Run, trace: &Trace) -> Self {
        let Run { id, kind, label, seq, started, program, complete, modules, .. } = run;
        let disturbed = (trace.unrecorded_activity, trace.unrecorded_handlers);
        let facts = format!("{:?}", (kind, label, seq, started, program, complete, modules, disturbed));
        let stream = |it: &Stream| (it.kind, it.ending, it.inherited, xxhash_rust::xxh3::xxh3_64(&content(it)));
        Self { id: *id, facts, streams: trace.streams.iter().map(stream).collect() }
    }
}

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/runtime/programs/{name}.c"))
}

/// A folder with a program named `program`, and its default store.
pub struct Bench(TempDir);

impl Bench {
    pub fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn new(name: &str) -> Self {
        let bench = Self::empty();
        bench.link(name, "program", &LinkRecord::default(), &[]);
        bench
    }

    /// With a copy of the store that the first release made.
    pub fn of_version_1() -> Self {
        let (bench, store) = (Self::empty(), concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/released/1/store"));
        succeed(Command::new("cp").args(["-r", store]).arg(bench.path(".retrocheck")));
        bench
    }

    pub fn after(name: &str, arguments: &[&str]) -> Self {
        let bench = Self::new(name);
        bench.run(arguments);
        bench
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The unit's payload is the source's name.
    pub fn link(&self, name: &str, output: &str, record: &LinkRecord, flags: &[&str]) {
        let unit = SealedUnit::new(name.as_bytes(), &[]).own;
        let archive: Vec<_> = unit.bytes.iter().map(u8::to_string).collect();
        let mut clang = Command::new(CLANG);
        clang.current_dir(&self.0).args(["-O1", "-Werror", "-Wl,--fatal-warnings,-z,now", "-o", output]);
        clang
            .arg(format!("-DARCHIVE={}", archive.join(",")))
            .arg(format!("-DHASH={}u,{}u", unit.hash[0], unit.hash[1]));
        clang.arg(source(name)).args(flags).args(link_inputs(record, self.0.path()).unwrap());
        assert!(clang.status().unwrap().success());
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.path("program"));
        command.current_dir(&self.0).args(arguments).stderr(Stdio::inherit());
        command.env_remove("RETROCHECK_STORE").env_remove("RETROCHECK_LABEL");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> String {
        succeed(&mut self.command(arguments))
    }

    pub fn store(&self) -> Store {
        Store::open(&self.path(".retrocheck")).unwrap()
    }

    /// Once the keepers have stored what they hold.
    pub fn files(&self) -> Vec<PathBuf> {
        self.store().runs().unwrap();
        let entries = fs::read_dir(self.path(".retrocheck/runs")).unwrap();
        let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        files.sort();
        files
    }

    pub fn runs(&self) -> Vec<(Run, Trace)> {
        let store = self.store();
        let listing = store.runs().unwrap();
        assert!(listing.problems.is_empty() && listing.foreign.is_empty(), "{listing:?}");
        listing.runs.into_iter().map(|run| (run.clone(), store.trace(&run).unwrap())).collect()
    }

    /// Each cause with its count.
    pub fn missing(&self) -> Vec<(Cause, Option<u64>)> {
        self.store().runs().unwrap().missing.iter().map(|missing| (missing.cause, missing.count)).collect()
    }

    pub fn only_run(&self) -> (Run, Trace) {
        let [run] = self.runs().try_into().unwrap();
        run
    }

    /// With the content of each stream.
    pub fn only_run_read(&self) -> (Run, Vec<Vec<u8>>) {
        let (run, trace) = self.only_run();
        (run, trace.streams.iter().map(content).collect())
    }

    /// All that a check could see of each run.
    pub fn portraits(&self) -> Vec<Portrait> {
        self.runs().iter().map(|(run, trace)| Portrait::of(run, trace)).collect()
    }

    pub fn pack(&self) {
        let store = self.store();
        let mut upkeep = Upkeep::begin(&store, || ()).unwrap();
        upkeep.pack().unwrap();
        assert!(upkeep.problems().is_empty(), "{:?}", upkeep.problems());
    }

    pub fn prune(&self, runs: impl IntoIterator<Item = RunId>) {
        Upkeep::begin(&self.store(), || ()).unwrap().prune(&runs.into_iter().collect()).unwrap();
    }

    pub fn packs(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.path(".retrocheck/packs")).into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }

    pub fn shell(&self, line: &str) {
        succeed(Command::new("sh").current_dir(&self.0).args(["-c", line]));
    }

    pub fn clear(&self) {
        self.files();
        fs::remove_dir_all(self.path(".retrocheck")).unwrap();
    }
}

pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", output.status);
    String::from_utf8(output.stdout).unwrap()
}
