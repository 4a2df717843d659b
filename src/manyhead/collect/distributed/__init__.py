"""Workers in other processes: Ray pools, and the ranks of DDPPO."""
