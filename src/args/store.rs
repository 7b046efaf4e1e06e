//! `--store`: where the runs are.

use std::path::PathBuf;

use retrocheck_traces::format::DEFAULT_STORE;

#[derive(clap::Args)]
pub struct StoreArgs {
    /// The folder of recorded runs [default: $RETROCHECK_STORE, or else .retrocheck]
    #[arg(long, value_name = "DIR")]
    store: Option<PathBuf>,
}

impl StoreArgs {
    pub fn path(&self) -> PathBuf {
        // An empty variable counts as unset, as it does for a recorded program.
        let from_environment = || std::env::var_os("RETROCHECK_STORE").filter(|path| !path.is_empty());
        self.store.clone().or_else(|| from_environment().map(PathBuf::from)).unwrap_or_else(|| DEFAULT_STORE.into())
    }
}
