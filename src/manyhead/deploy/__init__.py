"""Using a trained policy outside its run: loading, exporting, filming and playing."""
