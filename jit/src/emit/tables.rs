//! Probing dicts and sets, whose tables [`layout`] describes. Most searches end at the first slot, so
//! only that is tried in the main line.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use minipy_tier2::ir::Ins;
use minipy_tier2::{helpers, layout};

use super::Emitter;
use super::calls::SlowCall;
use crate::allocator::AfterCall;
use crate::machine::{Location, RAX, Register};

/// What the pieces of a probe share.
#[derive(Clone, Copy)]
struct Probe {
    table: Register,
    hash: Register,
    dst: Register,
    /// Does the whole search by a call.
    search: DynamicLabel,
    done: DynamicLabel,
}

impl Emitter<'_> {
    pub(super) fn hash_text(&mut self, ins: &Ins) {
        let text = self.fetch(ins.args[0]);
        let dst = self.define();
        let done = self.new_label();
        let compute = self.slow_call(SlowCall {
            function: helpers::hash_text as *const (),
            first: Location::Register(text),
            second: None,
            result: Some(dst),
            done,
        });
        asm!(self
            ; mov Rq(dst), [Rq(text) + layout::TEXT_HASH_OFFSET]
            ; test Rq(dst), Rq(dst)
            ; jz =>compute
            ; =>done
        );
    }

    fn start_probe(&mut self, ins: &Ins) -> Probe {
        let table = self.fetch(ins.args[0]);
        let hash = self.fetch(ins.args[1]);
        let dst = self.define();
        let done = self.new_label();
        let op = ins.op;
        let at_risk = self.at_risk(AfterCall::GoesOn);
        let search = self.out_of_line(move |this| {
            this.call_container_helper(op, table, Some(hash), at_risk);
            this.copy_register(dst, RAX);
            asm!(this; jmp =>done);
        });
        Probe {
            table,
            hash,
            dst,
            search,
            done,
        }
    }

    pub(super) fn probe_dict(&mut self, ins: &Ins) {
        let probe = self.start_probe(ins);
        let Probe {
            table,
            hash,
            dst,
            search,
            done,
        } = probe;
        let (dict, index) = layout::dict();
        let size = dict.entry_size as i32;
        let scan = self.out_of_line(move |this| this.scan_entries(probe));
        asm!(self
            ; mov rcx, [Rq(table) + index.length as i32]
            ; sub rcx, 1
            ; jb =>scan
            ; mov rax, rcx
            ; and rax, Rq(hash)
            ; mov rdx, [Rq(table) + index.pointer as i32]
            ; mov Rd(dst), [rdx + rax * 4]
            ; and Rq(dst), rcx
            ; jz =>done
            // A slot outlives its entry.
            ; cmp Rq(dst), [Rq(table) + dict.entries.length as i32]
            ; ja =>search
            ; imul rax, Rq(dst), size
            ; add rax, [Rq(table) + dict.entries.pointer as i32]
            ; cmp Rq(hash), [rax + dict.hash as i32 - size]
            ; jne =>search
            ; lea Rq(dst), [rax + dict.key as i32 - size]
            ; =>done
        );
    }

    /// For a dict that is too small to have an index.
    fn scan_entries(&mut self, probe: Probe) {
        let (dict, _) = layout::dict();
        let size = dict.entry_size as i32;
        let next = self.new_label();
        asm!(self
            ; xor Rd(probe.dst), Rd(probe.dst)
            ; mov rcx, [Rq(probe.table) + dict.entries.length as i32]
            ; mov rax, [Rq(probe.table) + dict.entries.pointer as i32]
            ; =>next
            ; sub rcx, 1
            ; jb =>probe.done
            ; add rax, size
            ; cmp Rq(probe.hash), [rax + dict.hash as i32 - size]
            ; jne =>next
            ; lea Rq(probe.dst), [rax + dict.key as i32 - size]
            ; jmp =>probe.done
        );
    }

    pub(super) fn probe_set(&mut self, ins: &Ins) {
        let Probe {
            table,
            hash,
            dst,
            search,
            done,
        } = self.start_probe(ins);
        let set = layout::set();
        let vacant = self.out_of_line(move |this| {
            asm!(this
                ; mov Rq(dst), [rax + set.hash as i32]
                ; test Rq(dst), Rq(dst)
                ; jz =>done
                ; jmp =>search
            );
        });
        asm!(self
            ; mov rax, [Rq(table) + set.entries.length as i32]
            ; sub rax, 1
            ; jb =>search
            ; and rax, Rq(hash)
            ; imul rax, rax, set.entry_size as i32
            ; add rax, [Rq(table) + set.entries.pointer as i32]
            ; lea Rq(dst), [rax + set.key as i32]
            ; cmp QWORD [Rq(dst)], layout::EMPTY as i32
            ; je =>vacant
            ; cmp Rq(hash), [rax + set.hash as i32]
            ; jne =>search
            ; =>done
        );
    }
}
