//! The program that `install` builds outside the checkout.

use std::error::Error;

use arrow_array::StringArray;
use gpu_arrow_strings::{Backend, Engine, to_upper};

struct PrintedLog;

impl log::Log for PrintedLog {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        println!("log: {}", record.args());
    }

    fn flush(&self) {}
}

fn main() -> Result<(), Box<dyn Error>> {
    log::set_logger(&PrintedLog).map_err(|error| error.to_string())?;
    log::set_max_level(log::LevelFilter::Warn);
    // A second engine must not repeat a warning.
    Engine::builder().build()?;

    let upper = to_upper(&StringArray::from(vec![Some("straße"), None, Some("gpu")]))?;
    println!("{:?}", upper.iter().collect::<Vec<_>>());
    assert_eq!(upper, StringArray::from(vec![Some("STRASSE"), None, Some("GPU")]));

    let engine = Engine::global()?;
    let stats = engine.stats();
    println!("{stats}");
    if engine.backend() == Backend::Gpu {
        assert_eq!((stats.gpu_rows, stats.cpu_rows), (3, 0), "the GPU was demanded");
    }
    match engine.start_gpu() {
        Ok(card) => println!("card: {card}"),
        Err(cause) => println!("no card: {cause}"),
    }
    Ok(())
}
