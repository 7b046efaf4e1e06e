//! The viewer's server. The page is in `web/`.
//!
//! Nothing is kept between requests. Each is answered by a new process with the same arguments, since replay forks its
//! workers, which a process with threads may not; so each sees the store and the sources as they are now.

mod answers;
mod changes;
mod secret;
mod server;

pub use self::answers::answer;
pub use self::changes::WatchedFiles;
pub use self::server::Server;

/// Set for the process that answers one request, from standard input.
pub const IS_ANSWERING: &str = "RETROCHECK_VIEW_IS_ANSWERING";
