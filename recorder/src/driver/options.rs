//! What the driver must know of clang's options. One that is not here goes to every step.

use super::arguments::Goal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Goes to every step.
    Compile,
    Link,
    /// Writes a file about the real source, so only the step that reads that gets it.
    Dependencies,
    /// Prints what clang does, which should show once.
    Verbose,
    Goal(Goal),
    Language,
    Output,
    /// Objects are always native code, made through temporary files of our own.
    Dropped,
}

/// Options whose value is the next argument, from clang's `Options.td`.
#[rustfmt::skip]
const WITH_VALUE: &[&str] = &[
    "-A", "-B", "-D", "-F", "-G", "-I", "-L", "-MF", "-MJ", "-MQ", "-MT", "-T", "-U", "-e", "-l", "-o", "-u", "-x", "-z",
    "-Xanalyzer", "-Xarch_device", "-Xarch_host", "-Xassembler", "-Xclang", "-Xclangas", "-Xlinker", "-Xopenmp-target",
    "-Xpreprocessor", "-arch", "-cxx-isystem", "-dependency-dot", "-dependency-file", "-dumpdir",
    "-fdebug-compilation-dir", "-fmodules-user-build-path", "-framework", "-gen-cdb-fragment-path", "-idirafter",
    "-iframework", "-imacros", "-imultilib", "-include", "-include-pch", "-iprefix", "-iquote", "-isysroot", "-isystem",
    "-isystem-after", "-ivfsoverlay", "-iwithprefix", "-iwithprefixbefore", "-iwithsysroot", "-meabi", "-mllvm",
    "-mthread-model", "-resource-dir", "-rpath", "-serialize-diagnostics", "-stdlib++-isystem", "-target",
    "-vfsoverlay", "-working-directory", "--analyzer-output", "--assert", "--config", "--define-macro", "--for-linker",
    "--force-link", "--imacros", "--include", "--include-directory", "--include-directory-after", "--include-prefix",
    "--language", "--library-directory", "--no-system-header-prefix", "--output", "--param", "--prefix",
    "--print-file-name", "--print-prog-name", "--rtlib", "--serialize-diagnostics", "--std", "--stdlib", "--sysroot",
    "--system-header-prefix", "--undefine-macro", "--vfsoverlay",
];

/// The role of an option, and whether the next argument is its value.
pub fn classify(option: &str) -> (Role, bool) {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| option.starts_with(prefix));
    let role = match option {
        "-c" | "--compile" => Role::Goal(Goal::Object),
        "-S" | "--assemble" => Role::Goal(Goal::Assembly),
        "-E"
        | "--preprocess"
        | "-M"
        | "-MM"
        | "--dependencies"
        | "--user-dependencies"
        | "-fsyntax-only"
        | "-###"
        | "--analyze"
        | "--precompile"
        | "-emit-ast"
        | "-emit-llvm"
        | "--version"
        | "-dumpversion"
        | "-dumpmachine"
        | "-dumpfullversion"
        | "-dumpspecs"
        | "--help-hidden"
        | "-fdriver-only" => Role::Goal(Goal::NoCode),
        "-v" | "--verbose" | "-H" | "--trace-includes" => Role::Verbose,
        "--write-dependencies" | "--write-user-dependencies" | "-serialize-diagnostics" | "--serialize-diagnostics" => {
            Role::Dependencies
        }
        "-Xlinker" | "--for-linker" | "-z" | "-u" | "-e" | "-r" | "-s" | "-rpath" | "-rdynamic" | "-shared" => {
            Role::Link
        }
        "-fwhole-program-vtables" | "-ffat-lto-objects" => Role::Dropped,
        _ if starts(&["-print-", "--print-"]) => Role::Goal(Goal::NoCode),
        _ if starts(&["-ftime-report", "-ftime-trace"]) => Role::Verbose,
        _ if starts(&["-M", "-Wp,-M"]) => Role::Dependencies,
        _ if starts(&["-l", "-L", "-T", "-Wl,", "--library-directory"]) => Role::Link,
        _ if starts(&["-flto", "-save-temps", "--save-temps"]) => Role::Dropped,
        _ if starts(&["-x", "--language"]) => Role::Language,
        _ if starts(&["-o", "--output"]) && !starts(&["-obj"]) => Role::Output,
        _ => Role::Compile,
    };
    (role, WITH_VALUE.contains(&option))
}
