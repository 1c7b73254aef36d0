//! Having the C++ compiler check what Rust assumes of the kernels' source.

use std::io::Write;
use std::process::{Command, Stdio};

/// Makes a test that each of these constants has the same value in the named file of
/// `kernels-cuda/cuda`.
#[macro_export]
macro_rules! same_in_cuda {
    ($($file:literal: $($name:ident),+;)+) => {
        #[test]
        #[allow(clippy::unnecessary_cast, reason = "the constants have various types")]
        fn constants_match_the_source() {$(
            let checks = [$(format!("static_assert({} == {}ull);\n", stringify!($name), $name as u64)),+];
            $crate::check_source($file, &checks.concat());
        )+}
    };
}

/// Compiles a file of `kernels-cuda/cuda` with `checks` after it. They may use `parameters(kernel)`,
/// a tuple of its parameters' types, and `Element<INDEX, Tuple>`.
///
/// # Panics
/// If that does not compile.
pub fn check_source(file: &str, checks: &str) {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
    let source = format!(
        "#include \"crates/simulated-driver/cpp/device.h\"
         #include \"kernels-cuda/cuda/{file}\"
         template <class... All> std::tuple<All...> parameters(void (*)(All...));
         template <size_t INDEX, class All> using Element = std::tuple_element_t<INDEX, All>;
         {checks}"
    );
    let mut compiler = Command::new("c++");
    compiler.args(["-std=c++17", "-fsyntax-only", "-w", "-I", root, "-x", "c++", "-"]);
    let mut compiler = compiler.stdin(Stdio::piped()).spawn().unwrap();
    compiler.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    assert!(compiler.wait().unwrap().success(), "{file} differs from what Rust says of it");
}
