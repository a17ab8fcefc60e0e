//! `import` and `from … import`.

use super::Generator;
use super::emit::text_tuple;
use crate::bytecode::{Constant, Intrinsic, Reg, Src};
use crate::tree::Alias;

impl<'a> Generator<'a, '_> {
    fn import_module(&mut self, name: &'a str, from: Constant, level: i32) -> Reg {
        let base = self.push_text(self.mangle(name));
        self.code.push_constant(from);
        self.code.push_constant(Constant::Int(level.into()));
        self.intrinsic(Intrinsic::ImportName, base)
    }

    pub(super) fn import(&mut self, alias: &Alias<'a>) {
        let module = self.import_module(alias.name, Constant::None, 0);
        if alias.asname.is_some() {
            for part in alias.name.split('.').skip(1) {
                self.push_text(self.mangle(part));
                self.intrinsic(Intrinsic::ImportFrom, module);
            }
        }
        self.pop_to_name(alias.bound_name());
    }

    pub(super) fn import_from(&mut self, module: &'a str, aliases: &[Alias<'a>], level: i32) {
        let names = text_tuple(aliases.iter().map(|alias| alias.name));
        let module = self.import_module(module, names, level);
        for alias in aliases {
            let base = self.code.push(Src::read(module));
            if alias.name == "*" {
                self.intrinsic_effect(Intrinsic::ImportStar, base);
            } else {
                self.push_text(self.mangle(alias.name));
                self.intrinsic(Intrinsic::ImportFrom, base);
                self.pop_to_name(alias.bound_name());
            }
        }
        self.clear(module);
    }
}
