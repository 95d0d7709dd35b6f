"""Entry point for `python -m brigade_mcp`, and for the launcher, which runs this file by its path."""

import os
import sys

if __name__ == "__main__":
    root = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    if root not in sys.path:
        sys.path.insert(0, root)

    from brigade_mcp.cli.main import main

    main()
