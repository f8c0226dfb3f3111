"""Every feature, timed through each of its interfaces."""
