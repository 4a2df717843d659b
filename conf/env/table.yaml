# @package _global_
# A CSV file as a contextual bandit: env.path=FILE env.label=COLUMN.
env:
  _target_: manyhead.envs.adapters.table.TableMaker
  name: table
  id: table
  path: ???
  label: null  # the column that names the one arm that pays 1
  arms: []  # its values; by default those in the file, if none look alike
  rewards: []  # or one column for each arm
  features: []  # by default, every other column
  separator: ","  # or tab
  decimal: "."
  encoding: utf-8-sig
