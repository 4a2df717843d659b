"""Games, as positions that can be branched from."""
