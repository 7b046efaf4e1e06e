//! The options that several subcommands share. Each group turns into the value that `retrocheck_batch` takes.

mod annotations;
mod batch;
mod selection;
mod store;

pub use self::annotations::AnnotationArgs;
pub use self::batch::{BatchArgs, CachedBatchArgs, parse_time};
pub use self::selection::SelectionArgs;
pub use self::store::StoreArgs;
