//! Which card an engine uses, and when it first touches it.

use arrow::array::StringArray;
use gpu_arrow_strings::*;
use simulated_driver::{Fault, Ledger};

use crate::rig::Rig;

fn rows() -> StringArray {
    StringArray::from(vec!["ab", "b"])
}

#[test]
fn an_engine_uses_only_the_card_of_its_ordinal() {
    let [failing, healthy] = [(); 2].map(|()| Rig::new());
    let [lost, kept] = [&failing, &healthy].map(|rig| rig.engine(Backend::Gpu));
    let before = [&failing, &healthy].map(Rig::calls);

    failing.card.fail_call(before[0], Fault::Poisoned);
    let error = to_upper(&lost.bind(&rows())).unwrap_err().to_string();
    assert!(error.contains(&format!("GPU {} ", failing.card.ordinal())), "{error}");
    assert_eq!(healthy.calls(), before[1]);

    assert_eq!(to_upper(&kept.bind(&rows())).unwrap(), StringArray::from(vec!["AB", "B"]));
    assert!(healthy.calls() > before[1]);
    drop((lost, kept));
    [failing, healthy].iter().for_each(|rig| rig.assert_clean("with two cards"));
}

#[test]
fn an_ordinal_with_no_card_is_named() {
    for ordinal in [1 << 30, u32::MAX] {
        let builder = Rig::new().builder(Backend::Gpu).ordinal(ordinal);
        let error = builder.clone().build().unwrap_err().to_string();
        assert!(error.contains(&format!("GPU {ordinal} ")), "{error}");

        let column = builder.backend(Backend::Auto).build().unwrap().upload(&rows()).unwrap();
        assert!(!column.is_on_gpu());
        assert_eq!(column.download().unwrap(), rows());
    }
}

#[test]
fn a_card_that_cannot_pin_memory_gets_ordinary_copies() {
    for fault in [Fault::NotPermitted, Fault::NotSupported] {
        let rig = Rig::new();
        rig.card.refuse_pinning(fault);
        let engine = rig.engine(Backend::Gpu);
        engine.start_gpu().unwrap();
        for text in ["one ", "two "].map(|word| word.repeat(40)) {
            let upper = to_upper(&engine.bind(&StringArray::from(vec![text.as_str(); 1_000])));
            assert!(upper.unwrap() == StringArray::from(vec![text.to_uppercase(); 1_000]));
        }
        let stats = engine.stats();
        assert_eq!((stats.gpu_rows, stats.pinned_bytes, engine.gpu_error()), (2_000, 0, None));
        drop(engine);
        rig.assert_clean("with no pinning");
    }
}

#[test]
fn a_driver_before_525_is_called_too_old() {
    let rig = Rig::new();
    simulated_driver::set_version(11_080);
    let error = rig.builder(Backend::Gpu).build().unwrap_err().to_string();
    assert!(error.contains("too old: version 525") && error.contains("CUDA 11.8"), "{error}");

    // Unlike a busy card, it is not tried again.
    let engine = rig.engine(Backend::Auto);
    assert!(!engine.upload(&rows()).unwrap().is_on_gpu());
    simulated_driver::set_version(12_000);
    assert!(engine.start_gpu().unwrap_err().to_string().contains("too old"));
}

#[test]
fn columns_of_different_engines_do_not_mix() {
    let [rig, other] = [(); 2].map(|()| Rig::new());
    let engine = rig.engine(Backend::Gpu);
    let mask_from = |engine: &Engine| contains(&engine.upload(&rows()).unwrap(), "a").unwrap();
    let (column, mask) = (engine.upload(&rows()).unwrap(), mask_from(&engine));

    for stranger in [other.engine(Backend::Gpu), rig.engine(Backend::Gpu), rig.engine(Backend::Cpu)]
    {
        let theirs = mask_from(&stranger);
        let errors =
            [filter(&column, &theirs).err(), and(&mask, &theirs).err(), or(&theirs, &mask).err()];
        for error in errors.map(|error| error.unwrap().to_string()) {
            assert!(error.contains("different engines"), "{error}");
        }
    }
    let kept = filter(&column, &mask_from(&engine.clone())).unwrap();
    assert_eq!(kept.download().unwrap(), rows().slice(0, 1));
}

#[test]
fn an_engine_that_demands_the_cpu_never_starts_the_driver() {
    let rig = Rig::new();
    let engine = rig.engine(Backend::Cpu);
    assert!(!to_upper(&engine.upload(&rows()).unwrap()).unwrap().is_on_gpu());
    assert!(engine.start_gpu().unwrap_err().to_string().contains("demands the CPU"));
    assert_eq!(rig.card.ledger(), Ledger::default());
}
