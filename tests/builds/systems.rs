//! `CC="retrocheck cc"` under make, CMake and autoconf.

use crate::support::{CLANG, Sandbox};

#[test]
fn make_rebuilds_only_what_changed() {
    let sandbox = Sandbox::with_project();
    sandbox.write("Makefile", "CFLAGS = -O2 -MMD\nprogram: main.o fee.o\n\t$(CC) $^ -o $@\n-include *.d\n");
    sandbox.shell("make -j2 CC='retrocheck cc'; make --question");
    sandbox.assert_records("program");
    assert!(sandbox.shell("make --dry-run --what-if=fee.h").contains("fee.c"));
}

#[test]
fn cmake_builds_with_a_shared_library() {
    let sandbox = Sandbox::with_project();
    let lists = "cmake_minimum_required(VERSION 3.16)
        project(post C)
        add_library(fee SHARED fee.c)
        add_executable(program main.c)
        target_precompile_headers(program PRIVATE <stdio.h>)
        target_link_libraries(program fee)\n";
    sandbox.write("CMakeLists.txt", lists);
    let log = sandbox.shell(
        "CC='retrocheck cc --record=inputs' cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo; cmake --build build",
    );
    assert!(log.contains("The C compiler identification is Clang 22"), "{log}");
    sandbox.shell("mv build .build; ln -s .build build");
    sandbox.assert_records("build/program");
}

#[test]
fn configure_finds_what_it_finds_with_clang() {
    let sandbox = Sandbox::with_project();
    let script = "AC_INIT([post], [1])
        AC_CONFIG_HEADERS([config.h])
        AC_PROG_CC
        AC_CHECK_FUNCS([strlen vfork absent_function])
        AC_CHECK_LIB([m], [cos])
        AC_CHECK_SIZEOF([long], [], [/**/])
        AC_CONFIG_FILES([Makefile])
        AC_OUTPUT\n";
    sandbox.write("configure.ac", script.replace("        ", ""));
    sandbox.write("Makefile.in", "program: main.c fee.c\n\t@CC@ @CFLAGS@ $^ @LIBS@ -o $@\n");
    let plain = sandbox.shell(&format!("autoconf; autoheader; ./configure -q CC={CLANG}; cat config.h"));
    assert!(plain.contains("#define SIZEOF_LONG 8") && plain.contains("#undef HAVE_ABSENT_FUNCTION"), "{plain}");
    assert_eq!(sandbox.shell("./configure -q CC='retrocheck cc'; make -s; cat config.h"), plain);
    sandbox.assert_records("program");
}
