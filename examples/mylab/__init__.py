"""An example of a package of your own: an environment, a piece and an algorithm."""
