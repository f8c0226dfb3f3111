"""A plan as a table, as JSON and as a page, with utilisation and the skills of one person."""
