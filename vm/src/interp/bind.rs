//! Matching a call's arguments to a Python function's parameters.

use std::ops::Range;

use minipy_compiler::bytecode::CodeFlags;

use super::Frame;
use super::quick::KeywordPlaces;
use super::unit::Essentials;
use crate::prelude::*;
use crate::runtime::suggestion::did_you_mean;

/// Fills the parameters of a new frame.
pub(super) fn bind(
    thread: &mut Thread,
    frame: Frame,
    args: Args,
    places: KeywordPlaces,
) -> PyResult<()> {
    let function = &frame.function;
    let parameters = Parameters {
        function,
        essentials: function.unit.essentials,
        slots: frame.registers(),
        places,
    };
    let defaults = function.defaults.to_ref::<Tuple>();
    let defaults = defaults
        .as_ref()
        .map_or(&[][..], |defaults| defaults.items());
    parameters.fill(thread, args, defaults)
}

/// In order: the positional ones, the keyword-only ones, `*args` and `**keywords`.
struct Parameters<'a> {
    function: &'a Function,
    essentials: Essentials,
    slots: &'a [Slot],
    places: KeywordPlaces,
}

impl Parameters<'_> {
    fn positional(&self) -> Range<usize> {
        0..self.essentials.positional.into()
    }

    fn keyword_only(&self) -> Range<usize> {
        let start = self.positional().end;
        start..start + usize::from(self.essentials.keyword_only)
    }

    fn name(&self, index: usize) -> &str {
        &self.function.unit.code.body().locals[index].name
    }

    #[inline(always)]
    fn fill(&self, thread: &mut Thread, args: Args, defaults: &[Value]) -> PyResult<()> {
        let positional = args.positional();
        let (given, surplus) = positional.split_at(positional.len().min(self.positional().end));
        for (slot, value) in self.slots.iter().zip(given) {
            slot.fill(value.clone());
        }
        let takes_surplus = self.essentials.flags.contains(CodeFlags::VAR_ARGS);
        if takes_surplus {
            let surplus = Tuple::new(surplus.iter().cloned());
            self.slots[self.keyword_only().end].fill(surplus.into());
        }
        if args.names.is_some() || self.essentials.flags.contains(CodeFlags::VAR_KEYWORDS) {
            self.fill_from_keywords(thread, args.keywords())?;
        }
        if !surplus.is_empty() && !takes_surplus {
            return Err(self.too_many(positional.len(), defaults.len()));
        }

        let mut defaults = defaults.iter().rev();
        let mut is_complete = true;
        for slot in self.slots[given.len()..self.positional().end].iter().rev() {
            match defaults.next() {
                _ if !slot.is_empty() => {}
                Some(default) => slot.fill(default.clone()),
                None => is_complete = false,
            }
        }
        if !is_complete {
            return Err(self.missing(self.positional(), "positional"));
        }
        if self.essentials.keyword_only > 0 {
            self.fill_keyword_defaults(thread)?;
        }
        Ok(())
    }

    fn fill_from_keywords(&self, thread: &mut Thread, keywords: Keywords) -> PyResult<()> {
        let takes_others = self.essentials.flags.contains(CodeFlags::VAR_KEYWORDS);
        let others = takes_others.then(Dict::new);
        for (position, (keyword, value)) in keywords.iter().enumerate() {
            let parameter = self
                .places
                .parameter_for(position, keyword, &self.function.unit);
            match (parameter, &others) {
                (Some(index), _) if self.slots[index].is_empty() => {
                    self.slots[index].fill(value.clone())
                }
                (Some(_), _) => {
                    return Err(self.error(text!("got multiple values for argument '{keyword}'")));
                }
                (None, Some(others)) => others.set_str(thread, keyword, value.clone()),
                (None, None) => return Err(self.unexpected(keyword, keywords)),
            }
        }
        if let Some(others) = others {
            let has_surplus = self.essentials.flags.contains(CodeFlags::VAR_ARGS);
            let last = self.keyword_only().end + usize::from(has_surplus);
            self.slots[last].fill(others.into());
        }
        Ok(())
    }

    fn fill_keyword_defaults(&self, thread: &Thread) -> PyResult<()> {
        let defaults = self.function.keyword_defaults.to_ref::<Dict>();
        let mut is_complete = true;
        for index in self
            .keyword_only()
            .filter(|&index| self.slots[index].is_empty())
        {
            let name = &self.function.unit.parameter_names()[index];
            match defaults
                .as_ref()
                .and_then(|defaults| defaults.get_str(thread, name))
            {
                Some(default) => self.slots[index].fill(default),
                None => is_complete = false,
            }
        }
        if !is_complete {
            return Err(self.missing(self.keyword_only(), "keyword-only"));
        }
        Ok(())
    }

    #[cold]
    fn error(&self, complaint: TextBuf) -> PyErr {
        let function = protocol::plain_str(&self.function.__qualname__());
        Exc::TypeError.error(text!("{function}() {complaint}"))
    }

    #[cold]
    fn unexpected(&self, keyword: &Text, keywords: Keywords) -> PyErr {
        let positional_only = (0..self.essentials.nameable().start).map(|index| self.name(index));
        let is_given = |name: &&str| {
            keywords
                .iter()
                .any(|(keyword, _)| keyword.as_text() == *name)
        };
        let misplaced: Vec<_> = positional_only.filter(is_given).collect();
        if !misplaced.is_empty() {
            let names = misplaced.join(", ");
            return self.error(text!(
                "got some positional-only arguments passed as keyword arguments: '{names}'"
            ));
        }
        let names = self.essentials.nameable().map(|index| self.name(index));
        let hint = did_you_mean(&keyword.to_str_lossy(), names);
        self.error(text!(
            "got an unexpected keyword argument '{keyword}'{hint}"
        ))
    }

    #[cold]
    fn too_many(&self, count: usize, default_count: usize) -> PyErr {
        let most = self.positional().end;
        let least = most.saturating_sub(default_count);
        let takes = if least == most {
            counted(most, "positional argument")
        } else {
            format!("from {least} to {most} positional arguments")
        };
        let keyword_only = self.slots[self.keyword_only()].iter();
        let given = match keyword_only.filter(|slot| !slot.is_empty()).count() {
            0 if count == 1 => "1 was".into(),
            0 => format!("{count} were"),
            keywords => {
                let positional = counted(count, "positional argument");
                let keywords = counted(keywords, "keyword-only argument");
                format!("{positional} (and {keywords}) were")
            }
        };
        self.error(text!("takes {takes} but {given} given"))
    }

    #[cold]
    fn missing(&self, among: Range<usize>, kind: &str) -> PyErr {
        let unfilled = among.filter(|&index| self.slots[index].is_empty());
        let names: Vec<_> = unfilled
            .map(|index| format!("'{}'", self.name(index)))
            .collect();
        let listed = match &names[..] {
            [first, second] => format!("{first} and {second}"),
            [most @ .., last] if !most.is_empty() => format!("{}, and {last}", most.join(", ")),
            _ => names.concat(),
        };
        let count = counted(names.len(), &format!("required {kind} argument"));
        self.error(text!("missing {count}: {listed}"))
    }
}

fn counted(count: usize, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{plural}")
}
