"""The `logger` group: where a run is shown, beside its own folder."""
