//! Hashes an assertion with all that its verdict depends on, as the key of a cached verdict.
//!
//! Leaving something out would let a stale verdict through, so each struct is taken apart by name: a new field does not
//! compile until it is hashed. What the assertion cannot reach stays out, and so do positions in today's files.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::mem::discriminant;

use crate::typed::{Definition, Expr, GhostStatement, Kind};
use crate::{Binding, Bound, Condition, Formula, Ghost, GhostCode, Site};

impl Bound {
    /// Feeds `hasher` the same only for assertions that get the same verdict in every run of this build and,
    /// `with_probes`, show the same values.
    pub fn hash_assertion(&self, assertion: usize, with_probes: bool, hasher: &mut impl Hasher) {
        let Self { bindings, definitions, conditions, ghosts, ghost_code, warnings: _ } = self;
        let mut digest = Digest { hasher, with_probes, orders: Vec::new(), seen: BTreeSet::new(), pending: Vec::new() };

        let Binding { sites, formula, unresolved } = &bindings[assertion];
        digest.add((unresolved, formula.is_some()));
        digest.sites(sites);
        formula.iter().for_each(|formula| digest.formula(formula));

        // Pointers hide which ghost code writes which variable, so all of it counts.
        digest.add((ghosts.len(), ghost_code.len()));
        ghosts.iter().for_each(|Ghost { bytes, owner }| digest.add((bytes, owner)));
        for GhostCode { unit, point, order, statements } in ghost_code {
            digest.add((unit, point, statements));
            digest.orders.push(*order);
            statements.iter().for_each(|statement| digest.follow_statement(statement));
        }

        while let Some(dependency) = digest.pending.pop() {
            match dependency {
                Dependency::Definition(index) => {
                    let definition @ Definition { body } = &definitions[index as usize];
                    digest.add(definition);
                    digest.follow(body);
                }
                Dependency::Condition(index) => {
                    let Condition { sites } = &conditions[index as usize];
                    digest.sites(sites);
                }
            }
        }
        digest.finish();
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Dependency {
    Definition(u32),
    Condition(u32),
}

struct Digest<'a, H> {
    hasher: &'a mut H,
    with_probes: bool,
    /// The `order` of each site and piece of ghost code so far.
    orders: Vec<u32>,
    seen: BTreeSet<Dependency>,
    pending: Vec<Dependency>,
}

impl<H: Hasher> Digest<'_, H> {
    fn add(&mut self, part: impl Hash) {
        part.hash(self.hasher);
    }

    fn sites(&mut self, sites: &[Site]) {
        self.add(sites.len());
        for site @ Site { unit, point, order, guard, condition, parts, shown } in sites {
            self.add((unit, point, guard, condition));
            self.orders.push(*order);
            if self.with_probes {
                self.add((parts, shown));
                site.trees().for_each(|expr| self.follow(expr));
            } else {
                guard.iter().chain([condition]).for_each(|expr| self.follow(expr));
            }
        }
    }

    fn formula(&mut self, formula: &Formula) {
        self.add(discriminant(formula));
        match formula {
            Formula::Visits { sites, if_unvisited } => {
                self.add(if_unvisited);
                self.sites(sites);
            }
            Formula::Not(inner) => self.formula(inner),
            Formula::All(parts) | Formula::Any(parts) => {
                self.add(parts.len());
                parts.iter().for_each(|part| self.formula(part));
            }
            Formula::Every(blocks, inner) | Formula::Some(blocks, inner) => {
                self.add(blocks);
                self.formula(inner);
            }
        }
    }

    /// Queues the definitions and named conditions that the tree refers to.
    fn follow(&mut self, expr: &Expr) {
        let named = match expr.kind {
            Kind::Apply { definition, .. } => Some(Dependency::Definition(definition.0)),
            Kind::Condition(condition) => Some(Dependency::Condition(condition.0)),
            _ => None,
        };
        self.pending.extend(named.filter(|&named| self.seen.insert(named)));
        expr.operands().into_iter().for_each(|operand| self.follow(operand));
    }

