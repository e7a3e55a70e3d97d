"""Our kernels and a user's own Numba code can call the same compiled function."""

import subprocess
import sys

# Recursion keeps `down` from being inlined, and LLVM drops the argument that it does not use.
PROGRAM = """
import numba
from durak_env.compiler import compiled_apart, kernel

@compiled_apart
def down(unused, n):
    return 0 if n <= 0 else (down(unused, n - 1) * 3 + down(unused, n - 2) + n) % 1000

@kernel
def ours(n):
    return down(7, n)

@numba.njit
def theirs(n):
    return down(7, n)

print(ours(9), theirs(9))
"""


def test_a_users_function_does_not_call_the_copy_in_a_kernel(tmp_path):
    program = tmp_path / "program.py"
    program.write_text(PROGRAM)
    done = subprocess.run([sys.executable, program], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["677", "677"]
