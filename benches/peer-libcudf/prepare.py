#!/usr/bin/env python3
"""Builds DIR/peer-libcudf.tar.xz: NVIDIA's libcudf wheel, cut down to the sm_90 kernels
that the jobs use, with their runner. Needs python3, pip, g++ 12+ and xz on x86-64 Linux."""

import argparse
import hashlib
import json
import mmap
import re
import shutil
import struct
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
NAME = "peer-libcudf"
WHEELS = {  # the last two are for compiling the shim
    "libcudf-cu13==26.10.2": "c57c3f5141a40244fcee1882cdc3c76204bc2b8e60008bf9c1c27d13fe53d431",
    "librmm-cu13==26.10.0": "39edcc7396f5291e95331089909b1e13e445fa2dbd4e7323992fb29fb04a5a1b",
    "rapids-logger==0.3.0": "9d9094dd241c4e0f2d0c3bad448871e62f9b915e1ef65db41b0a1cf4473b1066",
    "nvidia-cuda-runtime==13.0.96": (
        "7f82250d7782aa23b6cfe765ecc7db554bd3c2870c43f3d1821f1d18aebf0548"
    ),
    "nvidia-cuda-crt==13.0.88": "2c8043c7c9e02492716426e9919fc78d2c5b3b2a7a768a88e952676b08aa55a4",
}
ZSTANDARD = "zstandard==0.26.0"  # only to read the names inside the GPU images
# File readers and run-time compilation: linked by libcudf, never called by the runner.
STUBS = ["libkvikio.so", "libnvcomp.so.5", "libnvrtc.so.13", "libnvJitLink.so.13"]
# Stems of the .cu files whose kernels are kept. Namesakes in other folders come along.
UNIT_NAMES = """
    case attributes find count contains like count_matches extract replace replace_re backref_re
    split split_re split_record positions any all
    strip split_part padding capitalize join_list_elements extract_all findall
    convert_integers convert_floats convert_datetime
    binary_ops equality_ops Less LessEqual Greater GreaterEqual Add Sub Mul TrueDiv
    NullLogicalAnd NullLogicalOr null_ops nulls replace_nulls copy
    count_elements apply_mask sum counts update_validity lists_column_factories
    xxhash_64 md5_hash sha1_hash sha256_hash minhash json_path edit_distance
    gather segmented_gather scatter sequence sequences copy_range get_element cast_ops
    null_mask column column_device_view column_factories strings_column_factories utilities copying
    concatenate slice fill purge_nonempty_nulls bools_to_mask mask_to_bools cuda_memcpy grid_1d
    from_arrow_host from_arrow_host_strings from_arrow_device to_arrow_host to_arrow_device
"""
UNITS = set(UNIT_NAMES.split())


class Unit(NamedTuple):
    """One .cu file's container in .nv_fatbin, and its image for our architecture."""

    start: int
    end: int
    image: bytes
    name: str
    kernels: set[bytes]


def section(elf: mmap.mmap, wanted: bytes) -> tuple[int, int]:
    (table,) = struct.unpack_from("<Q", elf, 0x28)
    size, count, names = struct.unpack_from("<HHH", elf, 0x3A)
    headers = [struct.unpack_from("<IIQQQQ", elf, table + i * size) for i in range(count)]
    for name, _, _, _, offset, length in headers:
        at = headers[names][4] + name
        if elf[at : elf.find(b"\0", at)] == wanted:
            return offset, offset + length
    sys.exit(f"no {wanted.decode()} section")


def units(elf: mmap.mmap, arch: int) -> Iterator[Unit]:
    """.nv_fatbin is one container per .cu file, in link order: a 16-byte header, then one
    self-contained entry (header and zstd-compressed image) per architecture."""
    import zstandard  # build() installs it

    start, stop = section(elf, b".nv_fatbin")
    while start < stop:
        magic, _, header, size = struct.unpack_from("<IHHQ", elf, start)
        assert (magic, header) == (0xBA55ED50, 16), "unexpected container format"
        at, end, found = start + 16, start + 16 + size, []
        while at < end:
            kind, _, header, size, packed, _, _, sm = struct.unpack_from("<HHIQIIII", elf, at)
            if (kind, sm) == (2, arch):  # 2: machine code
                code = elf[at + header : at + header + (packed or size)]
                if packed:
                    code = zstandard.ZstdDecompressor().decompressobj().decompress(code)
                name = re.search(rb"_[0-9a-f]{8}_\d+_(\w+?)_cu_[0-9a-f]{8}", code)
                found.append(
                    Unit(
                        start,
                        end,
                        elf[at : at + header + size],
                        name[1].decode() if name else "",
                        set(re.findall(rb"\.text\.(\w+)", code)),
                    )
                )
            at += header + size
        assert len(found) == 1, f"expected one sm_{arch} image per container"
        yield found[0]
        start = end


