//! The trace and archive formats, and the store. `docs/formats.md` describes the files.
//!
//! The *keeper* of a recorded process writes a *log* for it, or a series of logs for its calls, and only ever appends.
//! A [`Run`] is a whole process or one call in it, and its [`Trace`] is a set of streams whose bytes only replay
//! understands. A *pack* is many logs.
//!
//! - A store may hold several *copies* of one log, some less complete than others. Each run is listed once, from its best.
//! - Reading is safe while processes write. [`Upkeep`] alone removes anything, and only what is safe elsewhere or was
//!   asked for.
//! - A [`Listing`] is a snapshot: a run reads the same however far its process has gone since.
//! - No length in a file is trusted. A damaged file is named in an error and never misread.
//! - An [`Ending`] never claims more than the files show.

mod archive;
mod copy;
mod ending;
mod error;
mod family;
mod files;
pub mod format;
mod id;
mod keepers;
mod lineage;
mod listing;
mod missing;
pub mod nibbles;
mod pack;
pub mod parallel;
pub mod protocol;
mod recording;
mod run;
mod store;
mod trace;
mod upkeep;
mod words;

pub use archive::{ModuleId, SealedModule, SealedPart, SealedUnit, StoredModule, StoredUnit};
pub use ending::Ending;
pub use error::StoreError;
pub use family::{Kinship, Split};
pub use id::RunId;
pub use listing::{Listing, Memo};
pub use missing::{Cause, Missing};
pub use run::Run;
pub use store::Store;
pub use trace::{RunKind, Stream, StreamKind, Trace};
pub use upkeep::{Changes, Upkeep};
