#!/usr/bin/env python
"""Django's command line. It starts the embedded services if a command needs them."""

import sys

from koinon.cli import manage

if __name__ == "__main__":
    manage(sys.argv)
