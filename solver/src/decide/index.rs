//! Constraint slicing: finds the part of the path condition that a question depends on, nearest first.
//!
//! Two terms are neighbours if one is an operand of the other and that operand is not pinned. The index from operands
//! to their users is built only when a question is asked, and only for the constraints that are new since the last.

use std::collections::VecDeque;

use crate::Contradiction;
use crate::graph::{Graph, Node, Term};
use crate::operator::Relation;

/// How many neighbours a walk may look at for each term that it may take.
const MAX_NEIGHBOURS_PER_TERM: usize = 8;
const MAX_USERS_PER_TURN: usize = 4;

/// Why a term is in the index: it lies below a constraint of the path, or only below the current question.
#[derive(Clone, Copy, Default, PartialEq)]
enum Below {
    #[default]
    Nothing,
    Path,
    Question,
}

/// For each term, a linked list of the terms that have it as an operand.
#[derive(Default)]
struct Users {
    /// A position in `links` plus one, or 0.
    first: Vec<u32>,
    links: Vec<(Term, u32)>,
}

impl Users {
    fn add(&mut self, operand: Term, user: Term) {
        self.links.push((user, self.first[operand.index()]));
        self.first[operand.index()] = self.links.len() as u32;
    }

    fn of(&self, term: Term, wanted: bool) -> impl Iterator<Item = Term> {
        let link = |at: u32| at.checked_sub(1).map(|at| self.links[at as usize]);
        std::iter::successors(link(if wanted { self.first[term.index()] } else { 0 }), move |&(_, next)| link(next))
            .map(|(user, _)| user)
    }
}

/// Terms that a walk reached.
pub(super) struct Region {
    pub members: Vec<Term>,
    /// Whether they are a whole component, so that no other constraint affects them.
    pub complete: bool,
}

#[derive(Default)]
pub(super) struct Index {
    below: Vec<Below>,
    path_users: Users,
    question_users: Users,
    question_terms: Vec<Term>,
    constraints_done: usize,
    /// By term, the last walk that reached it.
    reached: Vec<u32>,
    walks: u32,
    /// The number of the last walk before the current question.
    earlier_walks: u32,
}

impl Index {
    pub fn clear(&mut self) {
        self.below.clear();
        self.question_terms.clear();
        self.reached.clear();
        for users in [&mut self.path_users, &mut self.question_users] {
            users.first.clear();
            users.links.clear();
        }
        (self.constraints_done, self.walks) = (0, 0);
    }

    /// Takes in the new constraints and the terms of a new question, and tightens their ranges on the way.
    pub fn prepare(&mut self, graph: &mut Graph, question: &[Term]) -> Result<(), Contradiction> {
        for term in self.question_terms.drain(..) {
            self.below[term.index()] = Below::Nothing;
            graph.node(term).operands().for_each(|operand| self.question_users.first[operand.index()] = 0);
        }
        self.question_users.links.clear();
        self.earlier_walks = self.walks;
        self.below.resize(graph.len(), Below::Nothing);
        for by_term in [&mut self.path_users.first, &mut self.question_users.first, &mut self.reached] {
            by_term.resize(graph.len(), 0);
        }
        let mut stack = Vec::new();
        while let Some(&constraint) = graph.constraints().get(self.constraints_done) {
            if !graph.review_constraint(constraint) {
                return Err(Contradiction);
            }
            if graph.is_constraint(constraint) {
                self.link(graph, constraint, Below::Path, &mut stack)?;
            }
            self.constraints_done += 1;
        }
        question.iter().try_for_each(|&term| self.link(graph, term, Below::Question, &mut stack))
    }

    fn link(
        &mut self,
        graph: &mut Graph,
        root: Term,
        below: Below,
        stack: &mut Vec<Term>,
    ) -> Result<(), Contradiction> {
        stack.push(root);
        while let Some(&term) = stack.last() {
            if self.below[term.index()] != Below::Nothing {
                stack.pop();
                continue;
            }
            let height = stack.len();
            stack.extend(open_operands(graph, term).filter(|operand| self.below[operand.index()] == Below::Nothing));
            if stack.len() > height {
                continue;
            }
            if !graph.tighten(term) {
                return Err(Contradiction);
            }
            self.below[term.index()] = below;
            if below == Below::Path {
                open_operands(graph, term).for_each(|operand| self.path_users.add(operand, term));
            } else {
                open_operands(graph, term).for_each(|operand| self.question_users.add(operand, term));
                self.question_terms.push(term);
            }
        }
        Ok(())
    }

