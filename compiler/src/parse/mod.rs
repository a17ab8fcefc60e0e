//! Source to a syntax tree, by way of ruff's parser.

mod interactive;
mod literals;
mod messages;
mod mistakes;
mod tokens;

use ruff_python_ast::{Mod, PythonVersion, Stmt};
use ruff_python_parser::{ParseErrorType, ParseOptions, parse_unchecked};
use ruff_text_size::{TextRange, TextSize};

pub(crate) use messages::describe;

use crate::source::Source;
use crate::{CompileFlags, Mode, Options, SyntaxError};

/// The parser recovers from errors, so there is always a tree.
pub(crate) fn parse(source: &Source, options: &Options) -> (Mod, Result<(), SyntaxError>) {
    let mode = match options.mode {
        Mode::Eval => ruff_python_parser::Mode::Expression,
        Mode::Exec | Mode::Single => ruff_python_parser::Mode::Module,
    };
    let parsed = parse_unchecked(
        source.text,
        ParseOptions::from(mode).with_target_version(PythonVersion::PY314),
    );
    // A target is not to blame if the parser could not read it whole, as in `x === 1`.
    let first_error = parsed
        .errors()
        .iter()
        .min_by_key(|error| match error.error {
            ParseErrorType::InvalidAssignmentTarget => (error.location.end(), true),
            _ => (error.location.start(), false),
        });
    let outcome = if let Some(offset) = source.text.find('\0') {
        Err(source.error(
            TextRange::empty(TextSize::new(offset as u32)),
            "source code cannot contain null bytes",
        ))
    } else if let Some(error) = tokens::check(source, parsed.tokens(), first_error) {
        Err(error)
    } else if let Some(error) = first_error {
        let (tokens, tree) = (parsed.tokens(), parsed.syntax());
        Err(literals::recognize(source, tokens, parsed.errors(), error)
            .unwrap_or_else(|| messages::translate(source, tokens, tree, error)))
    } else if let Some(unsupported) = parsed.unsupported_syntax_errors().first() {
        Err(mistakes::recognize(
            source,
            parsed.tokens(),
            parsed.syntax(),
            unsupported.range.start(),
        )
        .unwrap_or_else(|| source.error(unsupported.range, "invalid syntax")))
    } else {
        Ok(())
    };
    let outcome = interactive::check(source, parsed.syntax(), options, outcome);
    (parsed.into_syntax(), outcome)
}

const FUTURE_FEATURES: [&str; 10] = [
    "nested_scopes",
    "generators",
    "division",
    "absolute_import",
    "with_statement",
    "print_function",
    "unicode_literals",
    "barry_as_FLUFL",
    "generator_stop",
    "annotations",
];

/// The flags that the module's `from __future__` imports turn on.
pub(crate) fn future_flags(source: &Source, tree: &Mod) -> Result<CompileFlags, SyntaxError> {
    let mut flags = CompileFlags::empty();
    let Mod::Module(module) = tree else {
        return Ok(flags);
    };
    let mut at_start = true;
    for statement in module
        .body
        .iter()
        .skip(docstring(&module.body).iter().len())
    {
        match statement {
            Stmt::ImportFrom(import)
                if import.level == 0 && import.module.as_deref() == Some("__future__") =>
            {
                if !at_start {
                    return Err(source.error(
                        import,
                        "from __future__ imports must occur at the beginning of the file",
                    ));
                }
                for alias in &import.names {
                    match alias.name.as_str() {
                        "annotations" => flags |= CompileFlags::FUTURE_ANNOTATIONS,
                        "braces" => return Err(source.error(alias, "not a chance")),
                        name if FUTURE_FEATURES.contains(&name) => {}
                        name => {
                            return Err(source
                                .error(alias, format!("future feature {name} is not defined")));
                        }
                    }
                }
            }
            _ => at_start = false,
        }
    }
    Ok(flags)
}

pub(crate) fn docstring(body: &[Stmt]) -> Option<&ruff_python_ast::ExprStringLiteral> {
    body.first()?.as_expr_stmt()?.value.as_string_literal_expr()
}

/// The text that `ast.unparse` gives.
pub(crate) fn unparse(expr: &ruff_python_ast::Expr) -> String {
    let indentation = ruff_python_codegen::Indentation::default();
    let generator = ruff_python_codegen::Generator::new(&indentation, Default::default());
    generator
        .with_mode(ruff_python_codegen::Mode::AstUnparse)
        .expr(expr)
}
