//! The versions of instructions, and how a trace that has counted down comes to enter one.
//!
//! The exit at the end of the count gets a *bridge*: a side trace of no instructions, which only brings
//! its state into a version's context. If no version suits, one is recorded first.

use std::rc::{Rc, Weak};

use hashbrown::HashMap;
use minipy_vm::interp::Flow;
use minipy_vm::prelude::*;
use minipy_vm::runtime::assumption::{Change, Dependent, Grain, relying};

use super::Runtime;
use super::compiled::{Compiled, Start};
use super::exits::ExitState;
use super::notes::Notes;
use crate::helpers::running_frame;
use crate::ir::{Op, Trace};
use crate::optimize::{self, Destination, Prospect, Version};
use crate::params::{Effort, Passes};
use crate::record::{Recorder, Recording};

/// By the address of their instruction, oldest first.
#[derive(Default)]
pub(super) struct Versions(HashMap<usize, Vec<Weak<Compiled>>>);

impl Versions {
    fn at(&self, position: usize) -> impl Iterator<Item = Rc<Compiled>> {
        let all = self.0.get(&position).into_iter().flatten();
        all.filter_map(Weak::upgrade)
    }

    pub fn remove(&mut self, trace: &Compiled) {
        if let Start::Version { position, .. } = trace.start
            && let Some(versions) = self.0.get_mut(&position)
        {
            versions.retain(|version| version.as_ptr().addr() != trace.id());
            if versions.is_empty() {
                self.0.remove(&position);
            }
        }
    }
}

/// `None` unless the trace is a version of the instruction at `wanted`.
fn as_version(trace: &Compiled, wanted: usize) -> Option<Version> {
    let Start::Version {
        position, context, ..
    } = &trace.start
    else {
        return None;
    };
    (*position == wanted).then(|| Version {
        entry: trace.entry.get().map_or(0, usize::from),
        context: context.clone(),
    })
}

impl Runtime {
    /// Where the recording of `trace` ends, if it may enter a version there.
    pub(super) fn destination(
        &self,
        trace: &Compiled,
        recording: &Recording,
    ) -> Option<Destination> {
        if self.params.skip.contains(Passes::VERSIONS) {
            return None;
        }
        let end = recording.end.as_ref()?;
        let position = end.position;
        if let Some((callee, _)) = &end.call
            && Notes::of(callee).gives_up_calls.get()
        {
            return None;
        }
        let others = self.versions.borrow();
        let others = others
            .at(position)
            .map(|other| as_version(&other, position));
        Some(Destination {
            position,
            versions: others
                .chain([as_version(trace, position)])
                .flatten()
                .collect(),
            sightings: end.sightings.clone(),
            result: end.call.as_ref().map(|&(_, result)| result),
            countdown: (recording.length > 0).then(|| self.params.version_threshold()),
            prospect: match end.prospect {
                Prospect::Loop if optimize::is_worth_peeling(&recording.trace) => Prospect::Peeling,
                prospect => prospect,
            },
        })
    }

    /// A trace that enters or calls a version must be revoked with it.
    pub(super) fn note_entrance(&self, trace: &Rc<Compiled>, lowered: &Trace, position: usize) {
        let mut code = lowered.code.iter();
        let Some(enter) = code.rfind(|ins| matches!(ins.op, Op::Enter | Op::Call)) else {
            return;
        };
        for version in self.versions.borrow().at(position) {
            if version
                .entry
                .get()
                .is_some_and(|entry| enter.has_immediate(entry.get()))
            {
                version.add_entrant(trace);
            }
        }
    }

    /// `exit` is one at which a called trace gives up, and has just been restored.
    pub(super) fn stop_calling(&self, thread: &Thread, exit: &ExitState) {
        let prefix = exit.continuation.prefix();
        let frames = prefix.code.iter().filter(|ins| ins.op.pushes_frame());
        let callee = running_frame(thread).and_callers().nth(frames.count() - 1);
        let callee = callee.expect("it has just been restored").unit().to_ref();
        Notes::of(&callee).gives_up_calls.set(true);

        let start = callee.instructions().as_ptr().addr();
        let versions: Vec<_> = self.versions.borrow().at(start).collect();
        for version in versions {
            version.revoke(Change::Growth);
        }
    }

    pub(super) fn grow_bridge(
        &self,
        thread: &mut Thread,
        parent: &Rc<Compiled>,
        exit: &ExitState,
    ) -> PyResult<Flow> {
        let bridge = parent.side_trace(exit);
        let prefix = exit.continuation.prefix();
        let recorder = Recorder::new(thread, prefix.clone(), false);
        let recording = relying(&bridge, Grain::Fine, || recorder.record_nothing());

        let mut outcome = Ok(Flow::Continue);
        if let Some(destination) = self.destination(&bridge, &recording)
            && let Some((context, start)) =
                optimize::wanted_version(&prefix, self.params.skip, &destination)
        {
            let frame = running_frame(thread);
            let version = Start::Version {
                index: frame.index(),
                position: destination.position,
                number: destination.versions.len() + 1,
                context: context.into(),
            };
            let version = Compiled::new(Unit::link(&frame.unit().to_ref()).clone(), version);
            // The constants in its context last as long as the trace that they came from.
            parent.adopt(&version);
            outcome = self.grow_version(thread, &version, start, exit);
            if version.is_revoked() {
                bridge.revoke(Change::Growth);
            }
        }

        if !bridge.is_revoked()
            && exit.link.get() == 0
            && let Some(entry) = self.compile(&bridge, recording, &exit.budget, Some(exit))
        {
            exit.link.set(entry.get());
            self.publish();
        }
        outcome
    }

    fn grow_version(
        &self,
        thread: &mut Thread,
        version: &Rc<Compiled>,
        start: Trace,
        asking: &ExitState,
    ) -> PyResult<Flow> {
        let frame = running_frame(thread);
        let (budget, extent) =
            Self::allowance(&Notes::of(frame.unit()), frame.index(), Effort::Full);
        let position = asking.continuation.position();
        let recorder = Recorder::new(thread, start, asking.setbacks.get().calls_for_caution());
        let (recording, outcome) = relying(version, Grain::Fine, || {
            recorder.record(0, extent, Effort::Full, || version.is_revoked())
        });
        if let Some(recording) = recording
            && self.compile(version, recording, &budget, None).is_some()
        {
            let mut versions = self.versions.borrow_mut();
            let versions = versions.0.entry(position).or_default();
            versions.push(Rc::downgrade(version));
        }
        outcome
    }
}
