//! What a call with a row means, at `inputs`, for the loads that the program observes and for the order of its threads.

use super::{Content, Effect, EffectClass, FormatPiece, Quantity, Returns, Row, Sent, Tokeniser, format_pieces};
use crate::archive::ArgumentHint;

/// `MAP_PRIVATE` and `MAP_ANONYMOUS`, and the bits that tell those from the other kinds of mapping.
const PRIVATE_AND_ANONYMOUS: i64 = 0x22;
const KIND_OF_MAPPING: i64 = 0x2f;
/// What a segment of `shmat` is taken to span, since the call does not say.
const SEGMENT_BYTES: i64 = 1 << 32;

/// The structs that libc lends from these lead to further memory, which no row logs.
const POOLS_WITH_POINTERS: &[&str] =
    &["getaddrinfo", "glob", "group", "hostent", "localeconv", "passwd", "protoent", "scandir", "servent"];

impl Returns {
    /// Whether the address is logged, so that replay can tell which memory any other pointer leads to.
    pub fn is_located(&self) -> bool {
        use Returns::*;
        matches!(self, Heap { .. } | Resized { .. } | ArgumentOrHeap(_) | Mapping | SharedMemory | Foreign)
    }
}

/// The arguments that a direct call prints as strings, each up to its NUL.
pub fn printed_strings(name: &str, signature: &str, hints: &[ArgumentHint]) -> Vec<u8> {
    let is_cut_short = |piece: FormatPiece| match piece {
        FormatPiece::Conversion(it) if it.letter.eq_ignore_ascii_case(&b's') => {
            let field = it.field(|| Ok::<_, ()>(0)).ok().flatten();
            it.letter == b'S' || field.is_none_or(|field| field.precision.is_some() || !field.size.is_empty())
        }
        _ => false,
    };
    let may_print_part = |effect: &Effect| match *effect {
        Effect::Prints(format) => match hints.get(usize::from(format)) {
            Some(ArgumentHint::Literal(text)) => format_pieces(text).any(is_cut_short),
            _ => true,
        },
        _ => false,
    };
    let prints_whole = super::row(name, signature).is_some_and(|row| !row.effects.iter().any(may_print_part));
    let effects =
        super::fitted_row(name, signature, hints).filter(|_| prints_whole).into_iter().flat_map(|it| it.effects);
    effects.filter_map(|it| if let Effect::Sends(Sent::Text(index)) = it { Some(index) } else { None }).collect()
}

impl Row {
    /// Whether another thread's writes may become visible in it, or this thread's to another.
    pub fn orders(&self) -> bool {
        self.effect_class >= EffectClass::System || self.callback().is_some()
    }

    /// The argument that is the routine of a thread which the call starts.
    pub fn thread_routine(&self) -> Option<u8> {
        let keeps_next =
            |&index: &u8| self.effects.iter().any(|it| matches!(*it, Effect::Keeps(at) if at == index + 1));
        self.callback().filter(|_| self.effect_class == EffectClass::Synchronising).filter(keeps_next)
    }

