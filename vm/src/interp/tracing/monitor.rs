//! The filter in front of `sys.monitoring`, which is Python.
//!
//! A tool such as coverage asks for an event once at each place, and then disables it. So what no
//! tool wants any more is remembered here, and costs no call.

use std::cell::Cell;

use hashbrown::{HashMap, HashSet};

use super::events::Event;
use super::hooks::refresh;
use crate::prelude::*;
use crate::{Global, Late};

/// The function that hands an event to the tools, and returns whether they have all disabled it there.
static DISPATCH: Late<Option<Value>> = Late::new();
/// The events that are wanted from all code.
static GLOBAL_EVENTS: Global<Cell<u32>> = Global::new(Cell::new(0));
/// By the address of their code, which the tool that disabled them keeps alive.
static DISABLED: Late<HashMap<usize, HashSet<Site>>> = Late::new();

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Site {
    event: u32,
    offset: usize,
    /// The line, or the offset of the jump that has led here.
    detail: i64,
}

fn address_of(unit: &Unit) -> usize {
    std::ptr::from_ref(unit).addr()
}

fn bit_of(event: Event) -> u32 {
    1 << event as u32
}

/// It also forgets what was disabled.
pub fn set_monitor(thread: &mut Thread, dispatch: Option<&Value>, events: u32) {
    DISPATCH.replace(dispatch.cloned());
    GLOBAL_EVENTS.set(events);
    DISABLED.take();
    refresh(thread);
}

pub fn set_local_events(unit: &Unit, events: u32) {
    unit.local_events.set(events);
    DISABLED.borrow_mut().remove(&address_of(unit));
}

pub(super) fn is_on() -> bool {
    DISPATCH.borrow().is_some()
}

fn events_in(unit: &Unit) -> u32 {
    GLOBAL_EVENTS.get() | unit.local_events.get()
}

pub(super) fn wants(unit: &Unit, event: Event) -> bool {
    events_in(unit) & bit_of(event) != 0
}

pub(super) fn looks_inside(unit: &Unit) -> bool {
    events_in(unit) & !(bit_of(Event::Start) | bit_of(Event::Resume)) != 0
}

pub(super) fn tell(
    thread: &mut Thread,
    frame: &FrameObject,
    event: Event,
    args: &[Value],
) -> PyResult<()> {
    let unit = &frame.function.unit;
    let Some(dispatch) = wants(unit, event)
        .then(|| DISPATCH.borrow().clone())
        .flatten()
    else {
        return Ok(());
    };
    let detail = match event {
        Event::Line | Event::Jump | Event::BranchLeft | Event::BranchRight => args[0].as_i64(),
        _ => None,
    };
    let site = Site {
        event: bit_of(event),
        // Most code is only ever seen to start, and need not be outlined for that.
        offset: if event == Event::Start {
            0
        } else {
            frame.f_lasti()
        },
        detail: detail.unwrap_or(0),
    };
    let is_listed = |sites: &HashSet<Site>| sites.contains(&site);
    if DISABLED
        .borrow()
        .get(&address_of(unit))
        .is_some_and(is_listed)
    {
        return Ok(());
    }

    let mut all = vec![site.event.into(), unit.to_value(), site.offset.into()];
    all.extend(args.iter().filter(|arg| !arg.is_empty()).cloned());
    if protocol::call(thread, &dispatch, &all)?.is(&Value::TRUE) {
        let mut disabled = DISABLED.borrow_mut();
        disabled.entry(address_of(unit)).or_default().insert(site);
    }
    Ok(())
}
