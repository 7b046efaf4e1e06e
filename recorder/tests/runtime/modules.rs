//! Kinds of output, and programs of several modules.

use std::fs;
use std::process::Command;

use object::{Object, ObjectSymbol, SymbolScope};
use retrocheck_program::archive::LinkRecord;
use retrocheck_traces::StoredModule;

use crate::bench::{Bench, CLANG, bytes, callback, content, pattern, source, succeed};

fn link_library(bench: &Bench, output: &str) -> LinkRecord {
    let record = LinkRecord { shared: true, exposed: vec![output.into()], ..LinkRecord::default() };
    fs::write(bench.path("versions"), "{ local: *; };").unwrap();
    bench.link("library", output, &record, &["-shared", "-fPIC", "-Wl,--version-script=versions,-z,defs"]);
    record
}

fn load_and_unload(first_function: u32) -> Vec<u8> {
    bytes![callback(first_function + 1), "load", callback(first_function + 2), "unload"]
}

#[test]
fn every_kind_of_executable_records() {
    let bench = Bench::empty();
    for flag in ["-pie", "-no-pie", "-static", "-static-pie", "-Wl,--gc-sections", "-fuse-ld=gold"] {
        bench.link("process", "program", &LinkRecord::default(), &[flag]);
        bench.run(&["threads"]);
        let (run, streams) = bench.only_run_read();
        assert!(run.complete && streams[8] == bytes![callback(1), pattern(300_000)], "{flag}");
        bench.clear();
    }
}

#[test]
fn a_library_exports_nothing_of_the_runtime() {
    let bench = Bench::empty();
    bench.link(
        "library",
        "plain.so",
        &LinkRecord { shared: true, ..LinkRecord::default() },
        &["-shared", "-fPIC", "-nostartfiles"],
    );
    let bytes = fs::read(bench.path("plain.so")).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let exported: Vec<_> = file.dynamic_symbols().filter(|symbol| symbol.scope() == SymbolScope::Dynamic).collect();
    assert!(exported.is_empty(), "{exported:?}");
}

#[test]
fn the_executable_is_first_though_a_library_runs_first() {
    let bench = Bench::empty();
    let library = link_library(&bench, "./linked.so");
    bench.link("process", "program", &LinkRecord::default(), &["-Wl,--no-as-needed", "./linked.so"]);
    bench.run(&["short"]);
    let (run, streams) = bench.only_run_read();
    assert_eq!(streams, [bytes![callback(11), "load", callback(0), "hello", callback(12), "unload"]]);
    let link_of = |id| match bench.store().module(id).unwrap() {
        StoredModule::Linked { version, link, .. } => Some(LinkRecord::decode(version, &link).unwrap()),
        StoredModule::Bindings(_) => None,
    };
    let links: Vec<_> = run.modules.iter().filter_map(link_of).collect();
    assert_eq!((run.complete, links), (true, vec![LinkRecord::default(), library]));
}

#[test]
fn an_executable_without_units_hosts_libraries_that_come_and_go() {
    let bench = Bench::new("loader");
    link_library(&bench, "a.so");
    link_library(&bench, "b.so");
    bench.run(&["./a.so", "./b.so", "./a.so"]);
    let (run, streams) = bench.only_run_read();
    assert_eq!(streams, [bytes![load_and_unload(0), load_and_unload(10), load_and_unload(20)]]);
    assert!(run.complete && run.modules.len() == 4 && run.modules[1] == run.modules[3]);
    let module = bench.store().module(&run.modules[0]).unwrap();
    assert!(matches!(module, StoredModule::Linked { units, .. } if units.is_empty()));
}

#[test]
fn an_executable_without_units_does_not_take_a_linked_librarys() {
    let bench = Bench::empty();
    bench.link("library", "./linked.so", &LinkRecord { shared: true, ..LinkRecord::default() }, &["-shared", "-fPIC"]);
    bench.link("loader", "program", &LinkRecord::default(), &["-Wl,--no-as-needed", "./linked.so"]);
    bench.run(&[]);
    assert_eq!(bench.only_run_read().1, [load_and_unload(0)]);
}

#[test]
fn a_library_without_a_host_records_runs_of_its_own() {
    let bench = Bench::empty();
    link_library(&bench, "a.so");
    succeed(Command::new(CLANG).arg(source("loader")).arg("-o").arg(bench.path("program")));
    bench.run(&["./a.so"; 100]);
    let runs = bench.runs();
    assert_eq!(runs.len(), 100);
    for (run, trace) in runs {
        assert!(run.complete && run.modules.len() == 1);
        assert_eq!(content(&trace.streams[0]), load_and_unload(0));
    }
}

#[test]
fn code_that_runs_before_the_constructors_sees_the_environment() {
    let bench = Bench::new("early");
    succeed(bench.command(&["argument"]).env("RETROCHECK_LABEL", "early"));
    let (run, streams) = bench.only_run_read();
    assert_eq!((&*run.label, streams), ("early", vec![callback(1).to_vec()]));
}

#[test]
fn the_header_is_c89_with_and_without_the_recorder() {
    let bench = Bench::empty();
    let program = "void f(const char *text) { if (text) retrocheck_label(text); else retrocheck_label(\"none\"); }\n";
    fs::write(bench.path("label.c"), [retrocheck_recorder::HEADER, program].concat()).unwrap();
    for (flag, calls) in [("-D__RETROCHECK__", true), ("-U__RETROCHECK__", false)] {
        let flags = ["-std=c89", "-pedantic", "-Wall", "-Wextra", "-Werror", "-S", "-o", "-", flag];
        let assembly = succeed(Command::new(CLANG).args(flags).arg(bench.path("label.c")));
        assert_eq!(assembly.contains("__retrocheck_label"), calls);
    }
}