    /// The storage of libc's that it uses, and that all threads share.
    pub fn shared_pools(&self) -> impl Iterator<Item = &'static str> {
        let pools = self.effects.iter().filter_map(|effect| match *effect {
            Effect::Overwrites { pool, owner: None } => Some(pool),
            _ => None,
        });
        pools.chain(matches!(self.returns, Returns::Token(Tokeniser::Hidden)).then_some("strtok"))
    }

    /// The arguments at which a call that is still under way may have written. `None` if it may go further than that.
    pub fn written_arguments(&self) -> Option<Vec<u8>> {
        use Effect::*;
        let mut written = Vec::new();
        for effect in &self.effects {
            match effect {
                Fills { content: Content::Opaque, .. } => {}
                Fills { at, .. }
                | Havocs { at, .. }
                | Initialises { at, .. }
                | Sets { at, .. }
                | Points { at, .. }
                | Copies { to: at, .. } => match *at {
                    Quantity::Argument(index) => written.push(index),
                    Quantity::Result | Quantity::Variable(_) => {}
                    _ => return None,
                },
                Transfers { at, .. } | Allocates { at, .. } | Permutes { at, .. } => written.push(*at),
                Scatters(_) | Scans { .. } | GrowsLine | Controls | Selects(_) => return None,
                _ => {}
            }
        }
        Some(written)
    }

    /// Whether it spreads its input over buffers that an array describes.
    pub fn scatters(&self) -> bool {
        self.effects.iter().any(|effect| matches!(effect, Effect::Scatters(_)))
    }

    /// Whether it only takes, releases or waits for a lock or the like.
    pub fn is_lock(&self) -> bool {
        let is_opaque = |effect: &Effect| matches!(effect, Effect::Fills { content: Content::Opaque, .. });
        self.effect_class == EffectClass::Synchronising
            && !self.effects.is_empty()
            && self.effects.iter().all(is_opaque)
    }

    /// Not 0 where a call that succeeds may write or lend bytes that it does not log.
    pub fn opens(&self) -> Quantity {
        match self.effects[..] {
            // Most calls of `setvbuf` only choose a mode.
            [Effect::Shares(buffer)] => Quantity::Argument(buffer).is_not_zero(),
            _ => i64::from(self.always_opens()).into(),
        }
    }

    fn always_opens(&self) -> bool {
        let fills = self.effects.iter().any(|effect| matches!(effect, Effect::Fills { .. }));
        // What it fills may lead to what it leaves unlogged, as the record of `getpwnam_r` does to its buffer.
        let passes = self.effects.iter().any(|effect| matches!(effect, Effect::Passes(_)));
        let is_unlogged = |effect: &Effect| match effect {
            Effect::Havocs { at: Quantity::Variable(_), .. } | Effect::Havocs { length: Quantity::When(..), .. } => {
                false
            }
            Effect::Havocs { .. } => !fills || passes,
            Effect::Overwrites { pool, .. } => POOLS_WITH_POINTERS.contains(pool),
            _ => false,
        };
        // A pure function only gives back a pointer that the program gave it.
        let lends = matches!(self.returns, Returns::Foreign) && self.effect_class > EffectClass::Pure;
        lends || self.makes_porous() || self.effects.iter().any(is_unlogged)
    }

    /// Whether replay may forget, at the call, bytes that the program has observed.
    pub fn forgets(&self) -> bool {
        use Effect::*;
        let forgets = |effect: &Effect| match effect {
            Fills { at, .. } | Havocs { at, .. } => matches!(at, Quantity::Variable(_)),
            Scatters(_)
            | Unmaps
            | Protects
            | Overwrites { .. }
            | Changes(_)
            | ChangesEnvironment
            | ChangesLocale
            | Calls(_)
            | Controls
            | Jumps => true,
            _ => false,
        };
        self.effect_class == EffectClass::Synchronising && !self.is_lock() || self.effects.iter().any(forgets)
    }

    /// The address and the length of bytes that replay may not know after the call, though others there were observed.
    pub fn forgotten_buffer(&self) -> Option<(Quantity, Quantity)> {
        // Bytes that were never observed may move to where others were.
        if let Returns::Resized { size } = &self.returns {
            let has_moved = Quantity::Result.equals(Quantity::Argument(0)).is_zero();
            return Some((Quantity::Result, Quantity::Argument(0).then(has_moved.then(size.clone()))));
        }
        self.effects.iter().find_map(|effect| match effect {
            Effect::Transfers { at, room, .. } => Some((Quantity::Argument(*at), room.clone())),
            _ => None,
        })
    }

    /// Whether it may forget anything if the process has code, streams or mappings that replay does not follow.
    pub fn forgets_if_porous(&self) -> bool {
        let only_frees = matches!(self.effects[..], [Effect::Frees(_)]);
        let only_allocates = matches!(self.returns, Returns::Heap { .. });
        self.effect_class >= EffectClass::System || self.sets_errno() && !only_frees && !only_allocates
    }

    /// Whether the process has those once the call [opens](Self::opens).
    pub fn makes_porous(&self) -> bool {
        use Effect::*;
        self.effects.iter().any(|effect| match effect {
            RunsAnything | Shares(_) | Advises | OpensBuffer | OpensGrowing { .. } => true,
            // The program is to free blocks that replay did not see made.
            Overwrites { pool, .. } => *pool == "scandir",
            _ => false,
        })
    }

    /// How many bytes at the result a file or another process may change at any moment.
    pub fn volatile_bytes(&self) -> Option<Quantity> {
        let bytes = match self.returns {
            Returns::Mapping => {
                let is_own = Quantity::Argument(3).bits(KIND_OF_MAPPING).equals(PRIVATE_AND_ANONYMOUS);
                is_own.is_zero().then(Quantity::Argument(1))
            }
            Returns::SharedMemory => SEGMENT_BYTES.into(),
            _ => return None,
        };
        Some(Quantity::Result.equals(-1).is_zero().then(bytes))
    }
}
