//! What a stream says of its thread's floating-point mode.

use retrocheck_traces::Trace;
use retrocheck_traces::protocol::{EVENT_DIRECT, EVENT_MASK, float_mode};

use super::{ReplayReport, Replayer};
use crate::stop::Stop;

impl Replayer<'_, '_> {
    /// Takes the mode that may stand before an event, and gives the first byte of what follows.
    pub(super) fn take_float_mode(&mut self, first: u8) -> Result<u8, Stop> {
        let mode = &mut self.thread.state.float_mode;
        if first & float_mode::MASK == float_mode::EVENT {
            let direction = if first & float_mode::ROUNDS != 0 { self.at.reader.byte()? } else { float_mode::NEAREST };
            mode.change(first, Some(direction))?;
            return self.at.reader.byte();
        }
        if first & EVENT_MASK != EVENT_DIRECT && !mode.is_hidden {
            mode.change(0, Some(float_mode::NEAREST))?;
        }
        Ok(first)
    }
}

impl ReplayReport {
    /// Whether replay stopped at a change of the mode that an earlier result may have been moved past. If so, this
    /// notes it in the trace, whose next replay leaves such results open and goes on.
    pub fn foretell(&self, trace: &mut Trace) -> bool {
        let is_news = self.unforeseen_float_modes & !trace.float_modes != 0;
        trace.float_modes |= self.unforeseen_float_modes;
        is_news
    }
}
