//! The builder methods of the parameter types.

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
