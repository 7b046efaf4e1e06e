//! How many runs have each verdict, in words.

use std::fmt;

use retrocheck_monitor::Verdict;

use super::CheckResults;
use crate::wording::{counted, number};

/// A summary leads with the first of these verdicts that any run has.
pub const WORST_FIRST: [Verdict; 5] =
    [Verdict::Violated, Verdict::Unknown, Verdict::Possible, Verdict::Holds, Verdict::Unreached];

/// The number of runs with each verdict, in the order of [`WORST_FIRST`].
pub struct VerdictCounts([usize; 5]);

impl VerdictCounts {
    pub fn of(verdicts: impl Iterator<Item = Verdict> + Clone) -> Self {
        Self(WORST_FIRST.map(|wanted| verdicts.clone().filter(|&verdict| verdict == wanted).count()))
    }

    pub fn of_assertion(results: &CheckResults, assertion: usize) -> Self {
        Self::of(results.runs.iter().map(|run| run.answers[assertion].verdict))
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        WORST_FIRST.into_iter().zip(self.0).find(|&(each, _)| each == verdict).map_or(0, |(_, count)| count)
    }

    pub fn is_unanimous(&self) -> bool {
        self.present().len() <= 1
    }

    pub fn worst(&self) -> Option<Verdict> {
        self.present().first().map(|&(verdict, _)| verdict)
    }

    fn present(&self) -> Vec<(Verdict, usize)> {
        WORST_FIRST.into_iter().zip(self.0).filter(|&(_, count)| count > 0).collect()
    }
}

/// `violated in 41 of 10,000 runs  (47 possible, 9,912 hold)`.
impl fmt::Display for VerdictCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let runs = counted(self.0.iter().sum(), "run");
        match self.present()[..] {
            [] => f.write_str("no run was checked"),
            [(Verdict::Unreached, _)] => write!(f, "never reached in {runs}, so nothing was checked"),
            [(verdict, count)] => write!(f, "{verdict} in {} of {runs}", number(count)),
            [(verdict, count), ref others @ ..] => {
                let others = others.iter().map(|&(verdict, count)| match verdict {
                    Verdict::Holds if count > 1 => format!("{} hold", number(count)),
                    _ => format!("{} {verdict}", number(count)),
                });
                write!(f, "{verdict} in {} of {runs}  ({})", number(count), others.collect::<Vec<_>>().join(", "))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary_of(counts: [usize; 5]) -> String {
        VerdictCounts(counts).to_string()
    }

    #[test]
    fn the_worst_verdict_leads() {
        assert_eq!(summary_of([41, 0, 47, 9912, 0]), "violated in 41 of 10,000 runs  (47 possible, 9,912 hold)");
        assert_eq!(summary_of([0, 1, 0, 1, 2]), "unknown in 1 of 4 runs  (1 holds, 2 unreached)");
        assert_eq!(summary_of([0, 0, 0, 1, 0]), "holds in 1 of 1 run");
        assert_eq!(summary_of([0, 0, 0, 0, 3]), "never reached in 3 runs, so nothing was checked");
        assert_eq!(summary_of([0; 5]), "no run was checked");
    }
}
