# @package _global_
exploration: {scale: 0.1}
