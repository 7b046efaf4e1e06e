//! Takes what the family's processes have posted: new processes and streams, labels and modules.

use alloc::vec::Vec;
use core::sync::atomic::Ordering;

use super::Keeper;
use super::chain::Chain;
use crate::arena::{Buffer, Notice, flags};
use crate::format::missing::Cause;

impl Keeper {
    /// In the order in which they were posted.
    pub(super) fn take_notices(&mut self) {
        let (mut notices, mut index) = (Vec::new(), self.writer.arena.control().take_notices());
        // The bound is for a list that has been bent into a circle.
        while let Some(buffer) = self.writer.buffer(index).filter(|_| notices.len() <= self.writer.arena.capacity()) {
            notices.push((index, buffer));
            index = buffer.earlier.load(Ordering::Relaxed);
        }
        notices.into_iter().rev().for_each(|(index, buffer)| self.take_notice(index, buffer));
    }

    fn take_notice(&mut self, index: u32, buffer: &Buffer) {
        let (number, lifeline) = (buffer.process.load(Ordering::Relaxed), buffer.lifeline.load(Ordering::Relaxed));
        let (notice, mut bytes) = (buffer.notice(), Vec::new());
        self.writer.buffers_drained += 1;
        if let Some(Notice::Stream { kind, number: stream, inheritance }) = notice {
            let parent = inheritance.and_then(|from| self.processes.get_mut(&from.process));
            parent.into_iter().for_each(|parent| parent.has_heirs = true);
            // It was taken for dead, and what was known of it is gone.
            if !self.processes.contains_key(&number) {
                self.add_process(number, self.earliest_start, false).profile.failure = Some(Cause::NoMemory);
            }
            if let Some(process) = self.processes.get_mut(&number) {
                process.open_stream(
                    &self.writer,
                    Chain::starting_at(index, lifeline as usize),
                    kind,
                    stream,
                    inheritance,
                );
            }
            return;
        }
        buffer.copy_to(0..Buffer::length_at(buffer.commit.get()), &mut bytes);
        self.writer.arena.give_back(index, bytes.len());
        match (notice, self.processes.get_mut(&number)) {
            (Some(Notice::Process { started, ancestry, began_anew }), None) => {
                let process = self.add_process(number, started, !began_anew);
                process.profile.ancestry = ancestry;
                process.set_label(&bytes);
            }
            (Some(Notice::Label), Some(process)) => process.set_label(&bytes),
            (Some(Notice::Module { id, archive_size }), Some(process)) => {
                let is_wanted = process.add_module(&mut self.writer, id, archive_size);
                let lifeline = self.writer.arena.control().lifelines().get(lifeline as usize);
                lifeline.filter(|_| is_wanted).inspect(|lifeline| lifeline.raise(flags::ARCHIVE_WANTED));
            }
            (Some(Notice::Archive), Some(process)) => process.add_to_archive(&mut self.writer, &bytes),
            _ => {}
        }
    }
}
