"""What makes an algorithm a LightningModule that any `Trainer` and callback can work with."""
