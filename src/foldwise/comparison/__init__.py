"""What models predict in common, alone and together."""
