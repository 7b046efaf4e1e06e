//! What the interpreter notes of a function for the compiler: where it has been, what was unusual, and what it has cost.

/// The interpreter has jumped to the op, or has begun to run there.
const REACHED: u8 = 1;
/// The op has needed more than its usual case.
const IRREGULAR: u8 = 2;
/// Compiled code can take over at the op.
const ENTRY: u8 = 4;
/// Records of observed loads have stood before the op's item of the trace.
const AFTER_RECORDS: u8 = 8;
/// The op has loaded through a number, not a pointer.
const BY_ADDRESS: u8 = 16;

// Time is counted in jumps of the interpreter, which stand for the ops between them too.

/// What it costs to compile any function, and each place that has been reached in it.
const COMPILING_TIME: i64 = 10_000;
const COMPILING_TIME_FOR_EACH_PLACE: i64 = 2_000;
/// What it costs to leave the fast path or compiled code, and to come back.
const EXIT_TIME: i64 = 3;
/// What compiled code would lose on a value that is not known, since it leaves that to the interpreter.
const UNKNOWN_TIME: i64 = 4;

pub(crate) struct Profile {
    /// The flags of each op.
    marks: Vec<u8>,
    places: i64,
    /// The function is hot once this has run out.
    time_left: i64,
    /// Whether compiling would give other code than last time.
    has_changed: bool,
}

impl Profile {
    pub(super) fn new(ops: usize) -> Self {
        Self { marks: vec![0; ops], places: 0, time_left: COMPILING_TIME, has_changed: false }
    }

    /// One that is hot already, and in which all code is reached and every third op is irregular.
    pub(super) fn made_up(ops: usize) -> Self {
        let marks = (0..ops).map(|op| {
            if (op + ops).is_multiple_of(3) { REACHED | IRREGULAR | AFTER_RECORDS | BY_ADDRESS } else { REACHED }
        });
        Self { marks: marks.collect(), places: 0, time_left: -1, has_changed: true }
    }

    /// Notes that the interpreter has come to an op, and says whether compiled code may want to take over there.
    #[inline(always)]
    pub fn arrive(&mut self, op: usize) -> bool {
        self.time_left -= 1;
        (self.marks[op] & (REACHED | ENTRY) != REACHED || self.is_hot()) && self.arrive_unusually(op)
    }

    fn arrive_unusually(&mut self, op: usize) -> bool {
        if !self.is_reached(op) {
            (self.places, self.time_left) = (self.places + 1, self.time_left + COMPILING_TIME_FOR_EACH_PLACE);
            self.mark(op, REACHED);
        }
        self.is_entry(op) || self.is_hot()
    }

    #[inline(always)]
    pub fn note_irregular(&mut self, op: usize) {
        self.mark(op, IRREGULAR);
    }

    pub fn note_records(&mut self, op: usize) {
        self.mark(op, AFTER_RECORDS);
    }

    #[inline(always)]
    pub fn note_load_by_address(&mut self, op: usize) {
        self.mark(op, IRREGULAR | BY_ADDRESS);
    }

    #[inline(always)]
    pub fn note_unknown(&mut self) {
        self.time_left = (self.time_left + UNKNOWN_TIME).min(self.compiling_time());
    }

    #[inline]
    pub fn note_exit(&mut self) {
        self.time_left -= EXIT_TIME;
    }

    #[inline(always)]
    fn mark(&mut self, op: usize, flag: u8) {
        self.has_changed |= self.marks[op] & flag == 0;
        self.marks[op] |= flag;
    }

    #[inline(always)]
    fn compiling_time(&self) -> i64 {
        COMPILING_TIME + self.places * COMPILING_TIME_FOR_EACH_PLACE
    }

    #[inline(always)]
    pub(super) fn is_hot(&self) -> bool {
        self.time_left < 0
    }

    /// Starts the count of time again, and says whether there is anything new to compile.
    pub(super) fn cool(&mut self) -> bool {
        self.time_left = self.compiling_time();
        std::mem::take(&mut self.has_changed)
    }

    pub(super) fn set_entries(&mut self, entries: &[u32]) {
        self.marks.iter_mut().for_each(|marks| *marks &= !ENTRY);
        entries.iter().for_each(|&op| self.marks[op as usize] |= ENTRY);
    }

    #[inline(always)]
    fn has(&self, op: usize, flag: u8) -> bool {
        self.marks.get(op).is_some_and(|marks| marks & flag != 0)
    }

    pub fn is_reached(&self, op: usize) -> bool {
        self.has(op, REACHED)
    }

    pub(super) fn is_irregular(&self, op: usize) -> bool {
        self.has(op, IRREGULAR)
    }

    pub(super) fn comes_after_records(&self, op: usize) -> bool {
        self.has(op, AFTER_RECORDS)
    }

    pub(super) fn loads_by_address(&self, op: usize) -> bool {
        self.has(op, BY_ADDRESS)
    }

    #[inline(always)]
    pub(super) fn is_entry(&self, op: usize) -> bool {
        self.has(op, ENTRY)
    }
}
