//! `compare` and `stress`, from their command lines, on the simulated driver and small columns.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const COMPARE: &str = env!("CARGO_BIN_EXE_compare");
const STRESS: &str = env!("CARGO_BIN_EXE_stress");

/// A working folder with a made-up corpus, and the simulated driver under the real one's name.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        symlink(simulated_driver::library_path(), folder.0.path().join("libcuda.so.1")).unwrap();
        folder.write("place-names.txt", "San José\nВолгоград\nGießen\n");
        folder.write("prose.txt", "Debian 12.1 にようこそ. ΟΔΟΣ, apt.\n");
        folder.write("user-agents.txt", "Mozilla/5.0 (Windows; x) Firefox/3.6\nsome Bot\n");
        folder.write("user-agent-patterns.txt", "(Firefox)/(\\d+)(b)?\n(?i)bot\n");
        folder
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    /// Returns what the program printed, once its exit status is as expected.
    fn run(&self, program: &str, arguments: &str, succeeds: bool) -> String {
        let output = Command::new(program)
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .env("LD_LIBRARY_PATH", self.0.path())
            .env_remove("GPU_ARROW_STRINGS_BACKEND")
            .output()
            .unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|s| String::from_utf8(s).unwrap());
        assert_eq!(output.status.success(), succeeds, "{out}{errors}");
        out
    }

    fn compare(&self, arguments: &str, succeeds: bool) -> Vec<Value> {
        let lines = self.run(COMPARE, arguments, succeeds);
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

#[test]
fn every_job_runs_on_the_device_and_gives_the_cpus_answer() {
    let folder = Folder::new();
    folder.run(COMPARE, "--write-workloads . --corpus . --shrink 20000 --suite device", true);
    let results = folder.compare("jobs.jsonl --samples 1", true);
    assert_eq!(results.len(), include_str!("../jobs/device.jsonl").lines().count());
    for result in results {
        assert_eq!(result["card"], "Simulated GPU");
        assert!(result["matches_cpu"] == true && result["cpu_rows"] == 0, "{result}");
        assert!(result["median_ms"].is_number() && result["floor_ms"].is_number(), "{result}");
    }
}

#[test]
fn a_job_that_cannot_run_is_an_error_line_and_the_next_still_runs() {
    let folder = Folder::new();
    folder.write("place-names.txt", "ß\n");
    folder.run(COMPARE, "--write-workloads . --corpus . --shrink 2000000 --only /names/", true);
    folder.write(
        "jobs.jsonl",
        r#"{"file": "names.arrow", "function": "shout"}
        {"file": "names.arrow", "function": "regexp_count", "pattern": "a", "flags": "q"}
        {"file": "absent.arrow", "function": "to_upper"}
        {"file": "names.arrow", "function": "to_upper", "host_to_host": true}"#,
    );
    let results = folder.compare("jobs.jsonl", false);
    for (result, cause) in results.iter().zip(["shout", "'q'", "absent.arrow"]) {
        assert!(result["error"].as_str().unwrap().contains(cause), "{result}");
    }
    // Python's `zlib.crc32(b"\1" * 128 + (2).to_bytes(8, "little") * 128 + b"SS" * 128)`.
    assert_eq!((&results[3]["rows"], &results[3]["checksum"]), (&128.into(), &"0b9470ad".into()));
    for field in ["host_median", "cold", "link", "auto", "cpu", "arrow_1", "arrow_all"] {
        assert!(results[3][format!("{field}_ms")].is_number(), "{field}");
    }
}

#[test]
fn each_stress_check_passes() {
    for check in [
        "large --shrink 50000",
        "reader --shrink 20000",
        "undecided --shrink 5000",
        "cliffs --shrink 5000",
        "soak --seconds 1 --shrink 1000",
        "patterns .",
    ] {
        let report = Folder::new().run(STRESS, check, true);
        assert!(report.starts_with("on Simulated GPU\n"), "{report}");
    }
}

#[test]
fn stress_fails_if_too_few_patterns_have_an_exact_engine() {
    let folder = Folder::new();
    folder.write("user-agent-patterns.txt", "[ab]*a[ab]{30}\nbot\n");
    let report = folder.run(STRESS, "patterns .", false);
    assert!(report.contains("FAILED the share of exact patterns: 0.500"), "{report}");
}
