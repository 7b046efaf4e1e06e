//! Asks the kernel whether a process meant to end, for one that did so in code that was not recorded and said nothing.

use super::store::Name;
use crate::system::file::File;

/// Among the flags in `/proc/PID/stat`: a signal has killed it.
const PF_SIGNALED: u64 = 0x400;
/// Where those are, after the name in parentheses.
const FLAGS_FIELD: usize = 6;
/// In a status that `wait` gives.
const SIGNAL_BITS: u32 = 0x7f;

pub struct ExitCause {
    id: u32,
    process: File,
}

impl ExitCause {
    /// `None` if the process is gone already, or no descriptor can be spared.
    pub fn of(id: u32) -> Option<Self> {
        Some(Self { id, process: File::of_process(id).ok()?.unless_scarce()? })
    }

    pub fn is_gone(&self) -> bool {
        !self.process.is_unreaped()
    }

    /// For a process whose recorded threads have all died: whether it has exited or gone on by `exec`, for certain.
    pub fn saw_it_leave(&self) -> bool {
        // The id can be another's only once the process has been reaped, which shows after.
        let flags = self.flags();
        match self.process.final_status() {
            Some(status) => status & SIGNAL_BITS == 0,
            None => self.process.is_unreaped() && flags.is_some_and(|flags| flags & PF_SIGNALED == 0),
        }
    }

    fn flags(&self) -> Option<u64> {
        let (path, mut room) = (Name::new("/proc/").and_number(self.id.into()).and("/stat"), [0; 512]);
        let stat = File::open(path.as_c_str()).ok()?.read(&mut room).ok()?;
        let fields = stat.rsplit(|&byte| byte == b')').next()?.trim_ascii_start();
        str::from_utf8(fields.split(|&byte| byte == b' ').nth(FLAGS_FIELD)?).ok()?.parse().ok()
    }
}
