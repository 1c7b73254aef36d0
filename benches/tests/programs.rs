//! `compare` and `programs`, from their command lines, on the simulated driver and small columns.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use gpu_arrow_strings::list_functions;
use serde_json::Value;
use tempfile::TempDir;

const COMPARE: &str = env!("CARGO_BIN_EXE_compare");
const PROGRAMS: &str = env!("CARGO_BIN_EXE_programs");

/// A working folder with a made-up corpus, and the simulated driver under the real one's name.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        symlink(simulated_driver::library_path(), folder.0.path().join("libcuda.so.1")).unwrap();
        folder.write("place-names.txt", "San José\nВолгоград\nGießen\n");
        folder.write("prose.txt", "Debian 12.1 にようこそ. ΟΔΟΣ, apt.\n");
        folder.write("user-agents.txt", "Mozilla/5.0 (Windows; x) Firefox/3.6\nsome Bot\n");
        folder.write("more-user-agent-patterns.txt", "Safari\n(Chrome)/\n");
        folder.write("user-agent-patterns.txt", "(Firefox)/(\\d+)(b)?\n(?i)bot\n");
        folder.write("secret-patterns.txt", "\\w{0,50}?key.{0,20}=(\\w{32})\n");
        folder.write(
            "grok-patterns.jsonl",
            r#"{"name": "HTTPD_COMBINEDLOG", "pattern": "^(\\S+) "}"#,
        );
        folder
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    /// The JSON lines and what went to stderr, once the exit status is as expected.
    fn run(&self, program: &str, arguments: &str, succeeds: bool) -> (Vec<Value>, String) {
        let output = Command::new(program)
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .env("LD_LIBRARY_PATH", self.0.path())
            .env_remove("GPU_ARROW_STRINGS_BACKEND")
            .output()
            .unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
        assert_eq!(output.status.success(), succeeds, "{out}{errors}");
        (out.lines().map(|line| serde_json::from_str(line).unwrap()).collect(), errors)
    }
}

/// In one run, since each begins by measuring the card.
#[test]
fn every_job_stays_on_the_device_and_gives_the_references_answer() {
    let (folder, mut all) = (Folder::new(), String::new());
    for suite in ["device", "functions", "extra", "patterns", "sets"] {
        let shrink = if suite == "sets" { 200_000 } else { 20_000 };
        let arguments =
            format!("--write-workloads {suite} --corpus . --shrink {shrink} --suite {suite}");
        folder.run(COMPARE, &arguments, true);
        let jobs = fs::read_to_string(folder.0.path().join(suite).join("jobs.jsonl")).unwrap();
        let listed =
            fs::read_to_string(format!("{}/jobs/{suite}.jsonl", env!("CARGO_MANIFEST_DIR")));
        assert_eq!(jobs.lines().count(), listed.unwrap().lines().count());
        all += &jobs.replace(r#""file":""#, &format!(r#""file":"{suite}/"#));
    }
    folder.write("jobs.jsonl", &all.replace("}\n", ",\"check_reference\":true}\n"));
    let (results, _) = folder.run(COMPARE, "jobs.jsonl --samples 1", true);
    assert_eq!(results.len(), all.lines().count());
    for result in results {
        assert!(result["card"] == "Simulated GPU" && result["cpu_rows"] == 0, "{result}");
        assert!(result["matches_cpu"] == true && result["matches_reference"] == true, "{result}");
        assert!(result["median_ms"].is_number() && result["floor_ms"].is_number(), "{result}");
    }
}

#[test]
fn a_job_that_cannot_run_is_an_error_line_and_those_on_host_memory_still_run() {
    let folder = Folder::new();
    folder.write("place-names.txt", "ß\n");
    folder.run(COMPARE, "--write-workloads . --corpus . --shrink 2000000 --only /names/", true);
    folder.write(
        "jobs.jsonl",
        r#"{"file": "names.arrow", "function": "shout"}
        {"file": "names.arrow", "function": "regexp_count", "pattern": "a", "flags": "q"}
        {"file": "absent.arrow", "function": "to_upper"}
        {"file": "names.arrow", "calls": []}
        {"file": "names.arrow", "calls": [{"function": "to_upper"}], "function": "to_lower"}
        {"file": "names.arrow", "calls": [{"function": "find", "start": 0.5}]}
        {"file": "names.arrow", "calls": [{"function": "to_upper", "operands": [7]}]}
        {"file": "names.arrow", "calls": [{"function": "to_upper"}, {"function": "length"}], "check_reference": true}
        {"file": "names.arrow", "function": "to_upper", "host_to_host": true}"#,
    );
    let (results, _) = folder.run(COMPARE, "jobs.jsonl", false);
    let causes = [
        "shout",
        "'q'",
        "absent.arrow",
        "is empty",
        "not both",
        "\"start\" must be an integer of 0 or more, not 0.5",
        "takes one column",
    ];
    for (result, cause) in results.iter().zip(causes) {
        assert!(result["error"].as_str().unwrap().contains(cause), "{result}");
    }
    let [select, call] = &results[causes.len()..] else { panic!("{results:?}") };
    assert!(select["matches_cpu"] == true && select["matches_reference"] == true, "{select}");
    // Python's `zlib.crc32` of 128 rows of "SS" and then 128 rows of 1, as canonical bytes.
    assert_eq!(select["checksum"], "0daf3c39");
    // Python's `zlib.crc32(b"\1" * 128 + (2).to_bytes(8, "little") * 128 + b"SS" * 128)`.
    assert_eq!((&call["rows"], &call["checksum"]), (&128.into(), &"0b9470ad".into()));
    for field in ["host_median", "cold", "link", "auto", "cpu", "arrow_1", "arrow_all"] {
        assert!([select, call].iter().all(|job| job[format!("{field}_ms")].is_number()), "{field}");
    }
}

#[test]
fn each_program_runs_on_the_cpu_and_on_auto_with_both_caches() {
    let (lines, table) = Folder::new().run(PROGRAMS, "whole --shrink 20000", true);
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
    let (lines, table) = Folder::new().run(PROGRAMS, "warm --shrink 20000", true);
    assert_eq!(lines.len(), 7, "{table}");
    for line in lines {
        assert!(line["cpu"]["gpu_share"] == 0.0 && line["gpu"]["gpu_share"] == 1.0, "{line}");
    }
}

#[test]
fn every_function_of_the_catalogue_is_timed_beside_a_reference_that_agrees() {
    let (lines, _) = Folder::new().run(PROGRAMS, "functions --shrink 2048", true);
    for name in list_functions().iter().map(|function| function.name()) {
        let own = lines.iter().filter(|line| line["function"] == name);
        assert_eq!(Vec::from_iter(own.map(|line| &line["cores"])), ["one", "all"], "{name}");
    }
}

#[test]
fn a_list_of_patterns_misses_its_target_if_too_few_stay_on_the_device() {
    let folder = Folder::new();
    folder.write("user-agent-patterns.txt", "x[ab]{70000}\nbot\n");
    let (lines, table) = folder.run(PROGRAMS, "patterns . --shrink 1000", true);
    assert_eq!(lines.iter().filter(|line| line["cpu_share"] == 0.0).count(), 3, "{lines:?}");
    assert_eq!((table.matches("MISSED").count(), table.matches("met").count()), (1, 2), "{table}");
}

#[test]
fn a_name_that_selects_nothing_is_an_error_that_lists_the_names() {
    let (_, errors) = Folder::new().run(PROGRAMS, "whole absent", false);
    assert!(errors.contains("cheap-call, costly-call"), "{errors}");
}
