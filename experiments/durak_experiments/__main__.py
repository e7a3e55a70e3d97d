"""`python -m durak_experiments` is the `durak` command, in the form that `torchrun -m` needs."""

import sys

from durak_experiments.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
