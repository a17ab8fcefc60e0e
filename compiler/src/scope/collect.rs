//! Walks the tree once to find the scopes and how each uses its names.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Expr, ExprContext, Mod, Pattern, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::{CLASS_CELL, REACHED_ANNOTATIONS, Scope, ScopeId, ScopeKind, Scopes, Usage};
use crate::parse::describe;
use crate::source::Source;
use crate::{CompileFlags, ErrorKind, MAX_NESTING, Options, SyntaxError};

pub(super) fn collect(
    source: &Source,
    tree: &Mod,
    options: &Options,
) -> Result<Scopes, SyntaxError> {
    let mut collector = Collector {
        source,
        flags: options.flags,
        scopes: Scopes {
            all: Vec::new(),
            by_node: Default::default(),
        },
        current: Scopes::MODULE,
        body: Scopes::MODULE_BODY,
        depth: 0,
        in_iterable: false,
        in_target: false,
        comprehension: "",
        error: None,
    };
    collector.open(tree, ScopeKind::Module);
    match tree {
        Mod::Module(module) => collector.visit_body(&module.body),
        Mod::Expression(expression) => collector.visit_expr(&expression.body),
    }
    collector.error.map_or(Ok(collector.scopes), Err)
}

struct Collector<'a> {
    source: &'a Source<'a>,
    flags: CompileFlags,
    scopes: Scopes,
    current: ScopeId,
    /// The innermost class or module, whose annotated assignments share one scope.
    body: TextRange,
    depth: usize,
    /// Inside the iterable, or the target, of a comprehension's `for`.
    in_iterable: bool,
    in_target: bool,
    /// What messages call the innermost comprehension.
    comprehension: &'static str,
    error: Option<SyntaxError>,
}

