//! A tail call that needs no stack in the plain build needs none in the recorded one.

use crate::support::Sandbox;

/// The stack has room for 6 bytes a call.
fn verdicts(flags: &str, argument: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("main.c", include_str!("tail_calls.c"));
    let output = sandbox.shell(&format!(
        "retrocheck cc {flags} -DSECOND_UNIT -c main.c -o second.o; retrocheck cc {flags} main.c second.o -o program
         ulimit -s 128; ./program {argument} || echo ended with $?"
    ));
    assert_eq!(output, if argument.is_empty() { "hopped\n20000 20000 7 20000 1\n" } else { "ended with 139\n" });
    sandbox.verdicts()
}

#[test]
fn every_kind_runs_in_constant_stack_and_each_frame_is_checked() {
    for flags in ["-O2", "-O2 -g --record=inputs", "-Os -fPIC -fstack-protector-strong -fcf-protection"] {
        assert_eq!(
            verdicts(flags, ""),
            "parity=holds positive=holds halts=holds counted=holds uneven=violated",
            "{flags}"
        );
    }
}

#[test]
fn a_chain_may_cross_between_the_executable_and_a_shared_library() {
    let sandbox = Sandbox::new();
    sandbox.write("main.c", include_str!("tail_calls.c"));
    let output = sandbox.shell(
        "retrocheck cc -O2 -fPIC -shared -DSECOND_UNIT main.c -o libsecond.so
         retrocheck cc -O2 main.c -L. -lsecond -Wl,-rpath,'$ORIGIN' -o program
         ulimit -s 128; ./program",
    );
    assert_eq!(output, "hopped\n20000 20000 7 20000 1\n");
    assert_eq!(sandbox.verdicts(), "parity=holds positive=holds halts=holds counted=holds uneven=violated");
}

#[test]
fn a_chain_may_cross_into_a_plug_in_each_time_that_it_is_loaded() {
    let sandbox = Sandbox::new();
    sandbox.write("plug_in.c", "int bounce(int (*back)(int), int n) { return back(n - 1); }");
    let source = "#include <dlfcn.h>
        static int (*bounce)(int (*)(int), int), throws;
        static int throw(int n) { throws++; return n ? bounce(throw, n) : n; }
        int main(void) {
            for (int round = 0; round < 2; round++) {
                void *plug_in = dlopen(\"./plug_in.so\", RTLD_NOW);
                bounce = dlsym(plug_in, \"bounce\");
                throws = 0;
                int left = throw(20000);
                //@ assert all_thrown: left == 0 && throws == 20001;
                dlclose(plug_in);
            }
        }";
    sandbox.write("main.c", source);
    sandbox.shell(
        "retrocheck cc -O2 -fPIC -shared plug_in.c -o plug_in.so; retrocheck cc -O2 main.c -o program
         ulimit -s 128; ./program",
    );
    assert_eq!(sandbox.verdicts(), "all_thrown=holds");
}

#[test]
fn a_crash_within_a_chain_cuts_the_run_short() {
    assert_eq!(verdicts("-O2", "crash"), "parity=unknown positive=holds halts=holds counted=holds uneven=unknown");
}

#[test]
fn a_function_that_begins_runs_or_is_private_may_be_in_a_chain() {
    let verdicts = verdicts("-O2 -g --record=inputs --record-fn=length --record-fn=even --private=destroy", "");
    assert!(verdicts.starts_with("parity=unreached parity=holds positive=holds positive=unreached "), "{verdicts}");
}

#[test]
fn a_call_that_is_not_in_the_sample_still_ends() {
    let sandbox = Sandbox::new();
    let source = "int (*volatile next)(int);
        //@ ensures stops: \\result == 0;
        int serve(int n) { return n ? next(n - 1) : n; }
        int descend(int depth) { volatile int served = next(3); return depth ? descend(depth - 1) + served : 0; }
        int main(void) { next = serve; return descend(200); }";
    sandbox.write("main.c", source);
    sandbox
        .shell("retrocheck cc -O2 --record=inputs --record-fn=serve main.c -o program; RETROCHECK_SAMPLE=2 ./program");
    let runs = sandbox.verdicts().matches("stops=holds").count();
    assert!((40..160).contains(&runs), "{runs}");
}
