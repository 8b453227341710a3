"""What changed between two moments, and which of it may explain why an asset is wrong."""
