_target_: mylab.dual_power.DualPower
name: dual_power
draws: 3
