"""The drop-in: running unchanged pandas and Polars code on our functions."""
