//! `match`. Captures wait in temporaries, because names are bound only if the whole pattern fits.

use ruff_python_ast::{self as ast, Pattern, Singleton};

use super::builder::Label;
use super::{Generator, Result};
use crate::bytecode::{BinaryOp, CompareOp, Constant, Instr, Intrinsic, Reg, Src};

/// The names that a case binds, in the temporaries from `base` up.
struct Captures<'a> {
    names: Vec<&'a str>,
    base: Reg,
}

fn is_wildcard(pattern: &Pattern) -> bool {
    matches!(
        pattern,
        Pattern::MatchAs(ast::PatternMatchAs { name: None, .. })
            | Pattern::MatchStar(ast::PatternMatchStar { name: None, .. })
    )
}

fn irrefutable(pattern: &Pattern) -> Option<&ast::PatternMatchAs> {
    match pattern {
        Pattern::MatchAs(capture) => capture
            .pattern
            .as_deref()
            .map_or(Some(capture), irrefutable),
        Pattern::MatchOr(alternatives) => alternatives.patterns.iter().find_map(irrefutable),
        _ => None,
    }
}

impl<'a> Generator<'a> {
    pub(super) fn match_statement(&mut self, matching: &'a ast::StmtMatch) -> Result {
        let (subject, done) = (self.push(&matching.subject)?, self.code.label());
        for (index, case) in matching.cases.iter().enumerate() {
            if case.guard.is_none() && index + 1 < matching.cases.len() {
                self.refuse_irrefutable(&case.pattern)?;
            }
            let mut captures = Captures {
                names: Vec::new(),
                base: subject + 1,
            };
            self.find_captures(&case.pattern, &mut captures.names)?;
            self.code.top = captures.base;
            captures
                .names
                .iter()
                .for_each(|_| _ = self.code.push_constant(Constant::None));
            let (regs, failed, next) = (
                captures.base..self.code.top,
                self.code.label(),
                self.code.label(),
            );
            self.pattern(&case.pattern, subject, &captures, failed)?;
            regs.clone()
                .zip(&captures.names)
                .for_each(|(reg, name)| self.store_name(name, Src::take(reg)));
            self.code.top = captures.base;
            case.guard
                .as_deref()
                .map(|guard| self.branch(guard, false, next))
                .transpose()?;
            self.emit(Instr::Clear { reg: subject });
            self.statements(&case.body)?;
            self.code.jump(done);
            self.code.place(failed);
            regs.for_each(|reg| self.emit(Instr::Clear { reg }));
            self.code.place(next);
        }
        self.emit(Instr::Clear { reg: subject });
        self.code.place(done);
        Ok(())
    }

    fn refuse_irrefutable(&self, pattern: &Pattern) -> Result {
        match irrefutable(pattern) {
            Some(
                found @ ast::PatternMatchAs {
                    name: Some(name), ..
                },
            ) => self.fail(
                found,
                format!("name capture '{name}' makes remaining patterns unreachable"),
            ),
            Some(wildcard) => self.fail(wildcard, "wildcard makes remaining patterns unreachable"),
            None => Ok(()),
        }
    }

    fn find_captures(&self, pattern: &'a Pattern, names: &mut Vec<&'a str>) -> Result {
        let (inner, own): (Vec<&Pattern>, _) = match pattern {
            Pattern::MatchValue(_) | Pattern::MatchSingleton(_) => (Vec::new(), None),
            Pattern::MatchStar(star) => (Vec::new(), star.name.as_ref()),
            Pattern::MatchAs(capture) => (
                capture.pattern.as_deref().into_iter().collect(),
                capture.name.as_ref(),
            ),
            Pattern::MatchSequence(sequence) => (sequence.patterns.iter().collect(), None),
            Pattern::MatchMapping(mapping) => {
                (mapping.patterns.iter().collect(), mapping.rest.as_ref())
            }
            Pattern::MatchClass(class) => (class_subpatterns(class), None),
            Pattern::MatchOr(alternatives) => {
                let mut first = None;
                for alternative in &alternatives.patterns {
                    let mut bound = Vec::new();
                    self.find_captures(alternative, &mut bound)?;
                    bound.sort_unstable();
                    if *first.get_or_insert_with(|| bound.clone()) != bound {
                        return self.fail(pattern, "alternative patterns bind different names");
                    }
                }
                let first = first.unwrap_or_default();
                return first
                    .into_iter()
                    .try_for_each(|name| self.add_capture(pattern, name, names));
            }
        };
        inner
            .into_iter()
            .try_for_each(|inner| self.find_captures(inner, names))?;
        own.map_or(Ok(()), |name| self.add_capture(pattern, name, names))
    }

