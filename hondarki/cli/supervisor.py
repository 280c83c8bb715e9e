"""Reports the crash of a native library under a memory limit.

When an allocation fails, LLVM, OpenBLAS and OpenMP end the process without raising a Python exception.
"""

import atexit
import os
import signal
import sys

from hondarki_common.memory import get_memory_limit

_PR_SET_PDEATHSIG = 1


def run_in_supervised_process() -> str | None:
    """Under a memory limit on Linux, fork and return None in the child, which then runs the command.

    The parent exits as the child does or, if the child crashed, returns a description of the crash.
    """
    if sys.platform != "linux" or get_memory_limit() is None:
        return None
    import ctypes
    import mmap

    has_exited_normally = mmap.mmap(-1, 1)  # shared with the child
    forwarded_signals = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    awaited_signals = {*forwarded_signals, signal.SIGCHLD}
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited_signals)
    if not (child_pid := os.fork()):
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)
        atexit.register(has_exited_normally.write_byte, 1)
        return None
    is_interrupted = False
    while not (wait_result := os.waitpid(child_pid, os.WNOHANG))[0]:
        signal_info = signal.sigwaitinfo(awaited_signals)
        if signal_info.si_signo in forwarded_signals:
            is_interrupted = True
            if signal_info.si_pid:  # a terminal has already signaled the whole process group
                os.kill(child_pid, signal_info.si_signo)
    exit_code = os.waitstatus_to_exitcode(wait_result[1])
    # OpenBLAS raises SIGINT in its own process when it cannot start a thread.
    is_self_interrupted = exit_code in (-signal.SIGINT, 128 + signal.SIGINT)
    if is_interrupted or (has_exited_normally[0] and exit_code >= 0 and not is_self_interrupted):
        sys.exit(exit_code if exit_code >= 0 else 128 - exit_code)
    return signal.strsignal(-exit_code) if exit_code < 0 else f"exit status {exit_code}"
