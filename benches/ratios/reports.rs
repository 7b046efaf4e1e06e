//! What the HTML report and the viewer cost, short of the browser.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::thread;
use std::time::Instant;

use serde_json::{Value, json};

use crate::bench::{Bench, Scale};
use crate::table::{figures, times};

pub fn report_and_viewer(scale: Scale) {
    let tries = scale.pick(3, 1);
    let screening = recorded_screening(scale.pick(100_000, 100));
    let check = |format| format!("retrocheck check --no-cache --format {format} >report.{format} || test $? = 1");
    let [jsonl, html] = screening.race(tries, ["jsonl", "html"].map(check));

    let long_run = Bench::with_files(&[("program.c", include_str!("../programs/rounds.c"))]);
    long_run.run(&format!("retrocheck cc -O2 -DROUNDS={} program.c -o recorded", scale.pick(5_000_000, 100)));
    long_run.run("./recorded");
    let [verify] = long_run.race(tries, ["retrocheck verify"]);
    let viewer = Viewer::start(&long_run);
    let started = Instant::now();
    let bytes = viewer.open_run();
    let opening = started.elapsed().as_secs_f64();
    figures([
        ("the HTML report of 100,000 runs", format!("{:.1} MB", screening.bytes("report.html") / 1e6)),
        ("CPU time of that check, over the same as JSON Lines", times(html.cpu / jsonl.cpu)),
        ("opening a run of ten million decisions in the viewer, over its `verify`", times(opening / verify.wall)),
        ("data that the page gets", format!("{:.0} kB", bytes as f64 / 1e3)),
    ]);
}

/// The screening example with a run for each patient, and its assertions added afterwards.
fn recorded_screening(patients: u32) -> Bench {
    let bench = Bench::with_files(&[]);
    bench.run(&format!("cp '{}'/examples/screening/* .", env!("CARGO_MANIFEST_DIR")));
    bench.run("retrocheck cc --record=inputs --record-fn=choose_letter -O2 screening.c letters.c -o screening");
    bench.run(&format!("awk -v count={patients} -f patients.awk | ./screening"));
    bench.run("sed -i '/The choice is final here/r assertions.txt' letters.c");
    bench
}

/// A `retrocheck view`, which ends when this is dropped.
struct Viewer {
    server: Child,
    address: String,
}

impl Viewer {
    fn start(bench: &Bench) -> Self {
        let server = bench.shell("exec \"$RETROCHECK\" view").stdout(Stdio::piped()).spawn().expect("a shell");
        let mut viewer = Self { server, address: String::new() };
        let output = viewer.server.stdout.as_mut().expect("a pipe");
        BufReader::new(output).read_line(&mut viewer.address).expect("the viewer's address");
        viewer
    }

    /// Asks what `draw` in web/view/main.js asks before it shows the source. Returns the bytes of the answers.
    fn open_run(&self) -> usize {
        let runs = self.ask(json!({ "ask": "runs", "text": "" }));
        let run = &runs["answer"]["runs"][0]["id"];
        let (overview, passage) = thread::scope(|scope| {
            let overview = scope.spawn(|| self.ask(json!({ "ask": "overview", "run": run })));
            let passage = self.ask(json!({ "ask": "passage", "run": run, "focus": { "call": 1, "rounds": [] } }));
            (overview.join().expect("an overview"), passage)
        });
        let file = &overview["answer"]["overview"]["functions"][0]["file"];
        let source = self.ask(json!({ "ask": "source", "run": run, "file": file }));
        [&runs, &overview, &passage, &source].iter().map(|answer| answer.to_string().len()).sum()
    }

    fn ask(&self, question: Value) -> Value {
        let address = self.address.trim().strip_prefix("http://");
        let (host, secret) = address.and_then(|it| it.split_once('/')).expect("the viewer's address");
        let (question, mut reply) = (question.to_string(), String::new());
        let headers = format!("Host: {host}\r\nContent-Type: application/json\r\nContent-Length: {}", question.len());
        let request = format!("POST /{secret}ask HTTP/1.0\r\n{headers}\r\n\r\n{question}");
        let mut stream = TcpStream::connect(host).expect("a viewer that listens");
        stream.write_all(request.as_bytes()).and_then(|()| stream.read_to_string(&mut reply)).expect("a reply");
        let answer = reply.split_once("\r\n\r\n").and_then(|(_, body)| serde_json::from_str(body).ok());
        answer.unwrap_or_else(|| panic!("the viewer answered {question} with {reply}"))
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}
