//! Tells from how two versions use their names whether a name has passed to something else.
//!
//! A use's context is its phrase with the names left blank, and which blank it fills. Renaming and reordering leave
//! the contexts of each variable as they were, so a variable that now has another name is found by them.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::c::combine;

/// The phrases of one version.
pub struct Usage<Key> {
    phrases: Vec<PhraseHashes>,
    indexes: FxHashMap<Key, usize>,
    pub entities: Vec<Entity>,
}

#[derive(Clone, Copy)]
pub struct PhraseHashes {
    /// Equal for phrases that differ in names alone.
    pub form: u64,
    pub text: u64,
    /// Equal for phrases whose order matters, such as those of one function.
    pub group: u64,
}

/// A variable or a member.
pub struct Entity {
    pub name: u64,
    /// The context of each use, and the index of its phrase.
    pub uses: Vec<(u64, usize)>,
}

impl<Key: Hash + Eq> Usage<Key> {
    pub fn new() -> Self {
        Self { phrases: Vec::new(), indexes: FxHashMap::default(), entities: Vec::new() }
    }

    pub fn declare(&mut self, key: Key, name: u64) -> usize {
        *self.indexes.entry(key).or_insert_with(|| {
            self.entities.push(Entity { name, uses: Vec::new() });
            self.entities.len() - 1
        })
    }

    /// Each use is a position in the phrase, and an entity's key and name.
    pub fn add(&mut self, phrase: PhraseHashes, uses: impl IntoIterator<Item = (usize, Key, u64)>) {
        for (position, key, name) in uses {
            let entity = self.declare(key, name);
            self.entities[entity].uses.push((combine([phrase.form, position as u64]), self.phrases.len()));
        }
        self.phrases.push(phrase);
    }
}

/// One version, as it compares with the other.
pub struct ComparedUsage {
    names: Vec<u64>,
    named: FxHashMap<u64, Vec<usize>>,
    /// The contexts of each entity's uses, sorted.
    contexts: Vec<Vec<u64>>,
    /// The *kept* contexts of each entity: those in phrases whose form both versions have equally often.
    kept: Vec<Vec<u64>>,
    /// The entities with each list of kept contexts, by the list's hash.
    lookalikes: FxHashMap<u64, Vec<usize>>,
    /// The entities that have each context.
    users: FxHashMap<u64, Vec<usize>>,
    /// The groups in which each entity has a kept context.
    groups: Vec<FxHashSet<u64>>,
    /// The text of each group's kept phrases.
    texts: FxHashMap<u64, u64>,
}

/// Compares two versions. Both pairs are today's, then the old one.
pub fn compare<Key>(usages: [&Usage<Key>; 2]) -> [ComparedUsage; 2] {
    let mut surplus = FxHashMap::<u64, i32>::default();
    for (usage, count) in usages.into_iter().zip([1, -1]) {
        usage.phrases.iter().for_each(|phrase| *surplus.entry(phrase.form).or_default() += count);
    }
    usages.map(|usage| ComparedUsage::new(usage, |phrase| surplus[&phrase.form] == 0))
}

impl ComparedUsage {
    fn new<Key>(Usage { phrases, entities, .. }: &Usage<Key>, is_kept: impl Fn(&PhraseHashes) -> bool) -> Self {
        let (names, named, contexts, kept, lookalikes, users, groups, texts) = Default::default();
        let mut side = Self { names, named, contexts, kept, lookalikes, users, groups, texts };
        for phrase in phrases.iter().filter(|phrase| is_kept(phrase)) {
            let text = side.texts.entry(phrase.group).or_default();
            *text = combine([*text, phrase.text]);
        }
        for (index, Entity { name, uses }) in entities.iter().enumerate() {
            let mut uses = Vec::from_iter(uses.iter().map(|&(context, phrase)| (context, &phrases[phrase])));
            uses.sort_unstable_by_key(|(context, _)| *context);
            side.contexts.push(uses.iter().map(|(context, _)| *context).collect());
            uses.chunk_by(|a, b| a.0 == b.0).for_each(|same| side.users.entry(same[0].0).or_default().push(index));
            uses.retain(|(_, phrase)| is_kept(phrase));
            side.kept.push(uses.iter().map(|(context, _)| *context).collect());
            side.groups.push(uses.iter().map(|(_, phrase)| phrase.group).collect());
            side.lookalikes.entry(combine(side.kept[index].iter().copied())).or_default().push(index);
            side.named.entry(*name).or_default().push(index);
            side.names.push(*name);
        }
        side
    }

