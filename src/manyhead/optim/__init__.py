"""The `optimizer` group. Optimisers are modules, so that they compile with the loss."""
