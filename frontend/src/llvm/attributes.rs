//! Attributes of functions and calls.

use std::ffi::c_char;

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{Type, Value, lent_text};

/// What an attribute is on.
#[derive(Clone, Copy)]
pub enum Position {
    Function,
    Result,
    Parameter(u32),
}

impl Position {
    fn index(self) -> u32 {
        match self {
            Self::Function => llvm_sys::LLVMAttributeFunctionIndex,
            Self::Result => llvm_sys::LLVMAttributeReturnIndex,
            Self::Parameter(number) => number + 1,
        }
    }
}

fn kind(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

fn is_text(attribute: LLVMAttributeRef) -> bool {
    llvm!(LLVMIsStringAttribute(attribute)) != 0
}

fn text_of(
    attribute: LLVMAttributeRef,
    get: unsafe extern "C" fn(LLVMAttributeRef, *mut u32) -> *const c_char,
) -> String {
    lent_text(|length| {
        let mut bytes = 0;
        let text = llvm!(get(attribute, &mut bytes));
        *length = bytes as usize;
        text
    })
}

/// Each of these works on a function and on a call.
impl<'m> Value<'m> {
    fn attribute(self, position: Position, name: &str) -> Option<LLVMAttributeRef> {
        let get = if self.is_function() { LLVMGetEnumAttributeAtIndex } else { LLVMGetCallSiteEnumAttribute };
        Some(llvm!(get(self.as_function_or_call(), position.index(), kind(name))))
            .filter(|attribute| !attribute.is_null())
    }

    fn add(self, position: Position, attribute: LLVMAttributeRef) {
        let add = if self.is_function() { LLVMAddAttributeAtIndex } else { LLVMAddCallSiteAttribute };
        llvm!(add(self.as_function_or_call(), position.index(), attribute));
    }

    pub fn has_attribute(self, name: &str) -> bool {
        self.attribute(Position::Function, name).is_some()
    }

    pub fn add_attribute(self, name: &str) {
        self.add(Position::Function, llvm!(LLVMCreateEnumAttribute(self.context(), kind(name), 0)));
    }

    pub fn drop_attributes(self, position: Position, names: &[&str]) {
        let (count, remove): (unsafe extern "C" fn(_, _) -> _, unsafe extern "C" fn(_, _, _)) = if self.is_function() {
            (LLVMGetAttributeCountAtIndex, LLVMRemoveEnumAttributeAtIndex)
        } else {
            (LLVMGetCallSiteAttributeCount, LLVMRemoveCallSiteEnumAttribute)
        };
        if llvm!(count(self.as_function_or_call(), position.index())) > 0 {
            names.iter().for_each(|name| llvm!(remove(self.as_function_or_call(), position.index(), kind(name))));
        }
    }

    /// Drops every attribute that is not text and is in none of the lists.
    pub fn retain_attributes(self, position: Position, lists: &[&[&str]]) {
        let remove = if self.is_function() { LLVMRemoveEnumAttributeAtIndex } else { LLVMRemoveCallSiteEnumAttribute };
        for attribute in self.attributes(position).into_iter().filter(|&it| !is_text(it)) {
            let own = llvm!(LLVMGetEnumAttributeKind(attribute));
            if !lists.iter().copied().flatten().any(|name| kind(name) == own) {
                llvm!(remove(self.as_function_or_call(), position.index(), own));
            }
        }
    }

    fn attributes(self, position: Position) -> Vec<LLVMAttributeRef> {
        let count = if self.is_function() { LLVMGetAttributeCountAtIndex } else { LLVMGetCallSiteAttributeCount };
        let get = if self.is_function() { LLVMGetAttributesAtIndex } else { LLVMGetCallSiteAttributes };
        let mut attributes =
            vec![std::ptr::null_mut(); llvm!(count(self.as_function_or_call(), position.index())) as usize];
        llvm!(get(self.as_function_or_call(), position.index(), attributes.as_mut_ptr()));
        attributes
    }

    /// The type and alignment of a parameter that is copied onto the stack.
    pub fn passed_by_value(self, parameter: u32) -> Option<(Type<'m>, u32)> {
        let position = Position::Parameter(parameter);
        let ty = Type::of(llvm!(LLVMGetTypeAttributeValue(self.attribute(position, "byval")?)));
        let alignment = self.attribute(position, "align").map_or(8, |align| llvm!(LLVMGetEnumAttributeValue(align)));
        Some((ty, alignment as u32))
    }

    /// Whether the first parameter says where the result is to be built.
    pub fn builds_result_in_place(self) -> bool {
        self.attribute(Position::Parameter(0), "sret").is_some()
    }

    /// From one call to another.
    pub(super) fn copy_call_attributes(self, call: Value<'m>) {
        let parameters = (0..call.arguments().len() as u32).map(Position::Parameter);
        for position in parameters.chain([Position::Result, Position::Function]) {
            call.attributes(position).into_iter().for_each(|attribute| self.add(position, attribute));
        }
    }

    /// Copies a function's attributes. A call takes only those of the result and parameters.
    pub(super) fn copy_attributes(self, function: Value<'m>) {
        let parameters = (0..function.parameters().len() as u32).map(Position::Parameter);
        for position in parameters.chain([Position::Result]).chain(self.is_function().then_some(Position::Function)) {
            function.attributes(position).into_iter().for_each(|attribute| self.add(position, attribute));
        }
    }
}

/// Attributes of a function or a call that are text.
impl<'m> Value<'m> {
    pub fn retain_string_attributes(self, is_kept: impl Fn(&str) -> bool) {
        let remove =
            if self.is_function() { LLVMRemoveStringAttributeAtIndex } else { LLVMRemoveCallSiteStringAttribute };
        for attribute in self.attributes(Position::Function).into_iter().filter(|&it| is_text(it)) {
            let key = text_of(attribute, LLVMGetStringAttributeKind);
            if !is_kept(&key) {
                llvm!(remove(
                    self.as_function_or_call(),
                    Position::Function.index(),
                    key.as_ptr().cast(),
                    key.len() as u32
                ));
            }
        }
    }

    pub fn string_attribute(self, key: &str) -> Option<String> {
        let get = if self.is_function() { LLVMGetStringAttributeAtIndex } else { LLVMGetCallSiteStringAttribute };
        let found =
            llvm!(get(self.as_function_or_call(), Position::Function.index(), key.as_ptr().cast(), key.len() as u32));
        (!found.is_null()).then(|| text_of(found, LLVMGetStringAttributeValue))
    }

    pub fn add_string_attribute(self, key: &str) {
        self.set_string_attribute(key, "");
    }

    pub fn set_string_attribute(self, key: &str, value: &str) {
        let [(key, key_length), (value, length)] = [key, value].map(|text| (text.as_ptr().cast(), text.len() as u32));
        self.add(Position::Function, llvm!(LLVMCreateStringAttribute(self.context(), key, key_length, value, length)));
    }
}
