//! Costs of recording and checking, each beside a baseline from the same run: `cargo bench [NAME]...`.

mod bench;

use std::path::Path;

use crate::bench::Bench;

/// It fails unless every verdict is settled and none is `violated`, so a quick non-answer cannot pass.
const CHECK: &str = "retrocheck check --no-cache --fail-on possible,unknown";

fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let all = [
        ("server", server as fn() -> String),
        ("decisions", decisions),
        ("visits", visits),
        ("compile", compile),
        ("cores", cores),
        ("million", million),
    ];
    for (name, measure) in all {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            println!("{name:10} {}", measure());
        }
    }
}

fn server() -> String {
    let bench = Bench::of(include_str!("server.c"), "--record-fn=handle");
    bench.run("./recorded 1000000 0");
    let (files, bytes) = bench.stored();
    let [plain, recorded] = bench.race(["./plain 1000000 0", "./recorded 1000000 0"]);
    let [plain_rest, recorded_rest] = bench.race(["./plain 0 300000000", "./recorded 0 300000000"]);
    format!(
        "a million calls: {:.0} ns and {:.1} bytes each, in {files} file(s); other functions run at {:.2}x native",
        (recorded.cpu - plain.cpu) * 1e3,
        bytes as f64 / 1e6,
        recorded_rest.cpu / plain_rest.cpu,
    )
}

fn decisions() -> String {
    let [short, long] = [100_000_000, 1_000_000_000].map(|count| {
        let bench = Bench::of(include_str!("decisions.c"), "");
        bench.run(&format!("./recorded {count}"));
        (bench.run(CHECK), bench.run(&format!("./plain {count}")))
    });
    let ((short, _), (long, native)) = (short, long);
    format!(
        "a billion: replayed at {:.0}x native, in {} MB; a tenth of them take {} MB",
        long.cpu / native.cpu,
        long.megabytes,
        short.megabytes,
    )
}

fn visits() -> String {
    let bench = Bench::of(include_str!("visits.c"), "");
    bench.run("./recorded 1000000");
    let [bare, checked] = bench.race(["retrocheck verify", CHECK]);
    format!(
        "a million: {:.1}x the time of a replay with no assertion, {:.1} µs each",
        checked.cpu / bare.cpu,
        checked.cpu
    )
}

fn compile() -> String {
    let source = "/usr/share/duktape/duktape.c";
    if !Path::new(source).exists() {
        return "needs Debian's duktape-dev".to_owned();
    }
    let [plain, recorded] = ["clang-22", "retrocheck cc"].map(|compiler| format!("{compiler} -O2 -w -c {source}"));
    let [plain, recorded] = Bench::new().race([&plain, &recorded]);
    format!(
        "Duktape: {:.2}x clang's CPU time, {:.2}x its wall time",
        recorded.cpu / plain.cpu,
        recorded.wall / plain.wall
    )
}

fn cores() -> String {
    let bench = Bench::of(include_str!("fleet.c"), "");
    (1..=10_000).for_each(|seed| _ = bench.run(&format!("./recorded {seed}")));
    let [one, two] = bench.race([&format!("{CHECK} -j1"), &format!("{CHECK} -j2")]);
    // Two cores that share their hardware do less than twice the work of one, whatever they run.
    let alone = || bench.run(&format!("{CHECK} -j1")).wall;
    let side_by_side = std::thread::scope(|scope| {
        let other = scope.spawn(alone);
        alone().max(other.join().expect("the other check"))
    });
    format!(
        "10,000 runs: two are {:.2}x as fast as one, with {:.2} busy; two separate checks at once reach {:.2}x",
        one.wall / two.wall,
        two.cpu / two.wall,
        2.0 * one.wall / side_by_side
    )
}

/// It takes about 25 minutes, and 4 GB of disk.
fn million() -> String {
    let [few, many] = [10_000, 1_000_000].map(|count| {
        let [processes, calls] = [("", "fork"), ("--record-fn=job", "")].map(|(flags, how)| {
            let bench = Bench::with_source(include_str!("million.c"));
            bench.run("clang-22 -O2 -DLAUNCHER -c program.c -o launcher.o");
            bench.run(&format!("retrocheck cc {flags} -O2 program.c launcher.o -o recorded"));
            let record =
                |half: u32| bench.run(&format!("./recorded {} {} {how}", half * count / 2, (half + 1) * count / 2));
            std::thread::scope(|scope| (scope.spawn(|| record(0)), record(1)).1);
            bench
        });
        // The cache is on, as users have it, and starts empty.
        let check = |bench: &Bench| {
            let usage = bench.run("retrocheck check --fail-on possible,unknown --format jsonl");
            bench.run("rm -r store/cache");
            (usage.cpu / f64::from(count), usage.megabytes)
        };
        let loose = check(&processes);
        processes.run("retrocheck pack");
        [loose, check(&processes), check(&calls)]
    });
    let lines =
        ["files", "packed", "calls"].into_iter().zip(few).zip(many).map(|((kind, (few, _)), (many, megabytes))| {
            format!("{kind}: {:.0} µs a run, {:.2}x that at 10,000, in {megabytes} MB", many * 1e6, many / few)
        });
    Vec::from_iter(lines).join("; ")
}
