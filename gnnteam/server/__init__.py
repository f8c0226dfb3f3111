"""A run over HTTP: an API, and a page for finding a team. ``app.create_app`` builds both."""
