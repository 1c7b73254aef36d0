//! No input is written over, by whatever name it is reached.

use std::env;
use std::os::fd::AsRawFd;
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use super::*;

#[test]
fn the_output_is_none_of_the_files_that_are_read() {
    let folder = Folder::new();
    for name in ["parts", "words", "linked"] {
        fs::create_dir(folder.path(name)).unwrap();
    }
    let inputs = ["parts/a.txt", "words/a.txt", "linked/a.txt", "outside.txt"];
    let inputs = inputs.map(|name| folder.text(name, "cat\n"));
    symlink(folder.path("linked"), folder.path("parts/more")).unwrap();
    symlink(&inputs[3], folder.path("parts/b.txt")).unwrap();
    let other = folder.text("other.txt", "a cat\n");
    let refused = |rows: &str, words: &str, output: &str, cause| {
        assert_refused(&["contains_any", rows, "--patterns", words, "--output", output], cause);
    };
    let (parts, words) = (folder.path("parts"), folder.path("words"));
    for (index, input) in inputs.iter().enumerate() {
        let [soft, hard] = ["soft", "hard"].map(|kind| folder.path(&format!("{kind}{index}.txt")));
        symlink(input, &soft).unwrap();
        fs::hard_link(input, &hard).unwrap();
        for output in [input, &soft, &hard] {
            refused(input, &other, output, "also the input");
            refused(&other, &soft, output, "also the input");
            refused(&parts, &words, output, "the input");
        }
        assert_eq!(fs::read_to_string(input).unwrap(), "cat\n");
    }
    for new in ["linked/new.txt", "words/new.txt"] {
        refused(&parts, &words, &folder.path(new), "in the input folder");
    }
    printed(&["contains_any", &parts, "--patterns", &words, "--output", &other]);
    assert_eq!(fs::read_to_string(other).unwrap(), "true\n".repeat(3));
}

/// Stdin and stdout belong to the process, so the test starts itself again with its own.
#[test]
fn a_redirection_does_not_hide_an_input() {
    const FILE: &str = "APPLY_TEST_FILE";
    if let Ok(file) = env::var(FILE) {
        let folder = Folder::new();
        let other = folder.text("other.txt", "a\n");
        assert_refused(&["is_in", &other, "--patterns", "-", "--output", &file], "also the input");
        assert_refused(&["to_upper", "-", "--output", &file], "also the input");
        assert_refused(&["to_upper", &file], "cannot print the results: it is also the input");
        return;
    }
    let folder = Folder::new();
    let file = folder.text("in.txt", "a");
    let status = Command::new(env::current_exe().unwrap())
        .args(["--exact", "overlap::a_redirection_does_not_hide_an_input"])
        .env(FILE, &file)
        .stdin(File::open(&file).unwrap())
        .stdout(Stdio::from(File::options().append(true).open(&file).unwrap()))
        .status();
    // The harness appends its report.
    let content = fs::read_to_string(file).unwrap();
    assert!(status.unwrap().success(), "{content}");
    assert!(content.starts_with("a\n") && content.contains("1 passed"), "{content}");
}

#[test]
fn the_patterns_do_not_use_up_the_pipe_of_the_rows() {
    let (reader, mut writer) = io::pipe().unwrap();
    writer.write_all(b"a\n").unwrap();
    drop(writer);
    let copy = reader.try_clone().unwrap();
    let [rows, words] = [&reader, &copy].map(|pipe| format!("/dev/fd/{}", pipe.as_raw_fd()));
    assert_refused(&["is_in", &rows, "--patterns", &words], "cannot both come from");
}
