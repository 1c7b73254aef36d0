//! `programs`, from its command line, on the simulated driver and small columns.

use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// The JSON lines and the table, once the exit status is as expected.
fn run(arguments: &str, succeeds: bool) -> (Vec<Value>, String) {
    let drivers = TempDir::new().unwrap();
    symlink(simulated_driver::library_path(), drivers.path().join("libcuda.so.1")).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_programs"))
        .args(arguments.split(' '))
        .env("LD_LIBRARY_PATH", drivers.path())
        .output()
        .unwrap();
    let [lines, table] = [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
    assert_eq!(output.status.success(), succeeds, "{lines}{table}");
    (lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect(), table)
}

#[test]
fn each_program_runs_on_the_cpu_and_on_auto_with_both_caches() {
    let (lines, table) = run("whole --shrink 20000", true);
    assert_eq!(lines.len(), 8 * 3, "{table}");
    for program in lines.chunks(3) {
        assert!(program[0]["cpu_reasons"][0].as_str().unwrap().starts_with("Demanded"));
        assert!(program[1]["cache"] == "empty" && program[2]["cache"] == "filled");
        for line in program {
            assert!(line["total_ms"].as_f64().unwrap() > line["calls_ms"].as_f64().unwrap());
        }
    }
}

#[test]
fn warm_calls_run_on_each_demanded_back_end() {
    let (lines, table) = run("warm --shrink 20000", true);
    assert_eq!(lines.len(), 7, "{table}");
    for line in lines {
        assert!(line["cpu"]["gpu_share"] == 0.0 && line["gpu"]["gpu_share"] == 1.0, "{line}");
    }
}

#[test]
fn every_function_of_the_catalogue_is_timed_beside_a_reference_that_agrees() {
    let (lines, _) = run("functions --shrink 2000", true);
    for function in gpu_arrow_strings::list_functions().iter().map(|function| function.name()) {
        let is_its =
            |line: &&Value| line["function"].as_str().unwrap().split('/').next() == Some(function);
        let cores = Vec::from_iter(lines.iter().filter(is_its).take(2).map(|line| &line["cores"]));
        assert_eq!(cores, ["one", "all"], "{function} has no case in cases/table.rs");
    }
}

#[test]
fn processes_survive_an_exit_or_a_fork_while_the_gpu_starts() {
    for (mode, field) in [("exits", "exit_ms"), ("forks", "fork_ms")] {
        let (lines, summary) = run(&format!("{mode} --count 2 --within 20 --at-once 2"), true);
        assert!(summary.contains("2 processes: 0 crashed or failed, 0 hung"), "{summary}");
        assert!(lines.iter().all(|line| line[field].is_number()), "{lines:?}");
    }
}

#[test]
fn a_name_that_selects_nothing_is_an_error_that_lists_the_names() {
    assert!(run("whole absent", false).1.contains("cheap-call, costly-call"));
}
