"""All that Brigade knows of OpenCode."""
