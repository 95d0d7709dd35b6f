"""All that Brigade knows of Gemini CLI."""
