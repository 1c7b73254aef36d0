//! The library's modules import one way.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// Each may import only those before it.
const LAYERS: [&str; 12] = [
    "error", "reason", "process", "column", "pattern", "gpu", "program", "engine", "call",
    "functions", "registry", "interop",
];
const MAX_ROOT_FILES: usize = 4;

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() { entries(&path).into_iter().flat_map(files).collect() } else { vec![path] }
}

/// What the code names at the crate's root, from a file this many modules down. A group or a
/// re-exported item there is no layer, and so fails too.
fn imports(source: &str, depth: usize) -> Vec<String> {
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let code = Vec::from_iter(code).join("\n");
    // Within a module of tests, `super` is the file itself.
    let (main, tests) = code.split_once("\nmod tests {").unwrap_or((&code, ""));
    let from = |text: &str, depth: usize| {
        let root = Regex::new(&format!(r"\b(?:crate::|(?:super::){{{depth}}})(\w+|\{{|\*)")).unwrap();
        Vec::from_iter(root.captures_iter(text).map(|found| found[1].to_owned()))
    };
    [from(main, depth), from(tests, depth + 1)].concat()
}

#[test]
fn no_module_imports_a_later_one() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let modules = entries(&root);
    assert!(modules.iter().filter(|path| path.is_file()).count() <= MAX_ROOT_FILES);
    let mut checked = 0;
    for module in modules.into_iter().filter(|path| !path.ends_with("lib.rs")) {
        let name = module.file_stem().unwrap().to_str().unwrap();
        let place = LAYERS.iter().position(|layer| *layer == name).expect(name);
        for file in files(module.clone()) {
            let folders = file.strip_prefix(&root).unwrap().components().count();
            let depth = folders - usize::from(file.ends_with("mod.rs"));
            // A macro expands where it is used, which is in its own layer or a later one.
            for import in imports(&fs::read_to_string(&file).unwrap(), depth) {
                assert!(LAYERS[..=place].contains(&&*import), "{file:?} imports {import}");
                checked += 1;
            }
        }
    }
    assert!(checked > 100);
}

#[test]
fn imports_are_found_however_they_are_written() {
    let source = "use crate::gpu::Part;\n// crate::call\nuse crate::{a, b};\nsuper::super::engine::x(super::own);";
    assert_eq!(imports(source, 2), ["gpu", "{", "engine"]);
}
