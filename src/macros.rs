//! The two kinds of method that many types would otherwise repeat.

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
