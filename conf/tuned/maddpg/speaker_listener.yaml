# @package _global_
# A short memory: old steps hold messages whose meaning has since changed.
steps: 100_000
env: {count: 4}
buffer: {capacity: 15_000}
algo: {steps_per_env: 10, updates: 4, tau: 0.03, gamma: 0.85}
