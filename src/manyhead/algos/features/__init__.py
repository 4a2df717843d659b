"""The built-in extensions: features that many algorithms can use."""
