# @package _global_
exploration: {scale: 10}
