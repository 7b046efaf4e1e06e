//! The ways to size and link the objects of an input, smallest first. `docs/explore.md` says which there are.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result};
use retrocheck_program::source::{SourceModel, Type, TypeId};
use retrocheck_replay::exploring::{Cell, Content, Input, InputObject};
use retrocheck_spec::Spec;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Subject;
use super::layout::{self, Layout};

const MOST_SHAPES: usize = 200_000;
const BACK_LINKS: [&str; 4] = ["prev", "parent", "owner", "father"];

pub struct Shapes {
    pub all: Vec<Shape>,
    pub descriptions: Vec<String>,
    pub gaps: BTreeSet<String>,
}

/// The parameters come first.
#[derive(Clone, Default)]
pub struct Shape {
    pub objects: Vec<Object>,
    pub parameters: usize,
}

#[derive(Clone)]
pub struct Object {
    /// That of the first pointer to it.
    pub name: Arc<str>,
    pub element: Arc<Element>,
    pub form: Form,
    /// Where its pointers lead, by their number among its leaves. The others are null.
    pub links: Vec<(usize, usize)>,
    /// The object whose pointer leads to it, if that is no parameter.
    holder: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    One,
    Array(usize),
    /// So many characters, and then a NUL.
    Text(usize),
}

pub struct Element {
    pub ty: TypeId,
    pub layout: Layout,
    bytes: u64,
    contents: Vec<Content>,
    is_node: bool,
}

impl Object {
    pub fn length(&self) -> usize {
        match self.form {
            Form::One => 1,
            Form::Array(length) => length,
            Form::Text(length) => length + 1,
        }
    }

    /// One for each leaf of each element. A pointer's is the index of an object of the shape.
    pub fn contents(&self) -> impl Iterator<Item = Content> {
        let all = self.element.contents.iter().cycle().take(self.length() * self.element.contents.len());
        all.enumerate().map(|(index, &content)| match self.links.iter().find(|link| link.0 == index) {
            Some(&(_, target)) => Content::Pointer(target),
            None if self.form == Form::Text(index) => Content::Zero,
            None => content,
        })
    }
}

impl Shape {
    pub fn size(&self) -> usize {
        self.objects[self.parameters..].iter().map(Object::length).sum()
    }

    /// Its first object is a list of pointers to the parameters.
    pub fn input(&self) -> Input {
        let pointer =
            |index: usize| Cell { bit_offset: index as u64 * 64, bits: 64, content: Content::Pointer(index + 1) };
        let list =
            InputObject { bytes: self.parameters as u64 * 8, cells: (0..self.parameters).map(pointer).collect() };
        let objects = self.objects.iter().map(|object| {
            let Element { layout: Layout { leaves, .. }, bytes, .. } = &*object.element;
            let cells = object.contents().enumerate().map(|(index, content)| {
                let (element, leaf) = ((index / leaves.len()) as u64, &leaves[index % leaves.len()]);
                let content =
                    if let Content::Pointer(target) = content { Content::Pointer(target + 1) } else { content };
                Cell { bit_offset: element * bytes * 8 + leaf.bit_offset, bits: leaf.bits, content }
            });
            InputObject { bytes: bytes * object.length() as u64, cells: cells.collect() }
        });
        Input { objects: [list].into_iter().chain(objects).collect() }
    }

    fn holders(&self, object: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.objects[object].holder, |&holder| self.objects[holder].holder)
    }

    fn nodes(&self) -> usize {
        self.objects[self.parameters..].iter().filter(|object| object.element.is_node).count()
    }

    fn longest(&self) -> usize {
        let lengths = self
            .objects
            .iter()
            .map(|it| if let Form::Array(length) | Form::Text(length) = it.form { length } else { 0 });
        lengths.max().unwrap_or(0).max(self.nodes())
    }
}

/// A pointer whose target has not been chosen yet.
#[derive(Clone)]
struct Slot {
    object: usize,
    leaf: usize,
    name: Arc<str>,
    target: TypeId,
}

struct Maker<'a> {
    model: &'a SourceModel,
    /// The function's file and the annotations, where the use of a name shows whether it is an array.
    text: String,
    elements: FxHashMap<TypeId, Arc<Element>>,
    forms: FxHashMap<(Arc<str>, TypeId), Option<Form>>,
    descriptions: Vec<String>,
    gaps: BTreeSet<String>,
    bound: usize,
}

