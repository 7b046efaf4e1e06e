//! What the store keeps of a process's code, as files in its folder of modules.

use crate::format::{self, extend_module_id};
use crate::module::Module;
use crate::system::checksum::checksum;

#[derive(Clone, Copy)]
pub enum Archive {
    Module(&'static Module),
    /// What [`crate::bindings`] found.
    Bindings(&'static [u8]),
}

/// A sealed unit, link record or list of bindings.
pub struct Part<'a> {
    pub bytes: &'a [u8],
    pub hash: [u64; 2],
}

/// The archives of the modules that were loaded when recording began.
#[derive(Clone, Copy)]
pub struct FirstArchives {
    pub modules: &'static Module,
    pub bindings: Option<Archive>,
}

impl FirstArchives {
    pub fn iter(self) -> impl Iterator<Item = Archive> {
        self.modules.onwards().map(Archive::Module).chain(self.bindings)
    }
}

impl Archive {
    fn parts(self) -> impl Iterator<Item = Part<'static>> {
        let (module, bindings) = match self {
            Self::Module(module) => (Some(module), None),
            Self::Bindings(bytes) => (None, Some(Part { bytes, hash: format::bindings::hash(bytes, checksum) })),
        };
        module.into_iter().flat_map(Module::parts).chain(bindings)
    }

    /// The parts that a module's units share. They do not count towards its id, since the units hold their hashes.
    fn shared_parts(self) -> Option<&'static [u8]> {
        let Self::Module(module) = self else { return None };
        Some(module.shared_parts()).filter(|bytes| !bytes.is_empty())
    }

    pub fn id(self) -> [u64; 2] {
        self.parts().fold([0; 2], |id, part| extend_module_id(id, part.hash, checksum))
    }

    /// The size of its file. `None` if `retrocheck strip` has taken it out of the program.
    pub fn size(self) -> Option<u64> {
        let is_stripped = matches!(self, Self::Module(module) if module.is_stripped());
        let lengths = self.parts().map(|part| 8 + part.bytes.len()).chain(self.shared_parts().map(<[u8]>::len));
        (!is_stripped).then(|| 16 + lengths.sum::<usize>() as u64)
    }

    /// Gives `write` its file, a piece at a time.
    pub fn write<E>(self, mut write: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        write([format::MODULE_MAGIC, format::VERSION].map(u64::to_le_bytes).as_flattened())?;
        self.parts().try_for_each(|part| write(&part.bytes.len().to_le_bytes()).and_then(|()| write(part.bytes)))?;
        self.shared_parts().map_or(Ok(()), write)
    }
}