    /// Whether a walk has reached `term` since the question was prepared.
    pub fn has_reached(&self, term: Term) -> bool {
        self.reached[term.index()] > self.earlier_walks
    }

    /// All of the path and the question that is connected to `seed`, up to `limit` terms. A walk that runs into an
    /// earlier one stops, since that one must have been cut short. Call this before `neighbourhood`.
    pub fn component(&mut self, graph: &Graph, seed: Term, limit: usize) -> Region {
        self.walk(graph, &[seed], limit, true)
    }

    /// The part of the path nearest to `seeds`, up to about `limit` terms.
    pub fn neighbourhood(&mut self, graph: &Graph, seeds: &[Term], limit: usize) -> Region {
        self.walk(graph, seeds, limit, false)
    }

    fn walk(&mut self, graph: &Graph, seeds: &[Term], limit: usize, whole_question: bool) -> Region {
        self.walks += 1;
        let mut walk = Walk {
            reached: &mut self.reached,
            number: self.walks,
            foreign_after: if whole_question { self.earlier_walks } else { u32::MAX },
            members: Vec::with_capacity(limit.min(64)),
            limit: limit.max(seeds.len() * 2),
        };
        let mut complete = seeds.iter().all(|&seed| walk.take(seed));
        // The seeds' own structure matters most, but must leave room for other constraints.
        let mut next = 0;
        while complete && next < walk.members.len() && walk.members.len() < walk.limit / 2 {
            let term = walk.members[next];
            let rivals = (!whole_question).then(|| constraints_on_same_pair(graph, term)).into_iter().flatten();
            complete = open_operands(graph, term).chain(rivals).all(|neighbour| walk.take(neighbour));
            next += 1;
        }
        // Terms take turns to add a few users each, so that one with very many cannot crowd out the rest.
        let mut looks = 0..walk.limit * MAX_NEIGHBOURS_PER_TERM;
        let mut waiting = VecDeque::new();
        next = 0;
        while complete {
            let fresh = walk.members.get(next).copied().map(|term| {
                next += 1;
                complete = open_operands(graph, term).all(|operand| walk.take(operand));
                let askers = self.question_users.of(term, whole_question && !graph.is_pinned(term));
                self.path_users.of(term, !graph.is_pinned(term)).chain(askers)
            });
            if fresh.is_none() && waiting.is_empty() {
                break;
            }
            for mut users in fresh.into_iter().chain(waiting.pop_front()) {
                let mut taken = 0;
                for user in users.by_ref().take(MAX_USERS_PER_TURN) {
                    let says_nothing = graph.is_pinned(user) && !graph.is_constraint(user);
                    complete = complete && looks.next().is_some() && (says_nothing || walk.take(user));
                    taken += 1;
                }
                if taken == MAX_USERS_PER_TURN {
                    waiting.push_back(users);
                }
            }
        }
        Region { members: walk.members, complete }
    }
}

struct Walk<'a> {
    reached: &'a mut [u32],
    number: u32,
    /// A term that another walk with a higher number than this has reached may not be taken.
    foreign_after: u32,
    members: Vec<Term>,
    limit: usize,
}

impl Walk<'_> {
    /// Adds a term to the region. False if it has to be left out.
    fn take(&mut self, term: Term) -> bool {
        let reached = &mut self.reached[term.index()];
        if *reached != self.number {
            if *reached > self.foreign_after || self.members.len() >= self.limit {
                return false;
            }
            *reached = self.number;
            self.members.push(term);
        }
        true
    }
}

fn open_operands(graph: &Graph, term: Term) -> impl Iterator<Item = Term> {
    graph.node(term).operands().filter(|&operand| !graph.is_pinned(operand))
}

/// If `term` is a comparison, the constraints that compare the same two terms.
fn constraints_on_same_pair(graph: &Graph, term: Term) -> impl Iterator<Item = Term> {
    let pair = match graph.node(term) {
        Node::Compare(_, a, b) if !graph.is_pinned(term) => Some((a, b)),
        _ => None,
    };
    let nodes = pair.into_iter().flat_map(|(a, b)| {
        [Relation::Equal, Relation::Below, Relation::Less]
            .into_iter()
            .flat_map(move |relation| [Node::Compare(relation, a, b), Node::Compare(relation, b, a)])
    });
    nodes.filter_map(|node| graph.find(node, 1)).filter(|&found| graph.is_constraint(found))
}
