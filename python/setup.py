"""Builds the back end for the PyTorch of this environment, and the Weft that is on PATH."""

import shutil
import sys
from pathlib import Path

import torch
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension


def find_weft() -> Path:
    command = shutil.which("weft")
    if command is None:
        sys.exit("weft is not on PATH; add the bin folder of Weft's build or installation")
    return Path(command).resolve().parents[1]


weft = find_weft()
headers = [*Path("src").glob("*.hpp"), *weft.glob("include/weft/**/*.hpp")]
extension = CppExtension(
    "weft_torch._backend",
    sorted(str(path) for path in Path("src").glob("*.cpp")),
    depends=[str(path) for path in headers],
    # conda keeps PyTorch's headers beside the environment's own.
    include_dirs=[str(weft / "include"), f"{sys.prefix}/include"],
    library_dirs=[str(weft / "lib"), f"{sys.prefix}/lib"],
    runtime_library_dirs=[str(weft / "lib")],
    libraries=["weft_core"],
    define_macros=[("WEFT_TORCH_VERSION", torch.__version__.split("+")[0])],
    extra_compile_args=["-std=c++20", "-O2", "-g0", "-fvisibility=hidden"],
)
setup(ext_modules=[extension], cmdclass={"build_ext": BuildExtension})
