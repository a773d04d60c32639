//! Six applications as they ship, on small inputs.

use std::ffi::OsString;
use std::fs;

use anyhow::Result;

use super::job::{Job, Runs};
use super::{Corpus, scripts};
use crate::{python, setup};

/// Pinned, since the findings to expect are of these releases.
const PYTHON_PACKAGES: [&str; 5] = [
    "opencv-python-headless==5.1.0.95",
    "OpenMM==8.6.1",
    "pyFAI==2026.9.0",
    "pyopencl==2026.1.5",
    "tinygrad==0.14.0",
];

const FFMPEG: &str = "ffmpeg -nostdin -v error -init_hw_device opencl=cl:0.0 -filter_hw_device cl \
    -f lavfi -i testsrc2=size=64x48:rate=3:duration=1 -vf format=yuv420p,hwupload,deshake_opencl,\
    nlmeans_opencl=p=3:r=3,unsharp_opencl,avgblur_opencl=2,transpose_opencl,sobel_opencl,\
    hwdownload,format=yuv420p -f framemd5 -";

/// The MD5 of a made-up word, which is among `WORDS`.
const HASH: &str = "d7d68b7881350c2a728100459cc7a4bc";
const WORDS: &str = "apple\nzorblat\nquux\n";

/// `--force` lets it use PoCL, and fixed sizes spare it the launches that tune them.
const HASHCAT: &str = "hashcat --hash-type 0 --attack-mode 0 --optimized-kernel-enable --force \
    --opencl-device-types 1,2 --backend-ignore-cuda --kernel-accel 1 --kernel-loops 1 \
    --potfile-disable --quiet";

fn words(command: &str) -> Vec<OsString> {
    command.split(' ').map(OsString::from).collect()
}

impl Corpus {
    pub(super) fn opencv(&self) -> Result<Vec<Job>> {
        let mut job = self.script("opencv_filters", true)?;
        // By default it takes only a GPU.
        job.variables
            .push(("OPENCV_OPENCL_DEVICE", ":ALL:0".into()));
        Ok(vec![job])
    }

    pub(super) fn openmm(&self) -> Result<Vec<Job>> {
        Ok(vec![self.script("openmm_water", false)?])
    }

    pub(super) fn pyfai(&self) -> Result<Vec<Job>> {
        let mut job = self.script("pyfai_integration", false)?;
        // Its histogram adds floats atomically, so with several threads even native runs differ.
        job.variables.push(("POCL_MAX_PTHREAD_COUNT", "1".into()));
        Ok(vec![job])
    }

    pub(super) fn tinygrad(&self) -> Result<Vec<Job>> {
        Ok(vec![self.script("tinygrad_network", true)?])
    }

    pub(super) fn ffmpeg(&self) -> Result<Vec<Job>> {
        setup::ensure_ffmpeg()?;
        let is_frame = |line: &str| line.starts_with("0,");
        Ok(vec![self.application(
            "ffmpeg",
            words(FFMPEG),
            is_frame,
            false,
        )])
    }

    pub(super) fn hashcat(&self) -> Result<Vec<Job>> {
        setup::ensure_hashcat()?;
        let list = self.directory.join("words.txt");
        fs::write(&list, WORDS)?;
        let command = [words(HASHCAT), vec![HASH.into(), list.into()]].concat();
        let is_found = |line: &str| line.starts_with(HASH);
        Ok(vec![self.application("hashcat", command, is_found, true)])
    }

    fn script(&self, name: &str, keeps_binaries: bool) -> Result<Job> {
        let python = python::environment("applications-venv", &PYTHON_PACKAGES)?;
        let script = scripts().join(format!("{name}.py"));
        let command = vec![python.join("bin/python").into(), "-B".into(), script.into()];
        let is_outcome = |line: &str| line.starts_with("outcome: ");
        Ok(self.application(name, command, is_outcome, keeps_binaries))
    }

    fn application(
        &self,
        name: &str,
        command: Vec<OsString>,
        is_outcome: fn(&str) -> bool,
        keeps_binaries: bool,
    ) -> Job {
        Job {
            name: name.to_owned(),
            command,
            variables: vec![("XDG_DATA_HOME", self.directory.join("data").into())],
            is_outcome,
            runs: Runs::WithCaches { keeps_binaries },
        }
    }
}
