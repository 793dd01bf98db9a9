"""Under COEXEC_TRITON=measure, lets the GPU choose each kernel's code at its first real launch.

`launchers` puts a `gate` before a kernel that has no decision in `decisions`. The gate holds a `trial`, which runs
Triton's build and ours (`plans`) on `copies` of all that the kernel writes. It then makes the program's own launch with
the winner, and steps aside.
"""


class NotNow(Exception):
    """This launch cannot be measured, but a later one may be. The message says why."""