impl Shapes {
    pub(super) fn of(subject: &Subject, spec: &Spec, bound: usize) -> Result<Self> {
        let code = String::from_utf8_lossy(&subject.model.files[subject.function.file.0 as usize].text);
        let text = spec.assertions().iter().fold(code.into_owned(), |text, assertion| text + ";" + &assertion.text);
        let (elements, forms, descriptions, gaps) = Default::default();
        let mut maker = Maker { model: subject.model, text, elements, forms, descriptions, gaps, bound };
        let mut start = Shape { parameters: subject.parameters.len(), ..Shape::default() };
        for &(name, ty) in &subject.parameters {
            let element = maker.element(ty)?;
            start.objects.push(Object { name: name.into(), element, form: Form::One, links: Vec::new(), holder: None });
        }
        let mut all = Vec::new();
        for longest in 0..=bound {
            let earlier = all.len();
            if !maker.add_shapes(&start, longest, &mut all)? {
                maker.gaps.insert(format!("there are more than {MOST_SHAPES} shapes of input up to size {longest}"));
                break;
            } else if all.len() == earlier {
                break;
            }
        }
        all.sort_by_key(Shape::size);
        Ok(Self { all, descriptions: maker.descriptions, gaps: maker.gaps })
    }
}

fn is_back_link(name: &str) -> bool {
    matches!(name, "up" | "back") || BACK_LINKS.iter().any(|word| name.to_lowercase().contains(word))
}