    fn follow_statement(&mut self, statement: &GhostStatement) {
        let (exprs, bodies) = match statement {
            GhostStatement::Assign { address, scalar: _, value } => (vec![address, value], vec![]),
            GhostStatement::Declare { ghost: _, zeroed: _ } => return,
            GhostStatement::If { condition, then, otherwise } => (vec![condition], vec![then, otherwise]),
            GhostStatement::While { condition, body } => (vec![condition], vec![body]),
        };
        exprs.into_iter().for_each(|expr| self.follow(expr));
        bodies.into_iter().flatten().for_each(|statement| self.follow_statement(statement));
    }

    /// Hashes the rank of each `order`. Its value is a file offset, which any edit above the clause changes.
    fn finish(self) {
        let mut sorted = self.orders.clone();
        sorted.sort_unstable();
        self.orders.iter().for_each(|order| sorted.partition_point(|other| other < order).hash(self.hasher));
    }
}

#[cfg(test)]
mod tests {
    use std::hash::DefaultHasher;

    use retrocheck_program::UnitId;

    use super::*;
    use crate::typed::{ConditionId, DefinitionId, Point, Sort};

    fn boolean(kind: Kind) -> Expr {
        Expr { sort: Sort::Bool, kind }
    }

    fn apply(definition: u32) -> Expr {
        boolean(Kind::Apply { definition: DefinitionId(definition), states: vec![], arguments: vec![] })
    }

    fn site(order: u32, guard: Option<Expr>, condition: Expr) -> Site {
        Site { unit: UnitId(0), point: Point::AnyReturn, order, guard, condition, parts: vec![], shown: vec![] }
    }

    /// The assertion's guard names a condition, which applies definition 0, which applies itself and definition 1.
    fn hash_after(edit: impl FnOnce(&mut Bound)) -> u64 {
        let guard = Some(boolean(Kind::Condition(ConditionId(0))));
        let recursive = Kind::Choose { condition: apply(1).into(), then: apply(0).into(), otherwise: apply(1).into() };
        let mut bound = Bound {
            bindings: vec![Binding { sites: vec![site(20, guard, boolean(Kind::Bool(true)))], ..Binding::default() }],
            conditions: vec![Condition { sites: vec![site(10, None, apply(0))] }],
            definitions: [recursive, Kind::Bool(true), Kind::Bool(true)]
                .map(|it| Definition { body: boolean(it) })
                .into(),
            ..Bound::default()
        };
        edit(&mut bound);
        let mut hasher = DefaultHasher::new();
        bound.hash_assertion(0, false, &mut hasher);
        hasher.finish()
    }

    #[test]
    fn what_the_assertion_reaches_counts() {
        let before = hash_after(|_| ());
        assert_ne!(before, hash_after(|bound| bound.definitions[1].body = boolean(Kind::Bool(false))));
        assert_ne!(before, hash_after(|bound| bound.conditions[0].sites[0].order = 30));
        assert_ne!(before, hash_after(|bound| bound.bindings[0].unresolved = Some(String::new())));
        assert_ne!(before, hash_after(|bound| bound.bindings[0].formula = Some(Formula::All(vec![]))));
        let code = GhostCode { unit: UnitId(0), point: None, order: 0, statements: vec![] };
        assert_ne!(before, hash_after(|bound| bound.ghost_code.push(code)));
    }

    #[test]
    fn other_annotations_and_positions_do_not() {
        let before = hash_after(|_| ());
        assert_eq!(before, hash_after(|bound| bound.definitions[2].body = boolean(Kind::Bool(false))));
        assert_eq!(before, hash_after(|bound| bound.bindings[0].sites[0].order = 500));
        assert_eq!(before, hash_after(|bound| bound.bindings.push(Binding::default())));
    }
}
