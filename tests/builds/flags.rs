//! Clang's flags keep their meaning.

use crate::project::assert_builds;
use crate::support::{CLANG, Sandbox};

fn assert_builds_with(flags: &str) -> Sandbox {
    assert_builds(&format!("retrocheck cc {flags} main.c fee.c -o program"))
}

#[test]
fn every_level_of_optimisation() {
    for flags in ["-O0", "-O1 -flto=thin", "-O2 -flto", "-O3 -fno-plt", "-Os -pipe -fno-omit-frame-pointer"] {
        assert_builds_with(flags);
    }
}

#[test]
fn every_kind_of_executable() {
    for flags in ["-O2 -static", "-O2 -static-pie", "-O2 -no-pie -fno-pic"] {
        assert_builds_with(flags);
    }
}

#[test]
fn a_distributions_hardening() {
    assert_builds_with(
        "-O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fstack-clash-protection -fcf-protection \
         -ffile-prefix-map=$PWD=. -Wall -Werror -Wl,-z,relro,-z,now,--as-needed",
    );
}

#[test]
fn unused_sections_and_symbols_may_go() {
    assert_builds_with("-O2 -ffunction-sections -fdata-sections -Wl,--gc-sections -s");
}

#[test]
fn objects_of_both_levels_make_one_program() {
    assert_builds("retrocheck cc --record=inputs -c main.c; retrocheck cc -O2 -c fee.c; retrocheck cc *.o -o program");
    assert_builds("retrocheck cc -c main.c; retrocheck cc --record=inputs fee.c main.o -o program");
}

#[test]
fn arguments_come_from_response_files() {
    assert_builds(
        r#"printf -- '--record=inputs\r\n"main.c" @more' > all; echo fee.c -o program > more; retrocheck cc @all"#,
    );
}

#[test]
fn preprocessed_source_is_clangs_and_can_be_recorded() {
    let sandbox = Sandbox::with_project();
    assert_eq!(sandbox.shell("retrocheck cc -E -P fee.c"), sandbox.shell(&format!("{CLANG} -E -P fee.c")));
    assert_builds("retrocheck cc -E fee.c -o fee.i; retrocheck cc main.c fee.i -o program; rm fee.i");
}

#[test]
fn dependency_files_are_clangs() {
    let sandbox = Sandbox::with_project();
    for flags in ["-MD -c main.c", "-MMD -MP -MT target -MF main.d -c main.c -o other.o", "-MM main.c -o main.d"] {
        let listed = |compiler| sandbox.shell(&format!("{compiler} {flags}; cat main.d; rm main.d")).replace('\\', "");
        assert!(listed("retrocheck cc").split_whitespace().eq(listed(CLANG).split_whitespace()), "{flags}");
    }
}

#[test]
fn assembly_output_assembles_into_a_recorded_object() {
    assert_builds("retrocheck cc -O2 -S main.c fee.c; retrocheck cc -c fee.s; retrocheck cc main.s fee.o -o program");
}

#[test]
fn source_comes_from_standard_input() {
    assert_builds("retrocheck cc -x c - -c -o fee.o < fee.c; retrocheck cc main.c fee.o -o program");
}

#[test]
fn a_probe_may_throw_its_output_away() {
    let sandbox = Sandbox::with_project();
    let script = "retrocheck cc -c fee.c -o /dev/null; retrocheck cc main.c fee.c -o /dev/null
                  if echo 'int x = ;' | retrocheck cc -x c -c - -o /dev/null; then echo accepted; fi
                  test -c /dev/null; ls -A";
    assert_eq!(sandbox.shell(script), "fee.c\nfee.h\nmain.c\n");
}

