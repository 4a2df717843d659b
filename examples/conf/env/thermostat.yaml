# @package _global_
env: {name: thermostat, id: "mylab.thermostat:Thermostat", kwargs: {target: 21}}
steps: 20_000
