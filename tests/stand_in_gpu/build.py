"""Compiles ``hooks.cpp`` against the installed torch, without importing it."""

import hashlib
import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

SOURCE = Path(__file__).with_name("hooks.cpp")


class UnavailableError(Exception):
    """This machine cannot have a stand-in GPU."""


def build_hooks():
    """The path of the library, which is compiled once for each source and torch."""
    torch = Path(find_spec("torch").origin).parent
    if sys.platform != "linux":
        raise UnavailableError("the stand-in GPU needs Linux")
    if (torch / "lib" / "libtorch_cuda.so").exists():
        raise UnavailableError("the stand-in GPU needs a CPU build of torch")
    if not (compiler := shutil.which(os.environ.get("CXX", "c++"))):
        raise UnavailableError("the stand-in GPU needs a C++ compiler")
    key = hashlib.sha256(f"{torch} {version('torch')} {SOURCE.read_text()}".encode()).hexdigest()
    library = SOURCE.parent / "__pycache__" / f"hooks-{key[:16]}.so"
    if not library.exists():
        library.parent.mkdir(exist_ok=True)
        draft = library.with_suffix(f".{os.getpid()}")
        options = ["-std=c++20", "-shared", "-fPIC", f"-I{torch}/include", "-o", draft]
        linking = [f"-L{torch}/lib", f"-Wl,-rpath,{torch}/lib", "-lc10", "-ltorch_cpu"]
        subprocess.run([compiler, SOURCE, *options, *linking], check=True)
        draft.replace(library)
    return library
