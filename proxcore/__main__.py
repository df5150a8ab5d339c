"""`python -m proxcore` is the `proxcore` command."""

import sys

from proxcore.cli import main

sys.exit(main())
