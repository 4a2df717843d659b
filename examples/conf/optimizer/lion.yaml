_target_: mylab.lion.Lion
name: lion
beta: 0.99
