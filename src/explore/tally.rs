//! What the paths that were followed add up to.

use std::collections::BTreeSet;

use retrocheck_replay::Verdict;
use retrocheck_replay::exploring::{Choices, Ending, Journey};
use serde::{Deserialize, Serialize};

use crate::results::Answer;

/// So many of an assertion's smallest failures are tried, until one is confirmed.
const MOST_CANDIDATES: usize = 8;

#[derive(Serialize, Deserialize)]
pub struct Tally {
    pub paths: u64,
    pub gaps: BTreeSet<String>,
    /// Whether paths were left when time or memory ran out.
    pub is_unfinished: bool,
    /// One for each assertion, and then one for crashes.
    accounts: Vec<Account>,
    /// A fault, after which its path may have gone anywhere.
    fault: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Account {
    visits: u64,
    doubt: Option<String>,
    /// Smallest first.
    candidates: Vec<Candidate>,
}

/// A path on which something may fail.
#[derive(Clone, Serialize, Deserialize)]
pub struct Candidate {
    pub shape: usize,
    pub size: usize,
    pub choices: Choices,
    pub crash: Option<String>,
}

impl Account {
    fn consider(&mut self, candidates: impl IntoIterator<Item = Candidate>) {
        self.candidates.extend(candidates);
        self.candidates.sort_by_cached_key(|it| (it.size, it.choices.len(), it.shape, it.choices.clone()));
        self.candidates.truncate(MOST_CANDIDATES);
    }
}

impl Tally {
    pub fn new(assertions: usize) -> Self {
        let accounts = vec![Account::default(); assertions + 1];
        Self { paths: 0, gaps: BTreeSet::new(), is_unfinished: false, accounts, fault: None }
    }

    pub fn add(&mut self, shape: usize, size: usize, Journey { route, ending, findings }: &Journey) {
        self.gaps.extend(route.is_partial.then(|| "only the least values of a size or an index were tried".to_owned()));
        let mut candidate = Candidate { shape, size, choices: route.choices.clone(), crash: None };
        match ending {
            Ending::Impossible => return,
            Ending::Normal => {}
            Ending::Unfollowed(why) => drop(self.gaps.insert(why.clone())),
            Ending::Aborted(how) | Ending::Fault(how) => {
                candidate.crash = Some(how.clone());
                self.fault = self.fault.take().or(matches!(ending, Ending::Fault(_)).then(|| how.clone()));
                let crashes = self.accounts.last_mut().expect("there is one for crashes");
                crashes.visits += 1;
                crashes.consider([candidate.clone()]);
            }
        }
        self.paths += 1;
        for (account, finding) in self.accounts.iter_mut().zip(findings) {
            account.visits += u64::from(finding.verdict != Verdict::Unreached);
            account.doubt = account.doubt.take().or_else(|| finding.reason.as_ref().map(ToString::to_string));
            // Where it could not be evaluated on unknown values, it may yet fail on those of an example.
            if !matches!(finding.verdict, Verdict::Holds | Verdict::Unreached) {
                account.consider([candidate.clone()]);
            }
        }
    }

    pub fn give_up(&mut self, why: String) {
        self.is_unfinished = true;
        self.gaps.insert(why);
    }

    pub fn absorb(&mut self, other: Self) {
        self.paths += other.paths;
        self.gaps.extend(other.gaps);
        self.fault = self.fault.take().into_iter().chain(other.fault).min();
        for (account, other) in self.accounts.iter_mut().zip(other.accounts) {
            account.visits += other.visits;
            account.doubt = account.doubt.take().into_iter().chain(other.doubt).min();
            account.consider(other.candidates);
        }
    }

    /// `None` stands for crashes.
    fn account(&self, assertion: Option<usize>) -> &Account {
        &self.accounts[assertion.unwrap_or(self.accounts.len() - 1)]
    }

    pub fn may_crash(&self) -> bool {
        self.account(None).visits > 0
    }

    pub fn visits(&self, assertion: Option<usize>) -> u64 {
        self.account(assertion).visits
    }

    pub fn candidates(&self, assertion: Option<usize>) -> &[Candidate] {
        &self.account(assertion).candidates
    }

    /// For an assertion of which no failure was confirmed.
    pub fn answer(&self, assertion: Option<usize>) -> Answer {
        let Account { visits, doubt, candidates } = self.account(assertion);
        let unknown = |reason: String| Answer::unknown(reason);
        match (doubt, self.gaps.first(), &self.fault) {
            (Some(doubt), ..) => unknown(doubt.clone()),
            _ if !candidates.is_empty() => Answer::of(Verdict::Possible),
            (_, Some(_), _) => {
                unknown("no path that was followed fails it, but the bound was not exhausted".to_owned())
            }
            (_, _, Some(fault)) => unknown(format!("no path fails it, but on some {fault}")),
            _ => Answer::of(if *visits > 0 { Verdict::Holds } else { Verdict::Unreached }),
        }
    }
}
