"""Any simulator as one batched, checked, restorable environment."""
