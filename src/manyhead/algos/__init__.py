"""How to learn: one LightningModule a file."""
