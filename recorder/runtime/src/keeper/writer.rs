//! What all the keeper's logs share.

use alloc::vec::Vec;
use core::sync::atomic::Ordering;

use super::archives::Archives;
use super::compress::Compressor;
use super::launch::LaunchParameters;
use super::store::Folders;
use super::threads;
use crate::arena::{Arena, Buffer};
use crate::format::missing::Cause;
use crate::labels::shortened;
use crate::settings::Settings;
use crate::system::checksum::id_of;
use crate::system::{clock, futex};

pub struct Writer {
    pub arena: Arena,
    pub folders: Folders,
    pub archives: Archives,
    /// Why the store lacks one of the modules that the family started with, without which no run can be checked.
    pub failure: Option<Cause>,
    pub compressor: Compressor,
    pub settings: Settings,
    pub records_calls: bool,
    /// The random number that all the family's ids follow from.
    pub family: [u64; 2],
    pub program: Vec<u8>,
    /// When this pass began, by the monotonic clock.
    pub now: u64,
    /// In this pass.
    pub buffers_drained: usize,
    /// Room for a copy of one buffer.
    pub copy: Vec<u8>,
    log_count: u64,
    pub first_thread: u32,
}

impl Writer {
    pub fn new(parameters: &LaunchParameters, family: [u64; 2], program: &[u8], folders: Folders) -> Self {
        Self {
            arena: parameters.process.arena.duplicate(),
            folders,
            archives: Archives::default(),
            failure: None,
            compressor: Compressor::default(),
            settings: parameters.settings,
            records_calls: parameters.records_calls,
            family,
            program: shortened(program).into(),
            now: clock::monotonic(),
            buffers_drained: 0,
            copy: Vec::new(),
            log_count: 0,
            first_thread: parameters.first_thread,
        }
    }

    pub fn begin_pass(&mut self) {
        (self.now, self.buffers_drained) = (clock::monotonic(), 0);
    }

    /// A child's log can name its parent by this, though the parent has been forgotten.
    pub fn process_id(&self, number: u64) -> [u64; 2] {
        id_of(&[self.family[0], self.family[1], number])
    }

    /// For a log that is not a process's own.
    pub fn next_log_id(&mut self) -> [u64; 2] {
        self.log_count += 1;
        id_of(&[self.family[0], self.family[1], 0, self.log_count])
    }

    /// Maps its extent if need be.
    pub fn buffer(&self, index: u32) -> Option<&'static Buffer> {
        while !self.arena.reaches(index) {
            self.arena.grow()?;
        }
        self.arena.buffer(index)
    }

    /// Shows the family that the keeper is at work, and serves the threads that wait for it.
    pub fn beat(&self) {
        let control = self.arena.control();
        threads::answer_questions(control, self.first_thread);
        control.heartbeat.fetch_add(1, Ordering::SeqCst);
        if control.has_sleepers.swap(false) {
            futex::wake_all(&control.heartbeat);
        }
    }
}
