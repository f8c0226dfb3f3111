"""A run over HTTP: the API and the page."""
