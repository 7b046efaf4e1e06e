//! An override takes over the calls in a shared library that it would in the plain build.

use crate::support::{CLANG, Sandbox};

const LIBRARY: &str = "int rate = 1;
int small(void) { return 1; }
__attribute__((noinline)) int large(int weight) { return weight > 5 ? 0 : rate; }
__attribute__((visibility(\"protected\"), noinline)) int own(int weight) { return weight > 5 ? 0 : 1; }
int (*volatile chosen)(void) = small;
int total(int weight) {
    int sum = small() * 10000 + large(weight) * 1000 + own(weight) * 100 + chosen() * 10 + rate;
    //@ assert original: sum == 11111;
    return sum;
}
";

const MAIN: &str = "#include <stdio.h>
int total(int weight);
#ifdef OVERRIDE
int small(void) { return 2; }
int large(int weight) { return 3; }
int own(int weight) { return 4; }
int rate = 5;
#endif
int main(void) { printf(\"%d\", total(1)); }
";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("lib.c", LIBRARY);
    sandbox.write("main.c", MAIN);
    sandbox
}

#[test]
fn the_flags_decide_as_they_do_for_clang() {
    let sandbox = sandbox();
    sandbox.shell(&format!("{CLANG} -shared -fPIC lib.c -o lib.so; retrocheck cc -DOVERRIDE main.c ./lib.so -o main"));
    for (flags, sum) in [
        ("-O0", "23125"),
        ("-O2", "13125"),
        ("-O2 -fsemantic-interposition", "23125"),
        ("-O2 -fno-semantic-interposition", "15125"),
        ("-O0 -Wl,-Bsymbolic", "11111"),
    ] {
        let run = |compiler| {
            sandbox.shell(&format!("rm -rf .retrocheck; {compiler} -shared -fPIC {flags} lib.c -o lib.so; ./main"))
        };
        assert_eq!([run(CLANG), run("retrocheck cc")], [sum; 2], "{flags}");
        let verdict = sandbox.verdicts();
        let truth = if sum == "11111" { "original=holds" } else { "original=violated" };
        assert!(verdict == truth || verdict == "original=possible", "{flags}: {verdict}");
    }
}

#[test]
fn without_an_override_replay_follows_the_calls() {
    for flags in ["", "-fno-pic -no-pie"] {
        let sandbox = sandbox();
        sandbox.shell(&format!(
            "retrocheck cc --record=inputs -shared -fPIC lib.c -o lib.so; retrocheck cc {flags} main.c ./lib.so -o main; ./main"
        ));
        assert_eq!(sandbox.verdicts(), "original=holds", "{flags}");
    }
}

#[test]
fn a_preloaded_override_may_call_the_original_with_other_arguments() {
    let sandbox = Sandbox::new();
    let library = "//@ requires light: weight == 1;
        int fee(int weight) { return weight; }
        int total(void) { return fee(1); }";
    sandbox.write("lib.c", library);
    sandbox.write("main.c", "int total(void); int main(void) { return total() != 9; }");
    let preloaded = "#include <dlfcn.h>
        int fee(int weight) { return ((int (*)(int))dlsym(RTLD_NEXT, \"fee\"))(9); }";
    sandbox.write("preloaded.txt", preloaded);
    sandbox.shell(&format!(
        "retrocheck cc --record=inputs -shared -fPIC lib.c -o lib.so; retrocheck cc main.c ./lib.so -o main
         {CLANG} -D_GNU_SOURCE -shared -fPIC -x c preloaded.txt -o preloaded.so; LD_PRELOAD=./preloaded.so ./main"
    ));
    assert_eq!(sandbox.verdicts(), "light=violated");
}

#[test]
fn a_preloaded_variable_is_not_taken_for_the_librarys_own() {
    let sandbox = sandbox();
    sandbox.write("preloaded.txt", "int rate = 2;");
    let printed = sandbox.shell(&format!(
        "retrocheck cc -shared -fPIC lib.c -o lib.so; retrocheck cc main.c ./lib.so -o main
         {CLANG} -shared -fPIC -x c preloaded.txt -o preloaded.so; LD_PRELOAD=./preloaded.so ./main"
    ));
    assert_eq!([&*printed, &sandbox.verdicts()], ["12112", "original=possible"]);
}
