"""All that Brigade knows of Copilot CLI."""
