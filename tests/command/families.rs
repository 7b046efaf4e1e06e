//! Forked runs share the replay of their past, and get the verdicts that they would get alone.

use crate::fixture::{objects, verdicts_in};
use crate::support::Sandbox;

/// Children leave at different points, fork children of their own, and end in different ways.
const TREE: &str = r#"#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
//@ ghost int steps;
static unsigned state;
static void work(int rounds) {
    for (int k = 0; k < rounds; k++) {
        if ((state = state * 1103515245 + 12345) >> 16 & 1) state++;
        //@ ghost steps++;
    }
}
static void grow(int depth, int seed) {
    for (int i = 0; i < 4 - depth; i++, wait(0)) {
        work(i * 3);
        //@ assert early: i < 2;
        if (fork() != 0) continue;
        //@ assert counted: steps % 2 == 0;
        //@ assert seeded: (seed + i) * 3 > 10 + depth;
        if (depth < 2 && i != 1) grow(depth + 1, seed);
        if (i == 3) raise(SIGKILL);
        _exit(0);
    }
}
int main(int argc, char **argv) {
    int seed = atoi(argv[1]);
    if (seed > 1) grow(0, seed);
    return 0;
}
"#;

#[test]
fn each_run_of_a_tree_has_the_verdicts_that_it_has_alone() {
    for level in ["path", "inputs"] {
        let sandbox = Sandbox::new();
        sandbox.compile("tree", TREE, &format!("--record={level}"));
        sandbox.record("", "tree 2");
        let rows = |arguments: &str| {
            let output = sandbox.retrocheck(&format!("check --format jsonl --no-cache {arguments}"));
            objects(&output.stdout).into_iter().map(|row| row.to_string())
        };
        let runs = sandbox.runs("");
        let mut alone = Vec::from_iter(runs.iter().flat_map(|run| rows(&format!("--run {}", run["run"]))));
        alone.sort();
        assert_eq!((runs.len(), alone.len()), (26, 26 * 3));
        assert!(["holds", "violated"].iter().all(|verdict| alone.iter().any(|row| row.contains(verdict))));
        for jobs in [1, 3] {
            let mut together = Vec::from_iter(rows(&format!("--jobs {jobs}")));
            together.sort();
            assert_eq!(together, alone);
        }
    }
}

/// In the second child the assertion takes days to evaluate or, given an argument, replay has to keep 256 MB.
const COSTLY: &str = r#"#include <retrocheck.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int argc, char **argv) {
    for (char name[] = "a"; *name < 'e'; ++*name, wait(0)) {
        if (fork() != 0) continue;
        retrocheck_label(name);
        long rounds = *name == 'b' && argc == 1 ? 1000000 : 1, words = *name == 'b' && argc > 1 ? 1 << 25 : 1;
        long *block = malloc(words * sizeof *block);
        for (long i = 0; i < words; i += 8) block[i] = i + 1;
        for (long round = 0; round < rounds; round++) {
            //@ assert costly: \forall integer i; 0 <= i < rounds ==> (i * round + block[0]) % 7 < 7;
        }
        return 0;
    }
    return 0;
}
"#;

#[test]
fn a_child_past_a_budget_costs_its_siblings_nothing() {
    for (program, budget, limit) in [("costly", "--timeout", "2"), ("costly large", "--max-memory", "32M")] {
        let sandbox = Sandbox::new();
        sandbox.compile("costly", COSTLY, "");
        sandbox.record("parent", program);
        let output = sandbox.retrocheck(&format!("check --format jsonl --jobs 1 {budget} {limit}"));
        assert_eq!(verdicts_in(&output, "costly"), ["parent=unreached", "a=holds", "b=unknown", "c=holds", "d=holds"]);
        assert!(String::from_utf8_lossy(&output.stdout).contains(budget));
    }
}
