"""For each project, the calls that launch its kernels."""