    pub fn name(&self, entity: usize) -> u64 {
        self.names[entity]
    }

    pub fn named(&self, name: u64) -> &[usize] {
        self.named.get(&name).map_or(&[], Vec::as_slice)
    }

    fn lookalikes_of(&self, kept: &[u64]) -> &[usize] {
        self.lookalikes.get(&combine(kept.iter().copied())).map_or(&[], Vec::as_slice)
    }

    /// The most contexts that an entity shares with one of its name in the other version.
    fn shared_with_namesake(&self, entity: usize, other: &Self) -> usize {
        let namesakes = other.named(self.names[entity]).iter();
        namesakes.map(|&namesake| shared(&self.contexts[entity], &other.contexts[namesake])).max().unwrap_or(0)
    }

    /// Whether something with another name in the other version may be this entity. `crossed` are the names that are
    /// declared before it in one version and after it in the other.
    pub fn has_rival(&self, entity: usize, other: &Self, crossed: &FxHashSet<u64>) -> bool {
        let (name, kept) = (self.names[entity], &self.kept[entity]);
        // Two entities that are used alike can be told apart only if the text around them is unchanged.
        let is_untouched = |rival: usize| {
            let mut groups = self.groups[entity].iter().chain(&other.groups[rival]);
            !crossed.contains(&other.names[rival])
                && groups.all(|group| self.texts.get(group) == other.texts.get(group))
        };
        let is_used_as_before = other.named(name).iter().any(|&namesake| other.kept[namesake] == *kept);
        let mut lookalikes =
            other.lookalikes_of(kept).iter().filter(|&&lookalike| other.names[lookalike] != name && !kept.is_empty());
        if lookalikes.any(|&lookalike| !is_used_as_before || !is_untouched(lookalike)) {
            return true;
        }
        // Where a declaration has gone or moved, a rival that fits in part is enough.
        let own = self.shared_with_namesake(entity, other);
        let users = self.contexts[entity].iter().filter_map(|context| other.users.get(context)).flatten();
        // A partial fit is also enough if this entity has taken the rival's uses, and neither has kept more than its
        // declaration.
        let has_traded = |rival: usize| {
            let fit = || shared(&self.contexts[entity], &other.contexts[rival]);
            own <= 1 && other.shared_with_namesake(rival, self) <= 1 && fit() > 1
        };
        // So is it if each of two names is now used more as the other was than as it was itself.
        let has_swapped = |rival: usize| {
            let fits_better = |ours: usize, theirs: usize| {
                shared(&self.contexts[ours], &other.contexts[theirs]) > self.shared_with_namesake(ours, other)
            };
            let mut partners = self.named(other.names[rival]).iter();
            fits_better(entity, rival)
                && partners.any(|&partner| other.named(name).iter().any(|&namesake| fits_better(partner, namesake)))
        };
        let has_moved = |rival: &usize| {
            let theirs = other.names[*rival];
            theirs != name
                && (self.named(theirs).is_empty()
                    || crossed.contains(&theirs)
                    || has_traded(*rival)
                    || has_swapped(*rival))
        };
        FxHashSet::from_iter(users.copied().filter(has_moved)).into_iter().any(|rival| {
            let fit = shared(&self.contexts[entity], &other.contexts[rival]);
            fit >= other.shared_with_namesake(rival, self) && (fit > own || (fit == own && !is_untouched(rival)))
        })
    }

