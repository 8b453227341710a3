"""Read-only tools for a language model, over the Model Context Protocol."""
