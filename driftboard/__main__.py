import sys

from driftboard.cli.main import main

sys.exit(main())
