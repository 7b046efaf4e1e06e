//! A forked child shares its parent's buffers, and must let go of them before it writes.

use core::sync::atomic::Ordering;

use crate::format::{ENDING_LOST, buffer::PAGE};
use crate::process::{self, Process};
use crate::stream::{OFFERED_BYTES, Stream};
use crate::system::lock::Lock;
use crate::system::{SignalsBlocked, memory, process_id};
use crate::thread::Thread;
use crate::word::{Link, Word};
use crate::{calls, settings};

/// All zeros in a new child, however it was forked. So the lock is free there, even if another thread held it.
pub struct WipedPage {
    pub lock: Lock,
    /// The id of the process that the streams belong to.
    owner: Word,
}

static WIPED_PAGE: Link<WipedPage> = Link::none();
/// For want of memory. Only [`in_child`] wipes this one.
static SPARE_PAGE: WipedPage = WipedPage { lock: Lock::new(), owner: Word::new(0) };

pub fn page() -> &'static WipedPage {
    WIPED_PAGE.get().unwrap_or_else(create_page)
}

#[cold]
fn create_page() -> &'static WipedPage {
    // SAFETY: the memory is never released, and zeros are a valid page.
    let page = memory::allocate_wiped_on_fork(PAGE).map_or(&SPARE_PAGE, |page| unsafe { &*(page as *const _) });
    page.owner.set(process_id());
    WIPED_PAGE.set_once(page)
}

pub fn is_unnoticed() -> bool {
    page().owner.get() == 0
}

/// `fork` calls it. It does the wiping where the kernel does not.
pub extern "C" fn in_child() {
    if page().owner.get() != process_id() {
        page().owner.set(0);
        page().lock.release();
    }
    // An unrecorded handler has forked, and will return straight into recorded code.
    if Thread::current().in_recorded_code() {
        notice();
    }
}

/// Comes first wherever control can come back from unrecorded code.
#[inline]
pub fn notice() {
    if is_unnoticed() {
        become_child();
    }
}

#[cold]
fn become_child() {
    let blocked = SignalsBlocked::new();
    let mut process = process::lock(&blocked);
    if !is_unnoticed() {
        return;
    }
    let thread = Thread::current();
    // Inside recorded code, the true cursor is in a register, so how much is inherited is not known.
    let forking = thread.stream().filter(|stream| stream.is_open() && !thread.in_recorded_code());
    let inheritance = forking.map(|stream| (stream, inheritance(&process, stream, thread.cursor.get())));
    let had_past = process.log.exists();
    let had_lost_activity = process.log.has_lost_activity();

    process.parent_had_company |= process.streams_opened > 1;
    process.streams_opened = 0;
    process.streams().filter(|stream| stream.is_open()).for_each(Stream::detach);
    process.log.abandon();
    calls::restart_counts();

    // Code that a forking handler interrupted carries on without its stream.
    if had_lost_activity || thread.depth.get() > 0 || (had_past && inheritance.is_none()) {
        process.log.mark_lost_activity();
    }
    if let Some((stream, inheritance)) = inheritance {
        thread.cursor.set(stream.open(&mut process, stream.kind(), Some(inheritance)));
        if process::records_calls() {
            calls::resume_in_child(thread, stream);
        }
    }
    page().owner.set(process_id());
    drop(process);
    if let Some((stream, [.., inherited])) = inheritance {
        OFFERED_BYTES.store(inherited as usize, Ordering::Relaxed);
        // The parent will not keep all of the child's past.
        if inherited as usize > settings::max_bytes() {
            stream.close(ENDING_LOST, &blocked);
        }
    }
}

fn inheritance(process: &Process, stream: &Stream, cursor: usize) -> [u64; 5] {
    let (seq, length) =
        if process::records_calls() { stream.call.progress(cursor) } else { (0, stream.length(cursor)) };
    [process.log.id[0], process.log.id[1], stream.number().into(), seq as u64, length as u64]
}
