"""The `proxcore` command: a table in; labels, LaTeX or a picture out."""

import os
import sys
from collections.abc import Sequence

from proxcore.cli.options import parse


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    options = parse(arguments)
    try:
        # After the options, so that --help and typing errors need not wait for pandas.
        from proxcore.cli.run import run

        run(options)
    except KeyboardInterrupt:
        print("proxcore: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would try to flush again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (OSError, ValueError, MemoryError) as error:
        message = str(error) or "out of memory"
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}"
        print("proxcore: error:", *message.split(), file=sys.stderr)
        return 1
    return 0
