"""`python -m paratope.algorithms` compiles every kernel, so that no later run waits for it."""

from paratope import algorithms
from paratope.algorithms.shared.compiled import compile_kernels

for name in algorithms.__all__:
    getattr(algorithms, name)
compile_kernels()
