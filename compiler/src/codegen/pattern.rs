//! `match`. Captures wait in temporaries, because names are bound only if the whole pattern fits.

use hashbrown::HashSet;

use super::builder::Label;
use super::emit::text_tuple;
use super::{Generator, fail};
use crate::bytecode::{self, BinaryOp, CompareOp, Constant, Instr, Intrinsic, Reg, Src};
use crate::error::Result;
use crate::span::Span;
use crate::tree::{
    Expr, ExprKind, MatchCase, MatchClass, MatchMapping, Pattern, PatternKind, Patterns,
};

/// The names that a case binds, in the temporaries from `base` up.
struct Captures<'a> {
    names: Vec<&'a str>,
    base: Reg,
}

/// A value to match, where its captures go, and where control goes if it does not fit.
#[derive(Clone, Copy)]
struct Trial<'c, 'a> {
    subject: Reg,
    captures: &'c Captures<'a>,
    failed: Label,
}

fn is_wildcard(pattern: &Pattern) -> bool {
    matches!(
        pattern.kind,
        PatternKind::MatchAs { name: None, .. } | PatternKind::MatchStar { name: None }
    )
}

/// Refuses a pattern that fits everything, for a place where others follow it.
fn refuse_irrefutable(mut pattern: Pattern) -> Result {
    loop {
        pattern = match pattern.kind {
            PatternKind::MatchAs {
                pattern: Some(inner),
                ..
            } => inner,
            PatternKind::MatchOr {
                patterns: [.., last],
            } => last,
            PatternKind::MatchAs {
                name: Some(name), ..
            } => {
                return fail(
                    pattern.span,
                    format!("name capture '{name}' makes remaining patterns unreachable"),
                );
            }
            PatternKind::MatchAs { .. } => {
                return fail(
                    pattern.span,
                    "wildcard makes remaining patterns unreachable",
                );
            }
            _ => return Ok(()),
        };
    }
}

/// The same bytes for any two keys that are equal.
fn identity_of_key(key: &Constant) -> Vec<u8> {
    match *key {
        Constant::Bool(flag) => bytecode::encode(&Constant::Int(flag.into())),
        Constant::Float(real) | Constant::Complex(real, 0.0) if real == (real as i64) as f64 => {
            bytecode::encode(&Constant::Int((real as i64).into()))
        }
        Constant::Complex(real, 0.0) => bytecode::encode(&Constant::Float(real)),
        // Adding zero turns -0.0 into 0.0.
        Constant::Complex(real, imaginary) => {
            bytecode::encode(&Constant::Complex(real + 0.0, imaginary))
        }
        _ => bytecode::encode(key),
    }
}

fn is_interpolated(expr: Expr) -> bool {
    matches!(
        expr.kind,
        ExprKind::JoinedStr { .. } | ExprKind::TemplateStr { .. }
    )
}

