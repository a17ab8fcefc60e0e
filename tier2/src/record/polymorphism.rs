//! When to stop guarding on shapes.
//!
//! Each version of an instruction starts a side trace, which repeats all that follows. So where many
//! shapes come, a lookup in tier 1's shared cache is cheaper than a version for each.

use minipy_compiler::bytecode::Instr;

use super::Recorder;
use super::values::Traced;
use crate::params::{MAX_FIELD_OWNERS, MAX_RECEIVERS, MAX_VERSIONS};

impl Recorder<'_> {
    /// How many versions the next instruction may have. The first is always tried, since the way
    /// here may settle a shape that varies elsewhere.
    pub(super) fn max_versions(&self) -> u32 {
        let shapes = self.frame.quick().shapes_seen();
        match self.frame.instr() {
            Instr::LoadAttr { .. } if shapes > MAX_FIELD_OWNERS => 1,
            Instr::LoadMethod { .. } if shapes > MAX_RECEIVERS => 1,
            Instr::LoadMethod { .. } => MAX_RECEIVERS,
            _ => MAX_VERSIONS,
        }
    }

    /// Merely asking about a class would have the trace revoked when that dies.
    pub(super) fn shuns_class_of(&self, object: &Traced) -> bool {
        self.is_cautious && !object.now.class().is_built_in
    }

    /// For a rule that can do without the object's shape at little cost. `None` if it should.
    pub(super) fn trust_shape(&mut self, object: &Traced) -> Option<()> {
        let bits = object.now.bits();
        if self.is_general && object.now.header().is_some() {
            self.unpredictable.push(bits);
        }
        (!self.is_general && !self.unpredictable.contains(&bits)).then_some(())
    }
}
