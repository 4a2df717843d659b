"""Other libraries' environments, and tables, with Gymnasium's interface."""
