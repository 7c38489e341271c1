//! The settings that a model was fitted with, as plain text, so that it can be fitted again after a reload.

use std::collections::BTreeMap;

use crate::error::{Error, Result, quoted};

/// Each setting's value, by a path such as `learner.c`. The paths and the names of variants are part of the model format.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(unreachable_pub, reason = "hidden methods of public traits give it")]
pub struct Recipe(pub(crate) BTreeMap<String, String>);

/// A setting, or a group of them, that a [`Recipe`] can hold.
pub(crate) trait Recorded: Sized {
    fn record(&self, path: &str, recipe: &mut Recipe);

    fn recall(path: &str, recipe: &Recipe) -> Option<Self>;
}

impl Recipe {
    /// The recipe of one part, whose own `name` tells it from others of its kind.
    pub(crate) fn of_part(name: &str, part: &impl Recorded) -> Self {
        let mut recipe = Self(BTreeMap::from([(String::new(), name.into())]));
        part.record("", &mut recipe);
        recipe
    }

    /// Replaces all that is at `path`, and under it.
    pub(crate) fn set(&mut self, path: &str, value: &impl Recorded) {
        self.0.retain(|known, _| below(known, path).is_none());
        value.record(path, self);
    }

    /// The text at `path`, which for a part is its name.
    pub(crate) fn text(&self, path: &str) -> Option<&str> {
        self.0.get(path).map(String::as_str)
    }

    pub(crate) fn find<T: Recorded>(&self, path: &str) -> Option<T> {
        T::recall(path, self)
    }

    pub(crate) fn get<T: Recorded>(&self, path: &str) -> Result<T> {
        self.find(path).ok_or_else(|| Self::lacking(path))
    }

    pub(crate) fn lacking(path: &str) -> Error {
        Error::unsupported(
            format!(
                "the model does not record its {}: it is from release 0.2 or earlier, has a part of your own, or limits its features by a budget or a step",
                quoted(path)
            ),
            "fit its method again, on data that has been through `with_labels_of` to keep the labels' order",
        )
    }
}

/// What follows `path` in `known`, if that is at it or under it.
fn below<'a>(known: &'a str, path: &str) -> Option<&'a str> {
    (known.strip_prefix(path)).filter(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// A part's recipe, as a part of another.
impl Recorded for Recipe {
    fn record(&self, path: &str, recipe: &mut Recipe) {
        let moved = |(rest, value): (&String, &String)| (format!("{path}{rest}"), value.clone());
        recipe.0.extend(self.0.iter().map(moved));
    }

    fn recall(path: &str, recipe: &Recipe) -> Option<Self> {
        let from_path = recipe.0.range(path.to_string()..);
        let moved =
            |(known, value): (&String, &String)| Some((below(known, path)?.into(), value.clone()));
        let own = from_path
            .take_while(|it| it.0.starts_with(path))
            .filter_map(moved);
        Some(Self(own.collect())).filter(|it| !it.0.is_empty())
    }
}

macro_rules! recorded_as_text {
    ($($type:ty => $format:literal),*) => {$(
        impl Recorded for $type {
            fn record(&self, path: &str, recipe: &mut Recipe) {
                recipe.0.insert(path.into(), format!($format, self));
            }

            fn recall(path: &str, recipe: &Recipe) -> Option<Self> {
                recipe.text(path)?.parse().ok()
            }
        }
    )*};
}

recorded_as_text!(bool => "{}", i32 => "{}", u32 => "{}", u64 => "{}", usize => "{}", f64 => "{:e}", String => "{}");

/// `None` leaves nothing.
impl<T: Recorded> Recorded for Option<T> {
    fn record(&self, path: &str, recipe: &mut Recipe) {
        self.iter().for_each(|value| value.record(path, recipe));
    }

    fn recall(path: &str, recipe: &Recipe) -> Option<Self> {
        Recipe::recall(path, recipe).map_or(Some(None), |_| T::recall(path, recipe).map(Some))
    }
}

impl<A: Recorded, B: Recorded> Recorded for (A, B) {
    fn record(&self, path: &str, recipe: &mut Recipe) {
        self.0.record(&format!("{path}.0"), recipe);
        self.1.record(&format!("{path}.1"), recipe);
    }

    fn recall(path: &str, recipe: &Recipe) -> Option<Self> {
        (recipe.find(&format!("{path}.0"))).zip(recipe.find(&format!("{path}.1")))
    }
}

impl<T: Recorded> Recorded for Vec<T> {
    fn record(&self, path: &str, recipe: &mut Recipe) {
        self.len().record(path, recipe);
        for (at, item) in self.iter().enumerate() {
            item.record(&format!("{path}.{at}"), recipe);
        }
    }

    fn recall(path: &str, recipe: &Recipe) -> Option<Self> {
        let count = recipe.find(path).filter(|&count| count <= recipe.0.len())?;
        (0..count)
            .map(|at| recipe.find(&format!("{path}.{at}")))
            .collect()
    }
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
