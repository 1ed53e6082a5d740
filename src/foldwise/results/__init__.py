"""What all kinds of result share: their base class, axes, words and files."""
