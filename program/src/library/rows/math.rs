//! `<math.h>`, `<complex.h>` and `<fenv.h>`. Only what IEEE 754 fixes to the last bit is computed.

use super::EffectClass::*;
use super::Returns::*;
use super::*;
use crate::archive::FloatUnary;
use crate::library::Formula;

const UNARY: [&str; 3] = ["d:d", "f:f", "e:e"];
const BINARY: [&str; 3] = ["d:dd", "f:ff", "e:ee"];

/// Adds the functions for `double`, and their namesakes for `float` and `long double`.
macro_rules! families {
    ($table:ident: $($($name:ident)+, $signatures:expr, $effect_class:expr, $returns:expr;)*) => {$(
        let names = [
            concat!($(stringify!($name), " "),+),
            concat!($(stringify!($name), "f "),+),
            concat!($(stringify!($name), "l "),+),
        ];
        for (names, signature) in names.into_iter().zip($signatures) {
            $table.add(names, signature, $effect_class, $returns, []);
        }
    )*};
}

pub(super) fn add(table: &mut Table) {
    let exact = |operator| Computed(Formula::Float(operator));
    families! { table:
        sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh, UNARY, Local, Input;
        exp exp2 exp10 expm1 log log2 log10 log1p logb cbrt erf erfc tgamma j0 j1 y0 y1, UNARY, Local, Input;
        pow atan2 hypot remainder fdim fmin fmax nextafter, BINARY, Local, Input;
        fma, ["d:ddd", "f:fff", "e:eee"], Local, Input;
        ilogb __fpclassify __isnan __isinf __finite __signbit isnan isinf finite, ["i:d", "i:f", "i:e"], Local, Input;
        nan, ["d:p", "f:p", "e:p"], Local, Input;
        sqrt, UNARY, Local, exact(FloatUnary::SquareRoot);
        floor, UNARY, Pure, exact(FloatUnary::Floor);
        ceil, UNARY, Pure, exact(FloatUnary::Ceiling);
        trunc, UNARY, Pure, exact(FloatUnary::Truncate);
        round, UNARY, Pure, exact(FloatUnary::RoundHalfAway);
        rint nearbyint roundeven, UNARY, Pure, exact(FloatUnary::RoundHalfEven);
        lround llround, ["l:d", "l:f", "l:e"], Local, Computed(Formula::Rounded(FloatUnary::RoundHalfAway));
        lrint llrint, ["l:d", "l:f", "l:e"], Local, Computed(Formula::Rounded(FloatUnary::RoundHalfEven));
        fabs, UNARY, Pure, Computed(Formula::FloatAbsolute);
        copysign, BINARY, Pure, Computed(Formula::CopySign);
        fmod, BINARY, Local, Computed(Formula::Remainder);
        ldexp scalbn, ["d:di", "f:fi", "e:ei"], Local, Computed(Formula::Scale);
    }

    for (name, signature) in [("frexp", "d:dp"), ("frexpf", "f:fp"), ("frexpl", "e:ep"), ("lgamma_r", "d:dp")] {
        table.add(name, signature, Local, Input, [fills(arg(1), 4)]);
    }
    for (name, signature, bytes) in [("modf", "d:dp", 8), ("modff", "f:fp", 4), ("modfl", "e:ep", 10)] {
        table.add(name, signature, Local, Input, [fills(arg(1), bytes)]);
    }
    table.add("sincos", "v:dpp", Local, Nothing, [fills(arg(1), 8), fills(arg(2), 8)]);
    table.add("sincosf", "v:fpp", Local, Nothing, [fills(arg(1), 4), fills(arg(2), 4)]);
    for (name, signature) in ["lgamma", "lgammaf", "lgammal"].into_iter().zip(UNARY) {
        table.add(name, signature, Local, Input, [havocs(variable("signgam"), 4)]);
    }

    // Clang calls these for the products and quotients of complex numbers.
    for (names, signature) in
        [("__mulsc3 __divsc3", "?:ffff"), ("__muldc3 __divdc3", "?:dddd"), ("__mulxc3 __divxc3", "?:eeee")]
    {
        table.add(names, signature, Pure, Input, []);
    }
    table.add("cabs carg", "d:dd", Local, Input, []);
    table.add("cexp clog csqrt csin ccos ctan cproj", "?:dd", Local, Input, []);
    table.add("cpow", "?:dddd", Local, Input, []);

    table.add("fegetround", "i:", Pure, Input, []);
    table.add("fetestexcept", "i:i", Pure, Input, []);
    table.add("feclearexcept feraiseexcept", "i:i", Pure, Shape, []);
    table.add("fesetround", "i:i", Pure, Shape, []);
    table.add("fesetenv feupdateenv fesetmode", "i:p", Pure, Shape, []);
}
