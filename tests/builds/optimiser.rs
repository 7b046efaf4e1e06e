//! What the plain build owes to the optimiser, the recorded one has too.

use crate::support::{CLANG, Sandbox};

/// What the program prints, followed by its exit status, if both builds agree on that.
fn common_output(source: &str, flags: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("main.c", source);
    let output = |compiler| sandbox.shell(&format!("{compiler} -w main.c {flags}; ./a.out 2>/dev/null || echo $?"));
    let recorded = output("retrocheck cc");
    assert_eq!(recorded, output(CLANG));
    recorded
}

#[test]
fn arithmetic_that_is_worked_out_needs_no_library() {
    let source = "#include <math.h>\n#include <stdio.h>\nint main(int argc, char **argv) {\
                  double side = 3; printf(\"%g %g\", sqrt(side * 12), pow(argc + 0.5, 2)); }";
    assert_eq!(common_output(source, "-O2"), "6 2.25");
}

#[test]
fn the_size_of_a_block_is_known_to_fortified_code() {
    let source = "#include <stdio.h>\n#include <stdlib.h>\nint main(void) {\
                  char *block = malloc(24); printf(\"%zu\", __builtin_object_size(block, 0)); }";
    assert_eq!(common_output(source, "-O2"), "24");
}

#[test]
fn a_division_by_zero_still_traps() {
    let source = "int main(int argc, char **argv) { return 7 / (argc - 1); }";
    assert_eq!(common_output(source, "-O2").trim(), "136");
}

#[test]
fn an_address_stays_a_constant_for_assembly() {
    let source = "extern char **environ; static inline __attribute__((always_inline)) void name(char *at) {\
                  __asm__ volatile(\"# %c0\" : : \"i\"(at + 1)); } int main(void) { name((char *)&environ); }";
    assert_eq!(common_output(source, "-O2 -fno-pic -no-pie"), "");
}

#[test]
fn a_loop_does_not_become_a_call() {
    let sandbox = Sandbox::new();
    sandbox.write("length.c", "long length(const char *s) { long n = 0; while (s[n]) n++; return n; }");
    assert!(!sandbox.shell("retrocheck cc -O2 -c length.c; nm -u length.o").contains("strlen"));
}
