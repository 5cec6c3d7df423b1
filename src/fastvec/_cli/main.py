"""The entry point: runs a command, and maps exceptions to a message and an exit status."""

import os
import re
import signal
import sys
import time
import warnings

from .arguments import build_parser
from .console import format_message, print_message

# Raised by the library for invalid input, and by the system for inaccessible files.
_USER_ERRORS = (ValueError, TypeError, LookupError, OverflowError, OSError, ImportError, re.error)


def main(argv: list[str] | None = None) -> None:
    arguments = build_parser().parse_args(argv)
    warnings.showwarning = lambda message, *_, **__: print_message(f"fastvec: warning: {message}")
    # Unwinding the stack removes temporary output files.
    signal.signal(signal.SIGTERM, lambda signal_number, _: sys.exit(128 + signal_number))
    try:
        start_time = time.perf_counter()
        if summary := arguments.run_command(arguments):
            print_message(f"{summary}, in {time.perf_counter() - start_time:.2f} s")
    except BrokenPipeError:  # The consumer, such as `head`, closed the pipe.
        os._exit(141)
    except KeyboardInterrupt:
        sys.exit(130)
    except MemoryError:
        sys.exit("fastvec: error: out of memory. A .parquet output is written in batches.")
    except _USER_ERRORS as error:
        sys.exit(format_message(f"fastvec: error: {_describe_error(error)}"))


def _describe_error(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, re.error):
        return f"--token-pattern is not a regular expression: {error}"
    return str(error.args[0] if isinstance(error, KeyError) else error)