    fn add_capture(&self, pattern: &Pattern, name: &'a str, names: &mut Vec<&'a str>) -> Result {
        if names.contains(&name) {
            return self.fail(
                pattern,
                format!("multiple assignments to name '{name}' in pattern"),
            );
        }
        names.push(name);
        self.reserve(pattern, names.len())
    }

    fn capture(&mut self, name: Option<&ast::Identifier>, src: Src, captures: &Captures) {
        if let Some(index) = captures
            .names
            .iter()
            .position(|&captured| Some(captured) == name.map(|name| name.as_str()))
        {
            let dst = captures.base + index as Reg;
            self.emit(Instr::Clear { reg: dst });
            self.emit(Instr::Move { dst, src });
        }
    }

    /// Jumps to `failed` unless `subject` fits. Either way, the same temporaries are live as before.
    fn pattern(
        &mut self,
        pattern: &'a Pattern,
        subject: Reg,
        captures: &Captures,
        failed: Label,
    ) -> Result {
        let (mark, lhs) = (self.code.top, Src::read(subject));
        self.at(pattern);
        match pattern {
            Pattern::MatchValue(value)
                if value.value.is_f_string_expr() || value.value.is_t_string_expr() =>
            {
                return self.fail(
                    pattern,
                    "patterns may only match literals and attribute lookups",
                );
            }
            Pattern::MatchValue(value) => {
                let rhs = self.operand(&value.value)?;
                self.emit(Instr::JumpIfCompare {
                    op: CompareOp::Eq,
                    when: false,
                    lhs,
                    rhs,
                    target: failed,
                });
            }
            Pattern::MatchSingleton(singleton) => {
                let rhs = self.code.constant(match singleton.value {
                    Singleton::None => Constant::None,
                    other => Constant::Bool(other == Singleton::True),
                });
                self.emit(Instr::JumpIfCompare {
                    op: CompareOp::Is,
                    when: false,
                    lhs,
                    rhs,
                    target: failed,
                });
            }
            Pattern::MatchStar(star) => self.capture(star.name.as_ref(), lhs, captures),
            Pattern::MatchAs(capture) => {
                capture
                    .pattern
                    .as_deref()
                    .map(|inner| self.pattern(inner, subject, captures, failed))
                    .transpose()?;
                self.capture(capture.name.as_ref(), lhs, captures);
            }
            Pattern::MatchOr(alternatives) => {
                let (last, others) = alternatives
                    .patterns
                    .split_last()
                    .expect("there are alternatives");
                let matched = self.code.label();
                for alternative in others {
                    let next = self.code.label();
                    self.refuse_irrefutable(alternative)?;
                    self.pattern(alternative, subject, captures, next)?;
                    self.code.jump(matched);
                    self.code.place(next);
                }
                self.pattern(last, subject, captures, failed)?;
                self.code.place(matched);
            }
            Pattern::MatchSequence(sequence) => {
                self.sequence_pattern(sequence, subject, captures, failed)?
            }
            Pattern::MatchMapping(mapping) => {
                self.mapping_pattern(mapping, subject, captures, failed)?
            }
            Pattern::MatchClass(class) => self.class_pattern(class, subject, captures, failed)?,
        }
        self.code.top = mark;
        Ok(())
    }

