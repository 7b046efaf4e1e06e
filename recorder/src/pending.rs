//! The signatures of modules that have not landed yet. Each refuses to work.
#![allow(dead_code)]

pub mod instrument {
    use retrocheck_program::{Level, source::SourceModel};

    pub struct Settings {
        pub level: Level,
        pub record_functions: Vec<String>,
        pub store: Option<std::path::PathBuf>,
        pub keep_debug_info: bool,
    }

    pub struct Instrumented {
        pub bitcode: Vec<u8>,
    }

    pub fn instrument(_: &[u8], _: SourceModel, _: &Settings) -> Result<Instrumented, String> {
        Err("instrumentation is not built yet".into())
    }

    impl Instrumented {
        pub fn finish(&self, _: &[u8]) -> Result<Vec<u8>, String> {
            Err("instrumentation is not built yet".into())
        }
    }
}
