//! The kinds of method that many types would otherwise repeat.

/// Declares methods that take `self`, set one field and give `self` back.
///
/// `pub fn seed(seed: u64) => map.seed;` stores its argument in `self.map.seed`, and
/// `pub fn gamma(gamma: f64) => gamma = Some(gamma);` stores another value.
macro_rules! setters {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis fn $name:ident($argument:ident: $type:ty) => $($field:ident).+ $(= $value:expr)?;
    )*) => {$(
        $(#[$attribute])*
        $visibility fn $name(mut self, $argument: $type) -> Self {
            self.$($field).+ = setters!(@first $($value,)? $argument,);
            self
        }
    )*};
    (@first $value:expr, $($other:expr,)?) => {
        $value
    };
}

/// Implements `Debug` with only the listed fields or methods, for a type that holds closures or the user's data.
macro_rules! impl_debug {
    ($type:ident $(<$lifetime:lifetime>)? { $($name:ident $(.$method:ident)? $(($($call:tt)?))?),* }) => {
        impl std::fmt::Debug for $type $(<$lifetime>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($type))
                    $(.field(stringify!($name), &self.$name $(.$method)? $(($($call)?))?))*
                    .finish_non_exhaustive()
            }
        }
    };
}

/// Lets a `Recipe` hold a struct of settings, or an enum whose variants have at most one field. The names that are listed
/// here are written to model files, so they must never change. A new field must be an `Option`.
macro_rules! recorded {
    ($type:ident { $($field:ident),* $(,)? }) => {
        impl $crate::data::Recorded for $type {
            fn record(&self, path: &str, recipe: &mut $crate::data::Recipe) {
                $($crate::data::Recorded::record(&self.$field, &[path, ".", stringify!($field)].concat(), recipe);)*
            }

            fn recall(path: &str, recipe: &$crate::data::Recipe) -> Option<Self> {
                Some(Self { $($field: recipe.find(&[path, ".", stringify!($field)].concat())?),* })
            }
        }
    };
    (enum $type:ident { $($variant:ident $(($field:ident))?),* $(,)? }) => {
        impl $crate::data::Recorded for $type {
            fn record(&self, path: &str, recipe: &mut $crate::data::Recipe) {
                let name = match self {
                    $(Self::$variant $(($field))? => {
                        $($crate::data::Recorded::record($field, &[path, ".", stringify!($field)].concat(), recipe);)?
                        stringify!($variant)
                    })*
                };
                recipe.0.insert(path.into(), name.into());
            }

            fn recall(path: &str, recipe: &$crate::data::Recipe) -> Option<Self> {
                match recipe.text(path)? {
                    $(stringify!($variant) => Some(Self::$variant $((recipe.find(&[path, ".", stringify!($field)].concat())?))?),)*
                    _ => None,
                }
            }
        }
    };
}

/// The method `recipe` of a built-in learner or step.
#[cfg(feature = "train")]
macro_rules! recipe_of_part {
    ($type:ident) => {
        fn recipe(&self) -> Option<$crate::data::Recipe> {
            Some($crate::data::Recipe::of_part(stringify!($type), self))
        }
    };
}