    /// Runs `test` with the temporaries from `base` up live, and clears them on both outcomes.
    fn holding(
        &mut self,
        base: Reg,
        failed: Label,
        test: impl FnOnce(&mut Self, Label) -> Result,
    ) -> Result {
        let (regs, mismatch, matched) = (base..self.code.top, self.code.label(), self.code.label());
        test(self, mismatch)?;
        for (place, target) in [(None, matched), (Some(mismatch), failed)] {
            place.into_iter().for_each(|label| self.code.place(label));
            regs.clone().for_each(|reg| self.emit(Instr::Clear { reg }));
            self.code.jump(target);
        }
        self.code.place(matched);
        self.code.top = base;
        Ok(())
    }

    fn items(
        &mut self,
        src: Src,
        patterns: &[&'a Pattern],
        captures: &Captures,
        failed: Label,
    ) -> Result {
        let base = self.code.top;
        patterns
            .first()
            .map(|first| self.reserve(first, patterns.len()))
            .transpose()?;
        let regs: Vec<Reg> = patterns.iter().map(|_| self.code.temporary()).collect();
        let star = patterns
            .iter()
            .position(|pattern| pattern.is_match_star())
            .map(|position| position as u16);
        let targets = self.code.unpack_targets(&regs);
        self.emit(Instr::Unpack {
            src,
            targets,
            count: regs.len() as u16,
            star,
        });
        self.holding(base, failed, |this, failed| {
            regs.iter()
                .zip(patterns)
                .try_for_each(|(&item, pattern)| this.pattern(pattern, item, captures, failed))
        })
    }

    /// Matches the items of the top temporary, a tuple or `None`.
    fn extracted(
        &mut self,
        patterns: &[&'a Pattern],
        captures: &Captures,
        failed: Label,
    ) -> Result {
        let values = self.code.top - 1;
        self.holding(values, failed, |this, target| {
            let (lhs, rhs) = (Src::read(values), this.code.constant(Constant::None));
            this.emit(Instr::JumpIfCompare {
                op: CompareOp::Is,
                when: true,
                lhs,
                rhs,
                target,
            });
            this.items(lhs, patterns, captures, target)
        })
    }

    fn sequence_pattern(
        &mut self,
        sequence: &'a ast::PatternMatchSequence,
        subject: Reg,
        captures: &Captures,
        failed: Label,
    ) -> Result {
        let stars = sequence
            .patterns
            .iter()
            .filter(|pattern| pattern.is_match_star())
            .count();
        if stars > 1 {
            return self.fail(sequence, "multiple starred names in sequence pattern");
        }
        let length = self.code.push(Src::read(subject));
        if let [only] = &sequence.patterns[..]
            && is_wildcard(only)
            && stars == 1
        {
            self.intrinsic(Intrinsic::IsSequence, length);
            self.emit(Instr::JumpIf {
                when: false,
                src: Src::take(length),
                target: failed,
            });
            return Ok(());
        }
        self.intrinsic(Intrinsic::SequenceLength, length);
        let op = if stars == 0 {
            CompareOp::Eq
        } else {
            CompareOp::Ge
        };
        let rhs = self
            .code
            .constant(Constant::Int((sequence.patterns.len() - stars).into()));
        self.emit(Instr::JumpIfCompare {
            op,
            when: false,
            lhs: Src::take(length),
            rhs,
            target: failed,
        });
        self.code.top = length;
        match sequence
            .patterns
            .iter()
            .position(|pattern| pattern.is_match_star() && is_wildcard(pattern))
        {
            _ if sequence.patterns.iter().all(is_wildcard) => Ok(()),
            Some(star) => self.items_around(star, subject, &sequence.patterns, captures, failed),
            None => self.items(
                Src::read(subject),
                &sequence.patterns.iter().collect::<Vec<_>>(),
                captures,
                failed,
            ),
        }
    }

    /// Indexes the subject, so that the items under `*_` are never made.
    fn items_around(
        &mut self,
        star: usize,
        subject: Reg,
        patterns: &'a [Pattern],
        captures: &Captures,
        failed: Label,
    ) -> Result {
        for (index, pattern) in patterns
            .iter()
            .enumerate()
            .filter(|(_, pattern)| !is_wildcard(pattern))
        {
            let item = if index < star {
                self.code.push_constant(Constant::Int(index.into()))
            } else {
                let length = self.code.push(Src::read(subject));
                self.intrinsic(Intrinsic::SequenceLength, length);
                let (lhs, rhs) = (
                    Src::take(length),
                    self.code
                        .constant(Constant::Int((patterns.len() - index).into())),
                );
                self.emit(Instr::Binary {
                    op: BinaryOp::Sub,
                    in_place: false,
                    dst: length,
                    lhs,
                    rhs,
                });
                length
            };
            self.emit(Instr::LoadItem {
                dst: item,
                object: Src::read(subject),
                key: Src::take(item),
            });
            self.holding(item, failed, |this, failed| {
                this.pattern(pattern, item, captures, failed)
            })?;
        }
        Ok(())
    }

    fn mapping_pattern(
        &mut self,
        mapping: &'a ast::PatternMatchMapping,
        subject: Reg,
        captures: &Captures,
        failed: Label,
    ) -> Result {
        let mut seen = std::collections::HashSet::new();
        for (key, constant) in mapping
            .keys
            .iter()
            .filter_map(|key| Some((key, self.fold(key)?)))
        {
            let constant = match constant {
                Constant::Bool(flag) => Constant::Int(flag.into()),
                Constant::Float(float) | Constant::Complex(float, 0.0)
                    if float == (float as i64) as f64 =>
                {
                    Constant::Int((float as i64).into())
                }
                other => other,
            };
            if !seen.insert(format!("{constant:?}")) {
                return self.fail(
                    mapping,
                    format!(
                        "mapping pattern checks duplicate key ({})",
                        crate::parse::unparse(key)
                    ),
                );
            }
        }
        let keys = self.tuple(&mapping.keys, None)?;
        let with_keys = |this: &mut Self, op| {
            let base = this.code.push(Src::read(subject));
            this.code.push(Src::read(keys));
            this.intrinsic(op, base)
        };
        self.holding(keys, failed, |this, failed| {
            with_keys(this, Intrinsic::MatchKeys);
            this.extracted(
                &mapping.patterns.iter().collect::<Vec<_>>(),
                captures,
                failed,
            )?;
            if mapping.rest.is_some() {
                let rest = with_keys(this, Intrinsic::RemainingItems);
                this.capture(mapping.rest.as_ref(), Src::take(rest), captures);
            }
            Ok(())
        })
    }

    fn class_pattern(
        &mut self,
        class: &'a ast::PatternMatchClass,
        subject: Reg,
        captures: &Captures,
        failed: Label,
    ) -> Result {
        let keywords = &class.arguments.keywords;
        for (index, keyword) in keywords.iter().enumerate() {
            if keywords[..index]
                .iter()
                .any(|earlier| earlier.attr.id == keyword.attr.id)
            {
                return self.fail(
                    &keyword.pattern,
                    format!("attribute name repeated in class pattern: {}", keyword.attr),
                );
            }
        }
        let base = self.code.push(Src::read(subject));
        self.push(&class.cls)?;
        self.code
            .push_constant(Constant::Int(class.arguments.patterns.len().into()));
        self.code.push_constant(Constant::Tuple(
            keywords
                .iter()
                .map(|k| Constant::Str(k.attr.as_str().into()))
                .collect(),
        ));
        self.intrinsic(Intrinsic::MatchClass, base);
        self.extracted(&class_subpatterns(class), captures, failed)
    }
}

fn class_subpatterns(class: &ast::PatternMatchClass) -> Vec<&Pattern> {
    class
        .arguments
        .patterns
        .iter()
        .chain(
            class
                .arguments
                .keywords
                .iter()
                .map(|keyword| &keyword.pattern),
        )
        .collect()
}
