//! CCnet: the elastic-net learner, feature selection and the analyses.

mod bounds;
mod elastic;
mod glmnet;
mod report;
mod selection;
#[cfg(feature = "io")]
mod shared;
mod stability;
mod synthetic;

fn with_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.unwrap().install(work)
}
