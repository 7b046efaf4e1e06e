//! Signal handlers, and jumps out of them.

use retrocheck_traces::Ending::{Died, Ended};
use retrocheck_traces::StreamKind::{Handler, Main};
use retrocheck_traces::protocol::{EVENT_JUMPED_OUT, EVENT_LANDED};

use crate::bench::{Bench, RETURNED, bytes, callback, content, pattern, shape};

#[test]
fn a_storm_of_signals_leaves_every_stream_in_step() {
    let bench = Bench::new("signals");
    let counts: Vec<usize> = bench.run(&["storm"]).split(' ').map(|count| count.parse().unwrap()).collect();
    let (run, streams) = bench.only_run_read();
    assert!(run.complete);

    // A tick that arrives during the call of unrecorded code is a callback in the main stream.
    let tick = bytes![callback(1), "t"];
    let (mut main, mut ticks) = (&streams[0][4..], streams[1].len() / tick.len());
    let round = [bytes![pattern(20), [0x80, 0x80, 0x40, 3], "abc"], callback(6).to_vec(), RETURNED.to_vec()];
    for part in round.iter().cycle().take(round.len() * counts[0]) {
        while let Some(rest) = main.strip_prefix(&tick[..]) {
            (main, ticks) = (rest, ticks + 1);
        }
        main = main.strip_prefix(&part[..]).unwrap();
    }
    assert!(main.is_empty() && streams[1].chunks(tick.len()).all(|chunk| chunk == tick));
    assert_eq!(ticks, counts[1]);
}

#[test]
fn each_depth_of_handlers_has_one_stream() {
    let bench = Bench::after("signals", &["nested"]);
    assert_eq!(shape(&bench.only_run().1), [(Main, Ended), (Handler, Ended), (Handler, Ended)]);
    let (tick, nest) = (bytes![callback(1), "t"], bytes![callback(2), "()"]);
    assert_eq!(bench.only_run_read().1, [bytes![callback(0), tick, RETURNED], nest.repeat(2), tick.repeat(2)]);
}

#[test]
fn a_handler_on_a_small_stack_can_open_and_flush() {
    assert!(Bench::after("signals", &["small-stack"]).only_run_read().1[1] == bytes![callback(3), pattern(600_000)]);
}

#[test]
fn a_jump_out_of_a_callback_lands_in_the_same_stream() {
    let (run, streams) = Bench::after("signals", &["jump-from-libc"]).only_run_read();
    assert_eq!(streams, [bytes![callback(0), [EVENT_LANDED, 1, 0], callback(4), [EVENT_LANDED, 1, 5], "after"]]);
    assert!(run.complete);
}

#[test]
fn a_jump_out_of_an_interrupting_handler_leaves_a_gap() {
    let bench = Bench::after("signals", &["jump"]);
    let (run, mut trace) = bench.only_run();
    assert_eq!((run.complete, shape(&trace)), (true, vec![(Main, Ended), (Handler, Ended)]));
    assert_eq!(content(&trace.streams[1]), bytes![callback(4), [EVENT_JUMPED_OUT]]);
    let after_gaps = Vec::from_iter(trace.streams[0].split_at_gaps().iter().map(content));
    assert_eq!(content(&trace.streams[0]), bytes![callback(0), [EVENT_LANDED, 1, 0]]);
    assert_eq!(after_gaps, [bytes![[EVENT_LANDED, 1, 5], "after"]]);
}

#[test]
fn exit_in_a_handler_leaves_the_interrupted_stream_at_its_commit() {
    let bench = Bench::after("signals", &["exit"]);
    let (run, trace) = bench.only_run();
    assert_eq!((run.complete, shape(&trace)), (false, vec![(Main, Died), (Handler, Ended)]));
    assert_eq!(content(&trace.streams[0]), callback(0));
}
