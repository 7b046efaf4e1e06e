//! What the paths that were followed add up to.

use std::collections::BTreeSet;

use retrocheck_replay::Verdict;
use retrocheck_replay::exploring::{Choices, Ending, Journey};
use serde::{Deserialize, Serialize};

use super::Shape;
use crate::results::Answer;

/// So many of an assertion's smallest failures are tried, until one is confirmed.
const MOST_CANDIDATES: usize = 8;

#[derive(Serialize, Deserialize)]
pub struct Tally {
    pub paths: u64,
    pub gaps: BTreeSet<String>,
    /// What each pointer that was read was taken to be.
    pub descriptions: BTreeSet<String>,
    /// As in a route.
    pub globals: BTreeSet<String>,
    pub uses_ghosts: bool,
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
    pub shape: Shape,
    pub choices: Choices,
    pub crash: Option<String>,
}

impl Account {
    fn is_clear(&self) -> bool {
        self.doubt.is_none() && self.candidates.is_empty()
    }

    fn consider(&mut self, candidates: impl IntoIterator<Item = Candidate>) {
        self.candidates.extend(candidates);
        self.candidates
            .sort_by_cached_key(|it| (it.shape.size(), it.choices.len(), it.shape.clone(), it.choices.clone()));
        self.candidates.truncate(MOST_CANDIDATES);
    }
}

impl Tally {
    pub fn new(assertions: usize) -> Self {
        let accounts = vec![Account::default(); assertions + 1];
        Self {
            paths: 0,
            gaps: BTreeSet::new(),
            descriptions: BTreeSet::new(),
            globals: BTreeSet::new(),
            uses_ghosts: false,
            is_unfinished: false,
            accounts,
            fault: None,
        }
    }

    pub fn add(&mut self, shape: &Shape, Journey { route, ending, findings }: &Journey) {
        self.gaps.extend(route.is_partial.then(|| "only the least values of a size or an index were tried".to_owned()));
        self.gaps.extend(route.gaps.iter().filter(|_| !matches!(ending, Ending::Undecided(_))).cloned());
        self.globals.extend(route.globals.iter().cloned());
        self.uses_ghosts |= route.uses_ghosts;
        self.descriptions.extend(route.allocates.then(|| "allocation: never fails".to_owned()));
        let mut candidate = Candidate { shape: shape.clone(), choices: route.choices.clone(), crash: None };
        match ending {
            Ending::Impossible | Ending::Undecided(_) => return,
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
        self.descriptions.extend(other.descriptions);
        self.globals.extend(other.globals);
        self.uses_ghosts |= other.uses_ghosts;
        self.fault = self.fault.take().into_iter().chain(other.fault).min();
        for (account, other) in self.accounts.iter_mut().zip(other.accounts) {
            account.visits += other.visits;
            account.doubt = account.doubt.take().into_iter().chain(other.doubt).min();
            account.consider(other.candidates);
        }
    }

    /// Whether nothing that was found so far casts doubt on every assertion.
    pub fn may_clear(&self) -> bool {
        self.gaps.is_empty() && self.fault.is_none()
    }

    /// Whether it clears all that `narrower` does, which is of some of the same inputs.
    pub fn bears_out(&self, narrower: &Self) -> bool {
        let mut accounts = self.accounts.iter().zip(&narrower.accounts);
        self.may_clear() && accounts.all(|(account, narrower)| account.is_clear() || !narrower.is_clear())
    }

    /// Takes the counts of an exploration that bears this one out. The candidates stay, since a test can confirm them.
    pub fn widen(&mut self, wider: Self) {
        self.paths = wider.paths;
        self.accounts.iter_mut().zip(wider.accounts).for_each(|(account, wider)| account.visits = wider.visits);
        self.descriptions.extend(wider.descriptions);
        self.globals.extend(wider.globals);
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
        match (doubt, self.gaps.first(), &self.fault) {
            (Some(doubt), ..) => Answer::unknown(doubt.clone()),
            _ if !candidates.is_empty() => Answer::of(Verdict::Possible),
            (_, Some(_), _) => Answer::unknown("no path that was followed fails it, but the bound was not exhausted"),
            (_, _, Some(fault)) => Answer::unknown(format!("no path fails it, but on some {fault}")),
            _ => Answer::of(if *visits > 0 { Verdict::Holds } else { Verdict::Unreached }),
        }
    }
}