#[test]
fn warnings_are_clangs_own_and_come_once() {
    let sandbox = Sandbox::new();
    sandbox.write("sloppy.c", "int main(void) { int unused; return 1 << 40; }\n");
    let warnings = |compiler| sandbox.shell(&format!("{compiler} -O2 -Wall sloppy.c 2>&1"));
    assert!(warnings(CLANG).contains("2 warnings"));
    assert_eq!(warnings("retrocheck cc"), warnings(CLANG));
}

#[test]
fn an_assembly_file_may_change_what_it_names() {
    let sandbox = Sandbox::new();
    let source = "int level;
        void raise_level(void);
        int main(void) {
            //@ assert before: level == 0;
            raise_level();
            //@ assert after: level == 0;
            return level != 7;
        }";
    sandbox.write("main.c", source);
    let assembly = "#define SEVEN 7
        .globl raise_level
        raise_level: movl $(SEVEN), level(%rip)
        ret
        .section .note.GNU-stack,\"\",@progbits\n";
    sandbox.write("raise.S", assembly);
    sandbox.shell("retrocheck cc -O2 main.c raise.S -o program; ./program");
    assert!(sandbox.take_verdicts().ends_with(" after=possible"));
}

#[test]
fn a_debugger_breaks_in_a_function_and_prints_a_local() {
    let sandbox = assert_builds_with("-g -O0");
    let session = sandbox.shell(
        "gdb -nx -batch -ex 'break fee' -ex 'run 30' -ex next -ex 'print heavy' -ex backtrace -ex continue ./program",
    );
    for expected in ["fee (weight=30) at fee.c:4", "$1 = 1", "at main.c:6", "exited normally"] {
        assert!(session.contains(expected), "no `{expected}` in:\n{session}");
    }
}

#[test]
fn a_store_may_have_a_name_that_is_not_utf8() {
    let sandbox = Sandbox::with_project();
    let script = r"retrocheck cc --store=$'caf\xe9' main.c fee.c -o program; ./program 3; mv $'caf\xe9' .retrocheck";
    sandbox.shell(script);
    assert_eq!(sandbox.take_verdicts(), "light=holds cheap=holds");
}

#[test]
fn files_beside_the_object_have_clangs_names() {
    let sandbox = Sandbox::with_project();
    let flags = "-O2 -g -gsplit-dwarf --coverage -c fee.c -o out/fee.o";
    let made = |compiler| sandbox.shell(&format!("mkdir out; {compiler} {flags}; ls . out; rm -r out"));
    assert!(made(CLANG).ends_with("fee.dwo\nfee.gcno\nfee.o\n"));
    assert_eq!(made("retrocheck cc"), made(CLANG));
}

#[test]
fn a_warning_about_a_flag_comes_once() {
    let sandbox = Sandbox::with_project();
    let warnings = |compiler| sandbox.shell(&format!("{compiler} -Ofast -c fee.c 2>&1"));
    assert_eq!(warnings("retrocheck cc"), warnings(CLANG));
}

#[test]
fn a_program_may_have_its_own_entry_point() {
    let sandbox = Sandbox::new();
    sandbox.write("start.c", r#"void _start(void) { __asm__ volatile("syscall" : : "a"(231), "D"(7)); }"#);
    let run = |flags| sandbox.shell(&format!("retrocheck cc -O2 {flags} start.c 2>&1; ./a.out || echo $?"));
    assert_eq!(run("-nostartfiles"), "7\n");
    assert_eq!(run("-nostdlib -static"), "retrocheck: note: a program without the C library is not recorded\n7\n");
    let refusal = sandbox.shell("retrocheck cc -c start.c; ! retrocheck cc -nostdlib start.o 2>&1");
    assert!(refusal.contains("Compile its objects with plain clang"), "{refusal}");
}

#[test]
fn another_compilers_bitcode_is_linked() {
    let sandbox = Sandbox::with_project();
    let script = format!("{CLANG} -O2 -flto -c fee.c; retrocheck cc -O2 -flto main.c fee.o -o program; ./program 3");
    assert_eq!(sandbox.shell(&script), "5\n");
}
