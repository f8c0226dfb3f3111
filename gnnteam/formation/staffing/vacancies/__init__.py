"""Why seats stay empty, and what would fill them."""
