# Let teams' locations, and the request's, inform the model. See docs/place-and-success.md.
model:
  place: true
