//! Which memory the recorder may read, where the program has not shown that by reading it itself.

use crate::filters;
use crate::process::Process;
use crate::system::memory::{self, PAGE};
use crate::thread::Thread;

/// Whether the page that holds an address can be read. `None` if a seccomp filter may forbid asking the kernel.
pub fn is_readable(address: usize) -> Option<bool> {
    let may_ask = || filters::has_none(Process::current(), Thread::current());
    if address < PAGE { Some(false) } else { may_ask().then(|| memory::is_readable(address)) }
}

/// Gives back an address that only the kernel would follow, or 0 if that many bytes there cannot be read. A system call
/// fails on such an address, or has overwritten it, and the program goes on.
pub fn or_null(address: usize, length: usize) -> usize {
    let (process, own_page) = (Process::current(), core::ptr::from_ref(&address) as usize / PAGE);
    let is_mapped = |page: usize| {
        page == own_page
            || process.observation.mappings.is_in_heap(page * PAGE)
            || is_readable(page * PAGE) != Some(false)
    };
    let end = address.checked_add(length);
    if end.is_some_and(|end| (address / PAGE..end.div_ceil(PAGE)).all(is_mapped)) { address } else { 0 }
}
