//! Writing the records of observed loads.

use core::ops::Range;

use crate::privacy::Privacy;
use crate::process::Process;
use crate::protocol::observation::{EVENT_MAPPED, IS_RECORD, IS_VOLATILE, LENGTH, MARK, MAY_RACE, SLOT};
use crate::system::glibc;
use crate::thread::Thread;

/// At the start of a `--record-fn` call. Two mappings may show the same bytes, which replay must not take to be apart.
pub fn put_mappings(process: &Process, thread: &Thread) {
    let put = |mapping: Range<usize>| {
        thread.put(&[EVENT_MAPPED]);
        [mapping.start, mapping.len()].into_iter().for_each(|number| thread.put_number(number as u64));
    };
    match process.observation.mappings.known().len() {
        0 | 1 => {}
        // Their sizes may be secret.
        _ if Privacy::current().holds_secrets() => [0..usize::MAX, 0..usize::MAX].into_iter().for_each(put),
        _ => process.observation.mappings.known().for_each(put),
    }
}

/// A load that has been counted. The value is the one that the program got, which memory may no longer hold.
pub extern "C" fn log_load(cursor: usize, address: usize, value: u64, last: usize) -> usize {
    let thread = Thread::current();
    thread.cursor.set(cursor);
    log(thread, address, &value.to_le_bytes()[..=last % size_of::<u64>()]);
    thread.cursor.get()
}

/// The program has read these bytes at `address`. They may lie elsewhere, as a copy does.
pub fn observe_bytes(address: usize, bytes: &[u8]) {
    let thread = Thread::current();
    thread.observation.count.set(thread.observation.count.get() + 1);
    if !bytes.is_empty() {
        log(thread, address, bytes);
    }
}

/// The program uses a global at that address. It is logged as a load of no bytes.
pub extern "C" fn locate(cursor: usize, address: usize) -> usize {
    let thread = Thread::current();
    let observation = &thread.observation;
    observation.count.set(observation.count.get() + 1);
    if !observation.mark_variable(address) {
        return cursor;
    }
    thread.cursor.set(cursor);
    put_record(thread, address, &[], 0);
    thread.cursor.get()
}

/// After a volatile load, which counts as observed. Its address is 0 if it is a variable's. Replay forgets at the record,
/// so this one is written even where there are secrets.
pub extern "C" fn handshake(cursor: usize, address: usize) -> usize {
    let (process, thread) = (Process::current(), Thread::current());
    thread.observation.count.set(thread.observation.count.get() + 1);
    // Replay forgets there if another of its threads turns out to have run unseen code meanwhile.
    if thread.is_ordered.get() {
        super::renew(process, thread, 0);
    }
    let has_unseen_threads = !glibc::is_single_threaded() && !thread.is_ordered.get();
    // Where a block lies may show a secret size.
    let may_be_mapped = || Privacy::current().holds_secrets() || process.observation.mappings.may_hide(address);
    if !(has_unseen_threads || process.observation.has_unknown_code.get() && address != 0 && may_be_mapped()) {
        return cursor;
    }
    thread.observation.begin_epoch();
    thread.cursor.set(cursor);
    put_header(thread, IS_VOLATILE, 0);
    thread.cursor.get()
}

#[inline]
fn log(thread: &Thread, address: usize, bytes: &[u8]) {
    let process = Process::current();
    if process.observation.mappings.contain(address) {
        put_record(thread, address, bytes, IS_VOLATILE);
    } else if super::has_unordered_threads(process) {
        put_record(thread, address, bytes, MAY_RACE);
    } else if thread.observation.mark_run(address, bytes.len()) {
        put_record(thread, address, bytes, 0);
    }
}

#[inline]
fn put_record(thread: &Thread, address: usize, bytes: &[u8], flags: u8) {
    if Privacy::current().holds_secrets() {
        return;
    }
    let length = bytes.len().min(LENGTH.into()) as u8;
    put_header(thread, flags | length, thread.swap_address(SLOT.into(), address) ^ address);
    if length == LENGTH { thread.put_bytes(bytes) } else { thread.put(bytes) }
}

#[inline]
fn put_header(thread: &Thread, flags: u8, change_of_address: usize) {
    thread.put(&[MARK[0], MARK[1], MARK[2], IS_RECORD | flags]);
    thread.put_number(thread.observation.count.get() as u64);
    thread.put_number(change_of_address as u64);
    thread.observation.count.set(0);
}
