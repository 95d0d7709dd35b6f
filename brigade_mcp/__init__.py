"""Brigade: messaging between the Claude Code sessions of different people.

The Python API is what this module and `brigade_mcp.bridge` name in `__all__`. Every other module is internal.
"""

__all__ = ["__version__"]
__version__ = "0.2.0"
