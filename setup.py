"""Builds the Cython kernels. The rest of the package is described in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNELS = Path("src/fastvec/_kernels")
RUNTIME = "fastvec._kernels._runtime"

# Fused multiply-adds would make results depend on the processor.
FLAGS = ["/O2"] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=off"]

# checks/safety.mk sets these. Such a build has bounds checks, and C files of its own.
SANITIZER_FLAGS = os.environ.get("FASTVEC_SANITIZER_FLAGS", "").split()
IS_CHECKED = bool(SANITIZER_FLAGS)


def create_extension(name: str, source: Path) -> Extension:
    return Extension(
        name,
        [source.as_posix()],
        include_dirs=[KERNELS.as_posix()],
        depends=[header.as_posix() for header in KERNELS.glob("simd/*.h")],
        extra_compile_args=FLAGS + SANITIZER_FLAGS,
    )


setup(
    ext_modules=cythonize(
        [
            # Cython writes this one itself: the memoryview code that all kernels share.
            create_extension(RUNTIME, KERNELS / "_runtime.c"),
            *(
                create_extension(".".join(source.with_suffix("").parts[1:]), source)
                for source in sorted(KERNELS.glob("*/*.pyx"))
            ),
        ],
        build_dir="build/checked" if IS_CHECKED else None,
        shared_utility_qualified_name=RUNTIME,
        compiler_directives={
            "language_level": 3,
            "boundscheck": IS_CHECKED,
            "wraparound": False,
            "initializedcheck": IS_CHECKED,
            "cdivision": True,
            # An undeclared local has the C type of its assigned values, even if it is an integer.
            "infer_types": True,
            "auto_pickle": False,
            "freethreading_compatible": True,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
