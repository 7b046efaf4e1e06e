//! `retrocheck c++`, and links that lack the runtime.

use crate::support::{CLANG, Sandbox};

#[test]
fn a_c_library_records_under_a_cxx_main() {
    let sandbox = Sandbox::with_project();
    let main = r#"extern "C" int fee(int), printf(const char *, ...), atoi(const char *);
        int main(int, char **argv) {
            try { throw fee(atoi(argv[1])); } catch (int due) { printf("%d\n", due); }
        }"#;
    // As for clang++, a `.c` file is C++ unless `-x` says otherwise.
    sandbox.write("main.c", main);
    let messages = sandbox.shell(
        "exec 2>&1; retrocheck c++ -w -c main.c; retrocheck c++ --record=inputs -O2 -x c -c fee.c
         retrocheck c++ main.o fee.o -o conftest; retrocheck c++ main.o fee.o -o program",
    );
    assert_eq!(messages, "retrocheck: note: C++ code is not recorded; only the C code of this link is\n");
    assert_eq!(sandbox.shell("./program 3; ./program 30; rm main.c"), "5\n15\n");
    assert_eq!(sandbox.take_verdicts(), "light=holds light=violated");
}

#[test]
fn a_link_without_the_runtime_says_what_to_do() {
    let sandbox = Sandbox::with_project();
    let errors =
        sandbox.shell(&format!("retrocheck cc -c main.c fee.c; ! {CLANG} main.o fee.o -Wl,--gc-sections 2>&1"));
    assert!(errors.contains("link_this_with_retrocheck_cc"), "{errors}");
}
