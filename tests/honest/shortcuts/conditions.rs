//! Random conditions over the variables of [`super::program`]. Many are false, undefined or not known.

use fastrand::Rng;

/// In a form, `#t`, `#i`, `#r` and `#p` stand for a truth, an integer, a real and a pointer.
type Forms = &'static [&'static str];

struct Sort {
    letter: char,
    /// Parted by spaces.
    leaves: &'static str,
    forms: Forms,
    /// What the short way through a visit leaves to the general one.
    rich_forms: Forms,
}

#[rustfmt::skip]
const SORTS: [Sort; 4] = [
    Sort {
        letter: 't',
        leaves: r"\true \false lap<2 step>0 p==q p!=\null real>0 input<3 \inside(main) \inside(same)",
        forms: &[
            "#i < #i", "#i <= #i", "#i == #i", "#i != #i", "#i >= #i > #i", "#r < #r", "#r >= #r", "#r == #r", "#r != #r",
            "#r <= #i", "#p == #p", "#p < #p", "#p >= #p", "!#t", "#t && #t", "#t || #t", "#t ==> #t", "#t <==> #t",
            "#t ^^ #t", "#t ? #t : #t", r"\let held = #i; held < #i || held == lap", r"\let at = #p; *at != #i || #t",
            r"\forall integer k; lap <= k < 4 ==> row[k] > #i", r"\exists integer k; 0 <= k <= lap + 2 && table[k] == #i",
            r"\forall integer k; 0 <= k < lap ==> \exists integer k2; k <= k2 < 3 && heap[k2] + k >= #i",
        ],
        rich_forms: &[
            r"\valid(#p)", r"\valid_read(#p + (0 .. lap))", r"\initialized(#p)", r"\separated(#p, #p)", r"\freeable(#p)",
            r"\initialized(&unset[lap + 1]) || #t", r"\valid(&step) && #t", r"\is_finite(part) ==> #t",
        ],
    },
    Sort {
        letter: 'i',
        leaves: "0 1 2 -1 5 64 255 2147483648 9223372036854775807 170141183460469231731687303715884105727 lap lap step \
                 whole tiny half word huge record.low record.flag record.wide record.byte row[lap] table[lap] input other \
                 *p unset[lap] \\at(whole,start) \\at(half,LoopCurrent) \\at(row[1],LoopEntry)",
        forms: &[
            "#i + #i", "#i - #i", "#i * step", "#i * -3", "#i / step", "#i / -7", "#i % step", "#i % 5", "5 / (lap - 1)",
            "-#i", "~#i", "#i & #i", "#i | #i", "#i ^ #i", "#i << lap", "#i << 64", "#i << 126", "#i >> (lap - 1)",
            "#i >> 200", "(int)#i", "(unsigned char)#i", "(unsigned long)#i", "(_Bool)#i", "(__int128)#i",
            "(unsigned __int128)#i", "(int)#r", "(unsigned long)#r", "#t ? #i : #i", "table[#i]", "*#p", "#p - #p",
            r#""abc"[#i]"#,
        ],
        rich_forms: &["same((int)#i)", "bump((int)#i)", "scaled(#i)", "count + #i", r"\offset(#p)", r"\abs(#i)"],
    },
    Sort {
        letter: 'r',
        leaves: r"0.0 0.1 0.1f 0.1d -2.5 1e15 0x1p53 1e-30 3.0 real single extended part \at(real,start)",
        forms: &[
            "#r + #r", "#r - #r", "#r * #r", "#r / #r", "-#r", "#r + step", "#r * word", "(double)#r", "(float)#r",
            "(long double)#r", "(double)step", "(float)word", "lap < 1 ? #r : #r",
        ],
        rich_forms: &[r"\abs(#r)"],
    },
    Sort {
        letter: 'p',
        leaves: "p q &row[0] &row[lap] heap gone &whole &unset[0] (int*)0",
        forms: &["#p + lap", "#p - 1", "#p + 4", "#p + step", "#p + input", "#t ? #p : #p"],
        rich_forms: &[],
    },
];

pub struct Conditions<'a> {
    random: &'a mut Rng,
    is_rich: bool,
}

impl<'a> Conditions<'a> {
    pub fn plain(random: &'a mut Rng) -> Self {
        Self { random, is_rich: false }
    }

    pub fn rich(random: &'a mut Rng) -> Self {
        Self { random, is_rich: true }
    }

    pub fn truth(&mut self, depth: u32) -> String {
        self.expression(&SORTS[0], depth)
    }

    fn expression(&mut self, sort: &Sort, depth: u32) -> String {
        let is_rich = self.is_rich && !sort.rich_forms.is_empty() && self.random.u8(..3) == 0;
        let forms = match depth {
            0 => &Vec::from_iter(sort.leaves.split_whitespace()),
            _ if is_rich => sort.rich_forms,
            _ => sort.forms,
        };
        let mut pieces = forms[self.random.usize(..forms.len())].split('#');
        let mut text = String::from_iter(pieces.next());
        for piece in pieces {
            let sort = SORTS.iter().find(|it| piece.starts_with(it.letter)).expect("a sort after each `#`");
            let depth = self.random.u32(..depth);
            text += &(self.expression(sort, depth) + &piece[1..]);
        }
        format!("({text})")
    }
}
