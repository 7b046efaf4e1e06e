//! The LLVM intrinsics that replay has a model for.

use retrocheck_program::archive::{FloatUnary, IntOperator, IntUnary};

use crate::llvm::Value;
use crate::uses::{intrinsic, touches_inert_type};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intrinsic {
    /// A hint that changes no value.
    Nothing,
    /// Gives its first argument back.
    Identity,
    /// Its result is whatever the optimiser could work out, so it is logged at both levels.
    OptimiserChoice,
    LifetimeStart,
    LifetimeEnd,
    StackSave,
    StackRestore,
    Copy,
    Set,
    VaStart,
    VaCopy,
    Trap,
    PointerMask,
    Unary(IntUnary),
    Absolute,
    Extreme {
        signed: bool,
        largest: bool,
    },
    FunnelShift {
        left: bool,
    },
    WithOverflow {
        operator: IntOperator,
        signed: bool,
    },
    Saturating {
        operator: IntOperator,
        signed: bool,
    },
    /// Combines the lanes of a vector of integers.
    Reduce(IntOperator),
    ReduceToExtreme {
        signed: bool,
        largest: bool,
    },
    /// Gathers the sign bit of each lane into an integer.
    SignMask,
    /// Shifts each lane by one amount, which may be past its width.
    ShiftLanes(IntOperator),
    FloatUnary(FloatUnary),
    /// C's `fmin` and `fmax`.
    FloatExtreme {
        largest: bool,
    },
    FloatAbsolute,
    CopySign,
    FloatClass,
    /// A multiplication and an addition that the target may fuse.
    MultiplyAdd,
    SetFloatMode,
    /// It changes the machine's registers or where it goes on.
    Unfollowable,
}

impl Intrinsic {
    /// The model of a call of the intrinsic `name`, which is without `llvm.`.
    pub fn of(call: Value, name: &str) -> Option<Self> {
        let is_hint = |intrinsic: &Self| matches!(intrinsic, Self::Nothing | Self::Identity | Self::OptimiserChoice);
        Self::named(name).filter(|intrinsic| is_hint(intrinsic) || !touches_inert_type(call))
    }

    /// Whether libm has a function that does the same, which the code generator may call for it.
    pub fn is_in_libm(self) -> bool {
        matches!(self, Self::FloatUnary(_) | Self::FloatExtreme { .. } | Self::FloatAbsolute | Self::CopySign)
    }

    fn named(name: &str) -> Option<Self> {
        use IntOperator::{Add, Mul, Sub};
        let mut words = name.split('.');
        let (first, second) = (words.next()?, words.next().unwrap_or(""));
        Some(match (first, second) {
            ("assume" | "prefetch" | "donothing" | "sideeffect" | "va_end" | "clear_cache" | "dbg" | "fake", _) => {
                Self::Nothing
            }
            ("var", "annotation") | ("experimental", "noalias") | ("instrprof", _) => Self::Nothing,
            ("expect" | "annotation" | "threadlocal", _) | ("ptr", "annotation") => Self::Identity,
            ("objectsize", _) | ("is", "constant") => Self::OptimiserChoice,
            ("lifetime", "start") => Self::LifetimeStart,
            ("lifetime", "end") => Self::LifetimeEnd,
            ("stacksave", _) => Self::StackSave,
            ("stackrestore", _) => Self::StackRestore,
            ("memcpy" | "memmove", _) => Self::Copy,
            ("memset", _) => Self::Set,
            ("va_start", _) => Self::VaStart,
            ("va_copy", _) => Self::VaCopy,
            ("trap" | "ubsantrap", _) => Self::Trap,
            ("ptrmask", _) => Self::PointerMask,
            ("ctpop", _) => Self::Unary(IntUnary::CountOnes),
            ("ctlz", _) => Self::Unary(IntUnary::LeadingZeros),
            ("cttz", _) => Self::Unary(IntUnary::TrailingZeros),
            ("bswap", _) => Self::Unary(IntUnary::SwapBytes),
            ("bitreverse", _) => Self::Unary(IntUnary::ReverseBits),
            ("abs", _) => Self::Absolute,
            ("smax" | "smin" | "umax" | "umin", _) => {
                Self::Extreme { signed: first.starts_with('s'), largest: first.ends_with("max") }
            }
            ("fshl" | "fshr", _) => Self::FunnelShift { left: first == "fshl" },
            ("sadd" | "uadd" | "ssub" | "usub" | "smul" | "umul", "with" | "sat") => {
                let signed = first.starts_with('s');
                let operator = match &first[1..] {
                    "add" => Add,
                    "sub" => Sub,
                    _ => Mul,
                };
                if second == "sat" {
                    Self::Saturating { operator, signed }
                } else {
                    Self::WithOverflow { operator, signed }
                }
            }
            ("vector", "reduce") => match words.next()? {
                "add" => Self::Reduce(Add),
                "mul" => Self::Reduce(Mul),
                "and" => Self::Reduce(IntOperator::And),
                "or" => Self::Reduce(IntOperator::Or),
                "xor" => Self::Reduce(IntOperator::Xor),
                kind @ ("smax" | "smin" | "umax" | "umin") => {
                    Self::ReduceToExtreme { signed: kind.starts_with('s'), largest: kind.ends_with("max") }
                }
                _ => return None,
            },
            ("minnum" | "maxnum", _) => Self::FloatExtreme { largest: first == "maxnum" },
            ("sqrt", _) => Self::FloatUnary(FloatUnary::SquareRoot),
            ("floor", _) => Self::FloatUnary(FloatUnary::Floor),
            ("ceil", _) => Self::FloatUnary(FloatUnary::Ceiling),
            ("trunc", _) => Self::FloatUnary(FloatUnary::Truncate),
            ("round", _) => Self::FloatUnary(FloatUnary::RoundHalfAway),
            ("rint" | "nearbyint" | "roundeven", _) => Self::FloatUnary(FloatUnary::RoundHalfEven),
            ("fabs", _) => Self::FloatAbsolute,
            ("copysign", _) => Self::CopySign,
            ("is", "fpclass") => Self::FloatClass,
            ("fmuladd", _) => Self::MultiplyAdd,
            ("set", "rounding" | "fpmode") => Self::SetFloatMode,
            ("eh", _) | ("set", "fpenv") => Self::Unfollowable,
            ("x86", _) if second.contains("xrstor") => Self::Unfollowable,
            ("x86", "sse") if name == "x86.sse.ldmxcsr" => Self::SetFloatMode,
            ("x86", "sse" | "sse2" | "avx" | "avx2") => match words.next()? {
                "movmsk" | "pmovmskb" => Self::SignMask,
                "pslli" => Self::ShiftLanes(IntOperator::Shl),
                "psrli" => Self::ShiftLanes(IntOperator::LShr),
                "psrai" => Self::ShiftLanes(IntOperator::AShr),
                _ => return None,
            },
            _ => return None,
        })
    }
}

/// Whether an instruction is an intrinsic or assembly that sets the floating-point mode.
pub fn changes_float_mode(instruction: Value) -> bool {
    if instruction.is_call() && instruction.callee().is_assembly() {
        let text = instruction.callee().assembly().0.to_ascii_lowercase();
        return text.contains("ldmxcsr") || text.contains("fldcw");
    }
    intrinsic(instruction).is_some_and(|name| Intrinsic::named(&name) == Some(Intrinsic::SetFloatMode))
}

/// Whether a function is compiled for a processor that fuses a multiplication with an addition.
pub fn fuses_multiply_add(function: Value) -> bool {
    function.string_attribute("target-features").is_some_and(|features| features.contains("+fma"))
}
