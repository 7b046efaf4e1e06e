//! `pack` and `prune`.

use insta::assert_snapshot;

use crate::support::Sandbox;

fn travellers(flags: &str) -> Sandbox {
    let sandbox = Sandbox::with_fares(flags);
    for (label, ages) in [("ticket-4711", "3"), ("batch-march", "6 40"), ("ticket-4711", "9"), ("batch-april", "6")] {
        sandbox.record(label, &format!("fares {ages}"));
    }
    sandbox
}

#[test]
fn packing_keeps_ids_and_verdicts() {
    let sandbox = travellers("--record=inputs");
    let before = sandbox.retrocheck("check --format jsonl");
    assert_snapshot!([sandbox.transcript("pack"), sandbox.transcript("pack")].join("\n\n"));
    assert_eq!(sandbox.shell("ls .retrocheck/runs .retrocheck/packs | grep -c '\\.[a-z]*$'"), "1");
    assert_eq!(sandbox.retrocheck("check --format jsonl --no-cache"), before);
}

#[test]
fn an_erased_label_is_in_no_file() {
    for (flags, packs) in [("", false), ("", true), ("--record-fn=fare", true)] {
        let sandbox = travellers(flags);
        let others = sandbox.runs("--label 'batch-*'");
        sandbox.retrocheck("check");
        if packs {
            sandbox.succeed("pack");
        }
        let (files, all) = (sandbox.shell("find .retrocheck -type f | sort"), sandbox.runs(""));
        assert_eq!(
            sandbox
                .succeed("prune --label 'ticket-4711' --dry-run --format jsonl")
                .stdout
                .split(|&it| it == b'\n')
                .count(),
            3
        );
        assert_eq!((sandbox.shell("find .retrocheck -type f | sort"), sandbox.runs("")), (files, all));

        sandbox.succeed("prune --label 'ticket-4711'");
        assert_eq!(sandbox.runs(""), others);
        assert_eq!(sandbox.shell("grep -rl ticket-4711 .retrocheck || ls .retrocheck | grep cache || true"), "");
    }
}

#[test]
fn pruning_by_age_and_by_size_takes_the_oldest() {
    let sandbox = travellers("");
    sandbox.succeed("prune --older-than 1d");
    let runs = sandbox.runs("");
    assert_eq!(runs.len(), 4);
    sandbox.succeed(&format!("prune --older-than {}", runs[1]["started"].as_str().unwrap()));
    assert_eq!(sandbox.runs(""), runs[1..]);

    let size = || sandbox.shell("find .retrocheck -type f -exec cat {} + | wc -c").parse::<u64>().unwrap();
    sandbox.succeed(&format!("prune --max-size {}B", size() - 1));
    assert_eq!(sandbox.runs(""), runs[2..]);
}

#[test]
fn a_log_of_calls_is_cut_down_to_size() {
    let sandbox = Sandbox::with_fares("--record=inputs --record-fn=fare");
    sandbox.shell("./fares $(seq 5000)");
    let size =
        |folders| sandbox.shell(&format!("find {folders} -type f -exec cat {{}} + | wc -c")).parse::<u64>().unwrap();
    let limit = size(".retrocheck/modules") + size(".retrocheck/runs") / 2;
    sandbox.succeed(&format!("prune --max-size {limit}B"));
    let runs = sandbox.runs("");
    assert!(size(".retrocheck") <= limit && runs.len() > 1000, "{}", runs.len());
    assert!(runs.iter().map(|run| run["seq"].as_u64().unwrap()).eq(5000 - runs.len() as u64..5000));
}

#[test]
fn what_cannot_be_erased_is_an_error() {
    let sandbox = travellers("");
    sandbox.succeed("pack");
    sandbox.shell("truncate -s -100 .retrocheck/packs/*; echo hello > .retrocheck/runs/notes.txt");
    let lines =
        ["prune", "prune --max-size 500", "prune --label 'ticket-*'", "prune --label 'ticket-*' --damaged", "runs"];
    assert_snapshot!(lines.map(|line| sandbox.transcript(line)).join("\n\n"));
}

#[test]
fn what_is_not_a_plain_file_is_named_and_blocks_nothing() {
    let sandbox = travellers("");
    let [pipe, folder] = ["a", "b"].map(|digit| format!("{}.run", digit.repeat(32)));
    sandbox.shell(&format!(
        "cd .retrocheck; mkfifo runs/{pipe}; mkdir runs/{folder} packs; yes | head -c 9999 > packs/x.pack"
    ));
    let output = sandbox.retrocheck("check --format jsonl");
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!([&pipe, &folder, "x.pack"].iter().all(|name| errors.contains(name)), "{errors}");
    assert_eq!((output.status.code(), crate::fixture::verdicts_in(&output, "capped").len()), (Some(2), 4));
}

#[test]
fn a_size_that_cannot_be_reached_drops_nothing() {
    let sandbox = travellers("");
    sandbox.retrocheck("check");
    let files = || sandbox.shell("find .retrocheck -type f | sort");
    let before = files();
    let lines = ["", " --dry-run", " --label 'ticket-*'"].map(|more| format!("prune --max-size 100B{more}"));
    assert_snapshot!(lines.map(|line| sandbox.transcript(&line)).join("\n\n"));
    assert_eq!(files(), before);

    let refusal = String::from_utf8(sandbox.retrocheck("prune --max-size 100B").stderr).unwrap();
    let least = &regex::Regex::new(r"can take is ([^,]+),").unwrap().captures(&refusal).unwrap()[1];
    assert_eq!(sandbox.succeed(&format!("prune --max-size '{least}'")).stdout, b"dropped 4 of 4 runs\n");
}
