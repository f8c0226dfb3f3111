"""The chance that a proposed team succeeds, from the outcomes of past teams."""
