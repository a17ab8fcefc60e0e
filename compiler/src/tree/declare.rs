//! The macros that declare a node once. Its Rust type, its Python class and both conversions follow.

/// The name that Python has for a field.
macro_rules! field_name {
    (r#type) => {
        "type"
    };
    ($field:ident) => {
        stringify!($field)
    };
}

macro_rules! field_table {
    ($($field:ident: $Type:ty),*) => {
        &[$(Field { name: field_name!($field), type_name: <$Type>::TYPE_NAME, quantity: <$Type>::QUANTITY }),*]
    };
}

/// Declares a [`Record`].
macro_rules! record {
    ($(#[$doc:meta])* $Name:ident { $($field:ident: $Type:ty),* $(,)? } $(at $span:ident)?) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $Name<'a> {
            $(pub $field: $Type,)*
            $(pub $span: Span,)?
        }

        impl<'a> Record<'a> for $Name<'a> {
            const FIELDS: &'static [Field] = field_table!($($field: $Type),*);

            fn export_as<B: Builder>(&self, to: &mut Export<B>, class: &'static str, span: Option<Span>) -> Result<B::Object, B::Error> {
                let fields = [$((field_name!($field), self.$field.export(to)?)),*];
                to.builder.node(class, &fields, span $(.or(Some(self.$span)))?)
            }

            fn import_as<R: Reader>(from: &mut Import<'a, '_, R>, node: &R::Object, class: &str) -> Result<Self, R::Error> {
                Ok(Self {
                    $($field: Convert::import_field(from, node, class, field_name!($field))?,)*
                    $($span: from.span(node, class)?,)?
                })
            }
        }
    };
}

/// Declares a class that has no alternatives. `at span` gives it a position.
macro_rules! class {
    ($(#[$doc:meta])* $Name:ident = $class:literal in $family:literal $fields:tt $(at $span:ident)?) => {
        record!($(#[$doc])* $Name $fields $(at $span)?);

        impl<'a> $Name<'a> {
            const CLASSES: &'static [NodeClass] = &[NodeClass {
                name: $class,
                family: $family,
                fields: Self::FIELDS,
                has_span: !stringify!($($span)?).is_empty(),
            }];
        }

        impl<'a> Convert<'a> for $Name<'a> {
            const TYPE_NAME: &'static str = $family;

            fn export<B: Builder>(&self, to: &mut Export<B>) -> Result<B::Object, B::Error> {
                self.export_as(to, $class, None)
            }

            fn import<R: Reader>(from: &mut Import<'a, '_, R>, object: &R::Object) -> Result<Self, R::Error> {
                if $class != $family {
                    from.reader.classify(object, Self::CLASSES)?;
                }
                Self::import_as(from, object, $class)
            }
        }
    };
}

/// Declares a [`Family`]. A variant has its own fields, or a [`Record`], or nothing.
macro_rules! family {
    ($(#[$doc:meta])* $Name:ident = $family:literal, has_span: $has_span:literal {
        $($Variant:ident $({ $($field:ident: $Type:ty),* })? $(($record:ident: $Record:ident))?,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub enum $Name<'a> {
            $($Variant $({ $($field: $Type),* })? $((&'a $Record<'a>))?,)*
        }

        impl<'a> Family<'a> for $Name<'a> {
            const NAME: &'static str = $family;
            const CLASSES: &'static [NodeClass] = &[$(NodeClass {
                name: stringify!($Variant),
                family: $family,
                fields: family!(@table $({ $($field: $Type),* })? $($Record)?),
                has_span: $has_span,
            }),*];

            fn export_at<B: Builder>(&self, to: &mut Export<B>, span: Option<Span>) -> Result<B::Object, B::Error> {
                match self {
                    $(Self::$Variant $({ $($field),* })? $(($record))? => {
                        family!(@export to, span, $Variant, $({ $($field),* })? $($record)?)
                    })*
                }
            }

            fn import_variant<R: Reader>(from: &mut Import<'a, '_, R>, node: &R::Object) -> Result<Self, R::Error> {
                let class = from.reader.classify(node, Self::CLASSES)?;
                Ok(match class {
                    $(stringify!($Variant) => Self::$Variant
                        $({ $($field: Convert::import_field(from, node, class, field_name!($field))?),* })?
                        $((from.record::<$Record>(node, class)?))?,
                    )*
                    _ => unreachable!("the reader chose one of the classes"),
                })
            }
        }
    };
    (@table $Record:ident) => { $Record::FIELDS };
    (@table $({ $($fields:tt)* })?) => { field_table!($($($fields)*)?) };
    (@export $to:ident, $span:ident, $Variant:ident, $record:ident) => {
        $record.export_as($to, stringify!($Variant), $span)
    };
    (@export $to:ident, $span:ident, $Variant:ident, $({ $($field:ident),* })?) => {{
        let fields = [$($((field_name!($field), Convert::export($field, $to)?)),*)?];
        $to.builder.node(stringify!($Variant), &fields, $span)
    }};
}

/// Gives the variants of a plain enum their classes.
macro_rules! singletons {
    ($Name:ident = $family:literal { $($Variant:ident = $class:literal),* $(,)? }) => {
        impl $Name {
            const CLASSES: &'static [NodeClass] = &[$(NodeClass { name: $class, family: $family, fields: &[], has_span: false }),*];
        }

        impl<'a> Convert<'a> for $Name {
            const TYPE_NAME: &'static str = $family;

            fn export<B: Builder>(&self, to: &mut Export<B>) -> Result<B::Object, B::Error> {
                to.builder.singleton(match self { $(Self::$Variant => $class,)* })
            }

            fn import<R: Reader>(from: &mut Import<'a, '_, R>, object: &R::Object) -> Result<Self, R::Error> {
                Ok(match from.reader.classify(object, Self::CLASSES)? {
                    $($class => Self::$Variant,)*
                    _ => unreachable!("the reader chose one of the classes"),
                })
            }
        }
    };
}

pub(super) use {class, family, field_name, field_table, record, singletons};