impl<'a> Generator<'a, '_> {
    pub(super) fn match_statement(&mut self, subject: Expr<'a>, cases: &[MatchCase<'a>]) -> Result {
        let subject = self.push(subject)?;
        let done = self.code.label();
        for (index, case) in cases.iter().enumerate() {
            if case.guard.is_none() && index + 1 < cases.len() {
                refuse_irrefutable(case.pattern)?;
            }
            self.case(case, subject, done)?;
        }
        self.clear(subject);
        self.code.place(done);
        Ok(())
    }

    fn case(&mut self, case: &MatchCase<'a>, subject: Reg, done: Label) -> Result {
        let mut captures = Captures {
            names: Vec::new(),
            base: subject + 1,
        };
        self.find_captures(case.pattern, &mut captures.names)?;
        for _ in &captures.names {
            self.code.push_constant(Constant::None);
        }
        let regs = captures.base..self.code.top;
        let failed = self.code.label();
        let next = self.code.label();

        self.pattern(
            case.pattern,
            Trial {
                subject,
                captures: &captures,
                failed,
            },
        )?;
        for (reg, name) in regs.clone().zip(&captures.names) {
            self.store_name(name, Src::take(reg));
        }
        self.code.top = captures.base;
        if let Some(guard) = case.guard {
            self.branch(guard, false, next)?;
        }
        self.clear(subject);
        self.statements(case.body)?;
        self.code.jump(done);

        self.code.place(failed);
        for reg in regs {
            self.clear(reg);
        }
        self.code.place(next);
        Ok(())
    }

    fn find_captures(&self, pattern: Pattern<'a>, names: &mut Vec<&'a str>) -> Result {
        self.settings.stack.check()?;
        let own = if let PatternKind::MatchOr { patterns } = pattern.kind {
            self.common_captures(pattern.span, patterns)?
        } else {
            for inner in pattern.subpatterns() {
                self.find_captures(inner, names)?;
            }
            Vec::from_iter(pattern.captured_name())
        };
        for name in own {
            if names.contains(&name) {
                return fail(
                    pattern.span,
                    format!("multiple assignments to name '{name}' in pattern"),
                );
            }
            names.push(name);
        }
        self.reserve(pattern.span, names.len())
    }

    fn common_captures(&self, span: Span, alternatives: Patterns<'a>) -> Result<Vec<&'a str>> {
        let mut common = Vec::new();
        for (index, alternative) in alternatives.iter().enumerate() {
            if index + 1 < alternatives.len() {
                refuse_irrefutable(alternative)?;
            }
            let mut bound = Vec::new();
            self.find_captures(alternative, &mut bound)?;
            if index == 0 {
                common = bound;
            } else if bound.len() != common.len() || !bound.iter().all(|name| common.contains(name))
            {
                return fail(span, "alternative patterns bind different names");
            }
        }
        Ok(common)
    }

    fn capture(&mut self, name: Option<&str>, src: Src, captures: &Captures) {
        if let Some(index) = captures
            .names
            .iter()
            .position(|&captured| Some(captured) == name)
        {
            let dst = captures.base + index as Reg;
            self.clear(dst);
            self.emit(Instr::Move { dst, src });
        }
    }

    /// Whether or not the subject fits, the same temporaries are live afterwards as before.
    fn pattern(&mut self, pattern: Pattern<'a>, trial: Trial) -> Result {
        self.settings.stack.check()?;
        self.reserve(pattern.span, 1)?;
        let mark = self.code.top;
        let subject = Src::read(trial.subject);
        self.at(pattern.span);
        match pattern.kind {
            PatternKind::MatchValue { value } => {
                if is_interpolated(value) {
                    return fail(
                        pattern.span,
                        "patterns may only match literals and attribute lookups",
                    );
                }
                let value = self.operand(value)?;
                self.jump_unless(subject, CompareOp::Eq, value, trial.failed);
            }
            PatternKind::MatchSingleton { value } => {
                let value = self.code.constant(value.clone());
                self.jump_unless(subject, CompareOp::Is, value, trial.failed);
            }
            PatternKind::MatchStar { name } => self.capture(name, subject, trial.captures),
            PatternKind::MatchAs { pattern, name } => {
                if let Some(inner) = pattern {
                    self.pattern(inner, trial)?;
                }
                self.capture(name, subject, trial.captures);
            }
            PatternKind::MatchOr { patterns } => self.alternatives(patterns, trial)?,
            PatternKind::MatchSequence { patterns } => {
                self.sequence_pattern(pattern.span, patterns, trial)?
            }
            PatternKind::MatchMapping(mapping) => {
                self.mapping_pattern(pattern.span, mapping, trial)?
            }
            PatternKind::MatchClass(class) => {
                self.class_pattern(class, &pattern.subpatterns(), trial)?
            }
        }
        self.code.top = mark;
        Ok(())
    }

    fn alternatives(&mut self, patterns: Patterns<'a>, trial: Trial) -> Result {
        let (last, others) = patterns.split_last().expect("there are alternatives");
        let matched = self.code.label();
        for alternative in others {
            let next = self.code.label();
            self.pattern(
                alternative,
                Trial {
                    failed: next,
                    ..trial
                },
            )?;
            self.code.jump(matched);
            self.code.place(next);
        }
        self.pattern(last, trial)?;
        self.code.place(matched);
        Ok(())
    }

    /// Runs `test` with the temporaries from `base` up live, and clears them on both outcomes.
    fn holding(
        &mut self,
        base: Reg,
        trial: Trial,
        test: impl FnOnce(&mut Self, Trial) -> Result,
    ) -> Result {
        let top = self.code.top;
        let leave = |this: &mut Self, target| {
            for reg in base..top {
                this.clear(reg);
            }
            this.code.jump(target);
        };
        let mismatch = self.code.label();
        let matched = self.code.label();
        test(
            self,
            Trial {
                failed: mismatch,
                ..trial
            },
        )?;
        leave(self, matched);
        self.code.place(mismatch);
        leave(self, trial.failed);
        self.code.place(matched);
        self.code.top = base;
        Ok(())
    }

    /// Unpacks the subject, and matches its items.
    fn items(&mut self, patterns: &[Pattern<'a>], trial: Trial) -> Result {
        let base = self.code.top;
        self.reserve(self.code.span, patterns.len())?;
        let regs: Vec<Reg> = patterns.iter().map(|_| self.code.temporary()).collect();
        let star = patterns.iter().position(|pattern| pattern.is_star());
        self.unpack_into(Src::read(trial.subject), &regs, star);
        self.holding(base, trial, |this, trial| {
            for (&subject, pattern) in regs.iter().zip(patterns) {
                this.pattern(pattern, Trial { subject, ..trial })?;
            }
            Ok(())
        })
    }

    /// Matches the items of the top temporary, a tuple or `None`.
    fn extracted(&mut self, patterns: &[Pattern<'a>], trial: Trial) -> Result {
        let values = self.code.top - 1;
        self.holding(values, trial, |this, trial| {
            this.jump_if_none(values, trial.failed);
            this.items(
                patterns,
                Trial {
                    subject: values,
                    ..trial
                },
            )
        })
    }

    /// Pushes the result of an intrinsic on the subject alone.
    fn ask(&mut self, op: Intrinsic, trial: Trial) -> Reg {
        let base = self.code.push(Src::read(trial.subject));
        self.intrinsic(op, base)
    }

    fn sequence_pattern(&mut self, span: Span, patterns: Patterns<'a>, trial: Trial) -> Result {
        let star = patterns.iter().position(|pattern| pattern.is_star());
        if star != patterns.iter().rposition(|pattern| pattern.is_star()) {
            return fail(span, "multiple starred names in sequence pattern");
        }
        if let [only] = patterns
            && only.is_star()
            && is_wildcard(only)
        {
            let src = Src::take(self.ask(Intrinsic::IsSequence, trial));
            self.emit(Instr::JumpIf {
                when: false,
                src,
                target: trial.failed,
            });
            return Ok(());
        }

        self.ask(Intrinsic::SequenceLength, trial);
        let length = self.pop();
        let least = self.integer(patterns.len() - usize::from(star.is_some()));
        let op = if star.is_some() {
            CompareOp::Ge
        } else {
            CompareOp::Eq
        };
        self.jump_unless(length, op, least, trial.failed);
        match star {
            _ if patterns.iter().all(is_wildcard) => Ok(()),
            Some(star) if is_wildcard(&patterns[star]) => self.items_around(star, patterns, trial),
            _ => self.items(patterns, trial),
        }
    }

    /// Indexes the subject, so that the items under `*_` are never made.
    fn items_around(&mut self, star: usize, patterns: Patterns<'a>, trial: Trial) -> Result {
        for (index, pattern) in patterns.iter().enumerate() {
            if is_wildcard(pattern) {
                continue;
            }
            let item = self.code.top;
            if index < star {
                self.code.push_constant(Constant::Int(index.into()));
            } else {
                let lhs = Src::take(self.ask(Intrinsic::SequenceLength, trial));
                let rhs = self.integer(patterns.len() - index);
                self.emit(Instr::Binary {
                    op: BinaryOp::Sub,
                    in_place: false,
                    dst: item,
                    lhs,
                    rhs,
                });
            }
            self.emit(Instr::LoadItem {
                dst: item,
                object: Src::read(trial.subject),
                key: Src::take(item),
            });
            self.holding(item, trial, |this, trial| {
                this.pattern(
                    pattern,
                    Trial {
                        subject: item,
                        ..trial
                    },
                )
            })?;
        }
        Ok(())
    }

    fn mapping_pattern(&mut self, span: Span, mapping: &MatchMapping<'a>, trial: Trial) -> Result {
        let mut seen = HashSet::new();
        for key in mapping.keys {
            if is_interpolated(key) {
                return fail(
                    span,
                    "mapping pattern keys may only match literals and attribute lookups",
                );
            }
            if let Some(key) = self.fold(key)
                && !seen.insert(identity_of_key(&key))
            {
                return fail(
                    span,
                    format!("mapping pattern checks duplicate key ({key})"),
                );
            }
        }
        let keys = self.tuple(mapping.keys, None)?;
        let with_keys = |this: &mut Self, op| {
            let base = this.code.push(Src::read(trial.subject));
            this.code.push(Src::read(keys));
            this.intrinsic(op, base)
        };
        self.holding(keys, trial, |this, trial| {
            with_keys(this, Intrinsic::MatchKeys);
            this.extracted(mapping.patterns, trial)?;
            if mapping.rest.is_some() {
                let rest = with_keys(this, Intrinsic::RemainingItems);
                this.capture(mapping.rest, Src::take(rest), trial.captures);
            }
            Ok(())
        })
    }

    fn class_pattern(
        &mut self,
        class: &MatchClass<'a>,
        subpatterns: &[Pattern<'a>],
        trial: Trial,
    ) -> Result {
        let mut seen = HashSet::new();
        for (name, pattern) in class.kwd_attrs.iter().zip(class.kwd_patterns) {
            if !seen.insert(name) {
                return fail(
                    pattern.span,
                    format!("attribute name repeated in class pattern: {name}"),
                );
            }
        }
        let base = self.code.push(Src::read(trial.subject));
        self.push(class.cls)?;
        self.code
            .push_constant(Constant::Int(class.patterns.len().into()));
        self.code
            .push_constant(text_tuple(class.kwd_attrs.iter().copied()));
        self.intrinsic(Intrinsic::MatchClass, base);
        self.extracted(subpatterns, trial)
    }
}