impl Maker<'_> {
    /// Those whose longest array or number of nodes is just that. False if they are too many.
    fn add_shapes(&mut self, start: &Shape, longest: usize, all: &mut Vec<Shape>) -> Result<bool> {
        let slots = Vec::from_iter((0..start.parameters).rev().flat_map(|object| self.slots(start, object)));
        let mut pending = vec![(start.clone(), Rc::new(slots))];
        while let Some((mut shape, slots)) = pending.pop().filter(|_| all.len() < MOST_SHAPES) {
            let Some((slot, rest)) = slots.split_last() else {
                self.link_back(&mut shape);
                all.extend((shape.longest() == longest).then_some(shape));
                continue;
            };
            let (rest, form) = (Rc::new(rest.to_vec()), self.form(slot)?);
            let mut options = vec![(shape.clone(), Rc::clone(&rest))];
            for form in form.into_iter().flat_map(|form| lengths(form, longest)) {
                let (element, mut shape) = (self.element(slot.target)?, shape.clone());
                let (new, holder) = (shape.objects.len(), Some(slot.object).filter(|&it| it >= shape.parameters));
                shape.objects[slot.object].links.push((slot.leaf, new));
                shape.objects.push(Object { name: Arc::clone(&slot.name), element, form, links: Vec::new(), holder });
                if shape.nodes() <= longest {
                    let slots = [&rest[..], &self.slots(&shape, new)].concat();
                    options.push((shape, Rc::new(slots)));
                }
            }
            options.extend(shared_targets(&shape, slot).map(|shape| (shape, Rc::clone(&rest))));
            pending.extend(options.into_iter().rev());
        }
        Ok(all.len() < MOST_SHAPES)
    }

    /// The last comes first. Links back are left for [`Self::link_back`].
    fn slots(&self, shape: &Shape, object: usize) -> Vec<Slot> {
        let mut slots = self.pointers(shape, object);
        slots.retain(|slot| !self.leads_back(shape, slot));
        slots.reverse();
        slots
    }

    fn pointers(&self, shape: &Shape, object: usize) -> Vec<Slot> {
        let holder = &shape.objects[object];
        let layout = &holder.element.layout;
        let of_element = |element: usize| {
            layout.pointers(self.model).map(move |(index, leaf, target)| {
                let name = leaf.name().map_or(Arc::clone(&holder.name), Arc::from);
                Slot { object, leaf: element * layout.leaves.len() + index, name, target }
            })
        };
        (0..holder.length()).flat_map(of_element).collect()
    }

    fn leads_back(&self, shape: &Shape, slot: &Slot) -> bool {
        slot.object >= shape.parameters && shape.objects[slot.object].element.is_node && is_back_link(&slot.name)
    }

    fn link_back(&mut self, shape: &mut Shape) {
        for slot in Vec::from_iter((0..shape.objects.len()).flat_map(|object| self.pointers(shape, object))) {
            if self.leads_back(shape, &slot) {
                self.describe(format!("{}: the link back", slot.name));
                let holder = shape.holders(slot.object).find(|&holder| shape.objects[holder].element.ty == slot.target);
                shape.objects[slot.object].links.extend(holder.map(|holder| (slot.leaf, holder)));
            }
        }
    }

    fn describe(&mut self, description: String) {
        if !self.descriptions.contains(&description) {
            self.descriptions.push(description);
        }
    }

    /// With any length. `None` for a pointer that can only be null.
    fn form(&mut self, Slot { name, target, .. }: &Slot) -> Result<Option<Form>> {
        if let Some(&form) = self.forms.get(&(Arc::clone(name), *target)) {
            return Ok(form);
        }
        let (bound, is_indexed) = (self.bound, self.is_followed_by(name, &["[", "+"]));
        let (form, what) = match self.model.ty(*target) {
            Type::Record(record) if record.name == "struct _IO_FILE" => (None, String::new()),
            _ if layout::size(self.model, *target).is_none() => (None, String::new()),
            Type::Integer { name, .. } if name == "char" => {
                (Some(Form::Text(0)), format!("a string of up to {bound} characters"))
            }
            _ if self.element(*target)?.is_node => (Some(Form::One), format!("a node, of up to {bound} in all")),
            Type::Record(_) if !is_indexed && self.is_followed_by(name, &["->"]) => {
                (Some(Form::One), "one struct".to_owned())
            }
            Type::Pointer(_) if !is_indexed => (Some(Form::One), "one pointer".to_owned()),
            _ => (Some(Form::Array(0)), format!("up to {bound} elements")),
        };
        match form {
            Some(_) => self.describe(format!("{name}: null, or {what}")),
            None => drop(
                self.gaps.insert(format!("`{name}` was only ever null, since nothing can be made for it to point to")),
            ),
        }
        self.forms.insert((Arc::clone(name), *target), form);
        Ok(form)
    }

    fn is_followed_by(&self, name: &str, operators: &[&str]) -> bool {
        self.text.match_indices(name).any(|(at, _)| {
            let is_whole = !self.text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
            is_whole && operators.iter().any(|operator| self.text[at + name.len()..].trim_start().starts_with(operator))
        })
    }

    fn element(&mut self, ty: TypeId) -> Result<Arc<Element>> {
        if let Some(element) = self.elements.get(&ty) {
            return Ok(Arc::clone(element));
        }
        let (model, layout) = (self.model, Layout::of(self.model, ty)?);
        self.gaps.extend(layout.gaps.iter().cloned());
        let contents = layout.leaves.iter().map(|leaf| match model.ty(leaf.ty) {
            Type::Pointer(_) => Content::Zero,
            Type::Bool if leaf.bits == 8 => Content::Truth,
            _ => Content::Free,
        });
        let bytes = layout::size(model, ty).with_context(|| format!("`{}` has no size", layout::spell(model, ty)))?;
        let element =
            Arc::new(Element { ty, bytes, contents: contents.collect(), is_node: self.leads_to_itself(ty), layout });
        self.elements.insert(ty, Arc::clone(&element));
        Ok(element)
    }

    /// By links other than those that lead back, or straight back to its own type.
    fn leads_to_itself(&self, start: TypeId) -> bool {
        let (mut pending, mut seen) = (vec![start], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            let layout = Layout::of(self.model, ty).unwrap_or_default();
            for (_, leaf, target) in layout.pointers(self.model) {
                let is_forward = !leaf.name().is_some_and(is_back_link) || target == ty;
                pending.extend((is_forward && seen.insert(target)).then_some(target));
            }
        }
        seen.contains(&start) && matches!(self.model.ty(start), Type::Record(_))
    }
}

fn lengths(form: Form, longest: usize) -> Vec<Form> {
    match form {
        Form::One => vec![form],
        Form::Array(_) => (0..=longest).map(Form::Array).collect(),
        Form::Text(_) => (0..=longest).map(Form::Text).collect(),
    }
}

/// The shapes in which the pointer leads to an object that is already there. A node has one holder, and none holds itself.
fn shared_targets(shape: &Shape, slot: &Slot) -> impl Iterator<Item = Shape> {
    let is_in_node = slot.object >= shape.parameters && shape.objects[slot.object].element.is_node;
    (shape.parameters..shape.objects.len()).filter_map(move |target| {
        let Object { element, holder, .. } = &shape.objects[target];
        let is_above = target == slot.object || shape.holders(slot.object).any(|holder| holder == target);
        let can_be_adopted = element.is_node && holder.is_none() && !is_above;
        (element.ty == slot.target && (can_be_adopted || !is_in_node)).then(|| {
            let mut shape = shape.clone();
            shape.objects[slot.object].links.push((slot.leaf, target));
            if can_be_adopted && slot.object >= shape.parameters {
                shape.objects[target].holder = Some(slot.object);
            }
            shape
        })
    })
}
