"""What all kinds of result share: their base class, findings, words and files."""