    /// The one entity of the other version that has all of this one's contexts and no more.
    pub fn sole_lookalike(&self, entity: usize, other: &Self) -> Option<usize> {
        let sole = |side: &Self| {
            let mut lookalikes =
                side.lookalikes_of(&self.kept[entity]).iter().filter(|&&it| side.contexts[it] == self.contexts[entity]);
            lookalikes.next().copied().filter(|_| lookalikes.next().is_none())
        };
        sole(self).and(sole(other)).filter(|_| !self.contexts[entity].is_empty())
    }

    /// Whether it has gained uses that were another's, and whether it has lost some to another.
    pub fn exchanges(&self, entity: usize, other: &Self, namesake: usize) -> [bool; 2] {
        let both = [&self.kept[entity], &other.kept[namesake]];
        both.map(|kept| kept.len() > shared(both[0], both[1]))
    }

    /// Whether it has taken over several uses of something whose name this version lacks.
    pub fn has_absorbed(&self, entity: usize, other: &Self) -> bool {
        let mut gained = self.kept[entity].clone();
        for context in other.named(self.names[entity]).iter().flat_map(|&namesake| &other.kept[namesake]) {
            _ = gained.binary_search(context).map(|at| gained.remove(at));
        }
        let users = gained.iter().filter_map(|context| other.users.get(context)).flatten();
        let gone = FxHashSet::from_iter(users.filter(|&&rival| self.named(other.names[rival]).is_empty()));
        gone.into_iter().any(|&rival| shared(&gained, &other.kept[rival]) > 1)
    }

    /// Whether it shares no context with its namesakes, though one of them has several uses.
    pub fn shares_no_use(&self, entity: usize, other: &Self) -> bool {
        let is_used = |&namesake: &usize| other.contexts[namesake].len() > 1;
        other.named(self.names[entity]).iter().any(is_used) && self.shared_with_namesake(entity, other) == 0
    }

    /// Whether it and its namesake both have several uses, and share no more than a declaration.
    pub fn is_rewritten(&self, entity: usize, other: &Self) -> bool {
        let is_used = |side: &Self, entity: usize| side.contexts[entity].len() > 2;
        is_used(self, entity)
            && other.named(self.names[entity]).iter().any(|&namesake| is_used(other, namesake))
            && self.shared_with_namesake(entity, other) <= 1
    }

    pub fn has_kept_uses(&self, entity: usize) -> bool {
        !self.kept[entity].is_empty()
    }
}

/// The size of the intersection of two sorted multisets.
fn shared(left: &[u64], right: &[u64]) -> usize {
    let (mut left, mut right, mut count) = (left.iter().peekable(), right.iter().peekable(), 0);
    while let (Some(&ours), Some(&theirs)) = (left.peek(), right.peek()) {
        count += usize::from(ours == theirs);
        left.next_if(|_| ours <= theirs);
        right.next_if(|_| theirs <= ours);
    }
    count
}

/// The names that are on one side of `name` in one list, and on the other side in the other.
pub fn crossed(name: u64, lists: [&[u64]; 2]) -> FxHashSet<u64> {
    let [Some(ours), Some(theirs)] = lists.map(|list| list.iter().position(|each| *each == name)) else {
        return FxHashSet::default();
    };
    let mut crossed = FxHashSet::default();
    for (before, after) in [(&lists[0][..ours], &lists[1][theirs..]), (&lists[1][..theirs], &lists[0][ours..])] {
        let after = FxHashSet::from_iter(after);
        crossed.extend(before.iter().filter(|each| after.contains(each)));
    }
    // A name that is declared twice may be on both sides in both.
    let sides = |list: &[u64], at: usize, other: &u64| (list[..at].contains(other), list[at..].contains(other));
    crossed.retain(|other| sides(lists[0], ours, other) != sides(lists[1], theirs, other));
    crossed
}