impl Collector<'_> {
    fn fail(&mut self, node: impl Ranged, message: impl Into<String>) {
        self.error
            .get_or_insert_with(|| self.source.error(node, message));
    }

    fn scope(&mut self) -> &mut Scope {
        &mut self.scopes[self.current]
    }

    fn open(&mut self, node: impl Ranged, kind: ScopeKind) -> ScopeId {
        if let Some(id) = self.scopes.of(node.range(), kind) {
            return id;
        }
        let id = ScopeId(self.scopes.all.len());
        let parent = (kind != ScopeKind::Module).then_some(self.current);
        let host = if kind == ScopeKind::Comprehension {
            self.scope().host
        } else {
            id
        };
        if host != id {
            self.scopes[host].guests.push(id);
        }
        let private = parent.and_then(|parent| self.scopes[parent].private.clone());
        self.scopes.all.push(Scope {
            kind,
            parent,
            host,
            symbols: Default::default(),
            guests: Vec::new(),
            free: Default::default(),
            class_cells: Default::default(),
            self_attributes: Default::default(),
            private,
            yields: false,
            is_async: false,
        });
        self.scopes.by_node.insert((node.range(), kind), id);
        id
    }

    fn within(&mut self, node: impl Ranged, kind: ScopeKind, visit: impl FnOnce(&mut Self)) {
        let inner = self.open(node, kind);
        let outer = std::mem::replace(&mut self.current, inner);
        let in_target = std::mem::take(&mut self.in_target);
        if matches!(kind, ScopeKind::Annotations | ScopeKind::LazyValue) {
            self.note(".format", Usage::PARAMETER);
        }
        visit(self);
        (self.current, self.in_target) = (outer, in_target);
    }

    /// Returns how the name was used before.
    fn note(&mut self, name: &str, usage: Usage) -> Usage {
        self.note_in(self.current, name, usage)
    }

    fn note_in(&mut self, id: ScopeId, name: &str, usage: Usage) -> Usage {
        let name = self.scope().mangle(name);
        let symbol = self.scopes[id].symbols.entry(name).or_default();
        let before = symbol.usage;
        symbol.usage |= usage;
        before
    }

    fn bind(&mut self, name: &str, node: impl Ranged + Copy) {
        if name == "__debug__" {
            self.fail(node, "cannot assign to __debug__");
        }
        let before = self.note(
            name,
            if self.in_target {
                Usage::BOUND | Usage::ITERATION
            } else {
                Usage::BOUND
            },
        );
        if self.in_target && before.contains(Usage::WALRUS) {
            self.fail(
                node,
                format!(
                    "comprehension inner loop cannot rebind assignment expression target '{name}'"
                ),
            );
        }
    }

    fn nested(&mut self, node: impl Ranged, visit: impl FnOnce(&mut Self)) {
        if self.depth == MAX_NESTING {
            let message = "maximum recursion depth exceeded during compilation";
            self.error = Some(self.source.error_of(ErrorKind::Recursion, node, message));
        } else if self.error.is_none() {
            self.depth += 1;
            visit(self);
            self.depth -= 1;
        }
    }

    fn declare(&mut self, statement: &Stmt, names: &[ast::Identifier], usage: Usage, word: &str) {
        if usage == Usage::NONLOCAL && self.scope().kind == ScopeKind::Module {
            return self.fail(
                statement,
                "nonlocal declaration not allowed at module level",
            );
        }
        for name in names {
            let before = self.note(name, usage);
            let mangled = self.scope().mangle(name);
            self.scope().symbols[&mangled].declaration = statement.range();
            if usage == Usage::GLOBAL {
                // Under `exec` with separate locals, the top level then means the same variable.
                self.note_in(Scopes::MODULE, name, usage);
            }
            let problem = match before {
                _ if before.contains(Usage::PARAMETER) => {
                    format!("name '{name}' is parameter and {word}")
                }
                _ if (before | usage).contains(Usage::GLOBAL | Usage::NONLOCAL) => {
                    format!("name '{name}' is nonlocal and global")
                }
                _ if before.contains(Usage::READ) => {
                    format!("name '{name}' is used prior to {word} declaration")
                }
                _ if before.contains(Usage::ANNOTATED) => {
                    format!("annotated name '{name}' can't be {word}")
                }
                _ if before.contains(Usage::BOUND) => {
                    format!("name '{name}' is assigned to before {word} declaration")
                }
                _ => continue,
            };
            self.fail(statement, problem);
        }
    }

    fn defaults(&mut self, parameters: &ast::Parameters) {
        for default in parameters
            .iter_non_variadic_params()
            .filter_map(|parameter| parameter.default())
        {
            self.visit_expr(default);
        }
    }

    fn parameters(&mut self, parameters: &ast::Parameters) {
        let named = parameters
            .iter_non_variadic_params()
            .map(|named| &named.parameter);
        for parameter in named
            .chain(parameters.vararg.as_deref())
            .chain(parameters.kwarg.as_deref())
        {
            let name = &parameter.name;
            if self.note(name, Usage::PARAMETER).contains(Usage::PARAMETER) {
                self.fail(
                    parameter,
                    format!("duplicate argument '{name}' in function definition"),
                );
            } else if name == "__debug__" {
                self.fail(parameter, "cannot assign to __debug__");
            }
        }
    }

    /// Visits a definition inside the scope of its type parameters, if it has any.
    fn generic(
        &mut self,
        params: Option<&ast::TypeParams>,
        inputs: &[&str],
        visit: impl FnOnce(&mut Self),
    ) {
        let Some(params) = params else {
            return visit(self);
        };
        self.within(params, ScopeKind::TypeParams, |this| {
            inputs
                .iter()
                .for_each(|input| _ = this.note(input, Usage::PARAMETER));
            this.note(".type_params", Usage::BOUND);
            for param in params.iter() {
                if this
                    .note(param.name(), Usage::BOUND | Usage::TYPE_PARAM)
                    .contains(Usage::TYPE_PARAM)
                {
                    this.fail(
                        param,
                        format!("duplicate type parameter '{}'", param.name()),
                    );
                }
                let bound = param
                    .as_type_var()
                    .and_then(|variable| variable.bound.as_deref());
                for lazy in bound.into_iter().chain(param.default()) {
                    this.within(lazy, ScopeKind::LazyValue, |this| this.visit_expr(lazy));
                }
            }
            visit(this);
        });
    }

    fn annotation(&mut self, owner: TextRange, annotation: &Expr) {
        let as_text = self.flags.contains(CompileFlags::FUTURE_ANNOTATIONS);
        self.within(owner, ScopeKind::Annotations, |this| {
            if !as_text {
                this.visit_expr(annotation);
            }
        });
    }

    fn function(&mut self, def: &ast::StmtFunctionDef) {
        def.decorator_list
            .iter()
            .for_each(|decorator| self.visit_decorator(decorator));
        self.defaults(&def.parameters);
        self.bind(&def.name, def);
        self.generic(
            def.type_params.as_deref(),
            &[".defaults", ".kwdefaults"],
            |this| {
                let annotations = def
                    .parameters
                    .iter()
                    .filter_map(|parameter| parameter.annotation());
                for annotation in annotations.chain(def.returns.as_deref()) {
                    this.annotation(def.parameters.range(), annotation);
                }
                this.within(def, ScopeKind::Function, |this| {
                    this.scope().is_async = def.is_async;
                    this.parameters(&def.parameters);
                    this.visit_body(&def.body);
                });
            },
        );
    }

    fn class(&mut self, def: &ast::StmtClassDef) {
        def.decorator_list
            .iter()
            .for_each(|decorator| self.visit_decorator(decorator));
        self.bind(&def.name, def);
        self.generic(def.type_params.as_deref(), &[], |this| {
            def.arguments
                .iter()
                .for_each(|arguments| this.visit_arguments(arguments));
            let outer_body = std::mem::replace(&mut this.body, def.range());
            this.within(def, ScopeKind::Class, |this| {
                this.scope().private = Some(def.name.as_str().into());
                if def.type_params.is_some() {
                    this.note(".type_params", Usage::READ);
                }
                this.visit_body(&def.body);
            });
            this.body = outer_body;
        });
    }

    fn annotated_assignment(&mut self, statement: &ast::StmtAnnAssign) {
        match &*statement.target {
            Expr::Name(name) if statement.simple => {
                let before = self.note(&name.id, Usage::ANNOTATED);
                if before.intersects(Usage::GLOBAL | Usage::NONLOCAL)
                    && self.scope().kind != ScopeKind::Module
                {
                    let word = if before.contains(Usage::GLOBAL) {
                        "global"
                    } else {
                        "nonlocal"
                    };
                    self.fail(
                        statement,
                        format!("annotated name '{}' can't be {word}", name.id),
                    );
                }
                self.bind(&name.id, name);
                if !self.scope().kind.is_function()
                    && !self.flags.contains(CompileFlags::FUTURE_ANNOTATIONS)
                {
                    self.annotation(self.body, &statement.annotation);
                    let annotations = self.open(self.body, ScopeKind::Annotations);
                    self.note_in(annotations, REACHED_ANNOTATIONS, Usage::READ);
                }
            }
            Expr::Name(_) if statement.value.is_none() => {}
            target => self.visit_expr(target),
        }
        statement
            .value
            .iter()
            .for_each(|value| self.visit_expr(value));
    }

    fn comprehension(
        &mut self,
        node: &Expr,
        clauses: &[ast::Comprehension],
        results: &[Option<&Expr>],
    ) {
        let kind = if node.is_generator_expr() {
            ScopeKind::Generator
        } else {
            ScopeKind::Comprehension
        };
        self.iterable(&clauses[0].iter);
        let outer = std::mem::replace(&mut self.comprehension, describe(node));
        self.within(node, kind, |this| {
            if kind == ScopeKind::Generator {
                this.note(".0", Usage::PARAMETER);
                this.scope().yields = true;
            }
            for (index, clause) in clauses.iter().enumerate() {
                this.in_target = true;
                this.visit_expr(&clause.target);
                this.in_target = false;
                if index > 0 {
                    this.iterable(&clause.iter);
                }
                clause
                    .ifs
                    .iter()
                    .for_each(|condition| this.visit_expr(condition));
                if clause.is_async && !this.can_await() {
                    this.fail(
                        node,
                        "asynchronous comprehension outside of an asynchronous function",
                    );
                }
            }
            results
                .iter()
                .flatten()
                .for_each(|result| this.visit_expr(result));
        });
        self.comprehension = outer;
    }

    fn iterable(&mut self, iterable: &Expr) {
        let outer = std::mem::replace(&mut self.in_iterable, true);
        self.visit_expr(iterable);
        self.in_iterable = outer;
    }

    /// A generator expression, and a module if the flags allow, become asynchronous by awaiting.
    fn can_await(&mut self) -> bool {
        let host = self.scope().host;
        let host = &mut self.scopes[host];
        host.is_async |= host.kind == ScopeKind::Generator
            || host.kind == ScopeKind::Module
                && self.flags.contains(CompileFlags::ALLOW_TOP_LEVEL_AWAIT);
        host.is_async
    }

    fn refuse_in_annotation(&mut self, expr: &Expr) {
        if self.scope().kind.is_annotation() {
            self.fail(
                expr,
                format!("{} cannot be used within an annotation", describe(expr)),
            );
        }
    }

    /// In a comprehension, `:=` binds in the function around it.
    fn walrus(&mut self, name: &ast::ExprName) {
        let mut owner = self.current;
        while !self.in_iterable
            && matches!(
                self.scopes[owner].kind,
                ScopeKind::Comprehension | ScopeKind::Generator
            )
        {
            if self
                .note_in(owner, &name.id, Usage::READ | Usage::WALRUS)
                .contains(Usage::ITERATION)
            {
                let message = format!(
                    "assignment expression cannot rebind comprehension iteration variable '{}'",
                    name.id
                );
                return self.fail(name, message);
            }
            owner = self.scopes[owner]
                .parent
                .expect("a comprehension is inside something");
        }
        if self.in_iterable {
            self.fail(
                name,
                "assignment expression cannot be used in a comprehension iterable expression",
            );
        } else if owner != self.current && self.scopes[owner].kind == ScopeKind::Class {
            self.fail(
                name,
                "assignment expression within a comprehension cannot be used in a class body",
            );
        } else if name.id == "__debug__" {
            self.fail(name, "cannot assign to __debug__");
        }
        self.note_in(owner, &name.id, Usage::BOUND | Usage::WALRUS);
    }

    fn self_attribute(&mut self, name: &str) {
        let name = self.scope().mangle(name);
        let mut enclosing = self.scope().parent;
        while let Some(id) = enclosing {
            if self.scopes[id].kind == ScopeKind::Class {
                self.scopes[id].self_attributes.insert(name);
                return;
            }
            enclosing = self.scopes[id].parent;
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::FunctionDef(def) => self.function(def),
            Stmt::ClassDef(def) => self.class(def),
            Stmt::AnnAssign(assignment) => self.annotated_assignment(assignment),
            Stmt::TypeAlias(alias) => {
                self.visit_expr(&alias.name);
                self.generic(alias.type_params.as_deref(), &[], |this| {
                    this.within(&*alias.value, ScopeKind::LazyValue, |this| {
                        this.visit_expr(&alias.value)
                    });
                });
            }
            Stmt::Global(global) => self.declare(statement, &global.names, Usage::GLOBAL, "global"),
            Stmt::Nonlocal(nonlocal) => {
                self.declare(statement, &nonlocal.names, Usage::NONLOCAL, "nonlocal")
            }
            Stmt::For(ast::StmtFor { is_async: true, .. }) if !self.can_await() => {
                self.fail(statement, "'async for' outside async function");
            }
            Stmt::With(ast::StmtWith { is_async: true, .. }) if !self.can_await() => {
                self.fail(statement, "'async with' outside async function");
            }
            Stmt::Return(_) if !self.scope().kind.is_function() => {
                self.fail(statement, "'return' outside function")
            }
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn expression(&mut self, expr: &Expr) {
        match expr {
            Expr::Name(name) if name.ctx == ExprContext::Load => {
                self.note(&name.id, Usage::READ);
                if name.id == "super" && self.scope().kind.is_function() {
                    self.note(CLASS_CELL, Usage::READ);
                }
            }
            Expr::Name(name) => self.bind(&name.id, name),
            Expr::Named(named) => {
                self.refuse_in_annotation(expr);
                self.visit_expr(&named.value);
                named
                    .target
                    .as_name_expr()
                    .into_iter()
                    .for_each(|name| self.walrus(name));
            }
            Expr::Attribute(attribute) => {
                let on_self = attribute
                    .value
                    .as_name_expr()
                    .is_some_and(|name| name.id == "self");
                if on_self && attribute.ctx == ExprContext::Store {
                    self.self_attribute(&attribute.attr);
                }
                self.visit_expr(&attribute.value);
            }
            Expr::Lambda(lambda) => {
                lambda
                    .parameters
                    .iter()
                    .for_each(|parameters| self.defaults(parameters));
                self.within(lambda, ScopeKind::Lambda, |this| {
                    lambda
                        .parameters
                        .iter()
                        .for_each(|parameters| this.parameters(parameters));
                    this.visit_expr(&lambda.body);
                });
            }
            Expr::ListComp(ast::ExprListComp {
                elt, generators, ..
            })
            | Expr::SetComp(ast::ExprSetComp {
                elt, generators, ..
            })
            | Expr::Generator(ast::ExprGenerator {
                elt, generators, ..
            }) => {
                self.comprehension(expr, generators, &[Some(elt)]);
            }
            Expr::DictComp(dict) => self.comprehension(
                expr,
                &dict.generators,
                &[dict.key.as_deref(), Some(&dict.value)],
            ),
            Expr::Yield(_) | Expr::YieldFrom(_) => {
                self.refuse_in_annotation(expr);
                let word = if expr.is_yield_expr() {
                    "yield"
                } else {
                    "yield from"
                };
                match self.scopes[self.current].kind {
                    ScopeKind::Module | ScopeKind::Class => {
                        self.fail(expr, format!("'{word}' outside function"))
                    }
                    ScopeKind::Generator => self.fail(expr, "'yield' inside generator expression"),
                    ScopeKind::Comprehension => {
                        self.fail(expr, format!("'yield' inside {}", self.comprehension))
                    }
                    _ if self.scopes[self.current].is_async && expr.is_yield_from_expr() => {
                        self.fail(expr, "'yield from' inside async function");
                    }
                    _ => self.scope().yields = true,
                }
                visitor::walk_expr(self, expr);
            }
            Expr::Await(awaited) => {
                self.refuse_in_annotation(expr);
                if !self.can_await() {
                    let place = if self.scope().kind.is_function() {
                        "async function"
                    } else {
                        "function"
                    };
                    self.fail(expr, format!("'await' outside {place}"));
                }
                self.visit_expr(&awaited.value);
            }
            _ => visitor::walk_expr(self, expr),
        }
    }
}

impl<'a> Visitor<'a> for Collector<'_> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        self.nested(statement, |this| this.statement(statement));
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        self.nested(expr, |this| this.expression(expr));
    }

    fn visit_alias(&mut self, alias: &'a ast::Alias) {
        match alias
            .asname
            .as_ref()
            .unwrap_or(&alias.name)
            .split('.')
            .next()
            .unwrap_or_default()
        {
            "*" if self.scope().kind == ScopeKind::Module => {}
            "*" => self.fail(alias, "import * only allowed at module level"),
            "__debug__" => self.fail(alias, "cannot assign to __debug__"),
            name => _ = self.note(name, Usage::IMPORTED),
        }
    }

    fn visit_except_handler(&mut self, handler: &'a ast::ExceptHandler) {
        let ast::ExceptHandler::ExceptHandler(clause) = handler;
        clause.name.iter().for_each(|name| self.bind(name, name));
        visitor::walk_except_handler(self, handler);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        if let Pattern::MatchAs(ast::PatternMatchAs {
            name: Some(name), ..
        })
        | Pattern::MatchStar(ast::PatternMatchStar {
            name: Some(name), ..
        })
        | Pattern::MatchMapping(ast::PatternMatchMapping {
            rest: Some(name), ..
        }) = pattern
        {
            self.bind(name, name);
        }
        self.nested(pattern, |this| visitor::walk_pattern(this, pattern));
    }
}
