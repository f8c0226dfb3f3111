"""``python -m tests.stand_in_gpu MODULE [ARGUMENTS]`` runs a module on the stand-in GPU."""

import ctypes
import runpy
import sys

from tests.stand_in_gpu.build import UnavailableError, build_hooks

if len(sys.argv) < 2:
    sys.exit(__doc__)
try:
    ctypes.CDLL(build_hooks())  # Before torch is imported: it looks for CUDA only once.
except UnavailableError as error:
    sys.exit(str(error))

from tests.stand_in_gpu.runtime import install

install()
del sys.argv[0]
runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
