//! What the environment asks of the suite.

use std::env;
use std::fmt::Debug;
use std::str::FromStr;
use std::sync::LazyLock;

use fastrand::Rng;

#[derive(Debug)]
pub struct Settings {
    pub real_driver: bool,
    pub scale: usize,
    pub seed: u64,
}

pub static SETTINGS: LazyLock<Settings> = LazyLock::new(|| Settings {
    real_driver: match variable("DRIVER", "simulated".to_owned()).as_str() {
        "simulated" => false,
        "real" => true,
        other => panic!("GPU_ARROW_STRINGS_TEST_DRIVER is {other:?}; use simulated or real"),
    },
    scale: variable("SCALE", 1),
    seed: variable("SEED", 0),
});

fn variable<T: FromStr<Err: Debug>>(name: &str, default: T) -> T {
    let name = format!("GPU_ARROW_STRINGS_TEST_{name}");
    env::var(&name).map_or(default, |value| value.parse().expect(&name))
}

/// Must come before anything that may start a GPU.
pub fn choose_driver() {
    if !SETTINGS.real_driver {
        simulated_driver::load();
    }
}

/// A generator that depends only on the seed and on `stream`.
pub fn rng(stream: u64) -> Rng {
    Rng::with_seed(Rng::with_seed(SETTINGS.seed).u64(..) ^ stream).fork()
}
