//! Builds `runtime/` and the part of zstd that it needs into one object, `runtime.o`, which `src/runtime.rs` embeds.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// What the rest of a module may name, after `__retrocheck_`. Every other symbol becomes local.
const SYMBOLS: &[&str] = &[
    "state_offset",
    "flush",
    "enter",
    "leave",
    "begin_call",
    "end_call",
    "returned",
    "number",
    "bytes",
    "length",
    "strings",
    "setjmp",
    "landed",
    "label",
    "enter_private",
    "leave_private",
    "raise_privacy",
    "issue_ticket",
    "redeem_ticket",
    "begin_label",
    "label_source",
    "end_label",
    "vfork",
    "context",
    "unwound",
    "leaving",
    "aborting",
    "switching",
    "system_call",
    "may_filter",
    "is_in_module",
    "observe",
    "observe_bytes",
    "readable",
    "locate",
    "handshake",
    "open",
    "mapped",
    "unmark",
    "depart",
    "synchronise",
    "relaxed",
];

const ZSTD_SOURCES: &[&str] = &[
    "common/entropy_common.c",
    "common/error_private.c",
    "common/fse_decompress.c",
    "common/xxhash.c",
    "common/zstd_common.c",
    "compress/fse_compress.c",
    "compress/hist.c",
    "compress/huf_compress.c",
    "compress/zstd_compress.c",
    "compress/zstd_compress_literals.c",
    "compress/zstd_compress_sequences.c",
    "compress/zstd_compress_superblock.c",
    "compress/zstd_fast.c",
    "compress/zstd_ldm.c",
    "compress/zstd_preSplit.c",
];

/// Level 1 uses none of these.
const ZSTD_STRATEGIES_LEFT_OUT: &[&str] = &["DFAST", "GREEDY", "LAZY", "LAZY2", "BTLAZY2", "BTOPT", "BTULTRA"];

fn main() {
    for input in [
        "runtime/src",
        "../traces/src/format.rs",
        "../traces/src/nibbles.rs",
        "../traces/src/protocol.rs",
        "../util/src/size.rs",
    ] {
        println!("cargo::rerun-if-changed={input}");
    }
    let out = PathBuf::from(variable("OUT_DIR"));
    let symbols = || SYMBOLS.iter().map(|name| format!("__retrocheck_{name}"));

    let rust = compile_runtime(&out);
    let zstd = compile_zstd(&out);
    let object = out.join("runtime.o");
    run(Command::new("ld")
        .args(["--relocatable", "--gc-sections", "--strip-debug", "--force-group-allocation", "-z", "noexecstack"])
        .args(symbols().map(|symbol| format!("--require-defined={symbol}")))
        .args([&rust, &zstd])
        .arg("-o")
        .arg(&object));
    run(Command::new("objcopy")
        .args(symbols().map(|symbol| format!("--keep-global-symbol={symbol}")))
        .args([".llvmbc", ".llvmcmd", ".comment"].map(|section| format!("--remove-section={section}")))
        .arg(&object));
}

/// Link-time optimisation puts all that the runtime uses of `core` into the one object.
fn compile_runtime(out: &Path) -> PathBuf {
    let library = out.join("libruntime.a");
    run(Command::new(variable("RUSTC"))
        .args(["runtime/src/lib.rs", "--crate-name=retrocheck_runtime", "--crate-type=staticlib", "--edition=2024"])
        .args(["-Copt-level=3", "-Clto=fat", "-Ccodegen-units=1", "-Cpanic=abort", "-Crelocation-model=pic"])
        .args(["--target", &variable("TARGET"), "-o"])
        .arg(&library));
    library
}

fn compile_zstd(out: &Path) -> PathBuf {
    let sources = PathBuf::from(variable("DEP_ZSTD_INCLUDE"));
    assert!(sources.join("compress").is_dir(), "the runtime needs zstd's sources: unset ZSTD_SYS_USE_PKG_CONFIG");
    let mut build = cc::Build::new();
    for strategy in ZSTD_STRATEGIES_LEFT_OUT {
        build.define(&format!("ZSTD_EXCLUDE_{strategy}_BLOCK_COMPRESSOR"), None);
    }
    build
        .files(ZSTD_SOURCES.iter().map(|file| sources.join(file)))
        .define("ZSTD_NO_TRACE", None)
        .define("ZSTD_STRIP_ERROR_STRINGS", None)
        // Nothing may call into libc, whatever this compiler does by default.
        .flags(["-U_FORTIFY_SOURCE", "-fno-stack-protector", "-fvisibility=hidden", "-fno-lto"])
        .opt_level(2)
        .pic(true)
        .debug(false)
        .warnings(false)
        .inherit_rustflags(false)
        .cargo_metadata(false)
        .compile("runtime_zstd");
    out.join("libruntime_zstd.a")
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| panic!("{name}: {error}"))
}

fn run(command: &mut Command) {
    let status = command.status().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(status.success(), "{command:?} failed");
}
