"""The page in a real browser. As a package, its tests share one browser and then close it."""