def slim(path: Path, arch: int) -> list[list[str]]:
    """Rewrites .nv_fatbin and nothing else. Returns a record of the images kept."""
    with open(path, "r+b") as f, mmap.mmap(f.fileno(), 0) as elf:
        every = list(units(elf, arch))
        assert {u.name for u in every} >= UNITS, "UNITS names a file that is not in this libcudf"
        # The linker keeps the first copy of a shared template, so its kernel may be launched
        # from the first unit that holds it.
        first = {k: u.start for u in reversed(every) for k in u.kernels}
        keep = {u.start for u in every if u.name in UNITS}
        keep |= {first[k] for u in every if u.name in UNITS for k in u.kernels}
        # Other units get an image without kernels: calling one is a CUDA error.
        empty = min((u.image for u in every if not u.kernels), key=len)
        for u in every:
            image = u.image if u.start in keep else empty
            elf[u.start + 8 : u.end] = (struct.pack("<Q", len(image)) + image).ljust(
                u.end - u.start - 8, b"\0"
            )
    return [[u.name, hashlib.sha256(u.image).hexdigest()] for u in every if u.start in keep]


def sh(*command: str | Path) -> None:
    subprocess.run([str(word) for word in command], check=True)


def build(work: Path, out: Path, arch: int) -> None:
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    only = ["--no-deps", "--only-binary=:all:"]
    pins, src, bundle = work / "pins.txt", work / "src", work / NAME
    pins.write_text("".join(f"{pin} --hash=sha256:{sha}\n" for pin, sha in WHEELS.items()))
    sh(*pip, "download", *only, "-r", pins, "-d", work)
    sh(*pip, "install", *only, "--target", work / "py", ZSTANDARD)
    sys.path.insert(0, str(work / "py"))
    for wheel in work.glob("*.whl"):
        with zipfile.ZipFile(wheel) as z:
            z.extractall(src)

    bundle.mkdir()
    for package in ("libcudf", "librmm", "rapids_logger"):
        shutil.move(next((src / package / "lib64").glob("*.so")), bundle)
        shutil.copy(
            next(src.glob(f"{package}*.dist-info/licenses/LICENSE")), bundle / f"LICENSE.{package}"
        )
    shutil.copy(
        next(src.glob("nvidia_cuda_runtime*/licenses/License.txt")), bundle / "LICENSE.cudart"
    )
    shutil.copy(HERE / "runner.py", bundle)
    includes = [
        "libcudf/include",
        "libcudf/include/rapids",
        "librmm/include",
        "rapids_logger/include",
        "nvidia/cu13/include",
    ]
    sh(
        "g++",
        "-std=c++20",
        "-O2",
        "-fPIC",
        "-shared",
        "-s",
        HERE / "shim.cpp",
        HERE / "operations.cpp",
        "-o",
        bundle / "libpeer.so",
        *(f"-isystem{src / i}" for i in includes),
        f"-L{bundle}",
        "-lcudf",
        "-lrmm",
        src / "nvidia/cu13/lib/libcudart_static.a",
        "-ldl",
        "-lrt",
        "-pthread",
        "-Wl,-rpath,$ORIGIN,--no-undefined,--exclude-libs=ALL",
    )
    for stub in STUBS:
        sh("g++", "-shared", "-s", "-xc++", "/dev/null", f"-Wl,-soname,{stub}", "-o", bundle / stub)

    manifest = {
        "engine": "libcudf " + (src / "libcudf/VERSION").read_text().strip(),
        "notice": "libcudf.so is modified: unlisted GPU images were removed from .nv_fatbin.",
        "arch": f"sm_{arch}",
        "wheels": WHEELS,
        "images": slim(bundle / "libcudf.so", arch),
    }
    (bundle / "MANIFEST.json").write_text(json.dumps(manifest, indent=1))

    with tarfile.open(work / "bundle.tar", "w") as tar:
        tar.add(bundle, NAME)
    sh("xz", "-T1", "--x86", "--lzma2=preset=6,dict=96MiB", work / "bundle.tar")
    out.mkdir(parents=True, exist_ok=True)
    target = Path(shutil.move(work / "bundle.tar.xz", out / f"{NAME}.tar.xz"))
    print(
        f"{target}: {target.stat().st_size / 2**20:.1f} MiB, {len(manifest['images'])} GPU images"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path)
    parser.add_argument(
        "--arch", type=int, default=90, choices=[75, 80, 86, 90], help="default: 90 (H100, H200)"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as tmp:
        build(Path(tmp), args.dir, args.arch)
