//! Finding, making and reading the keys that all processes of a cluster share.

use std::env;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write, read_to_string};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};

use crate::private_folder;

/// The certificate names no real host, so that a copy of the folder works on any machine.
pub(crate) const MEMBER_NAME: &str = "member.gpu-arrow-strings.invalid";

const FOLDER_VARIABLE: &str = "GPU_ARROW_STRINGS_KEYS";
const AUTHORITY_FILE: &str = "ca.pem";
const CERTIFICATE_FILE: &str = "cert.pem";
const KEY_FILE: &str = "key.pem";

/// The content of a keys folder, as PEM text.
pub(crate) struct Keys {
    /// The only authority that the cluster trusts. It has signed `certificate` and nothing else.
    pub(crate) authority: String,
    pub(crate) certificate: String,
    pub(crate) key: String,
}

impl Keys {
    pub(crate) fn folder() -> Result<PathBuf> {
        let folder = match env::var_os(FOLDER_VARIABLE) {
            Some(folder) if !folder.is_empty() => folder.into(),
            _ => env::home_dir()
                .with_context(|| format!("there is no home folder; set {FOLDER_VARIABLE}"))?
                .join(".config/gpu-arrow-strings/keys"),
        };
        Ok(path::absolute(folder)?)
    }

    /// Whether the folder is absent or empty.
    pub(crate) fn are_missing(folder: &Path) -> bool {
        match folder.read_dir() {
            Ok(mut entries) => entries.next().is_none(),
            Err(cause) => cause.kind() == ErrorKind::NotFound,
        }
    }

    pub(crate) fn read(folder: &Path) -> Result<Self> {
        if Self::are_missing(folder) {
            bail!("there are none; start a scheduler here, or copy the folder from its machine");
        }
        private_folder::check(folder)?;
        let read = |name| match File::open(folder.join(name)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                bail!("{name} is missing; copy the whole folder, or remove it to get new keys")
            }
            file => read_own_file(file).with_context(|| format!("cannot read {name}")),
        };
        Ok(Self {
            authority: read(AUTHORITY_FILE)?,
            certificate: read(CERTIFICATE_FILE)?,
            key: read(KEY_FILE)?,
        })
    }

    /// Any number of processes may call this at once, and all of them then read the same keys.
    pub(crate) fn make_if_missing(folder: &Path) -> Result<()> {
        if !Self::are_missing(folder) {
            return Ok(());
        }
        if folder.exists() {
            private_folder::check(folder)?;
        }
        match Self::generate()?.publish(folder) {
            // Another process was faster.
            Err(_) if !Self::are_missing(folder) => Ok(()),
            published => published.context("cannot make them"),
        }
    }

    fn generate() -> Result<Self> {
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, "gpu-arrow-strings cluster");
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        // The authority's key is never saved, so nobody can sign a second certificate.
        let authority_key = KeyPair::generate()?;

        let mut member = CertificateParams::new([MEMBER_NAME.to_owned()])?;
        member.distinguished_name.push(DnType::CommonName, MEMBER_NAME);
        let key = KeyPair::generate()?;
        let issuer = Issuer::from_params(&authority, &authority_key);
        Ok(Self {
            authority: authority.self_signed(&authority_key)?.pem(),
            certificate: member.signed_by(&key, &issuer)?.pem(),
            key: key.serialize_pem(),
        })
    }

    /// Writes a draft beside `folder` and renames it. A rename is atomic, and fails if `folder`
    /// has content, so nobody sees half of the files and nobody replaces keys that are in use.
    fn publish(&self, folder: &Path) -> Result<()> {
        let parent = folder.parent().context("the folder has no parent")?;
        private_folder::create(parent)?;
        let private = Permissions::from_mode(private_folder::MODE);
        let draft = tempfile::Builder::new().permissions(private).tempdir_in(parent)?;
        for (name, text) in [
            (AUTHORITY_FILE, &self.authority),
            (CERTIFICATE_FILE, &self.certificate),
            (KEY_FILE, &self.key),
        ] {
            let path = draft.path().join(name);
            let mut file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
            file.write_all(text.as_bytes())?;
            file.sync_all()?;
        }
        Ok(fs::rename(draft.path(), folder)?)
    }
}

/// Checks the owner of the open file, in case the folder was swapped after its own check.
fn read_own_file(file: io::Result<File>) -> Result<String> {
    let file = file?;
    private_folder::check_owner(&file.metadata()?)?;
    let text = read_to_string(file)?;
    ensure!(text.contains("-----END "), "it is not a whole PEM file");
    Ok(text)
}
