//! Notices when a durable type changes while the format's version stays the same.

use std::fmt::Write;
use std::path::Path;

use serde_reflection::{ContainerFormat, Format, Named, Tracer, TracerConfig, VariantFormat};

use super::*;
use crate::source::{FloatFormat, LoopTest, Meaning, Role, StatementKind, Type};

/// A line for each field and variant of every type that is stored, in the order of their encoding.
fn schema() -> String {
    let mut tracer = Tracer::new(TracerConfig::default());
    macro_rules! trace {
        ($($ty:ty),*) => { $(tracer.trace_simple_type::<$ty>().unwrap();)* };
    }
    trace!(AddressUse, FloatFormat, LoopTest, Meaning, Role, StatementKind, Type);
    trace!(
        Comparison,
        FloatOperator, FloatUnary, IntOperator, IntUnary, Numeric, MarkKind, Restriction, Quantity, Probe
    );
    trace!(ArgumentHint, SymbolBinding, Chosen, Class, Level, Operand, ParameterLog, Routine, UnitConstant, SymbolKind);
    trace!(UnitLocal, UnitTarget, UnitOp, Unit, sharing::SharedPart, LinkRecord);

    let mut text = String::new();
    for (name, container) in tracer.registry().expect("each enum must be traced above") {
        let members = match container {
            ContainerFormat::Struct(fields) => fields.iter().map(field).collect(),
            ContainerFormat::Enum(variants) => variants.values().map(variant).collect(),
            ContainerFormat::NewTypeStruct(inner) => vec![spelling(&inner)],
            other => vec![format!("{other:?}")],
        };
        writeln!(text, "{name}\n    {}", members.join("\n    ")).unwrap();
    }
    text
}

fn field(field: &Named<Format>) -> String {
    format!("{}: {}", field.name, spelling(&field.value))
}

fn variant(Named { name, value }: &Named<VariantFormat>) -> String {
    let members = match value {
        VariantFormat::NewType(only) => vec![spelling(only)],
        VariantFormat::Tuple(members) => members.iter().map(spelling).collect(),
        VariantFormat::Struct(fields) => fields.iter().map(field).collect(),
        VariantFormat::Unit | VariantFormat::Variable(_) => Vec::new(),
    };
    format!("{name}({})", members.join(", "))
}

fn spelling(format: &Format) -> String {
    match format {
        Format::TypeName(name) => name.clone(),
        Format::Option(inner) => format!("Option<{}>", spelling(inner)),
        Format::Seq(inner) => format!("[{}]", spelling(inner)),
        Format::Tuple(members) => format!("({})", Vec::from_iter(members.iter().map(spelling)).join(", ")),
        Format::TupleArray { content, size } => format!("({})", vec![spelling(content); *size].join(", ")),
        other => format!("{other:?}").to_lowercase(),
    }
}

/// A version that has no file yet gets one. Delete the file to make it again, but only while the version is unreleased.
#[test]
fn the_stored_types_are_those_of_their_version() {
    let (path, schema) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("schemas/{VERSION}.txt")), schema());
    let Ok(kept) = std::fs::read_to_string(&path) else {
        std::fs::write(&path, schema).unwrap();
        panic!("{} is new: commit it", path.display());
    };
    let difference = std::iter::zip(kept.lines(), schema.lines()).find(|(old, new)| old != new);
    assert!(kept == schema, "a stored type has changed, which needs a new version and a migration: {difference:?}");
}
