"""Watches the kernels' machine code, registers and spills. It needs nvcc, but no GPU."""
