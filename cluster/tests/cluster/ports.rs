//! Every port of every process turns away those who lack the cluster's key.

use std::collections::HashSet;
use std::fs;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::path::Path;

use ballista_core::serde::protobuf::GetJobStatusParams;
use ballista_core::serde::protobuf::scheduler_grpc_client::SchedulerGrpcClient;
use tokio::runtime::Runtime;
use tonic::Code;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity};

use crate::processes::{Cluster, EXECUTOR_LISTENS, PATIENCE, Process};
use crate::table::{HOSTS, Table};

/// The ports that the kernel lists for a process. It must accept callers nowhere else.
fn listening_addresses(process: &Process) -> Vec<SocketAddrV4> {
    let folder = Path::new("/proc").join(process.id().to_string());
    let files = fs::read_dir(folder.join("fd")).unwrap();
    let files: HashSet<_> = files.filter_map(|fd| fs::read_link(fd.ok()?.path()).ok()).collect();
    let own_sockets = |table: &str, inode_column: usize| -> Vec<Vec<String>> {
        // A kernel without IPv6 has no tables for it.
        let table = fs::read_to_string(folder.join("net").join(table)).unwrap_or_default();
        let rows = table.lines().skip(1);
        rows.map(|row| row.split_whitespace().map(str::to_owned).collect::<Vec<_>>())
            .filter(|row| files.contains(Path::new(&format!("socket:[{}]", row[inode_column]))))
            .collect()
    };
    let is_listening = |row: &Vec<String>| row[3] == "0A";
    assert!(own_sockets("udp", 9).is_empty() && own_sockets("udp6", 9).is_empty());
    assert!(!own_sockets("tcp6", 9).iter().any(is_listening));
    assert!(!own_sockets("unix", 6).iter().any(|row| row[3] == "00010000"));
    let address = |row: Vec<String>| {
        let (ip, port) = row[1].split_once(':').unwrap();
        let ip = Ipv4Addr::from(u32::from_str_radix(ip, 16).unwrap().to_ne_bytes());
        SocketAddrV4::new(ip, u16::from_str_radix(port, 16).unwrap())
    };
    own_sockets("tcp", 9).into_iter().filter(is_listening).map(address).collect()
}

/// Whether a request gets through to a service, even one that does not know the request.
fn is_answered(address: SocketAddrV4, tls: Option<&ClientTlsConfig>) -> bool {
    let endpoint = match tls {
        Some(tls) => Endpoint::new(format!("https://{address}")).unwrap().tls_config(tls.clone()),
        None => Endpoint::new(format!("http://{address}")),
    };
    let request = async {
        let Ok(channel) = endpoint.unwrap().connect().await else { return false };
        let mut client = SchedulerGrpcClient::new(channel);
        let answer = client.get_job_status(GetJobStatusParams::default()).await;
        answer.err().is_none_or(|status| status.code() == Code::Unimplemented)
    };
    Runtime::new()
        .unwrap()
        .block_on(async { tokio::time::timeout(PATIENCE, request).await.unwrap() })
}

/// Returns the number of ports.
pub fn assert_ports_demand_keys(process: &Process, keys: &Path, other_keys: &Path) -> usize {
    let read = |folder: &Path, name| fs::read(folder.join(name)).unwrap();
    let identity = |folder| Identity::from_pem(read(folder, "cert.pem"), read(folder, "key.pem"));
    // All of these clients trust the server, so only the server can end the connection.
    let anonymous = ClientTlsConfig::new()
        .domain_name("member.gpu-arrow-strings.invalid")
        .ca_certificate(Certificate::from_pem(read(keys, "ca.pem")));
    let stranger = anonymous.clone().identity(identity(other_keys));
    let member = anonymous.clone().identity(identity(keys));

    let addresses = listening_addresses(process);
    for &address in &addresses {
        assert!(!is_answered(address, None), "{address} answers plain text");
        assert!(!is_answered(address, Some(&anonymous)), "{address} needs no certificate");
        assert!(!is_answered(address, Some(&stranger)), "{address} takes any certificate");
        assert!(is_answered(address, Some(&member)), "{address} refuses a member");
    }
    addresses.len()
}

#[test]
fn every_port_turns_away_clients_without_the_key() {
    let (table, cluster, other) = (Table::new(), Cluster::start(), Cluster::start());
    let mut command = cluster.user.executor(&cluster.address);
    let mut executor = Process::start(command.args(["--task-port", "50062"]));
    executor.wait_for_log(EXECUTOR_LISTENS);
    // A query comes first, in case a port opens only for one.
    assert_eq!(cluster.submit(&[&table.create, HOSTS]).answer(), table.answer(HOSTS));
    for server in [&cluster.scheduler, &executor] {
        assert_eq!(assert_ports_demand_keys(server, &cluster.user.keys(), &other.user.keys()), 1);
    }
}
