"""Other libraries' config files as configs of ours. Each format has one file."""
